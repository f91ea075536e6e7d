#include "readers/code/disassembly.h"

#include <elf.h>

/* A branch target may turn out to lie within an instruction that was decoded before it was known.
 */
#define MOST_PASSES 3

/* For each byte. */
enum mark {
	BOUNDARY = 1,
	ROOT = 2, /* known to begin an instruction */
	TARGET = 4,
	REFERRED = 8,
	ACCESSED = 16,
	DATA = 32, /* the JIT said so */
	/* Each pass sets these anew. */
	START = 64,
	COVERED = 128,
};

struct sweep {
	struct disassembly *out;
	uint8_t *marks;
	ARRAY(uint32_t) pending;
	bool has_conflict;
};

static bool decode_at(const struct sweep *sweep, uint32_t at, struct instruction *instruction)
{
	struct jd_span bytes = sweep->out->bytes;
	uint32_t end = at + 1;

	while (end < bytes.size && end - at < MAX_INSTRUCTION_SIZE &&
	       !(sweep->marks[end] & (BOUNDARY | COVERED)))
		end++;
	return sweep->out->decoder->decode((struct jd_span){ bytes.data + at, end - at },
					   sweep->out->address + at, instruction, NULL);
}

static void follow_reference(struct sweep *sweep, const struct instruction *instruction)
{
	uint64_t offset = instruction->target - sweep->out->address;

	if (!instruction->reference || offset >= sweep->out->bytes.size)
		return;

	uint8_t *mark = &sweep->marks[offset];
	bool is_within = (*mark & (START | COVERED)) == COVERED;

	if (instruction->reference == REFERS_BY_BRANCH) {
		sweep->has_conflict |= is_within;
		*mark |= BOUNDARY | ROOT | TARGET | REFERRED;
		*PUSH(sweep->pending) = offset;
	} else if (!is_within) {
		*mark |= REFERRED |
			 (instruction->reference == REFERS_BY_ACCESS ? BOUNDARY | ACCESSED : 0);
	}
}

/* Follows the code from here, and every branch from it. */
static void trace(struct sweep *sweep, uint32_t start)
{
	struct instruction instruction;

	for (*PUSH(sweep->pending) = start; sweep->pending.count;) {
		for (uint32_t at = sweep->pending.items[--sweep->pending.count];
		     at < sweep->out->bytes.size && !(sweep->marks[at] & (COVERED | DATA)) &&
		     decode_at(sweep, at, &instruction);
		     at += instruction.size) {
			/* A call need not return, and data may follow it. */
			if (!(sweep->marks[at] & ROOT) &&
			    ((sweep->marks[at] & ACCESSED) ||
			     (instruction.is_unlikely && sweep->out->decoder->alignment == 1)))
				break;
			for (uint32_t i = 0; i < instruction.size; i++)
				sweep->marks[at + i] |= i ? COVERED : COVERED | START;
			follow_reference(sweep, &instruction);
			if (instruction.flow >= FLOW_JUMP)
				break;
		}
	}
}

static bool ends_stretch(const struct sweep *sweep, uint32_t at)
{
	return at + sweep->out->decoder->alignment > sweep->out->bytes.size ||
	       (sweep->marks[at] & (BOUNDARY | COVERED));
}

static bool reads_as_code(const struct sweep *sweep, uint32_t at)
{
	struct instruction instruction;

	if (sweep->marks[at] & (DATA | ACCESSED))
		return false;
	do {
		if (!decode_at(sweep, at, &instruction) || instruction.is_unlikely)
			return false;
		at += instruction.size;
	} while (instruction.flow < FLOW_JUMP && !ends_stretch(sweep, at));
	return true;
}

static void run_pass(struct sweep *sweep)
{
	uint32_t size = sweep->out->bytes.size;

	for (uint32_t at = 0; at < size; at++)
		sweep->marks[at] &= ~(START | COVERED);
	for (uint32_t at = 0; at < size; at++) {
		if (sweep->marks[at] & ROOT)
			trace(sweep, at);
	}
	for (uint32_t at = 0; at < size; at++) {
		if (sweep->marks[at] & COVERED)
			continue;
		if (reads_as_code(sweep, at))
			trace(sweep, at);
		while (!ends_stretch(sweep, at + 1))
			at++;
	}
}

static void mark_tables(struct sweep *sweep, const struct jd_code *code)
{
	struct jd_block block;

	for (uint32_t i = 0; i < code->line_count; i++)
		sweep->marks[code->lines[i].offset] |= BOUNDARY;
	for (uint32_t i = 0; i < code->op_count; i++)
		sweep->marks[code->ops[i].offset] |= BOUNDARY;
	jd_block_open(code->block, &block);
	for (struct jd_cursor in = jd_block_rows(&block, JD_SECTION_DATA); jd_cursor_left(&in);) {
		uint64_t start = jd_min(jd_get_uleb(&in), code->size),
			 end = start + jd_min(jd_get_uleb(&in), code->size - start);

		sweep->marks[start] |= BOUNDARY;
		sweep->marks[end] |= BOUNDARY;
		while (start < end)
			sweep->marks[start++] |= DATA;
	}
}

bool decode_piece(const struct disassembly *disassembly, uint32_t offset,
		  struct instruction *instruction, char *text)
{
	struct jd_span rest = { disassembly->bytes.data + offset,
				disassembly->bytes.size - offset };

	return disassembly->decoder->decode(rest, disassembly->address + offset, instruction, text);
}

static void list_pieces(const struct sweep *sweep)
{
	struct disassembly *out = sweep->out;

	for (uint32_t at = 0, end; at < out->bytes.size; at = end) {
		uint8_t mark = sweep->marks[at];
		struct instruction instruction = { 0 };
		bool is_data = !(mark & START) || !decode_piece(out, at, &instruction, NULL);

		for (end = at + jd_max(instruction.size, 1);
		     is_data && end < out->bytes.size &&
		     !(sweep->marks[end] & (BOUNDARY | START | REFERRED));)
			end++;
		*PUSH(out->pieces) = (struct piece){ at,      end - at,      instruction.flow,
						     is_data, mark & TARGET, mark & REFERRED };
	}
}

void disassemble(struct disassembly *disassembly, const struct blob *blob, struct jd_span bytes,
		 const uint32_t *sampled, size_t sampled_count)
{
	uint16_t machine = blob->source->elf_machine;

	*disassembly = (struct disassembly){ machine == EM_X86_64    ? &x86_64_decoder
					     : machine == EM_AARCH64 ? &aarch64_decoder
								     : NULL,
					     .bytes = bytes };
	if (!disassembly->decoder || !bytes.size || blob->is_all_zeros)
		return;

	struct sweep sweep = { disassembly, xcalloc(bytes.size + 1, 1), .has_conflict = true };

	disassembly->address = blob->address;
	mark_tables(&sweep, blob->code);
	for (size_t i = 0; i < sampled_count; i++) {
		if (sampled[i] < bytes.size && sampled[i] % disassembly->decoder->alignment == 0)
			sweep.marks[sampled[i]] |= BOUNDARY | ROOT;
	}
	/* Some JITs put constants before the entry. */
	if (reads_as_code(&sweep, 0))
		sweep.marks[0] |= ROOT;
	for (int pass = 0; pass < MOST_PASSES && sweep.has_conflict; pass++) {
		sweep.has_conflict = false;
		run_pass(&sweep);
	}
	list_pieces(&sweep);
	free(sweep.pending.items);
	free(sweep.marks);
}

void disassembly_deinit(struct disassembly *disassembly)
{
	free(disassembly->pieces.items);
}

const struct piece *piece_at(const struct disassembly *disassembly, uint64_t offset)
{
	size_t end = jd_count_up_to(disassembly->pieces.items, disassembly->pieces.count,
				    sizeof(struct piece), offset);

	return end && offset < disassembly->bytes.size ? &disassembly->pieces.items[end - 1] : NULL;
}

/* After a call, the instruction before was the callee's last. */
uint32_t offset_before(const struct disassembly *disassembly, uint32_t offset)
{
	const struct piece *piece = piece_at(disassembly, offset);

	if (!piece || !offset || piece->offset != offset || piece->is_data ||
	    piece->is_branch_target || piece[-1].is_data ||
	    (piece[-1].flow != FLOW_ON && piece[-1].flow != FLOW_BRANCH))
		return offset;
	return piece[-1].offset;
}
