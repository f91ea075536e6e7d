/* What the kernel lets perf do here. */
#ifndef RECORD_PERMISSIONS_H
#define RECORD_PERMISSIONS_H

#include "base/base.h"

/* perf is the program's path: it may have capabilities that we lack. */
bool may_sample_kernel(const char *perf);

/* After perf has failed. If no profiling at all is allowed, says why and what to set. */
void explain_refusal(void);

#endif
