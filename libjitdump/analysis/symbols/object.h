/* An ELF file with native code, read through libelf. Addresses are those in the file, with no bias.
 */
#ifndef JD_SYMBOLS_OBJECT_H
#define JD_SYMBOLS_OBJECT_H

#include "analysis/unwind/summariser.h"

#include <gelf.h>

#define JD_VDSO_NAME "[vdso]"

/* An executable segment. */
struct jd_text_segment {
	uint64_t offset, size, address;
};

struct jd_object {
	Elf *elf;
	const struct jd_arch *arch; /* NULL for a machine that we can't unwind */
	struct jd_span build_id;    /* empty if it has none */
	struct jd_text_segment *text;
	size_t text_count;
	struct jd_object_symbols *symbols; /* read at the first lookup */
	void *memory;                      /* what jd_object_open_copy() has copied */

	/* Optional, and set by the owner before the first lookup of a symbol. */
	const struct jd_object *debug;       /* a separate debug file, for its .symtab */
	char *(*demangle)(const char *name); /* to rank aliases as perf does; allocated, or NULL */
};

/*
 * NULL, with errno, unless it is a regular file and ELF. No descriptor stays open. JD_VDSO_NAME is
 * this process's vDSO.
 */
struct jd_object *jd_object_open(const char *path);

struct jd_object *jd_object_open_copy(struct jd_span image);
void jd_object_close(struct jd_object *object);

/* From an offset in the file, by its executable segments. */
bool jd_object_address(const struct jd_object *object, uint64_t offset, uint64_t *address);

/* Where the function with this symbol lies. False if there is none. */
bool jd_object_find_function(struct jd_object *object, const char *symbol, uint64_t *start,
			     uint64_t *size);

/* The bytes of the file from this address to the end of its segment. object is a jd_object. */
struct jd_span jd_object_bytes_at(const void *object, uint64_t address);

/* What to add to an address in its debug file: 0, unless the object was prelinked afterwards. */
uint64_t jd_object_debug_bias(const struct jd_object *object, const struct jd_object *debug);

/* NULL if there is no section with this name. It reads none of the contents. */
Elf_Scn *jd_object_find_section(const struct jd_object *object, const char *name,
				GElf_Shdr *header);

/* The contents of that section, decompressed. Empty if there is none. address may be NULL. */
struct jd_span jd_object_section(const struct jd_object *object, const char *name,
				 uint64_t *address);

/*
 * Finds .eh_frame from the address of .eh_frame_hdr, in a file or in a loaded library. bytes_at
 * works as jd_object_bytes_at() does.
 */
bool jd_find_eh_frame(struct jd_span (*bytes_at)(const void *image, uint64_t address),
		      const void *image, uint64_t header, struct jd_frame_section *section);

/* From .eh_frame, then .debug_frame, which may be in debug (or NULL). The caller frees it. */
struct jd_unwind_table *jd_object_summarise(const struct jd_object *object,
					    const struct jd_object *debug,
					    const struct jd_cfi_log *log);

/*
 * The function at address, from .symtab and .dynsym, with NAME@plt for PLT stubs. Among aliases
 * it picks as perf does. Not demangled; it lasts as long as the object. NULL if there is none.
 */
const char *jd_object_symbol(struct jd_object *object, uint64_t address);

#endif
