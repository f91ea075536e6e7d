#include "commands/record/detect.h"

#include "commands/record/launch.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_SCRIPT_SIZE (256 * 1024)
/* Scripts that run scripts are followed this far, and no more than this many are read. */
#define MAX_DEPTH 3
#define MAX_SCRIPTS 32

struct search {
	struct found_runtimes *found;
	unsigned scripts_read;
};

/* What these tools run is in a file of the working folder. */
static const struct {
	const char *tool, *file;
} project_files[] = { { "npm", "package.json" },  { "yarn", "package.json" },
		      { "pnpm", "package.json" }, { "make", "Makefile" },
		      { "make", "makefile" },     { "just", "justfile" } };

char *read_script(const char *path)
{
	struct stat status;
	bool is_small = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
			status.st_size <= MAX_SCRIPT_SIZE;
	FILE *file = is_small ? fopen(path, "re") : NULL;

	if (!file)
		return NULL;

	char *text = xmalloc(status.st_size + 1);

	text[fread(text, 1, status.st_size, file)] = '\0';
	fclose(file);
	return text;
}

bool has_runtime(const struct found_runtimes *found, const struct runtime *runtime)
{
	FOR_EACH(known, found->list) {
		if (known->runtime == runtime)
			return true;
	}
	return false;
}

void add_runtime(struct found_runtimes *found, const struct runtime *runtime, const char *command)
{
	if (!has_runtime(found, runtime))
		*PUSH(found->list) = (struct found_runtime){ runtime, xstrdup(command) };
}

void found_runtimes_deinit(struct found_runtimes *found)
{
	FOR_EACH(known, found->list)
		free(known->command);
	free(found->list.items);
}

static bool search_text(struct search *search, const char *text, unsigned depth);

/* A script in a runtime's own language says no more than its first line does. */
static bool search_script(struct search *search, const char *path, bool may_lack_shebang,
			  unsigned depth)
{
	char *text =
		depth < MAX_DEPTH && search->scripts_read < MAX_SCRIPTS ? read_script(path) : NULL;
	bool has_shebang = text && !strncmp(text, "#!", 2), is_guest = false;

	if (has_shebang) {
		char *first_line = xstrndup(text + 2, strcspn(text + 2, "\n"));

		is_guest = search_text(search, first_line, MAX_DEPTH);
		free(first_line);
	}
	search->scripts_read += has_shebang || (text && may_lack_shebang);
	if (!is_guest && (has_shebang || (text && may_lack_shebang)))
		search_text(search, text, depth + 1);
	free(text);
	return is_guest;
}

static bool is_shell_file(const char *word)
{
	const char *extension = strrchr(word, '.');

	return extension && (!strcmp(extension, ".sh") || !strcmp(extension, ".bash"));
}

/* "$PYTHON" is its value, or else it is likely to become "python". The caller frees the result. */
static char *expand(const char *word)
{
	const char *value = word[0] == '$' && !strchr(word, '/') ? getenv(word + 1) : word;
	char *copy = xstrdup(value ? value : word + 1);

	for (char *c = copy; !value && *c; c++)
		*c = (char)tolower((uint8_t)*c);
	return copy;
}

/* Returns whether the word is a runtime, or a script that one runs. */
static bool search_word(struct search *search, const char *given, unsigned depth)
{
	char *word = expand(given);
	const struct runtime *runtime = find_runtime(word);
	/* A script's other words are too many to look for along PATH. */
	char *path = runtime || depth ? NULL : find_program(word);
	bool is_runtime = runtime;

	if (runtime)
		add_runtime(search->found, runtime, word);
	else
		is_runtime = search_script(search, path ? path : word, is_shell_file(word), depth);
	for (size_t i = 0; i < JD_COUNT(project_files); i++) {
		if (!depth && !strcmp(lbasename(word), project_files[i].tool))
			search_script(search, project_files[i].file, true, depth);
	}
	free(path);
	free(word);
	return is_runtime;
}

static bool search_text(struct search *search, const char *text, unsigned depth)
{
	static const char separators[] = " \t\r\n\"'`;&|()<>{}=,:@";
	bool has_runtime_word = false;

	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, *text == '#' ? "\n" : separators);
		char *word = xstrndup(text, length);

		has_runtime_word |=
			word[0] != '#' && search_word(search, word + (word[0] == '-'), depth);
		text += length;
		free(word);
	}
	return has_runtime_word;
}

static bool is_script(const char *command)
{
	char *path = find_program(command), *text = path ? read_script(path) : NULL;
	bool has_shebang = text && !strncmp(text, "#!", 2);

	free(text);
	free(path);
	return has_shebang;
}

/* What follows a runtime among the arguments is its own business. */
void detect_runtimes(char *const *command, struct found_runtimes *found)
{
	struct search search = { found, 0 };

	for (; *command && !search_word(&search, *command, 0); command++) {
		if (strpbrk(*command, " \t\n;"))
			search_text(&search, *command, 0);
	}

	const struct runtime *runtime = *command ? find_runtime(*command) : NULL;

	/* A build tool, such as npm or mvn, is a script that has a runtime of its own. */
	found->may_start_others = !*command || (runtime && !is_runtime_program(runtime, *command) &&
						is_script(*command));
}
