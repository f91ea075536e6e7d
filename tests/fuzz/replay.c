/* Stands in for libFuzzer: gives the target each file that is named, and says which first. */
#include "fuzz.h"

#include "readers/dumps/window.h"

#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct file_window file;
		const char *problem = window_open(&file, argv[i], WINDOW_FOR_SCAN);

		if (problem)
			errx(EXIT_FAILURE, "%s: %s", argv[i], problem);

		/* A copy of the exact size, so that ASan sees a read past its end. */
		struct jd_span bytes = window_view(&file, 0, file.size);
		uint8_t *copy =
			xmemdup(bytes.size ? (const void *)bytes.data : "", bytes.size, bytes.size);

		fprintf(stderr, "replaying %s\n", argv[i]);
		LLVMFuzzerTestOneInput(copy, bytes.size);
		free(copy);
		window_close(&file);
	}
	return EXIT_SUCCESS;
}
