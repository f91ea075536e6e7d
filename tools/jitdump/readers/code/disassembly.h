/*
 * Divides a blob into instructions and data. Code is what the entry and the samples lead to. Any
 * other stretch is code only if it reads as likely instructions that end where it does. No
 * instruction crosses a known boundary: a row of a table, a branch target or a sampled address.
 */
#ifndef READERS_CODE_DISASSEMBLY_H
#define READERS_CODE_DISASSEMBLY_H

#include "readers/code/decoder.h"
#include "readers/dumps/source.h"

struct piece {
	uint64_t offset;
	uint32_t size;
	uint8_t flow;
	bool is_data;
	bool is_branch_target, is_referred_to; /* from within the blob */
};

struct disassembly {
	const struct decoder *decoder;
	struct jd_span bytes;
	uint64_t address; /* of the load, for which the bytes are right even after a move */
	ARRAY(struct piece)
	pieces; /* they cover the blob; none if it has no code that we can decode */
};

/* bytes are the blob's, or a patched copy, and must last. */
void disassemble(struct disassembly *disassembly, const struct blob *blob, struct jd_span bytes,
		 const uint32_t *sampled, size_t sampled_count);
void disassembly_deinit(struct disassembly *disassembly);

/* As the decoder's own function, for the instruction at an offset. */
bool decode_piece(const struct disassembly *disassembly, uint32_t offset,
		  struct instruction *instruction, char *text);

/* The piece that holds this offset, or NULL. */
const struct piece *piece_at(const struct disassembly *disassembly, uint64_t offset);

/* The instruction that must have run just before the one at offset. Where that is not sure, offset
 * itself. */
uint32_t offset_before(const struct disassembly *disassembly, uint32_t offset);

#endif
