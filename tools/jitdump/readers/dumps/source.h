/*
 * A jitdump or a perf map, as a list of what happened to code. Opening one reads it once and keeps
 * a small index; a blob's code and tables are read only when a sample asks for them.
 */
#ifndef DUMPS_SOURCE_H
#define DUMPS_SOURCE_H

#include "analysis/code/code.h"
#include "analysis/code/notes.h"
#include "base/range_map.h"
#include "readers/dumps/repairs.h"
#include "support/memory.h"
#include <stdio.h>
#include <time.h>

enum code_event_kind {
	CODE_LOAD,
	CODE_MOVE,
	CODE_REMOVAL,
	CODE_STOP, /* the dump misses what happened after this; size holds the errno, or 0 if it was
		      cut */
};

struct code_event {
	uint64_t time;          /* in the dump's own clock; 0 in a map */
	uint64_t address, size; /* for a move, the new place. Not empty, and no wrap-around */
	uint64_t from;          /* of a move */
	uint32_t pid;       /* as the writer knew it; a removal has that of the load before it */
	uint32_t load : 30; /* of a load or a move: the argument for the functions below */
	uint32_t kind : 2;
};

/* What a dump says of an interpreter, a handle, an event, a patch or a blob's origin. */
struct note {
	uint64_t time;
	size_t position, size; /* of its payload, in the source's note_bytes */
	enum jd_section tag;
	uint32_t id; /* of a handle: for the caller. Else the load that it is about. Or JD_NONE */
	uint32_t offset; /* in that load */
};

struct source {
	char *path;
	bool is_map;
	/* From a dump's header. */
	uint32_t pid;
	uint16_t elf_machine;
	uint64_t header_time;
	bool has_arch_timestamps;
	bool may_have_v8_logs;
	struct timespec run_end; /* on the wall clock, for source_complete() */
	int stop_in_header;      /* an errno: libjitdump stopped, and had no room to say when */
	/* By time; those of one time, and a map's, in file order. */
	ARRAY(struct code_event) events;
	ARRAY(struct note) notes; /* by time */
	struct jd_buffer note_bytes;
	uint32_t load_count;
	uint64_t repairs[REPAIR_COUNT]; /* grows as blobs are read */
	struct source_index *index;     /* the reader's own */
};

/* One load, in the same form whichever runtime wrote it. */
struct blob {
	const char *symbol; /* as the runtime wrote it, but printable and never empty */
	/*
	 * Repaired. With no block of ours, the function comes from the runtime's naming convention:
	 * its name has no tier or position in it, and its tier is empty if there is none.
	 */
	struct jd_code *code;
	struct jd_span bytes; /* code->size of them, or none from a map */
	uint64_t address;     /* for which those are right: that of the load, even after a move */
	/* The .eh_frame of an unwind record, less its header; empty if it was a dummy. */
	struct jd_span eh_frame;
	bool is_all_zeros; /* its bytes: the runtime recorded it before it wrote it, or could not
			      read it */
	struct source *source;
	uint32_t load;
	uint32_t id; /* for the caller; starts as JD_NONE */
};

/* They warn and return NULL if the file can't be read, or is no dump or map at all. */
struct source *source_open_dump(const char *path);
struct source *source_open_map(const char *path);
/* For a huge map: only the lines that decide the names of these addresses, which are sorted. */
struct source *source_open_map_at(const char *path, const uint64_t *addresses, size_t count);
void source_close(struct source *source);

/*
 * The same blob each time, which the source owns. Never NULL: if the file has changed or gone, it
 * warns and gives a blob with only its name. No descriptor is kept per source.
 */
struct blob *source_blob(struct source *source, uint32_t load);

/* These two read nothing from the file. The function is that of the load's blob, less its owner. */
const char *source_symbol(const struct source *source, uint32_t load);
void source_function(const struct source *source, uint32_t load, struct jd_function *function,
		     struct jd_buffer *storage);

static inline struct jd_span note_payload(const struct source *source, const struct note *note)
{
	return (struct jd_span){ source->note_bytes.data + note->position, note->size };
}

struct origin {
	uint32_t load;
	uint32_t main_part;  /* the load itself, unless it is a later part of a split function */
	uint64_t compile_ns; /* 0 if unknown */
};

struct origin source_origin(const struct source *source, uint32_t load);

/* Brings a copy of the blob's bytes up to this time, and marks each byte that was patched. */
void apply_patches(const struct blob *blob, uint64_t until, uint8_t *code, bool *is_patched);

/* The latest word at this time, or with none the earliest after it. */
bool find_interpreter(struct source *source, uint64_t address, uint64_t time,
		      struct jd_interpreter *found);
struct note *find_handle(struct source *source, uint64_t handle, uint64_t time);

/*
 * Takes in what lies beside a dump or a map: V8's logs, and the source maps of its scripts. A
 * script that has changed since run_end is not the one that ran. Call it before reading a blob.
 */
void source_complete(struct source *source);

/* The text of an original file, as a source map had it; else NULL. */
const char *source_text_of(const struct source *source, const char *path);

/* What store_source() leaves out: notes about code, and the original texts of the blobs that were
 * read. */
void store_extras(const struct source *source, struct jd_buffer *out);
void restore_extras(struct source *source, struct jd_cursor *in);

/* A failed write is left for ferror(). */
void store_source(const struct source *source, FILE *out);

/* NULL, with the cursor failed, if it is damaged. */
struct source *restore_source(struct jd_cursor *in);

/* Brings the map up to date with one more of the source's events. */
void live_code_apply(struct jd_range_map *live, const struct source *source,
		     const struct code_event *event);

/* Gives the event its range, whatever was there. */
void live_code_place(struct jd_range_map *live, const struct code_event *event);

static inline bool places_code(const struct code_event *event)
{
	return event->kind == CODE_LOAD || event->kind == CODE_MOVE;
}

static inline bool is_event_of(const struct source *source, const struct code_event *event)
{
	return (uintptr_t)event - (uintptr_t)source->events.items <
	       source->events.count * sizeof(*event);
}

#endif
