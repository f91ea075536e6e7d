-- Makes LuaJIT's traces visible to Linux perf, through libjitdump and the FFI.
--
--     luajit -l jitdump script.lua        or        require("jitdump")
--
-- LuaJIT keeps no line table, so one is derived in three steps. "record" events tell which source
-- position made each IR instruction. Machine code follows the order of the IR. Guards' branches to
-- their exits, and arithmetic instructions, tie the two together. The code between two such anchors
-- gets only what all of its IR has in common: a line, else a function, else nothing.
--
-- That takes several times as long as compiling the trace. So a program that compiles all the time
-- gets lines for only as many traces as fit in a small share of its time.

jit.off(true, true)

local installed_libdir = nil ---@type string? `make install` writes LIBDIR here

local bit, util = require("bit"), require("jit.util")
local band, rshift = bit.band, bit.rshift
local funcinfo, traceinfo, traceir = util.funcinfo, util.traceinfo, util.traceir
local clock, getinfo, ipairs, pairs, pcall = os.clock, debug.getinfo, ipairs, pairs, pcall

local LINES, UNWIND = 0x2, 0x8
local REG_CFA, REG_SP, REG_FP, CFI_IS, CFI_AT = 0x10000, 0x10001, 0x10002, 1, 2
local MAX_TRACES = 65535
local FREE_SECONDS = 0.2 -- for lines, on top of their share of the time

---@class jitdump
---@field active boolean whether traces are being recorded
---@field time_for_lines number the share of the process's CPU time that deriving lines may take
local module = { active = false, time_for_lines = 0.05 }

local ffi, lib, Code, Inlinee, irnames, disassembler, vmdef

---@class jitdump.Frame One call of a Lua function, as the recorder saw it.
---@field func function
---@field name string
---@field file string?
---@field defined integer
---@field depth integer the recorder's count, which includes pcall, vararg and metamethod frames
---@field level integer how many callers are in the trace
---@field call jitdump.Position? nil when the caller is outside the trace
---@field id integer? from jitdump_inline()

---@class jitdump.Position
---@field frame jitdump.Frame?
---@field line integer 0 is unknown

---@class jitdump.Recording
---@field start jitdump.Position
---@field at jitdump.Position of the bytecode being recorded
---@field before_builtin jitdump.Position? set when that bytecode follows a built-in function
---@field in_builtin boolean?
---@field origins jitdump.Position[]? by IR reference; nil for a trace that gets no lines
---@field began number by clock()

---@class jitdump.Instruction
---@field op string
---@field kind string the same for an instruction and its copy in the loop
---@field guard boolean
---@field has_code boolean
---@field origin jitdump.Position?

---@class jitdump.Anchor The code up to offset comes from IR up to last, and the rest from next on.
---@field offset integer
---@field last integer
---@field next integer

---@class jitdump.Trace
---@field number integer
---@field code string
---@field address number
---@field loop integer offset of the loop's first instruction, or 0
---@field parent integer 0 for a root trace
---@field spill integer? bytes by which it lowers the stack pointer, its parents' included

local NOWHERE = { line = 0 } ---@type jitdump.Position
local recording ---@type jitdump.Recording?
local extents = {} ---@type table<number, integer> the size of the trace at each address
local spills = {} ---@type table<integer, integer?> jitdump.Trace.spill by trace number
local spent_on_lines, has_skipped_lines = 0, false

-- Source positions

---Returns the most that is true of both. nil stands for no code at all.
---@param a jitdump.Position?
---@param b jitdump.Position?
---@return jitdump.Position?
local function common(a, b)
	if not a or not b then return a or b end
	while a.frame ~= b.frame do
		if not a.frame or not b.frame then return NOWHERE end
		if a.frame.level < b.frame.level then a, b = b, a end
		a = a.frame.call or NOWHERE
	end
	return a.line == b.line and a or { frame = a.frame, line = 0 }
end

---A Lua function has only the name that its caller used, and the recorded call is running now.
---@param func function
---@param info table from funcinfo()
---@return string
local function function_name(func, info)
	if info.linedefined == 0 then return "main chunk" end
	for level = 3, 8 do
		local running = getinfo(level, "fn")
		if not running then break end
		if running.func == func then return running.name or "function" end
	end
	return "function"
end

---@param func function
---@param info table from funcinfo()
---@param depth integer
---@param call jitdump.Position?
---@return jitdump.Frame
local function new_frame(func, info, depth, call)
	return {
		func = func,
		name = function_name(func, info),
		file = info.source and (info.source:match("^[@=](.*)") or "[string]"),
		defined = math.max(info.linedefined or 0, 0),
		depth = depth,
		level = call and call.frame.level + 1 or 0,
		call = call,
	}
end

---Gives the IR made since the last call to the bytecode being recorded.
---@param number integer
local function claim_ir(number)
	local origins, count = recording.origins, traceinfo(number).nins
	for ref = #origins, count + 1, -1 do origins[ref] = nil end
	local first = #origins + 1
	for ref = first, count do origins[ref] = recording.at end
	-- The guard on a built-in's boolean result is emitted one bytecode late.
	if recording.before_builtin and first <= count then
		local _, op_and_type = traceir(number, first)
		if band(op_and_type, 0x80) ~= 0 and irnames[rshift(op_and_type, 8)]:find("^U?[LGEN][TEQ]$") then
			origins[first] = common(recording.before_builtin, recording.at)
		end
	end
end

---@param number integer
---@param func function
---@param pc integer 0 on entry to a Lua function
---@param depth integer
local function on_record(number, func, pc, depth)
	if not recording or not recording.origins then return end
	claim_ir(number)
	local info, at = funcinfo(func, pc), recording.at
	recording.before_builtin = recording.in_builtin and at or nil
	recording.in_builtin = (info.linedefined or -1) < 0
	if recording.in_builtin then return end

	local frame
	if pc == 0 then
		while at and at.frame.depth >= depth do at = at.frame.call end
	else
		while at and (at.frame.depth > depth or at.frame.func ~= func) do at = at.frame.call end
		frame = at and at.frame
	end
	recording.at = { frame = frame or new_frame(func, info, depth, at), line = info.currentline }
end

-- The IR

---@param number integer
---@param origins jitdump.Position[]
---@return jitdump.Instruction[] ir
---@return integer? loop the reference of LOOP
local function read_ir(number, origins)
	local ir, loop = {}, nil
	for ref = 1, traceinfo(number).nins do
		local mode, op_and_type, _, right, place = traceir(number, ref)
		local op, register = irnames[rshift(op_and_type, 8)], band(place, 0xff)
		local used, sunk = register < 128 or place > 255, register == 253 or register == 254
		local weak, store = band(mode, 0x80) ~= 0, band(mode, 0x60) == 0x60
		local guard = band(op_and_type, 0x80) ~= 0 and (used or not weak)
		local marker = op == "LOOP" or op == "PHI" or op == "RENAME" or op == "NOP"
		local has_code = not marker and not sunk and (used or guard or store)
		if op == "LOOP" then loop = ref end
		ir[ref] = {
			op = op,
			kind = op .. band(op_and_type, 31) .. ":" .. (band(mode, 12) == 4 and right or ""),
			guard = guard and has_code,
			has_code = has_code,
			origin = not loop and (origins[ref] or NOWHERE) or NOWHERE,
		}
	end
	return ir, loop
end

---Matches copies to originals greedily from one end, which gives each its most extreme candidate.
---@param ir jitdump.Instruction[]
---@param loop integer
---@param step 1|-1
---@return integer[]? bounds by reference; nil when the loop is no subsequence of the first pass
local function match_copies(ir, loop, step)
	local bounds, original = {}, step > 0 and 0 or loop
	for ref = step > 0 and loop + 1 or #ir, step > 0 and #ir or loop + 1, step do
		-- The loop optimiser adds conversions of its own.
		if ir[ref].has_code and ir[ref].op ~= "CONV" then
			repeat
				original = original + step
				if original < 1 or original >= loop then return nil end
			until ir[original].kind == ir[ref].kind
		end
		bounds[ref] = original
	end
	return bounds
end

---The IR after LOOP repeats the IR before it, in order, without what is invariant.
---@param ir jitdump.Instruction[]
---@param loop integer
local function locate_copies(ir, loop)
	local earliest, latest = match_copies(ir, loop, 1), match_copies(ir, loop, -1)
	if not earliest or not latest then return end
	for ref = loop + 1, #ir do
		local origin
		for original = math.max(earliest[ref], 1), ir[ref].has_code and latest[ref] or 0 do
			if ir[original].kind == ir[ref].kind then origin = common(origin, ir[original].origin) end
		end
		ir[ref].origin = origin or NOWHERE
	end
end

-- x86-64 machine code

---@param code string
---@param offset integer
---@return integer
local function int32_at(code, offset)
	local a, b, c, d = code:byte(offset + 1, offset + 4)
	return bit.tobit(a + b * 0x100 + c * 0x10000 + d * 0x1000000)
end

---@param code string
---@param bytes string
---@return integer? offset of the only occurrence
local function find_once(code, bytes)
	local found = code:find(bytes, 1, true)
	return found and not code:find(bytes, found + 1, true) and found - 1 or nil
end

---@param trace jitdump.Trace
---@param exit_count integer
---@return integer[][] ends for each exit, the offsets after the branches to it
local function exit_branches(trace, exit_count)
	local code, exit_at, ends = trace.code, {}, {}
	for exit = 0, exit_count - 1 do
		exit_at[util.traceexitstub(exit) - trace.address], ends[exit] = exit, {}
	end
	-- jcc and jmp, but not the jp that makes a second branch of a floating-point guard.
	for operand in code:sub(1, -5):gmatch("[\128-\137\139-\143\233]()") do
		local after = operand + 3
		local exit = exit_at[after + int32_at(code, operand - 1)]
		if exit and (code:byte(operand - 1) == 0xe9 or code:byte(operand - 2) == 0x0f) then
			table.insert(ends[exit], after)
		end
	end
	return ends
end

---Each snapshot has an exit, which the guards up to the next snapshot branch to.
---@param trace jitdump.Trace
---@param ir jitdump.Instruction[]
---@param loop integer?
---@return jitdump.Anchor[]
local function guard_anchors(trace, ir, loop)
	local exit_count = traceinfo(trace.number).nexit
	local branches, anchors, offset = exit_branches(trace, exit_count), {}, 0
	local function add(anchor)
		if anchor and anchor.offset > offset then anchors[#anchors + 1], offset = anchor, anchor.offset end
	end
	for exit = 0, exit_count - 1 do
		local following = util.tracesnap(trace.number, exit + 1)
		local first = math.max(util.tracesnap(trace.number, exit)[0], 1)
		local last, guards = following and following[0] - 1 or #ir, {}
		for ref = first, last do
			if ir[ref].guard then guards[#guards + 1] = ref end
		end
		if loop and first >= loop then add({ offset = trace.loop, last = loop, next = loop }) end
		for i, after in ipairs(branches[exit]) do
			if #guards == #branches[exit] then
				add({ offset = after, last = guards[i], next = guards[i] + 1 })
			else
				add({ offset = after, last = last, next = first })
			end
		end
	end
	return anchors
end

-- Operations that become one such instruction, by IR opcode and type (14 is number, 19 integer).
local MNEMONICS = {
	["ADD14:"] = "addsd", ["SUB14:"] = "subsd", ["MUL14:"] = "mulsd", ["DIV14:"] = "divsd",
	["ADD19:"] = "add", ["SUB19:"] = "sub", ["MUL19:"] = "imul", ["BAND19:"] = "and",
	["BOR19:"] = "or", ["BXOR19:"] = "xor", ["BSHL19:"] = "shl", ["BSHR19:"] = "shr",
}

---@param trace jitdump.Trace
---@param from integer
---@param to integer
---@return table<string, integer[]> ends the offsets after each mnemonic's instructions
local function arithmetic_instructions(trace, from, to)
	local ends, context = {}, nil
	context = disassembler.create(trace.code, 0, function(text)
		local mnemonic, target, source = text:match("^%x+%s+(%l+) ([^,]+), (%S+)")
		if not mnemonic or (mnemonic == "xor" and target == source) then return end
		-- 64-bit registers hold addresses and tagged values, and no integer of the IR.
		if target:find("^[ex]") or target:find("^r%d+d$") then
			ends[mnemonic] = ends[mnemonic] or {}
			table.insert(ends[mnemonic], context.pos - 1)
		end
	end)
	context.hexdump = 0
	context:disass(from, to - from)
	return ends
end

---Between two guards, n operations and exactly n instructions of their kind pair up in order.
---@param trace jitdump.Trace
---@param ir jitdump.Instruction[]
---@param from jitdump.Anchor
---@param to jitdump.Anchor
---@return jitdump.Anchor[]
local function arithmetic_anchors(trace, ir, from, to)
	local operations, counts, anchors = {}, {}, {}
	for ref = from.next, to.last do
		local mnemonic = ir[ref].has_code and MNEMONICS[ir[ref].kind]
		if mnemonic then
			counts[mnemonic] = (counts[mnemonic] or 0) + 1
			operations[#operations + 1] = { ref = ref, mnemonic = mnemonic, rank = counts[mnemonic] }
		end
	end
	local ends = #operations > 0 and arithmetic_instructions(trace, from.offset, to.offset)
	for _, operation in ipairs(operations) do
		local offsets = ends[operation.mnemonic]
		if offsets and #offsets == counts[operation.mnemonic] then
			local offset = offsets[operation.rank]
			if #anchors > 0 and offset <= anchors[#anchors].offset then return {} end
			anchors[#anchors + 1] = { offset = offset, last = operation.ref, next = operation.ref + 1 }
		end
	end
	return anchors
end

---@param bytes integer
---@return string instruction add rsp, bytes
local function add_rsp(bytes)
	if bytes >= -128 and bytes < 128 then return "\72\131\196" .. string.char(bytes % 256) end
	return "\72\129\196" .. ffi.string(ffi.new("int32_t[1]", bytes), 4)
end

---@param code string
---@param offset integer
---@param size 4|7
---@return integer? bytes that an instruction of this size at offset adds to rsp
local function rsp_change(code, offset, size)
	if offset < 0 or offset + size > #code then return nil end
	local bytes = size == 7 and int32_at(code, offset + 3) or (code:byte(offset + 4) + 128) % 256 - 128
	return code:sub(offset + 1, offset + size) == add_rsp(bytes) and bytes or nil
end

-- The tables

---A trace runs in the interpreter's C frame. It lowers rsp once, near its start, for spill slots
---beyond its parent's, and gives all of them back before its final jump.
---@param builder ffi.cdata*
---@param trace jitdump.Trace
local function describe_frame(builder, trace)
	local INTERPRETER_FRAME, JMP_SIZE = 96, 5
	local code, inherited, tail = trace.code, 0, #trace.code - JMP_SIZE
	local function spilled(offset, bytes)
		lib.jitdump_cfi(builder, offset, REG_CFA, CFI_IS, REG_SP, INTERPRETER_FRAME + bytes)
	end
	local released = rsp_change(code, tail - 4, 4) or rsp_change(code, tail - 7, 7)
	local spill = released or 0
	if trace.parent == 0 then
		spill = -(rsp_change(code, 0, 4) or rsp_change(code, 0, 7) or 0)
	else
		inherited = spills[trace.parent]
	end
	if not inherited then return end
	local lowering = add_rsp(inherited - spill)
	local lowered_at = spill ~= inherited and find_once(code, lowering)
	if spill ~= inherited and not lowered_at then return end

	trace.spill = spill
	spilled(0, inherited)
	lib.jitdump_cfi(builder, 0, REG_FP, CFI_AT, REG_CFA, -16)
	if lowered_at then spilled(lowered_at + #lowering, spill) end
	if released then spilled(tail, 0) end
end

---@param builder ffi.cdata*
---@param frame jitdump.Frame?
---@return integer
local function frame_id(builder, frame)
	if not frame or not frame.call then return 0 end
	frame.id = frame.id or lib.jitdump_inline(builder, Inlinee({
		struct_size = ffi.sizeof(Inlinee),
		name = frame.name,
		file = frame.file,
		line = frame.defined,
		parent = frame_id(builder, frame.call.frame),
		call_line = frame.call.line,
		call_file = frame.call.frame and frame.call.frame.file,
	}))
	return frame.id
end

---@param ir jitdump.Instruction[]
---@param from jitdump.Anchor
---@param to jitdump.Anchor
---@return jitdump.Position
---@return boolean mixed whether more anchors could tell more
local function position_between(ir, from, to)
	local position, mixed = nil, false
	for ref = from.next, to.last do
		if ir[ref].has_code then
			local origin = ir[ref].origin
			mixed = mixed or position ~= nil and (position.frame ~= origin.frame or position.line ~= origin.line)
			position = common(position, origin)
		end
	end
	return position or NOWHERE, mixed
end

---@param builder ffi.cdata*
---@param trace jitdump.Trace
---@param recorded jitdump.Recording
local function describe_lines(builder, trace, recorded)
	local ir, loop = read_ir(trace.number, recorded.origins)
	if loop then locate_copies(ir, loop) end
	local anchors = jit.arch == "x64" and guard_anchors(trace, ir, loop) or {}
	anchors[#anchors + 1] = { offset = #trace.code, last = #ir }
	local from = { offset = 0, last = 0, next = 1 }
	local function row_up_to(to, position)
		local frame = position.frame
		lib.jitdump_line(builder, from.offset, frame_id(builder, frame), frame and frame.file,
			position.line, 0)
		from = to
	end
	for _, to in ipairs(anchors) do
		local position, mixed = position_between(ir, from, to)
		if mixed and disassembler and from.offset < to.offset then
			for _, inner in ipairs(arithmetic_anchors(trace, ir, from, to)) do
				row_up_to(inner, position_between(ir, from, inner))
				position = nil
			end
		end
		row_up_to(to, position or position_between(ir, from, to))
	end
end

---@param number integer
---@param recorded jitdump.Recording? nil for a trace that is older than this module
local function add_trace(number, recorded)
	local code, address, loop = util.tracemc(number)
	if not code then return end
	local _, _, parent = traceir(number, 0)
	local trace = { number = number, code = code, address = address, loop = loop, parent = parent }
	local start, wanted = recorded and recorded.start or NOWHERE, lib.jitdump_enabled()
	local name = (start.frame and start.frame.name or "trace") .. " #" .. number

	local builder = lib.jitdump_begin()
	if band(wanted, UNWIND) ~= 0 and jit.arch == "x64" then describe_frame(builder, trace) end
	local has_lines = recorded and recorded.origins and band(wanted, LINES) ~= 0
	if has_lines and not pcall(describe_lines, builder, trace, recorded) then
		lib.jitdump_discard(builder)
		builder = nil
	end
	lib.jitdump_commit(builder, Code({
		struct_size = ffi.sizeof(Code),
		addr = ffi.cast("void *", address),
		size = #code,
		name = name,
		tier = parent == 0 and "Root" or "Side",
		file = start.frame and start.frame.file,
		line = start.line,
	}))
	extents[address], spills[number] = #code, trace.spill
end

-- Events

---@param code integer|string LuaJIT's number for the error, or a message
---@param detail any what goes in its gap
---@return string
local function abort_reason(code, detail)
	local pattern = vmdef and vmdef.traceerr[code]
	if not pattern then return tostring(code) end
	if type(detail) == "function" then
		local info = funcinfo(detail)
		detail = info.loc or info.ffid and vmdef.ffnames[info.ffid] or "C function"
	elseif pattern:find("^NYI: bytecode") then
		pattern, detail = "NYI: bytecode %s", vmdef.bcnames:sub(detail * 6 + 1, detail * 6 + 6):match("%S*")
	end
	return pattern:format(detail)
end

---The place is where the recorder gave up, or the trace's start if that was in a built-in function.
---@param recorded jitdump.Recording?
---@param func function
---@param info table from funcinfo()
---@param reason string
local function report_abort(recorded, func, info, reason)
	local at = recorded and recorded.start or NOWHERE
	if info.currentline then
		at = recorded and recorded.origins and recorded.at or { frame = new_frame(func, info, 0), line = info.currentline }
	end
	local frame = at.frame or {}
	lib.jitdump_event_at(frame.name, frame.file, math.max(at.line, 0), "abort", reason)
end

---@param now number by clock()
---@return boolean
local function has_time_for_lines(now)
	if spent_on_lines <= FREE_SECONDS + module.time_for_lines * now then return true end
	if not has_skipped_lines then
		has_skipped_lines = true
		io.stderr:write("jitdump.lua: some traces get no lines, since that would slow this program; ",
			"require('jitdump').time_for_lines = 1 lifts the limit\n")
	end
	return false
end

---@param what "start"|"stop"|"abort"|"flush"
---@param number integer
---@param func function
---@param pc integer
---@param code integer|string? of an abort, as is detail
---@param detail any
local function on_trace(what, number, func, pc, code, detail)
	local recorded = recording
	if what == "stop" and recorded and recorded.origins then claim_ir(number) end
	recording = nil
	if what == "start" then
		local info, now = funcinfo(func, pc), clock()
		local start = { frame = new_frame(func, info, 0), line = info.currentline or 0 }
		recording = { start = start, at = start, began = now, origins = irnames and has_time_for_lines(now) and {} }
	elseif what == "stop" then
		add_trace(number, recorded)
	elseif what == "abort" then
		report_abort(recorded, func, funcinfo(func, pc), abort_reason(code or "", detail))
	elseif what == "flush" then
		lib.jitdump_event_at(nil, nil, 0, "flush", nil)
		for address, size in pairs(extents) do lib.jitdump_remove(ffi.cast("void *", address), size) end
		extents, spills = {}, {}
	end
	if recorded and recorded.origins then spent_on_lines = spent_on_lines + clock() - recorded.began end
end

---LuaJIT keeps one handler per event. So ours calls the one that it displaced, and jit.attach is
---wrapped for those that come later, as jit.v and jit.dump do.
---@param handlers table<string, function>
local function attach(handlers)
	local raw_attach, guests = jit.attach, {}
	local function attached() return debug.getregistry()._VMEVENTS or {} end
	for event, handler in pairs(handlers) do
		local function dispatch(...)
			if not pcall(handler, ...) then recording = nil end
			if guests[event] then return guests[event](...) end
		end
		local before = {}
		for key, other in pairs(attached()) do before[key] = other end
		raw_attach(dispatch, event)
		for key, other in pairs(attached()) do
			if other == dispatch then guests[event] = before[key] end
		end
	end
	function jit.attach(handler, event) -- luacheck: ignore 122
		if type(handler) == "function" and handlers[event] then
			guests[event] = handler
			return
		end
		for name, guest in pairs(guests) do
			if guest == handler and event == nil then guests[name] = nil end
		end
		return raw_attach(handler, event)
	end
end

-- Start-up

local function load_library()
	ffi = require("ffi")
	-- The structs have no tags, so that the host is free to declare jitdump.h itself.
	Code = ffi.typeof([[struct {
		size_t struct_size; const void *addr; size_t size; const char *name, *tier, *file;
		const void *bytes; size_t slack; uintptr_t owner; uint32_t line, column;
	}]])
	Inlinee = ffi.typeof([[struct {
		size_t struct_size; const char *name, *file; uintptr_t owner;
		uint32_t line, parent, call_line, call_column; const char *call_file;
	}]])
	ffi.cdef([[
		uint32_t jitdump_enabled(void);
		int jitdump_configure_default(const char *spec);
		int jitdump_remove(const void *addr, size_t size);
		void *jitdump_begin(void);
		uint32_t jitdump_inline(void *b, const void *inlinee);
		void jitdump_line(void *b, uint32_t offset, uint32_t frame, const char *file,
				  uint32_t line, uint32_t column);
		void jitdump_cfi(void *b, uint32_t offset, uint32_t reg, uint32_t how, uint32_t base,
				 int32_t disp);
		int jitdump_commit(void *b, const void *code);
		void jitdump_discard(void *b);
		int jitdump_event_at(const char *function, const char *file, uint32_t line,
				     const char *kind, const char *reason);
	]])
	local soname, folder = "libjitdump.so.1", getinfo(1, "S").source:match("^@(.*)/")
	---@param libdir string?
	---@return ffi.namespace*?
	local function load_from(libdir)
		if not libdir then return nil end
		local found, library = pcall(ffi.load, libdir .. "/" .. soname)
		return found and library or nil
	end
	lib = load_from(installed_libdir) or load_from(folder and folder .. "/../../../lib")
	lib = lib or ffi.load(soname)
end

---@param name string
---@return table? loaded nil where LuaJIT is embedded without its Lua files
local function optional(name)
	local found, loaded = pcall(require, name)
	return found and loaded or nil
end

---@return string[]? names by IR opcode
local function load_irnames()
	if not vmdef then return nil end
	local names = {}
	for op = 0, #vmdef.irnames / 6 - 1 do
		names[op] = vmdef.irnames:sub(op * 6 + 1, op * 6 + 6):match("%S*")
	end
	return names
end

---@return boolean active
local function start()
	load_library()
	local status = lib.jitdump_configure_default("dump")
	if status ~= 0 then
		error("cannot write a dump in /tmp (errno " .. -status .. "); set JITDUMP=dump,dir=PATH", 0)
	end
	if lib.jitdump_enabled() == 0 then return false end
	vmdef = optional("jit.vmdef")
	irnames = band(lib.jitdump_enabled(), LINES) ~= 0 and load_irnames() or nil
	if irnames and jit.arch == "x64" then disassembler = optional("jit.dis_x64") end
	for number = 1, MAX_TRACES do add_trace(number) end
	attach({ trace = on_trace, record = irnames and on_record })
	return true
end

local ok, result = pcall(start)
if not ok then io.stderr:write("jitdump.lua: traces get no names: ", tostring(result), "\n") end

module.active = ok and result
return module
