/*
 * The HTML page of one recording, or of two that are compared. These files write the profile as
 * JSON, and the scripts in web/ draw it. web/model.js describes every field.
 *
 * A page has one or two views of the same samples: all functions, and the guest's alone. The calls
 * come in this order: page_collect() for each recording, page_add_recordings(), each view, and
 * page_write().
 */
#ifndef COMMANDS_PAGE_PAGE_H
#define COMMANDS_PAGE_PAGE_H

#include "analysis/profile/profile.h"
#include "replay/query.h"
#include "support/printer.h"
#include "analysis/render/output_file.h"

#define PAGE_FORMAT "html"
#define NO_SOURCE_OPTION(flag)                                                                 \
	{                                                                                      \
		0, "no-source", NULL, take_flag, flag, "leave source text out of an HTML page" \
	}

/* In a large recording, it stands for several of its thread's. */
struct page_sample {
	uint64_t time;
	struct jd_amount amount;
	uint32_t thread, index; /* in that thread's timeline */
};

/* A function whose code is worth showing. */
struct page_candidate {
	uint64_t weight;
	uint32_t function, id; /* in the profile, and in the page */
};

struct page_recording {
	const char *path;
	struct jd_profile *profile;
	struct jd_buffer messages;
	ARRAY(struct page_sample) samples; /* by time */
	ARRAY(struct page_candidate) candidates;

	/* Of the view in hand. */
	const char **short_paths;
	uint32_t *ids; /* for each function: 1 + its id in the page, or 0 */
};

struct page {
	const struct query *query;
	bool omits_source, has_source, is_guest_view;
	struct page_recording recordings[2];
	unsigned count;

	struct printer json;
	char *text;
	size_t size;
	struct jd_strings strings, tiers;
	struct jd_set functions;
};

bool is_page_path(const char *path);

/* The page keeps the query. */
void page_init(struct page *page, const struct query *query, bool omits_source);
void page_deinit(struct page *page);

/* collect_profile() of this recording, with what a page needs. The page keeps path and profile. */
bool page_collect(struct page *page, const char *path, unsigned details,
		  struct jd_profile *profile);
void page_add_recordings(struct page *page);

/* Whether a guest view was asked for, or would show anything. */
bool page_has_guest(const struct page *page);
void page_keep_guest(struct page *page);

/* Between these two, a comparison may set the recordings' ids, and add fields to the view. */
void page_begin_view(struct page *page);
void page_end_view(struct page *page);

uint32_t page_function(struct page *page, struct page_recording *recording, uint32_t function);

/* It reads each recording again, for the listings. It closes and publishes the file. False, having
 * said why. */
bool page_write(struct page *page, struct jd_output_file *file);

/* The rest is for the files of this folder. */
uint32_t page_tier(struct page *page, const char *name);
void print_page_messages(struct printer *json, struct jd_buffer *messages); /* and empties them */
void print_page_tables(struct page *page);
void choose_page_samples(struct page_recording *recording);
void print_page_listings(struct page *page, struct page_recording *recording);

/* For each stack, 1 + its place among those that the page's samples have or pass through, or 0. The
 * caller frees it. */
uint32_t *number_page_stacks(const struct page_recording *recording, uint32_t *count);

static inline const struct jd_profile_sample *original_of(const struct page_recording *recording,
							  const struct page_sample *sample)
{
	return (const struct jd_profile_sample *)jd_profile_thread(recording->profile,
								   sample->thread)
		       ->samples.data +
	       sample->index;
}

static inline int64_t page_time(const struct page_recording *recording, uint64_t time)
{
	return (int64_t)(time - recording->profile->first_sample_time);
}

#endif
