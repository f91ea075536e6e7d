/* Tells the guest program's frames from the runtime's, by each runtime's own rules. */
#ifndef RUNTIMES_ROLES_H
#define RUNTIMES_ROLES_H

#include "runtimes/runtimes.h"

/* runtime is the process's, and may be NULL. */
enum jd_role role_of_jit_code(const struct runtime *runtime, const struct jd_function *function);
enum jd_role role_of_thread(const struct runtime *runtime, const char *name);

/* runtime is that of the function's file, and may be NULL. */
enum jd_role role_of_native_code(const struct runtime *runtime, const char *name);

/* names is as in `struct roles`. */
bool is_idle_stack(const char *names);

#endif
