/*
 * A profile as text for people. Shares are of its weight, and what has a total below lowest_share
 * (0 to 1) is left out. Results are as in writers.h.
 */
#ifndef JD_RENDER_TEXT_H
#define JD_RENDER_TEXT_H

#include "analysis/profile/profile.h"
#include "analysis/render/table.h"

/* A line or two: the program, the samples, and how many were lost. */
int jd_write_summary(const struct jd_profile *profile, const struct jd_terminal *terminal,
		     FILE *out);

int jd_write_tier_table(const struct jd_profile *profile, bool sorts_by_total,
			const struct jd_terminal *terminal, double lowest_share, FILE *out);

/*
 * Callers first. A function's only callee stands right under it, and several are indented. Direct
 * recursion is one row.
 */
int jd_write_call_tree(const struct jd_profile *profile, const struct jd_terminal *terminal,
		       double lowest_share, FILE *out);

/* The tree of jd_visit_callers(), laid out in the same way. */
int jd_write_caller_tree(const struct jd_profile *profile, uint32_t function,
			 const struct jd_terminal *terminal, double lowest_share, FILE *out);

/* "1.25 s" or "12.5 ms" if weights are times, and else the number. */
void jd_put_weight(struct jd_buffer *buffer, const struct jd_profile *profile, uint64_t weight);

/* Writes the text as by jd_write_wrapped(), and releases it. */
int jd_finish_paragraph(struct jd_buffer *text, const struct jd_terminal *terminal, FILE *out);

/* "1 thread", "2 threads" */
void jd_put_count(struct jd_buffer *buffer, uint64_t count, const char *noun);

static inline bool jd_reaches_share(const struct jd_profile *profile, uint64_t weight, double share)
{
	return (double)weight >= share * (double)profile->weight;
}

/* An entry per string of the profile, set for its files and modules; free() it. NULL: no memory. */
const char **jd_shorten_paths(const struct jd_profile *profile);

/* Appends "file:line", or "file" if the line is 0. With no file, the module stands in. */
void jd_put_place(struct jd_buffer *buffer, const char *const *short_paths, uint32_t file,
		  uint32_t line, uint32_t module);

/* The same for where a function is defined, with its column if that is part of its identity. */
void jd_put_definition(struct jd_buffer *buffer, const char *const *short_paths,
		       const struct jd_function_key *function);

#endif
