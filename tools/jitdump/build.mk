# Everything but main() is an archive, so that the unit tests can link its parts.
COMMAND_SOURCES := $(wildcard tools/jitdump/*/*.c)
COMMAND_ARCHIVES := $(BUILD)/lib/libcommand.a $(ANALYSIS) $(EMITTER)
COMMAND_LIBS := -ldw -lelf -lzstd -lz -lcapstone -liberty

$(BUILD)/lib/libcommand.a: $(call objects,$(COMMAND_SOURCES))

$(BUILD)/bin/jitdump: $(call objects,tools/jitdump/main.c) $(COMMAND_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -Wl,--as-needed -o $@ $^ $(COMMAND_LIBS)

all: $(BUILD)/bin/jitdump

.PHONY: install-command
install: install-command
install-command: $(BUILD)/bin/jitdump
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/jitdump"

INSTALLED += $(BINDIR)/jitdump
