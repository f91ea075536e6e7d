/* Each NAME_test.c defines add_tests(); main.c runs them, every test in its own process. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>

/* 1 in the build that runs under qemu-user, which leaves out what that cannot run. */
#ifndef EMULATED
#define EMULATED 0
#endif

void add_tests(TCase *tests);

/* Ends the running test as skipped. tests/run announces it, and in CI fails it. */
_Noreturn void skip_test(const char *reason);

#endif
