/*
 * libjitdump: make JIT code visible to Linux perf.
 *
 * The library is off until the user sets $JITDUMP or the program calls
 * jitdump_configure(). There is no init, flush or close: when a call returns,
 * what it recorded is in the files.
 *
 * Conventions:
 *  - An int result is 0 or -errno. "Off" is success. errno is preserved.
 *  - When an output fails it stops at a record boundary and the others go on.
 *    Every later call that would have written to it returns that error.
 *  - Strings are NUL-terminated and copied. They may hold any bytes.
 *  - In a struct, zero means "default". Structs grow only at the end, and an
 *    older library ignores a tail that it does not know.
 *  - Every function is thread-safe and fork-safe. None is async-signal-safe,
 *    but a handler that interrupts one may fork() or exit().
 *  - No inline functions, exported variables, enums or bool: the whole interface
 *    is reachable through any FFI, and the constants never change. Valid as C99
 *    and as C++11.
 */
#ifndef JITDUMP_H
#define JITDUMP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JITDUMP_VERSION "1.1.0"

/*
 * Returns the set of things worth computing now; 0 when off. The first call
 * into the library reads $JITDUMP. After that this is one memory load.
 */
#define JITDUMP_NAMES 0x1u  /* jitdump_add(), jitdump_commit() */
#define JITDUMP_LINES 0x2u  /* jitdump_line(), jitdump_inline() */
#define JITDUMP_OPS 0x4u    /* jitdump_op() */
#define JITDUMP_UNWIND 0x8u /* jitdump_cfi(), jitdump_eh_frame() */
uint32_t jitdump_enabled(void);

/*
 * Replaces the settings with spec, which holds the words of $JITDUMP, and opens
 * the outputs that it names. A newly opened output receives all tracked code;
 * code is tracked while any output or "track" is on. An output that had stopped
 * on an error is tried again. An unknown word gives -EINVAL and changes nothing.
 *
 * NULL changes nothing but opens the files now: for a forked worker that never
 * compiles, or before a sandbox closes.
 */
int jitdump_configure(const char *spec);

/*
 * The same, but it does nothing if $JITDUMP is set, even to "off", or if settings
 * have been given before. For an agent or module whose loading is the user's
 * request to record.
 */
int jitdump_configure_default(const char *spec);

/*
 * Records size bytes of code at addr. Call it after the code is written and
 * before it can run. It replaces what it overlaps; the rest of an older blob
 * keeps its name. name may be NULL.
 *
 * -EINVAL: the range is empty, wraps around, or is 1 GiB or more.
 * -EFAULT: the code can't be read. It is recorded with zeros for its bytes.
 *          With the setting "fast" the code must be readable.
 */
int jitdump_add(const void *addr, size_t size, const char *name);

/*
 * The blob that starts at from now starts at to, with all its tables. Call it
 * after the copy and before the code can run there.
 *
 * -ENOENT: no tracked blob starts at from.
 */
int jitdump_move(const void *from, const void *to);

/*
 * The range holds no code any more. It may cover many blobs, parts of blobs or
 * none. Call it before unmapping or reusing the memory.
 */
int jitdump_remove(const void *addr, size_t size);

/* One blob of machine code. Its symbol reads "tier: name (file:line:column)". */
struct jitdump_code {
	size_t struct_size; /* sizeof(struct jitdump_code) */
	const void *addr;   /* where the code executes */
	size_t size;
	const char *name;
	const char *tier; /* a short word of the JIT's choice: "Baseline", "Ion", "IC", "Wasm" */
	const char *file;
	const void *bytes;     /* a readable copy, when addr is not readable */
	size_t slack;          /* code-free bytes after addr + size: see jitdump_slack() */
	uintptr_t owner;       /* the JIT's own handle (script, realm), returned by lookups */
	uint32_t line, column; /* where the function is defined: from 1; 0 is unknown */
	/*
	 * For a later part of a split function, such as its cold paths: an address in the main
	 * part, which is recorded first. The two are one compilation. With no name, it takes that
	 * part's name, tier and place.
	 */
	const void *part_of;
	uint64_t compile_begin_ns; /* on CLOCK_MONOTONIC; the compilation ends with this call */
};

/* One inlined call. */
struct jitdump_inlinee {
	size_t struct_size;      /* sizeof(struct jitdump_inlinee) */
	const char *name, *file; /* of the callee; a NULL file means the caller's, "" unknown */
	uintptr_t owner;
	uint32_t line;                   /* where the callee is defined */
	uint32_t parent;                 /* frame id of the caller; 0 is the blob itself */
	uint32_t call_line, call_column; /* in the caller */
	const char *call_file;           /* NULL means the caller's own */
};

/*
 * The tables of one compilation. Used by one thread at a time; takes no lock.
 * jitdump_begin() returns NULL when off or out of memory, and every function
 * accepts NULL. Offsets count from the start of the code. A row holds from its
 * offset to the next row of its kind. Rows may arrive unsorted; the last one at
 * an offset wins. A row at the very end of the code covers nothing and is
 * ignored. jitdump_commit() reports errors: a bad table is dropped and the name
 * is still recorded.
 */
struct jitdump_builder;
struct jitdump_builder *jitdump_begin(void);

/*
 * The IR or bytecode instruction whose machine code starts at offset. The first
 * word of text is its opcode, by which reports group time.
 */
#define JITDUMP_NO_BYTECODE UINT32_MAX
void jitdump_op(struct jitdump_builder *b, uint32_t offset, uint32_t bytecode_offset,
		const char *text);

/*
 * Returns the frame id that jitdump_line() and later inlinees refer to: 1, 2, 3
 * and so on, or 0 when nothing was recorded. Calls may nest 1024 deep.
 */
uint32_t jitdump_inline(struct jitdump_builder *b, const struct jitdump_inlinee *inlinee);

/*
 * The code from offset on belongs to this source position in this frame: 0 or a
 * result of jitdump_inline(). A NULL file means the frame's own file, and line 0
 * that the line is unknown.
 */
void jitdump_line(struct jitdump_builder *b, uint32_t offset, uint32_t frame, const char *file,
		  uint32_t line, uint32_t column);

/* Data among the instructions, such as a constant pool or a jump table. */
void jitdump_data(struct jitdump_builder *b, uint32_t offset, uint32_t size);

/*
 * An unwind rule: from offset on, this is how to find the caller's value of reg.
 * Give the offset after the instruction that makes the rule true. Offset 0 starts
 * in the ABI's function-entry state. reg and base are DWARF register numbers or
 * the portable names. The CFA is the stack pointer before the call. Code with no
 * rules is assumed to keep a frame pointer.
 *
 * After "push %rbp" at offset 0:
 *	jitdump_cfi(b, 1, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 16);
 *	jitdump_cfi(b, 1, JITDUMP_REG_FP, JITDUMP_CFI_AT, JITDUMP_REG_CFA, -16);
 */
#define JITDUMP_REG_CFA 0x10000u
#define JITDUMP_REG_SP 0x10001u
#define JITDUMP_REG_FP 0x10002u
#define JITDUMP_REG_RA 0x10003u
#define JITDUMP_CFI_IS 1u    /* reg = base + disp */
#define JITDUMP_CFI_AT 2u    /* reg = *(base + disp) */
#define JITDUMP_CFI_ENTRY 3u /* back to the rule at function entry */
#define JITDUMP_CFI_NONE 4u  /* not recoverable; for RA, the end of the stack */
void jitdump_cfi(struct jitdump_builder *b, uint32_t offset, uint32_t reg, uint32_t how,
		 uint32_t base, int32_t disp);

/*
 * Or take the rules from an FDE that the back end already has (LLVM, Cranelift).
 * section is a whole .eh_frame of size bytes, and the FDE lies fde_offset bytes
 * into it. Its rules start at the first byte of the blob, whatever address it
 * names, so it need not be relocated. It is copied. Don't mix with jitdump_cfi().
 */
void jitdump_eh_frame(struct jitdump_builder *b, const void *section, size_t size,
		      size_t fde_offset);

/*
 * The gap that stock `perf inject` needs after the code to use the rules given
 * so far; 0 when there are none. Leave that many bytes free of code and say so in
 * jitdump_code.slack. They are never read or written. `jitdump inject` needs none.
 */
size_t jitdump_slack(const struct jitdump_builder *b);

/*
 * jitdump_commit() is jitdump_add() with tables, and has its errors. Both calls
 * consume b, whatever the result. A NULL builder still records the name.
 *
 * -EINVAL: also a table with a row past the code's end, an unknown frame, an
 *          impossible rule or a damaged FDE.
 * -E2BIG:  a table is past the limits in the manual.
 * -ENOMEM: a table is incomplete, or the blob is not tracked.
 * -ENOENT: part_of is in no tracked blob. The part is recorded as a blob of its own.
 */
int jitdump_commit(struct jitdump_builder *b, const struct jitdump_code *code);
void jitdump_discard(struct jitdump_builder *b);

/*
 * Records every function of a 64-bit ELF object that has been loaded, with its lines, inline
 * frames and unwind rules. The object is as GDB's JIT interface wants it: each loaded section has
 * its address in sh_addr, and relocations may be unapplied. It is copied. tier may be NULL.
 * jitdump_remove() takes the functions away again.
 *
 * -ENOEXEC: it is damaged or for another machine, or its code has no address. Nothing is recorded.
 * -E2BIG:   it is 1 GiB or more.
 */
int jitdump_add_object(const void *elf, size_t size, const char *tier);

/*
 * These bytes of one blob have changed, as in an inline cache. Its tables stay, and it is no
 * compilation. bytes is a readable copy of the new ones, or NULL if addr itself is readable.
 *
 * -ENOENT: the range is not within one tracked blob.
 */
int jitdump_patch(const void *addr, size_t size, const void *bytes);

/*
 * An interpreter whose frames say which function they run. Each holds a handle, any
 * pointer-sized word but 0, at a fixed offset from its frame pointer. A second slot
 * may hold the position in the function: a bytecode's address or its index.
 */
struct jitdump_interpreter {
	size_t struct_size; /* sizeof(struct jitdump_interpreter) */
	const void *addr;   /* its machine code: a blob, or native functions */
	size_t size;
	int32_t handle_offset;   /* 0 says that the range is an interpreter no more */
	int32_t position_offset; /* 0 for none */
	/* A DWARF register that has the position while the slot is out of date; 0 for none. */
	uint32_t position_register;
};

/* -EINVAL: the range is empty or wraps around. */
int jitdump_add_interpreter(const struct jitdump_interpreter *interpreter);

/* What a handle means. Its frames read "tier: name (file:line:column)", as a blob's do. */
struct jitdump_function {
	size_t struct_size; /* sizeof(struct jitdump_function) */
	uintptr_t handle;
	const char *name, *file;
	const char *tier; /* NULL is "Interpreter" */
	uintptr_t owner;
	/* Its positions. Unless the count is 0, a frame with any other position is not named. */
	uintptr_t first_position;
	size_t position_count;
	uint32_t line, column; /* where it is defined */
};

/*
 * From now on the handle means this function, so call it before the function runs.
 * The offsets of b's jitdump_line() rows are positions less first_position. It
 * consumes b, which may be NULL.
 *
 * -EINVAL: the handle is 0 or all ones, there are 2^30 positions or more, or as
 *          for jitdump_commit().
 */
int jitdump_add_function(struct jitdump_builder *b, const struct jitdump_function *function);

/* The handle means nothing any more. */
int jitdump_remove_function(uintptr_t handle);

/*
 * Something happened to the code at pc, which may be NULL. kind is a short word:
 * "deopt" if the code is given up for slower code, "osr", "abort", "exit" or the
 * JIT's own. Reports count events by kind, reason and the source position of pc.
 * reason may be NULL.
 */
int jitdump_event(const void *pc, const char *kind, const char *reason);

/* The same, for a place that has no machine code. function and file may be NULL. */
int jitdump_event_at(const char *function, const char *file, uint32_t line, const char *kind,
		     const char *reason);

#ifdef __cplusplus
}
#endif
#endif
