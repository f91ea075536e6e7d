#include "format/eh_frame.h"

#include "format/dwarf.h"

static size_t begin_entry(struct jd_buffer *out, uint32_t id)
{
	size_t start = out->size;

	jd_put_u32(out, 0);
	jd_put_u32(out, id);
	return start;
}

static void end_entry(struct jd_buffer *out, size_t start, struct jd_span instructions)
{
	jd_put(out, instructions.data, instructions.size);
	jd_put_zeros(out, (start - out->size) % sizeof(uint32_t));
	jd_patch_u32(out, start, out->size - start - sizeof(uint32_t));
}

void jd_put_eh_frame(struct jd_buffer *out, const struct jd_cfi_program *program,
		     uint32_t code_size)
{
	/* Places are offsets in out. That of the code lies before its start, and wraps. */
	size_t cie = begin_entry(out, 0);
	size_t code = cie - jd_eh_frame_distance(code_size);

	jd_put_u8(out, 1); /* version */
	jd_put_string(out, program->signal_frame ? "zRS" : "zR");
	jd_put_uleb(out, program->code_alignment);
	jd_put_sleb(out, program->data_alignment);
	jd_put_u8(out, program->return_column);
	jd_put_uleb(out, 1); /* augmentation data */
	jd_put_u8(out, JD_PE_PCREL | JD_PE_SDATA4);
	end_entry(out, cie, program->initial);

	size_t fde = begin_entry(out, out->size + sizeof(uint32_t) - cie);

	jd_put_u32(out, code - out->size);
	jd_put_u32(out, code_size);
	jd_put_uleb(out, 0); /* augmentation data */
	end_entry(out, fde, program->instructions);
	jd_put_u32(out, 0); /* terminator */

	size_t hdr = out->size;
	const uint8_t version_and_encodings[] = { 1, JD_PE_PCREL | JD_PE_SDATA4, JD_PE_UDATA4,
						  JD_PE_DATAREL | JD_PE_SDATA4 };

	jd_put(out, version_and_encodings, sizeof(version_and_encodings));
	jd_put_u32(out, cie - out->size);
	jd_put_u32(out, 1); /* rows in the search table */
	jd_put_u32(out, code - hdr);
	jd_put_u32(out, fde - hdr);
}
