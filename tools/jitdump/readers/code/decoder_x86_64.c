#include "base/arch.h"
#include "readers/code/decoder.h"

#include <Zydis/Zydis.h>

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return decoded->mnemonic == ZYDIS_MNEMONIC_XABORT ? FLOW_ON : FLOW_JUMP;
	case ZYDIS_CATEGORY_RET:
		return FLOW_END;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
				       decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
				       decoded->mnemonic == ZYDIS_MNEMONIC_HLT
			       ? FLOW_END
			       : FLOW_ON;
	}
}

/* Two zero bytes are an addition, and most of any table of addresses or constants. */
static bool is_unlikely(const ZydisDecodedInstruction *decoded, struct jd_span bytes)
{
	if (decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
		return false;
	return (bytes.size > 1 && !bytes.data[0] && !bytes.data[1]) ||
	       (decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
	       decoded->meta.category == ZYDIS_CATEGORY_IO ||
	       decoded->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
	       decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

static void find_reference(const ZydisDecodedInstruction *decoded,
			   const ZydisDecodedOperand *operand, uint64_t address,
			   struct instruction *instruction)
{
	bool is_number = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	ZyanU64 target;

	if (ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(decoded, operand, address, &target)) &&
	    (is_number || operand->mem.base == ZYDIS_REGISTER_RIP)) {
		instruction->target = target;
		instruction->reference = is_number ? REFERS_BY_BRANCH
					 : operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN
						 ? REFERS_BY_ADDRESS
						 : REFERS_BY_ACCESS;
	} else if (is_number && operand->size == 64) {
		instruction->target = operand->imm.value.u;
		instruction->reference = REFERS_BY_NUMBER;
	}
}

static const ZydisFormatter *formatter(void)
{
	static const ZydisFormatterProperty off[] = { ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
						      ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
						      ZYDIS_FORMATTER_PROP_DISP_PADDING,
						      ZYDIS_FORMATTER_PROP_IMM_PADDING };
	static ZydisFormatter intel;
	static bool is_ready;

	if (is_ready)
		return &intel;
	ZydisFormatterInit(&intel, ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < JD_COUNT(off); i++)
		ZydisFormatterSetProperty(&intel, off[i], ZYAN_FALSE);
	ZydisFormatterSetProperty(&intel, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
				  ZYDIS_SIGNEDNESS_AUTO);
	is_ready = true;
	return &intel;
}

static bool decode_fully(struct jd_span bytes, ZydisDecodedInstruction *decoded,
			 ZydisDecodedOperand *operands)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, bytes.data, bytes.size, decoded, operands));
}

static bool decode(struct jd_span bytes, uint64_t address, struct instruction *instruction,
		   char *text)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;

	if (!decode_fully(bytes, &decoded, operands))
		return false;
	*instruction =
		(struct instruction){ decoded.length, flow_of(&decoded),
				      .is_unlikely = is_unlikely(&decoded, bytes),
				      .divides_integers = decoded.mnemonic == ZYDIS_MNEMONIC_DIV ||
							  decoded.mnemonic == ZYDIS_MNEMONIC_IDIV };
	for (size_t i = 0; i < decoded.operand_count_visible; i++)
		find_reference(&decoded, &operands[i], address, instruction);
	return !text || ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
				formatter(), &decoded, operands, decoded.operand_count_visible,
				text, MAX_INSTRUCTION_TEXT, address, NULL));
}

/* The DWARF number of the general register that the operand is a part of, or -1. */
static int number_of(const ZydisDecodedOperand *operand)
{
	static const int8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
				      ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
									 operand->reg.value)
				      : ZYDIS_REGISTER_NONE;

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? numbers[whole - ZYDIS_REGISTER_RAX]
		       : -1;
}

static struct stack_effect effect_on_sp(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands)
{
	int first = number_of(&operands[0]), second = number_of(&operands[1]);
	bool has_number = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP)
		return (struct stack_effect){ mnemonic == ZYDIS_MNEMONIC_PUSH ? SP_PUSHES : SP_POPS,
					      .reg = first };
	if (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_RET)
		return (struct stack_effect){ .kind = mnemonic == ZYDIS_MNEMONIC_RET ? SP_RETURNS
										     : SP_STAYS };
	if (has_number && (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB))
		return (struct stack_effect){ SP_MOVES,
					      .distance = mnemonic == ZYDIS_MNEMONIC_ADD
								  ? operands[1].imm.value.s
								  : -operands[1].imm.value.s };
	return (struct stack_effect){ SP_IS_SET,
				      .reg = mnemonic == ZYDIS_MNEMONIC_MOV ? second : -1 };
}

static struct stack_effect stack_effect(struct jd_span bytes)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = { 0 };
	ZydisDecodedInstruction decoded = { 0 };
	struct stack_effect effect = { SP_STAYS };
	uint32_t written = 0;

	decode_fully(bytes, &decoded, operands);
	for (size_t i = 0; i < decoded.operand_count; i++) {
		int number = number_of(&operands[i]);

		if (number >= 0 && (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			written |= 1u << number;
	}
	if (written >> jd_arch_x86_64.sp & 1)
		effect = effect_on_sp(decoded.mnemonic, operands);
	else if (decoded.mnemonic == ZYDIS_MNEMONIC_MOV && written &&
		 number_of(&operands[1]) == jd_arch_x86_64.sp)
		effect = (struct stack_effect){ SP_IS_COPIED, .reg = number_of(&operands[0]) };
	effect.written = written;
	return effect;
}

const struct decoder x86_64_decoder = { 1, decode, stack_effect };
