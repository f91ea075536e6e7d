# tests/fuzz/NAME_fuzz.c     a libFuzzer target; the other files there are shared by all targets
# tests/fuzz/corpus/NAME/    its seeds, from make_seeds, and every input that has found a bug
#
# make fuzz    runs each for FUZZ_SECONDS; FUZZ=NAME picks one, and -j runs them at once.
#              Findings land in build/fuzz/findings/; build/fuzz/fuzzers/NAME FILE repeats one.

FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_OPTIONS = -max_total_time=$(FUZZ_SECONDS) -timeout=10 -malloc_limit_mb=1024 -max_len=65536 \
	-close_fd_mask=3 -print_final_stats=1

FUZZ_SUPPORT := $(filter-out %_fuzz.c %/replay.c,$(wildcard tests/fuzz/*.c))
FUZZ_PARTS := $(BUILD)/obj/tests/fuzz/%_fuzz.o \
	$(call objects,$(FUZZ_SUPPORT) libjitdump/profiler/sampler/settings.c) $(COMMAND_ARCHIVES)
FUZZ_LIBS := -Wl,--wrap=open,--wrap=stat,--wrap=access,--wrap=realpath,--wrap=kernel_symbol \
	$(COMMAND_LIBS)

$(BUILD)/obj/tests/fuzz/files.o: $(wildcard tests/fuzz/corpus/*/minijit*)

$(BUILD)/fuzzers/%: $(FUZZ_PARTS)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(FUZZ_LIBS)

# The same targets with no libFuzzer, for any compiler. The tests run them on the corpus.
$(BUILD)/replay/%: $(call objects,tests/fuzz/replay.c) $(FUZZ_PARTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(FUZZ_LIBS)

.PHONY: fuzz fuzzers replayers
replayers: $(FUZZ_NAMES:%=$(BUILD)/replay/%)

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='-O1 -g' $(FUZZ:%=$(FUZZ_BUILD)/fuzzers/%) \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

fuzz: $(FUZZ:%=fuzz-%)
fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/findings
	@$(FUZZ_BUILD)/fuzzers/$* $(FUZZ_OPTIONS) -artifact_prefix=$(FUZZ_BUILD)/findings/$*- \
		$(FUZZ_BUILD)/corpus/$* tests/fuzz/corpus/$* 2>$(FUZZ_BUILD)/$*.log || \
		{ tail -n 60 $(FUZZ_BUILD)/$*.log; exit 1; }
	@sed -n '/DONE\|^Done/s/^/$*: /p' $(FUZZ_BUILD)/$*.log

ifneq ($(findstring address,$(SANITIZE)),)
unit-suites: replayers
endif

# The property tests also go through jitdump_lookup().
$(BUILD)/unit/command/property_test: private COMMAND_LIBS += $(EMITTER) -lelf -lz
$(BUILD)/unit/command/property_test: $(PROFILER)
