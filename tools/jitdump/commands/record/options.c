#include "commands/record/options.h"

#include "support/messages.h"
#include "support/options.h"

const char record_help[] =
	"Usage: jitdump record [--wall] [--runtime NAME] [perf record options] -- COMMAND [ARGUMENT]...\n"
	"       jitdump record [--wall] [perf record options] -p PID [-- COMMAND]\n"
	"\n"
	"Profiles COMMAND with perf, names its JIT code, and prints the top five functions.\n"
	"The exit status is COMMAND's own. Ctrl-C and SIGTERM reach it, and still give a result.\n"
	"\n"
	"      --wall           also record the time that threads spend blocked\n"
	"      --runtime NAME   set the switches of just this runtime: node, deno, bun, java,\n"
	"                       python, ruby, php, dotnet, erlang, luajit, jsc, llvm, itt or none\n"
	"\n"
	"Files (-o NAME.data renames them all):\n"
	"  perf.data          the recording\n"
	"  perf.jit.data      the same with its JIT code named, for stock perf report too\n"
	"  perf.data.dumps/   the dumps of each run, which stay until you delete them\n"
	"\n"
	"A runtime that COMMAND names, in its arguments or its scripts, gets the switches that make\n"
	"it describe its code. They are printed, and your own settings win. Any other runtime that\n"
	"COMMAND may start gets those that are harmless. A JIT that links libjitdump gets JITDUMP\n"
	"with your own words, plus `dump` and, unless you give one, `dir=`.\n"
	"With -p, a JVM or a .NET process is told to write a dump for as long as it is recorded.\n"
	"Any other must be writing a dump or a perf map by itself.\n"
	"\n"
	"Examples:\n"
	"  jitdump record -- node app.js\n"
	"  jitdump record -F 4000 -o app.data -- mvn test\n"
	"  jitdump record --wall -- python server.py\n"
	"  JITDUMP=fast jitdump record -z -- ./my-jit\n"
	"  jitdump record -p 1234                until Ctrl-C, or until the process ends\n"
	"  jitdump record -p 1234 -- sleep 10    for ten seconds\n"
	"\n"
	"`perf record -h` lists the options.\n";

#define LETTERS_WITH_VALUE "cCDeFGjkmoprtu"
#define LETTERS_WITH_OPTIONAL_VALUE "ISz"

enum { SEVERAL_FILES = -1, RUNTIME = -2, CALL_GRAPH = -3, WALL = -4 };

/* Those that matter to us. An exact name comes before any longer one that starts with it. */
static const struct long_option {
	const char *name;
	bool has_value;
	int letter;
} long_options[] = {
	{ "help", false, 'h' },
	{ "output", true, 'o' },
	{ "pid", true, 'p' },
	{ "tid", true, 't' },
	{ "uid", true, 'u' },
	{ "cpu", true, 'C' },
	{ "all-cpus", false, 'a' },
	{ "timestamp", false, 0 },
	{ "timestamp-filename", false, SEVERAL_FILES },
	{ "switch-output", false, SEVERAL_FILES },
	{ "switch-output-event", true, SEVERAL_FILES },
	{ "call-graph", true, CALL_GRAPH },
	{ "clockid", true, 'k' },
	{ "off-cpu", false, 0 },
	{ "running-time", false, 0 },
	{ "runtime", true, RUNTIME },
	{ "wall", false, WALL },
	{ "event", true, 'e' },
	{ "freq", true, 'F' },
	{ "count", true, 'c' },
	{ "mmap-pages", true, 'm' },
	{ "compression-level", false, 'z' },
};

/* The others that have a value, which could be taken for the command. */
static const char others_with_value[] =
	" switch-max-files affinity branch-filter cgroup clang-opt clang-path control delay"
	" filter max-size mmap-flush num-thread-synthesize off-cpu-thresh"
	" proc-map-timeout realtime setup-filter synth vmlinux";

struct parser {
	char **next;
	const char *word;
	const char *runtime;
	bool is_ours; /* the option in hand is not for perf */
	struct record_options *options;
};

static int apply(struct parser *parser, int letter, const char *value)
{
	struct record_options *options = parser->options;

	if (letter == SEVERAL_FILES)
		return usage_error("record",
				   "%s renames the recording: use it with perf record, "
				   "and run jitdump inject on each file",
				   parser->word);
	if (letter == RUNTIME)
		parser->runtime = value;
	parser->is_ours = letter == RUNTIME || letter == WALL;
	options->wall |= letter == WALL;
	options->names_rate |= letter == 'F' || letter == 'c';
	options->names_event |= letter == 'e';
	options->names_other_event |= letter == 'e' && value && !strstr(value, "-clock");
	options->names_buffer |= letter == 'm';
	options->names_compression |= letter == 'z';
	if (letter == 'p')
		options->pids = value;
	if (letter == 'o' && value)
		options->recording = value;
	options->names_processes |= letter == 'p' || letter == 't';
	options->names_machine |= letter == 'a' || letter == 'C' || letter == 'u';
	options->names_clock |= letter == 'k';
	options->names_call_graph |= letter == CALL_GRAPH;
	options->wants_help |= letter == 'h';
	return 0;
}

static int apply_with_next_word(struct parser *parser, int letter)
{
	if (!*parser->next || strcmp(*parser->next, "--") == 0)
		return usage_error("record", "%s needs a value", parser->word);
	return apply(parser, letter, *parser->next++);
}

/* perf accepts the start of a name, and itself refuses one that is ambiguous. */
static int parse_long(struct parser *parser)
{
	const char *name = parser->word + 2, *end = strchrnul(name, '=');

	for (size_t i = 0; i < JD_COUNT(long_options); i++) {
		const struct long_option *option = &long_options[i];

		if (strncmp(option->name, name, end - name) != 0)
			continue;
		if (option->has_value && !*end)
			return apply_with_next_word(parser, option->letter);
		return apply(parser, option->letter, *end ? end + 1 : NULL);
	}

	char *start = xasprintf(" %s", name);
	bool has_value = strstr(others_with_value, start);

	free(start);
	return has_value ? apply_with_next_word(parser, 0) : 0;
}

static int parse_letters(struct parser *parser)
{
	for (const char *letter = parser->word + 1; *letter; letter++) {
		if (strchr(LETTERS_WITH_OPTIONAL_VALUE, *letter))
			return apply(parser, *letter, NULL);
		if (strchr(LETTERS_WITH_VALUE, *letter))
			return letter[1] ? apply(parser, *letter, letter + 1)
					 : apply_with_next_word(parser, *letter);
		apply(parser, (unsigned char)*letter, NULL);
	}
	return 0;
}

static int parse_option(struct parser *parser)
{
	struct record_options *options = parser->options;
	char **first = parser->next++;

	parser->word = *first;
	parser->is_ours = false;

	int status = parser->word[1] == '-' ? parse_long(parser) : parse_letters(parser);

	while (!parser->is_ours && first < parser->next)
		options->perf_options[options->perf_option_count++] = *first++;
	return status;
}

static int choose_runtime(struct record_options *options, const char *name)
{
	bool profiles_command = options->command && !options->names_processes;

	if (!name)
		find_targets(options->pids, &options->targets, &options->runtimes);
	if (!name && profiles_command)
		detect_runtimes(options->command, &options->runtimes);
	options->leaves_runtimes_alone = name && strcmp(name, "none") == 0;
	if (!name || options->leaves_runtimes_alone)
		return 0;

	const struct runtime *runtime = find_runtime(name);

	if (!runtime)
		return usage_error("record", "--runtime does not know '%s'", name);
	if (!profiles_command)
		return usage_error("record", "--runtime cannot change a running process: %s",
				   runtime->advice);
	add_runtime(&options->runtimes, runtime, options->command[0]);
	return 0;
}

int parse_record_options(int argc, char **argv, struct record_options *options)
{
	struct parser parser = { .next = argv + 1, .options = options };

	*options = (struct record_options){ argv + 1, .recording = DEFAULT_RECORDING };
	while (*parser.next && **parser.next == '-' && strcmp(*parser.next, "--") != 0) {
		int status = parse_option(&parser);

		if (status || options->wants_help)
			return status;
	}
	if (*parser.next && strcmp(*parser.next, "--") == 0)
		parser.next++;
	if (parser.next < argv + argc)
		options->command = parser.next;
	if (!options->command && !options->names_processes && !options->names_machine)
		return usage_error("record", "nothing to profile: give a command, or -p PID");
	if (!options->recording[0] || strcmp(options->recording, "-") == 0)
		return usage_error("record", "-o needs a file's name; for a pipe, use: "
					     "perf record -k mono -o - ... | jitdump inject -i -");
	if (options->wall && options->names_other_event)
		return usage_error(
			"record",
			"--wall adds waits to time on the CPU, so its event must be cpu-clock or task-clock");
	return choose_runtime(options, parser.runtime);
}

char *injected_path(const char *recording)
{
	size_t stem = strlen(recording), suffix = strlen(".data");

	if (stem >= suffix && strcmp(recording + stem - suffix, ".data") == 0)
		stem -= suffix;
	return xasprintf("%.*s.jit.data", (int)stem, recording);
}
