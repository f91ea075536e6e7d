/*
 * A lock that knows its holder from the very instruction that takes it. So a fork() or an exit() in
 * a signal handler can tell that it has interrupted the holder, and need not wait for itself.
 */
#ifndef JD_BASE_LOCK_H
#define JD_BASE_LOCK_H

#include "base/base.h"

#include <stdatomic.h>

/* Zeroed is free. */
struct jd_lock {
	_Atomic uint32_t word;
};

/* False, at once, if this thread holds it already. It may change errno. */
bool jd_lock_take(struct jd_lock *lock);
JD_COLD bool jd_lock_try(struct jd_lock *lock);
JD_COLD bool jd_lock_is_mine(const struct jd_lock *lock);
void jd_lock_release(struct jd_lock *lock);

/* In a forked child, whose thread held it under another id. */
JD_COLD void jd_lock_inherit(struct jd_lock *lock);

#endif
