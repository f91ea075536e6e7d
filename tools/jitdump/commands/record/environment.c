#include "commands/record/environment.h"

#include "emitter/settings.h"

/* The library's own parser says so: a later word may cancel a `dir=`. */
static bool names_a_folder(const char *words)
{
	struct jd_settings settings;
	struct jd_word word, value;
	bool has_word = false;

	for (const char *rest = words; jd_next_word(&rest, &word);)
		has_word |= jd_word_value(word, "dir", &value);
	jd_settings_parse(words, &settings, &word);
	return has_word && (settings.dump || settings.map);
}

void enable_dumps(struct launch *command, const char *dump_folder)
{
	const char *given = getenv("JITDUMP");
	const char *own = given ? given : "";
	char *words = names_a_folder(own)
			      ? xasprintf("%s,dump", own)
			      : xasprintf("%s%sdump,dir=%s", own, own[0] ? "," : "", dump_folder);

	launch_set(command, "JITDUMP", words);
	free(words);
}
