/* The runtimes that we know by name, and what makes each describe its code to perf. */
#ifndef RUNTIMES_RUNTIMES_H
#define RUNTIMES_RUNTIMES_H

#include "base/base.h"

/* How a switch reaches the runtime. All but the last reach a wrapper's children too. */
enum route {
	ROUTE_VARIABLE, /* the variable's whole value */
	ROUTE_OPTIONS,  /* goes before the options in the variable, so that those win */
	ROUTE_LUA,      /* runs before the code, or the @file, in the variable */
	ROUTE_PHP_INI,  /* a line of a file in a folder that is added to the variable */
	ROUTE_ARGUMENT, /* the runtime's first argument */
};

/* Every list ends in NULL, or in a zeroed item. */
struct runtime_switch {
	enum route route;
	const char *variable;
	const char *text; /* "%s" is the adapter's path if it has one, else the run's folder */
	const char *key;  /* if the variable or an argument holds this, the user has chosen */
	enum { ALWAYS, WITH_ADAPTER, WITHOUT_ADAPTER } when;
	/* The switch is left out if the runtime fails with it and these arguments. */
	const char *const *probe;
};

struct runtime {
	const char *name;            /* for --runtime */
	const char *const *programs; /* that are the runtime itself; the first is the usual one */
	const char *const *others;   /* commands that start it, and its processes' names */
	const struct runtime_switch *switches;
	const char *adapter;         /* our file for it, relative to the command */
	const char *adapter_folder;  /* where `make install` was told to put that, likewise */
	const char *litters_without; /* the option that keeps files out of its working folder */
	const char *call_graph;      /* for perf, if frame pointers would show nothing of it */
	const char *advice;          /* what to switch on by hand */
};

extern const struct runtime runtimes[];

/* By the name of a runtime, a command or a process; folders and versions are ignored. Or NULL. */
const struct runtime *find_runtime(const char *name);

/* Whether this command is the runtime itself, and so takes its arguments. */
bool is_runtime_program(const struct runtime *runtime, const char *command);

#endif
