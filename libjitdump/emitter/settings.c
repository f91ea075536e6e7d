#include "emitter/settings.h"

const char jd_settings_help[] =
	"JITDUMP holds comma-separated words:\n"
	"  0, off     record nothing (the default)\n"
	"  1, on      map,dump\n"
	"  map        write /tmp/perf-PID.map: names, with no inject step\n"
	"  dump       write jit-PID.dump: names, code, lines and unwind rules\n"
	"  func       names only\n"
	"  src        every table; stock perf shows source lines (the default)\n"
	"  ir         every table; stock perf shows lines of an IR listing\n"
	"  dir=PATH   where the dump's folder is made (default /tmp)\n"
	"  flat       put the dump in that folder itself\n"
	"  fast       write the dump through a shared mapping; not for live readers\n"
	"  max=SIZE   stop an output at this size (K, M, G)\n"
	"  track      remember live code for a later jitdump_configure()\n"
	"  help       print this\n";

static void set_defaults(struct jd_settings *settings)
{
	*settings = (struct jd_settings){ .max_size = UINT64_MAX, .dir = "/tmp" };
}

/* The words that say how to write, and so imply that something is written. */
static bool apply_option(struct jd_word word, struct jd_settings *settings)
{
	struct jd_word value;

	if (jd_word_value(word, "dir", &value))
		return jd_word_path(value, sizeof(settings->dir), settings->dir);
	if (jd_word_value(word, "max", &value))
		return jd_word_size(value, &settings->max_size);
	if (jd_word_is(word, "func"))
		settings->detail = JD_DETAIL_FUNC;
	else if (jd_word_is(word, "src"))
		settings->detail = JD_DETAIL_SRC;
	else if (jd_word_is(word, "ir"))
		settings->detail = JD_DETAIL_IR;
	else if (jd_word_is(word, "flat"))
		settings->flat = true;
	else if (jd_word_is(word, "fast"))
		settings->fast = true;
	else
		return false;
	return true;
}

bool jd_settings_parse(const char *spec, struct jd_settings *settings, struct jd_word *invalid)
{
	bool has_option = false, valid = true, help = false;

	set_defaults(settings);
	for (struct jd_word word; jd_next_word(&spec, &word);) {
		if (jd_word_is(word, "0") || jd_word_is(word, "off")) {
			set_defaults(settings);
			has_option = false;
		} else if (jd_word_is(word, "1") || jd_word_is(word, "on")) {
			settings->map = settings->dump = true;
		} else if (jd_word_is(word, "map")) {
			settings->map = true;
		} else if (jd_word_is(word, "dump")) {
			settings->dump = true;
		} else if (jd_word_is(word, "track")) {
			settings->track = true;
		} else if (jd_word_is(word, "help")) {
			help = true;
		} else if (apply_option(word, settings)) {
			has_option = true;
		} else if (valid) {
			*invalid = word;
			valid = false;
		}
	}
	if (has_option && !settings->map && !settings->dump)
		settings->map = settings->dump = true;
	settings->help = help;
	return valid;
}

uint32_t jd_settings_features(const struct jd_settings *settings)
{
	if ((settings->dump || settings->track) && settings->detail != JD_DETAIL_FUNC)
		return JD_ALL_FEATURES;
	return settings->map || settings->dump ? JITDUMP_NAMES : 0;
}
