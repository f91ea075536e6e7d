#include "readers/perfdata/stream.h"

#include "base/cursor.h"
#include "readers/perfdata/events.h"
#include "support/messages.h"

#include <inttypes.h>
#include <sys/mman.h>

#define PENDING_CAPACITY (256 * 1024)
#define RELEASE_STEP (2 << 20)
#define RELEASE_REACH (64 << 20)
/* Real recordings shrink by tens of times, and stack dumps by hundreds. */
#define MAX_INFLATION 2048
#define FREE_INFLATED_BYTES (UINT64_C(128) << 20)

void stream_init(struct stream *stream, struct recording *recording, const struct data_file *file)
{
	*stream = (struct stream){
		.recording = recording,
		.file = file,
		.raw = { file->bytes, file->start, file->end },
		.compressed_offset = UINT64_MAX,
	};
}

void stream_deinit(struct stream *stream)
{
	free(stream->inflated_bytes);
	ZSTD_freeDStream(stream->zstd);
}

static bool stop(struct stream *stream, const struct event *event, const char *cause)
{
	stream->failed = true;
	return fail_at_event(event, cause);
}

/* Queued events may have brought back pages from a while ago, which go again too. */
static void release_pages(struct stream *stream)
{
	size_t end = stream->raw.next / RELEASE_STEP * RELEASE_STEP;
	size_t start = end - jd_min(end, RELEASE_REACH);

	if (end == stream->released)
		return;
	madvise((void *)(stream->raw.bytes + start), end - start, MADV_DONTNEED);
	stream->released = end;
}

/* False if no whole event is pending. */
static bool take(struct stream *stream, struct pending *pending, struct event *event)
{
	struct perf_event_header header;
	size_t left = pending->end - pending->next;

	if (left < sizeof(header))
		return false;
	memcpy(&header, pending->bytes + pending->next, sizeof(header));
	if (header.size < sizeof(header))
		return stop(stream, event,
			    "an event is shorter than its own header; the file is damaged");
	if (header.size > left)
		return false;
	event->bytes = (struct jd_span){ pending->bytes + pending->next, header.size };
	event->type = header.type;
	event->misc = header.misc;
	pending->next += header.size;
	return true;
}

static void end_within_event(struct stream *stream, const struct event *event)
{
	if (!stream->recording->may_be_cut)
		stop(stream, event, "an event runs past the end of the data; the file is damaged");
	else if (!stream->recording->is_prescanned)
		warning("%s: offset %#" PRIx64 ": the last event is cut short, and is left out",
			stream->file->path, event->offset);
}

static bool next_raw(struct stream *stream, struct event *event)
{
	struct pending *raw = &stream->raw;

	event->offset = raw->next;
	event->is_inflated = false;
	release_pages(stream);
	if (take(stream, raw, event))
		return true;
	/* perf never flushes its compressor, so even a sound file's inflated events may end
	 * anywhere. */
	if (!stream->failed &&
	    (raw->next < raw->end ||
	     (stream->recording->may_be_cut && stream->inflated.next < stream->inflated.end)))
		end_within_event(stream, event);
	return false;
}

/* The compressed events of a file are pieces of one zstd stream, cut anywhere. */
static bool next_inflated(struct stream *stream, struct event *event)
{
	struct pending *inflated = &stream->inflated;
	const uint64_t limit = FREE_INFLATED_BYTES + MAX_INFLATION * stream->raw.next;

	event->offset = stream->compressed_offset;
	event->is_inflated = true;
	while (!take(stream, inflated, event)) {
		if (stream->failed || !stream->zstd_has_more)
			return false;
		inflated->end -= inflated->next;
		memmove(stream->inflated_bytes, inflated->bytes + inflated->next, inflated->end);
		inflated->next = 0;

		ZSTD_outBuffer out = { stream->inflated_bytes, PENDING_CAPACITY, inflated->end };

		if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->compressed)))
			return stop(stream, event,
				    "compressed events can't be decompressed; the file is damaged");
		stream->inflated_total += out.pos - inflated->end;
		if (stream->inflated_total > limit)
			return stop(
				stream, event,
				"compressed events grow to more than 2048 times their size, which is the limit");
		inflated->end = out.pos;
		stream->zstd_has_more =
			stream->compressed.pos < stream->compressed.size || out.pos == out.size;
	}
	return true;
}

static bool begin_inflating(struct stream *stream, const struct event *event)
{
	struct jd_cursor body = event_body(event);
	struct jd_span bytes = event->type == EVENT_COMPRESSED
				       ? jd_get_rest(&body)
				       : jd_get_span(&body, jd_get_u64(&body));

	if (body.failed || event->is_inflated)
		return stop(stream, event, "a compressed event is damaged");
	if (!stream->zstd) {
		must((stream->zstd = ZSTD_createDStream()));
		stream->inflated.bytes = stream->inflated_bytes = xmalloc(PENDING_CAPACITY);
	}
	stream->compressed = (ZSTD_inBuffer){ bytes.data, bytes.size, 0 };
	stream->compressed_offset = event->offset;
	stream->zstd_has_more = true;
	return true;
}

static void add_to_feature(struct recording *recording, unsigned id, const void *bytes, size_t size)
{
	jd_put(&recording->features[id].bytes, bytes, size);
	must(!recording->features[id].bytes.failed);
	recording->features[id].is_present = true;
}

/* The formats follow the event, outside its size. */
static bool absorb_tracing_data(struct stream *stream, const struct event *event)
{
	struct jd_cursor body = event_body(event);
	struct pending *raw = &stream->raw;
	uint32_t size = jd_get_u32(&body);

	if (body.failed || size > raw->end - raw->next || event->is_inflated)
		return stop(stream, event, "the tracepoint formats run past the end of the data");
	if (!stream->recording->is_prescanned)
		add_to_feature(stream->recording, FEATURE_TRACING_DATA, raw->bytes + raw->next,
			       size);
	raw->next += size;
	return true;
}

/* The trace's bytes follow the event, outside its size. */
static void skip_hardware_trace(struct stream *stream, const struct event *event)
{
	struct jd_cursor body = event_body(event);
	uint64_t size = jd_get_u64(&body);

	stream->recording->has_hardware_trace = true;
	if (body.failed || event->is_inflated || size > stream->raw.end - stream->raw.next)
		end_within_event(stream, event);
	stream->raw.next += jd_min(size, stream->raw.end - stream->raw.next);
}

/* In a pipe from an older perf, this is the only word of an event's name. */
static void note_update(struct recording *recording, const struct event *event)
{
	const uint64_t of_name = 2;
	struct jd_cursor body = event_body(event);
	uint64_t kind = jd_get_u64(&body);
	uint32_t attr = attr_with_id(recording, jd_get_u64(&body));
	const char *name = jd_get_string(&body);

	if (kind == of_name && attr != JD_NONE && name[0] && !recording->attrs.items[attr].name)
		recording->attrs.items[attr].name = xstrdup(name);
}

static bool absorb_attr(struct stream *stream, const struct event *event)
{
	struct jd_cursor body = event_body(event), fields = body;

	jd_skip(&fields, offsetof(struct perf_event_attr, size));

	struct jd_span attr = jd_get_span(&body, jd_get_u32(&fields));

	if (attr.size < PERF_ATTR_SIZE_VER0)
		return stop(stream, event, "an event attribute is damaged");
	stream->failed = !recording_add_attr(stream->recording, attr, jd_get_rest(&body));
	return !stream->failed;
}

static bool absorb_feature(struct stream *stream, const struct event *event)
{
	struct jd_cursor body = event_body(event);
	uint64_t id = event->type == EVENT_FEATURE ? jd_get_u64(&body) : FEATURE_BUILD_ID;
	struct jd_span bytes = event->type == EVENT_FEATURE ? jd_get_rest(&body) : event->bytes;

	if (body.failed || id >= FEATURE_COUNT)
		return stop(stream, event, "a feature event is damaged");
	/* An empty one only marks the end of the list. */
	if (bytes.size)
		add_to_feature(stream->recording, id, bytes.data, bytes.size);
	return true;
}

/* True if the event is not for the visitor. */
static bool absorb(struct stream *stream, const struct event *event)
{
	bool is_header = stream->recording->is_pipe, is_new = !stream->recording->is_prescanned;

	switch (event->type) {
	case EVENT_COMPRESSED:
	case EVENT_COMPRESSED2:
		begin_inflating(stream, event);
		return true;
	case EVENT_TRACING_DATA:
		absorb_tracing_data(stream, event);
		return true;
	case EVENT_ATTR:
		if (is_header && is_new)
			absorb_attr(stream, event);
		return is_header;
	case EVENT_FEATURE:
	case EVENT_BUILD_ID:
		if (is_header && is_new)
			absorb_feature(stream, event);
		return is_header;
	case EVENT_AUXTRACE:
		skip_hardware_trace(stream, event);
		return true;
	case EVENT_UPDATE:
		note_update(stream->recording, event);
		return false;
	default:
		return false;
	}
}

bool stream_next(struct stream *stream, struct event *event)
{
	event->file = stream->file;
	do {
		if (stream->failed)
			return false;
		if (!(stream->zstd && next_inflated(stream, event)) &&
		    (stream->failed || !next_raw(stream, event)))
			return false;
	} while (absorb(stream, event));
	stream->failed = !identify_event(stream->recording, event);
	return !stream->failed;
}
