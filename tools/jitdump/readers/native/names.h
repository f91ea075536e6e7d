/* The texts of one file's frames. Each is worked out once, and found again by its input's address.
 */
#ifndef NATIVE_NAMES_H
#define NATIVE_NAMES_H

#include "base/set.h"

struct native_names {
	struct jd_set known;
};

/* C++ and Rust, with no parameter lists. Allocated, or NULL if the symbol is not mangled. */
char *demangle_symbol(const char *symbol);

void native_names_init(struct native_names *names);
void native_names_deinit(struct native_names *names);

/* The inputs must last as long as names does. NULL gives "". */
const char *function_name(struct native_names *names, const char *symbol);
const char *source_path(struct native_names *names, const char *folder, const char *file);

#endif
