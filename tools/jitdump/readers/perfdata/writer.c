#include "readers/perfdata/writer.h"

#include "readers/perfdata/features.h"
#include "support/messages.h"

#include <stdio_ext.h>
#include <unistd.h>

#define OUTPUT_BUFFER_SIZE (256 * 1024)
#define PATCH_WINDOW_SIZE (16 * 1024)
/* perf holds events in memory until a round ends. A directory recording has no rounds. */
#define LONGEST_ROUND (8 * 1024 * 1024)

static bool is_pipe(const struct writer *writer)
{
	return !writer->output.temporary;
}

static _Noreturn void die_writing(const struct writer *writer, const FILE *stream)
{
	if (errno == EPIPE)
		exit(EXIT_FAILURE);
	die("can't write %s: %m",
	    stream == writer->output.stream ? writer->output.path : "a temporary file in $TMPDIR");
}

static void put(const struct writer *writer, FILE *stream, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, size, 1, stream) != 1)
		die_writing(writer, stream);
}

static void output(struct writer *writer, const void *bytes, size_t size)
{
	put(writer, writer->output.stream, bytes, size);
}

static void seek(struct writer *writer, FILE *stream, uint64_t offset)
{
	if (fseeko(stream, offset, SEEK_SET))
		die_writing(writer, stream);
}

/* A file has one size for all. */
static size_t attr_size(const struct recording *recording)
{
	size_t size = 0;

	FOR_EACH(attr, recording->attrs)
		size = jd_max(size, attr->bytes.size);
	return size;
}

bool writer_open(struct writer *writer, const struct recording *recording, const char *path)
{
	static char buffer[OUTPUT_BUFFER_SIZE];

	*writer = (struct writer){ 0 };
	if (!staged_open(&writer->output, path, 0600))
		return false;
	if (isatty(fileno(writer->output.stream)))
		return fail("%s is a terminal; pipe it into `perf report -i -`",
			    writer->output.path);
	writer->events = is_pipe(writer) ? open_scratch_file() : writer->output.stream;
	setvbuf(writer->events, buffer, _IOFBF, sizeof(buffer));
	__fsetlocking(writer->events, FSETLOCKING_BYCALLER);
	if (is_pipe(writer))
		return true;
	writer->start = sizeof(struct file_header);
	FOR_EACH(attr, recording->attrs)
		writer->start += attr->ids.count * sizeof(uint64_t) + attr_size(recording) +
				 sizeof(struct file_section);
	writer->offset = writer->round_start = writer->start;
	seek(writer, writer->events, writer->start);
	return true;
}

uint64_t writer_put(struct writer *writer, struct jd_span event)
{
	static const struct perf_event_header round = { EVENT_FINISHED_ROUND, 0, sizeof(round) };
	bool ends_round = memcmp(event.data, &round.type, sizeof(round.type)) == 0;

	if (!ends_round && writer->offset - writer->round_start > LONGEST_ROUND)
		writer_put(writer, (struct jd_span){ (const uint8_t *)&round, sizeof(round) });
	put(writer, writer->events, event.data, event.size);
	writer->offset += event.size;
	if (ends_round)
		writer->round_start = writer->offset;
	return writer->offset - event.size;
}

static void write_patches(struct writer *writer)
{
	struct jd_buffer *window = &writer->patched;

	if (fflush(writer->events) ||
	    (window->size && pwrite(fileno(writer->events), window->data, window->size,
				    writer->patched_start) != (ssize_t)window->size))
		die_writing(writer, writer->events);
	window->size = 0;
}

void writer_patch(struct writer *writer, uint64_t offset, uint64_t value)
{
	struct jd_buffer *window = &writer->patched;

	if (offset + sizeof(value) > writer->patched_start + window->size) {
		size_t size = jd_min(PATCH_WINDOW_SIZE, writer->offset - offset);

		write_patches(writer);
		writer->patched_start = offset;
		must(jd_buffer_extend(window, size));
		if (pread(fileno(writer->events), window->data, size, offset) != (ssize_t)size)
			die_writing(writer, writer->events);
	}
	memcpy(window->data + (offset - writer->patched_start), &value, sizeof(value));
}

/* The output is one plain stream of events, whatever the input was. */
static bool is_carried(const struct recording *recording, unsigned id)
{
	return recording->features[id].is_present && id != FEATURE_COMPRESSED &&
	       id != FEATURE_DIRECTORY;
}

static void output_feature_sections(struct writer *writer, const struct recording *recording,
				    struct file_header *header)
{
	struct file_section section = { writer->offset, 0 };

	for (unsigned id = 0; id < FEATURE_COUNT; id++)
		section.offset += is_carried(recording, id) ? sizeof(section) : 0;
	for (unsigned id = 0; id < FEATURE_COUNT; id++) {
		if (!is_carried(recording, id))
			continue;
		header->features[id / 64] |= UINT64_C(1) << id % 64;
		section.size = recording->features[id].bytes.size;
		output(writer, &section, sizeof(section));
		section.offset += section.size;
	}
	for (unsigned id = 0; id < FEATURE_COUNT; id++) {
		if (is_carried(recording, id))
			output(writer, recording->features[id].bytes.data,
			       recording->features[id].bytes.size);
	}
}

static void output_zeros(struct writer *writer, size_t count)
{
	while (count--)
		output(writer, "", 1);
}

static void finish_file(struct writer *writer, const struct recording *recording)
{
	size_t size = attr_size(recording);
	struct file_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.attr_size = size + sizeof(struct file_section),
		.data = { writer->start, writer->offset - writer->start },
	};
	struct file_section ids = { sizeof(header), 0 };

	header.attrs.size = header.attr_size * recording->attrs.count;
	header.attrs.offset = writer->start - header.attrs.size;
	output_feature_sections(writer, recording, &header);
	seek(writer, writer->output.stream, 0);
	output(writer, &header, sizeof(header));
	FOR_EACH(attr, recording->attrs)
		output(writer, attr->ids.items, attr->ids.count * sizeof(uint64_t));
	FOR_EACH(attr, recording->attrs) {
		ids.size = attr->ids.count * sizeof(uint64_t);
		output(writer, attr->bytes.data, attr->bytes.size);
		output_zeros(writer, size - attr->bytes.size);
		output(writer, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
}

/* False if the two parts don't fit into one event. perf 7 insists on whole words. */
static bool output_event(struct writer *writer, uint32_t type, uint16_t misc, const void *head,
			 size_t head_size, const void *tail, size_t tail_size)
{
	size_t padding = -(head_size + tail_size) % sizeof(uint64_t);
	size_t size = sizeof(struct perf_event_header) + head_size + tail_size + padding;

	if (size > MAX_EVENT_SIZE)
		return false;
	output(writer, &(struct perf_event_header){ type, misc, size },
	       sizeof(struct perf_event_header));
	output(writer, head, head_size);
	output(writer, tail, tail_size);
	output_zeros(writer, padding);
	return true;
}

static void output_build_id_events(struct writer *writer, const struct recording *recording)
{
	struct jd_cursor entries = feature_bytes(recording, FEATURE_BUILD_ID);
	struct perf_event_header header;

	for (struct build_id_entry entry; next_build_id(&entries, &entry);) {
		memcpy(&header, entry.bytes.data, sizeof(header));
		output_event(writer, EVENT_BUILD_ID, header.misc, entry.bytes.data + sizeof(header),
			     entry.bytes.size - sizeof(header), NULL, 0);
	}
}

static bool output_feature_event(struct writer *writer, const struct recording *recording,
				 uint64_t id)
{
	const struct jd_buffer *bytes = &recording->features[id].bytes;
	uint64_t padded = jd_align_up(bytes->size, sizeof(uint64_t));

	if (id == FEATURE_BUILD_ID) {
		output_build_id_events(writer, recording);
	} else if (id == FEATURE_TRACING_DATA) {
		output_event(writer, EVENT_TRACING_DATA, 0, &padded, sizeof(padded), NULL, 0);
		output(writer, bytes->data, bytes->size);
		output_zeros(writer, padded - bytes->size);
	} else if (!output_event(writer, EVENT_FEATURE, 0, &id, sizeof(id), bytes->data,
				 bytes->size)) {
		if (id != FEATURE_BPF_PROGRAMS && id != FEATURE_BPF_TYPES)
			return fail(
				"%s: feature section %u is too large for a pipe; write a file with -o",
				recording->name, (unsigned)id);
		warning("the descriptions of BPF programs are too large for a pipe, and are left out");
	}
	return true;
}

static bool finish_pipe(struct writer *writer, const struct recording *recording)
{
	static char bytes[OUTPUT_BUFFER_SIZE];

	output(writer, &(uint64_t[]){ PERF_MAGIC, PIPE_HEADER_SIZE }, PIPE_HEADER_SIZE);
	FOR_EACH(attr, recording->attrs) {
		if (!output_event(writer, EVENT_ATTR, 0, attr->bytes.data, attr->bytes.size,
				  attr->ids.items, attr->ids.count * sizeof(uint64_t)))
			return fail(
				"%s: an event has too many ids for a pipe; write a file with -o",
				recording->name);
	}
	for (unsigned id = 0; id < FEATURE_COUNT; id++) {
		if (is_carried(recording, id) && !output_feature_event(writer, recording, id))
			return false;
	}
	seek(writer, writer->events, 0);
	for (size_t got; (got = fread(bytes, 1, sizeof(bytes), writer->events));)
		output(writer, bytes, got);
	if (ferror(writer->events))
		die_writing(writer, writer->events);
	fclose(writer->events);
	return true;
}

bool writer_close(struct writer *writer, const struct recording *recording)
{
	write_patches(writer);
	if (!is_pipe(writer))
		finish_file(writer, recording);
	else if (!finish_pipe(writer, recording))
		return false;
	return staged_close(&writer->output);
}
