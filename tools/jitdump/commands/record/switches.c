#include "commands/record/switches.h"

#include "emitter/settings.h"
#include "support/messages.h"

#include <unistd.h>

#define PHP_INI_NAME ".php.ini"

struct setup {
	const struct runtime *runtime;
	struct launch *command;
	const char *folder;
	bool is_guess; /* nothing says that the runtime will run */
	char *adapter; /* NULL if there is none */
	char *program; /* the runtime itself, for probes; NULL if only a wrapper knows where */
};

static char *find_from_command(const char *relative)
{
	char *command = realpath("/proc/self/exe", NULL);

	if (!command)
		return NULL;

	char *path = xasprintf("%.*s%s", (int)(basename(command) - command), command, relative);
	char *real = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;

	free(path);
	free(command);
	return real;
}

/* A build tree has the default layout, whatever `make install` is told. */
char *find_adapter_file(const struct runtime *runtime)
{
	char *configured = xasprintf("%s/%s", runtime->adapter_folder, basename(runtime->adapter));
	char *path = find_from_command(configured);

	free(configured);
	return path ? path : find_from_command(runtime->adapter);
}

static char *find_adapter(const struct runtime *runtime, const struct launch *command)
{
	const char *conflict = first_mentioned(command, runtime->adapter_conflicts);

	if (conflict) {
		warning("%s can't have %s with %s, so it will tell only names", runtime->name,
			basename(runtime->adapter), conflict);
		return NULL;
	}

	const char *name = basename(runtime->adapter);
	char *path = find_adapter_file(runtime);

	if (!path)
		warning("%s is not in %s, seen from this command, so %s will tell less: "
			"build and install it",
			name, runtime->adapter_folder, runtime->name);
	return path;
}

/* A tool such as javac belongs to the runtime in its own folder. */
static char *find_runtime_program(const struct runtime *runtime, const char *command)
{
	if (is_runtime_program(runtime, command))
		return find_program(command);

	char *sibling = xasprintf("%.*s%s", (int)(basename(command) - command), command,
				  runtime->programs[0]);
	char *path = find_program(sibling);

	free(sibling);
	return path ? path : find_program(runtime->programs[0]);
}

static bool user_has_chosen(const struct launch *command, const struct runtime_switch *row)
{
	const char *own = row->variable ? getenv(row->variable) : NULL;

	if (row->route == ROUTE_VARIABLE)
		return own;
	if (!row->key)
		return false;
	FOR_EACH(argument, command->arguments) {
		if (strchr("-+", **argument) && strstr(*argument, row->key))
			return true;
	}
	return own && strstr(own, row->key);
}

static bool applies(const struct setup *setup, const struct runtime_switch *row)
{
	bool is_writable = access(".", W_OK) == 0;
	const char *conflict = first_mentioned(setup->command, row->unless);

	if (setup->is_guess &&
	    (!row->is_harmless || first_mentioned(setup->command, row->harmful_with)))
		return false;
	if (row->when == (setup->adapter ? WITHOUT_ADAPTER : WITH_ADAPTER) ||
	    (row->when == IN_READ_ONLY_FOLDER && is_writable) ||
	    (row->only_with && !first_mentioned(setup->command, row->only_with)))
		return false;
	if (row->when == IN_WRITABLE_FOLDER && !is_writable) {
		notice("%s: %s needs a working folder that it can write, so it is left out",
		       setup->runtime->name, row->text);
		return false;
	}
	if (conflict) {
		notice("%s: %s does not go with %s, so it is left out", setup->runtime->name,
		       row->route == ROUTE_VARIABLE ? row->variable : row->text, conflict);
		return false;
	}
	if (row->route == ROUTE_ARGUMENT &&
	    !is_runtime_program(setup->runtime, setup->command->arguments.items[0]))
		return false;
	return !user_has_chosen(setup->command, row);
}

/* The switch is tried without the user's options, which could start agents or open ports. */
static bool passes_probe(const struct setup *setup, const struct runtime_switch *row, char *text)
{
	struct launch probe = { .is_silent = true };

	if (!row->probe || !setup->program)
		return true;
	LAUNCH_ADD(&probe, setup->program);
	if (row->route == ROUTE_ARGUMENT)
		LAUNCH_ADD(&probe, text);
	else if (row->route == ROUTE_OPTIONS)
		launch_set(&probe, row->variable, text);
	launch_add(&probe, (char *const *)row->probe);

	bool passed = launch_run(&probe);

	if (!passed && row->route != ROUTE_PHP_INI)
		warning("%s does not accept %s, so it runs without", setup->program, text);
	launch_deinit(&probe);
	return passed;
}

static void prepend(struct launch *command, const struct runtime_switch *row, const char *text)
{
	const char *own = launch_get(command, row->variable);
	char *value;

	if (!own || !own[0])
		value = xstrdup(text);
	else if (row->route == ROUTE_LUA && own[0] == '@')
		value = xasprintf("%s dofile[=[%s]=]", text, own + 1);
	else
		value = xasprintf("%s%c%s", text, row->route == ROUTE_COMMAS ? ',' : ' ', own);
	launch_set(command, row->variable, value);
	free(value);
}

/* To PHP, an empty item is its usual folder, and an empty list is no folder. */
static void add_php_folder(const struct setup *setup, const char *variable)
{
	const char *own = getenv(variable);
	char *list = xasprintf("%s%s%s", own ? own : "", !own || own[0] ? ":" : "", setup->folder);

	launch_set(setup->command, variable, list);
	free(list);
}

static void add_php_line(const struct setup *setup, const char *variable, const char *line)
{
	if (strchr(setup->folder, ':')) {
		warning("PHP cannot read settings from %s, which has a colon: give it -d %s",
			setup->folder, line);
		return;
	}

	char *path = xasprintf("%s/" PHP_INI_NAME, setup->folder);
	FILE *file = fopen(path, "ae");

	if (!file || fprintf(file, "%s\n", line) < 0 || fclose(file) != 0)
		die("cannot write %s: %s", path, strerror(errno));
	free(path);
	add_php_folder(setup, variable);
	notice("%s: set %s", setup->runtime->name, line);
}

static void apply(const struct setup *setup, const struct runtime_switch *row, const char *text)
{
	switch (row->route) {
	case ROUTE_VARIABLE:
	case ROUTE_OPTIONS:
	case ROUTE_COMMAS:
	case ROUTE_LUA:
		prepend(setup->command, row, text);
		break;
	case ROUTE_PHP_INI:
		add_php_line(setup, row->variable, text);
		break;
	case ROUTE_ARGUMENT:
		launch_add_first(setup->command, text);
		notice("%s: added %s", setup->runtime->name, text);
		break;
	}
	if (row->effect)
		notice("%s: %s: %s", setup->runtime->name,
		       row->route == ROUTE_VARIABLE ? row->variable : text, row->effect);
}

/* Returns whether it set anything. */
static bool switch_one_on(struct found_runtime found, bool is_guess, struct launch *command,
			  const char *dump_folder)
{
	const struct runtime *runtime = found.runtime;
	struct setup setup = {
		.runtime = runtime,
		.command = command,
		.folder = dump_folder,
		.is_guess = is_guess,
		.adapter = runtime->adapter ? find_adapter(runtime, command) : NULL,
		.program = runtime->programs ? find_runtime_program(runtime, found.command) : NULL,
	};
	size_t first_new = command->variables.count;

	if (!is_guess && !runtime->switches && !first_mentioned(command, runtime->advised_options))
		notice("%s: to name its JIT code, %s", runtime->name, runtime->advice);
	for (const struct runtime_switch *row = runtime->switches; row && row->text; row++) {
		char *text = fill_in(row->text, setup.adapter ? setup.adapter : dump_folder);

		if (applies(&setup, row) && passes_probe(&setup, row, text))
			apply(&setup, row, text);
		free(text);
	}
	for (size_t i = first_new; i < command->variables.count; i++)
		notice("%s: set %s", runtime->name, command->variables.items[i]);
	free(setup.program);
	free(setup.adapter);
	return command->variables.count > first_new;
}

void switch_on(const struct found_runtimes *found, struct launch *command, const char *dump_folder)
{
	struct jd_buffer names = { 0 };

	FOR_EACH(known, found->list)
		switch_one_on(*known, false, command, dump_folder);
	be_silent = true;
	for (size_t i = 0; runtimes[i]; i++) {
		struct found_runtime guess = { runtimes[i], command->arguments.items[0] };

		if ((found->may_start_others || runtimes[i]->is_library) &&
		    !has_runtime(found, runtimes[i]) &&
		    switch_one_on(guess, true, command, dump_folder) && found->may_start_others)
			jd_put_format(&names, "%s%s", names.size ? ", " : "", runtimes[i]->name);
	}
	be_silent = false;
	if (names.size)
		notice("in case %s starts one, the harmless switches of %s are on; --runtime none leaves them off",
		       lbasename(command->arguments.items[0]), string_of(&names));
	jd_buffer_deinit(&names);
}

/* The library's own parser says so: a later word may cancel a `dir=`. */
static bool names_a_folder(const char *words)
{
	struct jd_settings settings;
	struct jd_word word, value;
	bool has_word = false;

	for (const char *rest = words; jd_next_word(&rest, &word);)
		has_word |= jd_word_value(word, "dir", &value);
	jd_settings_parse(words, &settings, &word);
	return has_word && (settings.dump || settings.map);
}

void enable_dumps(struct launch *command, const char *dump_folder)
{
	const char *given = getenv("JITDUMP");
	const char *own = given ? given : "";
	char *words = names_a_folder(own)
			      ? xasprintf("%s,dump", own)
			      : xasprintf("%s%sdump,dir=%s", own, own[0] ? "," : "", dump_folder);

	launch_set(command, "JITDUMP", words);
	/* The recording has every fork, so a child need not repeat what it inherits. */
	if (!getenv("JITDUMP_REPLAY"))
		launch_set(command, "JITDUMP_REPLAY", "0");
	free(words);
}
