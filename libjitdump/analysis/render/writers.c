#include "analysis/render/writers.h"

#include <strings.h>

static const struct jd_format formats[] = {
	{ "gecko", { ".json" }, jd_write_gecko, .needs_timeline = true, .needs_lines = true },
	{ "pprof",
	  { ".pb.gz", ".pprof", ".prof" },
	  jd_write_pprof,
	  .needs_lines = true,
	  .is_binary = true },
	{ "folded", { ".folded", ".collapsed", ".txt" }, .write = jd_write_folded },
	{ "svg", { ".svg" }, .write = jd_write_svg },
};

const struct jd_format *jd_format_named(const char *name)
{
	for (size_t i = 0; i < JD_COUNT(formats); i++) {
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	}
	return NULL;
}

const char *jd_extension_of(const struct jd_format *format, const char *path)
{
	size_t length = strlen(path);

	for (const char *const *ending = format->extensions; *ending; ending++) {
		if (length >= strlen(*ending) &&
		    !strcasecmp(path + length - strlen(*ending), *ending))
			return path + length - strlen(*ending);
	}
	return NULL;
}

const struct jd_format *jd_format_of_path(const char *path)
{
	for (size_t i = 0; i < JD_COUNT(formats); i++) {
		if (jd_extension_of(&formats[i], path))
			return &formats[i];
	}
	return NULL;
}
