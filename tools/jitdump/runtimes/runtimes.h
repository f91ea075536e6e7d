/*
 * What we know of each runtime: the switches that make it describe its code, how it spells names,
 * and its quirks. Each has a file in this folder, and a line in the list in runtimes.c.
 */
#ifndef RUNTIMES_RUNTIMES_H
#define RUNTIMES_RUNTIMES_H

#include "analysis/symbols/frame.h"
#include "base/base.h"
#include "format/records.h"
#include "runtimes/symbol_text.h"

/* How a switch reaches the runtime. All but the last reach a wrapper's children too. */
enum route {
	ROUTE_VARIABLE, /* the variable's whole value */
	ROUTE_OPTIONS,  /* goes before the options in the variable, so that those win */
	ROUTE_COMMAS,   /* the same, in a list that has commas between its items */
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
	enum {
		ALWAYS,
		WITH_ADAPTER,
		WITHOUT_ADAPTER,
		IN_WRITABLE_FOLDER,
		IN_READ_ONLY_FOLDER
	} when;
	/* The switch is left out if the runtime fails with it and these arguments. */
	const char *const *probe;
	/* It is left out if the command mentions one of `unless`, or none of `only_with`. */
	const char *const *unless, *const *only_with;
	const char *effect; /* how it changes the way that the program runs, for the user to know */
	/* It may be set on the mere chance that a command starts this runtime, */
	bool is_harmless;
	const char *const *harmful_with; /* unless the command mentions one of these */
};

/* Files that a runtime leaves in its working folder: its dump, and logs beside it. */
struct stray_files {
	const char *unless_option;      /* with this, the user has said where they go */
	const char *dump_pattern;       /* for its name, if its header bears no signature */
	const char *log_pattern;        /* for fnmatch(); "%s" is the pid */
	const char *const *log_starts;  /* a log with other lines is one that the user asked for */
	const char *const *log_options; /* and so is that of a command with one of these */
};

/* The first rule whose pattern matches, as by fnmatch(), holds. */
struct role_rule {
	const char *pattern;
	enum jd_role role;
};

/* Which of a process's work is the guest program's, and which the runtime's. */
struct roles {
	/* For functions in its own files. A pattern with a C++ namespace holds in any file. */
	const struct role_rule *native;
	const struct role_rule *jit; /* for "Tier: name"; with no rule, the tier decides */
	const struct role_rule *threads;
	/* Patterns for "innermost;caller;...;", the guest functions of a thread that waits for
	 * work. */
	const char *const *idle_stacks;
};

/* What a walk must know of a runtime's frames, beyond its unwind rules and its frame pointers. */
struct frame_quirks {
	/* Whether a builtin may be running with no frame, given the word below the frame pointer.
	 */
	bool (*may_lack_frame)(uint64_t word);
	/* It makes frames that "return" to a builtin's first byte, which is a multiple of this. */
	uint32_t resume_alignment;
	bool calls_guest_code;     /* it never jumps there with a frame already built */
	bool has_native_builtins;  /* generated code in its own file, with no rules */
	bool has_incomplete_rules; /* its dump's rules miss some ways out of a function */
};

struct runtime {
	const char *name;            /* for --runtime */
	const char *const *programs; /* that are the runtime itself; the first is the usual one */
	const char *const *others;   /* commands that start it, and its processes' names */

	const char *const *libraries; /* patterns for the names of its own shared libraries */
	const char *const *main_thread_names; /* that it may give itself */

	bool is_library; /* any program may use it, and so its harmless switches are always set */
	const struct runtime_switch *switches; /* NULL if we have only advice */
	const char *const *adapter_conflicts;  /* options with which it would refuse the adapter */
	const char *adapter;                   /* our file for it, relative to the command */
	const char *adapter_folder; /* where `make install` was told to put that, likewise */
	unsigned stack_dump_size;   /* for perf, if frame pointers don't give its stacks */
	enum {
		NO_ATTACH,
		ATTACH_HOTSPOT,
		ATTACH_DOTNET
	} attach;           /* how to turn a running one's dump on */
	const char *advice; /* what to switch on by hand */
	/* With no switches: a command that mentions one of these has followed the advice. */
	const char *const *advised_options;

	const struct spelling *spellings; /* the first that fits holds */
	char *(*demangle)(
		const char *name); /* allocated, or NULL if it is not mangled in its way */
	/* Whether a line of a map may be only the start of a symbol that has line breaks in it. */
	bool (*symbol_may_continue)(struct text symbol);

	/* Cuts out what differs from one run or edit to the next, such as an address. */
	void (*drop_passing_details)(char *name);
	/* For native code that its dumps list too: appends their name for it, and returns the tier.
	 */
	const char *(*name_builtin)(const char *symbol, struct jd_buffer *name);

	struct roles roles;
	bool only_interprets;      /* while it describes its code */
	const char *root_function; /* a pattern for JIT code with which its stacks begin */
	/* Its JIT code has no frames of its own, and runs in that of this native function. */
	const char *host_function;
	struct frame_quirks frames;

	/* Whether a dump's header, or one of its loads, bears this runtime's signature. */
	bool (*wrote)(const struct jd_dump_header *header, const struct jd_load_record *load);
	bool shifts_lines; /* most of its versions write line addresses that are too high */
	const struct stray_files *stray_files;
};

/* For the runtimes' files. */
#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SWITCHES(...) ((const struct runtime_switch[]){ __VA_ARGS__, { 0 } })
#define SPELLINGS(...) ((const struct spelling[]){ __VA_ARGS__, { 0 } })
#define RULES(...) ((const struct role_rule[]){ __VA_ARGS__, { 0 } })
#define HARMLESS_VARIABLE(name, value)                                     \
	{                                                                  \
		ROUTE_VARIABLE, name, .text = (value), .is_harmless = true \
	}

/* Relative to BINDIR. The build gives the configured ones. */
#ifndef LIBDIR
#define LIBDIR "../lib"
#define DATADIR "../share"
#endif

extern const struct runtime *const runtimes[];

/* The runtime whose signature the dump bears, or NULL. load may be NULL. */
const struct runtime *runtime_that_wrote(const struct jd_dump_header *header,
					 const struct jd_load_record *load);

/* By the name of a runtime, a command or a process; folders and versions are ignored. Or NULL. */
const struct runtime *find_runtime(const char *name);

/* The runtime that this program or shared library is a part of, or NULL. */
const struct runtime *runtime_of_file(const char *path);

bool is_main_thread_name(const struct runtime *runtime, const char *name);

/* Whether this command is the runtime itself, and so takes its arguments. */
bool is_runtime_program(const struct runtime *runtime, const char *command);

/* A copy of a runtime's text with path in place of its "%s". */
char *fill_in(const char *text, const char *path);

#endif
