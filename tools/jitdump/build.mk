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

# The page's scripts are modules. They are joined into one, so no two may declare the same name.
WEB := tools/jitdump/commands/page/web
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(WEB)/*.js))) $(WEB)/main.js
PAGE_START := $(BUILD)/obj/page_start.html
PAGE_OBJECT := $(call objects,tools/jitdump/commands/page/page.c)

$(PAGE_START): $(WEB)/page.html $(WEB)/page.css $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	sed -e '/^<style>$$/r $(WEB)/page.css' -e '/^<\/body>$$/,$$d' $< >$@
	echo '<script type="module">' >>$@
	sed '/^import .*;$$/d' $(PAGE_SCRIPTS) >>$@
	echo '</script>' >>$@

$(PAGE_OBJECT): $(PAGE_START)
$(PAGE_OBJECT) $(BUILD)/lint/tools/jitdump/commands/page/page.c.ok: SOURCE_FLAGS += -DPAGE_START='"$(PAGE_START)"'

$(BUILD)/bin/jitdump: $(call objects,tools/jitdump/main.c) $(COMMAND_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -Wl,--as-needed -o $@ $^ $(COMMAND_LIBS)

all: $(BUILD)/bin/jitdump

.PHONY: install-command
install: install-command
install-command: $(BUILD)/bin/jitdump
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/jitdump"

INSTALLED += $(BINDIR)/jitdump
