/* Writes each sample again, after the mappings that it needs, with its whole stack as a callchain.
 */
#ifndef INJECT_SAMPLES_H
#define INJECT_SAMPLES_H

#include "commands/inject/inject.h"
#include "commands/inject/mapper.h"

struct sample_writer {
	const struct inject_options *options;
	struct machine *machine;
	struct mapper *mapper;
	struct stubs stubs;
	struct stack stack;
	ARRAY(uint64_t) chain; /* the user part */
	struct jd_buffer event;
};

void sample_writer_init(struct sample_writer *writer, const struct inject_options *options,
			struct machine *machine, struct mapper *mapper);
void sample_writer_deinit(struct sample_writer *writer);

void write_sample(struct sample_writer *writer, const struct sample *sample,
		  struct process *process, const struct location *location);

/* After the last sample: makes the attributes describe what was written. Returns a bit for each
 * that changed. */
uint64_t update_attrs(const struct sample_writer *writer);

#endif
