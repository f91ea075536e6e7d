/* perf's settings, read from its files: running `perf config` would cost more than an injection. */
#ifndef NATIVE_PERF_CONFIG_H
#define NATIVE_PERF_CONFIG_H

/* The value of section.key, for the caller to free, or NULL. */
char *perf_config_get(const char *section, const char *key);

#endif
