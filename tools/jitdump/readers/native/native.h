/* The native files that a recording maps: their unwind rules, names, lines and inline frames. */
#ifndef NATIVE_NATIVE_H
#define NATIVE_NATIVE_H

#include "analysis/unwind/table.h"

struct native_file;

/*
 * path may be "[vdso]". build_id is the recording's, or empty. A file with another id is not used:
 * then, as when it is missing, the build-id cache is searched. A warning tells of a file that has
 * changed, and of one that can't be found at all, which gives NULL.
 */
struct native_file *native_open(const char *path, struct jd_span build_id, uint16_t elf_machine);
void native_close(struct native_file *file);

/* From an offset in the file to the address that the functions below take. */
bool native_address(const struct native_file *file, uint64_t offset, uint64_t *address);

/* Summarised at the first call; -v logs what could not be represented. May be NULL. */
const struct jd_unwind_table *native_unwind_table(struct native_file *file);

/* Strings last as long as the file, and are "" when unknown. Names are demangled as perf does it.
 */
struct native_frame {
	const char *name, *file;
	uint32_t line, column;
};

/* Reads no DWARF. */
const char *native_symbol(struct native_file *file, uint64_t address);

/*
 * The innermost inlined call first, and the function itself, named by native_symbol(), last: so at
 * least one. A caller's position is that of the call. Valid until the next call.
 */
size_t native_frames(struct native_file *file, uint64_t address,
		     const struct native_frame **frames);

#endif
