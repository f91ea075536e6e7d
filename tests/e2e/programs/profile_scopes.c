/*
 * Follows its arguments: "+LABEL" begins a scope, "-" ends one, "exit" exits with status 7, and any
 * other word uses some CPU time under a label frame of that name.
 */
#include <jitdump_profiler.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void work(const char *name)
{
	struct jitdump_label label = { .struct_size = sizeof(label), .name = name };
	clock_t end = clock() + CLOCKS_PER_SEC / 10;

	jitdump_label_push(&label);
	while (clock() < end) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	}
	jitdump_label_pop(&label);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (argv[i][0] == '+')
			jitdump_profile_begin(argv[i] + 1);
		else if (!strcmp(argv[i], "-"))
			jitdump_profile_end();
		else if (!strcmp(argv[i], "exit"))
			exit(7);
		else
			work(argv[i]);
	}
	return 0;
}
