LUA_MODULE := lua/5.1/jitdump.lua

all: $(BUILD)/share/$(LUA_MODULE)
$(BUILD)/share/$(LUA_MODULE): scripts/jitdump.lua
	install -D -m 644 $< $@

NODE_PRELOAD := jitdump/jitdump-node.cjs

all: $(BUILD)/share/$(NODE_PRELOAD)
$(BUILD)/share/$(NODE_PRELOAD): scripts/jitdump-node.cjs
	install -D -m 644 $< $@

.PHONY: install-lua install-node
install: install-lua install-node
install-node: scripts/jitdump-node.cjs
	install -D -m 644 $< "$(DESTDIR)$(DATADIR)/$(NODE_PRELOAD)"

install-lua: scripts/jitdump.lua
	install -d "$(DESTDIR)$(DATADIR)/$(dir $(LUA_MODULE))"
	sed 's|^\(local installed_libdir =\) nil|\1 [[$(LIBDIR)]]|' $< >"$(DESTDIR)$(DATADIR)/$(LUA_MODULE)"
	chmod 644 "$(DESTDIR)$(DATADIR)/$(LUA_MODULE)"

INSTALLED += $(DATADIR)/$(LUA_MODULE) $(DATADIR)/$(NODE_PRELOAD)
