#include "tiny_jit.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WRITERS 2
#define READERS 2
#define SLOTS 16
#define SIZE 32
#define PAGE 65536
#define ENOUGH_ROUNDS 200
#define ENOUGH_HITS 100

/* A blob is born in the first half of a slot and moves to the second. Its owner is its number. */
static struct slot {
	char halves[2][SIZE];
	_Atomic unsigned long removed, announced; /* only the numbers in between may be seen */
} slots[SLOTS];

static char lasting[SIZE];
static atomic_bool is_over;
static atomic_long rounds, hits_in_threads, hits_in_handlers;

static int check_slots(void)
{
	int hits = 0;

	for (int i = 0; i < 2 * SLOTS; i++) {
		struct slot *slot = &slots[i / 2];
		struct jitdump_frame frame = { .struct_size = sizeof(frame) };
		unsigned long removed = slot->removed;
		char text[64];

		if (!jitdump_lookup(slot->halves[i % 2] + i, &frame, 1, text, sizeof(text)))
			continue;
		require(frame.owner > removed && frame.owner <= slot->announced);
		require_equal(frame.owner % SLOTS, i / 2);
		require_equal(strtoul(frame.name, NULL, 10), frame.owner);
		require(frame.canonical == slot->halves[i % 2]);
		hits++;
	}
	require_equal(jitdump_lookup(lasting, NULL, 0, NULL, 0), 1);
	return hits;
}

static void check_in_handler(int number)
{
	(void)number;
	hits_in_handlers += check_slots();
}

static void *read_slots(void *unused)
{
	while (!is_over)
		hits_in_threads += check_slots();
	return unused;
}

static void replace(struct slot *slot, unsigned long number)
{
	char name[24];
	struct jitdump_code code = { sizeof(code), slot->halves[0], SIZE, name, .owner = number };

	snprintf(name, sizeof(name), "%lu", number);
	require_equal(jitdump_remove(slot->halves, sizeof(slot->halves)), 0);
	slot->removed = slot->announced;
	slot->announced = number;
	require_equal(jitdump_commit(NULL, &code), 0);
	require(!strcmp(name_at(slot->halves[0]), name));
	require_equal(jitdump_move(slot->halves[0], slot->halves[1]), 0);
	require(!name_at(slot->halves[0])[0] && !strcmp(name_at(slot->halves[1]), name));
}

static void *write_slots(void *first)
{
	for (unsigned long number = SLOTS + (uintptr_t)first; !is_over; number += WRITERS) {
		replace(&slots[number % SLOTS], number);
		rounds++;
	}
	return NULL;
}

START_TEST(never_a_wrong_name)
{
	pthread_t threads[WRITERS + READERS];

	require_equal(jitdump_profiler_enable(), 0);
	require_equal(jitdump_add(lasting, SIZE, "lasting"), 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = check_in_handler }, NULL);
	for (intptr_t i = 0; i < LENGTH_OF(threads); i++)
		require_equal(pthread_create(&threads[i], NULL,
					     i < WRITERS ? write_slots : read_slots, (void *)i),
			      0);
	for (int sent = 0; sent < 2000 || rounds < ENOUGH_ROUNDS || hits_in_threads < ENOUGH_HITS ||
			   hits_in_handlers < ENOUGH_HITS;
	     sent++) {
		require_equal(pthread_kill(threads[sent % LENGTH_OF(threads)], SIGUSR1), 0);
		usleep(100);
	}
	is_over = true;
	for (int i = 0; i < LENGTH_OF(threads); i++)
		require_equal(pthread_join(threads[i], NULL), 0);
}
END_TEST

/* A reader whose text buffer is protected stops in the middle of its lookup. */
static struct reader {
	pthread_t thread;
	char *text;
	struct jitdump_frame frame;
} readers[READERS];

static sem_t suspended, resumed;

static void suspend(int number)
{
	(void)number;
	sem_post(&suspended);
	sem_wait(&resumed);
}

static void *read_once(void *argument)
{
	struct reader *reader = argument;

	reader->frame.struct_size = sizeof(reader->frame);
	require_equal(jitdump_lookup(lasting, &reader->frame, 1, reader->text, PAGE), 1);
	return NULL;
}

static void replace_often(void)
{
	for (unsigned long number = SLOTS; number < 20UL * SLOTS; number++)
		replace(&slots[number % SLOTS], number);
}

START_TEST(suspended_readers_do_not_block_the_writer)
{
	static const char *const names[READERS] = { "first", "second" };

	require_equal(jitdump_profiler_enable(), 0);
	sem_init(&suspended, 0, 0);
	sem_init(&resumed, 0, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = suspend }, NULL);
	for (int i = 0; i < READERS; i++) {
		require_equal(jitdump_add(lasting, SIZE, names[i]), 0);
		readers[i].text = map_code(PAGE);
		require_equal(mprotect(readers[i].text, PAGE, PROT_NONE), 0);
		require_equal(pthread_create(&readers[i].thread, NULL, read_once, &readers[i]), 0);
		sem_wait(&suspended);
		require_equal(jitdump_remove(lasting, SIZE), 0);
		replace_often();
	}
	for (int i = 0; i < READERS; i++)
		require_equal(mprotect(readers[i].text, PAGE, PROT_READ | PROT_WRITE), 0);
	for (int i = 0; i < READERS; i++)
		sem_post(&resumed);
	for (int i = 0; i < READERS; i++) {
		require_equal(pthread_join(readers[i].thread, NULL), 0);
		ck_assert_str_eq(readers[i].frame.name, names[i]);
	}
	replace_often();
	ck_assert_str_eq(name_at(lasting), "");
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_test(tests, never_a_wrong_name);
	tcase_add_test(tests, suspended_readers_do_not_block_the_writer);
}
