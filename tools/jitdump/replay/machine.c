#include "replay/machine.h"

#include "readers/native/native.h"
#include "readers/perfdata/features.h"
#include "readers/perfdata/injected.h"
#include "runtimes/runtimes.h"

#include <elf.h>

struct pid_entry {
	uint32_t pid;
	struct process *process;
};

struct thread_entry {
	uint32_t tid;
	const char *name;
};

static uint16_t recorded_machine(const struct recording *recording)
{
	const char *name = feature_string(recording, FEATURE_ARCH);

	if (!strcmp(name, "x86_64"))
		return EM_X86_64;
	if (!strcmp(name, "aarch64") || !strcmp(name, "arm64"))
		return EM_AARCH64;
	return name[0] ? EM_NONE : JD_HOST_ARCH->elf_machine;
}

bool machine_open(struct machine *machine, const struct input_options *options)
{
	*machine = (struct machine){
		.pids = JD_SET(uint32_t, struct pid_entry),
		.threads = JD_SET(uint32_t, struct thread_entry),
		.chain_ends = JD_SET(struct jd_site, struct chain_end),
		.interrupted_sites = JD_SET(struct jd_site, struct interrupted_site),
		.statistics.stop_places = JD_SET(const char *, struct stop_place),
	};
	if (!recording_open(&machine->recording, options->path) ||
	    !prescan_recording(&machine->prescan, &machine->recording))
		return false;
	machine->elf_machine = recorded_machine(&machine->recording);
	if (machine->elf_machine != EM_NONE)
		machine->arch =
			machine->elf_machine == EM_X86_64 ? &jd_arch_x86_64 : &jd_arch_aarch64;
	sources_init(&machine->sources, options, &machine->recording, &machine->prescan);
	add_recorded_objects(machine);
	FOR_EACH(attr, machine->recording.attrs)
		machine->stack_dump_size =
			jd_max(machine->stack_dump_size, attr->fields.sample_stack_user);
	return true;
}

void machine_close(struct machine *machine)
{
	FOR_EACH(process, machine->processes) {
		jd_range_map_clear(&(*process)->mappings);
		code_space_deinit(*process);
		free(*process);
	}
	FOR_EACH(object, machine->objects) {
		native_close((*object)->file);
		jd_native_file_deinit(&(*object)->absent);
		free((*object)->path);
		free(*object);
	}
	FOR_EACH(function, machine->functions)
		free(*function);
	free(machine->functions.items);
	FOR_EACH(table, machine->blob_tables)
		free(*table);
	FOR_EACH(id, machine->recorded_ids)
		free((void *)id->data);
	free(machine->recorded_ids.items);
	jd_strings_deinit(&machine->recorded_paths);
	jd_set_deinit(&machine->chain_ends);
	jd_set_deinit(&machine->interrupted_sites);
	jd_buffer_deinit(&machine->chain);
	free(machine->blob_tables.items);
	jd_set_deinit(&machine->statistics.stop_places);
	free(machine->processes.items);
	free(machine->objects.items);
	free(machine->blobs.items);
	jd_set_deinit(&machine->pids);
	jd_set_deinit(&machine->threads);
	jd_strings_deinit(&machine->object_keys);
	jd_strings_deinit(&machine->names);
	sources_deinit(&machine->sources);
	prescan_deinit(&machine->prescan);
	recording_close(&machine->recording);
}

static void count_mapping_reference(void *value, int change)
{
	struct mapping *mapping = value;

	mapping->references += change;
	if (!mapping->references)
		free(mapping);
}

static void retire(struct process *process)
{
	jd_range_map_clear(&process->mappings);
	code_space_shrink(process);
}

static struct process *start_process(struct machine *machine, uint32_t pid, uint32_t generation,
				     uint64_t time, struct process *parent)
{
	struct process *process = xmalloc(sizeof(*process));

	*process = (struct process){
		.id = machine->processes.count,
		.pid = pid,
		.generation = generation,
		.start_time = time,
		.parent = parent,
		.name = parent ? parent->name : "",
		.latest_name = parent ? parent->latest_name : "",
		.program = parent ? parent->program : NULL,
		.runtime = parent ? parent->runtime : NULL,
		.runtime_file = parent ? parent->runtime_file : NULL,
		.has_execed = parent && parent->has_execed,
		.thread_count = 1,
		.mappings = { .count_reference = count_mapping_reference },
	};
	if (parent)
		must(!jd_range_map_share(&process->mappings, &parent->mappings));
	code_space_init(process, &machine->sources);
	((struct pid_entry *)set_get(&machine->pids, &pid))->process = process;
	return *PUSH(machine->processes) = process;
}

struct process *machine_process(struct machine *machine, uint32_t pid)
{
	struct process *process = ((struct pid_entry *)set_get(&machine->pids, &pid))->process;

	return process ? process : start_process(machine, pid, 0, 0, NULL);
}

static const char **thread_name(struct machine *machine, uint32_t tid)
{
	return &((struct thread_entry *)set_get(&machine->threads, &tid))->name;
}

const char *machine_thread_name(struct machine *machine, uint32_t tid)
{
	const char *name = *thread_name(machine, tid);

	return name ? name : "";
}

static void end_thread(struct machine *machine, struct process *process)
{
	if (--process->thread_count)
		return;

	struct process **oldest = &machine->ended[machine->end_count++ % REMEMBERED_ENDS];

	if (*oldest && (*oldest)->thread_count <= 0)
		retire(*oldest);
	*oldest = process;
}

/* A kernel from before 3.16 does not tell an exec from a change of name. */
static void name_process(const struct machine *machine, struct process *process, const char *name,
			 bool is_exec)
{
	process->latest_name = name;
	process->has_execed |= is_exec;
	if (is_exec || !process->name[0] || !machine->recording.attrs.items[0].fields.comm_exec)
		process->name = name;
}

/* A runtime that perf found running may have renamed its main thread by then. */
static void note_program(struct process *process, const struct object *program)
{
	const struct runtime *runtime = find_runtime(program->path);

	process->program = program;
	if (!process->has_execed && runtime && is_main_thread_name(runtime, process->name))
		process->name = lbasename(program->path);
}

static bool note_task(struct machine *machine, const struct event *event)
{
	struct task_event task;

	if (!parse_task(event, &task))
		return false;

	struct process *process = machine_process(machine, task.pid);

	if (task.is_fork || task.is_exec) {
		retire(process);
		process = start_process(machine, task.pid, process->generation + 1, event->time,
					task.is_fork ? machine_process(machine, task.parent_pid)
						     : NULL);
	}
	if (event->type == PERF_RECORD_COMM) {
		const char *name = intern(&machine->names, task.name);

		*thread_name(machine, task.tid) = name;
		if (task.tid == task.pid)
			name_process(machine, process, name, task.is_exec);
	} else if (event->type == PERF_RECORD_FORK) {
		const char *name = machine_thread_name(machine, task.parent_tid);

		if (name[0] && !(event->misc & PERF_RECORD_MISC_FORK_EXEC))
			*thread_name(machine, task.tid) = name;
		process->thread_count += task.tid != task.pid;
		if (task.tid == task.pid && task.parent_pid != task.pid && !task.is_fork)
			process->earlier_parent = task.parent_pid;
	} else {
		end_thread(machine, process);
	}
	return true;
}

static bool note_mapping(struct machine *machine, const struct event *event)
{
	struct mapping_event reported;

	if (!parse_mapping(event, &reported))
		return false;
	if (!reported.is_user || !reported.is_executable ||
	    (machine->prescan.injected_image && (reported.flags & INJECTED_MAP_FLAG)) ||
	    reported.start == reported.end)
		return true;

	struct process *process = machine_process(machine, reported.pid);
	const struct mapping *before = mapping_at(process, reported.start);
	struct mapping *mapping = xmalloc(sizeof(*mapping));

	*mapping = (struct mapping){
		.object = object_for(machine, &reported),
		.bias = reported.start - reported.offset,
		.time = event->time,
		.is_shared = reported.is_shared,
	};
	if (!process->program && mapping->object->kind == OBJECT_ELF)
		note_program(process, mapping->object);
	if (!process->runtime && mapping->object->runtime) {
		process->runtime = mapping->object->runtime;
		process->runtime_file = mapping->object;
	}
	/* An mprotect() is reported like a new mapping. */
	if (before && before->object == mapping->object && before->bias == mapping->bias)
		mapping->time = before->time;
	must(!jd_range_map_set(&process->mappings, reported.start, reported.end, mapping));
	return true;
}

void machine_locate(struct machine *machine, struct process *process, uint64_t address,
		    uint64_t time, struct location *location)
{
	code_space_locate(process, &machine->sources, address, time, location);
	if (location->blob && location->blob->id == JD_NONE) {
		location->blob->id = machine->blobs.count;
		*PUSH(machine->blobs) = location->blob;
	}
}

/* Puts a callchain whose user part came later together again. */
static void join_deferred_chain(struct machine *machine, struct sample *sample)
{
	size_t count = sample->chain.size / sizeof(uint64_t);

	if (count < 2 || word_at(sample->chain, count - 2) != CONTEXT_USER_DEFERRED)
		return;

	struct jd_span user = deferred_chain(&machine->prescan, word_at(sample->chain, count - 1));

	machine->chain.size = 0;
	jd_put(&machine->chain, sample->chain.data, (count - 2) * sizeof(uint64_t));
	jd_put_u64(&machine->chain, PERF_CONTEXT_USER);
	jd_put(&machine->chain, user.data, user.size);
	must(!machine->chain.failed);
	sample->chain = jd_buffer_span(&machine->chain);
	sample->was_deferred = true;
}

static bool take_sample(struct machine *machine, const struct sink *sink, const struct event *event)
{
	struct statistics *statistics = &machine->statistics;
	struct location location = { 0 };
	struct sample sample;

	if (!parse_sample(&machine->recording, event, &sample))
		return false;

	join_deferred_chain(machine, &sample);

	struct process *process = machine_process(machine, sample.pid);

	if (cpu_mode(event) == PERF_RECORD_MISC_USER)
		machine_locate(machine, process, sample.address, event->time, &location);
	statistics->samples++;
	statistics->places[location.place]++;
	statistics->doubts[location.doubt]++;
	statistics->late += location.is_late;
	process->has_jit_samples |= is_jit(location.place);

	bool good = sink->sample(sink->context, &sample, process, &location);

	/* A native file is opened only when the sink asks for a name in it. */
	statistics->doubts[DOUBT_NATIVE_FILE] +=
		location.place == PLACE_NATIVE && location.mapping->object->is_doubtful;
	return good;
}

static bool take_event(void *context, const struct event *event)
{
	struct machine *machine = context;
	const struct sink *sink = machine->sink;

	if (event->type == PERF_RECORD_SAMPLE)
		return take_sample(machine, sink, event);
	if (is_mapping_event(event) && !note_mapping(machine, event))
		return false;
	if (is_task_event(event) && !note_task(machine, event))
		return false;
	return !sink->event || sink->event(sink->context, event);
}

bool machine_run(struct machine *machine, const struct sink *sink)
{
	machine->sink = sink;
	return recording_replay(&machine->recording, take_event, machine);
}
