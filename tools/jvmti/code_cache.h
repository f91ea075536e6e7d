/*
 * What has been recorded of the JVM's code cache. An unload event gives no size, and may arrive
 * after a stub has taken the memory, so the agent keeps each blob's range and owner.
 *
 * Every function is thread-safe, and none calls the JVM.
 */
#ifndef AGENT_CODE_CACHE_H
#define AGENT_CODE_CACHE_H

#include <jitdump.h>
#include <stdbool.h>

/* Consumes tables, which may be NULL. */
void code_cache_add(struct jitdump_builder *tables, const struct jitdump_code *code);

/* Records only the parts of code that have no name yet, and with its tables only if that is all. */
void code_cache_fill_gaps(struct jitdump_builder *tables, const struct jitdump_code *code);

bool code_cache_holds(const void *address, uintptr_t owner);
void code_cache_remove(const void *address, uintptr_t owner);

/* Forgets every range, as the library does while it is off. */
void code_cache_forget(void);

/* Waits for a record in progress and allows no more, so that the process's exit cuts none. */
void code_cache_close(void);

#endif
