/* /tmp/perf-PID.map, which any other JIT in the process writes too. */
#include "emitter/file.h"

#include "base/host.h"
#include "format/symbol.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* perf drops shorter names. */
#define SHORTEST_NAME 3
/* File times come from a clock that lags by up to a scheduler tick. */
#define FILE_TIME_LAG_NS 10000000
#define START_TIME_FIELD 22

/* On the wall clock and rounded down. 0 if /proc does not tell. */
static uint64_t process_start_time(void)
{
	char text[1024];
	int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return 0;

	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[size > 0 ? size : 0] = '\0';

	/* The second field is the command in brackets, and may hold anything. */
	const char *field = strrchr(text, ')');

	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;

	uint64_t since_boot = strtoull(field, NULL, 10) * (JD_NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	uint64_t now = jd_clock_ns(CLOCK_REALTIME);

	return now - jd_clock_ns(CLOCK_BOOTTIME) + since_boot;
}

static bool is_from_earlier_process(const struct stat *status)
{
	uint64_t changed = status->st_mtim.tv_sec * JD_NS_PER_SECOND + status->st_mtim.tv_nsec;

	return changed + FILE_TIME_LAG_NS < process_start_time();
}

int jd_map_open(struct jd_file *map)
{
	struct stat status;

	snprintf(map->path, sizeof(map->path), "/tmp/perf-%d.map", (int)getpid());

	int error = jd_file_open_shared(map, &status);

	if (error || (status.st_size && !is_from_earlier_process(&status)))
		return error;
	/* Not unlinked: another JIT in this process may have it open already. */
	if ((status.st_size && ftruncate(map->fd, 0)) || fchmod(map->fd, 0600))
		return -errno;
	return 0;
}

int jd_map_write(struct jd_file *map, const struct jd_load *load, struct jd_buffer *line)
{
	jd_buffer_reset(line);
	jd_put_hex(line, load->address);
	jd_put_u8(line, ' ');
	jd_put_hex(line, load->size);
	jd_put_u8(line, ' ');

	size_t name = line->size;

	jd_put_symbol(line, &load->block.function);
	for (size_t length = line->size - name; length < SHORTEST_NAME; length++)
		jd_put_u8(line, ' ');
	jd_put_u8(line, '\n');
	if (line->failed)
		return -ENOMEM;
	return jd_file_append(map, &(struct iovec){ line->data, line->size }, 1, 0);
}
