#include "fuzz.h"

#include "analysis/render/writers.h"
#include "replay/collect.h"

void exercise_recording(const char *path)
{
	static const char *const formats[] = { "folded", "gecko", "svg", "pprof" };
	struct query query = { .input = { .path = path, .force = true } };
	struct jd_profile profile;

	if (collect_profile(&query, WITH_LINES | WITH_OPS | WITH_TIMELINE, &profile)) {
		for (size_t i = 0; i < JD_COUNT(formats); i++)
			must(jd_format_named(formats[i])->write(&profile, stdout) == 0);
	}
	jd_profile_deinit(&profile);
}
