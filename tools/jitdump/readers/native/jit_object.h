/* Lines and inline frames from the DWARF of an ELF object that a JIT made. */
#ifndef READERS_NATIVE_JIT_OBJECT_H
#define READERS_NATIVE_JIT_OBJECT_H

#include "analysis/code/code.h"

struct jit_object;

/* It takes a copy. NULL if the object is damaged. */
struct jit_object *jit_object_open(struct jd_span bytes);
void jit_object_close(struct jit_object *object);

/*
 * The tables of the function that was at this address when the object was loaded. They keep the
 * name, tier and unwind rules of plain. NULL if the DWARF does not have the function.
 */
struct jd_code *jit_object_tables(struct jit_object *object, uint64_t address,
				  const struct jd_code *plain);

#endif
