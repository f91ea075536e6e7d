/*
 * Runs one x86-64 loop on two threads in each of two processes. Its name, tier and file hold
 * whatever might end a string in some format. At the end each process moves and removes it.
 */
#include <err.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <jitdump.h>

enum { PAGE = 4096, ITERATIONS = 2000000, MOVED_BY = 64, WORK_NS = 40000000 };

static const unsigned char loop[] = {
	0x48, 0xff, 0xcf, /* 0: dec %rdi */
	0x75, 0xfb,       /* 3: jnz 0 */
	0xc3,             /* 5: ret */
};

static void *spin(void *code)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		((void (*)(long))(uintptr_t)code)(ITERATIONS);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < WORK_NS);
	return NULL;
}

static void *spin_as_worker(void *code)
{
	prctl(PR_SET_NAME, "work\"er\\\n\xff");
	return spin(code);
}

int main(void)
{
	pid_t child = fork();
	unsigned char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t worker;
	int status = 0;

	if (child < 0 || page == MAP_FAILED)
		err(1, "fork or mmap");

	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = memcpy(page, loop, sizeof(loop)),
		.size = sizeof(loop),
		.name = "a\"b'c\\d<e>&f;g\nh\x1b[31mi\xffj",
		.tier = "T\"<&>",
		.file = "q\"<&;.src",
		.line = 7,
	};

	if (jitdump_commit(jitdump_begin(), &code) ||
	    pthread_create(&worker, NULL, spin_as_worker, page))
		errx(1, "can't add the code or start a thread");
	spin(page);
	pthread_join(worker, NULL);
	if (jitdump_move(page, memcpy(page + MOVED_BY, loop, sizeof(loop))))
		errx(1, "can't move the code");
	spin(page + MOVED_BY);
	if (jitdump_remove(page + MOVED_BY, sizeof(loop)))
		errx(1, "can't remove the code");
	return child && (waitpid(child, &status, 0) < 0 || status);
}
