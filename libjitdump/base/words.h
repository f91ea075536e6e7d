/* The syntax of our environment variables: comma-separated words and key=value pairs. */
#ifndef JD_BASE_WORDS_H
#define JD_BASE_WORDS_H

#include "base/base.h"

/* A piece of the list, with no spaces around it and no NUL after it. */
struct jd_word {
	const char *text;
	size_t length;
};

/* Takes the next word that is not empty from *list. */
JD_COLD bool jd_next_word(const char **list, struct jd_word *word);

/* Both ignore letter case. */
JD_COLD bool jd_word_is(struct jd_word word, const char *name);
JD_COLD bool jd_word_value(struct jd_word word, const char *key, struct jd_word *value);

/* A positive number, with an optional K, M or G (also KB, KiB and so on) for powers of 1024. */
JD_COLD bool jd_word_size(struct jd_word word, uint64_t *size);

/* Makes a path absolute, so that it survives a chdir(). False if it is empty or does not fit. */
JD_COLD bool jd_word_path(struct jd_word word, size_t capacity, char *path);

#endif
