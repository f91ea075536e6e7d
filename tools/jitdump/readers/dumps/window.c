#include "readers/dumps/window.h"

#include "support/memory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *window_open(struct file_window *window, const char *path, size_t read_size)
{
	struct stat status;

	/* Merely opening a device can have effects. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return "it is not a regular file";

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return strerror(errno);
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
		close(fd);
		return "it is not a regular file";
	}
	*window = (struct file_window){
		.fd = fd,
		.size = status.st_size,
		.device = status.st_dev,
		.inode = status.st_ino,
		.data = xmalloc(read_size),
		.capacity = read_size,
		.read_size = read_size,
	};
	return NULL;
}

void window_close(struct file_window *window)
{
	close(window->fd);
	free(window->data);
}

static size_t available(const struct file_window *window, uint64_t offset, size_t size)
{
	return offset < window->size ? jd_min(size, window->size - offset) : 0;
}

static size_t read_at(struct file_window *window, uint64_t offset, size_t size, uint8_t *out)
{
	size_t done = 0;

	while (done < size) {
		ssize_t count = pread(window->fd, out + done, size - done, offset + done);

		if (count < 0 && errno == EINTR)
			continue;
		if (count <= 0) {
			window->error = count ? errno : window->error;
			window->size = offset + done;
			break;
		}
		done += count;
	}
	return done;
}

struct jd_span window_slide(struct file_window *window, uint64_t offset, size_t size)
{
	size = available(window, offset, size);
	if (!size)
		return (struct jd_span){ window->data, 0 };
	if (!window_holds(window, offset, size)) {
		/* Reading ahead in proportion keeps a series of large, overlapping views linear. */
		size_t wanted =
			available(window, offset, jd_max(window->read_size, size + size / 4));

		if (wanted > window->capacity) {
			free(window->data);
			window->data = xmalloc(wanted);
			window->capacity = wanted;
		}
		window->start = offset;
		window->filled = read_at(window, offset, wanted, window->data);
		size = jd_min(size, window->filled);
	}
	return (struct jd_span){ window->data + (offset - window->start), size };
}

struct jd_span window_peek(struct file_window *window, uint64_t offset, size_t size, void *spare)
{
	size = available(window, offset, size);
	if (window_holds(window, offset, size))
		return window_view(window, offset, size);
	return (struct jd_span){ spare, read_at(window, offset, size, spare) };
}
