#include "commands/commands.h"
#include "jitdump.h"
#include "support/memory.h"
#include "support/messages.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", record_command, "profile a command with perf, and inject the result" },
	{ "inject", inject_command, "name the JIT code in a recording, for stock perf to read" },
	{ "report", report_command,
	  "say where the time went: by function, caller, line, thread or tier" },
	{ "diff", diff_command, "say which functions got slower or faster between two recordings" },
	{ "export", export_command,
	  "write a page to explore in a browser, or a file for another viewer" },
	{ "check", check_command, "find the faults in dumps and perf maps" },
	{ "annotate", annotate_command, "list a function's lines, IR ops and instructions" },
	{ "show", show_command, "print the records of a dump or a map" },
};

static void print_usage(FILE *stream)
{
	fputs("Usage: jitdump COMMAND [OPTIONS]\n\n"
	      "Makes JIT code visible to Linux perf.\n\n",
	      stream);
	for (size_t i = 0; i < JD_COUNT(commands); i++)
		fprintf(stream, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\nExample:\n"
	      "  jitdump record -- node app.js\n"
	      "  jitdump report\n"
	      "  jitdump export -o profile.html\n\n"
	      "`jitdump COMMAND --help` has the options; `jitdump --version` the version.\n",
	      stream);
}

static int run(int argc, char **argv)
{
	const char *name = argv[0];

	if (!strcmp(name, "help") && argc > 1)
		return run(2, (char *[]){ argv[1], "--help", NULL });
	if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(name, "--version")) {
		puts("jitdump " JITDUMP_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < JD_COUNT(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return commands[i].run(argc, argv);
	}
	return usage_error("", "there is no command \"%s\"", name);
}

int main(int argc, char **argv)
{
	xmalloc_set_program_name("jitdump");
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}

	int status = run(argc - 1, argv + 1);

	if (fflush(stdout) || ferror(stdout)) {
		if (errno != EPIPE)
			die("can't write to standard output: %m");
	}
	return status;
}
