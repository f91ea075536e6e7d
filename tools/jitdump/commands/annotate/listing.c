/*
 * Each row stands for a range of offsets, and its share is that of the samples in the range. A
 * level's ranges divide those of the level above, so shares add up wherever a sample falls.
 */
#include "commands/annotate/choice.h"

#include "analysis/code/position.h"
#include "commands/annotate/disassembler.h"
#include "support/messages.h"

#include <inttypes.h>

#define SHARE_WIDTH 7
#define LEVEL_INDENT 4
#define MAX_TEXT 200
#define MAX_CHAIN 8
#define HOT_PERCENT 5
#define WARM_PERCENT 0.5

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

struct listing {
	bool has_colour, no_inline;
	struct source_texts texts;

	/* Of the part that is being listed. */
	const struct part *part;
	const struct jd_code *code;
	bool has_instructions;
	struct disassembler disassembler;
	uint32_t decoded_to;
};

static void set_style(const struct listing *listing, const char *style)
{
	if (listing->has_colour)
		fputs(style, stdout);
}

static void put_text(const char *text)
{
	char *clean = printable(text, MAX_TEXT);

	fputs(clean, stdout);
	free(clean);
}

static const struct hit *first_hit_from(const struct listing *listing, uint32_t offset)
{
	const struct sampled_code *sampled = listing->part->sampled;

	return sampled->hits +
	       (offset ? jd_count_up_to(sampled->hits, sampled->hits_end - sampled->hits,
					sizeof(struct hit), offset - 1)
		       : 0);
}

static uint64_t weight_between(const struct listing *listing, uint32_t start, uint32_t end)
{
	uint64_t weight = 0;

	for (const struct hit *hit = first_hit_from(listing, start);
	     hit < listing->part->sampled->hits_end && hit->offset < end; hit++)
		weight += hit->weight;
	return weight;
}

static void begin_row(const struct listing *listing, int level, uint64_t weight)
{
	double share = percent(weight, listing->part->weight);

	printf("%*s", level * LEVEL_INDENT, "");
	if (!weight) {
		printf("%*s  ", SHARE_WIDTH, "");
		return;
	}
	set_style(listing, share >= HOT_PERCENT ? RED : share >= WARM_PERCENT ? GREEN : "");
	printf("%*.2f%%  ", SHARE_WIDTH - 1, share);
	set_style(listing, PLAIN);
}

static void end_row(const struct listing *listing)
{
	set_style(listing, PLAIN);
	putchar('\n');
}

static void print_instruction(struct listing *listing, int level, uint32_t start, uint32_t end,
			      const char *text)
{
	begin_row(listing, level, weight_between(listing, start, end));
	printf(text[0] ? "+0x%-5x %s\n" : "+0x%x%s\n", start, text);
}

static void list_instructions(struct listing *listing, int level, uint32_t start, uint32_t end)
{
	uint32_t rest_end = jd_min(listing->decoded_to, end);

	if (weight_between(listing, start, rest_end))
		print_instruction(listing, level, start, rest_end, "(within the last instruction)");
	for (start = jd_max(start, listing->decoded_to); start < end; start = listing->decoded_to) {
		listing->decoded_to = start + disassemble(&listing->disassembler, start);
		print_instruction(listing, level, start, jd_min(listing->decoded_to, end),
				  listing->disassembler.text);
	}
}

static void list_sampled_offsets(struct listing *listing, int level, uint32_t start, uint32_t end)
{
	for (const struct hit *hit = first_hit_from(listing, start);
	     hit < listing->part->sampled->hits_end && hit->offset < end;
	     hit = first_hit_from(listing, hit->offset + 1))
		print_instruction(listing, level, hit->offset, hit->offset + 1, "");
}

static void list_code(struct listing *listing, int level, uint32_t start, uint32_t end)
{
	if (listing->has_instructions)
		list_instructions(listing, level, start, end);
	else
		list_sampled_offsets(listing, level, start, end);
}

static void print_op(struct listing *listing, int level, const struct jd_code_op *op,
		     uint64_t weight)
{
	begin_row(listing, level, weight);
	set_style(listing, CYAN);
	put_text(op && op->text[0] ? op->text : "(no op)");
	if (op && op->bytecode_offset != JD_NONE)
		printf("  [bytecode %u]", op->bytecode_offset);
	end_row(listing);
}

static void list_ops(struct listing *listing, int level, uint32_t start, uint32_t end)
{
	const struct jd_code *code = listing->code;

	if (!code->op_count) {
		list_code(listing, level, start, end);
		return;
	}
	for (uint32_t op_end; start < end; start = op_end) {
		const struct jd_code_op *op = jd_code_op_at(code, start);
		const struct jd_code_op *next = op ? op + 1 : code->ops;

		op_end = next < code->ops + code->op_count ? jd_min(next->offset, end) : end;
		print_op(listing, level, op, weight_between(listing, start, op_end));
		list_code(listing, level + 1, start, op_end);
	}
}

static void put_place(struct jd_position position)
{
	if (!position.line) {
		fputs("(no line)", stdout);
		return;
	}
	put_text(position.file[0] ? lbasename(position.file) : "line");
	printf(position.file[0] ? ":%u" : " %u", position.line);
}

static void put_inline_chain(struct listing *listing, struct jd_position position)
{
	set_style(listing, DIM);
	fputs("  [", stdout);
	put_text(jd_frame_function(listing->code, position.frame).name);
	for (int depth = 0; depth < MAX_CHAIN && jd_position_to_caller(listing->code, &position);
	     depth++) {
		fputs(depth ? ", in " : " inlined in ", stdout);
		put_text(jd_frame_function(listing->code, position.frame).name);
		fputs(" at ", stdout);
		put_place(position);
	}
	fputs(position.frame ? ", ...]" : "]", stdout);
}

static void print_line(struct listing *listing, struct jd_position position, uint64_t weight)
{
	const char *text = source_line(&listing->texts, position.file, position.line);

	begin_row(listing, 0, weight);
	set_style(listing, BOLD);
	put_place(position);
	fputs(text[0] ? "  " : "", stdout);
	put_text(text);
	set_style(listing, PLAIN);
	if (position.frame && !listing->no_inline)
		put_inline_chain(listing, position);
	end_row(listing);
}

/* Rows that differ only in their column are one line. */
static uint32_t end_of_line(const struct jd_code *code, const struct jd_code_line *row)
{
	struct jd_position position = jd_position_of(code, row);

	for (row = row ? row + 1 : code->lines; row < code->lines + code->line_count; row++) {
		if (row->line != position.line || row->frame != position.frame ||
		    strcmp(row->file, position.file) != 0)
			return row->offset;
	}
	return code->size;
}

static void list_lines(struct listing *listing)
{
	const struct jd_code *code = listing->code;

	for (uint32_t start = 0, end; start < code->size && !ferror(stdout); start = end) {
		const struct jd_code_line *row = jd_code_line_at(code, start);
		struct jd_position position = jd_position_of(code, row);

		end = end_of_line(code, row);
		if (!listing->part->has_frame[position.frame])
			continue;
		print_line(listing, position, weight_between(listing, start, end));
		list_ops(listing, 1, start, end);
	}
}

/* Before the listing, so that warnings about the files do not land in the middle of it. */
static void read_sources(struct listing *listing, const struct part *part)
{
	const struct jd_code *code = part->sampled->blob->code;

	for (uint32_t i = 0; i < code->line_count; i++) {
		if (part->has_frame[code->lines[i].frame])
			source_line(&listing->texts, code->lines[i].file, code->lines[i].line);
	}
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_heading(const struct listing *listing, uint64_t total)
{
	const struct part *part = listing->part;
	const struct blob *blob = part->sampled->blob;

	putchar('\n');
	set_style(listing, BOLD);
	printf("== %s%s", part->has_frame[0] ? "" : "inlined in ", blob->symbol);
	end_row(listing);
	printf("   %" PRIu64 " sample%s, %.2f%% of all; %u bytes", part->samples,
	       plural(part->samples), percent(part->weight, total), listing->code->size);
	if (part->sampled->copies > 1)
		printf("; %u identical compilations", part->sampled->copies);
	if (!listing->code->line_count)
		fputs("; no lines", stdout);
	if (blob->source->is_map)
		fputs("; a perf map has no code, a jitdump would", stdout);
	else if (!blob->bytes.size)
		fputs("; the code could not be read", stdout);
	else if (blob->is_all_zeros)
		fputs("; the dump has only zeros for its code", stdout);
	else if (!listing->has_instructions)
		printf("; no disassembler for ELF machine %u", blob->source->elf_machine);
	fputs("\n\n", stdout);
}

static void list_part(struct listing *listing, const struct part *part, uint64_t total)
{
	listing->part = part;
	listing->code = part->sampled->blob->code;
	listing->decoded_to = 0;
	listing->has_instructions = disassembler_open(&listing->disassembler, part->sampled->blob);
	print_heading(listing, total);
	if (listing->code->line_count)
		list_lines(listing);
	else
		list_ops(listing, 0, 0, listing->code->size);
	if (listing->has_instructions)
		disassembler_close(&listing->disassembler);
}

void print_listing(const struct choice *choice, const struct sources *sources, bool no_inline,
		   size_t limit, uint64_t total)
{
	struct listing listing = { wants_colour(stdout), no_inline, .texts.sources = sources };
	size_t count = jd_min(choice->parts.count, limit);
	uint64_t listed = 0;

	for (size_t i = 0; i < count; i++)
		read_sources(&listing, &choice->parts.items[i]);
	printf("%s: %" PRIu64 " sample%s, %.2f%% of all\n"
	       "A row's share is of the samples under its heading.\n",
	       choice->label, choice->samples, plural(choice->samples),
	       percent(choice->weight, total));
	for (size_t i = 0; i < count && !ferror(stdout); i++) {
		list_part(&listing, &choice->parts.items[i], total);
		listed += choice->parts.items[i].weight;
	}
	if (count < choice->parts.count)
		printf("\nLeft out: %zu compilation%s with %.2f%% of all samples; --all shows them.\n",
		       choice->parts.count - count, plural(choice->parts.count - count),
		       percent(choice->weight - listed, total));
	source_texts_deinit(&listing.texts);
}
