/* Addresses here count from the code's first byte, in the layout that perf gives its image. */
#include "commands/check/dump.h"

#include "format/dwarf.h"

#define HDR_VERSION 1
#define NO_FINDING FINDING_COUNT

static bool starts_with_cie(struct jd_span bytes)
{
	struct jd_frame_section section = { .bytes = bytes };
	struct jd_fde fde;
	size_t offset = 0;

	return jd_read_frame_entry(&section, &offset, &fde) == JD_FRAME_CIE;
}

static enum finding judge_frames(const struct jd_frame_section *frames, uint64_t code_size)
{
	enum finding finding = FINDING_UNWIND_DUMMY;
	struct jd_fde fde;

	for (size_t offset = 0; offset < frames->bytes.size;) {
		enum jd_frame_entry entry = jd_read_frame_entry(frames, &offset, &fde);

		if (entry == JD_FRAME_END)
			break;
		if (entry == JD_FRAME_DAMAGED)
			return FINDING_UNWIND_DAMAGED;
		if (entry != JD_FRAME_FDE)
			continue;
		if (fde.start >= code_size)
			return FINDING_UNWIND_POINTERS;
		finding = NO_FINDING;
	}
	return finding;
}

static bool is_fde_of(const struct jd_frame_section *frames, uint64_t address, uint64_t start)
{
	size_t offset = address - frames->address;
	struct jd_fde fde;

	return offset < frames->bytes.size &&
	       jd_read_frame_entry(frames, &offset, &fde) == JD_FRAME_FDE && fde.start == start;
}

/* Only the encodings that every known writer uses are followed. */
static enum finding judge_header(struct jd_cursor in, const struct jd_frame_section *frames)
{
	uint64_t address = frames->address + frames->bytes.size;
	uint8_t version = jd_get_u8(&in), pointer_encoding = jd_get_u8(&in);
	uint8_t count_encoding = jd_get_u8(&in), table_encoding = jd_get_u8(&in);

	if (in.failed || version != HDR_VERSION)
		return FINDING_UNWIND_DAMAGED;
	if (pointer_encoding != (JD_PE_PCREL | JD_PE_SDATA4) || count_encoding != JD_PE_UDATA4 ||
	    table_encoding != (JD_PE_DATAREL | JD_PE_SDATA4))
		return NO_FINDING;

	uint64_t pointer_address = address + in.offset;
	bool is_right = pointer_address + (int32_t)jd_get_u32(&in) == frames->address;
	uint32_t rows = jd_get_u32(&in);

	for (uint32_t i = 0; i < rows && !in.failed; i++) {
		uint64_t start = address + (int32_t)jd_get_u32(&in);

		is_right &= is_fde_of(frames, address + (int32_t)jd_get_u32(&in), start);
	}
	if (in.failed || !rows)
		return FINDING_UNWIND_DAMAGED;
	return is_right ? NO_FINDING : FINDING_UNWIND_POINTERS;
}

/* The first fault only, since each makes the later rules meaningless. */
static enum finding judge_record(const struct jd_unwind_record *record, struct jd_cursor body,
				 uint64_t code_size)
{
	uint64_t frames_size = record->size - record->hdr_size;
	struct jd_cursor reversed = body;
	struct jd_frame_section frames = { .bytes = jd_get_span(&body, frames_size),
					   .address = jd_eh_frame_distance(code_size) };

	jd_skip(&reversed, record->hdr_size);
	if (!starts_with_cie(frames.bytes) && starts_with_cie(jd_get_span(&reversed, frames_size)))
		return FINDING_UNWIND_ORDER;

	enum finding finding = judge_frames(&frames, code_size);

	if (finding != NO_FINDING)
		return finding;
	if (frames_size % sizeof(uint32_t))
		return FINDING_UNWIND_SIZE;
	finding = judge_header(jd_cursor_over(jd_get_span(&body, record->hdr_size)), &frames);
	if (finding != NO_FINDING)
		return finding;
	return record->mapped_size < record->size ? FINDING_UNWIND_UNMAPPED : NO_FINDING;
}

uint64_t check_unwind_data(struct dump_check *check, const struct placed_code *code)
{
	struct dump_record record;

	if (!check->unwind_offset ||
	    !dump_record_at(&check->scanner, check->unwind_offset, JD_RECORD_UNWIND, &record))
		return 0;
	/* Our reader of call frames knows only this machine's byte order. */
	if (check->scanner.swapped)
		return record.unwind.mapped_size;

	enum finding finding = judge_record(&record.unwind,
					    dump_record_body(&check->scanner, &record), code->size);

	if (finding != NO_FINDING)
		add_finding(check->verdict, finding, record.offset, code->symbol);
	return record.unwind.mapped_size;
}
