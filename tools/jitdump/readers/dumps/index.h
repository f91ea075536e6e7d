/* What a source keeps in memory, shared by the files that build it and those that read blobs. */
#ifndef DUMPS_INDEX_H
#define DUMPS_INDEX_H

#include "readers/dumps/dump_scanner.h"
#include "readers/dumps/entries.h"
#include "readers/dumps/source.h"
#include "readers/scripts/v8_log.h"

/* There may be millions. Offsets are those of records in a dump, and 0 is none. */
struct __attribute__((packed)) indexed_load {
	uint64_t offset : 48, debug_offset : 48, unwind_offset : 48;
	uint64_t symbol : 47;      /* its position in names */
	uint64_t has_function : 1; /* the function of our block follows the symbol */
	uint32_t size;
};

enum line_shift { SHIFT_UNDECIDED, SHIFT_ABSENT, SHIFT_PRESENT };

struct logged_load {
	uint32_t load;
	struct v8_log *log;
	const struct v8_code *code;
};

struct original_text {
	const char *path; /* in the index's strings */
	const char *text;
	bool is_needed; /* a blob that was read has lines in it */
};

struct note_key {
	uint64_t key;
	uint32_t note;
};

struct indexed_object {
	uint64_t id;
	uint64_t offset; /* of its record, until that has been read */
	struct jit_object *opened;
};

struct source_index {
	ARRAY(struct indexed_load) loads;
	struct jd_buffer names;
	struct jd_set blobs;       /* of struct cached_blob */
	struct jd_strings strings; /* of the blobs that have no block of ours to hold them */
	dev_t device;
	ino_t inode;
	bool has_changed;
	bool is_stored; /* there is no file to read more from */
	enum line_shift line_shift;
	/* The files that symbols name, gathered when a damaged file name first needs them. */
	struct jd_set scripts;

	/* Sorted by handle, and listed, when they are first needed. */
	bool knows_notes;
	ARRAY(struct note_key) handles;
	ARRAY(uint32_t) interpreters;

	struct jd_set objects, origins;

	ARRAY(struct v8_log *) v8_logs;
	struct jd_set logged_loads;
	struct jd_set mapped_scripts; /* of source_maps.c's own items */
	struct jd_set texts;
	bool has_warned_of_map;
};

struct cached_blob {
	uint32_t load;
	struct blob *blob;
};

struct source *source_create(const char *path);
const struct blob *blob_if_read(const struct source *source, uint32_t load);
void close_blob_reader(const struct source *source);
struct fault_listener repair_counter(struct source *source);

/* Warns of a read error that ended a scan early. */
void warn_if_unreadable(const struct source *source, const struct file_window *file);

/* Whether an event may have this range. If not, that counts as a repair. */
bool accept_range(struct source *source, uint64_t address, uint64_t size);

/* Adds a load, of which event gives the time, place and pid, and returns it. */
struct indexed_load *index_add_load(struct source *source, struct code_event event,
				    const char *symbol, size_t length);
void index_set_function(struct source *source, uint32_t load, const struct jd_function *function);

/* A load's symbol with its NUL, then any function, in the form that decode_function() reads. */
struct jd_span index_names(const struct source *source, uint32_t load);
void decode_function(struct jd_cursor *in, const char *symbol, struct jd_function *function,
		     struct jd_buffer *storage);

/* The function of a load's blob, with strings that last as long as the source. */
struct jd_function lasting_function(struct source *source, uint32_t load);

/* Gives a load its blob from parts that were read before. False if they don't fit it. */
bool restore_blob(struct source *source, uint32_t load, struct jd_span block, struct jd_span bytes,
		  struct jd_span eh_frame);

void add_note(struct source *source, uint64_t time, enum jd_section tag, struct jd_span payload);

void add_origin(struct source *source, uint64_t time, uint64_t address, struct jd_span section);

/* After the last note: sorts them, and finds the load of each event, patch and origin. */
void finish_notes(struct source *source);

void index_object(struct source *source, struct jd_span section, uint64_t record_offset);
void add_lines_from_object(struct blob *blob, struct dump_scanner *scanner);
void close_objects(struct source *source);

void read_v8_logs(struct source *source);
void add_v8_inline_frames(struct blob *blob);

/* Gives each load in a script that has a source map its original function. */
void map_functions(struct source *source);
/* Likewise for the lines and inlined functions of the load's tables, and for an event. */
void map_tables(struct source *source, uint32_t load, struct jd_code *code);
void map_position(struct source *source, const char **file, uint32_t *line, uint32_t *column);
void close_source_maps(struct source *source);

/* Whether a load has this symbol, given as it is in the file. */
bool index_has_symbol(const struct source *source, uint32_t load, const char *symbol,
		      size_t length);

/* Whether the dump's line addresses are LINE_SHIFT too high. It reads a sample of its tables. */
bool has_line_shift(struct source *source, struct dump_scanner *scanner);

/* The tables of the source's load number id. NULL if the record has no entries that make sense. */
struct jd_code *read_line_table(struct source *source, uint32_t id, struct dump_scanner *scanner,
				const struct jd_load_record *load, const struct dump_record *debug);

struct debug_record {
	uint64_t address;
	uint64_t offset; /* 0 for no table */
	uint64_t time;
	size_t function_position, function_size; /* in pairing.functions */
	/* The load just before it, if that has its address and no table. Else JD_NONE. */
	uint32_t earlier_load;
	uint64_t earlier_time;
};

/* Starts as PAIRING(source). */
struct pairing {
	struct source *source;
	struct debug_record latest;
	struct jd_set waiting;      /* earlier ones, by address */
	struct jd_buffer functions; /* the function sections of those that have our block */
};

#define PAIRING(of) \
	((struct pairing){ .source = (of), .waiting = JD_SET(uint64_t, struct debug_record) })

/* function is the section of our block, or empty. */
void pairing_add_table(struct pairing *pairing, const struct dump_record *record,
		       struct jd_span function);
/* For the load that has just been added to the source. */
void pairing_add_load(struct pairing *pairing, const struct code_event *event);
/* For a load that is left out, and takes its table with it. */
void pairing_skip_load(struct pairing *pairing, uint64_t address);
/* Gives the tables that are left to the loads before them. Events are still in file order. */
void pairing_finish(struct pairing *pairing);

#endif
