/* Finds the dumps and maps of a recording, and puts their times on its clock. */
#ifndef REPLAY_SOURCES_H
#define REPLAY_SOURCES_H

#include "base/range_map.h"
#include "readers/dumps/source.h"
#include "replay/prescan.h"
#include "support/options.h"

#define RUN_PREFIX "jitdump-run."

/* File times are coarse, and more so after a copy. */
#define FILE_TIME_MARGIN (2 * JD_NS_PER_SECOND)

struct process;

enum timing {
	TIMING_EXACT,
	TIMING_ESTIMATED, /* the clocks differ by an offset that had to be guessed */
	TIMING_UNKNOWN,   /* only the order of its events is known */
};

struct dump {
	struct source *source; /* NULL if it is missing or unusable */
	bool is_opened;
	bool exists;
	enum timing timing;
	uint32_t writer_pid;    /* of the process that opened it, in that process's namespace */
	bool has_other_writers; /* forked children went on writing to it */
};

struct known_map {
	uint32_t pid;
	bool is_opened;
	bool exists;
	bool is_doubtful; /* another process with the same pid may have written it */
	struct source *source;
};

/* A map whose name does not tell whose it is. */
struct loose_map {
	char *path;
	bool was_given, is_taken;
};

struct sources {
	const struct input_options *options;
	struct recording *recording;
	const struct prescan *prescan;
	uint64_t end_on_wall_clock; /* of the recording; 0 if unknown */
	ARRAY(char *) roots;        /* those of --search come first */
	struct jd_strings dump_paths;
	ARRAY(struct dump *) dumps; /* by id in dump_paths */
	struct jd_set maps;
	bool is_from_catalog; /* then all that there is has been read */
	ARRAY(struct source *) opened;
	/* Each is found when it is first needed. */
	bool knows_loose_maps, knows_addresses;
	ARRAY(struct loose_map) loose_maps;
	ARRAY(uint64_t) addresses; /* all that may be looked up, in order */
};

void sources_init(struct sources *sources, const struct input_options *options,
		  struct recording *recording, const struct prescan *prescan);
void sources_deinit(struct sources *sources);

/* Where `jitdump record` put the recording's dumps, or "". */
const char *run_folder_of(const struct recording *recording);

/* Each file is opened once, and each problem is a warning once. */
const struct dump *find_dump(struct sources *sources, const struct dump_mapping *mapped);
/* One that the process never mapped, or that has an unusual name. */
/* In a run's folder, the dump that `record` made from the objects which a process lists for GDB. */
#define OBJECT_DUMP_NAME "gdb-%d.dump"

/* That dump, less the code that the process's other dumps have too. NULL if nothing is left. */
const struct dump *find_object_dump(struct sources *sources, const struct process *process);

const struct dump *find_unannounced_dump(struct sources *sources, const struct process *process);
/* inner_pid is the process's own idea of its pid, or 0 unless a dump has told it. */
struct known_map find_map(struct sources *sources, const struct process *process,
			  uint32_t inner_pid);
/* The map of the parent of a process that was forked before the recording began. */
struct known_map find_inherited_map(struct sources *sources, const struct process *process);

/* The rest is for the files of this folder. */

/* The entry for this path, made if need be. */
struct dump *dump_entry(struct sources *sources, const char *path);

/* Sets writer_pid and has_other_writers. */
void find_writers(struct dump *dump);

/* Where the file that a process had at this path is now. Allocated, or NULL. */
char *search_for(const struct sources *sources, const char *wanted, uint32_t pid);
/* The pid by which a process knows itself, if it still runs; else the same pid. */
uint32_t live_inner_pid(uint32_t pid);
/* These two warn of a file that is to be skipped. */
bool may_read(const struct sources *sources, const char *path);
bool predates(const struct sources *sources, const char *path, const struct process *process);
/* source may be NULL. */
struct source *keep_source(struct sources *sources, struct source *source);

/* Rewrites the times of a dump's events into the recording's clock, as well as that can be done. */
enum timing align_clock(const struct sources *sources, struct source *source,
			const struct dump_mapping *mapped);

#endif
