/*
 * Overwrites, in place, the stack dumps of a plain x86-64 recording of one event, and prints how
 * many. The same input always gives the same output.
 *
 * Usage: spoil_stacks random FILE       random words
 *        spoil_stacks shuffled FILE     the stack's own words, so that many are return addresses
 *        spoil_stacks endless FILE      every word is the sampled address
 *        spoil_stacks cyclic FILE       every frame pointer points to itself
 *        spoil_stacks registers FILE    stack and frame pointers at the ends of the address space
 *        spoil_stacks overlong FILE     the used size is larger than the dump
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { ATTRS_OFFSET = 3, DATA_OFFSET = 5, DATA_SIZE = 6 }; /* words of the file's header */
enum { FP = 6, SP = 7, PC = 8 };                           /* perf's register numbers */

struct dump {
	uint64_t *registers, *words, *used_size;
	size_t count;
};

static uint64_t random_word(void)
{
	static unsigned short state[3] = { 1, 2, 3 };
	uint64_t high = jrand48(state);

	return high << 32 | (uint32_t)jrand48(state);
}

static void randomize(const struct dump *dump)
{
	for (size_t i = 0; i < dump->count; i++)
		dump->words[i] = random_word();
}

static void shuffle(const struct dump *dump)
{
	size_t used = *dump->used_size / sizeof(uint64_t);

	for (size_t i = 0; i < used; i++)
		dump->words[i] = dump->words[random_word() % used];
}

static void make_endless(const struct dump *dump)
{
	for (size_t i = 0; i < dump->count; i++)
		dump->words[i] = dump->registers[PC];
}

static void make_cyclic(const struct dump *dump)
{
	make_endless(dump);
	dump->registers[FP] = dump->registers[SP];
	for (size_t i = 0; i < dump->count; i += 2)
		dump->words[i] = dump->registers[SP] + i * sizeof(uint64_t);
}

static void spoil_registers(const struct dump *dump)
{
	dump->registers[SP] = random_word() % 64 - 32;
	dump->registers[FP] = random_word() % 64 - 32;
}

static void make_overlong(const struct dump *dump)
{
	*dump->used_size = UINT64_MAX - random_word() % 64;
}

/* A sample ends with registers, the dump's size, the dump, its used size and the data source. */
static struct dump find_dump(const struct perf_event_attr *attr, uint64_t *sample_end)
{
	struct dump dump = { .count = attr->sample_stack_user / sizeof(uint64_t) };

	dump.used_size = sample_end - 1 - !!(attr->sample_type & PERF_SAMPLE_DATA_SRC);
	dump.words = dump.used_size - dump.count;
	dump.registers = dump.words - 1 - __builtin_popcountll(attr->sample_regs_user);
	if (dump.words[-1] != attr->sample_stack_user)
		errx(1, "a sample has another layout than expected");
	return dump;
}

static void spoil_file(const char *path, void (*spoil)(const struct dump *))
{
	int fd = open(path, O_RDWR);
	const struct perf_event_attr *attr;
	const uint64_t *header;
	struct stat status;
	char *file, *at, *end;
	size_t count = 0;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	file = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (file == MAP_FAILED)
		err(1, "%s", path);
	header = (const void *)file;
	attr = (const void *)(file + header[ATTRS_OFFSET]);
	at = file + header[DATA_OFFSET];
	for (end = at + header[DATA_SIZE]; at < end;) {
		const struct perf_event_header *record = (const void *)at;

		at += record->size;
		if (record->type == PERF_RECORD_SAMPLE && record->size > attr->sample_stack_user) {
			struct dump dump = find_dump(attr, (void *)at);

			spoil(&dump);
			count++;
		}
	}
	printf("%zu\n", count);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*spoil)(const struct dump *);
	} ways[] = {
		{ "random", randomize },          { "shuffled", shuffle },
		{ "endless", make_endless },      { "cyclic", make_cyclic },
		{ "registers", spoil_registers }, { "overlong", make_overlong },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			spoil_file(argv[2], ways[i].spoil);
			return 0;
		}
	}
	errx(2, "usage: spoil_stacks random|shuffled|endless|cyclic|registers|overlong FILE");
}
