/*
 * Usage: many_blobs BLOBS HOT ROUNDS
 *
 * Compiles blobs of 200 bytes of x86-64 code with 10 lines each. In each round, HOT of them, evenly
 * spread, run for a quarter of a millisecond each: one sample at perf's usual rate.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include <jitdump.h>

enum { CODE_SIZE = 200, CODE_STRIDE = 208, ROWS = 10, NOP = 0x90 };
enum { ITERATIONS = 2000, RUN_NS = 250000 };

/* Follows the no-ops that fill the blob: dec %rdi; jnz to the start; ret */
static const unsigned char loop_end[] = {
	0x48, 0xff, 0xcf, 0x0f, 0x85, 0x39, 0xff, 0xff, 0xff, 0xc3,
};

static void compile(unsigned char *addr, size_t number)
{
	struct jitdump_builder *builder = jitdump_begin();
	char name[32];
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = addr,
		.size = CODE_SIZE,
		.name = name,
		.tier = "Baseline",
		.file = "/srv/app/lib/module.js",
		.line = 1 + number % 5000 * ROWS,
	};
	int result;

	snprintf(name, sizeof(name), "function_%zu", number);
	memset(addr, NOP, CODE_SIZE);
	memcpy(addr + CODE_SIZE - sizeof(loop_end), loop_end, sizeof(loop_end));
	for (uint32_t row = 0; row < ROWS; row++)
		jitdump_line(builder, row * (CODE_SIZE / ROWS), 0, NULL, code.line + row, 1);
	result = jitdump_commit(builder, &code);
	if (result)
		errx(1, "jitdump_commit: %s", strerror(-result));
}

static uint64_t cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void run(const unsigned char *code)
{
	for (uint64_t end = cpu_ns() + RUN_NS; cpu_ns() < end;)
		((void (*)(long))(uintptr_t)code)(ITERATIONS);
}

static size_t parse_count(const char *text)
{
	char *end;
	size_t count = strtoul(text, &end, 10);

	if (*end || !count || count > 100000000)
		errx(2, "%s is not a number from 1 to 100000000", text);
	return count;
}

int main(int argc, char **argv)
{
	size_t blobs, hot, rounds;
	unsigned char *arena;

	if (argc != 4)
		errx(2, "usage: many_blobs BLOBS HOT ROUNDS");
	blobs = parse_count(argv[1]);
	hot = parse_count(argv[2]);
	rounds = parse_count(argv[3]);
	arena = mmap(NULL, blobs * CODE_STRIDE, PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (arena == MAP_FAILED)
		err(1, "mmap");
	for (size_t i = 0; i < blobs; i++)
		compile(arena + i * CODE_STRIDE, i);
	while (rounds--)
		for (size_t i = 0; i < hot; i++)
			run(arena + i * blobs / hot * CODE_STRIDE);
	return 0;
}
