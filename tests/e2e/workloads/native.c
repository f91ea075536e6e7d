/*
 * For comparing native stacks: threads, qsort callbacks, a signal handler and inlined calls. Each
 * part runs for a fixed CPU time. Build it with -O2 and no frame pointers.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#ifndef PART_MS
#define PART_MS 100
#endif

#define INLINED static inline __attribute__((always_inline))
#define PHYSICAL static __attribute__((noinline, noclone))

static _Thread_local volatile long sink;

INLINED void w_inner(int rounds)
{
	for (int i = 0; i < rounds; i++)
		sink = (sink * 31 + i) % 1000003; /* hot line */
}

INLINED void w_middle(int rounds)
{
	w_inner(rounds); /* calls w_inner */
	sink++;
}

PHYSICAL void w_leaf(int rounds)
{
	w_middle(rounds); /* calls w_middle */
	sink++;
}

PHYSICAL int w_compare(const void *a, const void *b)
{
	w_leaf(20);
	return *(const int *)a - *(const int *)b;
}

INLINED void w_shuffle_and_sort(int *numbers, int count)
{
	for (int i = 0; i < count; i++)
		numbers[i] = i * 7919 % count;
	qsort(numbers, count, sizeof(*numbers), w_compare);
}

/* The alignment makes the compiler realign the stack. */
PHYSICAL void w_sort(void)
{
	_Alignas(64) int numbers[200];
	struct timespec used;

	do {
		w_shuffle_and_sort(numbers, 200);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < PART_MS);
}

PHYSICAL void w_handler(int signal)
{
	w_leaf(200000);
	sink += signal;
}

PHYSICAL void *w_thread(void *unused)
{
	w_sort();
	sink++;
	return unused;
}

int main(void)
{
	const struct itimerval often = { { 0, 4000 }, { 0, 4000 } };
	struct sigaction action = { .sa_handler = w_handler, .sa_flags = SA_RESTART };
	pthread_t threads[2];

	if (sigaction(SIGPROF, &action, NULL) || setitimer(ITIMER_PROF, &often, NULL))
		return 1;
	for (int i = 0; i < 2; i++)
		if (pthread_create(&threads[i], NULL, w_thread, NULL))
			return 1;
	w_sort();
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
