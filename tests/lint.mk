LINTED_C := $(shell find libjitdump tools tests docs -name '*.c')
LINTED_FORMAT := $(LINTED_C) $(shell find libjitdump tools tests docs -name '*.h' -o -name '*.cc')
LINTED_SHELL := $(shell grep -rlE '^(.!/.*sh$$|. shellcheck shell=)' .ci scripts tests tools)

.PHONY: lint lint-format lint-shell format
lint: lint-format lint-shell $(LINTED_C:%=$(BUILD)/lint/%.ok)

lint-format:
	clang-format --dry-run --Werror $(LINTED_FORMAT)

lint-shell:
	shellcheck --external-sources $(LINTED_SHELL)

$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(LINTED_FORMAT))
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -Werror -O2 -S -o /dev/null $<
	clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(WARNINGS) -fno-caret-diagnostics
	@touch $@

format:
	clang-format -i $(LINTED_FORMAT)
