/* Names for the recorded kernel's addresses, from kallsyms. */
#ifndef NATIVE_KERNEL_H
#define NATIVE_KERNEL_H

#include "readers/perfdata/recording.h"

struct kernel_symbol {
	uint64_t address;
	uint32_t name; /* an offset in names */
	uint32_t order;
};

/* The symbols are read at the first lookup. */
struct kernel {
	const char *release;     /* "" if not recorded */
	struct jd_span build_id; /* may be empty */
	uint64_t text_address;   /* of _text while recording; 0 if not recorded */

	bool is_loaded;
	uint64_t shift;
	uint64_t core_end; /* modules and BPF programs lie past it, and move with each boot */
	ARRAY(struct kernel_symbol) symbols;
	struct jd_buffer names;
};

void kernel_init(struct kernel *kernel, const struct recording *recording, uint64_t text_address);

/* "" if there is none. A warning tells, once, if this kernel's symbols are not to be had. */
const char *kernel_symbol(struct kernel *kernel, uint64_t address);
void kernel_deinit(struct kernel *kernel);

#endif
