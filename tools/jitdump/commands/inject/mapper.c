#include "commands/inject/mapper.h"

#include "readers/perfdata/injected.h"
#include "support/messages.h"

#include <sys/mman.h>

struct patch {
	uint64_t where, offset_in_entry;
	const struct image_piece *piece;
};

static const char unnamed;

void mapper_init(struct mapper *mapper, struct writer *writer, struct image_set *image_set)
{
	*mapper = (struct mapper){ writer, image_set, .patches = open_scratch_file() };
}

void mapper_deinit(struct mapper *mapper)
{
	FOR_EACH(shown, mapper->shown)
		jd_range_map_clear(shown);
	free(mapper->shown.items);
	jd_buffer_deinit(&mapper->event);
	fclose(mapper->patches);
}

static struct jd_range_map *shown_in(struct mapper *mapper, const struct process *process)
{
	while (mapper->shown.count <= process->id)
		*PUSH(mapper->shown) = (struct jd_range_map){ 0 };
	return &mapper->shown.items[process->id];
}

void mapper_forget(struct mapper *mapper, const struct process *process, uint64_t start,
		   uint64_t end)
{
	if (start < end)
		must(!jd_range_map_erase(shown_in(mapper, process), start, end));
}

/* Returns where its file offset lies in the output. */
static uint64_t put_mapping(struct mapper *mapper, const struct sample *sample, uint64_t start,
			    uint64_t end, const char *path, uint64_t offset)
{
	struct jd_buffer *event = &mapper->event;
	struct mmap2_event fields = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
		.pid = sample->pid,
		.tid = sample->tid,
		.start = start,
		.size = end - start,
		.offset = offset,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE | INJECTED_MAP_FLAG,
	};

	event->size = 0;
	jd_buffer_extend(event, sizeof(fields));
	jd_put_string(event, path);
	jd_put_zeros(event, -event->size % sizeof(uint64_t));
	put_sample_id(event, sample);
	must(!event->failed);
	fields.header.size = event->size;
	memcpy(event->data, &fields, sizeof(fields));
	return writer_put(mapper->writer, jd_buffer_span(event)) +
	       offsetof(struct mmap2_event, offset);
}

static void put_piece(struct mapper *mapper, const struct sample *sample, uint64_t start,
		      uint64_t end, const struct image_piece *piece, uint64_t offset_in_entry)
{
	struct patch patch = { put_mapping(mapper, sample, start, end, piece->image->path, 0),
			       offset_in_entry, piece };

	if (fwrite(&patch, sizeof(patch), 1, mapper->patches) != 1)
		die("can't write a temporary file in $TMPDIR: %m");
}

/* Narrows *range to what one mapping of the blob's entry can cover. */
static void put_blob(struct mapper *mapper, const struct sample *sample, const struct frame *frame,
		     struct jd_range *range)
{
	const struct image_piece *piece = piece_of_blob(mapper->image_set, frame->location.blob);
	uint64_t base = frame->location.placement->address, size = piece->entry.size;

	base += (frame->address - base) / size * size;
	range->start = jd_max(range->start, base);
	range->end = base + jd_min(range->end - base, size);
	put_piece(mapper, sample, range->start, range->end, piece, range->start - base);
}

static const void *wanted_at(const struct location *location)
{
	if (location->placement)
		return location->placement;
	return is_unnamed(location->place) && location->place != PLACE_NO_SOURCE ? &unnamed : NULL;
}

/* Returns whether it had to say anything. */
static bool map_frame(struct mapper *mapper, const struct sample *sample,
		      struct jd_range_map *shown, const struct frame *frame, bool whole)
{
	const struct location *location = &frame->location;
	const struct jd_range *standing = jd_range_map_find(shown, frame->address);
	struct jd_range range = { frame->address, frame->address + 1, (void *)wanted_at(location) };

	if (!range.end || frame->interpreted ||
	    (standing ? standing->value : NULL) == range.value ||
	    (!range.value && !location->mapping))
		return false;
	if (location->placement) {
		if (whole)
			range = (struct jd_range){ location->start, location->end, range.value };
		put_blob(mapper, sample, frame, &range);
	} else if (range.value) {
		/* As //anon it would be looked up in the perf map, whose name may be stale. */
		put_mapping(mapper, sample, range.start, range.end, UNNAMED_JIT_CODE, range.start);
	} else {
		/* A blob has left a native mapping. */
		put_mapping(mapper, sample, range.start, range.end, location->mapping->object->path,
			    range.start - location->mapping->bias);
	}
	must(!(range.value ? jd_range_map_set(shown, range.start, range.end, range.value)
			   : jd_range_map_erase(shown, range.start, range.end)));
	return true;
}

void map_frames(struct mapper *mapper, const struct sample *sample, const struct process *process,
		const struct frame *frames, size_t count)
{
	struct jd_range_map *shown = shown_in(mapper, process);
	bool has_changed = false;

	for (size_t i = 0; i < count; i++)
		has_changed |= map_frame(mapper, sample, shown, &frames[i], true);
	/* A map's line or a late load can reach over another frame. Single bytes can't. */
	for (size_t i = 0; has_changed && i < count; i++)
		map_frame(mapper, sample, shown, &frames[i], false);
}

void map_stub(struct mapper *mapper, const struct sample *sample, const struct process *process,
	      const struct stub *stub)
{
	struct jd_range_map *shown = shown_in(mapper, process);
	const struct jd_range *standing = jd_range_map_find(shown, stub->address);
	const void *target = stub->piece ? (const void *)stub->piece : stub->object;

	if (standing && standing->value == target)
		return;
	if (stub->piece)
		put_piece(mapper, sample, stub->address, stub->address + 1, stub->piece, 0);
	else
		put_mapping(mapper, sample, stub->address, stub->address + 1, stub->object->path,
			    stub->offset);
	must(!jd_range_map_set(shown, stub->address, stub->address + 1, (void *)target));
}

void mapper_finish(struct mapper *mapper)
{
	struct patch patch;

	if (fseek(mapper->patches, 0, SEEK_SET))
		die("can't write a temporary file in $TMPDIR: %m");
	while (fread(&patch, sizeof(patch), 1, mapper->patches) == 1)
		writer_patch(mapper->writer, patch.where,
			     patch.piece->entry.offset + patch.offset_in_entry);
	if (ferror(mapper->patches))
		die("can't read a temporary file in $TMPDIR: %m");
}
