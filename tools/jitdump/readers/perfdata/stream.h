/* The events of one data file in file order, decompressed, less those that stand for the header. */
#ifndef PERFDATA_STREAM_H
#define PERFDATA_STREAM_H

#include "readers/perfdata/recording.h"

#include <zstd.h>

/* Bytes that have been read and not yet used. */
struct pending {
	const uint8_t *bytes;
	size_t next, end;
};

struct stream {
	struct recording *recording;
	const struct data_file *file;
	struct pending raw, inflated; /* raw is the whole file */
	size_t released;              /* how far its pages have been given back */
	uint8_t *inflated_bytes;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer compressed;
	bool zstd_has_more;
	uint64_t compressed_offset, inflated_total;
	bool failed;
};

void stream_init(struct stream *stream, struct recording *recording, const struct data_file *file);
void stream_deinit(struct stream *stream);

/* False at the end, or with stream->failed. An inflated event is valid until the next call. */
bool stream_next(struct stream *stream, struct event *event);

#endif
