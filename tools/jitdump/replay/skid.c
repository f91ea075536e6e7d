#include "replay/skid.h"

#include "replay/event_choice.h"
#include "readers/perfdata/features.h"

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

/* An AMD processor abandons an integer division for an interrupt, and so samples the division
 * itself. */
static bool was_interrupted(const struct recording *recording,
			    const struct disassembly *disassembly, uint32_t offset)
{
	static const char amd[] = "AuthenticAMD";
	const struct piece *piece = piece_at(disassembly, offset);
	struct instruction instruction = { 0 };

	return !strncmp(feature_string(recording, FEATURE_CPU_ID), amd, strlen(amd)) && piece &&
	       !piece->is_data && decode_piece(disassembly, piece->offset, &instruction, NULL) &&
	       instruction.divides_integers;
}

uint32_t correct_skid(struct skid *skid, const struct recording *recording,
		      const struct sample *sample, const struct blob *blob, uint32_t offset)
{
	if (!lands_late(sample))
		return offset;
	while (skid->of_blobs.count <= blob->id)
		*PUSH(skid->of_blobs) = (struct disassembly){ 0 };

	struct disassembly *disassembly = &skid->of_blobs.items[blob->id];

	if (!disassembly->pieces.count)
		disassemble(disassembly, blob, blob->bytes, NULL, 0);
	skid->was_corrected |= disassembly->pieces.count > 0;
	return was_interrupted(recording, disassembly, offset) ? offset
							       : offset_before(disassembly, offset);
}

void skid_deinit(struct skid *skid)
{
	FOR_EACH(disassembly, skid->of_blobs)
		disassembly_deinit(disassembly);
	free(skid->of_blobs.items);
}
