/*
 * Runs two x86-64 blobs, "caller" and "callee". The call in one and the loop in the other lie in
 * the innermost of DEPTH inlined functions. Level N of blob B is the function B_N in the file
 * B_N.src, defined at line 1 and at work on line 10 + N; level 0 is the blob. Every other
 * instruction, the one after the call included, is on the blob's line 2.
 *
 * Usage: deep_inline DEPTH
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include <jitdump.h>

enum { PAGE = 4096, ITERATIONS = 2000000, WORK_START = 4, EPILOGUE_SIZE = 2, WORK_LINE = 10 };

typedef void blob_function(long iterations, const void *callee);

/* clang-format off */
static const unsigned char caller[] = {
	0x55,			/* 0: push %rbp */
	0x48, 0x89, 0xe5,	/* 1: mov %rsp, %rbp */
	0xff, 0xd6,		/* 4: call *%rsi */
	0x5d,			/* 6: pop %rbp */
	0xc3,			/* 7: ret */
};

static const unsigned char callee[] = {
	0x55,			/*  0: push %rbp */
	0x48, 0x89, 0xe5,	/*  1: mov %rsp, %rbp */
	0x48, 0xff, 0xcf,	/*  4: dec %rdi */
	0x75, 0xfb,		/*  7: jnz 4 */
	0x5d,			/*  9: pop %rbp */
	0xc3,			/* 10: ret */
};
/* clang-format on */

/* Returns the innermost frame. */
static uint32_t nest(struct jitdump_builder *b, const char *blob, uint32_t depth)
{
	char name[32], file[32];
	struct jitdump_inlinee inlinee = {
		.struct_size = sizeof(inlinee),
		.name = name,
		.file = file,
		.line = 1,
	};

	for (uint32_t level = 1; level <= depth; level++) {
		snprintf(name, sizeof(name), "%s_%u", blob, level);
		snprintf(file, sizeof(file), "%s_%u.src", blob, level);
		inlinee.call_line = WORK_LINE + level - 1;
		inlinee.parent = jitdump_inline(b, &inlinee);
	}
	return inlinee.parent;
}

static void add(void *addr, const void *bytes, size_t size, const char *name, uint32_t depth)
{
	struct jitdump_builder *b = jitdump_begin();
	char file[32];
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = memcpy(addr, bytes, size),
		.size = size,
		.name = name,
		.tier = "Deep",
		.file = file,
		.line = 1,
	};
	int result;

	snprintf(file, sizeof(file), "%s.src", name);
	jitdump_line(b, 0, 0, NULL, 2, 0);
	jitdump_line(b, WORK_START, nest(b, name, depth), NULL, WORK_LINE + depth, 0);
	jitdump_line(b, size - EPILOGUE_SIZE, 0, NULL, 2, 0);
	result = jitdump_commit(b, &code);
	if (result)
		errx(1, "jitdump_commit: %s", strerror(-result));
}

int main(int argc, char **argv)
{
	unsigned char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint32_t depth;

	if (argc != 2)
		errx(2, "usage: deep_inline DEPTH");
	if (page == MAP_FAILED)
		err(1, "mmap");
	depth = strtoul(argv[1], NULL, 10);
	add(page, caller, sizeof(caller), "caller", depth);
	add(page + sizeof(caller), callee, sizeof(callee), "callee", depth);
	while (clock() < CLOCKS_PER_SEC / 5)
		((blob_function *)(uintptr_t)page)(ITERATIONS, page + sizeof(caller));
	return 0;
}
