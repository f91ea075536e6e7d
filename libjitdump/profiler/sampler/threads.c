#include "profiler/sampler/threads.h"

#include "base/host.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A folder has two links of its own, and this one has another for each thread. */
#define OWN_LINKS 2

static int open_file(const char *path)
{
	return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static bool is_still_open(const struct jd_thread_folder *folder, struct stat *status)
{
	return folder->is_open && syscall(SYS_fstat, folder->fd, status) == 0 &&
	       status->st_dev == folder->device && status->st_ino == folder->inode;
}

size_t jd_thread_folder_count(struct jd_thread_folder *folder)
{
	struct stat status = { 0 };

	if (is_still_open(folder, &status))
		return status.st_nlink - OWN_LINKS;
	folder->fd = open_file("/proc/self/task");
	folder->is_open = folder->fd >= 0;
	if (!folder->is_open)
		return 0;
	if (folder->is_among_hosts)
		folder->fd = jd_move_descriptor_high(folder->fd);
	if (syscall(SYS_fstat, folder->fd, &status))
		return 0;
	folder->device = status.st_dev;
	folder->inode = status.st_ino;
	return status.st_nlink - OWN_LINKS;
}

int jd_thread_folder_list(const struct jd_thread_folder *folder, struct jd_buffer *list,
			  size_t item_size)
{
	_Alignas(struct dirent64) char entries[8192] = { 0 };
	long size = syscall(SYS_lseek, folder->fd, 0, SEEK_SET);

	while (size >= 0 &&
	       (size = syscall(SYS_getdents64, folder->fd, entries, sizeof(entries))) > 0) {
		for (const struct dirent64 *entry = (void *)entries; (char *)entry < entries + size;
		     entry = (void *)((char *)entry + entry->d_reclen)) {
			uint32_t tid = strtoul(entry->d_name, NULL, 10);

			if (!tid)
				continue;
			jd_put_u32(list, tid);
			jd_put_zeros(list, item_size - sizeof(tid));
		}
	}
	return size < 0 ? -errno : list->failed ? -ENOMEM : 0;
}

void jd_thread_folder_close(struct jd_thread_folder *folder)
{
	if (is_still_open(folder, &(struct stat){ 0 }))
		syscall(SYS_close, folder->fd);
	folder->is_open = false;
}

static const char *field_of(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? found + strlen(label) : "";
}

void jd_read_thread_status(uint32_t tid, struct jd_thread_status *status)
{
	char text[4096];

	snprintf(text, sizeof(text), "/proc/self/task/%u/status", tid);

	int fd = open_file(text);
	long size = fd >= 0 ? syscall(SYS_read, fd, text, sizeof(text) - 1) : 0;

	if (fd >= 0)
		syscall(SYS_close, fd);
	if (size <= 0)
		return;
	text[size] = '\0';

	const char *name = field_of(text, "Name:\t");

	snprintf(status->name, sizeof(status->name), "%.*s", (int)strcspn(name, "\n"), name);
	status->has_ended = *field_of(text, "\nState:\t") == 'Z';
	status->blocked = strtoull(field_of(text, "\nSigBlk:\t"), NULL, 16);
}
