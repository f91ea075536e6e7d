/* The ways in which a dump or a map can depart from the format and still be read. */
#ifndef DUMPS_REPAIRS_H
#define DUMPS_REPAIRS_H

#include <stdint.h>

enum repair {
	/* A dump's framing. */
	REPAIR_HEADER_SIZE,
	REPAIR_HEADER_VERSION,
	REPAIR_HEADER_FLAGS,
	REPAIR_AFTER_CLOSE,
	REPAIR_CUT_TAIL,
	REPAIR_ZERO_TAIL,
	REPAIR_JUNK,
	REPAIR_UNKNOWN_RECORD,
	REPAIR_PADDED_LOAD,
	/* How its records relate. */
	REPAIR_REPEATED_RECORD,
	REPAIR_TIME_ORDER,
	REPAIR_REUSED_INDEX,
	REPAIR_EMPTY_CODE,
	REPAIR_TABLE_ORDER,
	REPAIR_MOVE_BY_INDEX,
	REPAIR_LOST_MOVE,
	REPAIR_FALSE_TICKS,
	/* A blob's tables. */
	REPAIR_LINE_SHIFT,
	REPAIR_FILE_NAME,
	REPAIR_LINE_ORDER,
	REPAIR_LINE_OUTSIDE,
	REPAIR_DAMAGED_TABLE,
	REPAIR_UNWIND_ORDER,
	/* A map. */
	REPAIR_BYTE_ORDER_MARK,
	REPAIR_LINE_END,
	REPAIR_BLANK_LINE,
	REPAIR_NO_LAST_NEWLINE,
	REPAIR_BROKEN_NAME,
	REPAIR_BAD_LINE,
	REPAIR_COUNT,
};

/* A plural phrase for the summary, to follow a count. */
const char *repair_description(enum repair repair);

/* Told of each fault that a scanner meets, and of where it is in the file. */
struct fault_listener {
	void (*notice)(void *context, enum repair repair, uint64_t offset);
	void *context;
};

static inline void report_fault(const struct fault_listener *listener, enum repair repair,
				uint64_t offset)
{
	if (listener->notice)
		listener->notice(listener->context, repair, offset);
}

#endif
