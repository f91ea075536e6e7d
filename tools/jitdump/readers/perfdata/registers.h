/* The user registers and stack dump that `perf record --call-graph dwarf` puts in a sample. */
#ifndef PERFDATA_REGISTERS_H
#define PERFDATA_REGISTERS_H

#include "analysis/unwind/unwinder.h"
#include "readers/perfdata/events.h"

/* Whether the samples of this attribute have all that unwinding needs. arch may be NULL. */
bool has_stack_dumps(const struct attr *attr, const struct jd_arch *arch);

/* False for a kernel thread, or one that is not 64-bit. */
bool get_registers(const struct sample *sample, const struct jd_arch *arch,
		   struct jd_registers *registers, uint64_t others[JD_GENERAL_REGISTERS]);

/* False if the sample does not have it. */
bool get_dwarf_register(const struct sample *sample, const struct jd_arch *arch, uint32_t number,
			uint64_t *value);

/* With `-g` on aarch64, perf records the link register too. Where it lies in the sample, or NULL.
 */
const uint8_t *find_link_register(const struct sample *sample, const struct jd_arch *arch);

/* These make the attribute describe plain callchains. */
void drop_deferral(struct attr *attr);
void drop_stack_dumps(struct attr *attr);

#endif
