/*
 * Usage: cfi_rows FILE                 summarises the file's CFI, and prints the table's size
 *        cfi_rows FILE --compare       and holds it against `readelf --debug-dump=frames-interp`
 *                                      on stdin, at the first and last byte of every row
 */
#include "analysis/symbols/object.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_COLUMNS 128
#define MAX_CIES 64
#define MAX_SHOWN 10
#define CELL_SIZE 32

enum column { CFA, RA, SP, FP, COLUMNS };

/* "u" is readelf's word both for a register with no rule and for an undefined one. */
struct row {
	uint64_t address;
	char cells[COLUMNS][CELL_SIZE];
};

struct cie {
	uint64_t offset, return_column;
	bool is_signal_frame;
	struct row row;
};

static const struct jd_unwind_table *table;
static const struct jd_arch *arch;
static struct cie cies[MAX_CIES], *cie;
static size_t cie_count, compared, different, signed_rows, unknown_expressions;
static enum column columns[MAX_COLUMNS];
static struct row pending;
static uint64_t function_end;
static bool in_fde;

static const char *base_name(enum jd_base base)
{
	static const char *const names[2][JD_BASE_COUNT] = { { "c", "rsp", "rbp", "?", "rip" },
							     { "c", "sp", "x29", "x30", "pc" } };

	return names[arch->has_link_register][base];
}

/* readelf names the CFA's register, and numbers any other. */
static unsigned register_number(const char *name, size_t length)
{
	static const char x86_64[][4] = { "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp" };

	for (unsigned i = 0; i < JD_COUNT(x86_64); i++) {
		if (!strncmp(name, x86_64[i], length))
			return i;
	}
	return !strncmp(name, "sp", length) ? arch->sp : strtoul(name + 1, NULL, 10);
}

static struct jd_rule in_register(const char *name, size_t length, int32_t offset)
{
	unsigned number = register_number(name, length);
	unsigned base = number == arch->sp   ? JD_BASE_SP
			: number == arch->fp ? JD_BASE_FP
			: number == arch->ra ? JD_BASE_LR
					     : JD_BASE_OTHER + number;

	return base < JD_BASE_COUNT ? (struct jd_rule){ JD_RULE_VALUE, base, 0, offset }
				    : (struct jd_rule){ .kind = JD_RULE_UNKNOWN };
}

static struct jd_rule unchanged(enum column column)
{
	if (column == RA && cie->return_column != arch->ra)
		return (struct jd_rule){ JD_RULE_VALUE,
					 .base = JD_BASE_OTHER + cie->return_column };
	if (column == RA && !arch->has_link_register)
		return (struct jd_rule){ .kind = JD_RULE_UNKNOWN };
	return (struct jd_rule){ .kind = JD_RULE_VALUE,
				 .base = column == RA   ? JD_BASE_LR
					 : column == SP ? JD_BASE_SP
							: JD_BASE_FP };
}

static bool same(struct jd_rule a, struct jd_rule b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static bool agrees(struct jd_rule rule, enum column column, const char *cell)
{
	size_t length = strcspn(cell, "+-");
	int32_t offset = (int32_t)strtol(cell + length, NULL, 10);

	/* readelf does not show what an expression holds. */
	if (strcmp(cell, "exp") == 0 || strcmp(cell, "vexp") == 0) {
		unknown_expressions += rule.kind == JD_RULE_UNKNOWN;
		return rule.kind != JD_RULE_UNDEFINED &&
		       (rule.kind != JD_RULE_VALUE || column == CFA || *cell == 'v');
	}
	if (strcmp(cell, "u") == 0)
		return rule.kind == JD_RULE_UNDEFINED ||
		       same(rule, column == SP ? (struct jd_rule){ .kind = JD_RULE_VALUE }
					       : unchanged(column));
	if (strcmp(cell, "s") == 0)
		return same(rule, unchanged(column));
	if (length == 1 && (*cell == 'c' || *cell == 'v'))
		return same(rule, (struct jd_rule){ *cell == 'c' ? JD_RULE_SAVED : JD_RULE_VALUE,
						    JD_BASE_CFA, 0, offset });
	return same(rule, in_register(cell, length, offset));
}

static bool agrees_at(uint64_t address)
{
	const uint64_t bias = UINT64_C(0x7f1234560000);
	const struct jd_rule_set *rules = jd_unwind_find(table, bias, address + bias);

	if (!rules)
		return false;
	signed_rows += address == pending.address && rules->flags & JD_RULES_SIGNED_RA;
	return agrees(rules->cfa, CFA, pending.cells[CFA]) &&
	       agrees(rules->ra, RA, pending.cells[RA]) &&
	       agrees(rules->sp, SP, pending.cells[SP]) &&
	       agrees(rules->fp, FP, pending.cells[FP]) &&
	       cie->is_signal_frame == !!(rules->flags & JD_RULES_SIGNAL_FRAME);
}

static void compare_up_to(uint64_t end)
{
	end = jd_min(end, function_end);
	if (!in_fde || pending.address >= end)
		return;
	compared++;
	if (!(agrees_at(pending.address) && agrees_at(end - 1)) && different++ < MAX_SHOWN)
		warnx("at %" PRIx64 " readelf has cfa %s, ra %s, sp %s, fp %s", pending.address,
		      pending.cells[CFA], pending.cells[RA], pending.cells[SP], pending.cells[FP]);
}

static uint64_t number_after(const char *line, const char *label, int radix)
{
	const char *found = strstr(line, label);

	if (!found)
		errx(1, "no '%s' in: %s", label, line);
	return strtoull(found + strlen(label), NULL, radix);
}

static void start_cie(const char *line)
{
	if (cie_count == MAX_CIES)
		errx(1, "too many CIEs");
	in_fde = false;
	cie = &cies[cie_count++];
	*cie = (struct cie){ .offset = strtoull(line, NULL, 16),
			     .return_column = number_after(line, "ra=", 10),
			     .is_signal_frame = strchr(line, 'S'),
			     .row.cells = { "u", "u", "u", "u" } };
}

/* readelf prints no row for an FDE that changes nothing, so each starts with its CIE's. */
static void start_fde(const char *line)
{
	uint64_t offset = number_after(line, "cie=", 16);
	size_t i = cie_count;

	while (i && cies[i - 1].offset != offset)
		i--;
	if (!i)
		errx(1, "no CIE for: %s", line);
	cie = &cies[i - 1];
	pending = cie->row;
	pending.address = number_after(line, "pc=", 16);
	function_end = number_after(line, "..", 16);
	in_fde = pending.address != 0;
}

static void read_heading(char *line)
{
	size_t count = 0;

	strtok(line, " \n");
	for (char *word; count < MAX_COLUMNS && (word = strtok(NULL, " \n"));)
		columns[count++] = !strcmp(word, "CFA")                   ? CFA
				   : !strcmp(word, "ra")                  ? RA
				   : !strcmp(word, base_name(JD_BASE_SP)) ? SP
				   : !strcmp(word, base_name(JD_BASE_FP)) ? FP
									  : COLUMNS;
}

static void read_row(char *line)
{
	struct row row = { strtoull(strtok(line, " \n"), NULL, 16), { "u", "u", "u", "u" } };
	size_t count = 0;

	for (char *word; count < MAX_COLUMNS && (word = strtok(NULL, " \n"));) {
		/* A register reads "r5 (rdi)". */
		if (*word != '(' && columns[count++] != COLUMNS)
			snprintf(row.cells[columns[count - 1]], CELL_SIZE, "%s", word);
	}
	if (!function_end)
		cie->row = row;
	compare_up_to(row.address);
	pending = row;
}

static void compare(void)
{
	char line[4096];

	while (fgets(line, sizeof(line), stdin)) {
		bool is_cie = strstr(line, " CIE");

		if (is_cie || strstr(line, " FDE ")) {
			compare_up_to(function_end);
			function_end = 0;
			(is_cie ? start_cie : start_fde)(line);
		} else if (strstr(line, " LOC ")) {
			read_heading(line);
		} else if (cie && strspn(line, "0123456789abcdef") == 16) {
			read_row(line);
		}
	}
	compare_up_to(function_end);
	printf("compared %zu\ndifferent %zu\nsigned %zu\nunknown_expressions %zu\n", compared,
	       different, signed_rows, unknown_expressions);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: cfi_rows FILE [--compare]");

	struct jd_object *object = jd_object_open(argv[1]);

	if (!object || !object->arch)
		errx(1, "%s: not an ELF file for x86-64 or aarch64", argv[1]);
	arch = object->arch;
	table = jd_object_summarise(object, NULL, NULL);
	if (!table)
		errx(1, "out of memory");
	printf("rows %u\nrule_sets %u\nterms %u\nunknown %u\ndamaged %u\nbytes %zu\n",
	       table->row_count, table->rule_set_count, table->term_count, table->unknown_rows,
	       table->damaged_entries, table->memory_size);
	if (argc > 2)
		compare();
	jd_object_close(object);
	return different != 0;
}
