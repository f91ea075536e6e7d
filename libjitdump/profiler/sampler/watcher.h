/*
 * The sampler's two threads. The watcher looks for new threads and libraries. It has a table of
 * descriptors to itself, so it takes none of the host's numbers, and the host can't close its
 * files.
 *
 * A process exits on its last thread, which must have the host's descriptors. That is the keeper's
 * one job: it waits for the watcher, and the watcher ends when the host has no thread left.
 */
#ifndef JD_PROFILER_SAMPLER_WATCHER_H
#define JD_PROFILER_SAMPLER_WATCHER_H

/* The caller of both holds the profiler's lock. The timers run when the first returns. */
int jd_watcher_start(void);
void jd_watcher_stop(void);

void jd_watcher_forked(void);

#endif
