-- Compiles one loop under a new name after each flush, until a trace lands where an earlier one was
-- (LuaJIT picks its code area at random). Only then does it run for long, and print that name.
local tracemc = require("jit.util").tracemc
local source, seen = "local x = 1\nfor i = 1, ... do x = (x * 31 + i) % 1000003 end", {}
jit.off(true)
for round = 1, 100000 do
	jit.flush()
	local loop = assert(loadstring(source, "@round" .. round .. ".lua"))
	loop(500)
	local _, address = tracemc(1)
	if seen[address] then
		loop(2e7)
		return print("round" .. round)
	end
	seen[address or 0] = true
end
error("no address was reused")
