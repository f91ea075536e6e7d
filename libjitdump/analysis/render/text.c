#include "analysis/render/text.h"

#include "analysis/profile/totals.h"
#include "base/text.h"

#include <inttypes.h>

int jd_finish_paragraph(struct jd_buffer *text, const struct jd_terminal *terminal, FILE *out)
{
	jd_write_wrapped(jd_buffer_string(text), terminal, out);

	int result = text->failed ? -ENOMEM : 0;

	jd_buffer_deinit(text);
	return result;
}

void jd_put_count(struct jd_buffer *buffer, uint64_t count, const char *noun)
{
	jd_put_format(buffer, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void put_time(struct jd_buffer *text, uint64_t nanoseconds)
{
	bool is_short = nanoseconds < JD_NS_PER_SECOND;

	jd_put_ratio(text, (double)nanoseconds, JD_NS_PER_SECOND / (is_short ? 1000 : 1),
		     is_short ? 1 : 2);
	jd_put_text(text, is_short ? " ms" : " s");
}

void jd_put_weight(struct jd_buffer *text, const struct jd_profile *profile, uint64_t weight)
{
	if (profile->weight_is_time)
		put_time(text, weight);
	else
		jd_put_decimal(text, weight);
}

int jd_write_summary(const struct jd_profile *profile, const struct jd_terminal *terminal,
		     FILE *out)
{
	struct jd_buffer text = { 0 };

	if (profile->title)
		jd_put_format(&text, "%s: ", jd_profile_string(profile, profile->title));
	jd_put_count(&text, profile->samples, "sample");
	jd_put_format(&text, profile->event ? " of %s, " : "%s, ",
		      jd_profile_string(profile, profile->event));
	jd_put_weight(&text, profile, profile->weight);
	jd_put_text(&text, profile->is_wall_time     ? " of wall time in threads"
			   : profile->weight_is_time ? " of CPU"
						     : " events");
	if (!profile->lacks_times) {
		jd_put_text(&text, " in ");
		put_time(&text, profile->end_time - profile->start_time);
	}
	jd_put_text(&text, ", ");
	jd_put_count(&text, jd_count_threads(profile), "thread");
	if (profile->lost_samples) {
		jd_put_text(&text, "; ");
		jd_put_count(&text, profile->lost_samples, "sample");
		jd_put_text(&text, " lost");
	}
	return jd_finish_paragraph(&text, terminal, out);
}

int jd_write_tier_table(const struct jd_profile *profile, bool sorts_by_total,
			const struct jd_terminal *terminal, double lowest_share, FILE *out)
{
	struct jd_table table = { 0 };
	struct jd_totals totals;

	if (jd_totals_init(&totals, profile, JD_BY_TIER))
		return -ENOMEM;
	if (sorts_by_total)
		jd_totals_sort_by_total(&totals, profile);
	jd_table_add_column(&table, "Self", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "Total", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "Samples", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, profile->weight_is_time ? "Time" : "Events", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "Bytes of code", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "Tier", JD_COLUMN_NAME);
	for (uint32_t i = 0; i < totals.count; i++) {
		const struct jd_row *row = &totals.rows[i];

		if (!jd_reaches_share(profile, row->total.weight, lowest_share))
			continue;
		jd_table_add_share(&table, row->self.weight, profile->weight);
		jd_table_add_share(&table, row->total.weight, profile->weight);
		jd_table_add_number(&table, row->self.samples);
		jd_put_weight(&table.cells, profile, row->self.weight);
		jd_table_end_cell(&table, JD_PLAIN);
		if (jd_bytes_of_tier(profile, row->key.tier))
			jd_put_decimal(&table.cells, jd_bytes_of_tier(profile, row->key.tier));
		jd_table_end_cell(&table, JD_PLAIN);
		jd_table_add_text(&table, jd_profile_string(profile, row->key.tier), JD_PLAIN);
	}
	jd_totals_deinit(&totals);
	return jd_table_finish(&table, terminal, out);
}
