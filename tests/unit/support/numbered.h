/* Blobs whose address, bytes, symbol and tables all follow from a number, so a mix-up shows. */
#ifndef TESTS_NUMBERED_H
#define TESTS_NUMBERED_H

#include "oracle.h"

#define NUMBERED_SIZE 64
#define NUMBERED_LIMIT 65536

char *numbered_code(int number);

/* Returns what jitdump_commit() does. */
int commit_numbered(int number);

/* Commits the blobs from first up to end, and requires success. */
void commit_numbered_range(int first, int end);

/* Requires one whole blob with its own source lines, and returns its number. */
int require_numbered_load(const struct seen_load *load);

/* Require exactly the blobs from 0 up to end, each once, in any order. */
void require_numbered_dump(const struct seen_dump *dump, size_t end);
void require_numbered_map(const struct seen_map *map, size_t end);

/* Both, for a process that is between calls or has exited. */
void require_numbered_files(pid_t pid, enum ending ending, size_t end);

#endif
