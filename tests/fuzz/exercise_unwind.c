#include "fuzz.h"

#include "analysis/unwind/unwinder.h"

#define STACK_START 0x7000
#define MAX_WALKS 64

/* Each frame takes the next row's rules, since a made-up return address would seldom have any. */
static void walk(const struct jd_arch *arch, const struct jd_unwind_table *table, uint32_t row,
		 struct jd_span stack)
{
	static const uint64_t others[16] = { [3] = STACK_START + 32 };
	struct jd_memory memory = { STACK_START, stack.size, stack.data, NULL };
	struct jd_registers registers = { table->start + table->rows[row].offset,
					  STACK_START,
					  STACK_START + 16,
					  table->start + 4,
					  others,
					  0xffff };
	struct jd_unwinder unwinder;
	const struct jd_rule_set *rules;

	jd_unwinder_init(&unwinder, arch, &memory, &registers);
	do {
		assert(unwinder.frames <= JD_MAX_FRAMES);
		rules = jd_unwind_find(table, 0, table->start + table->rows[row].offset);
		row = (row + 1) % table->row_count;
	} while (jd_unwinder_step(&unwinder, rules, table->terms) == JD_STEP_CALLER);
}

void exercise_unwind_table(const struct jd_arch *arch, struct jd_unwind_table *table,
			   struct jd_span stack)
{
	assert(table);
	for (uint32_t i = 0; i < table->row_count; i++) {
		const struct jd_unwind_row *row = &table->rows[i];

		assert(!i || row[-1].offset < row->offset);
		assert(row->rules == JD_NO_RULES ||
		       (row->rules < table->rule_set_count && i + 1 < table->row_count));
	}
	for (uint32_t i = 0; i < jd_min(table->row_count, MAX_WALKS); i++)
		walk(arch, table, i, stack);
	free(table);
}
