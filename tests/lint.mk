LINTED_C := $(shell find libjitdump tools tests docs -name '*.c' -o -name '*.cc')
LINTED_FORMAT := $(LINTED_C) $(shell find libjitdump tools tests docs -name '*.h')
WEB_SOURCES := $(shell find libjitdump tools -name '*.js' -o -name '*.css')
LINTED_SHELL := $(shell grep -rlE '^(.!/.*sh$$|. shellcheck shell=)' .ci scripts tests tools)

# With its default budget of paths, the analyser alone would take half of CI's ten minutes.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=10000

.PHONY: lint lint-format lint-shell lint-web lint-lua format
lint: lint-format lint-shell lint-web lint-lua $(patsubst %,$(BUILD)/lint/%.ok,$(filter-out $(UNLINTED_C),$(LINTED_C)))

lint-format:
	clang-format --dry-run --Werror $(LINTED_FORMAT)

lint-shell:
	shellcheck --external-sources $(LINTED_SHELL)

lint-lua:
	luacheck --quiet --no-config --no-color --std luajit $(shell find scripts tests -name '*.lua')

lint-web:
	NODE_PATH=$(BUILD)/deps/lib/node_modules $(BUILD)/deps/bin/eslint --max-warnings 0 \
		--config tests/eslint.config.cjs $(WEB_SOURCES) $(shell find tests docs -name '*.js') scripts/jitdump-node.cjs
	$(BUILD)/deps/bin/tsc --noEmit --allowJs --checkJs --strict --target es2022 \
		--module es2022 --moduleResolution bundler --lib es2022,dom,dom.iterable $(filter %.js,$(WEB_SOURCES))
	$(BUILD)/deps/bin/tsc --noEmit --allowJs --checkJs --strict --target es2022 --module node16 --skipLibCheck \
		--typeRoots $(BUILD)/deps/lib/node_modules/@types --types node scripts/jitdump-node.cjs

$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(LINTED_FORMAT))
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -Werror -fsyntax-only $<
	clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(WARNINGS) $(TIDY_FLAGS)
	@touch $@

$(BUILD)/lint/%.cc.ok: %.cc .clang-tidy
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- -Ilibjitdump/include -isystem "$$(llvm-config --includedir)" -Wall -Wextra $(TIDY_FLAGS)
	@touch $@

format:
	clang-format -i $(LINTED_FORMAT)
