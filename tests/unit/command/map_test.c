#include "host.h"
#include "readers/dumps/source.h"

#include <sys/stat.h>

#define NO_REPAIR REPAIR_COUNT

static const struct {
	const char *text;
	enum repair repair;
} spellings[] = {
	{ "1a0 10 RegExp:a  b\n2b0 f g h\n", NO_REPAIR },
	{ "0x00001A0 0X0010 RegExp:a  b\n  0x2B0\tF\t g h  \n", NO_REPAIR },
	{ "1a0 10 RegExp:a  b\r\n2b0 f g h\r\n", REPAIR_LINE_END },
	{ "1a0 10 RegExp:a  b\r2b0 f g h\r", REPAIR_LINE_END },
	{ "\n1a0 10 RegExp:a  b\n \t\n2b0 f g h\n\n", REPAIR_BLANK_LINE },
	{ "\357\273\2771a0 10 RegExp:a  b\n2b0 f g h\n", REPAIR_BYTE_ORDER_MARK },
	{ "1a0 10 RegExp:a  b\n2b0 f g h", REPAIR_NO_LAST_NEWLINE },
	{ "1a0 10 RegExp:a\n\nb\n2b0 f g h\n", REPAIR_BROKEN_NAME },
	{ "1a0 10 RegExp:a  b\n2b0 f g h\njunk\n10000000000000000 1 wide\n", REPAIR_BAD_LINE },
	{ "1a0 10 RegExp:a  b\n5 0 none\nffffffffffffffff 2 wraps\n2b0 f g h\n",
	  REPAIR_EMPTY_CODE },
};

START_TEST(every_spelling_reads_like_the_clean_one)
{
	append_to_file("map", spellings[_i].text);

	struct source *source = source_open_map("map");
	const struct code_event *events = source->events.items;

	ck_assert_uint_eq(source->events.count, 2);
	ck_assert(events[0].address == 0x1a0 && events[0].size == 0x10);
	ck_assert(events[1].address == 0x2b0 && events[1].size == 0xf);
	ck_assert_str_eq(source_symbol(source, events[0].load), "RegExp:a  b");
	ck_assert_str_eq(source_blob(source, events[1].load)->code->function.name, "g h");
	for (enum repair repair = 0; repair < REPAIR_COUNT; repair++)
		ck_assert_msg(!!source->repairs[repair] == (repair == spellings[_i].repair), "%s",
			      repair_description(repair));
	source_close(source);
}
END_TEST

START_TEST(what_is_no_map_or_dump_is_refused)
{
	capture_stderr();
	append_to_file("prose", "This is neither a map nor a dump, though it is long enough.\n");
	ck_assert_int_eq(mkfifo("fifo", 0600), 0);
	ck_assert(!source_open_map("prose") && !source_open_dump("prose"));
	ck_assert(!source_open_map("fifo") && !source_open_dump("fifo"));
	ck_assert(!source_open_map("missing") && !source_open_dump("missing"));
	ck_assert_ptr_nonnull(strstr(require_messages(6), "not a regular file"));
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, every_spelling_reads_like_the_clean_one, 0,
			    LENGTH_OF(spellings));
	tcase_add_test(tests, what_is_no_map_or_dump_is_refused);
}
