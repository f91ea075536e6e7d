/* Runs in signal handlers. */
#include "analysis/unwind/table.h"

const struct jd_unwind_row *jd_unwind_find_row(const struct jd_unwind_table *table, uint64_t bias,
					       uint64_t pc)
{
	uint64_t offset = pc - bias - table->start;
	const struct jd_unwind_row *row = table->rows;

	if (!table->row_count || offset < row->offset)
		return NULL;
	for (uint32_t count = table->row_count; count > 1; count -= count / 2) {
		if (row[count / 2].offset <= offset)
			row += count / 2;
	}
	return row;
}

const struct jd_rule_set *jd_unwind_find(const struct jd_unwind_table *table, uint64_t bias,
					 uint64_t pc)
{
	const struct jd_unwind_row *row = jd_unwind_find_row(table, bias, pc);

	return !row || row->rules == JD_NO_RULES ? NULL : &table->rule_sets[row->rules];
}
