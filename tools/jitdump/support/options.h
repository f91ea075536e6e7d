/* Command lines. One table of a subcommand's options gives both its parser and its --help. */
#ifndef SUPPORT_OPTIONS_H
#define SUPPORT_OPTIONS_H

#include "support/memory.h"

#include <getopt.h>

#define DEFAULT_RECORDING "perf.data"

typedef ARRAY(const char *) word_list;

struct option_row {
	char letter; /* 0 for none */
	const char *name;
	const char *value; /* what --help calls it; NULL if the option takes none */
	/* Stores the value in target. Returns NULL, or what the option takes instead. */
	const char *(*take)(char *value, void *target);
	void *target;
	const char *help;
};

/* For the targets bool, const char * and word_list. take_list splits the value at commas. */
const char *take_flag(char *value, void *target);
const char *take_text(char *value, void *target);
const char *take_list(char *value, void *target);
const char *take_search_path(char *value, void *target);
const char *take_regex(char *value, void *target); /* checks it, and keeps its text */
const char *take_share(char *value, void *target); /* a percentage, into a double from 0 to 1 */
const char *take_count(char *value, void *target); /* into an int64_t */

struct usage {
	const char *introduction, *examples; /* before and after the options */
	const struct option_row *rows;       /* ends in a zeroed one */
	const char *no_operands;             /* advice for one who gives any; NULL allows them */
};

#define OPTIONS(...) ((const struct option_row[]){ __VA_ARGS__, { 0 } })

/* Returns -1 to go on with the operands from optind, or else the exit status. */
int parse_options(int argc, char **argv, const struct usage *usage);

/* What every subcommand that reads a recording lets the user say about it. */
struct input_options {
	const char *path;
	word_list search;
	bool force; /* read dumps and maps that another user owns */
};

/* clang-format off */
#define INPUT_OPTIONS(input) \
	{ 'i', "input", "FILE", take_text, &(input)->path, "the recording (default perf.data); - is standard input" }, \
	SEARCH_OPTIONS(input)
#define SEARCH_OPTIONS(input) \
	{ 0, "search", "DIR", take_search_path, &(input)->search, "also look here for dumps, maps and native files; may be repeated" }, \
	{ 'f', "force", NULL, take_flag, &(input)->force, "read dumps and maps that another user owns" }, \
	{ 'v', "verbose", NULL, take_flag, &be_verbose, "name every file that is read" }
/* clang-format on */

#endif
