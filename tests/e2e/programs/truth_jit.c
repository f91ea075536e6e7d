/*
 * A JIT for x86-64 that logs what it ran, when and where: see truth_jit.h.
 *
 * Usage: truth_jit SCENARIO
 */
#include <pthread.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "truth_jit.h"

enum { PAGE = 4096, ARENA_SIZE = 16 * PAGE, RWX = PROT_READ | PROT_WRITE | PROT_EXEC };

/* The same in every process, so that code of the wrong process would fit. */
static char *const arena = (char *)0x200000000000;

static char *slot(int index)
{
	return arena + index * BLOB_SIZE;
}

static char *map(void *address, size_t size, int protection, int flags, int fd)
{
	char *memory = mmap(address, size, protection, flags, fd, 0);

	must(memory == MAP_FAILED, "mmap");
	return memory;
}

static void protect(char *page, size_t size, int protection)
{
	must(mprotect(page, size, protection), "mprotect");
}

static void run(const char *blob, int lane, const char *name)
{
	run_for(25L * MILLISECOND, blob, lane, name);
}

static char *compile(char *blob, const char *name)
{
	return announce(write_code(blob), name);
}

static void compile_and_run(char *blob, int lane, const char *name)
{
	run(compile(blob, name), lane, name);
}

static const char *numbered(const char *prefix, long number)
{
	static _Thread_local char name[64];

	snprintf(name, sizeof(name), "%s_%ld", prefix, number);
	return name;
}

static pid_t spawn(void (*play)(void))
{
	pid_t child = fork();

	must(child < 0, "fork");
	if (!child) {
		play();
		_exit(0);
	}
	return child;
}

static void join(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) != child || status)
		errx(1, "a child failed");
}

static void distinct(void)
{
	for (int i = 0; i < 8; i++)
		compile_and_run(slot(i), i % 2 ? LANES - 1 : 0, numbered("twin", i));
}

static void reuse(void)
{
	for (int i = 0; i < 8; i++)
		compile_and_run(slot(i % 2), 0, numbered("tenant", i));
}

/* Each owner runs a lane of its own, and the pauses leave room for an error in the clock. */
static void slow_reuse(void)
{
	compile_and_run(slot(1), 0, "sole_owner");
	for (int i = 0; i < 6; i++) {
		compile(slot(0), numbered("tenant", i));
		usleep(30000);
		run(slot(0), i, numbered("tenant", i));
		usleep(30000);
	}
	run(slot(1), 1, "sole_owner");
}

/* An owner lasts for about one sample. */
static void churn_at(char *blob, const char *prefix, int owners)
{
	for (int i = 0; i < owners; i++) {
		const char *name = numbered(prefix, i % 5);

		run_for(250L * MICROSECOND, compile(blob, name), 0, name);
	}
}

static void churn(void)
{
	churn_at(slot(0), "brief", 800);
}

static void overlap(void)
{
	char *straddling = slot(0) + BLOB_SIZE / 2;

	compile_and_run(slot(0), LANES - 1, "low");
	compile_and_run(slot(1), 0, "high");
	compile_and_run(straddling, 0, "straddling");
	run(slot(0), LANES / 2 - 1, "low");
	run(slot(1), LANES / 2, "high");
	run(straddling, LANES - 1, "straddling");
	compile_and_run(slot(0), LANES - 1, "low_again");
	run(straddling, LANES / 2, "straddling");
	run(slot(1), LANES - 1, "high");
}

static void move_blob(char *from, char *to)
{
	must(jitdump_move(from, memmove(to, from, BLOB_SIZE)), "jitdump_move");
}

static void move(void)
{
	compile_and_run(slot(0), 0, "mover");
	compile_and_run(slot(2), 0, "victim");
	move_blob(slot(0), slot(1));
	run(slot(1), 1, "mover");
	run(slot(0), 0, UNNAMED);
	compile_and_run(slot(0), 0, "successor");
	move_blob(slot(1), slot(2));
	run(slot(2), 0, "mover");
	move_blob(slot(2), slot(2) + 2 * LANE_SIZE);
	run(slot(2) + 2 * LANE_SIZE, LANES - 1, "mover");
	run(slot(2), 0, UNNAMED);
}

static void removal(void)
{
	compile_and_run(slot(0), 0, "removed");
	compile(slot(1), "never_ran");
	compile_and_run(slot(2), 4, "holed");
	must(jitdump_remove(slot(0), 2L * BLOB_SIZE), "jitdump_remove");
	must(jitdump_remove(slot(2) + 4 * LANE_SIZE, LANE_SIZE), "jitdump_remove");
	run(slot(0), 0, UNNAMED);
	run(slot(1), 0, UNNAMED);
	run(slot(2), 3, "holed");
	run(slot(2), 4, UNNAMED);
	run(slot(2), 5, "holed");
	compile_and_run(slot(0), 0, "successor");
}

/* Each flip makes the kernel report a mapping over all the older code. */
static void flips(void)
{
	for (int i = 0; i < 5; i++) {
		protect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE);
		compile(slot(i), numbered("flipped", i));
		protect(arena, ARENA_SIZE, PROT_READ | PROT_EXEC);
		run(slot(0), 0, "flipped_0");
		run(slot(i), 1, numbered("flipped", i));
	}
}

/* The kernel merges each new page with the older ones, and reports the whole. */
static void growth(void)
{
	protect(arena, ARENA_SIZE, PROT_NONE);
	for (int i = 0; i < 5; i++) {
		protect(arena + i * PAGE, PAGE, RWX);
		compile_and_run(arena + i * PAGE, 0, numbered("page", i));
		run(arena, 1, "page_0");
	}
}

/* Runs the code again after the kernel has reported its page anew. */
static void run_in_page(char *page, const char *name)
{
	run_for(12L * MILLISECOND, announce(page, name), 0, name);
	protect(page, PAGE, PROT_READ);
	protect(page, PAGE, PROT_READ | PROT_EXEC);
	run_for(12L * MILLISECOND, page, 1, name);
}

static void run_in_data(char *two_pages, const char *name)
{
	char *page = two_pages + -(uintptr_t)two_pages % PAGE;

	protect(page, PAGE, RWX);
	run_in_page(write_code(page), name);
	protect(page, PAGE, PROT_READ | PROT_WRITE);
}

static void run_in_file(int fd, const char *name)
{
	must(fd < 0 || ftruncate(fd, 2L * PAGE), name);
	write_code(map(NULL, 2L * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd) + PAGE);
	run_in_page(map(NULL, 2L * PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd) + PAGE, name);
}

static void memory_kinds(void)
{
	static char data[2 * PAGE] = { 1 };
	char stack[2 * PAGE];
	int segment = shmget(IPC_PRIVATE, PAGE, 0700);
	char *attached = shmat(segment, NULL, SHM_EXEC);

	must(shmctl(segment, IPC_RMID, NULL) || (intptr_t)attached == -1, "System V memory");
	run_in_page(write_code(attached), "in_system_v");
	run_in_page(write_code(arena), "in_private");
	run_in_page(write_code(map(NULL, PAGE, RWX, MAP_SHARED | MAP_ANONYMOUS, -1)), "in_shared");
	run_in_page(write_code(map(NULL, PAGE, RWX, MAP_PRIVATE, open("/dev/zero", O_RDWR))),
		    "in_dev_zero");
	run_in_file(memfd_create("code", 0), "in_memfd");
	run_in_file(open("code.bin", O_RDWR | O_CREAT, 0600), "in_file");
	run_in_data(sbrk(2L * PAGE), "in_heap");
	run_in_data(stack, "in_stack");
	run_in_data(data, "in_executable");
}

static void dump_and_map(void)
{
	run(announce_in_map(write_code(slot(0)), "map_only"), 0, "map_only");
	compile_and_run(announce_in_map(slot(1), "earlier_loser"), 0, "dump_wins");
	run(announce_in_map(compile(slot(2), "dump_wins_again"), "later_loser"), 0,
	    "dump_wins_again");
	announce_in_map(write_code(slot(4)), "map_fills_the_rest");
	compile_and_run(slot(4) + BLOB_SIZE / 2, 0, "dump_takes_half");
	run(slot(4), LANES / 2 - 1, "map_fills_the_rest");
	run(slot(0), 1, "map_only");
	run(write_code(slot(8)), 0, UNNAMED);
}

/* The dumps use the same indexes, and take one address from each other in turn. */
static void several_dumps(void)
{
	FILE *first = open_foreign_dump("first"), *second = open_foreign_dump("second");

	run(announce_in_dump(first, 0, write_code(slot(1)), "first_own"), 0, "first_own");
	run(announce_in_dump(second, 0, write_code(slot(2)), "second_own"), 0, "second_own");
	for (int i = 1; i <= 2; i++) {
		compile_and_run(slot(0), 0, numbered("library", i));
		run(announce_in_dump(second, i, slot(0), numbered("second", i)), 0,
		    numbered("second", i));
		run(announce_in_dump(first, i, slot(0), numbered("first", i)), 0,
		    numbered("first", i));
	}
	run(slot(1), 1, "first_own");
}

static void lines(void)
{
	compile(slot(0), "closed");
	announce_in_dump(open_foreign_dump("foreign"), 100, write_code(slot(1)), "unclosed");
	for (int lane = 0; lane < LANES; lane += 5) {
		run(slot(0), lane, "closed");
		run(slot(1), lane, "unclosed");
	}
}

static void late(void)
{
	for (int i = 0; i < 4; i++) {
		run(write_code(slot(i)), 0, numbered("late", i));
		run(announce(slot(i), numbered("late", i)), 1, numbered("late", i));
	}
}

static void too_late(void)
{
	compile_and_run(slot(0), 0, "punctual");
	for (int lane = 0; lane < 3; lane++)
		run(write_code(slot(1)), lane, UNNAMED);
	usleep(1100000);
	for (int lane = 0; lane < 3; lane++)
		compile_and_run(slot(1), lane, "too_late");
}

static void *thread_main(void *blob)
{
	char prefix[32];

	snprintf(prefix, sizeof(prefix), "thread_%d", gettid());
	run(slot(0), 0, "common");
	churn_at(blob, prefix, 160);
	return compile(blob, "bequeathed");
}

static void threads(void)
{
	pthread_t ids[3];

	compile(slot(0), "common");
	for (int i = 0; i < 3; i++)
		must(-pthread_create(&ids[i], NULL, thread_main, slot(i + 1)), "pthread_create");
	for (int i = 0; i < 3; i++) {
		must(-pthread_join(ids[i], NULL), "pthread_join");
		run(slot(i + 1), 0, "bequeathed");
	}
}

static void grandchild(void)
{
	run(slot(0), 0, "inherited");
	run(slot(1), 0, "in_child");
}

static void compiling_child(void)
{
	run(slot(1), 0, "before_fork");
	compile_and_run(slot(1), 0, "in_child");
	run(slot(0), 0, "inherited");
	join(spawn(grandchild));
}

/* It has no dump of its own, and must not see what the parent compiles meanwhile. */
static void idle_child(void)
{
	run(slot(0), 0, "inherited");
	run(slot(1), 0, "before_fork");
}

static void forked(void)
{
	pid_t idle, compiling;

	compile(slot(0), "inherited");
	compile_and_run(slot(1), 0, "before_fork");
	idle = spawn(idle_child);
	compiling = spawn(compiling_child);
	compile_and_run(slot(0), 0, "in_parent");
	join(idle);
	join(compiling);
	run(slot(1), 0, "before_fork");
}

static void before_exec(void)
{
	for (int i = 0; i < 4; i++)
		compile_and_run(slot(i), 0, numbered("before_exec", i));
	execl("/proc/self/exe", "truth_jit", "after-exec", NULL);
	err(1, "exec");
}

static void after_exec(void)
{
	run(write_code(slot(3)), 0, UNNAMED);
	for (int i = 0; i < 2; i++)
		compile_and_run(slot(i), 0, numbered("after_exec", i));
	run(write_code(slot(2)), 0, UNNAMED);
}

static void worker(void)
{
	const char *name = numbered("worker", outer_tid());

	run_for(10L * MILLISECOND, compile(slot(0), name), 0, name);
}

static void processes(void)
{
	pid_t children[24];

	for (int i = 0; i < 24; i++)
		children[i] = spawn(worker);
	for (int i = 0; i < 24; i++)
		join(children[i]);
}

static void await_file(const char *path)
{
	for (int waited_ms = 0; access(path, F_OK); waited_ms++) {
		if (waited_ms > 60000)
			errx(1, "%s did not appear", path);
		usleep(1000);
	}
}

/* Keeps in step with a profiler through files, and outlives it. */
static void attach(void)
{
	compile(slot(2), "replaced_before_attach");
	compile(slot(2), "before_attach");
	append("ready", "\n");
	await_file("attached");
	run(slot(2), 0, "before_attach");
	reuse();
	append("finished", "\n");
	await_file("detached");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenarios[] = {
		{ "distinct", distinct },
		{ "reuse", reuse },
		{ "slow-reuse", slow_reuse },
		{ "churn", churn },
		{ "overlap", overlap },
		{ "move", move },
		{ "removal", removal },
		{ "flips", flips },
		{ "growth", growth },
		{ "memory-kinds", memory_kinds },
		{ "dump-and-map", dump_and_map },
		{ "several-dumps", several_dumps },
		{ "lines", lines },
		{ "late", late },
		{ "too-late", too_late },
		{ "threads", threads },
		{ "fork", forked },
		{ "exec", before_exec },
		{ "after-exec", after_exec },
		{ "processes", processes },
		{ "attach", attach },
	};

	map(arena, ARENA_SIZE, RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].play();
			return 0;
		}
	}
	errx(2, "usage: truth_jit SCENARIO");
}
