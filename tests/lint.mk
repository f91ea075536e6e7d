LINTED_C := $(shell find libjitdump tools tests docs -name '*.c' -o -name '*.cc')
LINTED_FORMAT := $(LINTED_C) $(shell find libjitdump tools tests docs -name '*.h')
LINTED_SHELL := $(shell grep -rlE '^(.!/.*sh$$|. shellcheck shell=)' .ci scripts tests tools)

# With its default budget of paths, the analyser alone would take half of CI's ten minutes.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=10000

.PHONY: lint lint-format lint-shell format
lint: lint-format lint-shell $(patsubst %,$(BUILD)/lint/%.ok,$(filter-out $(UNLINTED_C),$(LINTED_C)))

lint-format:
	clang-format --dry-run --Werror $(LINTED_FORMAT)

lint-shell:
	shellcheck --external-sources $(LINTED_SHELL)

$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(LINTED_FORMAT))
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -Werror -fsyntax-only $<
	clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(WARNINGS) $(TIDY_FLAGS)
	@touch $@

$(BUILD)/lint/%.cc.ok: %.cc .clang-tidy
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- -Ilibjitdump/include -Wall -Wextra $(TIDY_FLAGS)
	@touch $@

format:
	clang-format -i $(LINTED_FORMAT)
