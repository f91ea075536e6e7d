/*
 * jitdump_add_object(). Each function gets a load with its name and unwind rules. Reading DWARF is
 * left to the command, so an object that has any goes into the dump whole, after its functions.
 */
#include "base/host.h"
#include "emitter/builder.h"
#include "emitter/process.h"
#include "emitter/recorder.h"
#include "format/elf_object.h"
#include "format/records.h"

JD_COLD static int add_functions(const struct jd_elf_object *object, const char *tier, uint64_t id,
				 struct jd_buffer *block)
{
	struct jd_elf_function function = { 0 };
	int error = 0;

	while (jd_elf_next_function(object, &function)) {
		struct jd_load load = { function.address, function.size,
					.code = (const void *)(uintptr_t)function.address };

		jd_buffer_reset(block);
		jd_put_elf_function(block, object, &function, tier, id);
		if (block->failed)
			return -ENOMEM;
		load.block_bytes = jd_buffer_span(block);
		jd_block_open(load.block_bytes, &load.block);
		error = jd_first_error(error, jd_recorder_add(&load, false));
	}
	return error;
}

/* The time tells it from the objects of any process that this one is forked from or into. */
JD_COLD static int add_object(const struct jd_elf_object *object, const char *tier,
			      uint32_t features, struct jd_buffer *bytes)
{
	static uint64_t last_id;
	uint64_t id = features &JITDUMP_LINES
			      ? last_id = jd_max(last_id + 1, jd_clock_ns(CLOCK_MONOTONIC))
			      : 0;
	struct jd_elf_function first = { 0 };
	int error = add_functions(object, tier, id, bytes);

	if (!id || !object->has_lines || !jd_elf_next_function(object, &first))
		return error;
	jd_buffer_reset(bytes);
	jd_put_uleb(bytes, id);
	jd_put(bytes, object->bytes.data, object->bytes.size);
	if (bytes->failed)
		return -ENOMEM;
	return jd_first_error(error, jd_recorder_note(JD_SECTION_OBJECT, jd_buffer_span(bytes),
						      first.address, first.address + 1, true));
}

JD_COLD int jitdump_add_object(const void *elf, size_t size, const char *tier)
{
	struct jitdump_builder *b = jitdump_begin();
	struct jd_elf_object object;
	struct jd_call call;

	if (!b)
		return jitdump_enabled() ? -ENOMEM : 0;

	uint32_t features = jd_enter(&call);
	int error = jd_elf_open(&object,
				(struct jd_span){ elf, elf && size < JD_MAX_CODE_SIZE ? size : 0 });

	if (size >= JD_MAX_CODE_SIZE)
		error = -E2BIG;
	if (!error && features)
		error = add_object(&object, tier ? tier : "", features, &b->block);
	jd_elf_close(&object);
	jd_builder_destroy(b);
	return jd_leave(&call, error);
}
