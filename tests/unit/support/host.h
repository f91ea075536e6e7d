/* What a black-box test needs to play the JIT's process: a folder, children, files and stderr. */
#ifndef TESTS_HOST_H
#define TESTS_HOST_H

#include "suite.h"

#include <stddef.h>
#include <sys/types.h>

#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/*
 * ck_assert() writes to a file even when it passes. These don't, so they suit hot loops,
 * threads, and processes whose descriptors or limits are under test.
 */
#define require(condition) \
	((condition) ? (void)0 : fail_requirement(__FILE__, __LINE__, #condition))
#define require_equal(actual, expected) \
	compare_numbers(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
_Noreturn void fail_requirement(const char *file, int line, const char *text);
void compare_numbers(const char *file, int line, const char *text, long long actual,
		     long long expected);

/* Runs each test inside an empty folder, which is removed, with the map, if the test passes. */
void use_scratch_folder(TCase *tests);

/* Unlike a bare skip_test(), this leaves no scratch folder behind. */
void skip_unless_root(const char *reason);

/* words with dir= naming the current folder. Valid until the next call. */
const char *here(const char *words);

/* Sets $JITDUMP to here(words). */
void set_jitdump(const char *words);

/* Each result is valid until the next call of the same function. */
const char *map_of(pid_t pid);
const char *dump_of(pid_t pid);    /* under the current folder; NULL if there is none */
const char *listing_of(pid_t pid); /* likewise */

size_t count_paths(const char *pattern);
size_t size_of_file(const char *path);
void append_to_file(const char *path, const char *text);

/* NUL-terminated, and kept until the process ends. size may be NULL. */
char *contents_of(const char *path, size_t *size);

/* Sends descriptor 2 to the file "stderr". */
void capture_stderr(void);

/* Requires that many lines there, all of them the library's, and returns the text. */
const char *require_messages(int count);

/* The child calls exit(0) after body(argument). Its map goes with the scratch folder. */
pid_t start_child(void (*body)(int), int argument);
void finish_child(pid_t pid);
pid_t run_child(void (*body)(int), int argument);

/* Long enough for the library's next call to check its descriptors and limits again. */
void pause_between_bursts(void);

#endif
