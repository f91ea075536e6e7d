/* Which samples of a recording a question is about. It may be an injected one. */
#ifndef REPLAY_QUERY_H
#define REPLAY_QUERY_H

#include "replay/event_choice.h"
#include "replay/machine.h"
#include "replay/time_range.h"

/* Zero is the default for all but input.path. */
struct query {
	struct input_options input;
	word_list processes, threads; /* each an id or a name */
	const char *event;
	struct moment from, to;
	bool no_inline;
	bool as_sampled; /* with no correction for skid */

	/* For a whole profile. */
	const char *focus;
	bool guest;
};

/* clang-format off */
#define QUERY_OPTIONS(query) INPUT_OPTIONS(&(query)->input), SELECTION_OPTIONS(query)
#define SELECTION_OPTIONS(query) \
	{ 0, "from", "TIME", take_moment, &(query)->from, "only from this time on: 1.5, 1.5s, 200ms or 50%, since the first sample" }, \
	{ 0, "to", "TIME", take_moment, &(query)->to, "only up to this time" }, \
	{ 'p', "pid", "LIST", take_list, &(query)->processes, "only these processes, by id or name" }, \
	{ 't', "tid", "LIST", take_list, &(query)->threads, "only these threads, by id or name" }, \
	{ 'e', "event", "NAME", take_text, &(query)->event, "the event, if several were recorded (default: the first)" }, \
	{ 0, "no-inline", NULL, take_flag, &(query)->no_inline, "count inlined code as its physical function's" }
#define SKID_OPTION(query) \
	{ 0, "as-sampled", NULL, take_flag, &(query)->as_sampled, "charge ops and instructions where samples landed, not the one before" }
#define PROFILE_OPTIONS(query) \
	{ 0, "guest", NULL, take_flag, &(query)->guest, "only the program's own functions, each with the runtime code that it calls" }, \
	{ 0, "focus", "REGEX", take_regex, &(query)->focus, "only the samples that have a function whose name matches" }
/* clang-format on */

#define SKID_NOTE \
	"This event's samples land late, so each counts for the instruction before; --as-sampled turns that off."

/* What a query came to mean in one recording. */
struct selected {
	struct event_choice event;
	struct time_range times;
};

void query_deinit(struct query *query);

/*
 * Opens the machine and gives the sink the samples that were asked for, each with its weight as its
 * period. Warns of uncertain names, and of a recording with no JIT code. False, having said why,
 * also if there is no such sample. Release the machine and selected->event whatever the result.
 */
bool run_query(const struct query *query, struct machine *machine, const struct sink *sink,
	       struct selected *selected);

#endif
