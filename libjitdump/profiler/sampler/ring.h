/*
 * The fixed buffer of samples and markers. When it is full, the oldest go.
 *
 * A writer fills a slot of its own, marks it ready and tries the ring's lock. Whoever gets the lock
 * moves all ready slots into the ring, so a signal handler never waits.
 *
 * An entry holds a reference to each region that it names, which keeps the tables of removed code
 * for exactly as long as they are needed.
 */
#ifndef JD_SAMPLER_RING_H
#define JD_SAMPLER_RING_H

#include "base/cursor.h"
#include "profiler/live/region.h"

#define JD_MAX_ENTRY 16384

enum jd_entry_kind { JD_ENTRY_SAMPLE, JD_ENTRY_MARKER };

/* A sample's frames follow, innermost first; or a marker's name and text. */
struct jd_entry {
	uint16_t size; /* with this header */
	uint16_t kind : 1, scope : 15;
	uint32_t tid;
	uint64_t time;
	union {
		uint32_t periods; /* of a sample: more than 1 if the timer overran */
		uint64_t start;   /* of a marker */
	};
};

/*
 * A frame is a tag and some varints. A region's are its address and the offset in it. A label's
 * are its line, definition line and owner, and then its name, file and tier unless they are those
 * of the label before it.
 */
enum jd_frame_tag { JD_TAG_REGION, JD_TAG_UNKNOWN, JD_TAG_CUT, JD_TAG_LABEL, JD_TAG_SAME_LABEL };

struct jd_stored_frame {
	uint8_t tag;
	struct jd_region *region;
	uint64_t offset;
	struct jd_function function; /* of a label */
	uint32_t line;
};

/* *frame starts zeroed and is passed in again. */
bool jd_next_stored_frame(struct jd_cursor *body, struct jd_stored_frame *frame);

struct jd_slot {
	_Atomic int state;
	union {
		struct jd_entry entry;
		uint8_t bytes[JD_MAX_ENTRY];
	};
};

struct jd_ring {
	uint8_t *bytes;
	size_t capacity;
	uint64_t head, tail; /* they only grow; the oldest entry is at tail */
	uint64_t samples, overwritten_samples;
	_Atomic uint64_t missed_samples; /* for want of a slot */
	_Atomic bool is_locked;
	_Atomic bool is_open; /* to new entries */
};

extern struct jd_ring jd_ring;

/* These are async-signal-safe. NULL if the ring is closed or every slot is taken. */
struct jd_slot *jd_ring_take_slot(void);
void jd_ring_submit(struct jd_slot *slot);
bool jd_ring_try_lock(void);
void jd_ring_unlock(void);

/* With the lock. Copies the entry at position into slot, and returns a cursor over its body. */
struct jd_cursor jd_ring_read(uint64_t position, struct jd_slot *slot);
void jd_ring_drop_all(void);

/* Whether any writer is still at work, after the ring has been closed. */
bool jd_ring_is_in_use(void);
/* In a forked child, where those writers don't exist. */
void jd_ring_forget_writers(void);

#endif
