/* Runs in signal handlers. */
#include "analysis/unwind/table.h"

#include <stdatomic.h>

/* The row that each address had last. A hint is checked before use, so threads may race on it. */
static _Atomic uint32_t row_hints[4096];

const struct jd_rule_set *jd_unwind_find(const struct jd_unwind_table *table, uint64_t bias,
					 uint64_t pc)
{
	_Atomic uint32_t *hint = &row_hints[(pc ^ pc >> 12) % JD_COUNT(row_hints)];
	uint32_t row = atomic_load_explicit(hint, memory_order_relaxed);
	uint64_t offset = pc - bias - table->start;
	const struct jd_unwind_row *rows = table->rows;

	if (row + 1 >= table->row_count || offset < rows[row].offset ||
	    offset >= rows[row + 1].offset) {
		if (!table->row_count || offset < rows->offset)
			return NULL;
		row = 0;
		for (uint32_t count = table->row_count; count > 1; count -= count / 2)
			row += rows[row + count / 2].offset <= offset ? count / 2 : 0;
		atomic_store_explicit(hint, row, memory_order_relaxed);
	}
	return rows[row].rules == JD_NO_RULES ? NULL : &table->rule_sets[rows[row].rules];
}
