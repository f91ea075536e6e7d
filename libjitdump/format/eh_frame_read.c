#include "format/eh_frame.h"

#include "base/cursor.h"
#include "format/dwarf.h"

/* Real ones have tens of bytes, and each is read again for every FDE. */
#define MAX_CIE_SIZE 1024

struct entry {
	struct jd_cursor body; /* what follows the id */
	bool is_cie;
	uint64_t cie_offset;
};

struct cie {
	uint8_t address_encoding;
	bool has_augmentation_data;
	struct jd_cfi_program program;
};

static uint64_t get_encoded(struct jd_cursor *cursor, uint8_t encoding)
{
	switch (encoding & JD_PE_FORMAT_MASK) {
	case JD_PE_ABSPTR:
	case JD_PE_UDATA8:
	case JD_PE_SDATA8:
		return jd_get_u64(cursor);
	case JD_PE_ULEB128:
		return jd_get_uleb(cursor);
	case JD_PE_SLEB128:
		return jd_get_sleb(cursor);
	case JD_PE_UDATA2:
		return jd_get_u16(cursor);
	case JD_PE_SDATA2:
		return (int16_t)jd_get_u16(cursor);
	case JD_PE_UDATA4:
		return jd_get_u32(cursor);
	case JD_PE_SDATA4:
		return (int32_t)jd_get_u32(cursor);
	default:
		jd_cursor_fail(cursor);
		return 0;
	}
}

/* False at a terminator. */
static bool open_entry(const struct jd_frame_section *section, uint64_t offset, struct entry *entry)
{
	struct jd_cursor cursor = jd_cursor_over(section->bytes);

	jd_skip(&cursor, offset);

	uint64_t length = jd_get_u32(&cursor);
	bool is_wide = length == UINT32_MAX;

	if (is_wide)
		length = jd_get_u64(&cursor);
	entry->body = jd_get_cursor(&cursor, length);

	size_t id_offset = entry->body.offset;

	if (!section->is_debug_frame) {
		uint32_t distance = jd_get_u32(&entry->body);

		entry->is_cie = !distance;
		entry->cie_offset = id_offset - distance;
	} else {
		entry->cie_offset = is_wide ? jd_get_u64(&entry->body) : jd_get_u32(&entry->body);
		entry->is_cie = entry->cie_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
	}
	return length != 0;
}

static bool read_augmentation(struct jd_cursor data, const char *letters, struct cie *cie)
{
	for (; *letters && !data.failed; letters++) {
		if (*letters == 'R')
			cie->address_encoding = jd_get_u8(&data);
		else if (*letters == 'P')
			get_encoded(&data, jd_get_u8(&data));
		else if (*letters == 'L')
			jd_skip(&data, 1);
		else if (*letters == 'S')
			cie->program.signal_frame = true;
		else if (*letters != 'B' &&
			 *letters != 'G') /* aarch64: signing key, tagged stack */
			return false;
	}
	return !data.failed;
}

static bool read_cie(const struct jd_frame_section *section, uint64_t offset, struct cie *cie)
{
	struct entry entry;
	struct jd_cursor *body = &entry.body;

	if (!open_entry(section, offset, &entry) || !entry.is_cie ||
	    jd_cursor_left(body) > MAX_CIE_SIZE)
		return false;

	uint8_t version = jd_get_u8(body);
	const char *augmentation = jd_get_string(body);

	if (version != 1 && version != 3 && version != 4)
		return false;
	/* Two bytes: the size of an address, and that of a segment selector, which must be 0. */
	if (version == 4 && jd_get_u16(body) != sizeof(uint64_t))
		return false;
	*cie = (struct cie){ .has_augmentation_data = augmentation[0] == 'z' };
	cie->program.code_alignment = jd_get_uleb(body);
	cie->program.data_alignment = jd_get_sleb(body);
	cie->program.return_column = version == 1 ? jd_get_u8(body) : jd_get_uleb(body);

	struct jd_cursor data =
		jd_get_cursor(body, cie->has_augmentation_data ? jd_get_uleb(body) : 0);

	cie->program.initial = jd_get_rest(body);
	return read_augmentation(data, augmentation + cie->has_augmentation_data, cie);
}

enum jd_frame_entry jd_read_frame_entry(const struct jd_frame_section *section, size_t *offset,
					struct jd_fde *fde)
{
	struct entry entry;
	struct jd_cursor *body = &entry.body;
	struct cie cie;

	if (!open_entry(section, *offset, &entry))
		return JD_FRAME_END;
	/* With no length to trust, there is no way to the next entry. */
	*offset = body->failed ? section->bytes.size : body->size;
	if (body->failed)
		return JD_FRAME_DAMAGED;
	if (entry.is_cie)
		return JD_FRAME_CIE;
	if (!read_cie(section, entry.cie_offset, &cie))
		return JD_FRAME_DAMAGED;

	uint8_t relative_to = cie.address_encoding & ~JD_PE_FORMAT_MASK;
	uint64_t base = relative_to == JD_PE_PCREL ? section->address + body->offset : 0;

	fde->start = base + get_encoded(body, cie.address_encoding);
	fde->size = get_encoded(body, cie.address_encoding);
	if (cie.has_augmentation_data)
		jd_skip(body, jd_get_uleb(body));
	fde->program = cie.program;
	fde->program.instructions = jd_get_rest(body);
	if (body->failed || (relative_to && relative_to != JD_PE_PCREL))
		return JD_FRAME_DAMAGED;
	return JD_FRAME_FDE;
}
