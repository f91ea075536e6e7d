#include "profiler/live/libraries.h"

#include "analysis/symbols/object.h"
#include "base/host.h"
#include "base/set.h"
#include "profiler/live/index.h"
#include "profiler/live/mapped_libraries.h"
#include "profiler/live/thread.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <sys/single_threaded.h>

#define MAPS_INTERVAL_NS 200000000

struct refresh {
	struct jd_set loaded; /* of regions */
	bool is_first, is_unchanged;
	int error;
};

/* Walks hand these out, so they are never freed. */
static struct jd_strings paths;
static unsigned long long known_changes;
static uint64_t last_look;
/* Then no library is sure to stay mapped, and so none is read in place. */
static bool avoids_loader;

/* The first is gone once the main thread has ended, and an emulator fakes only the first. */
static bool find_program(char *path)
{
	return realpath("/proc/self/exe", path) || realpath("/proc/thread-self/exe", path);
}

static const char *path_of(const struct dl_phdr_info *info, uint64_t start)
{
	char resolved[PATH_MAX];
	const char *path = info->dlpi_name ? info->dlpi_name : "";
	uint64_t vdso = getauxval(AT_SYSINFO_EHDR);

	if (vdso && start - vdso < (uint64_t)getpagesize())
		path = JD_VDSO_NAME;
	else if (path[0] != '/' &&
		 (path[0] ? realpath(path, resolved) != NULL : find_program(resolved)))
		path = resolved;

	uint32_t id = jd_strings_add(&paths, path, strlen(path));

	return id == JD_NONE ? NULL : jd_string(&paths, id);
}

static struct jd_span loaded_bytes(const void *library, uint64_t address)
{
	const struct dl_phdr_info *info = library;

	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) &&
		    address - segment->p_vaddr < segment->p_filesz)
			return (struct jd_span){ (const uint8_t *)(info->dlpi_addr + address),
						 segment->p_vaddr + segment->p_filesz - address };
	}
	return (struct jd_span){ 0 };
}

/* From memory where possible: the file may have been deleted or replaced. */
static struct jd_unwind_table *summarise(const struct dl_phdr_info *info, const char *path,
					 int *error)
{
	struct jd_frame_section section = { 0 };
	struct jd_unwind_table *table;

	for (size_t i = 0; !avoids_loader && i < info->dlpi_phnum; i++) {
		if (info->dlpi_phdr[i].p_type != PT_GNU_EH_FRAME ||
		    !jd_find_eh_frame(loaded_bytes, info, info->dlpi_phdr[i].p_vaddr, &section))
			continue;
		table = jd_summarise_sections(JD_HOST_ARCH, &section, 1, NULL);
		*error = table ? *error : -ENOMEM;
		return table;
	}

	struct jd_object *object = jd_object_open(path);

	if (!object)
		return NULL;
	table = jd_object_summarise(object, NULL, NULL);
	jd_object_close(object);
	return table;
}

static size_t copy_notes(const struct dl_phdr_info *info, uint8_t *notes)
{
	size_t size = 0;

	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		struct jd_span bytes = loaded_bytes(info, segment->p_vaddr);
		size_t part = jd_min(jd_min(bytes.size, segment->p_filesz), JD_MAX_NOTES - size);

		if (segment->p_type != PT_NOTE || !part)
			continue;
		if (!avoids_loader)
			memcpy(notes + size, bytes.data, part);
		else if (!jd_read_safely((uintptr_t)bytes.data, part, notes + size))
			continue;
		size += part;
	}
	return size;
}

static struct jd_range text_of(const struct dl_phdr_info *info)
{
	struct jd_range text = { .start = UINT64_MAX };

	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		text.start = jd_min(text.start, info->dlpi_addr + segment->p_vaddr);
		text.end = jd_max(text.end, info->dlpi_addr + segment->p_vaddr + segment->p_memsz);
	}
	return text;
}

static void distrust(uint64_t start, uint64_t end)
{
	const struct jd_range_map *map = jd_index_map(&jd_libraries);

	for (const struct jd_range *range = jd_range_map_next(map, start);
	     range && range->start < end; range = jd_range_map_next(map, range->end)) {
		struct jd_library *library = range->value;

		library->trusted_until = jd_min(library->trusted_until, last_look);
	}
}

static struct jd_region *find_or_add(const struct dl_phdr_info *info, struct jd_range text,
				     int *error)
{
	const struct jd_range *known = jd_range_map_find(jd_index_map(&jd_libraries), text.start);
	struct jd_library *library = known ? known->value : NULL;
	struct jd_library seen = {
		.region = { .base = info->dlpi_addr,
			    .name = path_of(info, text.start),
			    .references = 1 },
		.trusted_until = UINT64_MAX,
	};

	seen.notes_size = copy_notes(info, seen.notes);
	/* The path alone does not tell: it may be relative, or its file may have been rebuilt. */
	if (library && known->start == text.start && known->end == text.end &&
	    (seen.notes_size || library->region.name == seen.region.name) &&
	    library->notes_size == seen.notes_size &&
	    memcmp(library->notes, seen.notes, seen.notes_size) == 0)
		return &library->region;
	distrust(text.start, text.end);
	if (!seen.region.name || !(library = malloc(sizeof(*library))))
		return NULL;
	*library = seen;
	library->region.unwind = summarise(info, seen.region.name, error);

	struct jd_index_change change = { text.start, text.end, .region = &library->region };

	*error = jd_first_error(*error, jd_index_apply(&jd_libraries, &change));
	jd_region_release(&library->region);
	return &library->region;
}

static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
	struct refresh *refresh = context;
	struct jd_range text = text_of(info);

	(void)size;
	if (refresh->is_first) {
		refresh->is_first = false;
		refresh->is_unchanged = known_changes == info->dlpi_adds + info->dlpi_subs + 1;
		known_changes = info->dlpi_adds + info->dlpi_subs + 1;
	}
	if (refresh->is_unchanged || text.start >= text.end)
		return refresh->is_unchanged;

	struct jd_region *region = find_or_add(info, text, &refresh->error);

	if (!region || jd_set_add(&refresh->loaded, &region) == JD_NONE)
		refresh->error = -ENOMEM;
	return 0;
}

void jd_libraries_forked(void)
{
	avoids_loader |= !__libc_single_threaded;
}

int jd_refresh_libraries(bool may_wait)
{
	struct refresh refresh = { JD_SET(void *, void *), .is_first = !avoids_loader };
	const struct jd_range *range;
	uint64_t now = jd_clock_ns(CLOCK_MONOTONIC);

	if (!avoids_loader)
		dl_iterate_phdr(visit, &refresh);
	else if ((may_wait && now - last_look < MAPS_INTERVAL_NS) ||
		 jd_iterate_mapped_libraries(visit, &refresh))
		return 0;
	for (uint64_t at = 0; !refresh.is_unchanged &&
			      (range = jd_range_map_next(jd_index_map(&jd_libraries), at));) {
		at = range->end;
		if (jd_set_find(&refresh.loaded, &range->value) != JD_NONE)
			continue;
		distrust(range->start, range->end);
		jd_index_apply(&jd_libraries,
			       &(struct jd_index_change){ range->start, .end = range->end });
	}
	jd_set_deinit(&refresh.loaded);
	last_look = now;
	if (refresh.error)
		known_changes = 0;
	return refresh.error;
}
