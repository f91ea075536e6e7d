/*
 * A JIT that does one thing in an unusual way. x86-64 only. It prints its pid.
 *
 * Usage: odd_jit bare FILE NAME [unmapped|ticks|zeros]   writes a dump or a .map by itself, where
 *                                                       FILE may hold @ for the pid
 *        odd_jit turns               twenty functions run in turn at one address
 *        odd_jit deep                runs under 300 native frames
 *        odd_jit renamed             renames its thread
 *        odd_jit workers BLOBS COUNT [compile]   forks workers that run inherited code
 *        odd_jit orphan              forks a worker and prints its pid too
 */
#include "base/host.h"

#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <jitdump.h>

enum { SIZE = 16, MAX_BLOBS = 100000 };

/* A frame around a loop of 131,072 turns. */
static const uint8_t loop[SIZE] = { 0x55, 0x48, 0x89, 0xe5, 0xb9, 0,    0,   2,
				    0,    0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };
static uint8_t (*code)[SIZE];

static __attribute__((noinline)) void run(long blob, uint64_t milliseconds)
{
	uint64_t end = jd_clock_ns(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
	void (*function)(void);

	memcpy(&function, &(void *){ code[blob] }, sizeof(function));
	while (jd_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		function();
}

static void compile(long blob, long number)
{
	char name[32];

	snprintf(name, sizeof(name), "function%ld", number);
	jitdump_add(memcpy(code[blob], loop, SIZE), SIZE, name);
}

static void write_dump(FILE *file, const char *name, const char *oddity)
{
	static const uint8_t zeros[SIZE];
	uint64_t pid = getpid(), now = jd_clock_ns(CLOCK_MONOTONIC),
		 size = 56 + strlen(name) + 1 + SIZE;
	uint64_t header[] = { 0x14a695444, 62ull << 32 | 40, pid << 32, now,
			      !strcmp(oddity, "ticks") };
	uint64_t load[] = { size << 32, now, pid << 32 | pid, (uintptr_t)code, (uintptr_t)code,
			    SIZE,       0 };

	fwrite(header, sizeof(header), 1, file);
	fwrite(load, sizeof(load), 1, file);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(strcmp(oddity, "zeros") ? loop : zeros, SIZE, 1, file);
	if (strcmp(oddity, "unmapped") != 0 &&
	    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		err(1, "mmap");
}

static void write_by_hand(const char *pattern, const char *name, const char *oddity)
{
	int before = strcspn(pattern, "@");
	char path[256];

	snprintf(path, sizeof(path), "%.*s%d%s", before, pattern, getpid(), pattern + before + 1);

	FILE *file = fopen(pattern[before] ? path : pattern, "w+");

	if (!file)
		err(1, "%s", pattern);
	if (strstr(pattern, ".map"))
		fprintf(file, "%lx %x %s\n", (unsigned long)code, SIZE, name);
	else
		write_dump(file, name, oddity);
	fclose(file);
	memcpy(code, loop, SIZE);
	run(0, 150);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) int descend(int depth)
{
	volatile int result = 0;

	if (depth)
		result = descend(depth - 1);
	else
		run(0, 150);
	return result;
}

/* All workers live until the last has started. */
static void fork_workers(long blobs, long count, bool compiles)
{
	int gate[2];
	char byte;

	if (blobs < 1 || blobs >= MAX_BLOBS || pipe(gate))
		errx(2, "cannot set the workers up");
	for (long i = 0; i < blobs; i++)
		compile(i, i);
	for (long i = 0; i < count; i++) {
		if (fork())
			continue;
		close(gate[1]);
		if (compiles)
			compile(blobs, blobs);
		run(i % blobs, 2);
		_exit(read(gate[0], &byte, 1) != 0);
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";

	code = mmap(NULL, MAX_BLOBS * sizeof(*code), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	if (!strcmp(scenario, "bare") && argc > 3) {
		write_by_hand(argv[2], argv[3], argc > 4 ? argv[4] : "");
	} else if (!strcmp(scenario, "turns")) {
		for (int i = 0; i < 20; i++) {
			compile(0, i);
			run(0, 20);
		}
	} else if (!strcmp(scenario, "deep")) {
		compile(0, 0);
		return descend(300);
	} else if (!strcmp(scenario, "renamed")) {
		compile(0, 0);
		prctl(PR_SET_NAME, "worker-1");
		run(0, 100);
	} else if (!strcmp(scenario, "workers") && argc > 3) {
		fork_workers(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), argc > 4);
	} else if (!strcmp(scenario, "orphan")) {
		compile(0, 0);
		if (!fork())
			dprintf(STDOUT_FILENO, "%d\n", getpid());
		run(0, 1500);
		wait(NULL);
	} else {
		errx(2, "unknown scenario");
	}
	return 0;
}
