/* Runs DWARF CFI programs once, and keeps the result as a table. The input need not be trustworthy.
 */
#ifndef JD_UNWIND_SUMMARISER_H
#define JD_UNWIND_SUMMARISER_H

#include "analysis/unwind/table.h"
#include "base/arch.h"
#include "format/eh_frame.h"

/* Told of each rule that can't be represented, and of each damaged entry. May be NULL. */
struct jd_cfi_log {
	void (*note)(void *context, uint64_t address, const char *problem);
	void *context;
};

/* All return NULL only when out of memory. */

/* Where sections overlap, the earlier one wins. */
struct jd_unwind_table *jd_summarise_sections(const struct jd_arch *arch,
					      const struct jd_frame_section *sections, size_t count,
					      const struct jd_cfi_log *log);

/* The rules of one blob, at addresses from 0. */
struct jd_unwind_table *jd_summarise_program(const struct jd_arch *arch,
					     const struct jd_cfi_program *program,
					     uint32_t code_size, const struct jd_cfi_log *log);

/*
 * The same from the .eh_frame of a dump's unwind record. Its FDE is the one that starts at the code
 * when the section lies where perf puts it; failing that, the only one of the code's size, or the
 * only one at all. With none, the table is empty.
 */
struct jd_unwind_table *jd_summarise_unwind_record(const struct jd_arch *arch,
						   struct jd_span eh_frame, uint32_t code_size,
						   const struct jd_cfi_log *log);

#endif
