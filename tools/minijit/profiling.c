/*
 * The libjitdump integration. A blob's life:
 *
 *	jitdump_begin()                        when its compilation starts
 *	jitdump_op(), _inline(), _line(), _cfi()   while its code is emitted
 *	jitdump_slack()                        before its memory is chosen
 *	jitdump_commit()                       once it is in place, before it runs
 *	jitdump_remove()                       before its memory is reused
 *
 * There is nothing to set up or shut down: the user turns the library on with JITDUMP=1. While
 * it is off the builder is NULL, which every call accepts. Results are ignored because the
 * program should run whatever becomes of its profile, and the library tells the user itself.
 */
#include "profiling.h"

#include <stdarg.h>
#include <stdio.h>

#include "code_cache.h"

_Static_assert(NO_BYTECODE == JITDUMP_NO_BYTECODE, "passed on unchanged");

void profiling_begin(struct assembler *a)
{
	a->tables = jitdump_begin();
}

/* Formatting text is the only costly part of a note, so that is what jitdump_enabled() guards. */
bool profiling_wants_ops(void)
{
	return jitdump_enabled() & JITDUMP_OPS;
}

/* The text begins with the opcode: reports group time by the first word. */
void note_op(struct assembler *a, uint32_t bytecode_offset, const char *format, ...)
{
	char text[256];
	va_list arguments;

	if (!profiling_wants_ops())
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	jitdump_op(a->tables, a->size, bytecode_offset, text);
}

/* Once per inlined call site, callers first. */
uint32_t note_inlined_call(struct assembler *a, uint32_t caller_frame, const struct position *call,
			   const struct function *callee)
{
	struct jitdump_inlinee inlinee = {
		.struct_size = sizeof(inlinee),
		.name = callee->name,
		.file = callee->at.file,
		.line = callee->at.line,
		.owner = (uintptr_t)callee,
		.parent = caller_frame,
		.call_line = call->line,
		.call_column = call->column,
	};

	return jitdump_inline(a->tables, &inlinee);
}

/* A function lies in one file, so the frame's own file (NULL) is always right. */
void note_position(struct assembler *a, uint32_t frame, const struct position *at)
{
	jitdump_line(a->tables, a->size, frame, NULL, at->line, at->column);
}

/* DWARF numbers the first eight registers differently from the instruction encoding. */
static uint32_t dwarf_number(enum x86_register reg)
{
	static const uint8_t numbers[] = {
		[RAX] = 0, [RDX] = 1, [RCX] = 2, [RBX] = 3,
		[RSI] = 4, [RDI] = 5, [RBP] = 6, [RSP] = 7,
	};

	return reg < R8 ? numbers[reg] : reg;
}

/* A sample can land on any instruction, so prologues and epilogues need a rule at each step. */
void note_cfa(struct assembler *a, enum x86_register base, int32_t offset)
{
	jitdump_cfi(a->tables, a->size, JITDUMP_REG_CFA, JITDUMP_CFI_IS, dwarf_number(base),
		    offset);
}

void note_saved(struct assembler *a, enum x86_register reg, int32_t offset_from_cfa)
{
	jitdump_cfi(a->tables, a->size, dwarf_number(reg), JITDUMP_CFI_AT, JITDUMP_REG_CFA,
		    offset_from_cfa);
}

void note_restored(struct assembler *a, enum x86_register reg)
{
	jitdump_cfi(a->tables, a->size, dwarf_number(reg), JITDUMP_CFI_ENTRY, 0, 0);
}

/*
 * Stock perf maps a blob's unwind data right after its code, where it would hide the next blob.
 * Ask after the last rule. The answer is 0 while the library is off, so the gap costs nothing then.
 */
size_t profiling_slack(const struct assembler *a)
{
	return jitdump_slack(a->tables);
}

/* The record's timestamp must precede the first sample, so the code may not have run yet. */
void profiling_publish(struct assembler *a, const void *address, size_t slack, const char *tier,
		       const char *name, const struct function *function)
{
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = address,
		.size = a->size,
		.slack = slack,
		.tier = tier,
		.name = name,
		.owner = (uintptr_t)function,
	};

	if (function) {
		code.file = function->at.file;
		code.line = function->at.line;
		code.column = function->at.column;
	}
	jitdump_commit(a->tables, &code);
	a->tables = NULL;
}

void profiling_retract(const void *address, size_t size)
{
	jitdump_remove(address, size);
}

/* Every frame of the interpreter has one layout, so the first one tells of all. */
void profiling_describe_interpreter(const struct interpreted_call *call, const void *frame)
{
	extern const char start[] __asm__("__start_minijit_interpreter"),
		end[] __asm__("__stop_minijit_interpreter");
	struct jitdump_interpreter interpreter = {
		.struct_size = sizeof(interpreter),
		.addr = start,
		.size = (uintptr_t)end - (uintptr_t)start,
		.handle_offset = (int32_t)((intptr_t)&call->function - (intptr_t)frame),
		.position_offset = (int32_t)((intptr_t)&call->bytecode_offset - (intptr_t)frame),
	};

	jitdump_add_interpreter(&interpreter);
}

/* With the same name and place as its blobs, so that all its tiers are one row. */
void profiling_describe_function(const struct function *function)
{
	struct jitdump_builder *lines = jitdump_begin();
	struct jitdump_function described = {
		.struct_size = sizeof(described),
		.handle = (uintptr_t)function,
		.name = function->name,
		.file = function->at.file,
		.owner = (uintptr_t)function,
		.position_count = function->length,
		.line = function->at.line,
		.column = function->at.column,
	};

	for (uint32_t i = 0; lines && i < function->length; i++)
		jitdump_line(lines, i, 0, NULL, function->code[i].at.line,
			     function->code[i].at.column);
	jitdump_add_function(lines, &described);
}

/* An error needs no profiling_run_end(): exit() writes the profile too. */
void profiling_run_begin(const char *path)
{
	jitdump_profile_begin(path);
}

void profiling_run_end(void)
{
	jitdump_profile_end();
}

void profiling_tier_up(const struct function *function, const char *tier)
{
	char text[256];

	snprintf(text, sizeof(text), "%s to %s", function->name, tier);
	if (function->blob)
		jitdump_event(function->blob->code, "Tier-up", text);
	else
		jitdump_event_at(function->name, function->at.file, function->at.line, "Tier-up",
				 text);
}

uint64_t profiling_collection_begin(void)
{
	return jitdump_marker_begin();
}

void profiling_collection_end(uint64_t begin, unsigned frees)
{
	char text[32];

	snprintf(text, sizeof(text), "%u freed", frees);
	jitdump_marker_end(begin, "Code collection", text);
}
