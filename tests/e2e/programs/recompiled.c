/*
 * Compiles the function "again" five times in each of the tiers Quick and Best, and runs each
 * version for the same CPU time. Between them lie Quick and Cold functions that never run.
 */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include <jitdump.h>

enum { VERSIONS = 10, COLD_PER_VERSION = 100, SLOT_SIZE = 1024, ITERATIONS = 500000 };

/* 0: dec %rdi; jnz 0; ret */
static const unsigned char spin[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

static unsigned char *next_slot;

static const void *compile(const char *tier, const char *name, size_t size)
{
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = memcpy(next_slot, spin, sizeof(spin)),
		.size = size,
		.name = name,
		.tier = tier,
	};
	int result = jitdump_commit(NULL, &code);

	if (result)
		errx(1, "jitdump_commit: %s", strerror(-result));
	next_slot += SLOT_SIZE;
	return code.addr;
}

static void run(const void *code)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
		((void (*)(long))(uintptr_t)code)(ITERATIONS);
}

int main(void)
{
	next_slot = mmap(NULL, VERSIONS * (COLD_PER_VERSION + 1) * SLOT_SIZE,
			 PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (next_slot == MAP_FAILED)
		err(1, "mmap");
	for (int version = 0; version < VERSIONS; version++) {
		for (int i = 0; i < COLD_PER_VERSION; i++)
			compile(i % 2 ? "Quick" : "Cold", "never_run", SLOT_SIZE);
		run(compile(version % 2 ? "Best" : "Quick", "again", sizeof(spin) + version));
	}
	return 0;
}
