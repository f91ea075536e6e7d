/* The public structs start with their size, which is that of the caller's version of the header. */
#ifndef JD_BASE_VERSIONED_H
#define JD_BASE_VERSIONED_H

#include "base/base.h"

static inline bool jd_is_versioned(const void *given)
{
	return given && *(const size_t *)given >= sizeof(size_t);
}

/* With zeros for what the caller's lacks. False if it has no size. */
static inline bool jd_load_versioned(const void *given, size_t size, void *ours)
{
	if (!jd_is_versioned(given))
		return false;

	size_t given_size = *(const size_t *)given;

	if (given_size >= size) {
		memcpy(ours, given, size);
	} else {
		memset(ours, 0, size);
		memcpy(ours, given, given_size);
	}
	return true;
}

/* Into the caller's array, with zeros for what ours lacks. */
static inline void jd_store_versioned(void *array, size_t index, size_t stride, const void *ours,
				      size_t size)
{
	char *element = (char *)array + index * stride;

	if (stride == size) {
		memcpy(element, ours, size);
	} else {
		memset(element, 0, stride);
		memcpy(element, ours, jd_min(stride, size));
	}
}

#endif
