/* A program to run: its arguments, and what it gets on top of our environment. */
#ifndef RECORD_LAUNCH_H
#define RECORD_LAUNCH_H

#include "support/memory.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* It owns its strings. Zeroed is empty. */
struct launch {
	ARRAY(char *) arguments;
	ARRAY(char *) variables; /* NAME=VALUE */
	bool is_silent;          /* it gets /dev/null for input and output */
};

/* The list ends in NULL. */
void launch_add(struct launch *launch, char *const *arguments);
#define LAUNCH_ADD(launch, ...) launch_add(launch, (char *const[]){ __VA_ARGS__, NULL })

/* Right after the program's name. */
void launch_add_first(struct launch *launch, const char *argument);

/* The value that the program would see, or NULL. */
const char *launch_get(const struct launch *launch, const char *name);
void launch_set(struct launch *launch, const char *name, const char *value);
void launch_deinit(struct launch *launch);

/* Looks along PATH, as exec would. The caller frees the path. NULL comes with errno. */
char *find_program(const char *name);

/* Says why, and returns the exit status that a shell would give. */
int cannot_run(const char *name, int error);

/* For a child, after fork(). */
_Noreturn void launch_exec(struct launch *launch);

/* Waits for its end, and tells whether it succeeded. */
bool launch_run(struct launch *launch);

#endif
