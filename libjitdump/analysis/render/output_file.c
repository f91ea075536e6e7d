#include "analysis/render/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int jd_output_file_open(struct jd_output_file *file, const char *path)
{
	char *name;

	*file = (struct jd_output_file){ .path = path };
	if (asprintf(&name, "%s.tmp-XXXXXX", path) < 0)
		return -ENOMEM;

	int fd = mkostemp(name, O_CLOEXEC), error = errno;

	if (fd < 0) {
		free(name);
		return -error;
	}
	file->temporary = name;
	file->stream = fdopen(fd, "w+");
	if (!file->stream)
		close(fd);
	return file->stream ? 0 : -ENOMEM;
}

int jd_output_file_close(struct jd_output_file *file)
{
	int error = 0;

	if (fflush(file->stream) || ferror(file->stream))
		error = errno ? -errno : -EIO;
	if (file->stream != stdout && fclose(file->stream) && !error)
		error = -errno;
	file->stream = NULL;
	return error;
}

int jd_output_file_publish(const struct jd_output_file *file)
{
	return file->temporary && rename(file->temporary, file->path) ? -errno : 0;
}
