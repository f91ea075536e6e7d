/* Finds the files that belong to a mapping, on this machine only, and checks that they do. */
#ifndef NATIVE_SEARCH_H
#define NATIVE_SEARCH_H

#include "analysis/symbols/object.h"

/* As native_open() describes. */
struct jd_object *find_object(const char *path, struct jd_span build_id, uint16_t elf_machine);

/* The separate debug file of the object that was mapped from path, or NULL. Gives its path too. */
struct jd_object *find_debug_file(const struct jd_object *object, const char *path,
				  char **debug_path);

/* The file that dwz moved shared DWARF to, from the debug file at path. NULL if there is none. */
struct jd_object *find_alt_file(const struct jd_object *debug, const char *path);

#endif
