/*
 * The setting "fast": a shared mapping over the end of a file. What is copied into it is in the
 * page cache at once, so it survives SIGKILL. The file runs ahead of its data with zeros.
 */
#ifndef JD_EMITTER_WINDOW_H
#define JD_EMITTER_WINDOW_H

#include "emitter/file.h"

struct jd_window {
	uint8_t *memory;
	uint64_t start, end; /* offsets in the file */
	bool is_unusable;
};

/*
 * As jd_file_append(), for whole records in readable parts. False if nothing was appended: close
 * the window and write to the file, which will name the cause if it fails too.
 */
bool jd_window_append(struct jd_window *window, struct jd_file *file, const struct iovec *parts,
		      int count, size_t reserve);

/* In a forked child: puts plain memory in its place. */
JD_COLD void jd_window_disown(const struct jd_window *window);

/* Unmaps it and cuts off the zeros. */
void jd_window_close(struct jd_window *window, struct jd_file *file);

#endif
