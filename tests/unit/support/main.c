#include "suite.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Only a guard against hangs: no test asserts a speed. */
#define TIMEOUT_SECONDS 120

void skip_test(const char *reason)
{
	printf("SKIP: %s: %s\n", tcase_name(), reason);
	fflush(stdout);
	_exit(0);
}

int main(void)
{
	Suite *suite = suite_create(program_invocation_short_name);
	TCase *tests = tcase_create(program_invocation_short_name);

	tcase_set_timeout(tests, TIMEOUT_SECONDS);
	add_tests(tests);
	suite_add_tcase(suite, tests);

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner) || !srunner_ntests_run(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
