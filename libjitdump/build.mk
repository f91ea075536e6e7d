SOVERSION := 1

EMITTER_SOURCES := $(wildcard $(addprefix libjitdump/,base/*.c emitter/*.c format/*.c))
EMITTER := $(BUILD)/lib/libjitdump.a

# What the command and the in-process profiler share.
ANALYSIS_SOURCES := $(wildcard libjitdump/analysis/*/*.c)
ANALYSIS := $(BUILD)/lib/libanalysis.a

PROFILER_SOURCES := $(wildcard libjitdump/profiler/*/*.c) $(ANALYSIS_SOURCES)
PROFILER := $(BUILD)/lib/libjitdump-profiler.a
PROFILER_LIBS := -lelf -lz

$(BUILD)/obj/libjitdump/%.o: OBJECT_FLAGS := -fPIC -ffunction-sections -fno-semantic-interposition \
	-fno-plt

$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

# nodelete: fork handlers and open outputs must outlive a dlclose().
$(BUILD)/lib/lib%.so.$(VERSION): libjitdump/%.map
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,lib$*.so.$(SOVERSION),--version-script=$< \
		-Wl,--gc-sections,-z,nodelete,-z,now -o $@ $(filter-out $<,$^) $(LIBS_$*)

$(BUILD)/lib/lib%.so: $(BUILD)/lib/lib%.so.$(VERSION)
	ln -sf $(<F) $@.$(SOVERSION)
	ln -sf $(<F) $@

$(EMITTER) $(BUILD)/lib/libjitdump.so.$(VERSION): $(call objects,$(EMITTER_SOURCES))

$(ANALYSIS): $(call objects,$(ANALYSIS_SOURCES))
$(PROFILER) $(BUILD)/lib/libjitdump-profiler.so.$(VERSION): $(call objects,$(PROFILER_SOURCES))

# The emitter itself comes from its shared library; the archive adds only stateless helpers.
$(BUILD)/lib/libjitdump-profiler.so.$(VERSION): | $(BUILD)/lib/libjitdump.so $(EMITTER)
LIBS_jitdump-profiler = $(BUILD)/lib/libjitdump.so $(EMITTER) $(PROFILER_LIBS) -Wl,-rpath,'$$ORIGIN'

LIBRARIES := jitdump jitdump-profiler
all: $(foreach name,$(LIBRARIES),$(BUILD)/lib/lib$(name).a $(BUILD)/lib/lib$(name).so)

install: $(addprefix install-lib,$(LIBRARIES))
install-lib%: $(BUILD)/lib/lib%.a $(BUILD)/lib/lib%.so
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 libjitdump/include/$(subst -,_,$*).h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $< $(BUILD)/lib/lib$*.so.$(VERSION) "$(DESTDIR)$(LIBDIR)"
	ln -sf lib$*.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/lib$*.so.$(SOVERSION)"
	ln -sf lib$*.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/lib$*.so"
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' libjitdump/$*.pc.in >"$(DESTDIR)$(LIBDIR)/pkgconfig/$*.pc"
	chmod 644 "$(DESTDIR)$(LIBDIR)/pkgconfig/$*.pc"

INSTALLED += $(foreach name,$(LIBRARIES),$(INCLUDEDIR)/$(subst -,_,$(name)).h \
	$(LIBDIR)/pkgconfig/$(name).pc \
	$(addprefix $(LIBDIR)/lib$(name).,a so so.$(SOVERSION) so.$(VERSION)))

CMAKE_FILES := jitdump-config.cmake jitdump-config-version.cmake

.PHONY: install-cmake amalgamation
install-libjitdump: install-cmake
install-cmake:
	install -d "$(DESTDIR)$(LIBDIR)/cmake/jitdump"
	for file in $(CMAKE_FILES); do \
		sed -e "s|@INCLUDEDIR_FROM_LIBDIR@|$$(realpath -ms --relative-to="$(LIBDIR)" "$(INCLUDEDIR)")|" \
			-e 's|@VERSION@|$(VERSION)|' -e 's|@SOVERSION@|$(SOVERSION)|' \
			libjitdump/$$file.in >"$(DESTDIR)$(LIBDIR)/cmake/jitdump/$$file" && \
		chmod 644 "$(DESTDIR)$(LIBDIR)/cmake/jitdump/$$file" || exit; \
	done

INSTALLED += $(addprefix $(LIBDIR)/cmake/jitdump/,$(CMAKE_FILES))

AMALGAMATION := $(BUILD)/jitdump.c $(BUILD)/jitdump.h
amalgamation: $(AMALGAMATION)

$(BUILD)/jitdump.h: scripts/amalgamate libjitdump/include/jitdump.h
	@mkdir -p $(@D)
	$< header >$@

$(BUILD)/jitdump.c: scripts/amalgamate $(wildcard $(addprefix libjitdump/,base/* emitter/* format/*))
	@mkdir -p $(@D)
	$< source $(sort $(EMITTER_SOURCES)) >$@

$(BUILD)/obj/libjitdump/analysis/render/svg.o: $(wildcard libjitdump/analysis/render/flame_graph.*)
