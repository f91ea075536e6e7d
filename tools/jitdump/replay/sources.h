/* Finds the dumps and maps of a recording, and puts their times on its clock. */
#ifndef REPLAY_SOURCES_H
#define REPLAY_SOURCES_H

#include "readers/dumps/source.h"
#include "replay/prescan.h"
#include "support/options.h"

enum timing {
	TIMING_EXACT,
	TIMING_ESTIMATED, /* the clocks differ by an offset that had to be guessed */
	TIMING_UNKNOWN,   /* only the order of its events is known */
};

struct dump {
	struct source *source; /* NULL if it is missing or unusable */
	bool is_opened;
	enum timing timing;
	uint32_t writer_pid; /* of the process that opened it, in that process's namespace */
};

struct known_map {
	uint32_t pid;
	bool is_opened;
	struct source *source;
};

struct sources {
	const struct input_options *options;
	const struct recording *recording;
	const struct prescan *prescan;
	ARRAY(char *) roots;
	struct jd_strings dump_paths;
	struct dump *dumps; /* by id in dump_paths */

	struct jd_set maps;
	bool is_from_catalog; /* then all that there is has been read */
	ARRAY(struct source *) opened;
};

void sources_init(struct sources *sources, const struct input_options *options,
		  const struct recording *recording, const struct prescan *prescan);
void sources_deinit(struct sources *sources);

/* Each file is opened once, and each problem is a warning once. */
const struct dump *find_dump(struct sources *sources, const struct dump_mapping *mapped);

/* inner_pid is 0 unless a dump has told it. start_time is 0 unless the start was recorded. */
struct source *find_map(struct sources *sources, uint32_t pid, uint32_t inner_pid,
			uint64_t start_time);

/* Rewrites the times of a dump's events into the recording's clock, as well as that can be done. */
enum timing align_clock(struct source *source, const struct dump_mapping *mapped,
			const struct recording *recording, const struct prescan *prescan);

#endif
