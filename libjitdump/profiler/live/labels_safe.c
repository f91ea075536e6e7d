/* Runs in signal handlers. */
#include "profiler/live/thread.h"

#include <stdatomic.h>

/* Between a longjmp() and its pop, the list leads into stack memory that has been reused. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t
checksum(const struct jitdump_label *label)
{
	return (uintptr_t)label * 3 + (uintptr_t)label->name * 5 + (uintptr_t)label->file * 7 +
	       (uintptr_t)label->tier * 11 + label->reserved[JD_LABEL_OUTER] * 13;
}

void jitdump_label_push(struct jitdump_label *label)
{
	if (!label)
		return;
	label->reserved[JD_LABEL_OUTER] = (uintptr_t)jd_this_thread.label;
	label->reserved[JD_LABEL_STACK] = (uintptr_t)__builtin_dwarf_cfa();
	label->reserved[JD_LABEL_CHECK] = checksum(label);
	atomic_signal_fence(memory_order_seq_cst);
	jd_this_thread.label = label;
}

void jitdump_label_pop(struct jitdump_label *label)
{
	if (!label)
		return;
	jd_this_thread.label = (const struct jitdump_label *)label->reserved[JD_LABEL_OUTER];
	atomic_signal_fence(memory_order_seq_cst);
}

__attribute__((no_sanitize("address", "thread"))) const struct jitdump_label *
jd_checked_label(const struct jitdump_label *label)
{
	return label && label->reserved[JD_LABEL_CHECK] == checksum(label) ? label : NULL;
}
