/* The file system of a target. The linker sends the calls that take a path here. */
#include "fuzz.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"tests/fuzz/corpus/" path "\"\n" #name \
		"_end: .popsection");                                                             \
	extern const uint8_t(name)[], name##_end[]

SEED(seed_recording, "perfdata/minijit.data");
SEED(seed_injected, "perfdata/minijit-injected.data");
SEED(seed_catalog, "catalog/minijit");
SEED(seed_dump, "dump/minijit.dump");
SEED(seed_map, "map/minijit.map");

static struct file {
	const char *ending;
	const uint8_t *seed, *seed_end;
	int fd;
} files[] = {
	{ RECORDING_PATH, seed_recording, seed_recording_end, -1 },
	{ INJECTED_PATH, seed_injected, seed_injected_end, -1 },
	{ CATALOG_PATH, seed_catalog, seed_catalog_end, -1 },
	{ ".dump", seed_dump, seed_dump_end, -1 },
	{ ".map", seed_map, seed_map_end, -1 },
};
static bool is_mounted;

static struct file *file_at(const char *path)
{
	size_t length = strlen(path);

	for (size_t i = 0; i < JD_COUNT(files); i++) {
		size_t ending = strlen(files[i].ending);

		if (length >= ending && !strcmp(path + length - ending, files[i].ending))
			return &files[i];
	}
	return NULL;
}

static void fill(struct file *file, const uint8_t *data, size_t size)
{
	if (file->fd < 0)
		file->fd = memfd_create("input", MFD_CLOEXEC);
	if (pwrite(file->fd, data, size, 0) != (ssize_t)size || ftruncate(file->fd, (off_t)size))
		abort();
}

void mount_files(const char *path, const uint8_t *data, size_t size)
{
	for (struct file *file = files; file < files + JD_COUNT(files); file++) {
		if (file == file_at(path))
			fill(file, data, size);
		else if (file->fd < 0)
			fill(file, file->seed, file->seed_end - file->seed);
	}
	is_mounted = true;
}

void unmount_files(void)
{
	is_mounted = false;
}

/* Valid until the next call. The empty path gives ENOENT. */
static const char *redirect(const char *path)
{
	static char name[32];

	if (!is_mounted)
		return path;
	if (!file_at(path))
		return "";
	snprintf(name, sizeof(name), "/proc/self/fd/%d", file_at(path)->fd);
	return name;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
struct kernel;
__typeof__(open) __real_open, __wrap_open;
__typeof__(stat) __real_stat, __wrap_stat;
__typeof__(access) __real_access, __wrap_access;
__typeof__(realpath) __real_realpath, __wrap_realpath;
const char *__wrap_kernel_symbol(struct kernel *kernel, uint64_t address);

int __wrap_open(const char *path, int flags, ...)
{
	va_list arguments;

	assert(!is_mounted || !(flags & (O_ACCMODE | O_CREAT | O_TRUNC)));
	va_start(arguments, flags);

	mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;

	va_end(arguments);
	return __real_open(redirect(path), flags, mode);
}

int __wrap_stat(const char *path, struct stat *status)
{
	return __real_stat(redirect(path), status);
}

int __wrap_access(const char *path, int mode)
{
	return __real_access(redirect(path), mode);
}

char *__wrap_realpath(const char *path, char *resolved)
{
	return __real_realpath(redirect(path), resolved);
}

/* Reading kallsyms takes as long as a thousand inputs. */
const char *__wrap_kernel_symbol(struct kernel *kernel, uint64_t address)
{
	(void)kernel;
	return address & 1 ? "in_kernel" : "";
}
/* NOLINTEND(bugprone-reserved-identifier) */
