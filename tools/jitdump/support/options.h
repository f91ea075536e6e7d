/* What every subcommand that reads a recording lets the user say about it. */
#ifndef SUPPORT_OPTIONS_H
#define SUPPORT_OPTIONS_H

#include "support/memory.h"

#include <getopt.h>

#define DEFAULT_RECORDING "perf.data"

struct input_options {
	const char *path;
	ARRAY(const char *) search;
	bool force; /* read dumps and maps that another user owns */
};

/* A subcommand's own long options count from OPTION_OWN. */
enum { OPTION_SEARCH = 256, OPTION_OWN };

#define INPUT_SHORT_OPTIONS ":i:fvh"
/* clang-format off */
#define INPUT_LONG_OPTIONS \
	{ "input", required_argument, NULL, 'i' }, \
	{ "search", required_argument, NULL, OPTION_SEARCH }, \
	{ "force", no_argument, NULL, 'f' }, \
	{ "verbose", no_argument, NULL, 'v' }, \
	{ "help", no_argument, NULL, 'h' }
/* clang-format on */
#define INPUT_HELP                                                                      \
	"  -i, --input FILE   the recording (default perf.data); - is standard input\n" \
	"      --search DIR   also look here for dumps and maps; may be repeated\n"     \
	"  -f, --force        read dumps and maps that another user owns\n"             \
	"  -v, --verbose      name every file that is read\n"

/*
 * Takes any result of getopt_long() that the subcommand does not know. Returns -1 to go on, or the
 * exit status: after --help, and after wrong usage.
 */
int take_input_option(int option, char **argv, const char *help, struct input_options *options);

#endif
