#include "commands/record/perf_arguments.h"

#include "commands/record/session.h"
#include "replay/event_choice.h"
#include "support/messages.h"
#include "support/options.h"

#include <sys/resource.h>
#include <unistd.h>

/* In samples a second. They are odd, so as not to fall in step with a program's timers. */
#define RUNTIME_RATE "999"
#define STACK_DUMP_RATE "499"
#define LARGE_STACK_DUMP_RATE "251"
#define LARGE_STACK_DUMP 40000
/*
 * In KB, for each CPU. perf's own would hold only eight of the largest stack dumps. Switches come
 * in bursts, and each has a stack dump.
 */
enum { PERFS_BUFFER = 512, BUFFER = 4096, BUFFER_WITH_SWITCHES = 32768, ALL_BUFFERS = 131072 };

/* The one that needs most, or NULL if frame pointers do for all. */
static const struct runtime *runtime_with_stack_dumps(const struct record_options *options)
{
	const struct runtime *most = NULL;

	FOR_EACH(found, options->runtimes.list) {
		if (found->runtime->stack_dump_size > (most ? most->stack_dump_size : 0))
			most = found->runtime;
	}
	return most;
}

/*
 * What a process may lock is shared among the CPUs, and each buffer has a page of its own in front.
 * The kernel's allowance for perf is not counted on, since another recording may have used it up.
 */
static unsigned buffer_kb(unsigned size)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);

	uint64_t all =
		may_lock_any_memory() ? ALL_BUFFERS : jd_min(limit.rlim_cur / 1024, ALL_BUFFERS);
	uint64_t each = all / sysconf(_SC_NPROCESSORS_CONF), page = sysconf(_SC_PAGESIZE) / 1024;

	while (size > PERFS_BUFFER && size + page > each)
		size /= 2;
	return size;
}

static bool can_compress(char *perf)
{
	struct launch probe = { .is_silent = true };

	LAUNCH_ADD(&probe, perf, "record", "-z", "-o", "/dev/null", "--dry-run");

	bool can = launch_run(&probe);

	launch_deinit(&probe);
	return can;
}

/* perf stores the whole size for each sample, however little of it the stack uses. */
static void add_stack_dumps(struct launch *launch, char *perf, const struct record_options *options,
			    const struct runtime *runtime)
{
	*PUSH(launch->arguments) = xasprintf("--call-graph=dwarf,%u", runtime->stack_dump_size);
	notice("%s: recording with --call-graph dwarf,%u", runtime->name, runtime->stack_dump_size);
	if (!options->names_buffer)
		*PUSH(launch->arguments) =
			xasprintf("--mmap-pages=%uK",
				  buffer_kb(options->wall ? BUFFER_WITH_SWITCHES : BUFFER));
	if (options->names_compression)
		return;
	if (can_compress(perf))
		LAUNCH_ADD(launch, "-z");
	else
		warning("this perf can't compress, so the recording will be large");
}

static void add_waits(struct launch *launch, bool has_kernel)
{
	LAUNCH_ADD(launch, "--switch-events", "-e",
		   has_kernel ? "context-switches/period=1,name=" OFF_CPU_EVENT "/"
			      : "context-switches/period=1,name=" OFF_CPU_EVENT "/u");
	if (!has_kernel)
		notice("waits will be told by thread, with no stacks; those need root, CAP_PERFMON or kernel.perf_event_paranoid=1");
}

void add_perf_arguments(struct launch *launch, char *perf, const struct record_options *options,
			pid_t command)
{
	const struct runtime *runtime =
		options->names_call_graph ? NULL : runtime_with_stack_dumps(options);
	bool has_kernel = may_sample_kernel(perf);

	/* Without -o, perf writes to stdout if that is a pipe. BPF events cost a second at exit. */
	LAUNCH_ADD(launch, perf, "record", "-g", "--no-bpf-event", "-o", DEFAULT_RECORDING);
	if (!options->names_clock)
		LAUNCH_ADD(launch, "-k", "mono");
	if (runtime)
		add_stack_dumps(launch, perf, options, runtime);
	if (!options->names_rate && options->runtimes.list.count)
		LAUNCH_ADD(launch, "-F",
			   !runtime                                      ? RUNTIME_RATE
			   : runtime->stack_dump_size > LARGE_STACK_DUMP ? LARGE_STACK_DUMP_RATE
									 : STACK_DUMP_RATE);
	/* Some kernels refuse -g to an ordinary user unless it leaves out their part of the stack.
	 */
	if (!has_kernel)
		LAUNCH_ADD(launch, "--user-callchains");
	if (!options->names_processes && !options->names_machine)
		*PUSH(launch->arguments) = xasprintf("--pid=%d", command);
	if (options->wall && !options->names_event)
		LAUNCH_ADD(launch, "-e", has_kernel ? "cpu-clock" : "cpu-clock:u");
	for (int i = 0; i < options->perf_option_count; i++)
		LAUNCH_ADD(launch, options->perf_options[i]);
	if (options->wall)
		add_waits(launch, has_kernel);
}
