#include "runtimes/symbol_text.h"

#include <ctype.h>

#define MAX_TIER_LENGTH 32
#define MAX_DIGITS 9

bool take_prefix(struct text *text, const char *prefix)
{
	const char *next = text->start;

	for (; *prefix; prefix++, next++) {
		if (next == text->end || *next != *prefix)
			return false;
	}
	text->start = next;
	return true;
}

bool take_suffix(struct text *text, const char *suffix)
{
	size_t length = strlen(suffix);

	if (length > length_of(*text) || memcmp(text->end - length, suffix, length) != 0)
		return false;
	text->end -= length;
	return true;
}

bool take_last_number(struct text *text, char separator, uint32_t *number)
{
	const char *digit = text->end;

	while (digit > text->start && text->end - digit < MAX_DIGITS && isdigit((uint8_t)digit[-1]))
		digit--;
	if (digit == text->end || digit == text->start || digit[-1] != separator)
		return false;

	const char *end = text->end;

	text->end = digit - 1;
	for (*number = 0; digit < end; digit++)
		*number = *number * 10 + (*digit - '0');
	return true;
}

bool take_position(struct text *text, struct symbol_parts *parts)
{
	uint32_t last;

	if (!take_last_number(text, ':', &last))
		return false;
	if (take_last_number(text, ':', &parts->line))
		parts->column = last;
	else
		parts->line = last;
	return true;
}

bool take_tier(struct symbol_parts *parts)
{
	struct text *name = &parts->name;
	const char *colon = memchr(name->start, ':', jd_min(length_of(*name), MAX_TIER_LENGTH + 1));

	if (!colon || name->end - colon < 3 || colon[1] != ' ' || !isalpha((uint8_t)*name->start))
		return false;
	for (const char *c = name->start; c < colon; c++) {
		if (!isalnum((uint8_t)*c) && !strchr("-_+.", *c) &&
		    !(*c == ' ' && isdigit((uint8_t)c[1])))
			return false;
	}
	parts->tier = (struct text){ name->start, colon };
	name->start = colon + 2;
	return true;
}
