/*
 * Usage: awkward_host WAY [ARGUMENT]
 * A program that links the libraries and does something that programs do and libraries forget.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <jitdump_profiler.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **arguments;
static char code[64];

static void work(const char *name, long milliseconds)
{
	struct jitdump_label label = { .struct_size = sizeof(label), .name = name };
	struct timespec start, now;

	jitdump_label_push(&label);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
		 milliseconds);
	jitdump_label_pop(&label);
}

static void wait_for_child(void)
{
	int status;

	if (wait(&status) < 0 || status)
		errx(1, "a child failed");
}

static void *work_in_thread(void *name)
{
	work(name, 200);
	return NULL;
}

static void say_goodbye(void)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	printf("goodbye, and SIGTERM is %s\n", sigismember(&mask, SIGTERM) ? "blocked" : "heard");
}

static void main_leaves_first(void)
{
	pthread_t thread;

	atexit(say_goodbye);
	jitdump_profile_begin("s");
	pthread_create(&thread, NULL, work_in_thread, "worker");
	pthread_exit(NULL);
}

static void *do_nothing(void *unused)
{
	usleep(3000);
	return unused;
}

/* The threads give the sampler cause to open files. */
static void lowest_descriptor(void)
{
	jitdump_profile_begin("s");
	for (int round = 0; round < 100; round++) {
		pthread_t thread;

		pthread_create(&thread, NULL, do_nothing, NULL);
		for (int i = 0; i < 2000; i++) {
			close(0);
			if (open("/dev/null", O_RDONLY))
				errx(1, "descriptor 0 was taken");
		}
		pthread_join(thread, NULL);
	}
}

static void closes_all(void)
{
	jitdump_profile_begin("s");
	closefrom(3);
	work("after", 200);
}

static void ignore(int number)
{
	(void)number;
}

static void resets_signals(void)
{
	if (arguments[2])
		signal(SIGURG, ignore);
	jitdump_profile_begin("s");
	work("before", 30);
	for (int number = 1; number < 32; number++)
		signal(number, SIG_DFL);
	work("after", 300);
}

static void execs_with_signals_blocked(void)
{
	sigset_t all;

	sigfillset(&all);
	if (arguments[2]) {
		sigprocmask(SIG_UNBLOCK, &all, NULL);
		return;
	}
	jitdump_profile_begin("s");
	sigprocmask(SIG_BLOCK, &all, NULL);
	work("blocked", 30);
	execv("/proc/self/exe", (char *[]){ arguments[0], arguments[1], "again", NULL });
	err(1, "exec");
}

/* Version 1.0 documented SIGPROF as the sampler's signal. */
static void masks_by_sigprof(void)
{
	sigset_t mask;

	sigfillset(&mask);
	sigdelset(&mask, SIGPROF);
	jitdump_profile_begin("s");
	sigprocmask(SIG_SETMASK, &mask, NULL);
	work("allowed", 300);
	sigemptyset(&mask);
	sigaddset(&mask, SIGPROF);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	work("forbidden", 200);
}

static char *guarded_memory(size_t size)
{
	const size_t guard = 65536;
	char *memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || mprotect(memory + guard, size, PROT_READ | PROT_WRITE))
		err(1, "mmap");
	return memory + guard;
}

static void small_signal_stack(void)
{
	size_t size = getauxval(AT_MINSIGSTKSZ) + 256;

	if (sigaltstack(&(stack_t){ guarded_memory(size), 0, size }, NULL))
		err(1, "sigaltstack");
	jitdump_profile_begin("s");
	work("cramped", 200);
}

/* It leaves room for the kernel's frame, the red zone and work(). */
static void *work_at_the_bottom(void *bottom)
{
	volatile char *rest =
		alloca((char *)&bottom - (char *)bottom - getauxval(AT_MINSIGSTKSZ) - 768);

	*rest = 0;
	work("cramped", 200);
	return NULL;
}

static void small_thread_stack(void)
{
	const size_t size = 256 * 1024;
	char *stack = guarded_memory(size);
	pthread_attr_t attributes;
	pthread_t thread;

	/* The loader binds symbols on the caller's stack. */
	work("binding", 1);
	jitdump_profile_begin("s");
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, size);
	pthread_create(&thread, &attributes, work_at_the_bottom, stack);
	pthread_join(thread, NULL);
}

static sem_t is_in_loader;

static int stay_in_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)info, (void)size, (void)unused;
	sem_post(&is_in_loader);
	return usleep(200000) + 1;
}

static void *hold_loaders_lock(void *unused)
{
	dl_iterate_phdr(stay_in_loader, NULL);
	return unused;
}

/* The library comes after the profiler's last look, so the child has to find it. */
static void forks_while_loading(void)
{
	void *library = dlopen("libm.so.6", RTLD_NOW);
	double (*function)(double) = library ? dlsym(library, "tgamma") : NULL;
	pthread_t thread;

	if (!function)
		errx(1, "%s", dlerror());
	sem_init(&is_in_loader, 0, 0);
	pthread_create(&thread, NULL, hold_loaders_lock, NULL);
	sem_wait(&is_in_loader);
	if (!fork()) {
		jitdump_profile_begin("child");
		for (int i = 0; i < 3000000; i++)
			function(i % 50 + 0.5);
		jitdump_profile_end();
		_exit(0);
	}
	wait_for_child();
	pthread_join(thread, NULL);
}

static volatile sig_atomic_t forks, is_child;

static void start_alarm(void (*handler)(int))
{
	signal(SIGALRM, handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
}

static void fork_and_return(int number)
{
	(void)number;
	is_child = !fork();
	if (is_child)
		return;
	wait_for_child();
	if (++forks < 100)
		start_alarm(fork_and_return);
}

/* Prints how many blobs the parent added. Each child finishes the call that it was in. */
static void forks_in_handler(void)
{
	long count = 0;

	start_alarm(fork_and_return);
	for (; forks < 100 && !is_child; count++) {
		if (jitdump_add(code, sizeof(code), "parents"))
			errx(1, "jitdump_add failed");
	}
	if (is_child)
		exit(jitdump_add(code, sizeof(code), "childs"));
	printf("%d %ld\n", getpid(), count);
}

static void exit_now(int number)
{
	(void)number;
	exit(0); /* NOLINT(bugprone-signal-handler): hosts do */
}

static void remove_code(void)
{
	jitdump_remove(code, sizeof(code));
}

static void exits_in_handler(void)
{
	atexit(remove_code);
	jitdump_profile_begin("s");
	start_alarm(exit_now);
	for (;;) {
		if (!strcmp(arguments[2], "marker"))
			jitdump_marker("m", "text");
		else if (!strcmp(arguments[2], "emitter"))
			jitdump_move(code, code);
		else
			jitdump_profile_stop();
	}
}

static void has_children(void)
{
	jitdump_profile_begin("s");
	work(arguments[2] ? "executed" : "parent", 50);
	for (int i = 0; i < 2 && !arguments[2]; i++) {
		if (fork()) {
			wait_for_child();
			continue;
		}
		if (i)
			execv("/proc/self/exe",
			      (char *[]){ arguments[0], arguments[1], "again", NULL });
		jitdump_profile_begin("s");
		work("forked", 50);
		return;
	}
}

/* The first hundred have samples. */
static void has_labels(void)
{
	char label[32];

	jitdump_profile_begin("s");
	for (long i = 0; i < strtol(arguments[2], NULL, 10); i++) {
		snprintf(label, sizeof(label), "label%ld", i);
		jitdump_profile_begin(label);
		if (i < 100)
			raise(SIGPROF);
		jitdump_profile_end();
	}
}

static const struct {
	const char *name;
	void (*run)(void);
} ways[] = {
#define WAY(function)               \
	{                           \
#function, function \
	}
	WAY(main_leaves_first),  WAY(lowest_descriptor),          WAY(closes_all),
	WAY(resets_signals),     WAY(execs_with_signals_blocked), WAY(masks_by_sigprof),
	WAY(small_signal_stack), WAY(small_thread_stack),         WAY(forks_while_loading),
	WAY(forks_in_handler),   WAY(exits_in_handler),           WAY(has_children),
	WAY(has_labels),
};

int main(int argc, char **argv)
{
	arguments = argv;
	for (size_t i = 0; argc > 1 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			ways[i].run();
			return 0;
		}
	}
	errx(2, "usage: awkward_host WAY [ARGUMENT]");
}
