/* For the runtimes' files: ways to take a symbol apart without copying it. */
#ifndef RUNTIMES_SYMBOL_TEXT_H
#define RUNTIMES_SYMBOL_TEXT_H

#include "base/base.h"

struct text {
	const char *start, *end;
};

struct symbol_parts {
	struct text tier, name, file;
	uint32_t line, column;
};

/* One way in which a runtime spells symbols. What lies between prefix and suffix is the name. */
struct spelling {
	const char *prefix, *suffix;
	const char *tier;
	/* Optional: takes more out of the name. False if the symbol is not of this kind after all.
	 */
	bool (*split)(struct symbol_parts *parts);
};

static inline struct text text_of(const char *string)
{
	return (struct text){ string, string + strlen(string) };
}

static inline size_t length_of(struct text text)
{
	return text.end - text.start;
}

static inline const char *find_text(struct text text, const char *needle)
{
	return memmem(text.start, length_of(text), needle, strlen(needle));
}

/* Each cuts something off the text, and returns whether it was there. */
bool take_prefix(struct text *text, const char *prefix);
bool take_suffix(struct text *text, const char *suffix);
bool take_last_number(struct text *text, char separator, uint32_t *number);
/* ":line" or ":line:column" at the end. */
bool take_position(struct text *text, struct symbol_parts *parts);
/* "Tier: " at the start of the name, where the tier is a word that may have a number after it. */
bool take_tier(struct symbol_parts *parts);

#endif
