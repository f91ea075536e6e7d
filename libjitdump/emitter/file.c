#include "emitter/file.h"

#include "base/host.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* O_NONBLOCK keeps a FIFO at the path from blocking the open. */
#define OPEN_FLAGS (O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
#define FILE_MODE 0600
#define MAX_ATTEMPTS 4

bool jd_files_are_parents;

/* RLIMIT_FSIZE, which is the same for every file. */
static uint64_t resource_limit;
static bool knows_resource_limit;

/*
 * Every write names its own offset, so the descriptor's position is free to mark it as ours. That
 * is far cheaper to ask for than the inode: after an fstat(), Linux 6.13 and later give the next
 * write a fresh timestamp, which goes through the file system's journal.
 */
static off_t mark_of(const struct jd_file *file)
{
	return (off_t)(1 << 30 | ((uint32_t)file->inode * 0x9e3779b1u) >> 2);
}

static bool is_this_file(const struct jd_file *file, const struct stat *status)
{
	return status->st_dev == file->device && status->st_ino == file->inode;
}

/* With a second link, someone may have planted another of our user's files at the path. */
static bool is_safe_to_write(const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_uid == geteuid() && status->st_nlink == 1;
}

JD_COLD static int open_path(struct jd_file *file, int flags, struct stat *status)
{
	if (jd_files_are_parents)
		return JD_FILE_IS_PARENTS;

	int fd = open(file->path, flags | (file->is_shared ? O_APPEND : 0) | OPEN_FLAGS, FILE_MODE);

	if (fd < 0)
		return errno ? -errno : -EIO;

	int error = fstat(fd, status) ? -EIO : 0;

	if (!error && (flags & O_CREAT) && !(flags & O_EXCL) && !is_safe_to_write(status))
		error = -EPERM;
	if (!error && !(flags & O_CREAT) && !is_this_file(file, status))
		error = -ESTALE;
	if (error) {
		close(fd);
		return error;
	}
	file->fd = jd_move_descriptor_high(fd);
	file->device = status->st_dev;
	file->inode = status->st_ino;
	file->is_open = file->is_stale = true;
	lseek(file->fd, mark_of(file), SEEK_SET);
	return 0;
}

int jd_file_create(struct jd_file *file)
{
	struct stat status;

	file->is_shared = false;
	file->size = 0;

	int error = open_path(file, O_CREAT | O_EXCL, &status);

	/* The umask may have taken away rights that reopening needs. */
	if (!error)
		fchmod(file->fd, FILE_MODE);
	return error;
}

int jd_file_open_shared(struct jd_file *file, struct stat *status)
{
	file->is_shared = true;
	return open_path(file, O_CREAT, status);
}

static bool descriptor_is_ours(const struct jd_file *file, struct stat *status)
{
	return file->is_open && fstat(file->fd, status) == 0 && is_this_file(file, status);
}

void jd_file_close(struct jd_file *file)
{
	struct stat status;

	if (descriptor_is_ours(file, &status))
		close(file->fd);
	file->is_open = false;
}

void jd_file_forget_limit(void)
{
	knows_resource_limit = false;
}

int jd_file_check(struct jd_file *file)
{
	struct stat status = { 0 };
	struct rlimit limit;

	if (!knows_resource_limit) {
		resource_limit = getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY
					 ? UINT64_MAX
					 : limit.rlim_cur;
		knows_resource_limit = true;
	}

	bool needs_size = file->is_shared && jd_min(file->max_size, resource_limit) != UINT64_MAX;
	bool is_marked =
		file->is_open && !needs_size && lseek(file->fd, 0, SEEK_CUR) == mark_of(file);

	if (!is_marked && !descriptor_is_ours(file, &status)) {
		file->is_open = false;

		int error = open_path(file, 0, &status);

		if (error)
			return error;
	}
	if (needs_size)
		file->size = status.st_size;
	file->is_stale = false;
	return 0;
}

uint64_t jd_file_room(const struct jd_file *file)
{
	uint64_t limit = jd_min(file->max_size, resource_limit);

	return limit > file->size ? limit - file->size : 0;
}

void jd_file_trim(struct jd_file *file)
{
	if (jd_file_check(file) != 0)
		return;
	while (ftruncate(file->fd, file->size) != 0 && errno == EINTR)
		;
}

/* Takes back a short write. In a shared file that is only possible while it is still the end. */
JD_COLD static void undo_write(struct jd_file *file, const uint8_t *text, size_t written)
{
	uint8_t tail[64];
	size_t size = jd_min(written, sizeof(tail));
	struct stat status;

	if (!file->is_shared)
		jd_file_trim(file);
	else if (descriptor_is_ours(file, &status) &&
		 pread(file->fd, tail, size, status.st_size - (off_t)size) == (ssize_t)size &&
		 !memcmp(tail, text + written - size, size) &&
		 ftruncate(file->fd, status.st_size - (off_t)written) == 0)
		file->size = status.st_size - written;
}

/* A short write does not say why. Going on from where it stopped does. */
JD_COLD static int cause_of_short_write(struct jd_file *file, const struct iovec *parts,
					size_t written)
{
	struct jd_signal_guard guard;
	uint64_t offset = file->size + written;

	for (; written >= parts->iov_len; parts++)
		written -= parts->iov_len;

	const char *rest = (const char *)parts->iov_base + written;
	size_t size = parts->iov_len - written;
	ssize_t more = 1;

	jd_signal_guard_begin(&guard);
	for (; size && (more = pwrite(file->fd, rest, size, offset)) > 0; size -= more) {
		rest += more;
		offset += more;
	}

	int error = more < 0 ? -errno : -EAGAIN;

	jd_signal_guard_end(&guard);
	return error;
}

static int try_append(struct jd_file *file, const struct iovec *parts, int count, size_t size)
{
	/* Under O_APPEND, Linux ignores the offset. */
	ssize_t written = pwritev(file->fd, parts, count, file->size);

	if (written == (ssize_t)size) {
		file->size += size;
		return 0;
	}

	int error = written < 0 ? -errno : -ENOSPC;

	if (written > 0 && !file->is_shared)
		error = cause_of_short_write(file, parts, written);
	if (written > 0)
		undo_write(file, parts->iov_base, written);
	return error;
}

int jd_file_append(struct jd_file *file, const struct iovec *parts, int count, size_t reserve)
{
	size_t size = 0;
	int error = 0;

	for (int i = 0; i < count; i++)
		size += parts[i].iov_len;
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		if (file->is_stale && (error = jd_file_check(file)))
			return error;
		if (size + reserve > jd_file_room(file))
			return -EFBIG;
		error = try_append(file, parts, count, size);
		if (!error || error == -EFAULT)
			break;
		/* The host may have closed the descriptor or lowered the limit. */
		jd_file_forget_limit();
		file->is_stale = true;
	}
	return error == -EAGAIN ? -ENOSPC : error;
}
