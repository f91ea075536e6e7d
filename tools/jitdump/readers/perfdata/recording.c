#include "readers/perfdata/recording.h"

#include "base/cursor.h"
#include "format/records.h"
#include "support/messages.h"
#include "support/staging.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define KNOWN_READ_FORMATS 0x1f
#define MAX_ATTR_SIZE 4096

static bool fail_at(const struct data_file *file, uint64_t offset, const char *cause)
{
	return fail("%s: offset %#" PRIx64 ": %s", file->path, offset, cause);
}

bool fail_at_event(const struct event *event, const char *cause)
{
	return fail_at(event->file, event->offset, cause);
}

static bool read_section(const struct data_file *file, struct file_section section,
			 const char *what, struct jd_span *bytes)
{
	if (section.offset > file->size || section.size > file->size - section.offset)
		return fail("%s: offset %#" PRIx64
			    ": %s runs past the end of the file, at %#" PRIx64
			    "; it is damaged or was not copied whole",
			    file->path, section.offset, what, file->size);
	*bytes = (struct jd_span){ file->bytes + section.offset, section.size };
	return true;
}

bool recording_add_attr(struct recording *recording, struct jd_span bytes, struct jd_span ids)
{
	struct attr *attr = PUSH(recording->attrs);

	*attr = (struct attr){ 0 };
	memcpy(&attr->fields, bytes.data, jd_min(bytes.size, sizeof(attr->fields)));
	jd_put(&attr->bytes, bytes.data, bytes.size);
	must(!attr->bytes.failed);
	for (struct jd_cursor list = jd_cursor_over(ids); jd_cursor_left(&list) >= 8;) {
		uint64_t id = jd_get_u64(&list);

		*PUSH(attr->ids) = id;
		((struct attr_id *)set_get(&recording->attr_ids, &id))->attr =
			recording->attrs.count - 1;
	}
	if ((attr->fields.sample_type & PERF_SAMPLE_READ) &&
	    (attr->fields.read_format & ~KNOWN_READ_FORMATS))
		return fail(
			"%s: its samples hold counter values in a read_format (%#llx) that is newer than this program; record without :S",
			recording->name, attr->fields.read_format);
	return true;
}

uint32_t attr_with_id(const struct recording *recording, uint64_t id)
{
	uint32_t found = jd_set_find(&recording->attr_ids, &id);

	return found == JD_NONE
		       ? found
		       : ((struct attr_id *)jd_set_item(&recording->attr_ids, found))->attr;
}

/* Sections may overlap in a damaged file, so that a small one asks for any amount of memory. */
static bool charge(const struct data_file *file, struct file_section section, uint64_t *budget)
{
	if (section.size > *budget && section.size <= file->end)
		return fail_at(file, section.offset,
			       "its header's sections overlap; it is damaged");
	*budget -= jd_min(section.size, *budget);
	return true;
}

static bool read_attrs(struct recording *recording, const struct data_file *file,
		       const struct file_header *header)
{
	struct jd_span table = { 0 }, ids = { 0 };
	uint64_t size = header->attr_size - sizeof(struct file_section), budget = file->end;

	if (size < PERF_ATTR_SIZE_VER0 || size > MAX_ATTR_SIZE || !header->attrs.size ||
	    header->attrs.size % header->attr_size)
		return fail_at(file, offsetof(struct file_header, attr_size),
			       "the size of its event attributes makes no sense; it is damaged");

	bool good = read_section(file, header->attrs, "the table of event attributes", &table);

	for (struct jd_cursor rows = jd_cursor_over(table); good && jd_cursor_left(&rows);) {
		struct jd_span attr = jd_get_span(&rows, size);
		struct file_section section;

		jd_get(&rows, &section, sizeof(section));
		good = charge(file, section, &budget) &&
		       read_section(file, section, "a list of event ids", &ids) &&
		       recording_add_attr(recording, attr, ids);
	}
	return good;
}

static bool has_feature_bit(const struct file_header *header, unsigned feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

static bool read_features(struct recording *recording, const struct data_file *file,
			  const struct file_header *header)
{
	struct file_section row = { header->data.offset + header->data.size, sizeof(row) }, section;
	struct jd_span bytes = { 0 };
	uint64_t budget = file->size;

	for (unsigned id = 0; id < FEATURE_COUNT; id++) {
		struct feature *feature = &recording->features[id];

		if (!has_feature_bit(header, id))
			continue;
		if (!read_section(file, row, "the table of feature sections", &bytes))
			return false;

		struct jd_cursor fields = jd_cursor_over(bytes);

		jd_get(&fields, &section, sizeof(section));
		if (!charge(file, section, &budget) ||
		    !read_section(file, section, "a feature section", &bytes))
			return false;
		jd_put(&feature->bytes, bytes.data, bytes.size);
		must(!feature->bytes.failed);
		feature->is_present = true;
		row.offset += sizeof(row);
	}
	return true;
}

static bool check_magic(const struct data_file *file, uint64_t magic)
{
	if (magic == PERF_MAGIC)
		return true;
	if (magic == __builtin_bswap64(PERF_MAGIC))
		return fail_at(file, 0,
			       "it was recorded on a big-endian machine, which is not supported");
	if ((uint32_t)magic == JD_DUMP_MAGIC)
		return fail_at(file, 0,
			       "this is a jitdump; give the perf.data that was recorded with it");
	return fail_at(file, 0,
		       file->end ? "not a perf.data: it does not start with PERFILE2"
				 : "the file is empty; did `perf record` fail?");
}

static bool read_header(struct recording *recording, struct data_file *file, bool *is_directory)
{
	struct file_header header = { 0 };

	if (file->size)
		memcpy(&header, file->bytes, jd_min(file->size, sizeof(header)));
	if (!check_magic(file, header.magic))
		return false;
	if (header.size == PIPE_HEADER_SIZE && file->end >= PIPE_HEADER_SIZE) {
		recording->is_pipe = recording->may_be_cut = true;
		file->start = PIPE_HEADER_SIZE;
		return true;
	}
	if (file->end < sizeof(header))
		return fail_at(file, file->end, "the file ends within its header");
	if (header.size < sizeof(header) || header.size > file->end)
		return fail_at(file, offsetof(struct file_header, size),
			       "the size of its header makes no sense; it is damaged");
	if (!read_attrs(recording, file, &header))
		return false;
	if (header.data.offset > file->end || header.data.size > file->end - header.data.offset)
		return fail_at(
			file, file->end,
			"the file ends before its events do; it is damaged or was not copied whole");
	*is_directory = has_feature_bit(&header, FEATURE_DIRECTORY);
	file->start = header.data.offset;
	/* perf fills in the size, and writes the features, only when it ends. */
	if (!header.data.size) {
		warning("%s: `perf record` was killed before it finished; using the events that it wrote",
			file->path);
		recording->may_be_cut = true;
		return true;
	}
	if (!read_features(recording, file, &header))
		return false;
	file->end = file->start + header.data.size;
	return true;
}

/*
 * The dumps are complete only when the recording is, and it is read twice. What is no recording may
 * never end, so the copy stops as soon as that shows.
 */
static int spool(int input, const char *name)
{
	static char bytes[256 * 1024];
	FILE *copy = open_scratch_file();
	uint64_t magic = PERF_MAGIC, size = 0;
	ssize_t got;

	while ((got = read(input, bytes, sizeof(bytes))) > 0 || (got < 0 && errno == EINTR)) {
		if (got > 0 && fwrite(bytes, got, 1, copy) != 1)
			break;
		if (got > 0 && size < sizeof(magic))
			memcpy((char *)&magic + size, bytes, jd_min(got, sizeof(magic) - size));
		size += got > 0 ? got : 0;
		if (magic != PERF_MAGIC) {
			got = 0;
			break;
		}
	}
	if (got < 0)
		die("can't read %s: %m", name);
	if (got || fflush(copy))
		die("can't keep a copy of %s: %m; set TMPDIR to a folder with more room", name);

	int fd = dup(fileno(copy));

	fclose(copy);
	close(input);
	return fd;
}

/* Takes path and fd, which is -1 if the open failed. */
static bool add_file(struct recording *recording, char *path, int fd)
{
	struct data_file *file = PUSH(recording->files);
	struct stat status;

	*file = (struct data_file){ .path = path, .fd = fd };
	if (fd < 0)
		return fail("can't read %s: %m%s", path,
			    errno == ENOENT
				    ? "; make it with `jitdump record`, or name another with -i"
				    : "");
	if (isatty(fd))
		return fail("%s is a terminal, not a recording", path);
	if (fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		file->fd = spool(fd, path);
	if (fstat(file->fd, &status))
		return fail("can't read %s: %m", path);
	file->size = file->end = status.st_size;

	/* Mapped, since most of a stack dump's bytes are never looked at. */
	void *bytes =
		file->size ? mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0) : NULL;

	if (bytes == MAP_FAILED)
		return fail("can't read %s: %m", path);
	file->bytes = bytes;
	return true;
}

/* `perf record --threads` makes FOLDER/data, with the header, and FOLDER/data.N. */
static bool add_numbered_files(struct recording *recording)
{
	for (unsigned number = 0;; number++) {
		char *path = xasprintf("%s.%u", recording->files.items[0].path, number);
		int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd < 0 && errno == ENOENT && number) {
			free(path);
			return true;
		}
		if (!add_file(recording, path, fd))
			return false;
	}
}

bool recording_open(struct recording *recording, const char *path)
{
	bool is_stdin = !strcmp(path, "-"), is_directory = false;
	struct stat status;

	*recording = (struct recording){
		.name = is_stdin ? "standard input" : path,
		.attr_ids = JD_SET(uint64_t, struct attr_id),
	};

	char *first = !is_stdin && stat(path, &status) == 0 && S_ISDIR(status.st_mode)
			      ? xasprintf("%s/data", path)
			      : xstrdup(recording->name);
	int fd = is_stdin ? dup(STDIN_FILENO) : open(first, O_RDONLY | O_CLOEXEC);

	if (!add_file(recording, first, fd) ||
	    !read_header(recording, &recording->files.items[0], &is_directory))
		return false;
	return !is_directory || add_numbered_files(recording);
}

void recording_close(struct recording *recording)
{
	FOR_EACH(attr, recording->attrs) {
		jd_buffer_deinit(&attr->bytes);
		free(attr->ids.items);
		free(attr->name);
	}
	FOR_EACH(file, recording->files) {
		if (file->bytes)
			munmap((void *)file->bytes, file->size);
		if (file->fd >= 0)
			close(file->fd);
		free(file->path);
		free(file->earliest.items);
	}
	for (size_t id = 0; id < FEATURE_COUNT; id++)
		jd_buffer_deinit(&recording->features[id].bytes);
	free(recording->attrs.items);
	free(recording->files.items);
	jd_set_deinit(&recording->attr_ids);
}
