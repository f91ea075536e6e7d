/*
 * The parts of truth_jit that write code, announce it and log each run.
 *
 * Every blob has the same bytes: LANES loops that can each be entered alone. So a sample's address
 * tells which loop ran, and only the dump or the map can tell under which name.
 *
 * A line of truth.log reads "TID START END LANE_ADDRESS NAME LINE".
 */
#ifndef TRUTH_JIT_H
#define TRUTH_JIT_H

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <jitdump.h>

#define UNNAMED "[unknown]"
#define SOURCE_FILE "/truth.src"

enum { LANES = 16, LANE_SIZE = 16, BLOB_SIZE = LANES * LANE_SIZE, ITERATIONS = 100000 };
enum { MICROSECOND = 1000, MILLISECOND = 1000000, SECOND = 1000000000 };

static inline void must(int failed, const char *call)
{
	if (failed < 0 && failed != -1)
		errx(1, "%s: %s", call, strerror(-failed));
	if (failed)
		err(1, "%s", call);
}

static inline long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static inline void append(const char *path, const char *line)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0600);

	must(fd < 0 || write(fd, line, strlen(line)) < 0 || close(fd), path);
}

/* In a new pid namespace that keeps the old /proc, this is still the id that perf sees. */
static inline long outer_tid(void)
{
	char link[64] = "";

	must(readlink("/proc/thread-self", link, sizeof(link) - 1) < 0, "/proc/thread-self");
	return strtol(strrchr(link, '/') + 1, NULL, 10);
}

/* Runs one lane for an amount of CPU time, and logs the name that its samples must get. */
static inline void run_for(long duration, const char *blob, int lane, const char *name)
{
	uintptr_t entry = (uintptr_t)(blob + lane * LANE_SIZE);
	long start = now(CLOCK_MONOTONIC), end;
	char line[256];

	for (long limit = now(CLOCK_THREAD_CPUTIME_ID) + duration;
	     now(CLOCK_THREAD_CPUTIME_ID) < limit;)
		((void (*)(long))entry)(ITERATIONS);
	end = now(CLOCK_MONOTONIC);
	snprintf(line, sizeof(line), "%ld %ld.%09ld %ld.%09ld %lx %s %d\n", outer_tid(),
		 start / SECOND, start % SECOND, end / SECOND, end % SECOND, entry, name, lane + 1);
	append("truth.log", line);
}

static inline char *write_code(char *blob)
{
	/* 0: dec %rdi; jnz 0; ret */
	static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

	memset(blob, 0x90, BLOB_SIZE);
	for (int lane = 1; lane <= LANES; lane++)
		memcpy(blob + lane * LANE_SIZE - sizeof(loop), loop, sizeof(loop));
	return blob;
}

/* Through libjitdump. Lane 0 is line 1, and so on. */
static inline char *announce(char *blob, const char *name)
{
	struct jitdump_builder *b = jitdump_begin();
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = blob,
		.size = BLOB_SIZE,
		.name = name,
	};

	for (int lane = 0; lane < LANES; lane++)
		jitdump_line(b, lane * LANE_SIZE, 0, SOURCE_FILE, lane + 1, 1);
	must(jitdump_commit(b, &code), "jitdump_commit");
	return blob;
}

static inline char *announce_in_map(char *blob, const char *name)
{
	char path[64], line[256];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	snprintf(line, sizeof(line), "%lx %x %s\n", (uintptr_t)blob, BLOB_SIZE, name);
	append(path, line);
	return blob;
}

static inline void put32(FILE *dump, uint32_t value)
{
	fwrite(&value, sizeof(value), 1, dump);
}

static inline void put64(FILE *dump, uint64_t value)
{
	fwrite(&value, sizeof(value), 1, dump);
}

/* Another runtime's dump, written from the specification with no help from libjitdump. */
static inline FILE *open_foreign_dump(const char *folder)
{
	enum { MAGIC = 0x4a695444, VERSION = 1, HEADER_SIZE = 40 };
	char path[256];
	FILE *dump;

	must(mkdir(folder, 0700), folder);
	snprintf(path, sizeof(path), "%s/jit-%d.dump", folder, getpid());
	dump = fopen(path, "w+");
	if (!dump)
		err(1, "%s", path);
	put32(dump, MAGIC);
	put32(dump, VERSION);
	put32(dump, HEADER_SIZE);
	put32(dump, EM_X86_64);
	put32(dump, 0);
	put32(dump, getpid());
	put64(dump, now(CLOCK_MONOTONIC));
	put64(dump, 0);
	must(fflush(dump), path);
	must(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED,
	     path);
	return dump;
}

static inline void put_record_header(FILE *dump, uint32_t type, size_t body_size)
{
	put32(dump, type);
	put32(dump, 16 + body_size);
	put64(dump, now(CLOCK_MONOTONIC));
}

/* As most runtimes do, it writes no entry to close the last line. */
static inline char *announce_in_dump(FILE *dump, uint64_t index, char *blob, const char *name)
{
	enum { CODE_LOAD = 0, DEBUG_INFO = 2 };

	put_record_header(dump, DEBUG_INFO, 16 + LANES * (16 + sizeof(SOURCE_FILE)));
	put64(dump, (uintptr_t)blob);
	put64(dump, LANES);
	for (int lane = 0; lane < LANES; lane++) {
		put64(dump, (uintptr_t)(blob + lane * LANE_SIZE));
		put32(dump, lane + 1);
		put32(dump, 0);
		fwrite(SOURCE_FILE, sizeof(SOURCE_FILE), 1, dump);
	}
	put_record_header(dump, CODE_LOAD, 40 + strlen(name) + 1 + BLOB_SIZE);
	put32(dump, getpid());
	put32(dump, gettid());
	put64(dump, (uintptr_t)blob);
	put64(dump, (uintptr_t)blob);
	put64(dump, BLOB_SIZE);
	put64(dump, index);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(blob, BLOB_SIZE, 1, dump);
	must(fflush(dump), "writing the dump");
	return blob;
}

#endif
