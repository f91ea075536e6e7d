/* Which samples of a recording a question is about. It may be an injected one. */
#ifndef REPLAY_QUERY_H
#define REPLAY_QUERY_H

#include "replay/machine.h"

/* Zero is the default for all but input.path. */
struct query {
	struct input_options input;
	ARRAY(const char *) processes, threads; /* each an id or a name */
	const char *event;
	bool no_inline;
};

/* A subcommand's own long options count from OPTION_AFTER_QUERY. */
enum { OPTION_NO_INLINE_FRAMES = OPTION_OWN, OPTION_AFTER_QUERY };

#define QUERY_SHORT_OPTIONS INPUT_SHORT_OPTIONS "p:t:e:"
/* clang-format off */
#define QUERY_LONG_OPTIONS INPUT_LONG_OPTIONS, \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "tid", required_argument, NULL, 't' }, \
	{ "event", required_argument, NULL, 'e' }, \
	{ "no-inline", no_argument, NULL, OPTION_NO_INLINE_FRAMES }
/* clang-format on */
#define QUERY_HELP                                                                        \
	INPUT_HELP                                                                        \
	"  -p, --pid LIST     only these processes, by id or name\n"                      \
	"  -t, --tid LIST     only these threads, by id or name\n"                        \
	"  -e, --event NAME   the event, if several were recorded (default: the first)\n" \
	"      --no-inline    count inlined code as its physical function's\n"

/* As take_input_option(). */
int take_query_option(int option, char **argv, const char *help, struct query *query);
void query_deinit(struct query *query);

/*
 * Opens the machine and gives the sink the samples that were asked for. *event is the index of
 * their attribute. Warns of uncertain names, and of a recording with no JIT code. False, having
 * said why, also if there is no such sample. Close the machine whatever the result.
 */
bool run_query(const struct query *query, struct machine *machine, const struct sink *sink,
	       uint32_t *event);

#endif
