/* The file in an image folder that stores the dumps and maps that the injection used. */
#ifndef REPLAY_CATALOG_H
#define REPLAY_CATALOG_H

#include "replay/machine.h"

#define CATALOG_NAME "catalog"

/* After the replay. unwound_attrs is as in struct machine. False has said why. */
bool write_catalog(const struct machine *machine, uint64_t unwound_attrs, const char *path);

/* Before the replay of an injected recording. Without its own catalog, that needs the dumps again.
 */
bool read_catalog(struct machine *machine, const char *recording_path);

#endif
