#include "profiler/sampler/settings.h"

#include "analysis/render/writers.h"

#define DEFAULT_HZ 1000
#define MAX_HZ 100000
#define DEFAULT_BUFFER (32 << 20)

static bool parse_level(struct jd_word word, enum jd_level *level)
{
	static const char *const names[] = { "0", "1", "2", "3", "off", "on" };

	for (size_t i = 0; i < JD_COUNT(names); i++) {
		if (jd_word_is(word, names[i])) {
			*level = i % (JD_LEVEL_ALL + 1);
			return true;
		}
	}
	return false;
}

static bool parse_option(struct jd_word word, struct jd_sampler_settings *settings)
{
	struct jd_word value;
	uint64_t hz;

	if (jd_word_is(word, "sandbox")) {
		settings->is_sandboxed = true;
		return true;
	}
	if (jd_word_value(word, "buffer", &value))
		return jd_word_size(value, &settings->buffer_size);
	if (jd_word_value(word, "out", &value)) {
		if (jd_word_path(value, sizeof(settings->out), settings->out) &&
		    jd_format_of_path(settings->out))
			return true;
		settings->out[0] = '\0';
		return false;
	}
	if (!jd_word_value(word, "hz", &value) || !jd_word_size(value, &hz) || hz > MAX_HZ)
		return false;
	settings->hz = hz;
	return true;
}

bool jd_sampler_settings_parse(const char *spec, struct jd_sampler_settings *settings,
			       struct jd_word *invalid)
{
	bool valid = true;

	*settings = (struct jd_sampler_settings){ .hz = DEFAULT_HZ, .buffer_size = DEFAULT_BUFFER };
	for (struct jd_word word; jd_next_word(&spec, &word);) {
		if (parse_level(word, &settings->level))
			continue;
		if (parse_option(word, settings)) {
			settings->level = jd_max(settings->level, JD_LEVEL_FOLDED);
		} else if (valid) {
			*invalid = word;
			valid = false;
		}
	}
	return valid;
}
