/* Opens the native files that a recording maps, with DWARF and a demangler for C++ and Rust. */
#ifndef NATIVE_NATIVE_H
#define NATIVE_NATIVE_H

#include "analysis/symbols/native_file.h"
#include "analysis/symbols/object.h"
#include "readers/native/scopes.h"

struct recorded_file {
	struct jd_native_file file;
	char *debug_path;
	/* The DWARF is opened when a frame first needs it, and is NULL if there is none. */
	bool sought_dwarf;
	Dwarf *dwarf, *alt_dwarf;
	struct jd_object *alt;
	uint64_t debug_bias;
	struct scope_index index;
	struct jd_strings source_paths;
};

/* As jd_native_tools.find_frames. */
void find_dwarf_frames(struct jd_native_file *file, uint64_t address);

/*
 * path may be "[vdso]". build_id is the recording's, or empty. A file with another id is not used:
 * then, as when it is missing, the build-id cache is searched. A warning tells of a file that has
 * changed, and of one that can't be found at all, which gives NULL.
 */
struct jd_native_file *native_open(const char *path, struct jd_span build_id, uint16_t elf_machine);
void native_close(struct jd_native_file *file);

/* As native_open() describes. */
struct jd_object *find_object(const char *path, struct jd_span build_id, uint16_t elf_machine);

/* The separate debug file of the object that was mapped from path, or NULL. Gives its path too. */
struct jd_object *find_debug_file(const struct jd_object *object, const char *path,
				  char **debug_path);

/* The file that dwz moved shared DWARF to, from the debug file at path. NULL if there is none. */
struct jd_object *find_alt_file(const struct jd_object *debug, const char *path);

#endif
