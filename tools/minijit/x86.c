#include "x86.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void put(struct assembler *a, uint64_t little_endian, int size)
{
	for (int i = 0; i < size; i++)
		APPEND(a->bytes, a->size, little_endian >> 8 * i);
}

static bool fits_32_bits(int64_t value)
{
	return value == (int32_t)value;
}

/* A 64-bit instruction with a ModRM byte. reg is a register or an opcode extension. */
static void encode(struct assembler *a, unsigned opcode, unsigned reg, struct operand operand)
{
	unsigned fields = (reg & 7) << 3 | (operand.reg & 7);
	bool is_near = operand.value >= INT8_MIN && operand.value <= INT8_MAX;

	put(a, 0x48 | (reg >> 3) << 2 | operand.reg >> 3, 1);
	if (opcode > 0xff)
		put(a, opcode >> 8, 1);
	put(a, opcode, 1);
	if (operand.kind == IN_REGISTER) {
		put(a, 0xc0 | fields, 1);
		return;
	}
	put(a, (is_near ? 0x40 : 0x80) | fields, 1);
	if ((operand.reg & 7) == RSP)
		put(a, 0x24, 1);
	put(a, operand.value, is_near ? 1 : 4);
}

uint32_t x86_new_labels(struct assembler *a, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		APPEND(a->label_offsets, a->label_count, 0);
	return a->label_count - count;
}

void x86_bind(struct assembler *a, uint32_t label)
{
	a->label_offsets[label] = a->size;
}

void x86_jump(struct assembler *a, enum x86_condition condition, uint32_t label)
{
	if (condition == X86_ALWAYS)
		put(a, 0xe9, 1);
	else
		put(a, 0x800f | condition << 8, 2);
	put(a, 0, 4);
	APPEND(a->jumps, a->jump_count, ((struct x86_jump){ .end = a->size, .label = label }));
}

void x86_move(struct assembler *a, struct operand to, struct operand from)
{
	if (from.kind == CONSTANT && fits_32_bits(from.value)) {
		encode(a, 0xc7, 0, to);
		put(a, from.value, 4);
	} else if (from.kind == IN_REGISTER) {
		encode(a, 0x89, from.reg, to);
	} else if (to.kind == IN_MEMORY) {
		x86_move(a, REG(R11), from);
		x86_move(a, to, REG(R11));
	} else if (from.kind == IN_MEMORY) {
		encode(a, 0x8b, to.reg, from);
	} else {
		put(a, 0x48 | to.reg >> 3, 1);
		put(a, 0xb8 | (to.reg & 7), 1);
		put(a, from.value, 8);
	}
}

void x86_arithmetic(struct assembler *a, enum x86_arithmetic operation, enum x86_register reg,
		    struct operand operand)
{
	if (operand.kind != CONSTANT) {
		encode(a, operation, reg, operand);
	} else if (!fits_32_bits(operand.value)) {
		x86_move(a, REG(R11), operand);
		encode(a, operation, reg, REG(R11));
	} else {
		if (operation == X86_IMUL)
			encode(a, 0x69, reg, REG(reg));
		else
			encode(a, 0x81, operation >> 3, REG(reg));
		put(a, operand.value, 4);
	}
}

void x86_unary(struct assembler *a, enum x86_unary operation, struct operand operand)
{
	encode(a, operation >> 4, operation & 7, operand);
}

void x86_set_rax(struct assembler *a, enum x86_condition condition)
{
	put(a, 0xc0900f | condition << 8, 3); /* setCC %al */
	put(a, 0xc0b60f, 3);                  /* movzbl %al, %eax */
}

static void encode_short(struct assembler *a, unsigned opcode, enum x86_register reg)
{
	if (reg >= R8)
		put(a, 0x41, 1);
	put(a, opcode | (reg & 7), 1);
}

void x86_push(struct assembler *a, enum x86_register reg)
{
	encode_short(a, 0x50, reg);
}

void x86_pop(struct assembler *a, enum x86_register reg)
{
	encode_short(a, 0x58, reg);
}

void x86_cqo(struct assembler *a)
{
	put(a, 0x9948, 2);
}

void x86_leave(struct assembler *a)
{
	put(a, 0xc9, 1);
}

void x86_ret(struct assembler *a)
{
	put(a, 0xc3, 1);
}

void x86_finish(struct assembler *a, uint8_t *destination)
{
	memcpy(destination, a->bytes, a->size);
	for (uint32_t i = 0; i < a->jump_count; i++) {
		uint32_t distance = a->label_offsets[a->jumps[i].label] - a->jumps[i].end;

		memcpy(destination + a->jumps[i].end - 4, &distance, 4);
	}
	free(a->bytes);
	free(a->label_offsets);
	free(a->jumps);
}
