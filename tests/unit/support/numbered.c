#include "numbered.h"

#include "host.h"

#include <jitdump.h>
#include <stdio.h>
#include <string.h>

#define SECOND_ROW 24

struct description {
	char name[24], file[24], op[24], symbol[96], code[NUMBERED_SIZE];
};

static char arena[NUMBERED_LIMIT][NUMBERED_SIZE];

static void describe(int number, struct description *blob)
{
	snprintf(blob->name, sizeof(blob->name), "blob%d", number);
	snprintf(blob->file, sizeof(blob->file), "file%d.js", number);
	snprintf(blob->op, sizeof(blob->op), "push %d;", number);
	snprintf(blob->symbol, sizeof(blob->symbol), "Ion: %s (%s:%d:3)", blob->name, blob->file,
		 number + 1);
	for (int i = 0; i < NUMBERED_SIZE; i++)
		blob->code[i] = (char)((number >> (i % 2 * 8)) + i);
}

char *numbered_code(int number)
{
	require(number >= 0 && number < NUMBERED_LIMIT);
	return arena[number];
}

int commit_numbered(int number)
{
	struct description blob;
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = numbered_code(number),
		.size = NUMBERED_SIZE,
		.name = blob.name,
		.tier = "Ion",
		.file = blob.file,
		.line = number + 1,
		.column = 3,
	};
	struct jitdump_builder *builder = jitdump_begin();

	describe(number, &blob);
	memcpy(numbered_code(number), blob.code, NUMBERED_SIZE);
	jitdump_op(builder, 0, 0, blob.op);
	jitdump_line(builder, 0, 0, NULL, number + 2, 5);
	jitdump_line(builder, SECOND_ROW, 0, NULL, number + 3, 7);
	return jitdump_commit(builder, &code);
}

void commit_numbered_range(int first, int end)
{
	for (int number = first; number < end; number++)
		require_equal(commit_numbered(number), 0);
}

static int identify(uint64_t addr, uint64_t size, const char *symbol, struct description *blob)
{
	uint64_t offset = addr - (uintptr_t)arena;

	require(offset < sizeof(arena) && offset % NUMBERED_SIZE == 0);
	require_equal(size, NUMBERED_SIZE);
	describe(offset / NUMBERED_SIZE, blob);
	if (strcmp(symbol, blob->symbol) != 0)
		ck_abort_msg("the symbol is \"%.200s\", not \"%s\"", symbol, blob->symbol);
	return offset / NUMBERED_SIZE;
}

int require_numbered_load(const struct seen_load *load)
{
	struct description blob;
	int number = identify(load->addr, load->size, load->name, &blob);

	require(!memcmp(load->code, blob.code, NUMBERED_SIZE));
	require(block_holds(load, blob.op));
	require_equal(load->row_count, 3);
	for (int i = 0; i < 2; i++) {
		require_equal(load->rows[i].addr, load->addr + i * SECOND_ROW);
		require_equal(load->rows[i].line, number + 2 + i);
		require_equal(load->rows[i].column, 5 + 2 * i);
		require(!strcmp(load->rows[i].file, blob.file));
	}
	return number;
}

void require_numbered_dump(const struct seen_dump *dump, size_t end)
{
	bool seen[NUMBERED_LIMIT] = { false };

	require_equal(dump->load_count, end);
	for (size_t i = 0; i < end; i++) {
		size_t number = require_numbered_load(&dump->loads[i]);

		require(number < end && !seen[number]);
		seen[number] = true;
	}
}

void require_numbered_map(const struct seen_map *map, size_t end)
{
	bool seen[NUMBERED_LIMIT] = { false };

	require_equal(map->count, end);
	for (size_t i = 0; i < end; i++) {
		const struct seen_line *line = &map->lines[i];
		struct description blob;
		size_t number = identify(line->addr, line->size, line->name, &blob);

		require(number < end && !seen[number]);
		seen[number] = true;
	}
}

void require_numbered_files(pid_t pid, enum ending ending, size_t end)
{
	struct seen_dump dump = see_dump(pid, ending);
	struct seen_map map = see_map(pid, ENDS_EXACTLY);

	require_numbered_dump(&dump, end);
	require_numbered_map(&map, end);
}
