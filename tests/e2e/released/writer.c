/*
 * The x86-64 program behind the released files. It fills every table, runs the code, moves it, runs
 * it again, removes it, and then adds a blob that is too large for the dump's size limit.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include <jitdump.h>

enum { PAGE = 4096, SLACK = 256, MOVED = 1024, ITERATIONS = 50000000 };

/* clang-format off */
static const unsigned char loop[] = {
	0x55,			/*  0: push %rbp */
	0x48, 0x89, 0xe5,	/*  1: mov %rsp, %rbp */
	0x48, 0xff, 0xcf,	/*  4: dec %rdi */
	0x75, 0xfb,		/*  7: jnz 4 */
	0x5d,			/*  9: pop %rbp */
	0xc3,			/* 10: ret */
};
/* clang-format on */

static void describe_source(struct jitdump_builder *b)
{
	struct jitdump_inlinee middle = { sizeof(middle), "middle", NULL, 0x22, 10, 0, 4, 9, NULL };
	struct jitdump_inlinee inner = { sizeof(inner), "inner", "lib.src", 0x33, 20, 0, 11, 5,
					 "macro.src" };

	inner.parent = jitdump_inline(b, &middle);
	jitdump_line(b, 0, 0, NULL, 3, 1);
	jitdump_line(b, 4, jitdump_inline(b, &inner), NULL, 21, 7);
	jitdump_line(b, 9, 0, NULL, 5, 2);
	jitdump_op(b, 0, JITDUMP_NO_BYTECODE, "Enter");
	jitdump_op(b, 4, 300, "CountDown v1");
	jitdump_op(b, 9, 302, "Return");
}

static void describe_frame(struct jitdump_builder *b)
{
	jitdump_cfi(b, 1, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 16);
	jitdump_cfi(b, 1, JITDUMP_REG_FP, JITDUMP_CFI_AT, JITDUMP_REG_CFA, -16);
	jitdump_cfi(b, 10, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 8);
	jitdump_cfi(b, 10, JITDUMP_REG_FP, JITDUMP_CFI_ENTRY, 0, 0);
}

static void run(const void *code)
{
	((void (*)(long))(uintptr_t)code)(ITERATIONS);
}

int main(void)
{
	unsigned char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct jitdump_builder *b = jitdump_begin();
	struct jitdump_code code = {
		sizeof(code), page,           sizeof(loop),  "outer",   "Optimized",
		"main.src",   .slack = SLACK, .owner = 0x11, .line = 3, .column = 1,
	};

	if (page == MAP_FAILED)
		return 1;
	memcpy(page, loop, sizeof(loop));
	describe_source(b);
	describe_frame(b);
	if (jitdump_commit(b, &code))
		return 1;
	run(page);
	if (jitdump_move(page, memcpy(page + MOVED, loop, sizeof(loop))))
		return 1;
	run(page + MOVED);
	if (jitdump_remove(page + MOVED, sizeof(loop)) || jitdump_add(page, sizeof(loop), "plain"))
		return 1;
	run(page);
	return jitdump_add(page, PAGE, "too large") != -EFBIG;
}
