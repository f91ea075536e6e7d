# Everything but main() is an archive, so that the unit tests can link its parts.
COMMAND_SOURCES := $(wildcard tools/jitdump/*/*.c tools/jitdump/*/*/*.c)
COMMAND_ARCHIVES := $(BUILD)/lib/libcommand.a $(ANALYSIS) $(EMITTER)
COMMAND_LIBS := -ldw -lelf -lzstd -lz -lZydis -lcapstone -lcjson -liberty -lresolv -lm

$(BUILD)/lib/libcommand.a: $(call objects,$(COMMAND_SOURCES))

# Where `jitdump record` looks for the adapters. The stamp changes only with the layout, so that
# `make install LIBDIR=...` after a plain `make` rebuilds them, and another PREFIX does not.
from_bindir = '"$(shell realpath -ms --relative-to="$(BINDIR)" "$(1)")"'
LAYOUT_FLAGS = -DLIBDIR=$(call from_bindir,$(LIBDIR)) -DDATADIR=$(call from_bindir,$(DATADIR))
$(call objects,$(wildcard tools/jitdump/runtimes/*.c)): OBJECT_FLAGS = $(LAYOUT_FLAGS)
$(call objects,$(wildcard tools/jitdump/runtimes/*.c)): $(BUILD)/obj/layout

.PHONY: check-layout
$(BUILD)/obj/layout: check-layout
	@mkdir -p $(@D)
	@echo $(LAYOUT_FLAGS) | cmp -s - $@ || echo $(LAYOUT_FLAGS) >$@

$(BUILD)/bin/jitdump: $(call objects,tools/jitdump/main.c) $(COMMAND_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -Wl,--as-needed -o $@ $^ $(COMMAND_LIBS)

all: $(BUILD)/bin/jitdump

.PHONY: install-command
install: install-command
install-command: $(BUILD)/bin/jitdump
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/jitdump"

INSTALLED += $(BINDIR)/jitdump
