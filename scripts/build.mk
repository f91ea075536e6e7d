LUA_MODULE := lua/5.1/jitdump.lua

all: $(BUILD)/share/$(LUA_MODULE)
$(BUILD)/share/$(LUA_MODULE): scripts/jitdump.lua
	install -D -m 644 $< $@

.PHONY: install-lua
install: install-lua
install-lua: scripts/jitdump.lua
	install -d "$(DESTDIR)$(DATADIR)/$(dir $(LUA_MODULE))"
	sed 's|^\(local installed_libdir =\) nil|\1 [[$(LIBDIR)]]|' $< >"$(DESTDIR)$(DATADIR)/$(LUA_MODULE)"
	chmod 644 "$(DESTDIR)$(DATADIR)/$(LUA_MODULE)"

INSTALLED += $(DATADIR)/$(LUA_MODULE)
