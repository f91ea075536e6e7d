ifeq ($(MACHINE),x86_64)
all: $(BUILD)/bin/minijit

$(BUILD)/bin/minijit: $(call objects,$(wildcard tools/minijit/*.c)) $(EMITTER)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^
endif
