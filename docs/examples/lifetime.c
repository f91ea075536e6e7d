/* Code that moves, goes, and is shared with a forked worker. */
#include "arena.h"

#include <jitdump.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	/* again: dec %rdi; jnz again; ret */
	static const uint8_t bytes[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *old = emit(bytes, sizeof(bytes));

	jitdump_add(old, sizeof(bytes), "handler");

	/* moving */
	void *code = emit(old, sizeof(bytes));

	jitdump_move(old, code);
	munmap(old, ARENA_SIZE);
	/* end */

	/* forking */
	if (fork() == 0) {
		jitdump_configure(NULL);
		run(code);
		_exit(0);
	}
	/* end */
	wait(NULL);

	/* removing */
	jitdump_remove(code, ARENA_SIZE);
	munmap(code, ARENA_SIZE);
	/* end */
	return 0;
}
