#include "commands/annotate/disassembler.h"

#include <elf.h>
#include <inttypes.h>

#define AARCH64_INSTRUCTION_SIZE 4

/* The bytes are those of the load, so they are right for its address and not for a move's. */
static uint64_t load_address(const struct blob *blob)
{
	FOR_EACH(event, blob->source->events) {
		if (event->kind == CODE_LOAD && event->load == blob->load)
			return event->address;
	}
	return 0;
}

bool disassembler_open(struct disassembler *disassembler, const struct blob *blob)
{
	bool is_x86 = blob->source->elf_machine == EM_X86_64;

	if (!blob->bytes.size || blob->is_all_zeros ||
	    (!is_x86 && blob->source->elf_machine != EM_AARCH64))
		return false;
	*disassembler = (struct disassembler){ .code = blob->bytes,
					       .address = load_address(blob),
					       .alignment = is_x86 ? 1 : AARCH64_INSTRUCTION_SIZE };
	if (cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM,
		    &disassembler->handle) != CS_ERR_OK)
		return false;
	disassembler->decoded = cs_malloc(disassembler->handle);
	must(disassembler->decoded);
	return true;
}

void disassembler_close(struct disassembler *disassembler)
{
	cs_free(disassembler->decoded, 1);
	cs_close(&disassembler->handle);
}

static void shorten_target(struct disassembler *disassembler)
{
	char *operand = strrchr(disassembler->text, ' '), *end;

	if (!operand++)
		return;

	uint64_t offset = strtoull(operand + (*operand == '#'), &end, 0) - disassembler->address;

	if (end > operand && !*end && offset < disassembler->code.size)
		snprintf(operand, disassembler->text + sizeof(disassembler->text) - operand,
			 "+0x%" PRIx64, offset);
}

static uint32_t skip_bytes(struct disassembler *disassembler, uint32_t offset)
{
	uint32_t size = jd_min(disassembler->alignment, disassembler->code.size - offset);
	char *out = stpcpy(disassembler->text, ".byte  ");

	for (uint32_t i = 0; i < size; i++)
		out += snprintf(out, sizeof(" 0xff"), " 0x%02x",
				disassembler->code.data[offset + i]);
	return size;
}

uint32_t disassemble(struct disassembler *disassembler, uint32_t offset)
{
	const uint8_t *next = disassembler->code.data + offset;
	size_t left = disassembler->code.size - offset;
	uint64_t address = disassembler->address + offset;
	cs_insn *decoded = disassembler->decoded;

	if (!cs_disasm_iter(disassembler->handle, &next, &left, &address, decoded))
		return skip_bytes(disassembler, offset);
	snprintf(disassembler->text, sizeof(disassembler->text),
		 decoded->op_str[0] ? "%-7s %s" : "%s%s", decoded->mnemonic, decoded->op_str);
	shorten_target(disassembler);
	return decoded->size;
}
