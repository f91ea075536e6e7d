/* Loads the profiler as a plug-in would, and closes it with a scope open and the sampler running.
 */
#include <dlfcn.h>
#include <err.h>
#include <time.h>

__attribute__((noinline)) static void after_dlclose(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: profile_host LIBRARY");

	void *library = dlopen(argv[1], RTLD_NOW);
	void (*begin)(const char *) = library ? dlsym(library, "jitdump_profile_begin") : NULL;

	if (!begin)
		errx(1, "%s", dlerror());
	begin("plug-in");
	if (dlclose(library))
		errx(1, "%s", dlerror());
	after_dlclose();
	return 0;
}
