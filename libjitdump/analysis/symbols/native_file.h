/*
 * Names, inline frames and unwind rules for the addresses of a native file. Each is read when it is
 * first asked for. Strings last as long as the file, and are "" when unknown.
 */
#ifndef JD_SYMBOLS_NATIVE_FILE_H
#define JD_SYMBOLS_NATIVE_FILE_H

#include "analysis/symbols/object.h"
#include "base/set.h"

struct jd_native_file;

struct jd_native_frame {
	const char *name, *file;
	uint32_t line, column;
};

/*
 * The parts that need large libraries. The command has those; the in-process profiler must not
 * bring them into its host, and uses jd_basic_tools.
 */
struct jd_native_tools {
	char *(*demangle)(const char *symbol); /* allocated, or NULL if it is not mangled */
	struct jd_object *(*find_debug_file)(struct jd_native_file *file);
	/* Optional. Appends the frames at an address to file->frames; the last needs no name. */
	void (*find_frames)(struct jd_native_file *file, uint64_t address);
	void (*log_cfi_problem)(void *file, uint64_t address, const char *problem); /* optional */
};

/* The host's own C++ demangler if it has one, and debug files that are installed by build id. */
extern const struct jd_native_tools jd_basic_tools;

/* Fill in the first three, and leave the rest zero. */
struct jd_native_file {
	const char *path;
	struct jd_object *object; /* NULL if the file is not to be had; deinit closes it */
	const struct jd_native_tools *tools;

	bool sought_debug;
	struct jd_object *debug;
	struct jd_unwind_table *table;
	struct jd_set demangled;
	struct jd_buffer frames; /* of struct jd_native_frame */
};

void jd_native_file_deinit(struct jd_native_file *file);

/* Its separate debug file, or NULL. */
const struct jd_object *jd_native_debug_file(struct jd_native_file *file);

/* May be NULL. */
const struct jd_unwind_table *jd_native_unwind_table(struct jd_native_file *file);

/* symbol must last as long as the file, and may be NULL. */
const char *jd_native_demangle(struct jd_native_file *file, const char *symbol);

/* The function at an address, demangled. It reads no DWARF. */
const char *jd_native_symbol(struct jd_native_file *file, uint64_t address);

/*
 * The innermost inlined call first, and the function itself last. A caller's position is that of
 * the call. Valid until the next call. Returns their number, which is 0 only when out of memory.
 */
size_t jd_native_frames(struct jd_native_file *file, uint64_t address,
			const struct jd_native_frame **frames);

#endif
