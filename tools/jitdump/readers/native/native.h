/* Opens the native files that a recording maps, with DWARF and a demangler for C++ and Rust. */
#ifndef NATIVE_NATIVE_H
#define NATIVE_NATIVE_H

#include "analysis/symbols/native_file.h"
#include "readers/native/scopes.h"
#include "support/options.h"

/* What the recording says of a file. All but the path may be zero. */
struct wanted_file {
	const char *path; /* may be "[vdso]" */
	struct jd_span build_id;
	uint16_t elf_machine;
	uint64_t inode;     /* where it should be checked */
	time_t recorded_at; /* a file that was changed after this may have a new inode */
	uint32_t pid;       /* of a process that may have another root than ours */
	const word_list *search;

	bool is_doubtful; /* a result: the file that was found may be another one */
};

/*
 * A file with another build id is not used. Then, as when it is missing, perf's build-id cache and
 * the servers of $DEBUGINFOD_URLS are asked. A warning tells of a file that has changed or may be
 * another one, and of one that can't be found at all, which gives NULL.
 */
struct jd_native_file *native_open(struct wanted_file *wanted);
void native_close(struct jd_native_file *file);

/*
 * For an address within an inlined call: another in the same function where nothing is inlined, if
 * possible with the line of the outermost call. Else the address itself.
 */
uint64_t address_of_call(struct jd_native_file *file, uint64_t address);

/* The rest is for the files of this folder. */

struct recorded_file {
	struct jd_native_file file;
	char *found_path, *debug_path;
	const word_list *search;
	uint32_t pid;
	/* The DWARF is opened when a frame first needs it, and is NULL if there is none. */
	bool sought_dwarf;
	Dwarf *dwarf, *alt_dwarf;
	struct jd_object *alt;
	uint64_t debug_bias;
	struct scope_index index;
};

/* As jd_native_tools.find_frames. */
void find_dwarf_frames(struct jd_native_file *file, uint64_t address);

/* As native_open() describes. Sets *found_path, for the caller to free, if it succeeds. */
struct jd_object *find_object(struct wanted_file *wanted, char **found_path);

/* Whether the object has this id, as a recording may have cut or padded it. */
bool has_build_id(const struct jd_object *object, struct jd_span wanted);

/* These search with libdwfl, and return NULL if there is none. The first sets debug_path. */
struct jd_object *find_debug_file(struct recorded_file *recorded);
/* The file that dwz moved shared DWARF to, from the debug file at path. */
struct jd_object *find_alt_file(const struct recorded_file *recorded, const struct jd_object *debug,
				const char *path);
struct jd_object *find_program_by_id(struct jd_span build_id);

#endif
