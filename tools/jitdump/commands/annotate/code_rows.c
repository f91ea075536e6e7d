/* A listing's instructions and data, with labels and names in place of addresses. */
#include "commands/annotate/listing.h"

#include <inttypes.h>

#define MNEMONIC_WIDTH 7
#define MAX_TARGET_TEXT 120
#define WORD 8

static const char *why_no_code(const struct blob *blob, const struct machine *machine)
{
	if (blob->source->is_map)
		return "a perf map has no code, a jitdump would";
	if (!blob->bytes.size && machine->prescan.injected_image)
		return "an injected recording has only the code that was sampled, so use the original";
	if (!blob->bytes.size)
		return "the code could not be read";
	return blob->is_all_zeros ? "the dump has only zeros for its code"
				  : "there is no disassembler for its machine";
}

void code_lister_init(struct code_lister *lister, struct listing *listing, struct machine *machine)
{
	const struct sampled_code *sampled = listing->part->sampled;
	struct jd_span bytes = listing->blob->bytes;
	ARRAY(uint32_t) offsets = { 0 };
	uint32_t count = 0;

	*lister = (struct code_lister){ listing, .bytes = xmalloc(bytes.size + 1),
					.is_patched = xcalloc(bytes.size + 1, sizeof(bool)) };
	if (bytes.size)
		memcpy(lister->bytes, bytes.data, bytes.size);
	apply_patches(listing->blob, sampled->time, lister->bytes, lister->is_patched);
	for (const struct hit *hit = sampled->hits; hit < sampled->hits_end; hit++) {
		/* The sample may be from before a patch that moved the boundaries. */
		if (hit->offset < bytes.size && !lister->is_patched[hit->offset])
			*PUSH(offsets) = hit->offset;
	}
	disassemble(&lister->disassembly, listing->blob,
		    (struct jd_span){ lister->bytes, bytes.size }, offsets.items, offsets.count);
	free(offsets.items);
	if (!lister->disassembly.pieces.count) {
		listing->no_code = why_no_code(listing->blob, machine);
		return;
	}
	address_names_init(&lister->names, machine, sampled->process, sampled->time);
	lister->labels = xcalloc(lister->disassembly.pieces.count, sizeof(uint32_t));
	for (size_t i = 0; i < lister->disassembly.pieces.count; i++)
		lister->labels[i] =
			lister->disassembly.pieces.items[i].is_referred_to ? ++count : 0;
}

void code_lister_deinit(struct code_lister *lister)
{
	disassembly_deinit(&lister->disassembly);
	address_names_deinit(&lister->names);
	free(lister->bytes);
	free(lister->is_patched);
	free(lister->labels);
}

/* "L3" for an address in the blob, or its offset if it has no label. Else NULL. */
static char *label_of(const struct code_lister *lister, uint64_t address)
{
	uint64_t offset = address - lister->disassembly.address;
	const struct piece *piece = piece_at(&lister->disassembly, offset);
	uint32_t number = piece && piece->offset == offset
				  ? lister->labels[piece - lister->disassembly.pieces.items]
				  : 0;

	return number ? xasprintf("L%u", number) : piece ? xasprintf("+0x%" PRIx64, offset) : NULL;
}

static char *name_of(const struct code_lister *lister, uint64_t address)
{
	char *name = name_address(&lister->names, address),
	     *clean = name ? printable(name, MAX_TARGET_TEXT) : NULL;

	free(name);
	return clean;
}

/* 0 past the blob's end. */
static uint64_t word_in_blob(const struct code_lister *lister, uint64_t offset)
{
	struct jd_cursor in = jd_cursor_over(lister->disassembly.bytes);

	jd_skip(&in, offset);
	return jd_get_u64(&in);
}

/* Heaps and libraries lie elsewhere in each run. */
static bool may_be_pointer(uint64_t number)
{
	return number >> 32 && !(number >> 48) && (uint16_t)number != UINT16_MAX;
}

/* The text with its mnemonic padded, and with stand_in, unless that is NULL, for the target. */
static char *respell(const char *text, uint64_t target, const char *stand_in)
{
	char number[sizeof("0x") + 2 * WORD];
	int length = snprintf(number, sizeof(number), "0x%" PRIx64, target),
	    mnemonic = (int)strcspn(text, " ");
	const char *operands = text + mnemonic + (text[mnemonic] != '\0'),
		   *found = stand_in ? strstr(operands, number) : NULL;

	if (!found)
		return xasprintf("%-*.*s%s",
				 *operands ? (int)jd_max(mnemonic, MNEMONIC_WIDTH) + 1 : 0,
				 mnemonic, text, operands);
	return xasprintf("%-*.*s %.*s%s%s", MNEMONIC_WIDTH, mnemonic, text,
			 (int)(found - operands) - (found[-1] == '#'), operands, stand_in,
			 found + length);
}

static void add_instruction(struct code_lister *lister, unsigned level, const struct piece *piece)
{
	char text[MAX_INSTRUCTION_TEXT] = "";
	struct instruction decoded = { 0 };

	decode_piece(&lister->disassembly, piece->offset, &decoded, text);

	uint64_t offset = decoded.target - lister->disassembly.address;
	char *label = decoded.reference ? label_of(lister, decoded.target) : NULL;
	char *name = decoded.reference && !label ? name_of(lister, decoded.target) : NULL;
	const char *arrow = !label || decoded.reference != REFERS_BY_BRANCH ? ""
			    : offset <= piece->offset                       ? "↑ "
									    : "↓ ";
	char *stand_in = label || name ? xasprintf("%s%s", arrow, label ? label : name) : NULL;
	bool is_address = label || (decoded.reference && (decoded.reference != REFERS_BY_NUMBER ||
							  may_be_pointer(decoded.target)));
	struct row *row =
		add_row(lister->listing, ROW_INSTRUCTION, level, piece->offset,
			piece->offset + piece->size, respell(text, decoded.target, stand_in));

	row->shape = respell(text, decoded.target, name ? name : is_address ? arrow : NULL);
	row->is_patched = memchr(lister->is_patched + piece->offset, true, piece->size);
	row->target = label && decoded.reference == REFERS_BY_ACCESS
			      ? name_of(lister, word_in_blob(lister, offset))
			      : name;
	free(stand_in);
	free(label);
}

static void add_data(struct code_lister *lister, unsigned level, uint32_t start, uint32_t end)
{
	uint64_t word = end - start == WORD ? word_in_blob(lister, start) : 0;
	char *label = label_of(lister, word), *name = word && !label ? name_of(lister, word) : NULL;
	struct jd_buffer text = { 0 };

	if (label || name)
		jd_put_format(&text, ".quad   %s", label ? label : name);
	else if (end - start == WORD)
		jd_put_format(&text, ".quad   0x%016" PRIx64, word);
	for (uint32_t at = start; end - start < WORD && at < end; at++)
		jd_put_format(&text, "%s 0x%02x", at == start ? ".byte  " : "", lister->bytes[at]);

	struct row *row =
		add_row(lister->listing, ROW_DATA, level, start, end, (char *)string_of(&text));

	row->shape = xstrdup(label || (!name && may_be_pointer(word)) ? ".quad" : row->text);
	row->is_patched = memchr(lister->is_patched + start, true, end - start);
	row->target = name;
	free(label);
}

static void add_sampled_offsets(struct listing *listing, unsigned level, uint32_t start,
				uint32_t end)
{
	const struct sampled_code *sampled = listing->part->sampled;

	for (const struct hit *hit = first_hit_from(sampled, start);
	     hit < sampled->hits_end && hit->offset < end;
	     hit = first_hit_from(sampled, hit->offset + 1))
		add_row(listing, ROW_OFFSET, level, hit->offset, hit->offset + 1, xstrdup(""));
}

/* No piece crosses a row of the blob's tables. */
void add_code_rows(struct code_lister *lister, unsigned level, uint32_t start, uint32_t end)
{
	if (lister->listing->no_code) {
		add_sampled_offsets(lister->listing, level, start, end);
		return;
	}
	for (const struct piece *piece;
	     start < end && (piece = piece_at(&lister->disassembly, start));
	     start = piece->offset + piece->size) {
		if (piece->is_referred_to)
			add_row(lister->listing, ROW_LABEL, level, start, start,
				label_of(lister, lister->disassembly.address + start));
		if (!piece->is_data)
			add_instruction(lister, level, piece);
		for (uint32_t at = start, last = start + piece->size; piece->is_data && at < last;
		     at += WORD)
			add_data(lister, level, at, jd_min(at + WORD, last));
	}
}
