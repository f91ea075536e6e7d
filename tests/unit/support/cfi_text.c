#include "cfi_text.h"

#include "host.h"

#include <inttypes.h>
#include <stdio.h>

static const char *base_name(unsigned base)
{
	static const char *const names[] = { "cfa", "sp", "fp", "lr", "pc" };
	static char numbered[16];

	require(base < JD_BASE_COUNT);
	snprintf(numbered, sizeof(numbered), "r%u", base - JD_BASE_OTHER);
	return base < JD_BASE_OTHER ? names[base] : numbered;
}

void put_hex_bytes(struct jd_buffer *out, const char *hex)
{
	for (char *end; *hex; hex = end) {
		jd_put_u8(out, strtoul(hex, &end, 16));
		require(end != hex);
	}
}

static void print_expression(FILE *out, const struct jd_unwind_table *table, uint32_t first)
{
	static const char *const operators[] = {
		"load", "+", "-", "*", "&", "|", "<<", ">>", ">="
	};

	for (uint32_t i = first, wanted = 1; wanted; i++, wanted--) {
		require(i < table->term_count && i - first < JD_MAX_TERMS);

		struct jd_term term = table->terms[i];

		fputc(i == first ? '(' : ' ', out);
		if (term.kind == JD_TERM_CONSTANT) {
			fprintf(out, "%d", term.value);
		} else if (term.kind == JD_TERM_BASE) {
			fprintf(out, "%s%+d", base_name(term.base), term.value);
		} else {
			fputs(operators[term.kind - JD_TERM_LOAD], out);
			wanted += term.kind == JD_TERM_LOAD ? 1 : 2;
		}
	}
	fputc(')', out);
}

static void print_rule(FILE *out, const struct jd_unwind_table *table, const char *label,
		       struct jd_rule rule, struct jd_rule usual)
{
	if (memcmp(&rule, &usual, sizeof(rule)) == 0)
		return;
	fputs(label, out);
	if (rule.kind == JD_RULE_EXPRESSION)
		print_expression(out, table, rule.offset);
	else if (rule.kind == JD_RULE_VALUE)
		fprintf(out, "%s%+d", base_name(rule.base), rule.offset);
	else if (rule.kind == JD_RULE_SAVED)
		fprintf(out, "[%s%+d]", base_name(rule.base), rule.offset);
	else
		fputs(rule.kind == JD_RULE_UNKNOWN ? "?" : "undefined", out);
}

static void print_rules(FILE *out, const struct jd_arch *arch, const struct jd_unwind_table *table,
			const struct jd_rule_set *rules)
{
	const struct jd_rule pushed = { JD_RULE_SAVED, JD_BASE_CFA, 0, -8 };
	const struct jd_rule linked = { JD_RULE_VALUE, JD_BASE_LR, 0, 0 };

	print_rule(out, table, "", rules->cfa, (struct jd_rule){ .kind = UINT8_MAX });
	print_rule(out, table, " ra=", rules->ra, arch->has_link_register ? linked : pushed);
	print_rule(out, table, " sp=", rules->sp, (struct jd_rule){ .kind = JD_RULE_VALUE });
	print_rule(out, table, " fp=", rules->fp,
		   (struct jd_rule){ .kind = JD_RULE_VALUE, .base = JD_BASE_FP });
	for (unsigned i = 0; i < arch->preserved_count; i++) {
		if (rules->slots[i])
			fprintf(out, " r%u=[cfa%+d]", arch->preserved[i], 8 * rules->slots[i]);
	}
	fputs(rules->flags & JD_RULES_SIGNAL_FRAME ? " signal" : "", out);
	fputs(rules->flags & JD_RULES_SIGNED_RA ? " signed" : "", out);
}

const char *table_text(const struct jd_arch *arch, struct jd_unwind_table *table)
{
	static char *text;
	size_t size;

	free(text);

	FILE *out = open_memstream(&text, &size);

	require(out && table);
	for (uint32_t i = 0; i < table->row_count; i++) {
		struct jd_unwind_row row = table->rows[i];
		const struct jd_rule_set *found =
			jd_unwind_find(table, 0, table->start + row.offset);

		require(i ? row.offset > table->rows[i - 1].offset : row.rules != JD_NO_RULES);
		require(row.rules == JD_NO_RULES ||
			(row.rules < table->rule_set_count && i + 1 < table->row_count));
		require(found == (row.rules == JD_NO_RULES ? NULL : &table->rule_sets[row.rules]));
		fprintf(out, "%s%" PRIx64 ": %s", i ? "; " : "", table->start + row.offset,
			found ? "" : "-");
		if (found)
			print_rules(out, arch, table, found);
	}
	if (table->damaged_entries)
		fprintf(out, " (%u damaged)", table->damaged_entries);
	require(fclose(out) == 0);
	free(table);
	return text;
}
