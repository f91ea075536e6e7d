/*
 * perf writes each CPU's buffer in turn, so a file is a series of runs that are each in order. The
 * prescan notes, for every batch of events, the earliest time from there on. Whatever is no later
 * than that can go out, which is exact for every form, with or without FINISHED_ROUND events.
 */
#include "readers/perfdata/events.h"
#include "readers/perfdata/features.h"
#include "readers/perfdata/stream.h"
#include "support/messages.h"

#define BATCH_SIZE (256 * 1024)

/* Events. An inflated one is followed by its bytes. */
struct batch {
	size_t size, runs;
	uint64_t words[];
};

struct run {
	const struct event *next;
	const uint8_t *end;
	struct batch *batch;
	uint64_t number; /* events of one time keep their order */
};

struct queue {
	ARRAY(struct run) heap;
	uint64_t run_count;
	struct batch *spare;
};

struct reader {
	struct stream stream;
	size_t batch;
};

static size_t queued_size(const struct event *event)
{
	return sizeof(*event) +
	       (event->is_inflated ? jd_align_up(event->bytes.size, sizeof(uint64_t)) : 0);
}

/* A batch is of bounded size in the file, and so also in the queue. */
static size_t share_of_batch(const struct event *event)
{
	return sizeof(*event) + jd_align_up(event->bytes.size, sizeof(uint64_t));
}

static bool count_sample(struct recording *recording, const struct event *event)
{
	struct sample sample;
	struct counter counter;

	recording->attrs.items[event->attr].sample_count++;
	if (!(recording->attrs.items[event->attr].fields.sample_type & PERF_SAMPLE_READ))
		return true;
	if (!parse_sample(recording, event, &sample))
		return false;
	for (size_t i = 0; get_counter(recording, &sample, i, &counter); i++)
		recording->attrs.items[counter.attr].sample_count += counter.attr != event->attr;
	return true;
}

static bool prescan_file(struct recording *recording, struct data_file *file, event_visitor *visit,
			 void *context)
{
	struct stream stream;
	struct event event;
	size_t size = BATCH_SIZE;
	bool good = true;

	stream_init(&stream, recording, file);
	while (good && stream_next(&stream, &event)) {
		if (size >= BATCH_SIZE) {
			*PUSH(file->earliest) = UINT64_MAX;
			size = 0;
			show_progress("Scanning", stream.raw.next, file->end);
		}

		uint64_t *earliest = &file->earliest.items[file->earliest.count - 1];

		if (event.time)
			*earliest = jd_min(*earliest, event.time);
		size += share_of_batch(&event);
		good = (event.type != PERF_RECORD_SAMPLE || count_sample(recording, &event)) &&
		       visit(context, &event);
	}
	good = good && !stream.failed;
	stream_deinit(&stream);
	for (size_t i = file->earliest.count; i > 1; i--)
		file->earliest.items[i - 2] =
			jd_min(file->earliest.items[i - 2], file->earliest.items[i - 1]);
	return good;
}

bool recording_prescan(struct recording *recording, event_visitor *visit, void *context)
{
	FOR_EACH(file, recording->files) {
		if (!prescan_file(recording, file, visit, context))
			return false;
	}
	recording->is_prescanned = true;
	name_events(recording);
	return recording->attrs.count ||
	       fail("%s: offset %#x: it ends before it describes any event; did `perf record` fail?",
		    recording->name, PIPE_HEADER_SIZE);
}

static bool is_before(const struct run *a, const struct run *b)
{
	return a->next->time != b->next->time ? a->next->time < b->next->time
					      : a->number < b->number;
}

static void add_run(struct queue *queue, struct run run)
{
	size_t i = queue->heap.count;

	*PUSH(queue->heap) = run;

	struct run *heap = queue->heap.items;

	run.number = queue->run_count++;
	run.batch->runs++;
	for (; i && is_before(&run, &heap[(i - 1) / 2]); i = (i - 1) / 2)
		heap[i] = heap[(i - 1) / 2];
	heap[i] = run;
}

static void release_batch(struct queue *queue, struct batch *batch)
{
	if (--batch->runs)
		return;
	free(queue->spare);
	queue->spare = batch;
}

static void drop_first_event(struct queue *queue)
{
	struct run *heap = queue->heap.items, run = heap[0];
	const uint8_t *next = (const uint8_t *)run.next + queued_size(run.next);
	size_t i = 0;

	run.next = (const struct event *)next;
	if (next == run.end) {
		release_batch(queue, run.batch);
		run = heap[--queue->heap.count];
	}
	for (size_t child; (child = 2 * i + 1) < queue->heap.count; i = child) {
		child += child + 1 < queue->heap.count && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &run))
			break;
		heap[i] = heap[child];
	}
	heap[i] = run;
}

static bool flush(struct queue *queue, uint64_t until, event_visitor *visit, void *context)
{
	while (queue->heap.count && queue->heap.items[0].next->time <= until) {
		if (!visit(context, queue->heap.items[0].next))
			return false;
		drop_first_event(queue);
	}
	return true;
}

/* Events with no time go out at once, as in perf. */
static bool queue_batch(struct queue *queue, struct stream *stream, event_visitor *visit,
			void *context)
{
	const size_t capacity = BATCH_SIZE + sizeof(struct event) + MAX_EVENT_SIZE + 1;
	struct batch *batch = queue->spare ? queue->spare : xmalloc(sizeof(*batch) + capacity);
	uint8_t *next = (uint8_t *)batch->words;
	struct run run = { .batch = batch };
	uint64_t last_time = 0;
	struct event event;
	bool good = true;

	queue->spare = NULL;
	*batch = (struct batch){ .runs = 1 };
	while (good && batch->size < BATCH_SIZE && stream_next(stream, &event)) {
		batch->size += share_of_batch(&event);
		if (!event.time) {
			good = visit(context, &event);
			continue;
		}
		if (event.time < last_time)
			add_run(queue, run);
		if (event.time < last_time || !run.next)
			run.next = (const struct event *)next;
		if (event.is_inflated)
			event.bytes.data =
				memcpy(next + sizeof(event), event.bytes.data, event.bytes.size);
		*(struct event *)next = event;
		run.end = next += queued_size(&event);
		last_time = event.time;
	}
	if (run.next)
		add_run(queue, run);
	release_batch(queue, batch);
	return good && !stream->failed;
}

/* The one that holds the earliest event not yet read; NULL when all are done. */
static struct reader *next_reader(struct reader *readers, size_t count, uint64_t *earliest)
{
	struct reader *best = NULL;

	*earliest = UINT64_MAX;
	for (struct reader *reader = readers; reader < readers + count; reader++) {
		const struct data_file *file = reader->stream.file;

		if (reader->batch == file->earliest.count)
			continue;
		/* The first file starts with what perf found at start-up, which has no time. */
		if (reader == readers && file->earliest.items[reader->batch] == UINT64_MAX &&
		    count > 1) {
			*earliest = 0;
			return reader;
		}
		if (!best || file->earliest.items[reader->batch] < *earliest) {
			best = reader;
			*earliest = file->earliest.items[reader->batch];
		}
	}
	return best;
}

bool recording_replay(struct recording *recording, event_visitor *visit, void *context)
{
	size_t count = recording->files.count;
	struct reader *readers = xcalloc(count, sizeof(*readers));
	struct queue queue = { 0 };
	uint64_t earliest, done = 0, total = 0;
	bool good = true;

	for (size_t i = 0; i < count; i++) {
		stream_init(&readers[i].stream, recording, &recording->files.items[i]);
		total += recording->files.items[i].earliest.count;
	}
	while (good) {
		struct reader *reader = next_reader(readers, count, &earliest);

		good = flush(&queue, earliest, visit, context);
		if (!reader)
			break;
		good = good && queue_batch(&queue, &reader->stream, visit, context);
		reader->batch++;
		show_progress("Reading events", ++done, total);
	}
	clear_progress();
	FOR_EACH(run, queue.heap)
		release_batch(&queue, run->batch);
	for (size_t i = 0; i < count; i++)
		stream_deinit(&readers[i].stream);
	free(queue.heap.items);
	free(queue.spare);
	free(readers);
	return good;
}
