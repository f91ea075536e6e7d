/* Which runtimes a command will start, as far as its arguments and its scripts tell. */
#ifndef COMMANDS_RECORD_DETECT_H
#define COMMANDS_RECORD_DETECT_H

#include "runtimes/runtimes.h"
#include "support/memory.h"

struct found_runtime {
	const struct runtime *runtime;
	char *command; /* the word that named it: its program, or a tool that starts it */
};

struct found_runtimes {
	ARRAY(struct found_runtime) list;
	bool may_start_others; /* the command is not itself a runtime */
};

void detect_runtimes(char *const *command, struct found_runtimes *found);
void add_runtime(struct found_runtimes *found, const struct runtime *runtime, const char *command);
bool has_runtime(const struct found_runtimes *found, const struct runtime *runtime);
void found_runtimes_deinit(struct found_runtimes *found);

/* The text of a small regular file, or NULL. The caller frees it. */
char *read_script(const char *path);

#endif
