/* The least that a JIT can do: name its code. */
#include "arena.h"

#include <jitdump.h>

int main(void)
{
	/* again: dec %rdi; jnz again; ret */
	static const uint8_t bytes[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *code = emit(bytes, sizeof(bytes));

	jitdump_add(code, sizeof(bytes), "count_down");
	run(code);
	return 0;
}
