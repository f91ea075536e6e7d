# tests/unit/PART/NAME_test.c  a Check suite; tests/unit/support is linked into all suites
# tests/e2e/PART/NAME_test.sh  test_* functions, run by tests/run
# tests/e2e/programs/NAME.c    a program that those functions run
# tests/bench/NAME_bench.sh    a benchmark; tests/bench/NAME.c is a program that it runs
#
# A program's own link options go in LIBS_NAME.

UNIT_NAMES := $(patsubst tests/unit/%.c,%,$(wildcard tests/unit/*/*_test.c))
UNIT_SUPPORT := $(wildcard tests/unit/support/*.c)
LIBRARY_NAMES := $(filter-out command/%,$(UNIT_NAMES))
THREADED_NAMES := $(filter %threads_test,$(UNIT_NAMES))
E2E_PROGRAMS := $(patsubst tests/e2e/programs/%.c,$(BUILD)/tests/%,$(wildcard tests/e2e/programs/*.c))
BENCH_PROGRAMS := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))
BENCH ?= $(patsubst tests/bench/%_bench.sh,%,$(wildcard tests/bench/*_bench.sh))
TESTED_LIBRARIES = $(PROFILER) $(EMITTER)
TESTED_LIBS = -Wl,--as-needed $(PROFILER_LIBS)
CHECK_LIBS = $(shell $(PKG_CONFIG) --libs check)

LIBS_out_of_memory_test := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=mmap
LIBS_made_profile := -lz
LIBS_decoded := $(COMMAND_ARCHIVES) $(COMMAND_LIBS)
$(BUILD)/tests/decoded: $(COMMAND_ARCHIVES)
$(BUILD)/obj/tests/e2e/programs/odd_jit.o: OBJECT_FLAGS := -fno-omit-frame-pointer
LIBS_summariser_test := -Wl,--wrap=calloc,--wrap=realloc

$(BUILD)/lib/libunit.a: $(call objects,$(UNIT_SUPPORT))

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/lib/libunit.a $(TESTED_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS_$(*F)) $(TESTED_LIBS) $(CHECK_LIBS)

# These test the command's modules.
$(BUILD)/unit/command/%: $(BUILD)/obj/tests/unit/command/%.o $(BUILD)/lib/libunit.a $(COMMAND_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -Wl,--as-needed -o $@ $^ $(COMMAND_LIBS) $(CHECK_LIBS)

$(BUILD)/tests/%: $(BUILD)/obj/tests/e2e/programs/%.o $(TESTED_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS_$*) $(TESTED_LIBS)

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(TESTED_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS_$*) $(TESTED_LIBS)

.PHONY: check test-programs unit-suites library-suites threaded-suites bench
.PHONY: asan-suites tsan-suites aarch64-suites
unit-suites: $(addprefix $(BUILD)/unit/,$(UNIT_NAMES))
library-suites: $(addprefix $(BUILD)/unit/,$(LIBRARY_NAMES)) $(LIBRARIES:%=$(BUILD)/lib/lib%.so)
threaded-suites: $(addprefix $(BUILD)/unit/,$(THREADED_NAMES))
test-programs: all unit-suites $(E2E_PROGRAMS)

# The command's copy lies beside bin/, where it finds the same adapters.
asan-suites:
	$(MAKE) BUILD=$(BUILD)/asan CFLAGS='-O1 -g' unit-suites $(BUILD)/asan/bin/jitdump \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'
	install -D $(BUILD)/asan/bin/jitdump $(BUILD)/asan-bin/jitdump

tsan-suites:
	$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g' SANITIZE=-fsanitize=thread threaded-suites

# scripts/deps unpacks the arm64 libraries here. Without them, tests/run announces a skip.
ARM64 := $(abspath $(BUILD)/deps/arm64)
ARM64_LIBDIRS := $(ARM64)/usr/lib/aarch64-linux-gnu:$(ARM64)/lib/aarch64-linux-gnu

aarch64-suites:
ifneq ($(wildcard $(ARM64)),)
	$(MAKE) BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar library-suites \
		CFLAGS='-O1 -Werror' CPPFLAGS='-DEMULATED=1 -isystem $(ARM64)/usr/include' \
		LDFLAGS='-L$(ARM64)/usr/lib/aarch64-linux-gnu -Wl,-rpath,$(ARM64_LIBDIRS)' \
		CHECK_LIBS='-lcheck_pic -l:libsubunit.a -lm'
endif

check: test-programs asan-suites tsan-suites aarch64-suites
	@BUILD=$(BUILD) tests/run '$(TESTS)'

bench: all $(BENCH_PROGRAMS) $(E2E_PROGRAMS)
	@for name in $(BENCH); do BUILD=$(abspath $(BUILD)) tests/bench/$${name}_bench.sh || exit; done

# Makes today's interface the one that the compatibility tests hold later versions to.
.PHONY: abi-baseline
abi-baseline: $(LIBRARIES:%=$(BUILD)/lib/lib%.so)
	tests/e2e/released/abi renew $(BUILD)/lib/libjitdump.so libjitdump/include/jitdump.h
	tests/e2e/released/abi renew $(BUILD)/lib/libjitdump-profiler.so \
		libjitdump/include/jitdump_profiler.h
