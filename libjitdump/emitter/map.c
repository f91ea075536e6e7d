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

static bool is_from_earlier_process(const struct stat *status)
{
	uint64_t changed = status->st_mtim.tv_sec * JD_NS_PER_SECOND + status->st_mtim.tv_nsec;

	return changed + FILE_TIME_LAG_NS <
	       jd_process_start_time("/proc/self/stat", &(uint32_t){ 0 });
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
