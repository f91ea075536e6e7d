ITT := $(BUILD)/lib/libjitdump-itt.so

$(BUILD)/obj/tools/itt/%.o: OBJECT_FLAGS := -fPIC

# nodelete: its fork handlers must outlive a dlclose().
$(ITT): $(call objects,tools/itt/collector.c) $(BUILD)/lib/libjitdump.so
	$(LINK) -shared -Wl,-z,nodelete,-z,defs,-rpath,'$$ORIGIN' -o $@ $^

.PHONY: install-itt
all: $(ITT)
install: install-itt
install-itt: $(ITT)
	install -D -m 644 $< "$(DESTDIR)$(LIBDIR)/$(<F)"

INSTALLED += $(LIBDIR)/$(notdir $(ITT))
