/*
 * Runs small pieces of x86-64 code whose profile is known in advance. Each runs for a fixed CPU
 * time, so its share of the samples does not depend on the machine's load.
 *
 * Usage: blobs SCENARIO     prints its pid
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <jitdump.h>

enum { ARENA_SIZE = 1 << 16, SLOT_SIZE = 4096, ITERATIONS = 500000, RUN_MS = 100 };

/* Every blob takes an iteration count, and some a blob to call with it. */
typedef void blob_function(long iterations, const void *callee);

/* clang-format off */
static const unsigned char spin[] = {
	0x48, 0xff, 0xcf,	/* 0: dec %rdi */
	0x75, 0xfb,		/* 3: jnz 0 */
	0xc3,			/* 5: ret */
};

static const unsigned char two_loops[] = {
	0x48, 0x89, 0xf9,	/*  0: mov %rdi, %rcx */
	0x48, 0xff, 0xc9,	/*  3: dec %rcx */
	0x75, 0xfb,		/*  6: jnz 3 */
	0x90,			/*  8: nop */
	0x48, 0xff, 0xcf,	/*  9: dec %rdi */
	0x75, 0xfb,		/* 12: jnz 9 */
	0xc3,			/* 14: ret */
};

/* These two destroy the frame pointer, so only their rules lead to the caller. */
static const unsigned char frameless_spin[] = {
	0x55,			/*  0: push %rbp */
	0x31, 0xed,		/*  1: xor %ebp, %ebp */
	0x48, 0xff, 0xcf,	/*  3: dec %rdi */
	0x75, 0xfb,		/*  6: jnz 3 */
	0x5d,			/*  8: pop %rbp */
	0xc3,			/*  9: ret */
};

static const unsigned char frameless_call[] = {
	0x55,			/* 0: push %rbp */
	0x31, 0xed,		/* 1: xor %ebp, %ebp */
	0xff, 0xd6,		/* 3: call *%rsi */
	0x5d,			/* 5: pop %rbp */
	0xc3,			/* 6: ret */
};
/* clang-format on */

static unsigned char *arena;

static unsigned char *slot(int index)
{
	return arena + index * SLOT_SIZE;
}

static void check(int result, const char *call)
{
	if (result)
		errx(1, "%s: %s", call, strerror(-result));
}

static long cpu_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void run(const void *code, const void *callee)
{
	for (long end = cpu_ms() + RUN_MS; cpu_ms() < end;)
		((blob_function *)(uintptr_t)code)(ITERATIONS, callee);
}

static void *add_spin(void *addr, const char *name)
{
	check(jitdump_add(memcpy(addr, spin, sizeof(spin)), sizeof(spin), name), "jitdump_add");
	return addr;
}

static void *commit(struct jitdump_builder *b, void *addr, const void *bytes, size_t size,
		    const char *name, size_t slack)
{
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = memcpy(addr, bytes, size),
		.size = size,
		.name = name,
		.slack = slack,
	};

	check(jitdump_commit(b, &code), "jitdump_commit");
	return addr;
}

/* Half of the time goes to line 3 of loops.src, and half to line 5, the last. */
static void *add_two_loops(void *addr)
{
	struct jitdump_builder *b = jitdump_begin();
	char *file = realpath("loops.src", NULL);
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = memcpy(addr, two_loops, sizeof(two_loops)),
		.size = sizeof(two_loops),
		.name = "two_loops",
		.tier = "Handmade",
		.file = file,
		.line = 1,
		.column = 4,
	};

	if (!file)
		err(1, "loops.src");
	jitdump_op(b, 0, 0, "Copy v1, v0");
	jitdump_line(b, 0, 0, NULL, 2, 1);
	jitdump_op(b, 3, 1, "CountDown v1");
	jitdump_line(b, 3, 0, NULL, 3, 1);
	jitdump_op(b, 8, 2, "Rest");
	jitdump_line(b, 8, 0, NULL, 4, 1);
	jitdump_op(b, 9, 3, "CountDownAndReturn v0");
	jitdump_line(b, 9, 0, NULL, 5, 1);
	check(jitdump_commit(b, &code), "jitdump_commit");
	free(file);
	return addr;
}

/* The rules of code that starts with "push %rbp" and ends with "pop %rbp; ret". */
static struct jitdump_builder *push_pop_rules(uint32_t size)
{
	struct jitdump_builder *b = jitdump_begin();

	jitdump_cfi(b, 1, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 16);
	jitdump_cfi(b, 1, JITDUMP_REG_FP, JITDUMP_CFI_AT, JITDUMP_REG_CFA, -16);
	jitdump_cfi(b, size - 1, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 8);
	jitdump_cfi(b, size - 1, JITDUMP_REG_FP, JITDUMP_CFI_ENTRY, 0, 0);
	return b;
}

static void lines(void)
{
	run(add_two_loops(slot(0)), NULL);
}

/* The moved blob runs only at its new address, and another takes the old one. */
static void move(void)
{
	memcpy(slot(1), add_two_loops(slot(0)), sizeof(two_loops));
	check(jitdump_move(slot(0), slot(1)), "jitdump_move");
	run(add_spin(slot(0), "successor"), NULL);
	run(slot(1), NULL);
}

static void reuse(void)
{
	run(add_two_loops(slot(0)), NULL);
	check(jitdump_remove(slot(0), SLOT_SIZE), "jitdump_remove");
	run(add_spin(slot(0), "successor"), NULL);
}

/* Parent and child put different code at one address. Only the child runs the inherited blob. */
static void forked(void)
{
	int status;
	pid_t child;

	add_spin(slot(0), "inherited");
	child = fork();
	if (child < 0)
		err(1, "fork");
	run(add_spin(slot(1), child ? "in_parent" : "in_child"), NULL);
	if (!child) {
		run(slot(0), NULL);
		_exit(0);
	}
	if (waitpid(child, &status, 0) != child || status)
		errx(1, "the child failed");
}

/* The second blob starts right after the slack of the first, so too small a slack shows. */
static void cfi(void)
{
	struct jitdump_builder *inner = push_pop_rules(sizeof(frameless_spin));
	struct jitdump_builder *outer = push_pop_rules(sizeof(frameless_call));
	size_t slack = jitdump_slack(inner);
	unsigned char *next = slot(0) + sizeof(frameless_spin) + slack;

	commit(outer, next, frameless_call, sizeof(frameless_call), "jit_outer",
	       jitdump_slack(outer));
	commit(inner, slot(0), frameless_spin, sizeof(frameless_spin), "jit_inner", slack);
	run(next, slot(0));
}

static void no_rules(void)
{
	commit(NULL, slot(0), frameless_spin, sizeof(frameless_spin), "jit_inner", 0);
	commit(NULL, slot(1), frameless_call, sizeof(frameless_call), "jit_outer", 0);
	run(slot(1), slot(0));
}

/* Refers to nothing outside itself, so a copy runs anywhere. */
__attribute__((noinline, no_stack_protector)) static void compiled(long iterations,
								   const void *callee)
{
	volatile long locals[40];

	locals[0] = iterations;
	((blob_function *)(uintptr_t)callee)(locals[0], NULL);
	locals[1] = 0;
}

/* From libgcc. It stores three base addresses. */
const void *_Unwind_Find_FDE(void *pc, void *bases);

static void eh_frame(void)
{
	struct jitdump_builder *inner = push_pop_rules(sizeof(frameless_spin));
	struct jitdump_builder *outer = jitdump_begin();
	void *original = (void *)(uintptr_t)compiled, *bases[3];
	const struct {
		uint32_t length, cie_distance, code_start, code_size;
	} *fde = _Unwind_Find_FDE(original, bases);
	size_t offset;

	if (!fde)
		errx(1, "the compiler made no FDE");
	offset = fde->cie_distance - sizeof(fde->length);
	jitdump_eh_frame(outer, (const char *)fde - offset,
			 offset + sizeof(fde->length) + fde->length, offset);
	commit(inner, slot(0), frameless_spin, sizeof(frameless_spin), "jit_inner",
	       jitdump_slack(inner));
	commit(outer, slot(1), original, fde->code_size, "jit_outer", jitdump_slack(outer));
	run(slot(1), slot(0));
}

/* Blobs with rules and no gaps. The middle one comes first, so each neighbour could hide it. */
static void packed(void)
{
	static const char *const names[] = { "packed_low", "packed_middle", "packed_high" };
	const size_t size = sizeof(frameless_spin);

	for (int i = 1; i <= 3; i++)
		commit(push_pop_rules(size), arena + i % 3 * size, frameless_spin, size,
		       names[i % 3], 0);
	for (int i = 0; i < 3; i++)
		run(arena + i * size, NULL);
}

static void odd_names(void)
{
	static char huge[(64 << 10) + 1];
	const char *const names[] = {
		"line\nfeed\rreturn", "bad\xff\xc0utf\xe2\x82", NULL, "", "f", "fn", huge,
		"ordinary",
	};

	memset(huge, 'h', sizeof(huge) - 1);
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		run(add_spin(slot(i), names[i]), NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenarios[] = {
		{ "lines", lines },       { "move", move },     { "reuse", reuse },
		{ "fork", forked },       { "cfi", cfi },       { "no-rules", no_rules },
		{ "eh-frame", eh_frame }, { "packed", packed }, { "odd-names", odd_names },
	};

	arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (arena == MAP_FAILED)
		err(1, "mmap");
	printf("%d\n", getpid());
	fflush(stdout);
	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].play();
			return 0;
		}
	}
	errx(2, "usage: blobs SCENARIO");
}
