/* What the emitter keeps of a blob while its code is live: enough to write it again. */
#ifndef JD_EMITTER_BLOB_H
#define JD_EMITTER_BLOB_H

#include "format/block.h"

struct jd_blob {
	uint64_t address;
	uint64_t index; /* of its load record in the open dump */
	uint32_t size, slack;
	uint32_t references;
	uint32_t block_size;
	bool has_code_copy;
	uint8_t data[]; /* the block, then any copy of the code */
};

/* A blob, or a surviving part of one, on its way to the outputs. */
struct jd_load {
	uint64_t address;
	uint32_t size, slack;
	const void *code; /* may turn out to be unreadable */
	bool is_replay;
	struct jd_span block_bytes;
	struct jd_block block;
};

#endif
