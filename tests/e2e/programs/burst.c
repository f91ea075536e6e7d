/* Records COUNT blobs with line tables between two calls of getppid(2), which mark a trace. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <jitdump.h>

enum { CODE_SIZE = 64, MAX_BLOBS = 10000 };

static void record(const void *addr)
{
	struct jitdump_builder *b = jitdump_begin();
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = addr,
		.size = CODE_SIZE,
		.name = "one_of_many",
		.file = "burst.src",
	};
	int result;

	for (uint32_t offset = 0; offset < CODE_SIZE; offset += 16)
		jitdump_line(b, offset, 0, NULL, offset + 1, 0);
	result = jitdump_commit(b, &code);
	if (result)
		errx(1, "jitdump_commit: %s", strerror(-result));
}

int main(int argc, char **argv)
{
	static unsigned char code[MAX_BLOBS + 1][CODE_SIZE];
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	if (count < 1 || count > MAX_BLOBS)
		errx(2, "usage: burst COUNT");
	/* The first blob opens the files. */
	record(code[MAX_BLOBS]);
	getppid();
	for (long i = 0; i < count; i++)
		record(code[i]);
	getppid();
	return 0;
}
