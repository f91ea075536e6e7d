#include "positions.h"

#include "base/buffer.h"
#include "positions.h"

#include <jvmticmlr.h>

/* Each record repeats its whole stack. Frames form a tree, so that a call is described once. */
struct frame {
	const struct method *method;
	jmethodID id;
	jint call_index; /* in the caller's bytecode */
	uint32_t first_callee, next_sibling;
};

struct description {
	jvmtiEnv *jvmti;
	struct jitdump_builder *tables;
	struct jd_buffer frames; /* by libjitdump's frame id; 0 is the compiled method */
	uint32_t frame, line;    /* of the latest row */
};

static struct frame *frame_at(const struct description *d, uint32_t frame)
{
	return (struct frame *)d->frames.data + frame;
}

/* Returns 0 on failure. */
static uint32_t add_callee(struct description *d, uint32_t caller, jint call_index, jmethodID id)
{
	const struct method *method = method_of(d->jvmti, id);
	struct frame frame = { method, id, call_index, 0, frame_at(d, caller)->first_callee };
	struct jitdump_inlinee inlinee = {
		.struct_size = sizeof(inlinee),
		.name = method->name,
		.file = method->file ? method->file : "", /* NULL would mean the caller's */
		.line = method->first_line,
		.owner = (uintptr_t)id,
		.parent = caller,
		.call_line = method_line(frame_at(d, caller)->method, call_index),
	};
	uint32_t callee = jitdump_inline(d->tables, &inlinee);

	if (callee != d->frames.size / sizeof(frame))
		return 0;
	jd_put(&d->frames, &frame, sizeof(frame));
	if (d->frames.failed)
		return 0;
	return frame_at(d, caller)->first_callee = callee;
}

static uint32_t find_callee(struct description *d, uint32_t caller, jint call_index, jmethodID id)
{
	uint32_t callee = frame_at(d, caller)->first_callee;

	for (; callee; callee = frame_at(d, callee)->next_sibling) {
		if (frame_at(d, callee)->id == id && frame_at(d, callee)->call_index == call_index)
			return callee;
	}
	return add_callee(d, caller, call_index, id);
}

static void add_op(struct description *d, uint32_t offset, const struct method *method, jint index)
{
	if (index < 0)
		jitdump_op(d->tables, offset, JITDUMP_NO_BYTECODE, "entry");
	else if (index < method->bytecode_size)
		jitdump_op(d->tables, offset, index, opcode_name(method->bytecodes[index]));
	else
		jitdump_op(d->tables, offset, index, "unknown");
}

/* The stack lists the innermost method first. */
static bool add_rows(struct description *d, uint32_t offset, const PCStackInfo *stack)
{
	uint32_t frame = 0;

	for (jint i = stack->numstackframes - 1; i > 0; i--) {
		frame = find_callee(d, frame, stack->bcis[i], stack->methods[i - 1]);
		if (!frame)
			return false;
	}

	const struct method *method = frame_at(d, frame)->method;
	uint32_t line = method_line(method, stack->bcis[0]);

	if (frame != d->frame || line != d->line)
		jitdump_line(d->tables, offset, frame, NULL, line, 0);
	d->frame = frame;
	d->line = line;
	add_op(d, offset, method, stack->bcis[0]);
	return true;
}

/* A record's pc is the end of the code that it describes, which starts at the pc before it. */
static void add_records(struct description *d, const struct jitdump_code *code,
			const jvmtiCompiledMethodLoadInlineRecord *records)
{
	uint32_t start = 0;

	for (jint i = 0; i < records->numpcs; i++) {
		const PCStackInfo *stack = &records->pcinfo[i];
		uintptr_t end = (uintptr_t)stack->pc - (uintptr_t)code->addr;

		if (end <= start || end > code->size || stack->numstackframes < 1)
			continue;
		if (!add_rows(d, start, stack))
			break;
		start = end;
	}
	/* The rest, mostly exception and call stubs, belongs to no line. */
	if (start) {
		jitdump_line(d->tables, start, 0, NULL, 0, 0);
		jitdump_op(d->tables, start, JITDUMP_NO_BYTECODE, "unknown");
	}
}

void positions_describe(jvmtiEnv *jvmti, const struct jitdump_code *code,
			const struct method *method, const void *compile_info,
			struct jitdump_builder *tables)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;
	struct description d = { .jvmti = jvmti, .tables = tables };
	struct frame outermost = { .method = method };

	while (header && (header->kind != JVMTI_CMLR_INLINE_INFO ||
			  header->majorinfoversion != JVMTI_CMLR_MAJOR_VERSION_1))
		header = header->next;
	jd_put(&d.frames, &outermost, sizeof(outermost));
	if (header && !d.frames.failed)
		add_records(&d, code, (const jvmtiCompiledMethodLoadInlineRecord *)header);
	jd_buffer_deinit(&d.frames);
}
