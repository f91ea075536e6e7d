/* Code as JITs really make it, for x86-64. The argument picks a function of this file. */
#include <err.h>
#include <errno.h>
#include <jitdump.h>
#include <jitdump_profiler.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define RBX 3
#define BYTES(text) text, sizeof(text) - 1
#define ROUNDS 400000000

static char *arena;

static void commit(struct jitdump_builder *b, struct jitdump_code code, size_t at,
		   const char *bytes, size_t size)
{
	code.struct_size = sizeof(code);
	code.addr = memcpy(arena + at, bytes, size);
	code.size = size;
	if (jitdump_commit(b, &code))
		errx(1, "%s was not recorded", code.name);
}

static void commit_f(struct jitdump_builder *b, const char *bytes, size_t size)
{
	commit(b, (struct jitdump_code){ .name = "f", .tier = "Opt" }, 0, bytes, size);
}

/* Passes it a count in rdi and a function in rsi. */
__attribute__((noinline)) static void run(long count, void (*function)(long))
{
	jitdump_profile_begin("run");
	((void (*)(long, void (*)(long)))(uintptr_t)arena)(count, function);
	jitdump_profile_end();
}

/* dec, jnz, ret; and then, never run, vpdpbusd, vpopcntq, kmovq, vaddph, ret. */
static void vectors(void)
{
	commit_f(
		NULL,
		BYTES("\x48\xff\xcf\x75\xfb\xc3\x62\xf2\x6d\x48\x50\xd9\x62\xf2\xfd\x48\x55\xe4\xc4\xe1\xfb\x92\xc8\x62\xf5\x6c\x48\x58\xd9\xc3"));
	run(ROUNDS, NULL);
}

/* A jump over constants that end like a movabs, then imul, dec, jnz, ret; and four nops that are
 * data. */
static void data(void)
{
	struct jitdump_builder *b = jitdump_begin();

	jitdump_data(b, 20, 4);
	commit_f(
		b,
		BYTES("\xeb\x08\0\0\0\0\0\0\x48\xb8\x48\x0f\xaf\xc0\x48\xff\xcf\x75\xf7\xc3\x90\x90\x90\x90"));
	run(ROUNDS / 3, NULL);
}

/* mov ecx, 3; again: movabs, cqo, idiv, mov, dec, jnz again, ret. */
/* In the bytes, the division ends at 22, where a move begins. */
static void run_division(const char *bytes, size_t size)
{
	struct jitdump_builder *b = jitdump_begin();

	jitdump_op(b, 0, 0, "Const");
	jitdump_op(b, 17, 1, "Div");
	jitdump_op(b, 22, 2, "Move");
	jitdump_op(b, 25, 3, "Loop");
	jitdump_line(b, 0, 0, "t.toy", 1, 0);
	jitdump_line(b, 22, 0, "t.toy", 2, 0);
	commit_f(b, bytes, size);
	run(ROUNDS / 8, NULL);
}

static void division(void)
{
	run_division(BYTES(
		"\x48\xc7\xc1\3\0\0\0\x48\xb8\1\2\3\4\5\6\7\x70\x48\x99\x48\xf7\xf9\x48\x89\xc6\x48\xff\xcf\x75\xe9\xc3"));
}

/* mov rax, 1.0000000001; movq xmm0, rax; three nops; divsd xmm0, xmm0; and the same end. */
static void float_division(void)
{
	run_division(BYTES(
		"\x48\xb8\xff\xdf\6\0\0\0\xf0\x3f\x66\x48\x0f\x6e\xc0\x90\x90\x90\xf2\x0f\x5e\xc0\x48\x89\xc6\x48\xff\xcf\x75\xf3\xc3"));
}

/* It takes rbx for its own use, and so its caller's is in its frame. */
__attribute__((noinline)) static void native_callee(long count)
{
	while (count--)
#ifdef __x86_64__
		__asm__ volatile("xor %%ebx, %%ebx" ::: "rbx");
#else
		__asm__ volatile("");
#endif
}

/* push rbx; mov rbx, rsp; and rsp, -64; push rdi twice; call rsi; pop rdi; dec, jnz; mov rsp, rbx;
 * pop rbx; ret. */
static void realigned(void)
{
	struct jitdump_builder *b = jitdump_begin();

	jitdump_cfi(b, 1, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 16);
	jitdump_cfi(b, 1, RBX, JITDUMP_CFI_AT, JITDUMP_REG_CFA, -16);
	jitdump_cfi(b, 4, JITDUMP_REG_CFA, JITDUMP_CFI_IS, RBX, 16);
	jitdump_cfi(b, 22, JITDUMP_REG_CFA, JITDUMP_CFI_ENTRY, 0, 0);
	commit_f(
		b,
		BYTES("\x53\x48\x89\xe3\x48\x83\xe4\xc0\x57\x57\xff\xd6\x5f\x48\xff\xcf\x75\xfb\x48\x89\xdc\x5b\xc3"));
	run(ROUNDS, native_callee);
}

static void wrong_rules(void)
{
	struct jitdump_builder *b = jitdump_begin();

	jitdump_cfi(b, 0, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 1 << 20);
	commit_f(b, BYTES("\x48\xff\xcf\x75\xfb\xc3"));
	run(ROUNDS, NULL);
}

/* A call at first to `miss` and then to `hit`; a movabs of a native function; dec, jnz, ret. */
static void patched(void)
{
	char code[] = "\xe8\xfb\0\0\0\x48\xb8........\x48\xff\xcf\x75\xfb\xc3";
	void (*native)(long) = native_callee;

	memcpy(code + 7, &native, sizeof(native));
	commit(NULL, (struct jitdump_code){ .name = "miss", .tier = "Stub" }, 0x100, BYTES("\xc3"));
	commit(NULL, (struct jitdump_code){ .name = "hit", .tier = "Stub" }, 0x200, BYTES("\xc3"));
	commit_f(NULL, BYTES(code));
	run(ROUNDS, NULL);
	arena[2] = 1;
	if (jitdump_patch(arena + 1, 4, NULL) || jitdump_patch(arena + 20, 2, "ab") != -ENOENT)
		errx(1, "jitdump_patch() gave a wrong result");
	run(ROUNDS, NULL);
}

/* The main part only jumps to the other, and took 5 ms to compile. */
static void split(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	commit(NULL,
	       (struct jitdump_code){ .name = "f",
				      .tier = "Opt",
				      .compile_begin_ns =
					      now.tv_sec * 1000000000 + now.tv_nsec - 5000000 },
	       0, BYTES("\xe9\xfb\0\0\0"));
	commit(NULL, (struct jitdump_code){ .part_of = arena }, 0x100,
	       BYTES("\x48\xff\xcf\x75\xfb\xc3"));
	run(ROUNDS, NULL);
}

/* A loop between two long stretches of nops. */
static void long_and_cold(void)
{
	char code[406];

	memset(code, 0x90, sizeof(code));
	memcpy(code + 200, (const char[]){ '\x48', '\xff', '\xcf', '\x75', '\xfb' }, 5);
	code[sizeof(code) - 1] = '\xc3';
	commit_f(NULL, code, sizeof(code));
	run(ROUNDS, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "vectors", vectors },
		      { "data", data },
		      { "division", division },
		      { "float_division", float_division },
		      { "realigned", realigned },
		      { "wrong_rules", wrong_rules },
		      { "patched", patched },
		      { "split", split },
		      { "long_and_cold", long_and_cold } };

	arena = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	for (size_t i = 0; argc == 2 && arena != MAP_FAILED && i < sizeof(cases) / sizeof(*cases);
	     i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "name a case");
}
