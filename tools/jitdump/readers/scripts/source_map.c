#include "readers/scripts/source_map.h"

#include <cjson/cJSON.h>
#include <ctype.h>

#define MAX_SEGMENTS (1u << 25)
#define MAX_SECTION_DEPTH 4
/* Between a name and its parameters may stand "=async function*". */
#define FURTHEST_NAME 32
/* Tools are off by a column now and then. More than one segment in this many is another script's.
 */
#define STRAY_SEGMENTS 50

#define DAMAGED "is damaged"

/* Where a part of an index map lies, in the script and in the map's lists. */
struct section {
	uint64_t line, column;
	size_t first_source, first_name;
};

struct jd_span source_map_url(struct jd_span script)
{
	static const char key[] = " sourceMappingURL=";
	const uint8_t *end = script.data + script.size;

	/* Only comments may follow it, so that one in a string is not taken. */
	while (end > script.data) {
		while (end > script.data && isspace(end[-1]))
			end--;

		const uint8_t *feed = memrchr(script.data, '\n', end - script.data),
			      *line = feed ? feed + 1 : script.data;
		const uint8_t *found = memmem(line, end - line, key, strlen(key));

		if (found && found - line >= 3 && found[-3] == '/' && strchr("/*", found[-2]) &&
		    strchr("#@", found[-1])) {
			const uint8_t *url = found + strlen(key);
			size_t size = 0;

			while (url + size < end && !isspace(url[size]) &&
			       !strchr("\"'`*", url[size]))
				size++;
			return (struct jd_span){ url,
						 url + size == end || found[-2] == '*' ? size : 0 };
		}
		if (end - line < 2 || memcmp(line, "//", 2) != 0)
			break;
		end = line;
	}
	return (struct jd_span){ 0 };
}

/* In place. */
static void decode_percents(char *text)
{
	char *out = text;

	for (; *text; text++) {
		bool is_escape =
			text[0] == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);

		*out++ = is_escape ? (char)strtoul((char[]){ text[1], text[2], 0 }, NULL, 16)
				   : *text;
		text += is_escape ? 2 : 0;
	}
	*out = '\0';
}

/* The originals need not exist, so realpath() won't do. */
static char *without_dots(char *path)
{
	struct jd_buffer plain = { 0 };

	for (char *rest = path, *part; (part = strsep(&rest, "/"));) {
		const uint8_t *slash = plain.size ? memrchr(plain.data, '/', plain.size) : NULL;

		if (!strcmp(part, ".."))
			plain.size = slash ? slash - plain.data : 0;
		else if (part[0] && strcmp(part, ".") != 0)
			jd_put_format(&plain, "/%s", part);
	}
	free(path);
	return (char *)string_of(&plain);
}

char *resolve_url(const char *folder, const char *url)
{
	bool is_file_url = !strncmp(url, "file://", strlen("file://"));
	char *path = xstrdup(is_file_url ? url + strlen("file://") : url);

	if (!is_file_url && url[strcspn(url, ":/")] == ':')
		return path;
	if (is_file_url)
		path[strcspn(path, "?#")] = '\0';
	decode_percents(path);

	char *whole = xasprintf("%s/%s", path[0] == '/' ? "" : folder, path);

	free(path);
	return without_dots(whole);
}

char *path_of_script(const char *name)
{
	return strncmp(name, "file://", strlen("file://")) ? xstrdup(name) : resolve_url("", name);
}

/* A number is base-64 digits of five bits each, the lowest first, and its lowest bit is its sign.
 */
static bool add_number(const char **text, int64_t *sum)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	int64_t value = 0;

	for (unsigned shift = 0; shift < 35; shift += 5) {
		const char *digit = **text ? strchr(digits, *(*text)++) : NULL;

		if (!digit)
			return false;
		value |= (int64_t)((digit - digits) & 31) << shift;
		if (!((digit - digits) & 32)) {
			*sum += value & 1 ? -(value >> 1) : value >> 1;
			return *sum >= 0 && *sum < INT32_MAX;
		}
	}
	return false;
}

static const char *add_segments(struct source_map *map, const char *text, struct section section)
{
	enum { COLUMN, SOURCE, OLD_LINE, OLD_COLUMN, NAME, FIELDS };
	int64_t sums[FIELDS] = { 0 };

	while (*text) {
		size_t count = 0;

		for (; *text && *text != ',' && *text != ';'; count++) {
			if (count == FIELDS || !add_number(&text, &sums[count]))
				return DAMAGED;
		}

		struct map_segment segment = {
			section.line << 32 | (uint32_t)(section.column + sums[COLUMN]),
			count > OLD_COLUMN ? section.first_source + sums[SOURCE] : JD_NONE,
			sums[OLD_LINE], sums[OLD_COLUMN],
			count > NAME ? section.first_name + sums[NAME] : JD_NONE
		};

		if (count == 2 || count == 3 ||
		    (count > OLD_COLUMN && segment.source >= map->sources.count) ||
		    (count > NAME && segment.name >= map->names.count))
			return DAMAGED;
		if (map->segments.count == MAX_SEGMENTS)
			return "has more than 33,554,432 segments, which is the limit";
		if (count)
			*PUSH(map->segments) = segment;
		if (*text == ';') {
			section.line++;
			section.column = sums[COLUMN] = 0;
		}
		text += *text != '\0';
	}
	return NULL;
}

static const cJSON *member(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *text_or(const cJSON *item, const char *other)
{
	return cJSON_IsString(item) ? item->valuestring : other;
}

static void add_sources(struct source_map *map, const cJSON *json, const char *folder)
{
	const char *root = text_or(member(json, "sourceRoot"), "");
	const cJSON *item, *contents = member(json, "sourcesContent"),
			   *content = contents ? contents->child : NULL;

	cJSON_ArrayForEach(item, member(json, "sources"))
	{
		const char *name = text_or(item, "");
		char *url = xasprintf("%s%s%s", root,
				      root[0] && root[strlen(root) - 1] != '/' ? "/" : "", name);

		const char *text = cJSON_GetStringValue(content);

		*PUSH(map->sources) = (struct map_source){ resolve_url(folder, url),
							   text ? xstrdup(text) : NULL };
		content = content ? content->next : NULL;
		free(url);
	}
	cJSON_ArrayForEach(item, member(json, "names")) * PUSH(map->names) =
		xstrdup(text_or(item, ""));
}

static const char *add_map(struct source_map *map, const cJSON *json, const char *folder,
			   struct section section, unsigned depth)
{
	const cJSON *part, *sections = member(json, "sections");

	if (!cJSON_IsObject(json) || depth > MAX_SECTION_DEPTH)
		return DAMAGED;
	cJSON_ArrayForEach(part, sections)
	{
		double line = cJSON_GetNumberValue(member(member(part, "offset"), "line")),
		       column = cJSON_GetNumberValue(member(member(part, "offset"), "column"));

		if (!(line >= 0 && line < INT32_MAX && column >= 0 && column < INT32_MAX))
			return DAMAGED;

		struct section inner = { section.line + (uint64_t)line,
					 .column = (line ? 0 : section.column) + (uint64_t)column };
		const char *problem = add_map(map, member(part, "map"), folder, inner, depth + 1);

		if (problem)
			return problem;
	}
	if (sections)
		return NULL;
	section.first_source = map->sources.count;
	section.first_name = map->names.count;
	add_sources(map, json, folder);
	return add_segments(map, text_or(member(json, "mappings"), "!"), section);
}

static void add_script(struct source_map *map, struct jd_span script)
{
	size_t at = script.size >= 3 && !memcmp(script.data, "\xef\xbb\xbf", 3) ? 3 : 0;

	*PUSH(map->line_starts) = 0;
	for (; at < script.size; at++) {
		uint8_t byte = script.data[at];

		if ((byte & 0xc0) != 0x80)
			jd_put_u8(&map->script, byte);
		if (byte >= 0xf0)
			jd_put_u8(&map->script, byte);
		if (byte == '\n')
			*PUSH(map->line_starts) = map->script.size;
	}
	*PUSH(map->line_starts) = map->script.size;
	must(!map->script.failed);
}

static struct jd_span line_of(const struct source_map *map, uint64_t line)
{
	if (line + 1 >= map->line_starts.count || !map->script.data)
		return (struct jd_span){ 0 };
	return (struct jd_span){ map->script.data + map->line_starts.items[line],
				 map->line_starts.items[line + 1] - map->line_starts.items[line] };
}

static bool is_word_byte(uint8_t byte)
{
	return isalnum(byte) || byte == '_' || byte == '$';
}

/* A segment begins where a token does: within its line, and not in the middle of a word. */
static bool fits_script(const struct source_map *map)
{
	size_t strays = 0;

	FOR_EACH(segment, map->segments) {
		struct jd_span line = line_of(map, segment->generated >> 32);
		uint32_t column = segment->generated;

		strays += column > line.size ||
			  (segment->name != JD_NONE && column && column < line.size &&
			   is_word_byte(line.data[column - 1]) && is_word_byte(line.data[column]));
	}
	return strays <= map->segments.count / STRAY_SEGMENTS;
}

const char *source_map_init(struct source_map *map, struct jd_span json, struct jd_span script,
			    const char *folder)
{
	/* A server may put this line in front, to keep browsers from running the map. */
	const uint8_t *feed = json.size > 3 && !memcmp(json.data, ")]}", 3)
				      ? memchr(json.data, '\n', json.size)
				      : NULL;
	size_t skipped = feed ? feed - json.data : 0;
	cJSON *root = json.size ? cJSON_ParseWithLength((const char *)json.data + skipped,
							json.size - skipped)
				: NULL;

	*map = (struct source_map){ 0 };

	const char *problem =
		root ? add_map(map, root, folder, (struct section){ 0 }, 0) : "is not JSON";

	cJSON_Delete(root);
	if (problem)
		return problem;
	for (size_t i = 1; i < map->segments.count; i++) {
		if (map->segments.items[i - 1].generated > map->segments.items[i].generated)
			qsort(map->segments.items, map->segments.count, sizeof(struct map_segment),
			      jd_compare_first_u64);
	}
	add_script(map, script);
	return fits_script(map) ? NULL : "is stale: it does not fit the script's text";
}

void source_map_deinit(struct source_map *map)
{
	FOR_EACH(source, map->sources) {
		free(source->path);
		free(source->text);
	}
	FOR_EACH(name, map->names)
		free(*name);
	free(map->segments.items);
	free(map->sources.items);
	free(map->names.items);
	free(map->line_starts.items);
	jd_buffer_deinit(&map->script);
}

/* The last one on the line that begins at or before the column, or NULL. */
static const struct map_segment *segment_at(const struct source_map *map, uint32_t line,
					    uint32_t column)
{
	uint64_t key = (uint64_t)(line - 1) << 32 | (column - 1);
	size_t end = line && column ? jd_count_up_to(map->segments.items, map->segments.count,
						     sizeof(struct map_segment), key)
				    : 0;

	return end && map->segments.items[end - 1].generated >> 32 == line - 1
		       ? &map->segments.items[end - 1]
		       : NULL;
}

bool find_original(const struct source_map *map, uint32_t line, uint32_t column,
		   struct original *original)
{
	const struct map_segment *segment = segment_at(map, line, column);

	if (!segment || segment->source == JD_NONE)
		return false;
	*original = (struct original){ map->sources.items[segment->source].path, segment->line + 1,
				       segment->column + 1 };
	return true;
}

/* terser gives a method's name to the segment after it, which then has the same origin. */
static const char *name_of_segment(const struct source_map *map, size_t index)
{
	const struct map_segment *segment = &map->segments.items[index], *next = segment + 1;

	if (segment->name == JD_NONE && index + 1 < map->segments.count &&
	    next->source == segment->source && next->line == segment->line &&
	    next->column == segment->column)
		segment = next;
	return segment->name != JD_NONE && map->names.items[segment->name][0]
		       ? map->names.items[segment->name]
		       : NULL;
}

const char *original_name(const struct source_map *map, uint32_t line, uint32_t column,
			  const char *name)
{
	const struct map_segment *segment = segment_at(map, line, column);
	struct jd_span text = line_of(map, line - 1);
	size_t length = strlen(name);

	for (size_t i = segment ? segment - map->segments.items + 1 : 0; i--;) {
		segment = &map->segments.items[i];

		size_t start = (uint32_t)segment->generated, end = start + length;

		if (segment->generated >> 32 != line - 1 || end + FURTHEST_NAME < column)
			break;
		if (end < text.size && end < column && !memcmp(text.data + start, name, length) &&
		    !is_word_byte(text.data[end]) && name_of_segment(map, i))
			return name_of_segment(map, i);
	}
	return NULL;
}
