# make            the libraries and tools, under build/
# make check      all tests; TESTS=REGEX picks some
# make bench      all benchmarks; BENCH=NAME picks one
# make lint       clang-format, clang-tidy, shellcheck, ESLint, tsc, and the compiler with -Werror
# make install    honours PREFIX and DESTDIR, as does uninstall
# make amalgamation   the emitter as two files to copy, build/jitdump.c and build/jitdump.h
# make dist       the source tarball, build/jitdump-VERSION.tar.gz

BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
PKG_CONFIG ?= pkg-config

VERSION := $(shell sed -n 's/.*JITDUMP_VERSION "\(.*\)"/\1/p' libjitdump/include/jitdump.h)
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -Ilibjitdump -Ilibjitdump/include
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(WERROR) $(SANITIZE) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZE) $(CFLAGS) $(LDFLAGS) -pthread

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# The libraries can't see the command's headers. Tests see everything.
$(foreach kind,obj lint,$(BUILD)/$(kind)/tools/jitdump/%): SOURCE_FLAGS += -Itools/jitdump
$(foreach kind,obj lint,$(BUILD)/$(kind)/tests/%): SOURCE_FLAGS += -Itools/jitdump -Itests/unit/support

# Debian has libiberty's headers in a folder of their own. Fedora has them among the rest.
LIBIBERTY_FLAGS ?= $(addprefix -idirafter ,$(wildcard /usr/include/libiberty))
SOURCE_FLAGS += $(LIBIBERTY_FLAGS)

.PHONY: all install uninstall clean
.DELETE_ON_ERROR:
.SECONDARY:
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(OBJECT_FLAGS) -c -o $@ $<

# Each part adds its targets to `all` and `install`, and its installed files to INSTALLED.
include libjitdump/build.mk $(wildcard tools/*/build.mk) scripts/build.mk docs/build.mk tests/build.mk tests/fuzz/build.mk tests/lint.mk

uninstall:
	rm -f $(foreach file,$(INSTALLED),"$(DESTDIR)$(file)")

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
