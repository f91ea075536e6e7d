/*
 * Keeps track of what perf will believe of each address as it reads our output, and puts a
 * mapping event before any sample for which that would be wrong.
 */
#ifndef INJECT_MAPPER_H
#define INJECT_MAPPER_H

#include "commands/inject/image_set.h"
#include "readers/perfdata/writer.h"
#include "replay/stack.h"

struct stub {
	uint64_t address;
	const struct image_piece *piece; /* NULL for a byte of a native file */
	const struct object *object;
	uint64_t offset;
};

struct stubs {
	struct machine *machine;
	struct image_set *image_set;
	struct jd_resolver resolver, function_resolver;
	bool no_inline;
	struct jd_strings strings;
	struct jd_set positions;
	const struct blob *blob; /* of the frame that is being resolved, or NULL */
	ARRAY(struct stub) found;
};

void stubs_init(struct stubs *stubs, struct machine *machine, struct image_set *image_set,
		bool no_inline);
void stubs_deinit(struct stubs *stubs);

/*
 * Fills stubs->found with what stands in a callchain for one physical frame, innermost first. Where
 * calls are inlined, the last stub is the frame itself at the line of its call, and
 * the result is true. Otherwise the frame's own address has to follow the stubs. An interpreted
 * function is one stub.
 */
bool find_stubs(struct stubs *stubs, const struct frame *frame, bool native_too);

struct mapper {
	struct writer *writer;
	struct image_set *image_set;
	ARRAY(struct jd_range_map) shown; /* by the process's id: our mappings that still stand */
	struct jd_buffer event;
	FILE *patches; /* offsets in images are known only at the end */
};

void mapper_init(struct mapper *mapper, struct writer *writer, struct image_set *image_set);
void mapper_deinit(struct mapper *mapper);

/* Makes all these frames right at once. */
void map_frames(struct mapper *mapper, const struct sample *sample, const struct process *process,
		const struct frame *frames, size_t count);

void map_stub(struct mapper *mapper, const struct sample *sample, const struct process *process,
	      const struct stub *stub);

/* One of the recording's own events has covered this range. */
void mapper_forget(struct mapper *mapper, const struct process *process, uint64_t start,
		   uint64_t end);

/* After image_set_write(). */
void mapper_finish(struct mapper *mapper);

#endif
