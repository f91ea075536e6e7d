/*
 * For JITs that write no dump but keep GDB's list of objects, as Numba does. A thread looks for
 * such lists in the recorded processes and their descendants, and keeps a dump of each up to date.
 */
#ifndef COMMANDS_RECORD_WATCHER_H
#define COMMANDS_RECORD_WATCHER_H

#include <stddef.h>
#include <sys/types.h>

struct watcher;

/* The dumps go in the folder. Signals that the thread must not take are to be blocked already. */
struct watcher *watcher_start(const pid_t *pids, size_t count, const char *folder);

/* watcher may be NULL. */
void watcher_stop(struct watcher *watcher);

#endif
