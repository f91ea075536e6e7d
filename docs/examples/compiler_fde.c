/*
 * Loads the one function of an object file, as a JIT on LLVM or Cranelift does in memory, and
 * passes on the FDE that the compiler made. Usage: compiler_fde TEXT_SECTION EH_FRAME_SECTION
 */
#include "arena.h"

#include <jitdump.h>
#include <stdio.h>

static size_t read_file(const char *path, uint8_t *bytes)
{
	FILE *file = fopen(path, "rb");

	if (!file)
		exit(1);

	size_t size = fread(bytes, 1, ARENA_SIZE, file);

	fclose(file);
	return size;
}

int main(int argc, char **argv)
{
	static uint8_t text[ARENA_SIZE], eh_frame[ARENA_SIZE];

	if (argc != 3)
		return 2;

	size_t size = read_file(argv[1], text), eh_frame_size = read_file(argv[2], eh_frame);
	struct jitdump_code code = { sizeof(code), emit(text, size), size, .name = "compiled" };
	struct jitdump_builder *b = jitdump_begin();

	/* fde */
	/* The section starts with a CIE, and that with its length. The FDE follows it. */
	uint32_t cie_length;

	memcpy(&cie_length, eh_frame, sizeof(cie_length));
	jitdump_eh_frame(b, eh_frame, eh_frame_size, sizeof(cie_length) + cie_length);
	/* end */
	if (jitdump_commit(b, &code))
		return 1;
	run((void *)code.addr);
	return 0;
}
