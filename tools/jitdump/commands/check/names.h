/* The rules on names that dumps and maps share. */
#ifndef CHECK_NAMES_H
#define CHECK_NAMES_H

#include "commands/check/verdict.h"

/* The pid in a file name that reads PREFIX PID SUFFIX. Any other name is a finding, and gives -1.
 */
int64_t check_file_name(struct verdict *verdict, const char *prefix, const char *suffix);

/* symbol has a NUL at length, and in a map perhaps earlier too. */
void check_symbol_text(struct verdict *verdict, uint64_t offset, const char *symbol, size_t length);

#endif
