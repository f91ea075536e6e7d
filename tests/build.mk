# tests/unit/NAME_test.c       a Check suite; the other files there are shared by all suites
# tests/e2e/NAME_test.sh       test_* functions, run by tests/run
# tests/e2e/programs/NAME.c    a program that those functions run
# tests/bench/NAME_bench.sh    a benchmark; tests/bench/NAME.c is a program that it runs
#
# A program's own link options go in LIBS_NAME.

UNIT_NAMES := $(basename $(notdir $(wildcard tests/unit/*_test.c)))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))
THREADED_NAMES := $(filter %threads_test,$(UNIT_NAMES))
E2E_PROGRAMS := $(patsubst tests/e2e/programs/%.c,$(BUILD)/tests/%,$(wildcard tests/e2e/programs/*.c))
BENCH_PROGRAMS := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))
BENCH ?= $(patsubst tests/bench/%_bench.sh,%,$(wildcard tests/bench/*_bench.sh))
TESTED_LIBRARIES = $(PROFILER) $(EMITTER)
TESTED_LIBS = -Wl,--as-needed $(PROFILER_LIBS)

LIBS_out_of_memory_test := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=mmap
LIBS_made_profile := -lz
LIBS_summariser_test := -Wl,--wrap=calloc,--wrap=realloc

$(BUILD)/lib/libunit.a: $(call objects,$(UNIT_SUPPORT))

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/lib/libunit.a $(TESTED_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS_$*) $(TESTED_LIBS) $(shell $(PKG_CONFIG) --libs check)

# These test the command's modules.
$(BUILD)/unit/command_%: $(BUILD)/obj/tests/unit/command_%.o $(BUILD)/lib/libunit.a $(COMMAND_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -Wl,--as-needed -o $@ $^ $(COMMAND_LIBS) $(shell $(PKG_CONFIG) --libs check)

$(BUILD)/tests/%: $(BUILD)/obj/tests/e2e/programs/%.o $(TESTED_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS_$*) $(TESTED_LIBS)

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(TESTED_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS_$*) $(TESTED_LIBS)

.PHONY: check test-programs unit-suites threaded-suites asan-suites tsan-suites bench
unit-suites: $(addprefix $(BUILD)/unit/,$(UNIT_NAMES))
threaded-suites: $(addprefix $(BUILD)/unit/,$(THREADED_NAMES))
test-programs: all unit-suites $(E2E_PROGRAMS)

asan-suites:
	$(MAKE) BUILD=$(BUILD)/asan CFLAGS='-O1 -g' unit-suites \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

tsan-suites:
	$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g' SANITIZE=-fsanitize=thread threaded-suites

check: test-programs asan-suites tsan-suites
	@BUILD=$(BUILD) tests/run '$(TESTS)'

bench: all $(BENCH_PROGRAMS) $(E2E_PROGRAMS)
	@for name in $(BENCH); do BUILD=$(abspath $(BUILD)) tests/bench/$${name}_bench.sh || exit; done
