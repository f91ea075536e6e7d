/*
 * A regular file, read through a sliding buffer. Its writer may still be running and may truncate
 * it, which would kill a reader that had mapped it.
 */
#ifndef DUMPS_WINDOW_H
#define DUMPS_WINDOW_H

#include "base/base.h"

#include <sys/types.h>

/* How much to read at once: for a pass over the whole file, and for a few records. */
enum { WINDOW_FOR_SCAN = 128 * 1024, WINDOW_FOR_LOOKUP = 2048 };

struct file_window {
	int fd;
	int error;     /* the errno of a failed read, from where on the file counts as ended */
	uint64_t size; /* when opened; it shrinks if the file does */
	dev_t device;
	ino_t inode;
	uint8_t *data;
	uint64_t start;
	size_t filled, capacity, read_size;
};

/* Returns NULL, or why it failed. It does not block on a FIFO. */
const char *window_open(struct file_window *window, const char *path, size_t read_size);
void window_close(struct file_window *window);

struct jd_span window_slide(struct file_window *window, uint64_t offset, size_t size);

static inline bool window_holds(const struct file_window *window, uint64_t offset, size_t size)
{
	return offset >= window->start && offset - window->start + size <= window->filled;
}

/* size bytes, or fewer at the file's end. Valid until the next view. */
static inline struct jd_span window_view(struct file_window *window, uint64_t offset, size_t size)
{
	if (window_holds(window, offset, size))
		return (struct jd_span){ window->data + (offset - window->start), size };
	return window_slide(window, offset, size);
}

/* Like a view, but the window stays where it is: bytes outside it are read into spare. */
struct jd_span window_peek(struct file_window *window, uint64_t offset, size_t size, void *spare);

static inline bool is_all_zero(struct jd_span bytes)
{
	return !bytes.size ||
	       (!bytes.data[0] && !memcmp(bytes.data, bytes.data + 1, bytes.size - 1));
}

/* A stub may be a buffer that is filled later, as a JVM's inline caches are. */
static inline bool looks_unwritten(const char *symbol, struct jd_span code)
{
	return code.size && is_all_zero(code) && strncmp(symbol, "Stub:", strlen("Stub:")) != 0;
}

#endif
