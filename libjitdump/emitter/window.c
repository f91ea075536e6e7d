#include "emitter/window.h"

#include "base/host.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* FS_IOC_GETFLAGS and FS_EXTENT_FL of linux/fs.h, which a musl toolchain may lack. */
#define GET_FILE_FLAGS _IOR('f', 1, long)
#define HAS_EXT4_EXTENTS 0x80000

#define SMALLEST_STEP (64 * 1024)
#define LARGEST_STEP (2 * 1024 * 1024)

/*
 * A store to a mapping raises SIGBUS if the file system finds no room for it. These write in place,
 * so space that they have granted is safe. One that copies on write can still run out later.
 */
static bool writes_in_place(int fd)
{
	static const uint32_t ext4 = 0xef53, xfs = 0x58465342, tmpfs = 0x01021994,
			      overlay = 0x794c7630;
	struct statfs status;
	int flags[2] = { 0 };

	if (fstatfs(fd, &status))
		return false;

	uint32_t type = status.f_type;

	/* overlayfs does not say what lies under it, but it passes on a flag that only ext4 has. */
	if (type == overlay)
		return syscall(SYS_ioctl, fd, GET_FILE_FLAGS, flags) == 0 &&
		       (flags[0] & HAS_EXT4_EXTENTS);
	return type == ext4 || type == xfs || type == tmpfs;
}

static void unmap(struct jd_window *window)
{
	if (window->memory)
		munmap(window->memory, window->end - window->start);
	window->memory = NULL;
}

static bool allocate(const struct jd_file *file, uint64_t end)
{
	struct jd_signal_guard guard;

	jd_signal_guard_begin(&guard);

	bool granted = fallocate(file->fd, 0, file->size, end - file->size) == 0;

	jd_signal_guard_end(&guard);
	return granted;
}

JD_COLD static bool slide(struct jd_window *window, struct jd_file *file, size_t needed)
{
	uint64_t step = SMALLEST_STEP;

	while (step < LARGEST_STEP && step < file->size)
		step *= 2;
	if (jd_file_check(file) || needed > jd_file_room(file))
		return false;

	uint64_t start = file->size & -(uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t end =
		jd_min(jd_align_up(file->size + needed, step), file->size + jd_file_room(file));
	void *memory = MAP_FAILED;

	unmap(window);
	window->start = start;
	window->end = end;
	if (writes_in_place(file->fd) && allocate(file, end))
		memory = mmap(NULL, end - start, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd,
			      start);
	window->is_unusable = memory == MAP_FAILED;
	if (window->is_unusable)
		return false;
	window->memory = memory;
	madvise(memory, end - start, MADV_DONTFORK);
	madvise(memory, end - start, MADV_POPULATE_WRITE);
	return true;
}

bool jd_window_append(struct jd_window *window, struct jd_file *file, const struct iovec *parts,
		      int count, size_t reserve)
{
	const size_t id_and_size = 2 * sizeof(uint32_t);
	size_t size = 0;

	for (int i = 0; i < count; i++)
		size += parts[i].iov_len;
	if (window->is_unusable)
		return false;
	if ((!window->memory || file->size + size + reserve > window->end) &&
	    !slide(window, file, size + reserve))
		return false;

	uint8_t *unit = window->memory + (file->size - window->start), *next = unit;

	for (int i = 0; i < count; next += parts[i++].iov_len) {
		size_t held_back = i ? 0 : id_and_size;

		memcpy(next + held_back, (const uint8_t *)parts[i].iov_base + held_back,
		       parts[i].iov_len - held_back);
	}
	/* Readers stop at a size of zero, so the whole unit appears with this one store. */
	atomic_signal_fence(memory_order_seq_cst);
	memcpy(unit, parts[0].iov_base, id_and_size);
	file->size += size;
	return true;
}

void jd_window_disown(const struct jd_window *window)
{
	if (window->memory)
		(void)mmap(window->memory, window->end - window->start, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void jd_window_close(struct jd_window *window, struct jd_file *file)
{
	if (!window->end)
		return;
	unmap(window);
	window->start = window->end = 0;
	jd_file_trim(file);
}
