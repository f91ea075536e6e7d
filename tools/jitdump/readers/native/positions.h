/* Source positions and inline frames, from one file's DWARF. */
#ifndef NATIVE_POSITIONS_H
#define NATIVE_POSITIONS_H

#include "analysis/symbols/object.h"
#include "readers/native/names.h"
#include "readers/native/native.h"
#include "support/memory.h"

struct positions;

typedef ARRAY(struct native_frame) native_frame_array;

/* NULL if the object, which is at path, has no DWARF that can be read. */
struct positions *positions_open(const struct jd_object *object, const char *path,
				 struct native_names *names);
void positions_close(struct positions *positions);

/* Appends the frames at address, if any, innermost first. The last, the function's, has no name. */
void positions_find(struct positions *positions, uint64_t address, native_frame_array *frames);

#endif
