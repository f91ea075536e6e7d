/* What no recording in the end-to-end tests gives the Gecko and pprof writers. */
#include "suite.h"

#include "analysis/render/writers.h"

#include <zlib.h>

#define START UINT64_C(5000000000)

static char written[4096];
static size_t written_size;

/* zlib passes through what is not gzipped. */
static void write_and_free(struct jd_profile *profile,
			   int (*write)(const struct jd_profile *profile, FILE *out))
{
	FILE *out = fopen("profile", "w");

	ck_assert(out && !profile->failed);
	ck_assert_int_eq(write(profile, out), 0);
	ck_assert_int_eq(fclose(out), 0);
	jd_profile_deinit(profile);

	gzFile in = gzopen("profile", "r");

	written_size = gzfread(written, 1, sizeof(written), in);
	ck_assert_int_eq(gzclose(in), Z_OK);
}

static void assert_written(const char *text)
{
	ck_assert_msg(memmem(written, written_size, text, strlen(text)), "no %s", text);
}

static void init_with_sample(struct jd_profile *profile, const char *name, const char *line_file)
{
	jd_profile_init(profile);
	profile->has_timeline = true;

	uint32_t frame = jd_profile_add_frame(
		profile, &(struct jd_frame){ .function = { name, "Tier", "a.js", 3, 4, 0 },
					     .position = { 0, 77, 5, line_file } });

	jd_profile_add_sample(profile, jd_profile_add_thread(profile, 1, 1), START,
			      jd_profile_add_stack(profile, JD_NONE, frame), 1);
}

static int (*const writers[])(const struct jd_profile *profile, FILE *out) = { jd_write_gecko,
									       jd_write_pprof };

START_TEST(lost_samples_are_told_even_with_no_others)
{
	struct jd_profile profile;

	jd_profile_init(&profile);
	profile.lost_samples = 12;
	write_and_free(&profile, writers[_i]);
	assert_written("samples lost: 12");
}
END_TEST

START_TEST(an_anonymous_function_is_named_after_its_place)
{
	struct jd_profile profile;

	init_with_sample(&profile, "", "a.js");
	write_and_free(&profile, writers[_i]);
	assert_written("<anonymous> (a.js:3:4)");
}
END_TEST

START_TEST(gecko_gives_no_line_of_another_file)
{
	struct jd_profile profile;

	init_with_sample(&profile, "f", _i ? "b.js" : "a.js");
	write_and_free(&profile, jd_write_gecko);
	assert_written(_i ? "[0,true,0,null,null,null," : "[0,true,0,null,77,5,");
}
END_TEST

START_TEST(gecko_intervals_keep_their_nanoseconds)
{
	struct jd_profile profile;

	init_with_sample(&profile, "f", "a.js");
	jd_profile_add_marker(&profile, 0, START + 42, START + 12999999, "GC", "major");
	write_and_free(&profile, jd_write_gecko);
	assert_written(",0.000042,12.999999,1,");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, lost_samples_are_told_even_with_no_others, 0, JD_COUNT(writers));
	tcase_add_loop_test(tests, an_anonymous_function_is_named_after_its_place, 0,
			    JD_COUNT(writers));
	tcase_add_loop_test(tests, gecko_gives_no_line_of_another_file, 0, 2);
	tcase_add_test(tests, gecko_intervals_keep_their_nanoseconds);
}
