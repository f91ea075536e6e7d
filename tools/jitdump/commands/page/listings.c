/*
 * The hottest functions' source, ops and instructions. A row has no weight, but the places in its
 * code that were sampled, and each sample has its place. So the page can count any range of time.
 */
#include "commands/annotate/listing.h"
#include "commands/page/page.h"
#include "support/messages.h"

#include <sys/stat.h>

#define MOST_FUNCTIONS 50
#define MOST_COMPILATIONS 3
#define MOST_UNFOLDED_ROWS 300
/* A function this long is shown only around its hot lines. */
#define MOST_LINES 400
#define CONTEXT_LINES 2
#define LONGEST_LINE 200
#define TAB_WIDTH 4

struct wanted_line {
	uint32_t file, line; /* file is an id in the texts' paths */
};

struct lister {
	struct page *page;
	struct printer *json;
	struct hits hits;
	struct source_texts texts;
	struct jd_set wanted_lines;
	bool *is_listed; /* for each hit, by its order */
};

static uint32_t file_id(struct lister *lister, const char *path)
{
	const struct source_text *text = source_text_at(&lister->texts, path);

	return text - lister->texts.files.items;
}

static void want_lines(struct lister *lister, uint32_t file, uint32_t first, uint32_t last)
{
	last = jd_min(last, lister->texts.files.items[file].lines.count);
	for (uint32_t line = first; line <= last && !lister->page->omits_source; line++)
		set_get(&lister->wanted_lines, &(struct wanted_line){ file, line });
}

static void print_hits(struct lister *lister, const struct listing *listing, uint32_t start,
		       uint32_t end)
{
	const struct sampled_code *sampled = listing->part->sampled;

	begin_list(lister->json, "hits");
	for (const struct hit *hit = first_hit_from(sampled, start);
	     hit < sampled->hits_end && hit->offset < end; hit++) {
		if (!listing->part->has_frame[jd_frame_at(listing->blob->code, hit->offset)])
			continue;
		lister->is_listed[hit->order] = true;
		print_element(lister->json, hit->order);
	}
	end_list(lister->json);
}

/* Where the listed function itself is, while code that was inlined into it runs. */
static struct jd_position own_position(const struct listing *listing, struct jd_position position)
{
	for (struct jd_position caller = position;
	     jd_position_to_caller(listing->blob->code, &caller) &&
	     listing->part->has_frame[caller.frame];)
		position = caller;
	return position;
}

static void print_position(struct lister *lister, const char *file_key, const char *line_key,
			   struct jd_position position)
{
	uint32_t file = file_id(lister, position.file);

	print_number(lister->json, file_key, file);
	print_number(lister->json, line_key, position.line);
	if (position.line && !is_minified(&lister->texts, position))
		want_lines(lister, file, position.line - jd_min(position.line - 1, CONTEXT_LINES),
			   position.line + CONTEXT_LINES);
}

static void print_line(struct lister *lister, const struct listing *listing, const struct row *row)
{
	struct jd_position own = own_position(listing, row->position);

	print_position(lister, "file", "line", row->position);
	if (row->position.column) {
		print_number(lister->json, "column", row->position.column);
		print_text(lister->json, "text", lister->page->omits_source ? "" : row->text);
		lister->page->has_source |= !lister->page->omits_source;
	}
	if (own.frame == row->position.frame || lister->page->query->no_inline)
		return;
	print_text(lister->json, "inlined",
		   jd_frame_function(listing->blob->code, row->position.frame).name);
	print_position(lister, "callFile", "callLine", own);
}

static void print_row(struct lister *lister, const struct listing *listing, const struct row *row)
{
	struct printer *json = lister->json;

	begin_row(json);
	print_text(json, "kind",
		   row->kind == ROW_LINE    ? "line"
		   : row->kind == ROW_OP    ? "op"
		   : row->kind == ROW_LABEL ? "label"
					    : "code");
	if (row->kind == ROW_LINE)
		print_line(lister, listing, row);
	else
		print_text(json, "text", row->text);
	if (row->kind == ROW_OP && row->bytecode_offset != JD_NONE)
		print_number(json, "bytecode", row->bytecode_offset);
	if (is_code_row(row))
		print_number(json, "offset", row->start);
	if (row->target && !strstr(row->text, row->target))
		print_text(json, "target", row->target);
	if (row->is_patched)
		print_boolean(json, "isPatched", true);
	if (row->weight)
		print_hits(lister, listing, row->start, row->end);
	end_item(json);
}

/* A cold stretch is one row, after those of its lines and ops that have samples. Returns the row
 * after it. */
static size_t print_fold(struct lister *lister, const struct listing *listing,
			 const bool *is_folded, size_t index)
{
	uint32_t start = 0, end = 0, count = 0;

	for (; is_folded[index]; index++) {
		const struct row *row = &listing->rows.items[index];

		if (is_code_row(row)) {
			start = count++ ? start : row->start;
			end = row->end;
		} else if (row->weight) {
			print_row(lister, listing, row);
		}
	}
	begin_row(lister->json);
	print_text(lister->json, "kind", "fold");
	print_number(lister->json, "count", count);
	print_hits(lister, listing, start, end);
	end_item(lister->json);
	return index;
}

/* From the function's first line to the last that has code. */
static void print_extent(struct lister *lister, const struct listing *listing, const char *file,
			 uint32_t first)
{
	uint32_t last = 0;

	FOR_EACH(row, listing->rows) {
		if (row->kind != ROW_LINE)
			continue;

		struct jd_position own = own_position(listing, row->position);

		if (row->position.column)
			return;
		if (own.line && !strcmp(own.file, file)) {
			first = first ? jd_min(first, own.line) : own.line;
			last = jd_max(last, own.line);
		}
	}
	if (!last || last - first > MOST_LINES)
		return;
	print_number(lister->json, "file", file_id(lister, file));
	print_number(lister->json, "firstLine", first);
	print_number(lister->json, "lastLine", last);
	want_lines(lister, file_id(lister, file), first, last + 1);
}

static void print_part(struct lister *lister, const struct part *part)
{
	const struct jd_code *code = part->sampled->blob->code;
	struct printer *json = lister->json;
	struct listing listing;
	uint32_t own = 0;

	while (!part->has_frame[own])
		own++;
	listing_init(&listing, part, &lister->hits.machine, &lister->texts);

	bool *is_folded =
		listing.rows.count > MOST_UNFOLDED_ROWS ? find_folded_rows(&listing) : NULL;

	begin_row(json);
	print_text(json, "tier", code->function.tier);
	print_number(json, "bytes", code->size);
	print_number(json, "copies", part->sampled->copies);
	if (own)
		print_text(json, "inlinedIn", code->function.name);
	if (listing.no_code)
		print_text(json, "noCode", listing.no_code);
	print_extent(lister, &listing, jd_frame_function(code, own).file,
		     jd_frame_function(code, own).line);
	print_hits(lister, &listing, 0, code->size);
	begin_list(json, "rows");
	for (size_t i = 0; i < listing.rows.count;) {
		if (is_folded && is_folded[i])
			i = print_fold(lister, &listing, is_folded, i);
		else
			print_row(lister, &listing, &listing.rows.items[i++]);
	}
	end_list(json);
	end_item(json);
	free(is_folded);
	listing_deinit(&listing);
}

static bool print_function(struct lister *lister, const struct jd_profile *profile,
			   const struct page_candidate *candidate)
{
	struct choice choice = { 0 };

	choose_profiled_function(&lister->hits, lister->page->query, profile, candidate->function,
				 &choice);

	size_t count = choice.parts.count;

	if (count) {
		begin_row(lister->json);
		print_number(lister->json, "fn", candidate->id);
		print_number(lister->json, "partCount", count);
		begin_list(lister->json, "parts");
		for (size_t i = 0; i < jd_min(count, MOST_COMPILATIONS); i++)
			print_part(lister, &choice.parts.items[i]);
		end_list(lister->json);
		end_item(lister->json);
	}
	choice_deinit(&choice);
	return count;
}

static void print_functions(struct lister *lister, struct page_recording *recording)
{
	struct jd_set tried = JD_SET(uint32_t, uint32_t);
	size_t listed = 0;

	if (recording->candidates.count)
		qsort(recording->candidates.items, recording->candidates.count,
		      sizeof(struct page_candidate), jd_compare_first_u64);
	begin_list(lister->json, "functions");
	for (size_t i = recording->candidates.count; i-- && listed < MOST_FUNCTIONS;) {
		const struct page_candidate *candidate = &recording->candidates.items[i];
		uint32_t known = tried.count;

		if (must_id(jd_set_add(&tried, &candidate->id)) == known)
			listed += print_function(lister, recording->profile, candidate);
	}
	end_list(lister->json);
	jd_set_deinit(&tried);
}

static void print_source_line(struct printer *json, struct wanted_line wanted, const char *line)
{
	struct jd_buffer text = { 0 };

	for (; *line == '\t' && text.size < LONGEST_LINE; line++)
		jd_put_format(&text, "%*s", TAB_WIDTH, "");
	jd_put_printable(&text, line, strlen(line), LONGEST_LINE);
	begin_row(json);
	print_number(json, "file", wanted.file);
	print_number(json, "line", wanted.line);
	print_text(json, "text", string_of(&text));
	end_item(json);
	jd_buffer_deinit(&text);
}

static void print_sources(struct lister *lister)
{
	struct printer *json = lister->json;

	begin_list(json, "files");
	for (uint32_t id = 0; id < lister->texts.files.count; id++) {
		begin_row(json);
		print_text(json, "name", lbasename(jd_string(&lister->texts.paths, id)));
		print_text(json, "problem", lister->texts.files.items[id].problem);
		print_boolean(json, "isNewer", lister->texts.files.items[id].is_newer);
		end_item(json);
	}
	end_list(json);
	begin_list(json, "lines");
	for (uint32_t id = 0; id < lister->wanted_lines.count; id++) {
		struct wanted_line wanted =
			*(struct wanted_line *)jd_set_item(&lister->wanted_lines, id);

		print_source_line(
			json, wanted,
			lister->texts.files.items[wanted.file].lines.items[wanted.line - 1]);
	}
	end_list(json);
	lister->page->has_source |= lister->wanted_lines.count > 0;
}

static void print_places(const struct lister *lister, const struct page_recording *recording)
{
	begin_list(lister->json, "hit");
	FOR_EACH(sample, recording->samples) {
		uint32_t number = original_of(recording, sample)->number;
		uint32_t order = number == JD_NONE ? 0 : lister->hits.of_sample.items[number];

		print_element(lister->json, lister->is_listed[order] ? order : 0);
	}
	end_list(lister->json);
}

static void print_code(struct lister *lister, struct page_recording *recording)
{
	lister->texts.sources = &lister->hits.machine.sources;
	lister->is_listed = xcalloc(lister->hits.in_blobs.count + 1, sizeof(bool));
	print_boolean(lister->json, "isSkidCorrected", lister->hits.skid.was_corrected);
	print_functions(lister, recording);
	print_sources(lister);
	print_places(lister, recording);
	free(lister->is_listed);
	source_texts_deinit(&lister->texts);
	jd_set_deinit(&lister->wanted_lines);
}

/* The recording's faults have been told, and the page itself tells those of source files. */
void print_page_listings(struct page *page, struct page_recording *recording)
{
	struct lister lister = { page, &page->json,
				 .wanted_lines = JD_SET(struct wanted_line, struct wanted_line) };
	struct query query = *page->query;
	struct stat file;

	query.input.path = recording->path;
	begin_row(lister.json);
	if (!strcmp(recording->path, "-") || stat(recording->path, &file) ||
	    !S_ISREG(file.st_mode)) {
		print_text(lister.json, "problem",
			   "the recording came through a pipe, which can't be read twice");
		end_item(lister.json);
		return;
	}
	be_silent = true;
	if (collect_hits(&query, true, &lister.hits) &&
	    lister.hits.of_sample.count == recording->profile->numbered_samples)
		print_code(&lister, recording);
	else
		print_text(lister.json, "problem", "the recording changed while it was being read");
	hits_deinit(&lister.hits);
	be_silent = false;
	end_item(lister.json);
}
