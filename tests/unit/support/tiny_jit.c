#include "tiny_jit.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#ifdef __x86_64__
static const uint8_t routines[][ROUTINE_SIZE] = {
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	[CALL_WITH_FRAME] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 },
	/* sub $24, %rsp; call *%rdi; add $24, %rsp; ret */
	[CALL_WITH_RULES] = { 0x48, 0x83, 0xec, 24, 0xff, 0xd7, 0x48, 0x83, 0xc4, 24, 0xc3 },
	/* dec %rdi; jnz back; ret */
	[COUNT_DOWN] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 },
};

enum { AFTER_PROLOGUE = 4, AFTER_EPILOGUE = 10, RETURN_ADDRESS_SLOT = -8, BARE_FRAME = 8 };
#else
static const uint32_t routines[][ROUTINE_SIZE / 4] = {
	/* stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret */
	[CALL_WITH_FRAME] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 },
	/* str x30, [sp, -32]!; blr x0; ldr x30, [sp], 32; ret */
	[CALL_WITH_RULES] = { 0xf81e0ffe, 0xd63f0000, 0xf84207fe, 0xd65f03c0 },
	/* subs x0, x0, 1; b.ne back; ret */
	[COUNT_DOWN] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 },
};

enum { AFTER_PROLOGUE = 4, AFTER_EPILOGUE = 12, RETURN_ADDRESS_SLOT = -32, BARE_FRAME = 0 };
#endif

void *map_code(size_t size)
{
	void *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(code != MAP_FAILED);
	return code;
}

static void commit(struct jitdump_builder *builder, const void *at, size_t size, const char *name)
{
	struct jitdump_code code = { sizeof(code), .addr = at, .size = size, .name = name };

	require_equal(jitdump_commit(builder, &code), 0);
}

void compile(void *at, enum routine routine, const char *name)
{
	struct jitdump_builder *builder = jitdump_begin();

	memcpy(at, routines[routine], ROUTINE_SIZE);
	__builtin___clear_cache(at, (char *)at + ROUTINE_SIZE);
	if (routine == CALL_WITH_RULES) {
		jitdump_cfi(builder, AFTER_PROLOGUE, JITDUMP_REG_CFA, JITDUMP_CFI_IS,
			    JITDUMP_REG_SP, 32);
		jitdump_cfi(builder, AFTER_PROLOGUE, JITDUMP_REG_RA, JITDUMP_CFI_AT,
			    JITDUMP_REG_CFA, RETURN_ADDRESS_SLOT);
	}
	if (routine != CALL_WITH_FRAME) {
		uint32_t offset = routine == COUNT_DOWN ? 0 : AFTER_EPILOGUE;

		jitdump_cfi(builder, offset, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP,
			    BARE_FRAME);
		jitdump_cfi(builder, offset, JITDUMP_REG_RA, JITDUMP_CFI_ENTRY, 0, 0);
	}
	commit(builder, at, ROUTINE_SIZE, name);
}

NOINLINE void run(const void *code, uintptr_t argument)
{
	((void (*)(uintptr_t))code)(argument);
	KEEP_FRAME();
}

void record_heavy(const void *at, size_t size, const char *name)
{
	enum { OPS = 32 };
	struct jitdump_builder *builder = jitdump_begin();
	char text[HEAVY_TABLES / OPS + 1];

	require(size >= OPS);
	for (int op = 0; op < OPS; op++) {
		snprintf(text, sizeof(text), "%0*d", HEAVY_TABLES / OPS, op);
		jitdump_op(builder, op, op, text);
	}
	commit(builder, at, size, name);
}

const char *name_at(const void *pc)
{
	static _Thread_local char text[256];
	struct jitdump_frame frame = { .struct_size = sizeof(frame) };
	int found = jitdump_lookup(pc, &frame, 1, text, sizeof(text));

	require(found >= 0);
	return found ? frame.name : "";
}

static double thread_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void burn(const void *code, int milliseconds)
{
	for (double end = thread_milliseconds() + milliseconds; thread_milliseconds() < end;)
		run(code, 200000);
}

int require_true_names(void)
{
	char *line = NULL;
	size_t size = 0;
	int checked = 0;

	require_equal(jitdump_profile_write("names.folded"), 0);

	FILE *stacks = fopen("names.folded", "re");

	require(stacks);
	while (getline(&line, &size, stacks) > 0) {
		const char *label = strstr(line, "runs "), *blob = strstr(line, "blob ");

		if (!label || !blob)
			continue;
		if (atol(label + strlen("runs ")) != atol(blob + strlen("blob ")))
			ck_abort_msg("misnamed: %.500s", line);
		checked++;
	}
	free(line);
	fclose(stacks);
	return checked;
}

size_t heap_in_use(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	extern size_t __sanitizer_get_current_allocated_bytes(void);

	return __sanitizer_get_current_allocated_bytes();
#else
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
#endif
}
