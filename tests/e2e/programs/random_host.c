/*
 * Usage: random_host SEED STEPS
 * Takes steps that the seed chooses, and prints all that it can observe of each. With the libraries
 * on, it must print the same as with them off.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <jitdump_profiler.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <stdbool.h>

#define SAY(...) dprintf(STDOUT_FILENO, __VA_ARGS__)

static unsigned seed;
static long steps_left;
static int files[8];
static size_t file_count;
static bool is_child;
static char code[4096];

static unsigned choose(unsigned count)
{
	return (unsigned)rand_r(&seed) % count;
}

static void *spin(void *unused)
{
	for (volatile int i = 0; i < 3000000; i++)
		continue;
	return unused;
}

static void compile(void)
{
	struct jitdump_builder *b = jitdump_begin();
	struct jitdump_code blob = { sizeof(blob), code + choose(64) * 32, 64, .name = "f" };

	jitdump_line(b, 0, 0, "f.src", 1, 1);
	errno = EDOM;

	int error = jitdump_commit(b, &blob);

	SAY("compile: %d %d\n", error, errno);
	spin(NULL);
}

static void change_scope(void)
{
	if (choose(3))
		jitdump_profile_begin("scope");
	else
		jitdump_profile_end();
	spin(NULL);
}

static void handle(int number)
{
	(void)number;
}

static void change_signals(void)
{
	static char signal_stack[16384];
	unsigned way = choose(6);
	sigset_t all;

	sigfillset(&all);
	for (int number = 1; way == 0 && number < 32; number++)
		signal(number, SIG_DFL);
	if (way == 1 || way == 2)
		pthread_sigmask(way == 1 ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
	if (way == 3)
		signal(SIGURG, choose(2) ? handle : SIG_IGN);
	if (way == 4)
		signal(SIGPROF, choose(2) ? handle : SIG_IGN);
	if (way == 5)
		sigaltstack(&(stack_t){ signal_stack, 0, sizeof(signal_stack) }, NULL);
	spin(NULL);
	pthread_sigmask(SIG_BLOCK, NULL, &all);
	SAY("signals: %d %d\n", sigismember(&all, SIGURG), sigismember(&all, SIGTERM));
}

static void wait_a_little(void)
{
	SAY("poll: %d\n", poll(NULL, 0, 5));
}

static void load_library(void)
{
	void *library = dlopen(choose(2) ? "libm.so.6" : "libresolv.so.2", RTLD_NOW);

	spin(NULL);
	SAY("dlopen: %d\n", library && dlclose(library) == 0);
}

static void check_files(void)
{
	struct stat status;

	for (size_t i = 0; i < file_count; i++)
		SAY("file %d: %ld bytes\n", files[i],
		    fstat(files[i], &status) ? -1 : (long)status.st_size);
}

/* Its own files may land on the very numbers that the emitter has. */
static void juggle_descriptors(void)
{
	struct rlimit limit;

	check_files();
	if (file_count == sizeof(files) / sizeof(*files) || !choose(3)) {
		closefrom(3);
		file_count = 0;
	}
	getrlimit(RLIMIT_NOFILE, &limit);

	int fd = memfd_create("hosts", MFD_CLOEXEC);
	int high = (limit.rlim_cur < 4096 ? (int)limit.rlim_cur : 4096) - 16 + (int)choose(3);

	files[file_count++] = choose(2) ? fd : dup3(fd, high, O_CLOEXEC);
	spin(NULL);
}

static void run_thread(void)
{
	pthread_t thread;

	SAY("thread: %d\n",
	    pthread_create(&thread, NULL, spin, NULL) || pthread_join(thread, NULL));
}

static void *take_steps(void *unused);

/* The first pthread_exit() loads a library, which would race with the steps. */
static void *take_over(void *earlier)
{
	pthread_join((pthread_t)earlier, NULL);
	return take_steps(NULL);
}

/* The last thread's end is the process's. */
static void hand_over_to_thread(void)
{
	pthread_t thread;

	SAY("handing over\n");
	if (pthread_create(&thread, NULL, take_over, (void *)pthread_self()))
		errx(1, "pthread_create failed");

	pthread_exit(NULL);
}

static void run_child(void)
{
	int status = 0;
	pid_t child = is_child ? -1 : fork();

	if (!child) {
		is_child = true;
		steps_left = 6;
	} else if (child > 0) {
		SAY("child: %d\n", waitpid(child, &status, 0) == child ? status : -1);
		choose(2);
	}
}

static void execute(void)
{
	char next[16], steps[24];

	if (is_child && choose(2))
		return;
	check_files();
	snprintf(next, sizeof(next), "%u", seed);
	snprintf(steps, sizeof(steps), "%ld", steps_left);
	execv("/proc/thread-self/exe", (char *[]){ "random_host", next, steps, NULL });
	err(1, "exec");
}

static void *take_steps(void *unused)
{
	static void (*const steps[])(void) = {
		compile,
		compile,
		compile,
		change_scope,
		change_scope,
		change_signals,
		change_signals,
		change_signals,
		wait_a_little,
		load_library,
		juggle_descriptors,
		juggle_descriptors,
		run_thread,
		hand_over_to_thread,
		run_child,
		execute,
	};

	while (steps_left-- > 0)
		steps[choose(sizeof(steps) / sizeof(*steps))]();
	check_files();
	/* Only the exit flushes this. */
	printf("done\n");
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: random_host SEED STEPS");
	seed = strtoul(argv[1], NULL, 10);
	steps_left = strtol(argv[2], NULL, 10);
	jitdump_profile_begin("host");
	take_steps(NULL);
	return 0;
}
