#include "profiler/live/region.h"

#include "analysis/unwind/summariser.h"
#include "base/set.h"
#include "include/jitdump.h"

/* Strings by their ids, as equal ones need not be in one place. */
struct segment_key {
	uint32_t file, op, line, column, frame, bytecode_offset;
};

struct first_segment {
	struct segment_key key;
	uint32_t offset_plus_one;
};

static uint32_t next_boundary(const struct jd_code *code, uint32_t offset)
{
	const struct jd_code_line *line = jd_code_line_at(code, offset);
	const struct jd_code_op *op = jd_code_op_at(code, offset);
	uint32_t next_line = line ? line - code->lines + 1 : 0,
		 next_op = op ? op - code->ops + 1 : 0;

	return jd_min(next_line < code->line_count ? code->lines[next_line].offset : code->size,
		      next_op < code->op_count ? code->ops[next_op].offset : code->size);
}

static struct jd_segment segment_at(const struct jd_code *code, uint32_t offset)
{
	const struct jd_code_line *line = jd_code_line_at(code, offset);
	const struct jd_code_op *op = jd_code_op_at(code, offset);

	return (struct jd_segment){
		.file = line ? line->file : code->function.file,
		.op = op ? op->text : "",
		.line = line ? line->line : 0,
		.column = line ? line->column : 0,
		.frame = line ? line->frame : 0,
		.bytecode_offset = op ? op->bytecode_offset : JITDUMP_NO_BYTECODE,
	};
}

static bool fill_segments(struct jd_region *region)
{
	struct jd_segment *segments = (struct jd_segment *)jd_region_segments(region);
	struct jd_set firsts = JD_SET(struct segment_key, struct first_segment);
	struct jd_strings strings = { 0 };
	uint32_t filled = 0;

	for (uint32_t offset = 0; filled < region->segment_count; filled++) {
		struct jd_segment segment = segment_at(region->code, offset);
		struct segment_key key = {
			jd_strings_add(&strings, segment.file, strlen(segment.file)),
			jd_strings_add(&strings, segment.op, strlen(segment.op)),
			segment.line,
			segment.column,
			segment.frame,
			segment.bytecode_offset,
		};
		uint32_t id = jd_set_add(&firsts, &key);

		if (id == JD_NONE || key.file == JD_NONE || key.op == JD_NONE)
			break;

		struct first_segment *first = jd_set_item(&firsts, id);

		if (!first->offset_plus_one)
			first->offset_plus_one = offset + 1;
		segment.canonical = first->offset_plus_one - 1;
		segments[filled] = segment;
		jd_region_offsets(region)[filled] = offset;
		offset = next_boundary(region->code, offset);
	}
	jd_set_deinit(&firsts);
	jd_strings_deinit(&strings);
	return filled == region->segment_count;
}

static void destroy(struct jd_region *region)
{
	free(region->code);
	free(region->unwind);
	free(region);
}

struct jd_region *jd_blob_region_create(uint64_t address, uint32_t size, struct jd_span block)
{
	struct jd_code *code = jd_code_create(block, size);
	uint32_t count = 0;

	if (!code)
		return NULL;
	for (uint32_t offset = 0; offset < size; offset = next_boundary(code, offset))
		count++;

	struct jd_region *region =
		malloc(sizeof(*region) + jd_align_up(count, 2) * sizeof(uint32_t) +
		       count * sizeof(struct jd_segment));

	if (!region) {
		free(code);
		return NULL;
	}
	*region = (struct jd_region){
		.base = address,
		.name = code->function.name,
		.tier = code->function.tier,
		.owner = code->function.owner,
		.code = code,
		.references = 1,
		.segment_count = count,
	};
	if (code->has_unwind)
		region->unwind = jd_summarise_program(JD_HOST_ARCH, &code->unwind, size, NULL);
	if (fill_segments(region) && (region->unwind || !code->has_unwind))
		return region;
	destroy(region);
	return NULL;
}

void jd_free_dead_regions(void)
{
	for (struct jd_region *next, *region = atomic_exchange(&jd_dead_regions, NULL); region;
	     region = next) {
		next = region->next_dead;
		destroy(region);
	}
}
