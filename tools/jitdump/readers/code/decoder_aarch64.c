#include "readers/code/decoder.h"

#include <capstone/capstone.h>
#include <stdio.h>

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

#define SIZE 4

/* Instructions that change the flow or refer to an address. Its distance is in words, at bit
 * `shift`. */
static const struct form {
	uint32_t mask, bits;
	enum flow flow;
	enum reference reference;
	uint8_t shift, width;
} forms[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, REFERS_BY_BRANCH, 0, 26 },   /* b */
	{ 0xfc000000, 0x94000000, FLOW_CALL, REFERS_BY_BRANCH, 0, 26 },   /* bl */
	{ 0xff000000, 0x54000000, FLOW_BRANCH, REFERS_BY_BRANCH, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, FLOW_BRANCH, REFERS_BY_BRANCH, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, FLOW_BRANCH, REFERS_BY_BRANCH, 5, 14 }, /* tbz, tbnz */
	{ 0x3b000000, 0x18000000, FLOW_ON, REFERS_BY_ACCESS, 5, 19 },     /* ldr of a literal */
	{ 0xff000000, 0x10000000, FLOW_ON, REFERS_BY_ADDRESS, 5, 19 },    /* adr of a whole word */
	{ 0xfee00000, 0xd6000000, .flow = FLOW_JUMP },                    /* br */
	{ 0xfee00000, 0xd6200000, .flow = FLOW_CALL },                    /* blr */
	{ 0xfee00000, 0xd6400000, .flow = FLOW_END },                     /* ret */
	{ 0xffe00000, 0xd4200000, .flow = FLOW_END },                     /* brk */
};

static void take_form(uint32_t word, uint64_t address, struct instruction *instruction)
{
	for (const struct form *form = forms; form < forms + JD_COUNT(forms); form++) {
		if ((word & form->mask) != form->bits)
			continue;

		uint64_t sign = (UINT64_C(1) << form->width) / 2,
			 field = word >> form->shift & (2 * sign - 1);

		instruction->flow = form->flow;
		instruction->reference = form->reference;
		instruction->target = address + ((field ^ sign) - sign) * SIZE;
	}
}

/* An instruction that Capstone does not know, as of SVE, shows as its number and can't put the next
 * out of step. */
static bool decode(struct jd_span bytes, uint64_t address, struct instruction *instruction,
		   char *text)
{
	static csh handle;
	cs_insn *decoded;
	uint32_t word;

	if (bytes.size < SIZE ||
	    (!handle && cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle) != CS_ERR_OK))
		return false;
	memcpy(&word, bytes.data, SIZE);

	size_t count = cs_disasm(handle, bytes.data, SIZE, address, 1, &decoded);

	*instruction = (struct instruction){ SIZE, .is_unlikely = !count };
	take_form(word, address, instruction);
	if (text && count)
		snprintf(text, MAX_INSTRUCTION_TEXT, "%s%s%s", decoded->mnemonic,
			 decoded->op_str[0] ? " " : "", decoded->op_str);
	else if (text)
		snprintf(text, MAX_INSTRUCTION_TEXT, ".inst 0x%08x", word);
	if (count)
		cs_free(decoded, count);
	return word;
}

const struct decoder aarch64_decoder = { SIZE, .decode = decode };
