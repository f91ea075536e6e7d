/*
 * GDB's JIT interface is a list of ELF objects in a process's memory. This reads one such list from
 * outside, without stopping the process, and writes what has changed in it as a dump.
 */
#ifndef COMMANDS_RECORD_GDB_LIST_H
#define COMMANDS_RECORD_GDB_LIST_H

#include "support/memory.h"

#include <stdio.h>
#include <sys/types.h>

/* One for each process. Its file is made when there is a first function. */
struct gdb_dump {
	pid_t pid;
	char *path;
	FILE *file;
	uint64_t last_time, last_index;
	bool has_failed;
};

struct code_range {
	uint64_t address, size;
};

struct listed_object {
	uint64_t entry, address, size; /* in the process */
	uint32_t checksum;
	bool is_kept;
	ARRAY(struct code_range) functions;
};

struct gdb_list {
	uint64_t descriptor;
	uint64_t last_read; /* a time at which the list had none of what it has gained since */
	uint64_t last_seen[3];
	ARRAY(struct listed_object) objects; /* the newest first */
};

/* 0, or the errno with which the descriptor can't be read. */
int gdb_list_update(struct gdb_list *list, struct gdb_dump *dump);

/* has_gone says that its code went, as in an exec. */
void gdb_list_deinit(struct gdb_list *list, struct gdb_dump *dump, bool has_gone);
void gdb_dump_deinit(struct gdb_dump *dump);

#endif
