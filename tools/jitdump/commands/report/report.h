/* The forms of a report. */
#ifndef COMMANDS_REPORT_REPORT_H
#define COMMANDS_REPORT_REPORT_H

#include "analysis/profile/totals.h"
#include "analysis/render/table.h"
#include "replay/activities.h"

struct report_view {
	enum jd_grouping grouping;
	enum { NO_HISTORY, OF_EVENTS, OF_COMPILATIONS } history; /* in place of the grouping */
	bool is_tree;
	uint32_t callee; /* the tree is of this function's callers, unless it is JD_NONE */
	bool sorts_by_total, gives_hints;
	bool hints_name_no_options;
	bool has_only_guest_rows; /* "[gc]" and the like are left out */
	uint64_t top;             /* the most rows to print; 0 is all */
	double lowest_share;      /* of a row's total, from 0 to 1 */
	const char *hint;         /* how to see the other rows; NULL says nothing of them */
	struct jd_terminal terminal;
	FILE *out;
};

/* The words of --by. */
extern const char *const grouping_names[JD_BY_PROCESS + 1];

void print_rows(const struct jd_profile *profile, const struct report_view *view);

/* A row's name with --by module, thread or process. */
const char *name_of_row(const struct jd_profile *profile, enum jd_grouping grouping,
			const struct jd_row_key *key);

/* Events that are alike, the commonest first. The caller frees them. */
struct event_row {
	uint32_t kind, reason, function, file, line; /* function is JD_NONE if it is unknown */
	uint64_t count;
};
struct event_row *count_events(const struct jd_profile *profile, size_t *count);

/* A function's together and by time; the function with the most time in its blobs first. Likewise.
 */
struct jd_profile_compilation *order_compilations(const struct jd_profile *profile, size_t *count);

void print_history(const struct jd_profile *profile, const struct report_view *view);

/* A line for each of the hottest functions that keeps being deoptimised, or stays in a low tier. */
void print_hints(const struct jd_profile *profile, const struct report_view *view);

/* Every row, with whole names and paths, to standard output. */
void print_json_report(const struct jd_profile *profile, const struct activities *activities,
		       const struct report_view *view);

void print_report(const struct jd_profile *profile, const struct activities *activities,
		  const struct report_view *view);

/* The guest's functions, and then all. It leaves only the guest's part of the profile. */
void print_overview(struct jd_profile *profile, const struct activities *activities,
		    const struct report_view *view);

/* For `record`: where the time went and the top five, on standard error. */
void print_top_five(const char *recording);

#endif
