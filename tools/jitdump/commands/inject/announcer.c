#include "commands/inject/announcer.h"

#include "support/messages.h"

#include <sys/mman.h>

struct patch {
	uint64_t where, offset_in_entry;
	const struct exhibit *exhibit;
};

static const char unnamed;

void announcer_init(struct announcer *announcer, struct writer *writer, struct gallery *gallery)
{
	*announcer = (struct announcer){ writer, gallery, .patches = open_scratch_file() };
}

void announcer_deinit(struct announcer *announcer)
{
	FOR_EACH(shown, announcer->shown)
		jd_range_map_clear(shown);
	free(announcer->shown.items);
	jd_buffer_deinit(&announcer->event);
	fclose(announcer->patches);
}

static struct jd_range_map *shown_in(struct announcer *announcer, const struct process *process)
{
	while (announcer->shown.count <= process->id)
		*PUSH(announcer->shown) = (struct jd_range_map){ 0 };
	return &announcer->shown.items[process->id];
}

void announcer_forget(struct announcer *announcer, const struct process *process, uint64_t start,
		      uint64_t end)
{
	if (start < end)
		must(!jd_range_map_erase(shown_in(announcer, process), start, end));
}

/* Returns where its file offset lies in the output. */
static uint64_t put_mapping(struct announcer *announcer, const struct sample *sample,
			    uint64_t start, uint64_t end, const char *path, uint64_t offset)
{
	struct jd_buffer *event = &announcer->event;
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
	return writer_put(announcer->writer, jd_buffer_span(event)) +
	       offsetof(struct mmap2_event, offset);
}

static void put_exhibit(struct announcer *announcer, const struct sample *sample, uint64_t start,
			uint64_t end, const struct exhibit *exhibit, uint64_t offset_in_entry)
{
	struct patch patch = { put_mapping(announcer, sample, start, end, exhibit->image->path, 0),
			       offset_in_entry, exhibit };

	if (fwrite(&patch, sizeof(patch), 1, announcer->patches) != 1)
		die("can't write a temporary file in $TMPDIR: %m");
}

/* Narrows *range to what one mapping of the blob's entry can cover. */
static void put_blob(struct announcer *announcer, const struct sample *sample,
		     const struct frame *frame, struct jd_range *range)
{
	const struct exhibit *exhibit = exhibit_of_blob(announcer->gallery, frame->location.blob);
	uint64_t base = frame->location.placement->address, size = exhibit->entry.size;

	base += (frame->address - base) / size * size;
	range->start = jd_max(range->start, base);
	range->end = base + jd_min(range->end - base, size);
	put_exhibit(announcer, sample, range->start, range->end, exhibit, range->start - base);
}

static const void *wanted_at(const struct location *location)
{
	if (location->placement)
		return location->placement;
	return is_unnamed(location->place) && location->place != PLACE_NO_SOURCE ? &unnamed : NULL;
}

/* Returns whether it had to say anything. */
static bool announce(struct announcer *announcer, const struct sample *sample,
		     struct jd_range_map *shown, const struct frame *frame, bool whole)
{
	const struct location *location = &frame->location;
	const struct jd_range *standing = jd_range_map_find(shown, frame->address);
	struct jd_range range = { frame->address, frame->address + 1, (void *)wanted_at(location) };

	if (!range.end || (standing ? standing->value : NULL) == range.value ||
	    (!range.value && !location->mapping))
		return false;
	if (location->placement) {
		if (whole)
			range = (struct jd_range){ location->start, location->end, range.value };
		put_blob(announcer, sample, frame, &range);
	} else if (range.value) {
		/* As //anon it would be looked up in the perf map, whose name may be stale. */
		put_mapping(announcer, sample, range.start, range.end, UNNAMED_JIT_CODE,
			    range.start);
	} else {
		/* A blob has left a native mapping. */
		put_mapping(announcer, sample, range.start, range.end,
			    location->mapping->object->path, range.start - location->mapping->bias);
	}
	must(!(range.value ? jd_range_map_set(shown, range.start, range.end, range.value)
			   : jd_range_map_erase(shown, range.start, range.end)));
	return true;
}

void announce_frames(struct announcer *announcer, const struct sample *sample,
		     const struct process *process, const struct frame *frames, size_t count)
{
	struct jd_range_map *shown = shown_in(announcer, process);
	bool has_changed = false;

	for (size_t i = 0; i < count; i++)
		has_changed |= announce(announcer, sample, shown, &frames[i], true);
	/* A map's line or a late load can reach over another frame. Single bytes can't. */
	for (size_t i = 0; has_changed && i < count; i++)
		announce(announcer, sample, shown, &frames[i], false);
}

void announce_stub(struct announcer *announcer, const struct sample *sample,
		   const struct process *process, const struct stub *stub)
{
	struct jd_range_map *shown = shown_in(announcer, process);
	const struct jd_range *standing = jd_range_map_find(shown, stub->address);

	if (standing && standing->value == stub->exhibit)
		return;
	put_exhibit(announcer, sample, stub->address, stub->address + 1, stub->exhibit, 0);
	must(!jd_range_map_set(shown, stub->address, stub->address + 1, (void *)stub->exhibit));
}

void announcer_finish(struct announcer *announcer)
{
	struct patch patch;

	if (fseek(announcer->patches, 0, SEEK_SET))
		die("can't write a temporary file in $TMPDIR: %m");
	while (fread(&patch, sizeof(patch), 1, announcer->patches) == 1)
		writer_patch(announcer->writer, patch.where,
			     patch.exhibit->entry.offset + patch.offset_in_entry);
	if (ferror(announcer->patches))
		die("can't read a temporary file in $TMPDIR: %m");
}
