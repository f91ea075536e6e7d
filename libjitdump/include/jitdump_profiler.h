/*
 * libjitdump-profiler: lookups, stack walks and sampling inside the process, with no perf.
 *
 * It builds on what the JIT tells libjitdump, and follows the conventions of jitdump.h. Functions
 * marked "signal-safe" are async-signal-safe and lock-free: they may run while other threads, or
 * the interrupted one, add, move and remove code.
 */
#ifndef JITDUMP_PROFILER_H
#define JITDUMP_PROFILER_H

#include "jitdump.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Turns lookups and walks on. From now on jitdump_enabled() asks for every table, whatever $JITDUMP
 * says, so call it before the JIT compiles; of earlier code it knows only what was tracked. Setting
 * $JITDUMP_PROFILE calls it at start-up.
 *
 * It also reads the unwind rules of the libraries that are loaded. Call it again after dlopen() to
 * pick up new ones, which is cheap when there are none; a running sampler does so by itself.
 */
int jitdump_profiler_enable(void);

/* One function at an address. Absent strings are "", and absent numbers 0. */
struct jitdump_frame {
	size_t struct_size; /* set it in the first element of an array */
	const char *name, *tier, *file;
	const char *op;        /* only in the innermost frame, as is bytecode_offset */
	const void *canonical; /* equal for all addresses of a blob that have the same frames */
	uintptr_t owner;
	uint32_t line, column;    /* of a caller: those of the call */
	uint32_t bytecode_offset; /* or JITDUMP_NO_BYTECODE */
	uint32_t inline_depth;    /* 0 for the blob's own function */
};

/*
 * Stores the first count of the frames at pc, innermost inlined call first, and returns how many
 * there are: 0 where there is no JIT code. For a return address, look up the byte before it.
 * Signal-safe.
 *
 * The strings are copied into text, and cut where it is full. With a NULL text they point into the
 * library, and last until the code is moved, removed or replaced.
 */
int jitdump_lookup(const void *pc, struct jitdump_frame *frames, size_t count, char *text,
		   size_t text_size);

/*
 * A frame that the machine's stack does not show: an interpreted function, or a phase such as
 * "parse". It belongs to the caller and stays where it is while pushed, as do its strings, which
 * are not copied. Only line and bytecode_offset may change meanwhile.
 */
struct jitdump_label {
	size_t struct_size; /* sizeof(struct jitdump_label) */
	const char *name, *file;
	const char *tier; /* NULL is "Interpreter" */
	uintptr_t owner;
	uint32_t definition_line; /* as in jitdump_code: it makes the tiers of a function one row */
	volatile uint32_t line, bytecode_offset;
	uintptr_t reserved[3]; /* the library's */
};

/*
 * A few nanoseconds each, whether or not anything is on, and signal-safe. In a walk, the label
 * stands between the function that pushed it and that function's callees. Popping a label also pops
 * any pushed after it, as after a longjmp().
 */
void jitdump_label_push(struct jitdump_label *label);
void jitdump_label_pop(struct jitdump_label *label);

/* A thread, stopped at any instruction. */
struct jitdump_registers {
	size_t struct_size; /* sizeof(struct jitdump_registers) */
	uintptr_t pc, sp, fp, lr;
	const struct jitdump_label *label; /* its innermost one, or NULL */
	/* For unwind rules that need other registers: those by DWARF number, and a bit for each
	 * that is set. */
	uint64_t others[32];
	uint32_t known_others;
};

/*
 * Fills in registers, whose struct_size is set, from a handler's third argument and the calling
 * thread's labels. Signal-safe.
 */
int jitdump_registers_from_ucontext(struct jitdump_registers *registers, const void *ucontext);

#define JITDUMP_KIND_UNKNOWN 0u /* in no blob and no known library */
#define JITDUMP_KIND_JIT 1u
#define JITDUMP_KIND_NATIVE 2u
#define JITDUMP_KIND_LABEL 3u
#define JITDUMP_KIND_INTERPRETED \
	4u /* a function of jitdump_add_function(), inside its interpreter */

#define JITDUMP_FRAME_OUTERMOST 0x1u /* the stack is complete: a last frame without it was cut */

struct jitdump_stack_frame {
	size_t struct_size;         /* set it in the first element of an array */
	const void *return_address; /* where the frame goes on: for an interrupted one, its pc */
	const void *instruction;    /* within its current instruction: what to look up */
	const void *stack_address;  /* its stack pointer */
	const struct jitdump_label *label; /* of a label frame, whose code addresses are NULL */
	const char *module;       /* of a native frame: its file's path, which lasts for good */
	uintptr_t module_address; /* and instruction as addr2line wants it for that file */
	uint32_t kind, flags;
	/* Of an interpreted frame. Its code addresses are NULL, and its strings last as in a
	 * lookup. */
	uintptr_t handle;
	const char *name, *file;
	uint32_t line;
};

/*
 * Walks through JIT, native, interpreted and label frames, innermost first, and returns how many it
 * stored. NULL registers start at the caller. Another thread must stay stopped meanwhile.
 * Signal-safe, and it never faults on a bad stack.
 *
 * -ENODATA: jitdump_profiler_enable() has not been called.
 */
int jitdump_walk(const struct jitdump_registers *registers, struct jitdump_stack_frame *frames,
		 size_t count);

/*
 * Markers show on the timeline of a Firefox Profiler output, on the calling thread. Compilations
 * are marked without a call. They do nothing unless the sampler runs. text may be NULL.
 * Signal-safe.
 */
void jitdump_marker(const char *name, const char *text);
/* An interval: keep the result of the first, and give it to the second at the end. */
uint64_t jitdump_marker_begin(void);
void jitdump_marker_end(uint64_t begin, const char *name, const char *text);

/*
 * Bracket the evaluation of a script. They do nothing unless $JITDUMP_PROFILE is set. Scopes nest
 * within a thread, and the sampler runs while any is open. When the last one ends, or the process
 * exits, it writes a profile of all threads, then one for each nested label. A problem is one line
 * on stderr. A forked child starts outside any scope.
 */
void jitdump_profile_begin(const char *label);
void jitdump_profile_end(void);

/*
 * The sampler by hand. spec holds the words of $JITDUMP_PROFILE; NULL is "1". It samples the CPU
 * time of every thread, with signals and two threads of its own, and forgets any earlier samples.
 * It does not go on in a forked child.
 *
 * -EINVAL:   an unknown word.
 * -EBUSY:    the host has a handler for SIGPROF.
 * -EALREADY: it is running.
 */
int jitdump_profile_start(const char *spec);
int jitdump_profile_stop(void); /* -EALREADY if it is not running */

/*
 * Writes the samples so far, in the format that path's extension names. "%p" in it is the pid. NULL
 * means the setting "out", or else a report on stderr. The file appears whole or not at all.
 *
 * -EINVAL:  an unknown extension.
 * -ENODATA: the sampler has not been started.
 */
int jitdump_profile_write(const char *path);

#ifdef __cplusplus
}
#endif
#endif
