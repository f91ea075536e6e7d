/* The little that `jitdump record` must know about the options that it hands to perf. */
#ifndef RECORD_OPTIONS_H
#define RECORD_OPTIONS_H

#include "commands/record/attach.h"

/* The strings are argv's, which is rearranged to leave our own options out of perf's. */
struct record_options {
	char **perf_options;
	int perf_option_count;
	char **command; /* ends in NULL; NULL when there is none */
	const char *recording;
	const char *pids; /* of -p */
	/* Both are to be released. */
	struct found_runtimes runtimes;
	struct targets targets;
	bool names_processes; /* -p, -t: the command only says for how long */
	bool names_machine;   /* -a, -C, -u */
	bool names_clock;     /* perf refuses a second -k */
	bool names_call_graph, names_rate, names_event, names_buffer, names_compression;
	bool names_other_event;     /* one that does not count time */
	bool leaves_runtimes_alone; /* --runtime none */
	bool wall;
	bool wants_help;
};

extern const char record_help[];

/* Returns 0, or EXIT_USAGE once it has said why. */
int parse_record_options(int argc, char **argv, struct record_options *options);

/* Where the injected copy of a recording goes. The caller frees it. */
char *injected_path(const char *recording);

#endif
