#include "support/options.h"

#include "support/messages.h"

#include <unistd.h>

int take_input_option(int option, char **argv, const char *help, struct input_options *options)
{
	switch (option) {
	case 'i':
		options->path = optarg;
		return -1;
	case OPTION_SEARCH:
		if (access(optarg, X_OK))
			warning("--search %s: %m", optarg);
		*PUSH(options->search) = optarg;
		return -1;
	case 'f':
		options->force = true;
		return -1;
	case 'v':
		be_verbose = true;
		return -1;
	case 'h':
		fputs(help, stdout);
		return EXIT_SUCCESS;
	case ':':
		return usage_error(argv[0], "%s needs a value", argv[optind - 1]);
	default:
		if (optopt > 0 && optopt < OPTION_SEARCH)
			return usage_error(argv[0], "there is no option -%c", optopt);
		return usage_error(argv[0], "there is no option %s", argv[optind - 1]);
	}
}
