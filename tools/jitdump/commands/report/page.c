/* What a report for people consists of. */
#include "analysis/profile/guest.h"
#include "analysis/render/text.h"
#include "commands/report/report.h"
#include "replay/collect.h"
#include "support/messages.h"

/* Two tables share a screen. */
#define TOP_OF_OVERVIEW 10
#define LOWEST_WAIT_SHARE 0.02
#define LOWEST_WAIT_SHARE_OF_RECORD 0.1

static void print_activities(const struct activities *activities, const struct report_view *view)
{
	struct jd_buffer text = { 0 };

	jd_put_text(&text, "Where time went: ");
	put_activities(&text, activities);
	must(!jd_finish_paragraph(&text, &view->terminal, view->out));
}

static void print_heading(const struct jd_profile *profile, const struct activities *activities,
			  const struct report_view *view)
{
	must(!jd_write_summary(profile, &view->terminal, view->out));
	if (view->grouping != JD_BY_TIER)
		print_activities(activities, view);
	if (profile->is_skid_corrected)
		jd_write_wrapped(SKID_NOTE, &view->terminal, view->out);
	if (view->gives_hints)
		print_hints(profile, view);
	fputc('\n', view->out);
}

void print_report(const struct jd_profile *profile, const struct activities *activities,
		  const struct report_view *view)
{
	print_heading(profile, activities, view);
	if (view->history)
		print_history(profile, view);
	else if (view->is_tree)
		must(!jd_write_caller_tree(profile, view->callee, &view->terminal,
					   view->lowest_share, view->out));
	else if (view->grouping == JD_BY_TIER)
		must(!jd_write_tier_table(profile, view->sorts_by_total, &view->terminal,
					  view->lowest_share, view->out));
	else
		print_rows(profile, view);
}

static void print_waits(const struct jd_profile *profile, const struct report_view *view,
			double lowest_share)
{
	for (uint32_t id = 0; id < profile->stacks.count; id++) {
		const struct jd_profile_frame *frame = jd_stack_frame(profile, id);

		if (frame->role != JD_ROLE_OFF_CPU || jd_stack_caller(profile, id) == JD_NONE)
			continue;
		jd_write_wrapped("Where threads waited (--guest --callers '" JD_OFF_CPU_NAME "'):",
				 &view->terminal, view->out);
		must(!jd_write_caller_tree(profile, frame->function, &view->terminal, lowest_share,
					   view->out));
		fputc('\n', view->out);
		return;
	}
}

void print_overview(struct jd_profile *profile, const struct activities *activities,
		    const struct report_view *view)
{
	struct report_view all = *view, guest = *view;
	char *table = NULL;
	size_t size = 0;

	print_heading(profile, activities, view);
	/* The second table is made first, while the profile still has every frame. */
	must((all.out = open_memstream(&table, &size)));
	all.top = view->top ? jd_min(view->top, TOP_OF_OVERVIEW) : 0;
	print_rows(profile, &all);
	must(!fclose(all.out));

	keep_guest(profile);
	print_waits(profile, view, LOWEST_WAIT_SHARE);
	guest.has_only_guest_rows = true;
	jd_write_wrapped(
		"The program's own functions, each with the runtime code that it calls (--guest):",
		&view->terminal, view->out);
	print_rows(profile, &guest);
	fputc('\n', view->out);
	jd_write_wrapped("All functions, each with only its own code:", &view->terminal, view->out);
	fputs(table, view->out);
	free(table);
}

void print_top_five(const char *recording)
{
	struct report_view view = { .top = 5, .terminal = terminal_of(stderr), .out = stderr };
	struct jd_profile profile;

	be_silent = true;
	if (collect_profile(&(struct query){ .input.path = recording },
			    NO_NATIVE_DWARF | NO_KERNEL_NAMES, &profile)) {
		struct activities activities = count_activities(&profile);

		view.has_only_guest_rows = activities.wants_guest_view;
		if (activities.wants_guest_view)
			keep_guest(&profile);
		fputc('\n', stderr);
		print_activities(&activities, &view);
		print_waits(&profile, &view, LOWEST_WAIT_SHARE_OF_RECORD);
		print_rows(&profile, &view);
		fputc('\n', stderr);
		free(activities.tiers.items);
	}
	be_silent = false;
	jd_profile_deinit(&profile);
}
