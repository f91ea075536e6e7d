#include "base/words.h"

#include <unistd.h>

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static struct jd_word trimmed(const char *text, size_t length)
{
	for (; length && is_space(*text); length--)
		text++;
	while (length && is_space(text[length - 1]))
		length--;
	return (struct jd_word){ text, length };
}

bool jd_next_word(const char **list, struct jd_word *word)
{
	while (**list) {
		size_t length = strcspn(*list, ",");

		*word = trimmed(*list, length);
		*list += length + ((*list)[length] == ',');
		if (word->length)
			return true;
	}
	return false;
}

/* Not strncasecmp(): in a Turkish locale "IR" is not "ir". */
bool jd_word_is(struct jd_word word, const char *name)
{
	if (word.length != strlen(name))
		return false;
	for (size_t i = 0; i < word.length; i++) {
		char c = word.text[i];

		if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != name[i])
			return false;
	}
	return true;
}

bool jd_word_value(struct jd_word word, const char *key, struct jd_word *value)
{
	const char *equals = memchr(word.text, '=', word.length);

	if (!equals || !jd_word_is(trimmed(word.text, equals - word.text), key))
		return false;
	*value = trimmed(equals + 1, word.text + word.length - (equals + 1));
	return true;
}

bool jd_word_size(struct jd_word word, uint64_t *size)
{
	static const char units[][3][4] = {
		{ "", "b", "" }, { "k", "kb", "kib" }, { "m", "mb", "mib" }, { "g", "gb", "gib" }
	};
	uint64_t number = 0;
	size_t digits = 0;

	for (; digits < word.length && word.text[digits] >= '0' && word.text[digits] <= '9';
	     digits++) {
		if (number > INT64_MAX / 10)
			return false;
		number = number * 10 + (word.text[digits] - '0');
	}

	struct jd_word unit = trimmed(word.text + digits, word.length - digits);

	for (unsigned power = 0; power < JD_COUNT(units); power++) {
		for (size_t spelling = 0; spelling < JD_COUNT(units[0]); spelling++) {
			if (!jd_word_is(unit, units[power][spelling]))
				continue;
			if (!number || number > (uint64_t)INT64_MAX >> 10 * power)
				return false;
			*size = number << 10 * power;
			return true;
		}
	}
	return false;
}

bool jd_word_path(struct jd_word word, size_t capacity, char *path)
{
	size_t prefix = 0;

	if (!word.length || word.length + 2 >= capacity)
		return false;
	if (word.text[0] != '/' && getcwd(path, capacity - word.length - 1)) {
		prefix = strlen(path);
		path[prefix++] = '/';
	}
	memcpy(path + prefix, word.text, word.length);
	path[prefix + word.length] = '\0';
	return true;
}
