/*
 * dl_iterate_phdr() without the loader's lock. If another thread holds that lock at a fork(), glibc
 * leaves it held for good in the child.
 */
#ifndef JD_PROFILER_LIVE_MAPPED_LIBRARIES_H
#define JD_PROFILER_LIVE_MAPPED_LIBRARIES_H

#include "base/base.h"

#include <link.h>

/*
 * The program headers are a copy, and dlpi_adds and dlpi_subs are 0. Nothing keeps a library mapped
 * during its visit.
 */
int jd_iterate_mapped_libraries(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

#endif
