/* What runtimes say in a symbol besides the function's name. */
#ifndef RUNTIMES_NAMING_H
#define RUNTIMES_NAMING_H

#include "format/block.h"
#include "runtimes/symbol_text.h"

/*
 * One function has the same name and file in every tier. A symbol that follows no convention is all
 * name, and a name is never empty. The strings replace what storage held.
 */
void split_symbol(const char *symbol, struct jd_function *function, struct jd_buffer *storage);

/* Makes a function of these three strings, and likewise keeps them in storage. */
void store_function(struct text tier, struct text name, struct text file,
		    struct jd_function *function, struct jd_buffer *storage);

/* A name from C++, Rust or the JVM in plain words, for the caller to free; else NULL. */
char *demangle_name(const char *name);

/* The name less what differs between runs of one program. The caller frees it. */
char *lasting_name(const char *name);

/* Whether this may be only the first lines of a symbol: V8 leaves line breaks in its names. */
bool symbol_may_continue(const char *symbol, size_t length);

#endif
