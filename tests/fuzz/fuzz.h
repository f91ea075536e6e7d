/* What the fuzz targets share. A broken promise is an assert(), which the fuzzer sees as a crash.
 */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "analysis/unwind/table.h"
#include "base/arch.h"
#include "readers/dumps/source.h"

#undef NDEBUG
#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * While files are mounted, the code under test sees only these, read-only and in memory, whatever
 * paths the input names. Any path that ends like one of them is that file.
 */
#define RECORDING_PATH "perf.data"
#define INJECTED_PATH "perf.jit.data"
#define CATALOG_PATH "catalog"
#define DUMP_PATH "jit-1.dump"
#define MAP_PATH "perf-1.map"

/* The file at path holds the input, and the others the seeds of one run of minijit. */
void mount_files(const char *path, const uint8_t *data, size_t size);
void unmount_files(void);

/* Reads every event, blob and table, through a digest too, and closes the source. May be NULL. */
void exercise_source(struct source *source);

void exercise_tables(const struct jd_code *code);

/* As `jitdump check` does. */
void exercise_linter(const char *path);

/* As `jitdump export` does, with stacks, lines, ops and a timeline. */
void exercise_recording(const char *path);

/* Checks the table, unwinds from its rows over a stack of these bytes, and frees it. */
void exercise_unwind_table(const struct jd_arch *arch, struct jd_unwind_table *table,
			   struct jd_span stack);

#endif
