#include "commands/commands.h"
#include "commands/inject/inject.h"
#include "commands/record/dump_folder.h"
#include "commands/record/options.h"
#include "commands/record/perf_arguments.h"
#include "commands/record/session.h"
#include "commands/record/switches.h"
#include "commands/record/watcher.h"
#include "commands/report/report.h"
#include "readers/perfdata/injected.h"
#include "replay/catalog.h"
#include "support/messages.h"

#include <sys/stat.h>
#include <unistd.h>

static struct watcher *watch_for_objects(const struct record_options *options, pid_t command,
					 const char *folder)
{
	ARRAY(pid_t) pids = { 0 };

	for (char *next = (char *)options->pids; next && *next;
	     next += strcspn(next, ","), next += *next == ',')
		*PUSH(pids) = (pid_t)strtol(next, NULL, 10);
	if (command && !options->names_processes)
		*PUSH(pids) = command;

	struct watcher *watcher = options->leaves_runtimes_alone
					  ? NULL
					  : watcher_start(pids.items, pids.count, folder);

	free(pids.items);
	return watcher;
}

/* False if perf never began to record, and so the command never ran. */
static bool run_under_perf(struct session *session, char *perf_path, struct record_options *options,
			   struct dump_folder *dumps)
{
	struct launch command = { 0 }, perf = { 0 };

	if (options->command) {
		launch_add(&command, options->command);
		enable_dumps(&command, dumps->path);
		if (!options->names_processes && !options->leaves_runtimes_alone)
			switch_on(&options->runtimes, &command, dumps->path);
	}
	session_init(session);
	if (options->command)
		session_prepare_command(session, &command);
	attach(&options->targets, dumps->path);
	add_perf_arguments(&perf, perf_path, options, session->command.pid);

	bool started = session_start_perf(session, &perf, dumps->final_path);

	if (started) {
		struct watcher *watcher =
			watch_for_objects(options, session->command.pid, dumps->path);

		if (!options->command)
			notice("recording; press Ctrl-C to stop");
		session_run(session, options->names_processes);
		watcher_stop(watcher);
	}
	session_stop(session);
	detach(&options->targets);
	session_finish(session);
	launch_deinit(&perf);
	launch_deinit(&command);
	return started;
}

static void suggest_report(const char *recording, const char *injected)
{
	char *word = shell_word(recording), *injected_word = shell_word(injected);
	bool is_default = !strcmp(recording, DEFAULT_RECORDING);

	notice("next: jitdump report%s%s, or perf report -i %s", is_default ? "" : " -i ",
	       is_default ? "" : word, injected_word);
	free(injected_word);
	free(word);
}

/* The next run replaces the folder of images, and the user may have renamed the result by then. */
static void keep_catalog(const char *output, const struct dump_folder *dumps)
{
	char *catalog = xasprintf("%s" IMAGE_FOLDER_SUFFIX "/" CATALOG_NAME, output);
	char *kept = xasprintf("%s/" CATALOG_NAME, dumps->path);

	if (link(catalog, kept) != 0)
		verbose("%s: %m", kept);
	free(catalog);
	free(kept);
}

/* A recording of the whole machine names the dumps of processes that are not ours. */
static bool leaves_stray_files(const struct record_options *options, const struct runtime *runtime)
{
	const struct stray_files *files = runtime->stray_files;
	bool may_leave = files && !options->names_machine && !options->names_processes &&
			 (has_runtime(&options->runtimes, runtime) ||
			  (options->runtimes.may_start_others && !files->dump_pattern));

	for (char **argument = options->command; may_leave && files->unless_option && *argument;
	     argument++)
		may_leave =
			strncmp(*argument, files->unless_option, strlen(files->unless_option)) != 0;
	return may_leave;
}

static bool asks_for_logs(const struct record_options *options, const struct stray_files *files)
{
	struct launch command = { 0 };

	launch_add(&command, options->command);

	bool asks = first_mentioned(&command, files->log_options);

	launch_deinit(&command);
	return asks;
}

static bool present_recording(const struct record_options *options, const struct dump_folder *dumps)
{
	char *output = injected_path(options->recording);
	bool injected = inject(
		&(struct inject_options){ .input.path = options->recording, .output = output });

	if (injected)
		keep_catalog(output, dumps);
	for (size_t i = 0; runtimes[i]; i++) {
		if (leaves_stray_files(options, runtimes[i]))
			gather_stray_files(runtimes[i], dumps,
					   injected ? output : options->recording,
					   asks_for_logs(options, runtimes[i]->stray_files));
	}
	tell_of_earlier_runs(dumps, options->recording);
	if (injected) {
		print_top_five(output);
		suggest_report(options->recording, output);
	}
	free(output);
	return injected;
}

static bool is_new(const char *path, const struct stat *before)
{
	struct stat now;

	return stat(path, &now) == 0 && now.st_size &&
	       (now.st_ino != before->st_ino ||
		memcmp(&now.st_ctim, &before->st_ctim, sizeof(now.st_ctim)) != 0);
}

/* A failure of the command says more than one of ours, which has had its message. */
static int record(char *perf, struct record_options *options, struct dump_folder *dumps)
{
	struct session session;
	struct stat before = { 0 };

	stat(options->recording, &before);

	bool started = run_under_perf(&session, perf, options, dumps);
	bool succeeded = session.perf.status == 0;

	if (!succeeded)
		fail("perf record failed with status %d%s", session.perf.status,
		     !started && options->command ? "; the command was not run" : "");
	if (!started && !succeeded) {
		explain_refusal();
		return EXIT_FAILURE;
	}
	if (started && options->command && session.command.signal)
		notice("%s died of a signal: %s", options->command[0],
		       strsignal(session.command.signal));
	if (!started || !is_new(options->recording, &before)) {
		fail("perf left no recording in %s%s", options->recording,
		     !started && options->command ? "; the command was not run" : "");
		return started && session.command.status ? session.command.status : EXIT_FAILURE;
	}
	succeeded &= present_recording(options, dumps);
	if (session.command.status)
		return session.command.status;
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Before perf starts, so that a typing error does not displace the last recording. */
static int check_runnable(const char *name)
{
	char *path = find_program(name);
	int status = path ? 0 : cannot_run(name, errno);

	free(path);
	return status;
}

static int find_perf_and_record(struct record_options *options)
{
	char *perf = find_program("perf");
	struct dump_folder dumps;
	int status = EXIT_FAILURE;

	if (!perf) {
		fail("perf is not on PATH: install linux-perf (Debian), "
		     "linux-tools-$(uname -r) (Ubuntu) or perf (Fedora, Arch)");
	} else if (dump_folder_init(&dumps, options->recording)) {
		status = record(perf, options, &dumps);
		dump_folder_deinit(&dumps);
	}
	free(perf);
	return status;
}

int record_command(int argc, char **argv)
{
	struct record_options options;
	int status = parse_record_options(argc, argv, &options);

	if (options.wants_help) {
		fputs(record_help, stdout);
		return EXIT_SUCCESS;
	}
	if (!status && options.command)
		status = check_runnable(options.command[0]);
	if (!status)
		status = find_perf_and_record(&options);
	found_runtimes_deinit(&options.runtimes);
	free(options.targets.list.items);
	return status;
}
