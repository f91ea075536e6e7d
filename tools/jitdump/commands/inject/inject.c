#include "commands/inject/inject.h"

#include "commands/inject/samples.h"
#include "readers/perfdata/injected.h"
#include "replay/catalog.h"
#include "replay/summary.h"
#include "support/messages.h"

#include <elf.h>
#include <sys/stat.h>

/* What the image folder is named after when the output has no name of its own. */
#define PIPE_OUTPUT_NAME "perf.pipe"

struct injection {
	const struct inject_options *options;
	struct machine machine;
	struct writer writer;
	struct image_set image_set;
	struct mapper mapper;
	struct sample_writer samples;
};

static bool copy_event(void *context, const struct event *event)
{
	struct injection *injection = context;
	struct mapping_event mapping;

	if (is_mapping_event(event) && parse_mapping(event, &mapping) && mapping.is_user)
		mapper_forget(&injection->mapper, machine_process(&injection->machine, mapping.pid),
			      mapping.start, mapping.end);
	/* A deferred callchain has been written with its samples. */
	if (event->type != EVENT_CALLCHAIN_DEFERRED || injection->options->keep_stacks)
		writer_put(&injection->writer, event->bytes);
	return true;
}

static bool copy_sample(void *context, const struct sample *sample, struct process *process,
			const struct location *location)
{
	write_sample(&((struct injection *)context)->samples, sample, process, location);
	return true;
}

static bool overwrites_input(const struct recording *recording, const char *output)
{
	struct stat in, out;

	FOR_EACH(file, recording->files) {
		if (fstat(file->fd, &in) == 0 && stat(output, &out) == 0 &&
		    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return true;
	}
	return false;
}

static bool check_input(const struct machine *machine, const char *output)
{
	if (overwrites_input(&machine->recording, output))
		return fail(
			"the output %s is the input, which is never changed; name another with -o",
			output);
	if (machine->recording.has_hardware_trace)
		return fail(
			"%s holds an AUX area trace (Intel PT, Arm SPE, CoreSight), whose decoding needs all code and not only what was sampled; use `perf inject --jit`, or read its plain samples with `jitdump report`",
			machine->recording.name);
	if (machine->prescan.injected_image)
		return fail(
			"%s is already injected: it maps %s; give the original recording with -i",
			machine->recording.name, machine->prescan.injected_image);
	return true;
}

static uint16_t image_machine(const struct machine *machine)
{
	FOR_EACH(source, machine->sources.opened) {
		if (machine->elf_machine == EM_NONE && !(*source)->is_map)
			return (*source)->elf_machine;
	}
	return machine->elf_machine;
}

/* A reader of a pipe needs the images first. A file and its images change places together. */
static bool finish(struct injection *injection)
{
	struct recording *recording = &injection->machine.recording;
	struct writer *writer = &injection->writer;
	sigset_t signals;

	if (!image_set_write(&injection->image_set, image_machine(&injection->machine), recording))
		return false;
	mapper_finish(&injection->mapper);

	uint64_t unwound_attrs = update_attrs(&injection->samples);

	if (injection->image_set.images.count &&
	    !write_catalog(&injection->machine, unwound_attrs,
			   stage_in_folder(injection->image_set.staged_folder, CATALOG_NAME)))
		return false;
	if (!writer->output.temporary)
		return image_set_publish(&injection->image_set) && writer_close(writer, recording);
	if (!writer_close(writer, recording))
		return false;
	hold_signals(&signals);

	bool published =
		image_set_publish(&injection->image_set) && staged_publish(&writer->output);

	release_signals(&signals);
	return published;
}

static bool write_output(struct injection *injection)
{
	const struct inject_options *options = injection->options;
	struct image_set *image_set = &injection->image_set;
	struct sink sink = { copy_event, copy_sample, .context = injection };

	if (!writer_open(&injection->writer, &injection->machine.recording, options->output))
		return false;

	const char *name = injection->writer.output.temporary ? options->output : PIPE_OUTPUT_NAME;

	if (!image_set_init(image_set, name, options->lines_from_ops))
		return false;
	mapper_init(&injection->mapper, &injection->writer, image_set);
	sample_writer_init(&injection->samples, options, &injection->machine, &injection->mapper);

	bool written = machine_run(&injection->machine, &sink) && finish(injection);

	if (written && image_set->images.count)
		notice("wrote %s, and %zu image%s in %s" IMAGE_FOLDER_SUFFIX "/",
		       injection->writer.output.path, image_set->images.count,
		       image_set->images.count == 1 ? "" : "s", name);
	else if (written)
		notice("wrote %s; no sample is in named JIT code", injection->writer.output.path);
	sample_writer_deinit(&injection->samples);
	jd_buffer_deinit(&injection->writer.patched);
	mapper_deinit(&injection->mapper);
	return written;
}

bool inject(const struct inject_options *options)
{
	struct injection injection = { .options = options };
	bool done = machine_open(&injection.machine, &options->input) &&
		    check_input(&injection.machine, options->output) && write_output(&injection);

	if (done) {
		print_summary(&injection.machine);
		warn_of_doubts(&injection.machine);
	}
	image_set_deinit(&injection.image_set);
	machine_close(&injection.machine);
	return done;
}
