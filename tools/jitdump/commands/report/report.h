/* The two forms of a report. Both go to standard output. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "analysis/profile/totals.h"
#include "analysis/render/table.h"

struct report_view {
	enum jd_grouping grouping;
	bool is_tree;
	uint64_t top;        /* the most rows to print; 0 is all */
	double lowest_share; /* of a row's total, from 0 to 1 */
	struct jd_terminal terminal;
};

/* The words of --by. */
extern const char *const grouping_names[JD_BY_OPCODE + 1];

void print_report(const struct jd_profile *profile, const struct report_view *view);

/* Every row, with whole names and paths. */
void print_json_report(const struct jd_profile *profile, const struct report_view *view);

#endif
