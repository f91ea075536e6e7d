/* Picks the FDEs that count, and runs them in address order. */
#include "analysis/unwind/summariser.h"

#include "analysis/unwind/table_builder.h"

#define DIGIT_BITS 9
#define DIGITS (1u << DIGIT_BITS)

struct function {
	uint64_t start;
	uint32_t section, fde_offset;
};

struct functions {
	struct function *items;
	size_t count;
};

/* Linkers leave the FDEs of code that they discard at 0, or at the top of the address space. */
static bool is_discarded(const struct jd_fde *fde)
{
	return !fde->size || !fde->start || fde->start >= UINT64_MAX - 1;
}

/* Moves on to the next FDE, noting damage on the way. */
static bool next_fde(struct jd_unwind_builder *builder, const struct jd_frame_section *section,
		     size_t *next, size_t *fde_offset, struct jd_fde *fde)
{
	for (;;) {
		*fde_offset = *next;

		enum jd_frame_entry entry = jd_read_frame_entry(section, next, fde);

		if (entry == JD_FRAME_END)
			return false;
		if (entry == JD_FRAME_FDE && *fde_offset <= UINT32_MAX)
			return true;
		if (entry != JD_FRAME_CIE)
			jd_unwind_note_damage(builder, section->address + *fde_offset,
					      "the CFI entry at this address can't be read");
	}
}

static void list_functions(struct jd_unwind_builder *builder,
			   const struct jd_frame_section *section, uint32_t index,
			   struct jd_buffer *list)
{
	size_t next = 0, fde_offset;
	struct jd_fde fde;

	while (next_fde(builder, section, &next, &fde_offset, &fde)) {
		struct function *function =
			is_discarded(&fde) ? NULL : jd_buffer_extend(list, sizeof(*function));

		if (function)
			*function = (struct function){ fde.start, index, fde_offset };
	}
}

static void sort_by_digit(struct functions from, struct function *to, unsigned shift)
{
	size_t places[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < from.count; i++)
		places[(from.items[i].start >> shift) % DIGITS + 1]++;
	for (unsigned digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < from.count; i++)
		to[places[(from.items[i].start >> shift) % DIGITS]++] = from.items[i];
}

/* A stable radix sort, which may replace the items' memory. False when out of memory. */
static bool sort_functions(struct functions *functions)
{
	uint64_t varying_bits = 0;
	bool is_sorted = true;

	for (size_t i = 1; i < functions->count; i++) {
		varying_bits |= functions->items[i].start ^ functions->items[0].start;
		is_sorted &= functions->items[i].start >= functions->items[i - 1].start;
	}
	if (is_sorted)
		return true;

	struct function *spare = calloc(functions->count, sizeof(*spare));

	if (!spare)
		return false;
	for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += DIGIT_BITS) {
		struct function *sorted = spare;

		sort_by_digit(*functions, sorted, shift);
		spare = functions->items;
		functions->items = sorted;
	}
	free(spare);
	return true;
}

/* A table spans 4 GiB. It is placed by the median, so that a stray FDE can't push out the rest. */
static uint64_t choose_start(struct functions sorted)
{
	uint64_t median = sorted.items[sorted.count / 2].start;
	const struct function *first = sorted.items;

	while (median - first->start > INT32_MAX)
		first++;
	return first->start;
}

/* The first function from index on that is of this section and starts above address. */
static size_t next_function(struct functions sorted, size_t index, uint32_t section,
			    uint64_t address)
{
	while (index < sorted.count &&
	       (sorted.items[index].section != section || sorted.items[index].start <= address))
		index++;
	return index;
}

/* As in a search of .eh_frame_hdr, an FDE ends where the next starts. Of twins, the first wins. */
static void add_section(struct jd_unwind_builder *builder, const struct jd_arch *arch,
			const struct jd_frame_section *section, uint32_t index,
			struct functions sorted)
{
	for (size_t i = next_function(sorted, 0, index, 0); i < sorted.count;) {
		size_t fde_offset = sorted.items[i].fde_offset;
		uint64_t start = sorted.items[i].start, offset = start - builder->start;
		struct jd_fde fde;

		i = next_function(sorted, i + 1, index, start);
		if (jd_read_frame_entry(section, &fde_offset, &fde) != JD_FRAME_FDE ||
		    start < builder->start || offset > UINT32_MAX ||
		    fde.size > jd_min(UINT32_MAX - offset, UINT64_MAX - start)) {
			jd_unwind_note_damage(builder, start, "an FDE is too far from the others");
			continue;
		}

		uint64_t room = i < sorted.count ? sorted.items[i].start - start : fde.size;

		jd_run_cfi(builder, arch, section, &fde, offset, jd_min(fde.size, room));
	}
	jd_unwind_end_layer(builder);
}

struct jd_unwind_table *jd_summarise_sections(const struct jd_arch *arch,
					      const struct jd_frame_section *sections, size_t count,
					      const struct jd_cfi_log *log)
{
	struct jd_unwind_builder builder;
	struct jd_buffer list = { 0 };

	jd_unwind_builder_init(&builder, log);
	for (size_t i = 0; i < count; i++)
		list_functions(&builder, &sections[i], i, &list);

	struct functions functions = { (struct function *)list.data,
				       list.size / sizeof(struct function) };

	builder.failed = list.failed || (functions.items && !sort_functions(&functions));
	if (functions.items && !builder.failed) {
		builder.start = choose_start(functions);
		for (size_t i = 0; i < count; i++)
			add_section(&builder, arch, &sections[i], i, functions);
	}
	free(functions.items);
	return jd_unwind_builder_finish(&builder);
}

struct jd_unwind_table *jd_summarise_program(const struct jd_arch *arch,
					     const struct jd_cfi_program *program,
					     uint32_t code_size, const struct jd_cfi_log *log)
{
	struct jd_fde fde = { .size = code_size, .program = *program };
	struct jd_unwind_builder builder;

	jd_unwind_builder_init(&builder, log);
	jd_run_cfi(&builder, arch, NULL, &fde, 0, code_size);
	return jd_unwind_builder_finish(&builder);
}

static bool choose_fde(struct jd_unwind_builder *builder, const struct jd_frame_section *section,
		       uint32_t code_size, struct jd_fde *chosen)
{
	size_t next = 0, fde_offset, count = 0, same_size_count = 0;
	struct jd_fde fde;

	while (next_fde(builder, section, &next, &fde_offset, &fde)) {
		if (!fde.start && fde.size) {
			*chosen = fde;
			return true;
		}
		if (!count++ || fde.size == code_size)
			*chosen = fde;
		same_size_count += fde.size == code_size;
	}
	return same_size_count == 1 || count == 1;
}

struct jd_unwind_table *jd_summarise_unwind_record(const struct jd_arch *arch,
						   struct jd_span eh_frame, uint32_t code_size,
						   const struct jd_cfi_log *log)
{
	struct jd_frame_section section = { .bytes = eh_frame,
					    .address = jd_eh_frame_distance(code_size) };
	struct jd_unwind_builder builder;
	struct jd_fde fde = { 0 };

	jd_unwind_builder_init(&builder, log);
	if (choose_fde(&builder, &section, code_size, &fde))
		jd_run_cfi(&builder, arch, &section, &fde, 0, jd_min(fde.size, code_size));
	return jd_unwind_builder_finish(&builder);
}
