/* Mangled names, spelt as perf spells them. */
#ifndef SUPPORT_DEMANGLE_H
#define SUPPORT_DEMANGLE_H

/* C++ and Rust, with no parameter lists. Allocated, or NULL if the symbol is not mangled. */
char *demangle_native(const char *symbol);

#endif
