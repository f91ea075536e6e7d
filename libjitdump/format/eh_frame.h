/* The container of DWARF call frame information: .eh_frame and .debug_frame. */
#ifndef JD_FORMAT_EH_FRAME_H
#define JD_FORMAT_EH_FRAME_H

#include "base/buffer.h"

/* The rules of one function, free of the container and of any address. */
struct jd_cfi_program {
	uint64_t code_alignment;
	int64_t data_alignment;
	uint32_t return_column;
	bool signal_frame;
	struct jd_span initial, instructions; /* DW_CFA_ codes, of the CIE and of the FDE */
};

struct jd_frame_section {
	struct jd_span bytes;
	uint64_t address; /* of its first byte; pc-relative pointers count from it */
	bool is_debug_frame;
};

struct jd_fde {
	uint64_t start, size;
	struct jd_cfi_program program;
};

enum jd_frame_entry {
	JD_FRAME_FDE,
	JD_FRAME_CIE,
	JD_FRAME_DAMAGED, /* or an FDE in a form that we don't know */
	JD_FRAME_END,
};

/* Reads the entry at *offset and moves *offset forward, past it. Only an FDE fills in *fde. */
enum jd_frame_entry jd_read_frame_entry(const struct jd_frame_section *section, size_t *offset,
					struct jd_fde *fde);

/* perf puts .eh_frame at this distance from the start of the code, and .eh_frame_hdr after it. */
static inline uint64_t jd_eh_frame_distance(uint64_t code_size)
{
	return jd_align_up(code_size, 8);
}

#define JD_EH_FRAME_HDR_SIZE 20

/* Appends both sections for one function, with pointers that assume those places. */
void jd_put_eh_frame(struct jd_buffer *out, const struct jd_cfi_program *program,
		     uint32_t code_size);

#endif
