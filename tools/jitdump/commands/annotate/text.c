/* Listings for people. */
#include "commands/annotate/listing.h"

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

struct page {
	const struct listing_view *view;
	const struct listing *listing;
	bool has_colour;
};

static void set_style(const struct page *page, const char *style)
{
	if (page->has_colour)
		fputs(style, stdout);
}

static void put_text(const char *text)
{
	char *clean = printable(text, MAX_TEXT);

	fputs(clean, stdout);
	free(clean);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void begin_line(const struct page *page, unsigned level, uint64_t weight)
{
	printf("%*s", (int)level * LEVEL_INDENT, "");
	if (!weight) {
		printf("%*s  ", SHARE_WIDTH, "");
		return;
	}

	double share = percent(weight, page->listing->part->weight);

	set_style(page, share >= HOT_PERCENT ? RED : share >= WARM_PERCENT ? GREEN : "");
	printf("%*.2f%%  ", SHARE_WIDTH - 1, share);
	set_style(page, PLAIN);
}

static void end_line(const struct page *page)
{
	set_style(page, PLAIN);
	putchar('\n');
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

static void put_inline_chain(const struct page *page, struct jd_position position)
{
	const struct jd_code *code = page->listing->blob->code;

	set_style(page, DIM);
	fputs("  [", stdout);
	put_text(jd_frame_function(code, position.frame).name);
	for (int depth = 0; depth < MAX_CHAIN && jd_position_to_caller(code, &position); depth++) {
		fputs(depth ? ", in " : " inlined in ", stdout);
		put_text(jd_frame_function(code, position.frame).name);
		fputs(" at ", stdout);
		put_place(position);
	}
	fputs(position.frame ? ", ...]" : "]", stdout);
}

static void put_source(const struct page *page, const struct row *row)
{
	set_style(page, BOLD);
	put_place(row->position);
	if (row->position.column)
		printf(":%u", row->position.column);
	printf("%s%s", row->text[0] ? "  " : "", row->text);
	set_style(page, PLAIN);
	if (row->position.frame && !page->view->no_inline)
		put_inline_chain(page, row->position);
}

static void put_code(const struct page *page, const struct row *row)
{
	printf(row->text[0] ? "+0x%-5x %s" : "+0x%x%s", row->start, row->text);
	set_style(page, DIM);
	if (row->target && !strstr(row->text, row->target))
		printf("  [%s]", row->target);
	if (row->is_patched)
		fputs("  [patched]", stdout);
}

static void print_row(const struct page *page, const struct row *row)
{
	begin_line(page, row->level, row->weight);
	if (row->kind == ROW_LINE) {
		put_source(page, row);
	} else if (row->kind == ROW_OP) {
		set_style(page, CYAN);
		fputs(row->text[0] ? row->text : "(no op)", stdout);
		if (row->bytecode_offset != JD_NONE)
			printf("  [bytecode %u]", row->bytecode_offset);
	} else if (row->kind == ROW_LABEL) {
		printf("%s:", row->text);
	} else {
		put_code(page, row);
	}
	end_line(page);
}

/* Returns the row after the stretch. */
static size_t print_fold(const struct page *page, const bool *is_folded, size_t index)
{
	const char *first_label = NULL, *last_label = NULL;
	uint64_t weight = 0, count = 0;
	unsigned level = 0;

	for (; is_folded[index]; index++) {
		const struct row *row = &page->listing->rows.items[index];

		level = row->level;
		count += is_code_row(row);
		weight += is_code_row(row) ? row->weight : 0;
		last_label = row->kind == ROW_LABEL ? row->text : last_label;
		first_label = first_label ? first_label : last_label;
	}
	begin_line(page, level, 0);
	set_style(page, DIM);
	printf("... %" PRIu64 " cold row%s", count, plural(count));
	if (weight)
		printf(" with %.2f%%", percent(weight, page->listing->part->weight));
	if (first_label)
		printf(first_label == last_label ? " (%s)" : " (%s to %s)", first_label,
		       last_label);
	end_line(page);
	return index;
}

static void print_heading(const struct page *page, uint64_t total)
{
	const struct part *part = page->listing->part;
	const struct blob *blob = page->listing->blob;

	putchar('\n');
	set_style(page, BOLD);
	printf("== %s%s", part->has_frame[0] ? "" : "inlined in ", blob->symbol);
	end_line(page);
	printf("   %" PRIu64 " sample%s, %.2f%% of all; %u bytes", part->samples,
	       plural(part->samples), percent(part->weight, total), blob->code->size);
	if (source_origin(blob->source, blob->load).main_part != blob->load)
		fputs("; a later part of a split function", stdout);
	if (part->sampled->copies > 1)
		printf("; %u identical compilations", part->sampled->copies);
	if (!blob->code->line_count)
		fputs("; no lines", stdout);
	if (page->listing->no_code)
		printf("; %s", page->listing->no_code);
	fputs("\n\n", stdout);
}

/* Returns whether it folded anything. */
static bool print_listing(const struct page *page, uint64_t total)
{
	const struct listing *listing = page->listing;
	bool *is_folded = page->view->is_full ? NULL : find_folded_rows(listing), has_fold = false;

	print_heading(page, total);
	for (size_t i = 0; i < listing->rows.count && !ferror(stdout);) {
		if (is_folded && is_folded[i]) {
			i = print_fold(page, is_folded, i);
			has_fold = true;
		} else {
			print_row(page, &listing->rows.items[i++]);
		}
	}
	free(is_folded);
	return has_fold;
}

/* All are made first, so that warnings about source files do not land in the middle of one. */
void print_listings(const struct choice *choice, struct hits *hits, const struct listing_view *view)
{
	struct source_texts texts = { .sources = &hits->machine.sources };
	size_t count = jd_min(choice->parts.count, view->limit);
	struct listing *listings = xcalloc(count + 1, sizeof(*listings));
	uint64_t listed = 0;
	bool has_fold = false;

	for (size_t i = 0; i < count; i++)
		listing_init(&listings[i], &choice->parts.items[i], &hits->machine, &texts);
	printf("%s: %" PRIu64 " sample%s, %.2f%% of all\n", choice->label, choice->samples,
	       plural(choice->samples), percent(choice->weight, hits->weight));
	puts(choice->samples
		     ? "A row's share is of the samples under its heading."
		     : "A listing counts the time in the function's own instructions, and there was none.\n"
		       "`jitdump report --guest --by line` adds the time in the runtime that it calls.\n"
		       "Its latest compilation comes first.");
	if (choice->samples && hits->skid.was_corrected)
		puts(SKID_NOTE);
	for (size_t i = 0; i < count; i++) {
		has_fold |= print_listing(
			&(struct page){ view, &listings[i], wants_colour(stdout) }, hits->weight);
		listed += choice->parts.items[i].weight;
		listing_deinit(&listings[i]);
	}
	if (has_fold || count < choice->parts.count)
		putchar('\n');
	if (has_fold)
		puts("--full shows the cold rows too.");
	if (count < choice->parts.count)
		printf("Left out: %zu compilation%s with %.2f%% of all samples; --all shows them.\n",
		       choice->parts.count - count, plural(choice->parts.count - count),
		       percent(choice->weight - listed, hits->weight));
	free(listings);
	source_texts_deinit(&texts);
}
