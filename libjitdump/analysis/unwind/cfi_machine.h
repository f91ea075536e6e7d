/* The interpreter of DW_CFA_ codes. It follows only the registers that a rule set holds. */
#ifndef JD_UNWIND_CFI_MACHINE_H
#define JD_UNWIND_CFI_MACHINE_H

#include "analysis/unwind/table_builder.h"

/*
 * Adds rows for the size bytes at offset in the table, and a gap after them. Damage is noted, and
 * starts the gap early. section holds the FDE, and is NULL for a program that has no addresses.
 */
void jd_run_cfi(struct jd_table_builder *builder, const struct jd_arch *arch,
		const struct jd_frame_section *section, const struct jd_fde *fde, uint32_t offset,
		uint32_t size);

#endif
