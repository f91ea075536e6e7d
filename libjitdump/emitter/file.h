/*
 * An output file that can't hurt the host: it is only ever appended to in whole units, never past
 * RLIMIT_FSIZE, and its descriptor is not trusted to stay ours.
 *
 * Checking the descriptor and the limit takes system calls, so it is done only when the file is
 * marked stale: after a pause in the JIT's calls, and when a write fails.
 */
#ifndef JD_EMITTER_FILE_H
#define JD_EMITTER_FILE_H

#include "base/base.h"
#include "emitter/blob.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/uio.h>

struct jd_file {
	bool is_open, is_stale;
	bool is_shared; /* others append to it too */
	int fd;
	dev_t device;
	ino_t inode;
	uint64_t size;
	uint64_t max_size;
	char path[PATH_MAX];
};

/* While it is set, opening any file gives this error, which is no failure. See
 * jd_recorder_disown(). */
#define JD_FILE_IS_PARENTS (-ECHILD)
extern bool jd_files_are_parents __attribute__((visibility("hidden")));

/* Each opens file->path. */
JD_COLD int jd_file_create(struct jd_file *file);
JD_COLD int jd_file_open_shared(struct jd_file *file, struct stat *status);

JD_COLD void jd_file_close(struct jd_file *file);

/* Has the next check of any file ask for RLIMIT_FSIZE again. */
void jd_file_forget_limit(void);

/* Makes sure that file->fd is this file, and brings the limit up to date. */
int jd_file_check(struct jd_file *file);

/* How many more bytes the limits allow. */
uint64_t jd_file_room(const struct jd_file *file);

/*
 * Appends the parts in one system call, or nothing. -EFBIG if fewer than reserve bytes would be
 * left under the limits. -EFAULT if a part can't be read.
 */
int jd_file_append(struct jd_file *file, const struct iovec *parts, int count, size_t reserve);

/* Cuts off whatever lies past file->size. */
JD_COLD void jd_file_trim(struct jd_file *file);

JD_COLD int jd_map_open(struct jd_file *map);
int jd_map_write(struct jd_file *map, const struct jd_load *load, struct jd_buffer *scratch);

#endif
