#include "support/options.h"

#include "support/messages.h"

#include <ctype.h>
#include <getopt.h>
#include <regex.h>
#include <unistd.h>

#define MAX_OPTIONS 32
/* getopt_long() gives this, plus its row's index, for an option's long form. */
#define FIRST_ROW 256

const char *take_flag(char *value, void *target)
{
	(void)value;
	*(bool *)target = true;
	return NULL;
}

const char *take_text(char *value, void *target)
{
	*(const char **)target = value;
	return NULL;
}

const char *take_list(char *value, void *target)
{
	while (value)
		*PUSH(*(word_list *)target) = strsep(&value, ",");
	return NULL;
}

const char *take_search_path(char *value, void *target)
{
	if (access(value, X_OK))
		warning("--search %s: %m", value);
	*PUSH(*(word_list *)target) = value;
	return NULL;
}

const char *take_regex(char *value, void *target)
{
	regex_t regex;

	if (regcomp(&regex, value, REG_EXTENDED | REG_NOSUB))
		return "a regular expression, as for grep -E";
	regfree(&regex);
	return take_text(value, target);
}

const char *take_share(char *value, void *target)
{
	char *end;
	double share = *(double *)target = strtod(value, &end) / 100;

	return end > value && (!*end || !strcmp(end, "%")) && share >= 0 && share <= 1
		       ? NULL
		       : "a percentage from 0 to 100";
}

const char *take_count(char *value, void *target)
{
	char *end;

	*(int64_t *)target = strtoll(value, &end, 10);
	return isdigit((unsigned char)value[0]) && !*end ? NULL : "a number of rows";
}

static int print_help(const struct usage *usage)
{
	printf("%s\n", usage->introduction);
	for (const struct option_row *row = usage->rows; row->name; row++) {
		char *form = xasprintf("%s %s", row->name, row->value ? row->value : "");

		if (row->letter)
			printf("  -%c,", row->letter);
		printf("%s --%-16s %s\n", row->letter ? "" : "     ", form, row->help);
		free(form);
	}
	printf("\nExamples:\n%s", usage->examples);
	return EXIT_SUCCESS;
}

static int take_option(int option, char **argv, const struct usage *usage)
{
	for (const struct option_row *row = usage->rows; row->name; row++) {
		if (option != row->letter && option != FIRST_ROW + (row - usage->rows))
			continue;

		const char *wanted = row->take(optarg, row->target);

		return wanted ? usage_error(argv[0], "--%s takes %s, not \"%s\"", row->name, wanted,
					    optarg)
			      : -1;
	}
	if (option == 'h')
		return print_help(usage);
	if (option == ':')
		return usage_error(argv[0], "%s needs a value", argv[optind - 1]);
	if (optopt > 0 && optopt < FIRST_ROW)
		return usage_error(argv[0], "there is no option -%c", optopt);
	return usage_error(argv[0], "there is no option %s", argv[optind - 1]);
}

int parse_options(int argc, char **argv, const struct usage *usage)
{
	struct option names[MAX_OPTIONS] = { { "help", no_argument, NULL, 'h' } };
	char letters[2 * MAX_OPTIONS] = ":h", *end = strchr(letters, '\0');
	int option, status = -1;

	for (int i = 0; usage->rows[i].name; i++) {
		const struct option_row *row = &usage->rows[i];

		names[i + 1] =
			(struct option){ row->name, row->value ? required_argument : no_argument,
					 NULL, FIRST_ROW + i };
		if (row->letter)
			end += snprintf(end, sizeof("x:"), row->value ? "%c:" : "%c", row->letter);
	}
	while (status < 0 && (option = getopt_long(argc, argv, letters, names, NULL)) != -1)
		status = take_option(option, argv, usage);
	if (status < 0 && optind < argc && usage->no_operands)
		return usage_error(argv[0], "unexpected \"%s\"; %s", argv[optind],
				   usage->no_operands);
	return status;
}
