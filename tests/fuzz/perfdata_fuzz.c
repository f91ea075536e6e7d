/* A perf.data in any form, replayed with its stacks and exported. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	mount_files(RECORDING_PATH, data, size);
	exercise_recording(RECORDING_PATH);
	unmount_files();
	return 0;
}
