#include "analysis/render/text.h"
#include "commands/commands.h"
#include "commands/diff/diff.h"
#include "replay/collect.h"
#include "replay/find_function.h"
#include "support/messages.h"
#include "support/staging.h"

#define EXIT_SLOWER 3
#define DEFAULT_TOP 10

struct diff {
	struct query query;
	const char *paths[SIDES], *function;
	int64_t top;
	double fail_above;  /* negative for never */
	const char *output; /* of a page */
	bool as_json, as_page, omits_source;
	struct jd_terminal terminal;

	struct jd_profile profiles[SIDES];
	struct activities activities[SIDES];
	bool is_slower;
};

static const char introduction[] =
	"Usage: jitdump diff [OPTIONS] BEFORE AFTER [FUNCTION]\n\n"
	"Compares each function's own time in two recordings of the same work, and marks as slower\n"
	"or faster what is beyond noise. With FUNCTION, it shows that one tier by tier, and its\n"
	"hottest machine code side by side. With -o, it writes an HTML page that is coloured by change.\n";
static const char examples[] = "  jitdump record -o old.data -- node app.js\n"
			       "  jitdump record -o new.data -- node app.js\n"
			       "  jitdump diff old.data new.data\n"
			       "  jitdump diff old.data new.data -o diff.html\n"
			       "  jitdump diff --guest --fail-above 5 old.data new.data\n";

/* page may be NULL. */
static bool load(struct diff *diff, struct page *page)
{
	const struct jd_profile *before = &diff->profiles[BEFORE], *after = &diff->profiles[AFTER];

	for (enum side side = 0; side < SIDES; side++) {
		diff->query.input.path = diff->paths[side];
		if (page ? !page_collect(page, diff->paths[side], WITH_KERNEL_NAMES,
					 &diff->profiles[side])
			 : !collect_profile(&diff->query, WITH_KERNEL_NAMES, &diff->profiles[side]))
			return false;
		if (diff->profiles[side].lost_samples)
			warning("perf lost samples of %s, so its times are too low",
				diff->paths[side]);
		mark_paging(&diff->profiles[side]);
		diff->activities[side] = count_activities(&diff->profiles[side]);
	}

	const char *first = jd_profile_string(before, before->event),
		   *second = jd_profile_string(after, after->event);
	size_t length = strcspn(first, ":/");

	if (before->is_wall_time != after->is_wall_time)
		return fail("only %s has wall time; to compare time on the CPU, add -e cpu-clock",
			    diff->paths[after->is_wall_time]);
	if (!(before->weight_is_time && after->weight_is_time) &&
	    (length != strcspn(second, ":/") || strncmp(first, second, length) != 0))
		return fail(
			"%s counts %s and %s counts %s, which can't be compared; record both with the same -e",
			diff->paths[BEFORE], first, diff->paths[AFTER], second);
	return true;
}

static void print_heading(const struct diff *diff)
{
	double before = (double)diff->profiles[BEFORE].weight,
	       after = (double)diff->profiles[AFTER].weight;

	for (enum side side = 0; side < SIDES; side++) {
		struct jd_buffer text = { 0 };

		jd_put_text(&text, side == BEFORE ? "Before: " : "After: ");
		jd_put_weight(&text, &diff->profiles[side], diff->profiles[side].weight);
		if (side == AFTER)
			jd_put_format(&text, " (%+.1f%%)", 100 * (after - before) / before);
		jd_put_text(&text, "; ");
		put_activities(&text, &diff->activities[side]);
		must(!jd_finish_paragraph(&text, &diff->terminal, stdout));
	}
	putchar('\n');
}

static void check_limit(struct diff *diff, const struct comparison *comparison,
			const struct change *only)
{
	for (size_t i = 0; i < comparison->count && diff->fail_above >= 0; i++) {
		const struct change *change = &comparison->changes[i];
		double share = self_change(change) / (double)diff->profiles[BEFORE].weight;

		if ((only && change != only) || change->verdict != SLOWER ||
		    share < diff->fail_above)
			continue;
		notice("%s is slower by %.1f%% of the whole time before",
		       change->sides[AFTER]->name, 100 * share);
		diff->is_slower = true;
	}
}

static bool has_fit(const struct comparison *comparison, enum side side, const char *wanted,
		    enum name_fit least)
{
	for (uint32_t id = 0; id < comparison->entries[side].count; id++) {
		if (fit_of_function(comparison->profiles[side],
				    entry_at(comparison, side, id)->function, wanted) >= least)
			return true;
	}
	return false;
}

/* It is looked for in the recording that has the better fit. NULL, having said why. */
static const struct change *find_change(const struct comparison *comparison, const char *wanted)
{
	enum side side = AFTER;

	for (enum name_fit fit = FITS_WHOLE;
	     fit && side == AFTER && !has_fit(comparison, AFTER, wanted, fit); fit--)
		side = has_fit(comparison, BEFORE, wanted, fit) ? BEFORE : AFTER;

	uint32_t function = find_function(comparison->profiles[side], wanted);

	return function == JD_NONE
		       ? NULL
		       : entry_at(comparison, side, comparison->entry_of_function[side][function])
				 ->change;
}

static void keep_guests(struct diff *diff)
{
	for (enum side side = 0; side < SIDES; side++) {
		mark_pauses(&diff->profiles[side]);
		keep_guest(&diff->profiles[side]);
	}
}

/* Text goes to out, unless that is NULL. */
static bool compare(struct diff *diff, bool prints_json, FILE *out)
{
	struct comparison comparison;

	comparison_init(&comparison, &diff->profiles[BEFORE], &diff->profiles[AFTER]);

	const struct change *only =
		diff->function ? find_change(&comparison, diff->function) : NULL;
	bool good = only || !diff->function;

	if (good && prints_json)
		print_json_changes(&comparison, only);
	else if (good && only)
		print_one_change(&comparison, only, &diff->terminal);
	else if (good && out)
		print_changes(&comparison, diff->top, &diff->terminal, out);
	if (only && !prints_json)
		print_listings_side_by_side(&comparison, only, diff->query, diff->paths,
					    &diff->terminal);
	if (good)
		check_limit(diff, &comparison, only);
	comparison_deinit(&comparison);
	return good;
}

/* As in a plain report, the guest's functions come first. --fail-above holds for both tables. */
static void compare_both_ways(struct diff *diff)
{
	char *table = NULL;
	size_t size = 0;
	FILE *later = open_memstream(&table, &size);

	must(later);
	compare(diff, diff->as_json, later);
	must(!fclose(later));
	keep_guests(diff);
	if (!diff->as_json)
		jd_write_wrapped(
			"The program's own functions, each with the runtime code that it calls (--guest):",
			&diff->terminal, stdout);
	compare(diff, false, diff->as_json ? NULL : stdout);
	if (!diff->as_json)
		printf("\nAll functions, each with only its own code:\n%s", table);
	free(table);
}

static bool prefers_guest(const struct diff *diff)
{
	return diff->activities[BEFORE].wants_guest_view ||
	       diff->activities[AFTER].wants_guest_view;
}

static void compare_in_page(struct diff *diff, struct page *page, bool checks_limit)
{
	struct comparison comparison;

	comparison_init(&comparison, &diff->profiles[BEFORE], &diff->profiles[AFTER]);
	add_compared_view(page, &comparison);
	if (checks_limit)
		check_limit(diff, &comparison, NULL);
	comparison_deinit(&comparison);
}

/* --fail-above holds for the views that the text would show. */
static bool write_page(struct diff *diff, struct page *page)
{
	struct jd_output_file file;

	for (enum side side = 0; side < SIDES; side++) {
		if (strcmp(diff->output, "-") != 0 && is_same_file(diff->output, diff->paths[side]))
			return fail("%s is a recording; give -o another name", diff->output);
	}
	if (!staged_open(&file, diff->output, 0666))
		return false;
	if (!load(diff, page)) {
		staged_close(&file);
		return false;
	}
	page_add_recordings(page);
	if (!diff->query.guest)
		compare_in_page(diff, page, true);
	if (page_has_guest(page)) {
		mark_pauses(&diff->profiles[BEFORE]);
		mark_pauses(&diff->profiles[AFTER]);
		page_keep_guest(page);
		compare_in_page(diff, page, diff->query.guest || prefers_guest(diff));
	}
	return page_write(page, &file);
}

static int run_diff_for_page(struct diff *diff)
{
	struct page page;

	page_init(&page, &diff->query, diff->omits_source);

	bool good = write_page(diff, &page);

	page_deinit(&page);
	return !good ? EXIT_FAILURE : diff->is_slower ? EXIT_SLOWER : EXIT_SUCCESS;
}

static int run_diff(struct diff *diff)
{
	if (!load(diff, NULL))
		return EXIT_FAILURE;
	if (!diff->as_json)
		print_heading(diff);
	if (diff->query.guest)
		keep_guests(diff);
	if (prefers_guest(diff) && !diff->query.guest && !diff->function)
		compare_both_ways(diff);
	else if (!compare(diff, diff->as_json, stdout))
		return EXIT_FAILURE;
	return diff->is_slower ? EXIT_SLOWER : EXIT_SUCCESS;
}

static const char *take_format(char *value, void *as_page)
{
	*(bool *)as_page = true;
	return strcmp(value, PAGE_FORMAT) ? PAGE_FORMAT : NULL;
}

static const char *conflict(const struct diff *diff, int operands)
{
	if (operands < 2 || operands > 3)
		return "name two recordings, and then at most one function";
	if (diff->output && !diff->as_page && !is_page_path(diff->output))
		return "-o writes a page; end its name in .html, or give --format html";
	if ((diff->output || diff->as_page) && (diff->as_json || operands == 3))
		return "a page has every function; leave out --json and FUNCTION";
	return NULL;
}

int diff_command(int argc, char **argv)
{
	struct diff diff = { .top = DEFAULT_TOP,
			     .fail_above = -1,
			     .terminal = terminal_of(stdout) };
	const struct option_row *rows =
		OPTIONS(PROFILE_OPTIONS(&diff.query),
			{ 0, "fail-above", "P", take_share, &diff.fail_above,
			  "exit with 3 if a function is slower by P percent of all of BEFORE" },
			{ 0, "top", "N", take_count, &diff.top,
			  "the most functions to show (default 10); 0 is all" },
			{ 0, "json", NULL, take_flag, &diff.as_json, "every row, for programs" },
			{ 'o', "output", "FILE", take_text, &diff.output,
			  "write a page to this .html file" },
			{ 0, "format", "html", take_format, &diff.as_page,
			  "write a page, whatever FILE is called; with no -o, to standard output" },
			NO_SOURCE_OPTION(&diff.omits_source), SKID_OPTION(&diff.query),
			SEARCH_OPTIONS(&diff.query.input), SELECTION_OPTIONS(&diff.query));
	int status =
		parse_options(argc, argv, &(struct usage){ introduction, examples, rows, NULL });

	if (status < 0 && conflict(&diff, argc - optind))
		status = usage_error("diff", "%s", conflict(&diff, argc - optind));
	if (status < 0) {
		diff.paths[BEFORE] = argv[optind];
		diff.paths[AFTER] = argv[optind + 1];
		diff.function = argv[optind + 2];
		diff.output = diff.as_page && !diff.output ? "-" : diff.output;
		status = diff.output ? run_diff_for_page(&diff) : run_diff(&diff);
	}
	for (enum side side = 0; side < SIDES; side++) {
		jd_profile_deinit(&diff.profiles[side]);
		free(diff.activities[side].tiers.items);
	}
	query_deinit(&diff.query);
	return status;
}
