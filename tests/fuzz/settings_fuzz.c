/* The words of $JITDUMP and of $JITDUMP_PROFILE. */
#include "fuzz.h"

#include "emitter/settings.h"
#include "profiler/sampler/settings.h"

static bool is_within(struct jd_word word, const char *spec)
{
	return word.length && word.text >= spec && word.text + word.length <= spec + strlen(spec);
}

static void parse_for_emitter(const char *spec)
{
	struct jd_settings settings;
	struct jd_word invalid = { 0 };

	assert(jd_settings_parse(spec, &settings, &invalid) || is_within(invalid, spec));
	assert(settings.max_size && settings.dir[0] == '/');
	assert(strlen(settings.dir) < sizeof(settings.dir));
}

static void parse_for_sampler(const char *spec)
{
	struct jd_sampler_settings settings;
	struct jd_word invalid = { 0 };

	assert(jd_sampler_settings_parse(spec, &settings, &invalid) || is_within(invalid, spec));
	assert(settings.hz && settings.buffer_size && settings.level <= JD_LEVEL_ALL);
	assert(!settings.out[0] || settings.out[0] == '/');
	assert(strlen(settings.out) < sizeof(settings.out));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *spec = xmemdup(data, size, size + 1);

	parse_for_emitter(spec);
	parse_for_sampler(spec);
	free(spec);
	return 0;
}
