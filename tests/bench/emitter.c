/*
 * Records blobs of 200 bytes with 10 line rows each, through libjitdump or through one of the two
 * writers that runtimes carry today. All three write the same standard records.
 *
 * Usage: emitter library|write|stdio BLOBS THREADS [LIVE]
 *
 * With LIVE, each thread keeps that many blobs and removes the oldest to make room for the next.
 * With $PAUSE_NS, a thread is busy for that long before each blob, as a compiler is, and only the
 * time of the calls counts.
 * Prints the wall-clock nanoseconds per blob, the growth of peak memory in KiB, and the pid.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <jitdump.h>

enum { CODE_SIZE = 200, CODE_STRIDE = 208, ROWS = 10, MAX_THREADS = 64, MAX_SYMBOL = 256 };
enum { RECORD_LOAD = 0, RECORD_DEBUG = 2 };

/* What a compiler knows of a function when it has finished. */
struct function {
	const unsigned char *code;
	const char *tier, *file;
	uint32_t line, column;
	char name[32];
};

struct worker {
	pthread_t thread;
	uint32_t pid, tid;
	const struct function *functions;
	size_t live, blobs;
	uint64_t paused;
};

struct record_header {
	uint32_t id, size;
	uint64_t time;
};

struct debug_record {
	struct record_header header;
	uint64_t addr, count;
};

struct debug_entry {
	uint64_t addr;
	uint32_t line, column;
};

struct load_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t vma, addr, size, index;
};

/* The fixed parts of a blob's records. The last entry closes the line table. */
struct records {
	struct debug_record debug;
	struct debug_entry entries[ROWS + 1];
	struct load_record load;
	size_t file_size, symbol_size;
	char symbol[MAX_SYMBOL];
};

static void (*emit)(const struct worker *worker, const struct function *function);
static pthread_mutex_t dump_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *dump;
static int dump_fd;
static uint64_t next_index, pause_ns;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void describe(const struct worker *worker, const struct function *f, struct records *r)
{
	uint64_t addr = (uintptr_t)f->code;
	uint32_t debug_size, load_size;

	r->symbol_size = 1 + snprintf(r->symbol, sizeof(r->symbol), "%s: %s (%s:%u:%u)", f->tier,
				      f->name, f->file, f->line, f->column);
	r->file_size = 1 + strlen(f->file);
	debug_size = sizeof(r->debug) + (ROWS + 1) * (sizeof(*r->entries) + r->file_size);
	load_size = sizeof(r->load) + r->symbol_size + CODE_SIZE;

	r->debug = (struct debug_record){ { RECORD_DEBUG, debug_size, 0 }, addr, ROWS + 1 };
	for (uint32_t row = 0; row <= ROWS; row++)
		r->entries[row] = (struct debug_entry){ addr + row * (CODE_SIZE / ROWS),
							f->line + row, row + 1 };
	r->load = (struct load_record){
		{ RECORD_LOAD, load_size, 0 }, worker->pid, worker->tid, addr, addr, CODE_SIZE, 0
	};
}

/* The caller holds dump_lock, so that time and index ascend in the file. */
static void stamp(struct records *r)
{
	r->debug.header.time = r->load.header.time = now();
	r->load.index = next_index++;
}

static void emit_with_write(const struct worker *worker, const struct function *f)
{
	char buffer[2048], *end = buffer + sizeof(struct debug_record), *load;
	struct records r;

	describe(worker, f, &r);
	for (int row = 0; row <= ROWS; row++) {
		end = mempcpy(end, &r.entries[row], sizeof(*r.entries));
		end = mempcpy(end, f->file, r.file_size);
	}
	load = end;
	end = mempcpy(load + sizeof(r.load), r.symbol, r.symbol_size);
	end = mempcpy(end, f->code, CODE_SIZE);

	pthread_mutex_lock(&dump_lock);
	stamp(&r);
	memcpy(buffer, &r.debug, sizeof(r.debug));
	memcpy(load, &r.load, sizeof(r.load));
	if (write(dump_fd, buffer, end - buffer) != end - buffer)
		err(1, "write");
	pthread_mutex_unlock(&dump_lock);
}

static void put(const void *data, size_t size)
{
	if (fwrite(data, size, 1, dump) != 1)
		err(1, "fwrite");
}

static void emit_with_stdio(const struct worker *worker, const struct function *f)
{
	struct records r;

	describe(worker, f, &r);
	pthread_mutex_lock(&dump_lock);
	stamp(&r);
	put(&r.debug, sizeof(r.debug));
	for (int row = 0; row <= ROWS; row++) {
		put(&r.entries[row], sizeof(*r.entries));
		put(f->file, r.file_size);
	}
	put(&r.load, sizeof(r.load));
	put(r.symbol, r.symbol_size);
	put(f->code, CODE_SIZE);
	pthread_mutex_unlock(&dump_lock);
}

static void check(int result, const char *call)
{
	if (result)
		errx(1, "%s: %s", call, strerror(-result));
}

/* No call is guarded by jitdump_enabled(), so "off" pays for all twelve. */
static void emit_with_library(const struct worker *worker, const struct function *f)
{
	struct jitdump_builder *builder = jitdump_begin();
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = f->code,
		.size = CODE_SIZE,
		.name = f->name,
		.tier = f->tier,
		.file = f->file,
		.line = f->line,
		.column = f->column,
	};

	if (worker->live < worker->blobs)
		check(jitdump_remove(f->code, CODE_SIZE), "jitdump_remove");
	for (uint32_t row = 0; row < ROWS; row++)
		jitdump_line(builder, row * (CODE_SIZE / ROWS), 0, NULL, f->line + row, row + 1);
	check(jitdump_commit(builder, &code), "jitdump_commit");
}

/* Opens the files before the clock starts. The baselines leave out the file's 40-byte header. */
static void open_writer(const char *name)
{
	if (!strcmp(name, "library")) {
		emit = emit_with_library;
		check(jitdump_configure(NULL), "jitdump_configure");
		return;
	}
	if (!strcmp(name, "write"))
		emit = emit_with_write;
	else if (!strcmp(name, "stdio"))
		emit = emit_with_stdio;
	else
		errx(2, "unknown writer %s: use library, write or stdio", name);
	dump = fopen("baseline.dump", "w");
	if (!dump)
		err(1, "baseline.dump");
	dump_fd = fileno(dump);
}

static const struct function *compile_functions(size_t count)
{
	struct function *functions = malloc(count * (sizeof(*functions) + CODE_STRIDE));
	unsigned char *code;

	if (!functions)
		err(1, "malloc");
	code = memset(functions + count, 0x90, count * CODE_STRIDE);
	for (size_t i = 0; i < count; i++) {
		functions[i] = (struct function){
			.code = code + i * CODE_STRIDE,
			.tier = "Baseline",
			.file = "/srv/app/lib/module.js",
			.line = 1 + i % 5000,
			.column = 1 + i % 40,
		};
		snprintf(functions[i].name, sizeof(functions[i].name), "function_%zu", i);
	}
	return functions;
}

/* Returns how long it took. */
static uint64_t compile(void)
{
	uint64_t start = now(), time;

	while ((time = now()) - start < pause_ns)
		;
	return time - start;
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->pid = getpid();
	worker->tid = gettid();
	for (size_t i = 0, slot = 0; i < worker->blobs; i++) {
		if (pause_ns)
			worker->paused += compile();
		emit(worker, &worker->functions[slot]);
		if (++slot == worker->live)
			slot = 0;
	}
	return NULL;
}

/* getrusage() would not do: its peak includes the shell's, from before the exec. */
static long peak_kib(void)
{
	static const char key[] = "VmHWM:";
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	while (status && fgets(line, sizeof(line), status)) {
		if (!strncmp(line, key, strlen(key))) {
			fclose(status);
			return strtol(line + strlen(key), NULL, 10);
		}
	}
	errx(1, "cannot read %s from /proc/self/status", key);
}

static size_t parse_count(const char *text, size_t min, size_t max)
{
	char *end;
	size_t count = strtoul(text, &end, 10);

	if (*end || count < min || count > max)
		errx(2, "%s is not a number from %zu to %zu", text, min, max);
	return count;
}

int main(int argc, char **argv)
{
	static struct worker workers[MAX_THREADS];
	size_t threads, blobs, live;
	uint64_t start;
	long memory;

	if (argc < 4 || argc > 5)
		errx(2, "usage: emitter library|write|stdio BLOBS THREADS [LIVE]");
	threads = parse_count(argv[3], 1, MAX_THREADS);
	blobs = parse_count(argv[2], threads, 100000000) / threads;
	live = argc == 5 ? parse_count(argv[4], 1, blobs) : blobs;
	for (size_t i = 0; i < threads; i++) {
		workers[i].functions = compile_functions(live);
		workers[i].live = live;
		workers[i].blobs = blobs;
	}
	const char *pause = getenv("PAUSE_NS");

	if (pause)
		pause_ns = parse_count(pause, 0, 1000000000);
	memory = peak_kib();
	open_writer(argv[1]);

	/* Even one worker is a thread: libc skips its locks in a process that never made one. */
	start = now();
	for (size_t i = 0; i < threads; i++)
		check(-pthread_create(&workers[i].thread, NULL, work, &workers[i]), "thread");
	for (size_t i = 0; i < threads; i++)
		pthread_join(workers[i].thread, NULL);
	printf("%.1f %ld %d\n",
	       (double)(now() - start - workers[0].paused) / (double)(blobs * threads),
	       peak_kib() - memory, getpid());
	return 0;
}
