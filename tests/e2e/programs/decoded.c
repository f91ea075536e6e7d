/*
 * decoded DUMP FILE: writes the code of all the dump's blobs to FILE, with nops between them for
 * another disassembler to get back in step. Prints the offset there, the size and the text of each
 * instruction and each piece of data that we find.
 */
#include "readers/code/disassembly.h"

#include <err.h>
#include <inttypes.h>

int main(int argc, char **argv)
{
	struct source *source = argc == 3 ? source_open_dump(argv[1]) : NULL;
	FILE *out = source ? fopen(argv[2], "we") : NULL;
	uint64_t start = 0;
	char nops[2 * MAX_INSTRUCTION_SIZE];

	if (!out)
		errx(1, "give a dump, and a file to write");
	memset(nops, 0x90, sizeof(nops));
	for (uint32_t load = 0; load < source->load_count; load++) {
		const struct blob *blob = source_blob(source, load);
		struct disassembly code;

		disassemble(&code, blob, blob->bytes, NULL, 0);
		FOR_EACH(piece, code.pieces) {
			char text[MAX_INSTRUCTION_TEXT] = "data";

			if (!piece->is_data)
				decode_piece(&code, piece->offset, &(struct instruction){ 0 },
					     text);
			printf("%" PRIx64 " %u %s\n", start + piece->offset, piece->size, text);
		}
		start += fwrite(blob->bytes.data, 1, blob->bytes.size, out);
		start += fwrite(nops, 1, sizeof(nops), out);
		disassembly_deinit(&code);
	}
	source_close(source);
	return fclose(out) != 0;
}
