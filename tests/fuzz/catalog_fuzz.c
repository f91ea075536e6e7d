/* The catalog of an injected recording, and the sources stored in it. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	mount_files(CATALOG_PATH, data, size);
	exercise_recording(INJECTED_PATH);
	unmount_files();
	return 0;
}
