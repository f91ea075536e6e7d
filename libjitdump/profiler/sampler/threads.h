/*
 * What /proc says of this process's threads. These make plain system calls: the watcher's
 * descriptors are not the host's, and a race detector would take equal numbers for the same file.
 */
#ifndef JD_PROFILER_SAMPLER_THREADS_H
#define JD_PROFILER_SAMPLER_THREADS_H

#include "base/buffer.h"

#include <sys/types.h>

#define JD_THREAD_NAME_SIZE 16

/* /proc/self/task, kept open. Zeroed is closed. */
struct jd_thread_folder {
	bool is_open;
	bool is_among_hosts; /* descriptors, where it may be closed and must not take a low number
			      */
	int fd;
	dev_t device;
	ino_t inode;
};

/* With a first thread that has ended. It takes the same time for any number. 0 with no /proc. */
size_t jd_thread_folder_count(struct jd_thread_folder *folder);

/* After jd_thread_folder_count(). Appends an item, zeroed but for the uint32_t id at its start, for
 * each.
 */
int jd_thread_folder_list(const struct jd_thread_folder *folder, struct jd_buffer *list,
			  size_t item_size);

void jd_thread_folder_close(struct jd_thread_folder *folder);

struct jd_thread_status {
	char name[JD_THREAD_NAME_SIZE];
	bool has_ended;
	uint64_t blocked; /* bit 0 is signal 1 */
};

/* It leaves the status as it is if the thread has gone. */
void jd_read_thread_status(uint32_t tid, struct jd_thread_status *status);

#endif
