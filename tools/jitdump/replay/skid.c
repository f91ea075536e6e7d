#include "replay/skid.h"

#include "replay/event_choice.h"

/* A page fault, a tracepoint or a breakpoint has its own instruction. A timer is never precise,
 * whatever perf asked for. */
static bool lands_late(const struct sample *sample)
{
	uint32_t type = sample->attr->fields.type;

	if (type == PERF_TYPE_SOFTWARE)
		return counts_time(sample->attr);
	return type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT &&
	       !(sample->event->misc & PERF_RECORD_MISC_EXACT_IP);
}

uint32_t correct_skid(struct skid *skid, const struct sample *sample, const struct blob *blob,
		      uint32_t offset)
{
	if (!lands_late(sample))
		return offset;
	while (skid->of_blobs.count <= blob->id)
		*PUSH(skid->of_blobs) = (struct disassembly){ 0 };

	struct disassembly *disassembly = &skid->of_blobs.items[blob->id];

	if (!disassembly->pieces.count)
		disassemble(disassembly, blob, blob->bytes, NULL, 0);
	skid->was_corrected |= disassembly->pieces.count > 0;
	return offset_before(disassembly, offset);
}

void skid_deinit(struct skid *skid)
{
	FOR_EACH(disassembly, skid->of_blobs)
		disassembly_deinit(disassembly);
	free(skid->of_blobs.items);
}
