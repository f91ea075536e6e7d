/* Which samples of a recording a question is about. It may be an injected one. */
#ifndef REPLAY_QUERY_H
#define REPLAY_QUERY_H

#include "replay/event_choice.h"
#include "replay/machine.h"

/* Zero is the default for all but input.path. */
struct query {
	struct input_options input;
	word_list processes, threads; /* each an id or a name */
	const char *event;
	bool no_inline;
};

/* clang-format off */
#define QUERY_OPTIONS(query) INPUT_OPTIONS(&(query)->input), \
	{ 'p', "pid", "LIST", take_list, &(query)->processes, "only these processes, by id or name" }, \
	{ 't', "tid", "LIST", take_list, &(query)->threads, "only these threads, by id or name" }, \
	{ 'e', "event", "NAME", take_text, &(query)->event, "the event, if several were recorded (default: the first)" }, \
	{ 0, "no-inline", NULL, take_flag, &(query)->no_inline, "count inlined code as its physical function's" }
/* clang-format on */

void query_deinit(struct query *query);

/*
 * Opens the machine and gives the sink the samples that were asked for, each with its weight as its
 * period. Warns of uncertain names, and of a recording with no JIT code. False, having said why,
 * also if there is no such sample. Release the machine and the event whatever the result.
 */
bool run_query(const struct query *query, struct machine *machine, const struct sink *sink,
	       struct event_choice *event);

#endif
