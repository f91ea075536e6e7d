#include "suite.h"

#include "base/text.h"
#include "format/symbol.h"

#define BAD "\xef\xbf\xbd"

static const struct {
	struct jd_function function;
	const char *symbol;
} cases[] = {
	{ { "f", "Ion", "a.js", 3, 7, 0 }, "Ion: f (a.js:3:7)" },
	{ { "f", "", "a.js", 3, 0, 0 }, "f (a.js:3)" },
	{ { "f", "", "a.js", 0, 7, 0 }, "f (a.js)" },
	{ { "", "IC", "", 3, 7, 0 }, "IC: <anonymous>" },
	{ { "long enough\r\nto\x7f test", "", "", 0, 0, 0 }, "long enough  to" BAD " test" },
	{ { "gr\xc3\xbc\xc3\x9f \xf0\x9f\x98\x80", "", "", 0, 0, 0 },
	  "gr\xc3\xbc\xc3\x9f \xf0\x9f\x98\x80" },
	{ { "\x1b[2J\xc2\x9b", "", "", 0, 0, 0 }, BAD "[2J" BAD },
	{ { "\xc0\x80|\xed\xa0\x80|\xe2\x82", "", "", 0, 0, 0 },
	  BAD BAD "|" BAD BAD BAD "|" BAD BAD },
};

START_TEST(symbols_are_one_printable_line)
{
	struct jd_buffer symbol = { 0 };

	jd_put_symbol(&symbol, &cases[_i].function);
	jd_put_u8(&symbol, 0);
	ck_assert_str_eq((char *)symbol.data, cases[_i].symbol);
	jd_buffer_deinit(&symbol);
}
END_TEST

START_TEST(a_cut_keeps_characters_whole)
{
	struct jd_buffer text = { 0 };

	jd_put_printable(&text, "ab\xe2\x82\xac\xe2\x82\xac", 8, 3);
	jd_put_u8(&text, 0);
	ck_assert_str_eq((char *)text.data, "ab\xe2\x82\xac...");
	jd_buffer_deinit(&text);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, symbols_are_one_printable_line, 0, JD_COUNT(cases));
	tcase_add_test(tests, a_cut_keeps_characters_whole);
}
