#include "oracle.h"

#include "host.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

enum { ID_LOAD = 0, ID_MOVE = 1, ID_DEBUG = 2, ID_UNWIND = 4 };
enum { FILE_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16 };

struct span {
	const char *at, *end;
};

struct reading {
	struct seen_dump dump;
	pid_t pid;
	uint64_t time;
	struct seen_load next; /* what debug and unwind records have said of the coming load */
	struct seen_row *free_rows;
};

/* Room for as many items as a file of that size could describe. Untouched pages cost nothing. */
static void *reserve(size_t file_size, size_t smallest_entry, size_t item_size)
{
	void *items = mmap(NULL, (file_size / smallest_entry + 1) * item_size,
			   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(items != MAP_FAILED);
	return items;
}

static size_t left(const struct span *span)
{
	return span->end - span->at;
}

static uint64_t take(struct span *span, size_t size)
{
	uint64_t value = 0;

	require(left(span) >= size);
	memcpy(&value, span->at, size);
	span->at += size;
	return value;
}

static const char *take_string(struct span *span)
{
	const char *text = span->at, *nul = memchr(text, 0, left(span));

	require(nul);
	span->at = nul + 1;
	return text;
}

static void require_printable_utf8(const char *text)
{
	static const uint32_t smallest[] = { 0x20, 0x80, 0x800, 0x10000 };

	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		uint32_t point = *at++;
		int more = (point >= 0xc0) + (point >= 0xe0) + (point >= 0xf0);

		require(point < 0x7f || (more && point < 0xf8));
		if (more)
			point &= 0x3f >> more;
		for (int i = 0; i < more; i++) {
			require((*at & 0xc0) == 0x80);
			point = point << 6 | (*at++ & 0x3f);
		}
		require(point >= smallest[more] && point <= 0x10ffff);
		require(point < 0xd800 || point > 0xdfff);
	}
}

static void settle_note(struct reading *reading)
{
	require(!reading->next.row_count && !reading->next.unwind_size);
	reading->dump.note_count += reading->next.block != NULL;
	reading->next = (struct seen_load){ 0 };
}

static void see_debug(struct reading *reading, struct span body)
{
	struct seen_load *next = &reading->next;

	settle_note(reading);
	next->addr = take(&body, 8);
	next->row_count = take(&body, 8);
	next->rows = reading->free_rows;
	for (size_t i = 0; i < next->row_count; i++) {
		struct seen_row *row = reading->free_rows++;

		row->addr = take(&body, 8);
		row->line = take(&body, 4);
		row->column = take(&body, 4);
		row->file = take_string(&body);
		require(i ? row->addr > row[-1].addr : row->addr == next->addr);
	}
	require(left(&body) >= 4 && !memcmp(body.at, "JDXT", 4));
	next->block = body.at;
	next->block_size = left(&body);
}

static void see_unwind(struct reading *reading, struct span body)
{
	require(!reading->next.unwind_size);
	reading->next.unwind_size = take(&body, 8);
	require(take(&body, 8) < reading->next.unwind_size);
	reading->next.mapped_size = take(&body, 8);
	require(left(&body) >= reading->next.unwind_size);
}

static void see_load(struct reading *reading, struct span body)
{
	struct seen_dump *dump = &reading->dump;
	struct seen_load *load = &dump->loads[dump->load_count++];

	require_equal(take(&body, 4), reading->pid);

	uint32_t tid = take(&body, 4);
	uint64_t addr = take(&body, 8);

	if (reading->next.addr != addr)
		settle_note(reading);
	*load = reading->next;
	reading->next = (struct seen_load){ 0 };
	load->time = reading->time;
	load->tid = tid;
	load->addr = take(&body, 8);
	load->size = take(&body, 8);
	load->index = take(&body, 8);
	load->name = take_string(&body);
	load->code = body.at;
	require_equal(load->addr, addr);
	require_equal(left(&body), load->size);
	require_printable_utf8(load->name);
	require(dump->load_count == 1 || load->index > load[-1].index);
	if (load->row_count)
		require_equal(load->rows[load->row_count - 1].addr, addr + load->size);
}

static void see_move(struct reading *reading, struct span body)
{
	struct seen_move *move = &reading->dump.moves[reading->dump.move_count++];

	settle_note(reading);
	require_equal(take(&body, 4), reading->pid);
	require(take(&body, 4) != 0);

	uint64_t vma = take(&body, 8);

	move->from = take(&body, 8);
	move->to = take(&body, 8);
	move->size = take(&body, 8);
	move->index = take(&body, 8);
	require_equal(vma, move->to);
	require_equal(left(&body), 0);
}

/* Returns false where perf would stop reading. */
static bool see_record(struct reading *reading, struct span *file)
{
	struct span body = *file;

	if (left(file) < RECORD_HEADER_SIZE)
		return false;

	uint32_t id = take(&body, 4), size = take(&body, 4);
	uint64_t time = take(&body, 8);

	if (size <= RECORD_HEADER_SIZE || size > left(file))
		return false;
	require(time >= reading->time);
	reading->time = time;
	file->at += size;
	body.end = file->at;
	if (id == ID_LOAD)
		see_load(reading, body);
	else if (id == ID_MOVE)
		see_move(reading, body);
	else if (id == ID_DEBUG)
		see_debug(reading, body);
	else if (id == ID_UNWIND)
		see_unwind(reading, body);
	else
		ck_abort_msg("perf would warn about record id %u", id);
	return true;
}

static void see_header(struct reading *reading, struct span *file)
{
	require_equal(take(file, 4), 0x4a695444);
	require_equal(take(file, 4), 1);
	require_equal(take(file, 4), FILE_HEADER_SIZE);
	require_equal(take(file, 4), OWN_MACHINE);

	uint32_t pad = take(file, 4);

	require(!pad || pad >> 16 == 0x4a53);
	reading->dump.stop_error = pad & 0xffff;
	require_equal(take(file, 4), reading->pid);
	reading->dump.time = take(file, 8);
	reading->dump.flags = take(file, 8);
	require(reading->dump.flags <= 1);
}

struct seen_dump see_dump_at(const char *path, pid_t pid, enum ending ending)
{
	size_t size;
	const char *bytes = contents_of(path, &size);
	struct span file = { bytes, bytes + size };
	struct reading reading = {
		.dump.loads = reserve(size, 56, sizeof(struct seen_load)),
		.dump.moves = reserve(size, 64, sizeof(struct seen_move)),
		.free_rows = reserve(size, 17, sizeof(struct seen_row)),
		.pid = pid,
	};

	see_header(&reading, &file);
	while (see_record(&reading, &file))
		continue;
	reading.dump.tail_size = left(&file);
	if (ending == ENDS_ANYWHERE)
		return reading.dump;
	settle_note(&reading);
	while (ending == ENDS_IN_ZEROS && left(&file) && !*file.at)
		file.at++;
	require_equal(left(&file), 0);
	return reading.dump;
}

struct seen_dump see_dump(pid_t pid, enum ending ending)
{
	return see_dump_at(dump_of(pid), pid, ending);
}

static uint64_t take_hex(char **text)
{
	size_t digits = strspn(*text, "0123456789abcdef");
	uint64_t value = strtoull(*text, NULL, 16);

	require(digits >= 1 && digits <= 16 && (*text)[digits] == ' ');
	*text += digits + 1;
	return value;
}

struct seen_map see_map(pid_t pid, enum ending ending)
{
	size_t size;
	char *text = contents_of(map_of(pid), &size), *end = text + size, *newline;
	struct seen_map map = { .lines = reserve(size, 8, sizeof(struct seen_line)) };

	for (; (newline = memchr(text, '\n', end - text)); text = newline + 1) {
		struct seen_line *line = &map.lines[map.count++];

		*newline = '\0';
		line->addr = take_hex(&text);
		line->size = take_hex(&text);
		line->name = text;
		require_equal(strlen(text), newline - text);
		require(newline - text >= 3);
		require_printable_utf8(text);
	}
	require(text == end || ending == ENDS_ANYWHERE);
	return map;
}

const struct seen_load *load_at(const struct seen_dump *dump, const void *addr)
{
	for (size_t i = dump->load_count; i--;)
		if (dump->loads[i].addr == (uintptr_t)addr)
			return &dump->loads[i];
	return NULL;
}

const struct seen_line *line_at(const struct seen_map *map, const void *addr)
{
	for (size_t i = map->count; i--;)
		if (map->lines[i].addr == (uintptr_t)addr)
			return &map->lines[i];
	return NULL;
}

bool block_holds(const struct seen_load *load, const char *text)
{
	return load->block && memmem(load->block, load->block_size, text, strlen(text));
}
