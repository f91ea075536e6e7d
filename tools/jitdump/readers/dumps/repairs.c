#include "readers/dumps/repairs.h"

static const char *const descriptions[REPAIR_COUNT] = {
	[REPAIR_HEADER_SIZE] = "headers of an odd size",
	[REPAIR_HEADER_VERSION] = "headers with a version other than 1",
	[REPAIR_HEADER_FLAGS] = "headers with unknown flags",
	[REPAIR_AFTER_CLOSE] = "close records with more records after them",
	[REPAIR_CUT_TAIL] = "cut last records, left out",
	[REPAIR_ZERO_TAIL] = "zero-filled tails",
	[REPAIR_JUNK] = "stretches of junk, skipped",
	[REPAIR_UNKNOWN_RECORD] = "records of an unknown type, skipped",
	[REPAIR_PADDED_LOAD] = "loads with padding after the code",
	[REPAIR_REPEATED_RECORD] = "repeated records, left out",
	[REPAIR_TIME_ORDER] = "records out of time order",
	[REPAIR_REUSED_INDEX] = "code indexes that were reused",
	[REPAIR_EMPTY_CODE] = "entries with an empty or impossible address range, left out",
	[REPAIR_TABLE_ORDER] = "line tables out of order with their loads",
	[REPAIR_MOVE_BY_INDEX] = "moves with a wrong old address",
	[REPAIR_LOST_MOVE] = "moves of unknown code",
	[REPAIR_FALSE_TICKS] = "dumps that claim processor ticks but have monotonic times",
	[REPAIR_LINE_SHIFT] = "line tables whose addresses were 0x40 too high",
	[REPAIR_FILE_NAME] = "line tables with overwritten file names",
	[REPAIR_LINE_ORDER] = "unsorted line tables",
	[REPAIR_LINE_OUTSIDE] = "line tables with entries outside their code",
	[REPAIR_DAMAGED_TABLE] = "damaged tables, left out",
	[REPAIR_UNWIND_ORDER] = "unwind records with the header first",
	[REPAIR_BYTE_ORDER_MARK] = "byte-order marks",
	[REPAIR_LINE_END] = "map lines ended by a carriage return",
	[REPAIR_BLANK_LINE] = "blank map lines",
	[REPAIR_NO_LAST_NEWLINE] = "maps with no last newline",
	[REPAIR_BROKEN_NAME] = "names with line breaks in them",
	[REPAIR_BAD_LINE] = "unreadable map lines, skipped",
};

const char *repair_description(enum repair repair)
{
	return descriptions[repair];
}
