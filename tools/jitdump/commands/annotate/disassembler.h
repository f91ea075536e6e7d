/* A blob's instructions as text, through Capstone. */
#ifndef ANNOTATE_DISASSEMBLER_H
#define ANNOTATE_DISASSEMBLER_H

#include "readers/dumps/source.h"

#include <capstone/capstone.h>

struct disassembler {
	csh handle;
	cs_insn *decoded;
	struct jd_span code;
	uint64_t address;
	uint32_t alignment;
	char text[256];
};

/* False if the blob has no code, or code of another machine than x86-64 and aarch64. */
bool disassembler_open(struct disassembler *disassembler, const struct blob *blob);
void disassembler_close(struct disassembler *disassembler);

/*
 * Sets text, and returns the size: at least 1, also for bytes that are no instruction. An address
 * within the blob reads +0xOFFSET.
 */
uint32_t disassemble(struct disassembler *disassembler, uint32_t offset);

#endif
