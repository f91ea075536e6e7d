/*
 * Unwind rules for a function that came with none and keeps no frame pointer, as LLVM makes for
 * code that can't throw. They come from following what each instruction does to the stack pointer.
 */
#ifndef READERS_CODE_INFERRED_RULES_H
#define READERS_CODE_INFERRED_RULES_H

#include "analysis/unwind/table.h"
#include "readers/dumps/source.h"

/*
 * NULL unless every path agrees on the stack's height, and one returns with the stack as it was at
 * the entry. The caller frees it.
 */
struct jd_unwind_table *infer_rules(const struct blob *blob);

#endif
