/* DWARF CFA instructions by name, with their operands as stored: not scaled by the alignments. */
#include "commands/show/show.h"

#define HIGH_BITS 0xc0

/* Operands: l is the opcode's low bits, 1, 2, 4 and 8 are widths, u and s LEB128, b a block. */
struct rule_form {
	const char *name, *operands;
};

static const struct rule_form forms[HIGH_BITS + 1] = {
	[0x00] = { "nop", "" },
	[0x01] = { "set_loc", "8" },
	[0x02] = { "advance_loc1", "1" },
	[0x03] = { "advance_loc2", "2" },
	[0x04] = { "advance_loc4", "4" },
	[0x05] = { "offset_extended", "uu" },
	[0x06] = { "restore_extended", "u" },
	[0x07] = { "undefined", "u" },
	[0x08] = { "same_value", "u" },
	[0x09] = { "register", "uu" },
	[0x0a] = { "remember_state", "" },
	[0x0b] = { "restore_state", "" },
	[0x0c] = { "def_cfa", "uu" },
	[0x0d] = { "def_cfa_register", "u" },
	[0x0e] = { "def_cfa_offset", "u" },
	[0x0f] = { "def_cfa_expression", "b" },
	[0x10] = { "expression", "ub" },
	[0x11] = { "offset_extended_sf", "us" },
	[0x12] = { "def_cfa_sf", "us" },
	[0x13] = { "def_cfa_offset_sf", "s" },
	[0x14] = { "val_offset", "uu" },
	[0x15] = { "val_offset_sf", "us" },
	[0x16] = { "val_expression", "ub" },
	[0x2d] = { "AARCH64_negate_ra_state", "" },
	[0x2e] = { "GNU_args_size", "u" },
	[0x2f] = { "GNU_negative_offset_extended", "uu" },
	[0x40] = { "advance_loc", "l" },
	[0x80] = { "offset", "lu" },
	[0xc0] = { "restore", "l" },
};

static uint64_t read_operand(struct jd_cursor *in, char form, uint8_t opcode)
{
	switch (form) {
	case 'l':
		return opcode & ~HIGH_BITS;
	case '1':
		return jd_get_u8(in);
	case '2':
		return jd_get_u16(in);
	case '4':
		return jd_get_u32(in);
	case '8':
		return jd_get_u64(in);
	default:
		return jd_get_uleb(in);
	}
}

static void show_rule(struct printer *printer, struct jd_cursor *in)
{
	uint8_t opcode = jd_get_u8(in);
	const struct rule_form *form = &forms[opcode & HIGH_BITS ? opcode & HIGH_BITS : opcode];

	if (!form->name) {
		print_hex(printer, "unknown_rule", opcode);
		print_bytes(printer, "rest", jd_get_rest(in));
		return;
	}
	print_text(printer, "rule", form->name);
	for (const char *operand = form->operands; *operand; operand++) {
		const char *key = operand == form->operands ? "a" : "b";

		if (*operand == 'b')
			print_bytes(printer, key, jd_get_span(in, jd_get_uleb(in)));
		else if (*operand == 's')
			print_signed(printer, key, jd_get_sleb(in));
		else
			print_number(printer, key, read_operand(in, *operand, opcode));
	}
	print_flag(printer, "damaged", in->failed);
}

static void show_rules(struct printer *printer, struct jd_span rules, bool are_initial)
{
	for (struct jd_cursor in = jd_cursor_over(rules); jd_cursor_left(&in);) {
		begin_row(printer);
		show_rule(printer, &in);
		print_flag(printer, "initial", are_initial);
		end_item(printer);
	}
}

void show_frame_rules(struct printer *printer, const struct jd_cfi_program *program)
{
	begin_list(printer, "rows");
	show_rules(printer, program->initial, true);
	show_rules(printer, program->instructions, false);
	end_list(printer);
}
