/* Finds an object's call frame information for the summariser. */
#include "analysis/symbols/object.h"

#include "base/cursor.h"
#include "format/dwarf.h"

/* The header's table tells where the last entry starts; some files have no terminator after it. */
bool jd_find_eh_frame(struct jd_span (*bytes_at)(const void *image, uint64_t address),
		      const void *image, uint64_t header, struct jd_frame_section *section)
{
	/* The header's version, and the encodings that linkers use for its fields. */
	static const uint8_t usual[] = { 1, JD_PE_PCREL | JD_PE_SDATA4, JD_PE_UDATA4,
					 JD_PE_DATAREL | JD_PE_SDATA4 };
	struct jd_cursor in = jd_cursor_over(bytes_at(image, header));
	uint8_t encodings[sizeof(usual)];
	uint64_t last = 0;

	jd_get(&in, encodings, sizeof(encodings));

	uint64_t address = header + sizeof(encodings) + (int32_t)jd_get_u32(&in);
	struct jd_cursor entries = jd_cursor_over(bytes_at(image, address));

	for (uint32_t count = jd_get_u32(&in); count && !in.failed; count--) {
		jd_skip(&in, sizeof(int32_t));
		last = jd_max(last, header + (int32_t)jd_get_u32(&in) - address);
	}
	jd_skip(&entries, last);
	jd_skip(&entries, jd_get_u32(&entries));
	if (in.failed || entries.failed || memcmp(encodings, usual, sizeof(usual)) != 0)
		return false;
	*section = (struct jd_frame_section){ { entries.data, entries.offset }, address, false };
	return true;
}

struct jd_unwind_table *jd_object_summarise(const struct jd_object *object,
					    const struct jd_object *debug,
					    const struct jd_cfi_log *log)
{
	struct jd_frame_section sections[] = { { .is_debug_frame = false },
					       { .is_debug_frame = true } };
	struct jd_frame_section *eh_frame = &sections[0], *debug_frame = &sections[1];
	GElf_Phdr segment;

	if (!object->arch)
		return jd_summarise_sections(JD_HOST_ARCH, sections, 0, log);
	eh_frame->bytes = jd_object_section(object, ".eh_frame", &eh_frame->address);
	/* A file may have no section headers. */
	for (int i = 0; !eh_frame->bytes.size && gelf_getphdr(object->elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME)
			jd_find_eh_frame(jd_object_bytes_at, object, segment.p_vaddr, eh_frame);
	}
	debug_frame->bytes = jd_object_section(object, ".debug_frame", NULL);
	/* Its addresses are absolute, so they are wrong for an object that has moved since. */
	if (!debug_frame->bytes.size && debug && !jd_object_debug_bias(object, debug))
		debug_frame->bytes = jd_object_section(debug, ".debug_frame", NULL);
	return jd_summarise_sections(object->arch, sections, JD_COUNT(sections), log);
}
