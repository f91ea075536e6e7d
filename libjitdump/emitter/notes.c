/* The public calls that add no blob: for interpreters and their functions, events and patches. */
#include "base/versioned.h"
#include "emitter/builder.h"
#include "emitter/process.h"
#include "emitter/recorder.h"
#include "format/records.h"

/* Consumes the builder, whose block is the payload. With no builder there was no memory. */
JD_COLD static int record(struct jitdump_builder *b, enum jd_section tag, uint64_t start,
			  uint64_t end, bool lasts)
{
	struct jd_call call;
	int error = 0;

	if (jd_enter(&call))
		error = !b || b->block.failed ? -ENOMEM
					      : jd_recorder_note(tag, jd_buffer_span(&b->block),
								 start, end, lasts);
	error = jd_leave(&call, error);
	jitdump_discard(b);
	return error;
}

/* Growing a buffer may change errno. */
JD_COLD static void put_numbers(struct jitdump_builder *b, const uint64_t *numbers, size_t count)
{
	int saved_errno = errno;

	for (size_t i = 0; b && i < count; i++)
		jd_put_uleb(&b->block, numbers[i]);
	errno = saved_errno;
}

JD_COLD int jitdump_add_interpreter(const struct jitdump_interpreter *given)
{
	struct jitdump_interpreter interpreter;

	if (!jitdump_enabled())
		return 0;
	if (!jd_load_versioned(given, sizeof(interpreter), &interpreter))
		return -EINVAL;

	uint64_t start = (uintptr_t)interpreter.addr, end = start + interpreter.size;
	const uint64_t fields[] = { start, interpreter.size, (uint32_t)interpreter.handle_offset,
				    (uint32_t)interpreter.position_offset,
				    interpreter.position_register };

	if (end <= start)
		return -EINVAL;

	struct jitdump_builder *b = jitdump_begin();

	put_numbers(b, fields, JD_COUNT(fields));
	return record(b, JD_SECTION_INTERPRETER, start, end, interpreter.handle_offset);
}

/* A last position, one past the function's own, has no line and stands for an unknown one. */
JD_COLD static int put_function(struct jitdump_builder *b, const struct jitdump_function *function)
{
	int saved_errno = errno, error = 0;

	jd_put_block_start(&b->block);
	jd_put_function(&b->block,
			&(struct jd_function){ function->name ? function->name : "",
					       function->tier ? function->tier : "Interpreter",
					       function->file ? function->file : "", function->line,
					       function->column, function->owner });
	if (jitdump_enabled() & JITDUMP_LINES) {
		jitdump_line(b, function->position_count, 0, NULL, 0, 0);
		error = jd_builder_put_tables(b, function->position_count + 1);
	}
	errno = saved_errno;
	return error;
}

JD_COLD int jitdump_add_function(struct jitdump_builder *b, const struct jitdump_function *given)
{
	struct jitdump_function function;
	bool is_on = jitdump_enabled();

	if (!is_on || !jd_load_versioned(given, sizeof(function), &function) ||
	    function.handle + 1 <= 1 || function.position_count >= JD_MAX_CODE_SIZE) {
		jitdump_discard(b);
		return is_on ? -EINVAL : 0;
	}
	b = b ? b : jitdump_begin();
	put_numbers(
		b,
		(uint64_t[]){ function.handle, function.first_position, function.position_count },
		3);

	int table_error = b ? put_function(b, &function) : 0;

	return jd_first_error(
		record(b, JD_SECTION_HANDLE, function.handle, function.handle + 1, true),
		table_error);
}

JD_COLD int jitdump_remove_function(uintptr_t handle)
{
	if (!jitdump_enabled() || handle + 1 <= 1)
		return 0;

	struct jitdump_builder *b = jitdump_begin();

	put_numbers(b, (uint64_t[]){ handle, 0, 0 }, 3);
	return record(b, JD_SECTION_HANDLE, handle, handle + 1, false);
}

/* The strings are the kind, the reason, the function and the file. */
JD_COLD static int record_event(const void *pc, uint32_t line, const char *const strings[4])
{
	if (!jitdump_enabled())
		return 0;

	struct jitdump_builder *b = jitdump_begin();
	int saved_errno = errno;

	put_numbers(b, (uint64_t[]){ (uintptr_t)pc, line, 0 }, 3);
	for (size_t i = 0; b && i < 4; i++) {
		if (strings[i])
			jd_put(&b->block, strings[i], strnlen(strings[i], JD_MAX_STRING));
		jd_put_u8(&b->block, 0);
	}
	errno = saved_errno;
	return record(b, JD_SECTION_EVENT, 0, 0, false);
}

JD_COLD int jitdump_event(const void *pc, const char *kind, const char *reason)
{
	return record_event(pc, 0, (const char *[]){ kind, reason, NULL, NULL });
}

JD_COLD int jitdump_event_at(const char *function, const char *file, uint32_t line,
			     const char *kind, const char *reason)
{
	return record_event(NULL, line, (const char *[]){ kind, reason, function, file });
}

JD_COLD int jitdump_patch(const void *addr, size_t size, const void *bytes)
{
	if (!jitdump_enabled() || !size)
		return 0;

	struct jitdump_builder *b = jitdump_begin();
	struct jd_span patch = { bytes ? bytes : addr, size };
	struct jd_call call;
	int error = 0;

	if (jd_enter(&call))
		error = b ? jd_recorder_patch((uintptr_t)addr, patch, &b->block) : -ENOMEM;
	error = jd_leave(&call, error);
	jitdump_discard(b);
	return error;
}
