/* Runs in signal handlers. */
#include "analysis/code/position.h"
#include "base/versioned.h"
#include "include/jitdump_profiler.h"
#include "profiler/live/index.h"

struct jd_index jd_blobs, jd_libraries, jd_interpreters, jd_functions;
_Atomic bool jd_has_interpreters;
_Atomic(struct jd_region *) jd_dead_regions;

void jd_region_retain(struct jd_region *region)
{
	atomic_fetch_add_explicit(&region->references, 1, memory_order_relaxed);
}

void jd_region_release(struct jd_region *region)
{
	if (atomic_fetch_sub(&region->references, 1) != 1)
		return;

	struct jd_region *first = atomic_load(&jd_dead_regions);

	do
		region->next_dead = first;
	while (!atomic_compare_exchange_weak(&jd_dead_regions, &first, region));
}

const struct jd_segment *jd_region_segment_at(const struct jd_region *region, uint64_t offset)
{
	size_t index = 0;

	for (size_t left = region->segment_count; left > 1; left -= left / 2)
		index += jd_region_offsets(region)[index + left / 2] <= offset ? left / 2 : 0;
	return &jd_region_segments(region)[index];
}

/* The caller's room for strings. */
struct text {
	char *next;
	size_t left;
};

static inline const char *keep(struct text *text, const char *string)
{
	if (!text->next)
		return string;
	if (!text->left || !string[0])
		return "";

	size_t length = strnlen(string, text->left - 1);
	char *copy = memcpy(text->next, string, length);

	copy[length] = '\0';
	text->next += length + 1;
	text->left -= length + 1;
	return copy;
}

static int store_frames(const struct jd_region *region, uint64_t pc, struct jitdump_frame *frames,
			size_t count, struct text text)
{
	const struct jd_segment *segment = jd_region_segment_at(region, pc - region->base);
	struct jd_position at = { segment->frame, segment->line, segment->column, segment->file };
	size_t stride = count ? frames->struct_size : 0, found = 0;
	const char *tier = keep(&text, region->tier);

	do {
		if (found >= count)
			continue;

		struct jd_function function = { .name = region->name, .owner = region->owner };

		if (at.frame)
			function = jd_frame_function(region->code, at.frame);

		struct jitdump_frame frame = {
			.struct_size = stride,
			.name = keep(&text, function.name),
			.tier = tier,
			.canonical = (const void *)(uintptr_t)(region->base + segment->canonical),
			.owner = function.owner,
			.line = at.line,
			.column = at.column,
			.bytecode_offset = found ? JITDUMP_NO_BYTECODE : segment->bytecode_offset,
			.inline_depth = jd_frame_depth(region->code, at.frame),
		};

		frame.file = keep(&text, at.file);
		frame.op = found ? "" : keep(&text, segment->op);
		jd_store_versioned(frames, found, stride, &frame, sizeof(frame));
	} while (found++, jd_position_to_caller(region->code, &at));
	return (int)found;
}

int jitdump_lookup(const void *pc, struct jitdump_frame *frames, size_t count, char *text,
		   size_t text_size)
{
	if (count && !jd_is_versioned(frames))
		return -EINVAL;

	struct jd_index_copy *blobs = jd_index_enter(&jd_blobs);
	const struct jd_range *range = jd_range_map_find(&blobs->map, (uintptr_t)pc);
	int found = 0;

	if (range)
		found = store_frames(range->value, (uintptr_t)pc, frames, count,
				     (struct text){ text, text_size });
	jd_index_leave(blobs);
	return found;
}
