/* /tmp/perf-PID.map, which any other JIT in the process writes too. */
#ifndef JD_EMITTER_MAP_H
#define JD_EMITTER_MAP_H

#include "emitter/blob.h"
#include "emitter/file.h"

JD_COLD int jd_map_open(struct jd_file *map);
int jd_map_write(struct jd_file *map, const struct jd_load *load, struct jd_buffer *scratch);

#endif
