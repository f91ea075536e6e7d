JDK := $(or $(JAVA_HOME),$(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))))
JDK_FLAGS := -isystem "$(JDK)/include" -isystem "$(JDK)/include/linux"
AGENT_SOURCES := $(wildcard tools/jvmti/*.c)
AGENT := $(BUILD)/lib/libjitdump-jvmti.so

ifneq ($(MACHINE),$(shell uname -m))
NO_AGENT := the JDK here is not for $(MACHINE)
else ifeq ($(shell test -f "$(JDK)/include/jvmticmlr.h" && echo found),)
NO_AGENT := no JDK headers were found; install a JDK or set JAVA_HOME
endif

$(BUILD)/obj/tools/jvmti/%.o: OBJECT_FLAGS := -fPIC $(JDK_FLAGS)
$(BUILD)/lint/tools/jvmti/%.ok: SOURCE_FLAGS += $(JDK_FLAGS)

# The emitter comes from its shared library; the archive adds only containers.
# nodelete: the JVM closes an agent whose attach fails, though its callbacks may be in place.
$(AGENT): tools/jvmti/agent.map $(call objects,$(AGENT_SOURCES)) $(BUILD)/lib/libjitdump.so $(EMITTER)
	$(LINK) -shared -Wl,--version-script=$<,--gc-sections,-z,nodelete,-z,defs,-rpath,'$$ORIGIN' \
		-o $@ $(filter-out $<,$^)

.PHONY: agent install-agent
all: agent
install: install-agent
INSTALLED += $(LIBDIR)/$(notdir $(AGENT))

ifdef NO_AGENT
UNLINTED_C += $(AGENT_SOURCES)
agent install-agent:
	@echo "The Java agent is left out: $(NO_AGENT)" >&2
else
agent: $(AGENT)
install-agent: $(AGENT)
	install -D -m 644 $< "$(DESTDIR)$(LIBDIR)/$(<F)"
endif
