/* A jitdump: read, checked, shown, and used to name a recording. */
#include "fuzz.h"

#include "commands/show/show.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	mount_files(DUMP_PATH, data, size);
	exercise_source(source_open_dump(DUMP_PATH));
	exercise_linter(DUMP_PATH);
	show_dump(&(struct printer){ stdout, .is_json = size % 2 }, DUMP_PATH, true);
	exercise_recording(RECORDING_PATH);
	unmount_files();
	return 0;
}
