ifeq ($(MACHINE),x86_64)
all: $(BUILD)/bin/minijit

$(BUILD)/bin/minijit: $(call objects,$(wildcard tools/minijit/*.c)) $(PROFILER) $(EMITTER)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(PROFILER_LIBS)
endif
