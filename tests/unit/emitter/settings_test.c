#include "suite.h"

#include "emitter/settings.h"

#include <unistd.h>

static struct jd_settings settings;
static struct jd_word invalid;

static const struct {
	const char *spec;
	bool map, dump;
} outputs[] = {
	{ "", false, false },       { "0", false, false },        { " OFF ", false, false },
	{ "1", true, true },        { "On", true, true },         { "map", true, false },
	{ ",,dump,", false, true }, { "map , DUMP", true, true }, { "ir", true, true },
	{ "fast", true, true },     { "dir=/x", true, true },     { "max=1k", true, true },
	{ "track", false, false },  { "help", false, false },     { "func,map", true, false },
	{ "ir,off", false, false }, { "off,map", true, false },
};

START_TEST(words_choose_the_outputs)
{
	ck_assert(jd_settings_parse(outputs[_i].spec, &settings, &invalid));
	ck_assert_int_eq(settings.map, outputs[_i].map);
	ck_assert_int_eq(settings.dump, outputs[_i].dump);
}
END_TEST

static const struct {
	const char *spec;
	uint64_t size;
} sizes[] = {
	{ "max=100", 100 },
	{ "MAX = 4k", 4096 },
	{ "max=3 MiB", 3 << 20 },
	{ "max=8GB", UINT64_C(8) << 30 },
};

START_TEST(sizes_have_units)
{
	ck_assert(jd_settings_parse(sizes[_i].spec, &settings, &invalid));
	ck_assert_uint_eq(settings.max_size, sizes[_i].size);
}
END_TEST

static const char *const bad_words[] = {
	"mapp",
	"max=",
	"max=0",
	"max=-1",
	"max=1.5M",
	"max=99999999999999999999",
	"max=9999999999G",
	"dir=",
	"map dump",
	"flat=1",
};

START_TEST(a_bad_word_is_named_and_the_others_apply)
{
	char spec[64] = "map, ";

	strcat(strcat(spec, bad_words[_i]), " ,other");
	ck_assert(!jd_settings_parse(spec, &settings, &invalid));
	ck_assert_uint_eq(invalid.length, strlen(bad_words[_i]));
	ck_assert_mem_eq(invalid.text, bad_words[_i], invalid.length);
	ck_assert(settings.map && !settings.dump);
}
END_TEST

START_TEST(a_folder_keeps_its_case_and_becomes_absolute)
{
	ck_assert_int_eq(chdir("/usr"), 0);
	ck_assert(jd_settings_parse("DIR= My Dumps ,flat", &settings, &invalid));
	ck_assert_str_eq(settings.dir, "/usr/My Dumps");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, words_choose_the_outputs, 0, JD_COUNT(outputs));
	tcase_add_loop_test(tests, sizes_have_units, 0, JD_COUNT(sizes));
	tcase_add_loop_test(tests, a_bad_word_is_named_and_the_others_apply, 0,
			    JD_COUNT(bad_words));
	tcase_add_test(tests, a_folder_keeps_its_case_and_becomes_absolute);
}
