/* Crashes in native code, called by a JIT frame with an inlined call, called by an interpreter. */
#include "../../../docs/examples/crash_handler.c" /* NOLINT(bugprone-suspicious-include) */

#include <sys/mman.h>

typedef void helper(int *);

__attribute__((noinline)) static void store(int *pointer)
{
	*pointer = 1;
}

/* It keeps no frame pointer, so only its rules lead on. */
static void (*compile(void))(int *, helper *)
{
	/* sub $24,%rsp; call *%rsi; add $24,%rsp; ret */
	static const uint8_t bytes[] = { 0x48, 0x83, 0xec, 24, 0xff, 0xd6,
					 0x48, 0x83, 0xc4, 24, 0xc3 };
	void *code = mmap(NULL, sizeof(bytes), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct jitdump_builder *b = jitdump_begin();
	struct jitdump_inlinee callee = { sizeof(callee), "poke", "lib.toy", .call_line = 12 };

	memcpy(code, bytes, sizeof(bytes));
	jitdump_line(b, 4, jitdump_inline(b, &callee), NULL, 3, 0);
	jitdump_line(b, 6, 0, NULL, 13, 0);
	jitdump_cfi(b, 4, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 32);
	jitdump_cfi(b, 10, JITDUMP_REG_CFA, JITDUMP_CFI_ENTRY, 0, 0);
	jitdump_commit(b, &(struct jitdump_code){ sizeof(struct jitdump_code), code, sizeof(bytes),
						  "update", "Optimized", .file = "main.toy" });
	return (void (*)(int *, helper *))code;
}

__attribute__((noinline)) static void interpret(void)
{
	struct jitdump_label label = { sizeof(label), "script", "main.toy", .line = 20 };

	jitdump_label_push(&label);
	compile()(NULL, store);
	jitdump_label_pop(&label);
}

int main(void)
{
	install_crash_handler();
	interpret();
	return 0;
}
