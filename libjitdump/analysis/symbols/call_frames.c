/* Finds an object's call frame information for the summariser. */
#include "analysis/symbols/object.h"

#include "base/cursor.h"

/* The version of .eh_frame_hdr, and the encoding that linkers use for its pointer to .eh_frame. */
#define HEADER_VERSION 1
#define PC_RELATIVE_32 0x1b

/* The bytes of the file from this address to the end of its segment. */
static struct jd_span loaded_from(Elf *elf, uint64_t address)
{
	struct jd_cursor file = { 0 };
	GElf_Phdr segment;

	file.data = (const uint8_t *)elf_rawfile(elf, &file.size);
	for (int i = 0; file.data && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t distance = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && distance < segment.p_filesz) {
			jd_skip(&file, segment.p_offset);
			jd_skip(&file, distance);
			return jd_get_span(&file, segment.p_filesz - distance);
		}
	}
	return (struct jd_span){ 0 };
}

/* For a file with no section headers. */
static struct jd_span eh_frame_by_segment(Elf *elf, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;

		struct jd_cursor header = jd_cursor_over(loaded_from(elf, segment.p_vaddr));

		if (jd_get_u8(&header) != HEADER_VERSION || jd_get_u8(&header) != PC_RELATIVE_32)
			break;
		jd_skip(&header, 2);
		*address = segment.p_vaddr + header.offset;
		*address += (int32_t)jd_get_u32(&header);
		if (!header.failed)
			return loaded_from(elf, *address);
	}
	return (struct jd_span){ 0 };
}

struct jd_unwind_table *jd_object_summarise(const struct jd_object *object,
					    const struct jd_object *debug,
					    const struct jd_cfi_log *log)
{
	struct jd_frame_section sections[] = { { .is_debug_frame = false },
					       { .is_debug_frame = true } };
	struct jd_frame_section *eh_frame = &sections[0], *debug_frame = &sections[1];

	if (!object->arch)
		return jd_summarise_sections(JD_HOST_ARCH, sections, 0, log);
	eh_frame->bytes = jd_object_section(object, ".eh_frame", &eh_frame->address);
	if (!eh_frame->bytes.size)
		eh_frame->bytes = eh_frame_by_segment(object->elf, &eh_frame->address);
	debug_frame->bytes = jd_object_section(object, ".debug_frame", NULL);
	/* Its addresses are absolute, so they are wrong for an object that has moved since. */
	if (!debug_frame->bytes.size && debug && !jd_object_debug_bias(object, debug))
		debug_frame->bytes = jd_object_section(debug, ".debug_frame", NULL);
	return jd_summarise_sections(object->arch, sections, JD_COUNT(sections), log);
}
