/* jit-PID.dump, with its folder, its marker and its IR listing. */
#ifndef JD_EMITTER_DUMP_H
#define JD_EMITTER_DUMP_H

#include "emitter/blob.h"
#include "emitter/settings.h"
#include "emitter/window.h"

/* A zeroed struct has no file yet. */
struct jd_dump {
	struct jd_file file, listing;
	struct jd_window window;
	struct jd_buffer scratch;
	const struct jd_settings *settings;
	void *marker; /* set once the file exists, and kept while it is closed */
	bool is_flat, uses_arch_timestamp, has_listing;
	uint32_t pid, listing_lines;
	int listing_error;
	uint64_t now; /* CLOCK_MONOTONIC, set by the caller for what it is about to write */
	uint64_t last_time, last_index;
	int unwritten_stop; /* the error of a stop that is told only in the header */
};

/* Goes on with the same file if the settings, which must outlive it, still name its folder. */
JD_COLD int jd_dump_open(struct jd_dump *dump, const struct jd_settings *settings);
JD_COLD void jd_dump_close(struct jd_dump *dump);

/* In a forked child: lets go of the parent's files without touching them. */
JD_COLD void jd_dump_forget(struct jd_dump *dump);

/* The same for a child in the middle of a call, which can then go on to no effect. */
JD_COLD void jd_dump_disown(struct jd_dump *dump);

JD_COLD void jd_dump_unmap_marker(struct jd_dump *dump);

/* Its index is dump->last_index. -EFAULT means that it was written with zeros for the code. */
int jd_dump_write_load(struct jd_dump *dump, const struct jd_load *load);
int jd_dump_write_move(struct jd_dump *dump, const struct jd_blob *blob, uint64_t to,
		       uint64_t size);
int jd_dump_write_removal(struct jd_dump *dump, uint64_t address, uint64_t size);

JD_COLD int jd_dump_write_section(struct jd_dump *dump, enum jd_section tag,
				  struct jd_span payload);

/* Tells readers, if there is room, that the dump misses what happens from now on. */
JD_COLD void jd_dump_write_stop(struct jd_dump *dump, int error);

#endif
