# What a release holds besides programs: man pages, bash completion, and the tarball.
MANDIR ?= $(DATADIR)/man
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions

# From a library's version script.
public_functions = $(shell sed -n '/private/d; s/^\t\(jitdump.*\);$$/\1/p' libjitdump/$(1).map)

$(BUILD)/man/%: docs/man/%.in libjitdump/include/jitdump.h
	@mkdir -p $(@D)
	sed 's|@VERSION@|$(VERSION)|' $< >$@

.PHONY: install-man install-completion dist
install: install-man install-completion

install-man: $(BUILD)/man/jitdump.1 $(addprefix install-man3-,$(LIBRARIES))
	install -D -m 644 $< "$(DESTDIR)$(MANDIR)/man1/jitdump.1"

install-man3-%: $(BUILD)/man/lib%.3
	install -D -m 644 $< "$(DESTDIR)$(MANDIR)/man3/$(<F)"
	for function in $(call public_functions,$*); do \
		ln -sf $(<F) "$(DESTDIR)$(MANDIR)/man3/$$function.3" || exit; \
	done

install-completion:
	install -D -m 644 scripts/jitdump.bash "$(DESTDIR)$(COMPLETIONDIR)/jitdump"

INSTALLED += $(MANDIR)/man1/jitdump.1 $(COMPLETIONDIR)/jitdump $(foreach name,$(LIBRARIES), \
	$(patsubst %,$(MANDIR)/man3/%.3,lib$(name) $(call public_functions,$(name))))

# Every file in the tarball has the last commit's time. So a tree that was unpacked from it, and has
# no git to ask, packs to the same bytes again.
ifneq ($(wildcard .git),)
LIST_SOURCES := git ls-files -z
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct)
else
LIST_SOURCES := find .ci .clang-format .clang-tidy .gitignore Makefile README.md \
	docs libjitdump scripts tests tools ! -type d -print0
SOURCE_DATE_EPOCH ?= $(shell stat -c %Y Makefile)
endif
RELEASE := jitdump-$(VERSION)
TAR_FLAGS = -f $(BUILD)/dist/$(RELEASE).tar --format=gnu --owner=0 --group=0 --numeric-owner \
	--mode=u=rwX,go=rX --hard-dereference --mtime=@$(SOURCE_DATE_EPOCH)

dist: $(AMALGAMATION)
	@mkdir -p $(BUILD)/dist
	$(LIST_SOURCES) >$(BUILD)/dist/files
	LC_ALL=C sort -z -o $(BUILD)/dist/files $(BUILD)/dist/files
	tar -c $(TAR_FLAGS) --transform='s|^|$(RELEASE)/|S' --null -T $(BUILD)/dist/files
	tar -r $(TAR_FLAGS) --transform='s|^|$(RELEASE)/build/|' -C $(BUILD) $(notdir $(AMALGAMATION))
	gzip -9nf $(BUILD)/dist/$(RELEASE).tar
	mv $(BUILD)/dist/$(RELEASE).tar.gz $(BUILD)
