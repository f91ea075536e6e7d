/* V8's log, and the tables of each optimised blob in it. The input serves as its scripts too. */
#include "fuzz.h"

#include "readers/scripts/v8_log.h"

static struct jd_span input;

static void read_script(const char *file, struct jd_buffer *bytes)
{
	jd_put(bytes, input.data, strlen(file) % 2 ? jd_min(input.size, 4096) : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	struct v8_log log;

	if (!file)
		return 0;
	input = (struct jd_span){ data, size };
	v8_log_read(&log, file);
	FOR_EACH(code, log.codes) {
		struct jd_code dumped = { .function = { .name = "f", .tier = "", .file = "" },
					  .size = code->size % 65536 + 1 };
		struct jd_code *tables = v8_code_tables(&log, code, &dumped, read_script);

		for (uint32_t i = 0; tables && i < tables->inlinee_count; i++)
			printf("inlined %s\n", tables->inlinees[i].name);
		if (tables)
			exercise_tables(tables);
		free(tables);
	}
	FOR_EACH(deopt, log.deopts)
		assert(deopt->code < log.codes.count && deopt->reason && deopt->file);
	v8_log_deinit(&log);
	fclose(file);
	return 0;
}
