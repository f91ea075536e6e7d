/* An assembler for the few x86-64 instructions we need. Its code runs at any address. */
#ifndef MINIJIT_X86_H
#define MINIJIT_X86_H

#include "support.h"

enum x86_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

enum x86_condition {
	X86_ABOVE = 0x7,
	X86_EQUAL = 0x4,
	X86_NOT_EQUAL = 0x5,
	X86_LESS = 0xc,
	X86_GREATER_EQUAL = 0xd,
	X86_LESS_EQUAL = 0xe,
	X86_GREATER = 0xf,
	X86_ALWAYS,
};

/* "reg = reg OP operand" */
enum x86_arithmetic { X86_ADD = 0x03, X86_SUB = 0x2b, X86_CMP = 0x3b, X86_IMUL = 0x0faf };

/* One register or memory operand. The value is the opcode, then its extension. */
enum x86_unary {
	X86_NEG = 0xf73,
	X86_IDIV = 0xf77,
	X86_DEC = 0xff1,
	X86_CALL = 0xff2,
	X86_JMP = 0xff4
};

struct operand {
	enum { IN_REGISTER, IN_MEMORY, CONSTANT } kind;
	enum x86_register reg; /* in memory, the base */
	int64_t value;         /* in memory, the displacement */
};

#define REG(r) ((struct operand){ .kind = IN_REGISTER, .reg = (r) })
#define MEM(base, offset) ((struct operand){ .kind = IN_MEMORY, .reg = (base), .value = (offset) })
#define IMM(number) ((struct operand){ .kind = CONSTANT, .value = (int64_t)(number) })

struct x86_jump {
	uint32_t end, label;
};

/* One compilation. It starts zeroed. */
struct assembler {
	uint8_t *bytes;
	uint32_t size;
	uint32_t *label_offsets, label_count;
	struct x86_jump *jumps;
	uint32_t jump_count;
	struct jitdump_builder *tables; /* belongs to profiling.c */
};

/* Returns the first of count consecutive labels. */
uint32_t x86_new_labels(struct assembler *a, uint32_t count);
void x86_bind(struct assembler *a, uint32_t label);
void x86_jump(struct assembler *a, enum x86_condition condition, uint32_t label);

/* These two use r11 where no single instruction takes the operands. */
void x86_move(struct assembler *a, struct operand to, struct operand from);
void x86_arithmetic(struct assembler *a, enum x86_arithmetic operation, enum x86_register reg,
		    struct operand operand);

void x86_unary(struct assembler *a, enum x86_unary operation, struct operand operand);
void x86_set_rax(struct assembler *a, enum x86_condition condition);
void x86_push(struct assembler *a, enum x86_register reg);
void x86_pop(struct assembler *a, enum x86_register reg);
void x86_cqo(struct assembler *a);
void x86_leave(struct assembler *a);
void x86_ret(struct assembler *a);

/* Writes the a->size bytes of finished code, and frees the assembler's memory. */
void x86_finish(struct assembler *a, uint8_t *destination);

#endif
