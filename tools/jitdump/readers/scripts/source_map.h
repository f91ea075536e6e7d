/* From a place in a bundled or compiled script to the place that it was made from. */
#ifndef READERS_SCRIPTS_SOURCE_MAP_H
#define READERS_SCRIPTS_SOURCE_MAP_H

#include "support/memory.h"

#define MAX_SOURCE_MAP_SIZE (256 << 20)

/* Here lines and columns count from 0, and columns are UTF-16 units. */
struct map_segment {
	uint64_t generated; /* the line in the upper half, and the column in the lower */
	uint32_t source, line, column, name; /* JD_NONE for no source, and for no name */
};

struct map_source {
	char *path;
	char *text; /* NULL unless the map has it */
};

struct source_map {
	ARRAY(struct map_segment) segments; /* in order */
	ARRAY(struct map_source) sources;
	ARRAY(char *) names;
	struct jd_buffer script;     /* with a byte for each UTF-16 unit */
	ARRAY(uint32_t) line_starts; /* in it, and then its end */
};

/* Lines and columns count from 1. The strings are the map's. */
struct original {
	const char *file;
	uint32_t line, column;
};

/* The URL in a script's last sourceMappingURL comment; empty if it has none. */
struct jd_span source_map_url(struct jd_span script);

/*
 * Relative sources count from folder. Returns NULL, or what is wrong, to follow "the map". Release
 * the map whatever the result.
 */
const char *source_map_init(struct source_map *map, struct jd_span json, struct jd_span script,
			    const char *folder);
void source_map_deinit(struct source_map *map);

/* False where the map says nothing. */
bool find_original(const struct source_map *map, uint32_t line, uint32_t column,
		   struct original *original);

/* What the function with this name, whose parameters begin here, was called; NULL if unknown. */
const char *original_name(const struct source_map *map, uint32_t line, uint32_t column,
			  const char *name);

/* A path, or a file: URL made into one. Relative ones count from folder. The caller frees it. */
char *resolve_url(const char *folder, const char *url);

/* node names an ES module by its URL, and any other script by its path. The caller frees it. */
char *path_of_script(const char *name);

#endif
