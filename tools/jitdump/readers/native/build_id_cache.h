/* perf's cache of files by build id, which `perf archive` packs and every perf command searches. */
#ifndef NATIVE_BUILD_ID_CACHE_H
#define NATIVE_BUILD_ID_CACHE_H

#include "base/base.h"

/* Files the image at this absolute path. A failure costs only `perf archive`, and is a warning. */
void build_id_cache_add(const char *path, struct jd_span build_id);

/* The path of the cached file, for the caller to free, or NULL. */
char *build_id_cache_find(struct jd_span build_id);

/* The value of section.key, for the caller to free, or NULL. */
char *perf_config_get(const char *section, const char *key);

#endif
