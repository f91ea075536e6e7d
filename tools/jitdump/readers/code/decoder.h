/* One machine instruction: through Zydis for x86-64, and through Capstone for aarch64. */
#ifndef READERS_CODE_DECODER_H
#define READERS_CODE_DECODER_H

#include "base/base.h"

#define MAX_INSTRUCTION_SIZE 15
#define MAX_INSTRUCTION_TEXT 256

enum flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_BRANCH, /* it may jump or go on */
	FLOW_JUMP,
	FLOW_END, /* a return or a trap */
};

enum reference {
	REFERS_TO_NOTHING,
	REFERS_BY_BRANCH,
	REFERS_BY_ACCESS,  /* it reads or writes memory that is relative to itself */
	REFERS_BY_ADDRESS, /* it only computes such an address */
	REFERS_BY_NUMBER,  /* a constant that may be an address */
};

struct instruction {
	uint32_t size;
	enum flow flow;
	enum reference reference;
	uint64_t target;
	bool is_unlikely; /* no JIT emits it, but data may read like it */
	bool divides_integers;
};

#define EFFECT_REGISTERS 16 /* a stack effect speaks of no others */

/* What an instruction does to the stack pointer. Registers go by their DWARF numbers. */
struct stack_effect {
	enum {
		SP_STAYS,
		SP_MOVES,     /* by `distance` */
		SP_PUSHES,    /* a word, which is `reg` unless that is negative */
		SP_POPS,      /* likewise */
		SP_IS_COPIED, /* to `reg` */
		SP_IS_SET,    /* from `reg`; to something unknown if that is negative */
		SP_RETURNS,
	} kind;
	int reg;
	int64_t distance;
	uint32_t written; /* a bit for each register that it changes */
};

struct decoder {
	uint32_t alignment;
	/* False if the bytes begin no instruction. text may be NULL; it has the target as 0x and
	 * lower-case hex. */
	bool (*decode)(struct jd_span bytes, uint64_t address, struct instruction *instruction,
		       char *text);
	/* For bytes that decode. May be NULL. */
	struct stack_effect (*stack_effect)(struct jd_span bytes);
};

extern const struct decoder x86_64_decoder, aarch64_decoder;

#endif
