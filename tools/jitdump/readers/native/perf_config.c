/* perf's settings, read from its files: running `perf config` would cost more than an injection. */
#include "readers/native/build_id_cache.h"

#include "support/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#define BLANKS " \t"

struct query {
	const char *section, *key;
	char *value;
};

/* What follows "word mark" at the start of text, or NULL. */
static const char *after(const char *text, const char *word, char mark)
{
	if (strncasecmp(text, word, strlen(word)) != 0)
		return NULL;
	text += strlen(word);
	text += strspn(text, BLANKS);
	return *text == mark ? text + 1 + strspn(text + 1, BLANKS) : NULL;
}

/* Drops quotes, backslashes, a comment and trailing space. */
static char *parse_value(const char *text)
{
	char *value = xmalloc(strlen(text) + 1), *next = value, *end = value;

	for (bool quoted = false; *text && *text != '\n'; text++) {
		if (!quoted && (*text == '#' || *text == ';'))
			break;
		if (*text == '"') {
			quoted = !quoted;
			continue;
		}
		if (*text == '\\' && text[1])
			text++;
		*next++ = *text;
		if (quoted || !isspace((unsigned char)*text))
			end = next;
	}
	*end = '\0';
	return value;
}

static void search_file(struct query *query, const char *path)
{
	FILE *file = fopen(path, "re");
	bool in_section = false;
	char *line = NULL;

	if (!file)
		return;
	for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
		const char *text = line + strspn(line, BLANKS);

		if (*text == '[') {
			text = after(text + 1, query->section, ']');
			in_section = text != NULL;
		}
		if (in_section && (text = after(text, query->key, '='))) {
			free(query->value);
			query->value = parse_value(text);
		}
	}
	free(line);
	fclose(file);
}

char *perf_config_get(const char *section, const char *key)
{
	struct query query = { section, key, NULL };
	const char *only = getenv("PERF_CONFIG"), *home = getenv("HOME");

	if (only) {
		search_file(&query, only);
		return query.value;
	}
	search_file(&query, "/etc/perfconfig");
	if (home) {
		char *path = xasprintf("%s/.perfconfig", home);

		search_file(&query, path);
		free(path);
	}
	return query.value;
}
