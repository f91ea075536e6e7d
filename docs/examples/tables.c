/* One compilation with every table: lines, ops, an inlined call and unwind rules. */
#include "arena.h"

#include <jitdump.h>

static const uint8_t bytes[] = {
	0x48, 0x83, 0xec, 0x18, /*  0: sub $24,%rsp */
	0x48, 0xff, 0xcf,       /*  4: dec %rdi */
	0x75, 0xfb,             /*  7: jnz 4 */
	0x48, 0x83, 0xc4, 0x18, /*  9: add $24,%rsp */
	0xc3,                   /* 13: ret */
};

int main(void)
{
	void *address = emit(bytes, sizeof(bytes));

	/* lines */
	struct jitdump_builder *b = jitdump_begin();

	jitdump_line(b, 0, 0, NULL, 10, 1);
	jitdump_op(b, 0, JITDUMP_NO_BYTECODE, "enter 24");
	jitdump_line(b, 9, 0, NULL, 12, 3);
	jitdump_op(b, 9, 7, "return");
	/* end */

	/* inlining */
	struct jitdump_inlinee callee = {
		.struct_size = sizeof(callee),
		.name = "wait",
		.file = "lib.toy",
		.line = 2,
		.call_line = 11,
	};
	uint32_t frame = jitdump_inline(b, &callee);

	jitdump_line(b, 4, frame, NULL, 3, 5);
	jitdump_op(b, 4, 2, "loop v0");
	/* end */

	/* unwinding */
	jitdump_cfi(b, 4, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 32);
	jitdump_cfi(b, 13, JITDUMP_REG_CFA, JITDUMP_CFI_ENTRY, 0, 0);
	/* end */

	/* commit */
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = address,
		.size = sizeof(bytes),
		.name = "update",
		.tier = "Optimized",
		.file = "main.toy",
		.line = 10,
	};

	jitdump_commit(b, &code);
	/* end */
	run(address);
	return 0;
}
