/*
 * Lists and rewrites a plain perf.data file, to stand in for what other versions of perf record.
 * It shares no code with the command that it tests.
 *
 * Usage: recording_edit list FILE            attributes, records and features, in hexadecimal
 *        recording_edit grow FILE OUT        larger attributes, with a tail that is not zero
 *        recording_edit shrink FILE OUT      undoes grow
 *        recording_edit add FILE OUT         records and features of unknown types
 *        recording_edit strip FILE OUT       undoes add
 *        recording_edit aux FILE OUT         AUX trace data
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { FEATURES = 256, GROWTH = 72, FILLER = 0xa5 };
enum { UNKNOWN_KERNEL_TYPE = 60, UNKNOWN_TOOL_TYPE = 200, AUXTRACE_INFO = 70, AUXTRACE = 71 };
enum { LOW_UNKNOWN_FEATURE = 60, HIGH_UNKNOWN_FEATURE = 255 };

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, attr_stride;
	struct section attrs, data, event_types;
	uint8_t features[FEATURES / 8];
};

struct bytes {
	const void *start;
	size_t size;
};

static const char *input;
static struct file_header header;
static struct bytes features[FEATURES];

static void load(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat status;
	const char *table;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	input = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (input == MAP_FAILED)
		err(1, "%s", path);
	memcpy(&header, input, sizeof(header));
	if (header.size != sizeof(header))
		errx(1, "%s is not a plain perf.data file", path);
	table = input + header.data.offset + header.data.size;
	for (int bit = 0; bit < FEATURES; bit++) {
		struct section section;

		if (!(header.features[bit / 8] >> bit % 8 & 1))
			continue;
		memcpy(&section, table, sizeof(section));
		table += sizeof(section);
		features[bit] = (struct bytes){ input + section.offset, section.size };
	}
}

static struct perf_event_header record_at(size_t offset)
{
	struct perf_event_header record;

	memcpy(&record, input + header.data.offset + offset, sizeof(record));
	if (record.size < sizeof(record))
		errx(1, "the record at %zu in the data is too short", offset);
	return record;
}

static void print_hex(const char *kind, unsigned int id, const void *start, size_t size)
{
	printf("%s %u ", kind, id);
	for (size_t i = 0; i < size; i++)
		printf("%02x", ((const uint8_t *)start)[i]);
	putchar('\n');
}

static void list(void)
{
	for (size_t at = 0; at < header.attrs.size; at += header.attr_stride)
		print_hex("attribute", at / header.attr_stride, input + header.attrs.offset + at,
			  header.attr_stride - sizeof(struct section));
	for (size_t at = 0; at < header.data.size; at += record_at(at).size)
		print_hex("record", record_at(at).type, input + header.data.offset + at,
			  record_at(at).size);
	for (int bit = 0; bit < FEATURES; bit++)
		if (features[bit].start)
			print_hex("feature", bit, features[bit].start, features[bit].size);
}

static void put_filler(FILE *out, long size)
{
	while (size-- > 0)
		fputc(FILLER, out);
}

/* The lists of ids come first, and each attribute ends with the place of its own. */
static struct section put_attributes(FILE *out, int growth)
{
	size_t count = header.attrs.size / header.attr_stride;
	uint32_t old_size = header.attr_stride - sizeof(struct section), size = old_size + growth;
	struct section ids[16], whole;

	if (count > sizeof(ids) / sizeof(*ids))
		errx(1, "too many events");
	for (size_t i = 0; i < count; i++) {
		const char *attr = input + header.attrs.offset + i * header.attr_stride;

		memcpy(&ids[i], attr + old_size, sizeof(ids[i]));
		fwrite(input + ids[i].offset, ids[i].size, 1, out);
		ids[i].offset = ftell(out) - ids[i].size;
	}
	whole.offset = ftell(out);
	for (size_t i = 0; i < count; i++) {
		const char *attr = input + header.attrs.offset + i * header.attr_stride;
		const size_t after_size = 2 * sizeof(uint32_t);

		fwrite(attr, sizeof(uint32_t), 1, out);
		fwrite(&size, sizeof(size), 1, out);
		fwrite(attr + after_size, (growth < 0 ? size : old_size) - after_size, 1, out);
		put_filler(out, growth);
		fwrite(&ids[i], sizeof(ids[i]), 1, out);
	}
	whole.size = ftell(out) - whole.offset;
	return whole;
}

static void put_record(FILE *out, uint32_t type, const void *body, size_t size)
{
	struct perf_event_header record = { .type = type, .size = sizeof(record) + size };

	fwrite(&record, sizeof(record), 1, out);
	fwrite(body, size, 1, out);
}

static void put_aux_trace(FILE *out)
{
	enum { INTEL_PT = 1, TRACE_SIZE = 64 };
	const uint64_t info[] = { INTEL_PT }, trace[5] = { TRACE_SIZE };

	put_record(out, AUXTRACE_INFO, info, sizeof(info));
	put_record(out, AUXTRACE, trace, sizeof(trace));
	put_filler(out, TRACE_SIZE);
}

/* Unknown records borrow the body of a mapping, which ends with the ids that the kernel adds. */
static struct section put_records(FILE *out, bool add_unknown, bool add_aux)
{
	struct section whole = { .offset = ftell(out) };

	for (size_t at = 0; at < header.data.size; at += record_at(at).size) {
		struct perf_event_header record = record_at(at);
		const char *start = input + header.data.offset + at, *body = start + sizeof(record);

		if (record.type != UNKNOWN_KERNEL_TYPE && record.type != UNKNOWN_TOOL_TYPE)
			fwrite(start, record.size, 1, out);
		if (add_unknown && record.type == PERF_RECORD_MMAP2) {
			put_record(out, UNKNOWN_KERNEL_TYPE, body, record.size - sizeof(record));
			put_record(out, UNKNOWN_TOOL_TYPE, body, record.size - sizeof(record));
		}
	}
	if (add_aux)
		put_aux_trace(out);
	whole.size = ftell(out) - whole.offset;
	return whole;
}

static void put_features(FILE *out, uint8_t *bits)
{
	struct section section = { .offset = ftell(out) };

	memset(bits, 0, FEATURES / 8);
	for (int bit = 0; bit < FEATURES; bit++)
		section.offset += features[bit].start ? sizeof(section) : 0;
	for (int bit = 0; bit < FEATURES; bit++) {
		if (!features[bit].start)
			continue;
		bits[bit / 8] |= 1 << bit % 8;
		section.size = features[bit].size;
		fwrite(&section, sizeof(section), 1, out);
		section.offset += section.size;
	}
	for (int bit = 0; bit < FEATURES; bit++)
		if (features[bit].start)
			fwrite(features[bit].start, features[bit].size, 1, out);
}

static void rewrite(const char *edit, const char *path)
{
	int growth = !strcmp(edit, "grow") ? GROWTH : !strcmp(edit, "shrink") ? -GROWTH : 0;
	bool add = !strcmp(edit, "add"), aux = !strcmp(edit, "aux");
	struct file_header edited = header;
	FILE *out;

	if (!growth && !add && !aux && strcmp(edit, "strip") != 0)
		errx(2, "unknown edit: %s", edit);
	out = fopen(path, "w");
	if (!out)
		err(1, "%s", path);
	features[LOW_UNKNOWN_FEATURE] = (struct bytes){ add ? "odd length" : NULL, 11 };
	features[HIGH_UNKNOWN_FEATURE] = (struct bytes){ add ? "the last feature" : NULL, 16 };
	put_filler(out, sizeof(edited));
	edited.attr_stride += growth;
	edited.attrs = put_attributes(out, growth);
	edited.data = put_records(out, add, aux);
	put_features(out, edited.features);
	if (fseek(out, 0, SEEK_SET) || !fwrite(&edited, sizeof(edited), 1, out) || fclose(out))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	if (argc != 4 && (argc != 3 || strcmp(argv[1], "list") != 0))
		errx(2, "usage: recording_edit list FILE | grow|shrink|add|strip|aux FILE OUT");
	load(argv[2]);
	if (argc == 3)
		list();
	else
		rewrite(argv[1], argv[3]);
	return 0;
}
