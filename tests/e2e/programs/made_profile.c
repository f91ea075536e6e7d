/*
 * Usage: made_profile FORMAT <SAMPLES
 *
 * Writes a profile that would be slow or impossible to record. Each line of input is one sample:
 * its weight, then a tier and a name for each frame from the outermost, all parted by tabs.
 */
#include "analysis/render/writers.h"

#include <err.h>

static void add_sample(struct jd_profile *profile, char *line)
{
	uint64_t weight = strtoull(strsep(&line, "\t"), NULL, 10);
	struct jd_position position = { .file = "" };
	uint32_t stack = JD_NONE;

	do {
		struct jd_function function = { .file = "" };

		function.tier = strsep(&line, "\t");
		function.name = strsep(&line, "\t\n");
		if (!function.name)
			errx(2, "a frame needs a tier and a name");
		stack = jd_profile_add_stack(
			profile, stack,
			jd_profile_add_frame(profile, &(struct jd_frame){ .function = function,
									  .position = position }));
	} while (line && *line);
	jd_profile_add_sample(profile, jd_profile_add_thread(profile, 1, 1), 1, stack, weight);
}

int main(int argc, char **argv)
{
	const struct jd_format *format = argc == 2 ? jd_format_named(argv[1]) : NULL;
	struct jd_profile profile;
	char *line = NULL;
	size_t capacity = 0;

	if (!format)
		errx(2, "usage: made_profile FORMAT <SAMPLES");
	jd_profile_init(&profile);
	profile.has_timeline = format->needs_timeline;
	while (getline(&line, &capacity, stdin) > 0)
		add_sample(&profile, line);
	if (profile.failed || format->write(&profile, stdout))
		errx(1, "out of memory");
	free(line);
	jd_profile_deinit(&profile);
	return fclose(stdout) != 0;
}
