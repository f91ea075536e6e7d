/*
 * Strict readers of dumps and maps. They share no definition with the library, so that a
 * mistake in one can't hide the same mistake in the other. A malformed file fails the test.
 * What they return is kept until the process ends.
 */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct seen_row {
	uint64_t addr;
	uint32_t line, column;
	const char *file;
};

/* A load, with the debug and unwind records before it. */
struct seen_load {
	uint64_t time, addr, size, index;
	uint32_t tid;
	const char *name, *code;
	const struct seen_row *rows; /* the closing entry included */
	size_t row_count;
	const char *block; /* NULL without a debug record */
	size_t block_size;
	uint64_t unwind_size, mapped_size;
};

struct seen_move {
	uint64_t from, to, size, index;
};

struct seen_dump {
	uint64_t time, flags;
	struct seen_load *loads;
	struct seen_move *moves;
	size_t load_count, move_count;
	size_t note_count; /* debug records of no load: removals, and the note of a stop */
	size_t tail_size;  /* bytes after the last whole record */
	int stop_error;    /* of a stop that only the header tells */
};

enum ending {
	ENDS_EXACTLY,
	ENDS_IN_ZEROS, /* or exactly: "fast", between calls */
	ENDS_ANYWHERE, /* killed inside a call */
};

struct seen_dump see_dump_at(const char *path, pid_t pid, enum ending ending);
struct seen_dump see_dump(pid_t pid, enum ending ending);

struct seen_line {
	uint64_t addr, size;
	const char *name;
};

struct seen_map {
	struct seen_line *lines;
	size_t count;
};

struct seen_map see_map(pid_t pid, enum ending ending);

/* The last entry that starts at addr, or NULL. */
const struct seen_load *load_at(const struct seen_dump *dump, const void *addr);
const struct seen_line *line_at(const struct seen_map *map, const void *addr);

bool block_holds(const struct seen_load *load, const char *text);

#endif
