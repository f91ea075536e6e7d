/* Finds an option wherever a command may give it to its runtime. */
#include "commands/record/switches.h"

#include <ctype.h>
#include <unistd.h>

/* As a whole word, or as the start of a longer option such as --cpu-prof-dir. */
static bool holds(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++) {
		if ((at == text || !isalnum((uint8_t)at[-1])) &&
		    !isalnum((uint8_t)at[strlen(word)]))
			return true;
	}
	return false;
}

static bool file_holds(const char *path, const char *word)
{
	char *text = read_script(path);
	bool found = text && holds(text, word);

	free(text);
	return found;
}

static bool is_shell_script(const char *path)
{
	return file_holds(path, "#!") || strstr(path, ".sh");
}

static bool argument_mentions(const char *argument, const char *word)
{
	const char *options_file = strstr(argument, "VMOptionsFile=");

	if (argument[0] == '@' || options_file)
		return file_holds(options_file ? strchr(options_file, '=') + 1 : argument + 1,
				  word);
	return holds(argument, word) || (is_shell_script(argument) && file_holds(argument, word));
}

static bool mentions(const struct launch *command, const char *word)
{
	static const char *const project_files[] = { "package.json", ".mvn/jvm.config",
						     "gradle.properties" };
	const struct runtime *runtime = find_runtime(command->arguments.items[0]);
	char *program = find_program(command->arguments.items[0]);
	bool is_option = word[0] == '-' || isupper((uint8_t)word[0]);
	bool found = is_option && program && argument_mentions(program, word);

	free(program);
	FOR_EACH(argument, command->arguments)
		found = found ||
			argument_mentions(is_option ? *argument : lbasename(*argument), word);
	for (char **variable = environ; is_option && *variable; variable++)
		found = found || holds(*variable, word);
	for (size_t i = 0;
	     is_option && !(runtime && is_runtime_program(runtime, command->arguments.items[0])) &&
	     i < JD_COUNT(project_files);
	     i++)
		found = found || file_holds(project_files[i], word);
	return found;
}

const char *first_mentioned(const struct launch *command, const char *const *words)
{
	for (; words && *words; words++) {
		if (mentions(command, *words))
			return *words;
	}
	return NULL;
}
