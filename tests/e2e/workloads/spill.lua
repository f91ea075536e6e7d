-- Keeps more values alive than there are registers, so that a root trace lowers rsp and its side
-- trace lowers it further.
local function reverse(count)
	local slots, reversed = {}, {}
	for i = 1, count do
		slots[i], reversed[count + 1 - i] = "t[" .. i .. "]", "t[" .. i .. "] * 0.5 + i"
	end
	return table.concat(slots, ", ") .. " = " .. table.concat(reversed, ", ")
end
local source = ("local t = { %s }\nfor i = 1, 3e6 do\n%s\nif i %% 3 == 0 then\n%s\nend end")
	:format(("1, "):rep(50), reverse(24), reverse(50))
assert(loadstring(source, "@spill.lua"))()
