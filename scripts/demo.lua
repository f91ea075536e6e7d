-- The program that scripts/demo profiles with LuaJIT: outer calls mid, which calls a hot leaf.
-- Usage: luajit demo.lua [ROUNDS]

local function leaf(x)
	return (x * 31 + 7) % 1000003 % 65521 % 32749 % 8191 + 1 -- hot line
end

local function mid(x)
	for i = 1, 1000 do
		x = leaf(x)
		if i % 16 == 0 then
			x = x + i
		end
	end
	return x
end

local function outer(rounds)
	local x = 1
	for _ = 1, rounds do
		x = mid(x)
	end
	return x
end

print(outer(tonumber(arg[1]) or 20000))
