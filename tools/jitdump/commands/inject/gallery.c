#include "commands/inject/gallery.h"

#include "format/listing.h"
#include "readers/native/build_id_cache.h"
#include "readers/perfdata/features.h"
#include "replay/catalog.h"
#include "support/messages.h"
#include "support/staging.h"

#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

#define NO_TIER "JIT"
#define MAX_TIER_IN_NAME 64
#define LISTING_NAME "listing.ir"
/* perf 6.1 reads any path that starts like this as a text map. */
#define MAP_PREFIX "/tmp/perf-"

bool gallery_init(struct gallery *gallery, const char *output, bool lines_from_ops)
{
	const char *name = lbasename(output);
	char *given = name == output ? xstrdup(".") : xstrndup(output, name - output);
	char *parent = realpath(given, NULL);

	*gallery = (struct gallery){ .lines_from_ops = lines_from_ops };
	free(given);
	if (!parent)
		return fail("can't write %s: %m", output);

	char *path =
		xasprintf("%s/%s" IMAGE_FOLDER_SUFFIX, strcmp(parent, "/") ? parent : "", name);
	bool looks_like_map = !strncmp(path, MAP_PREFIX, strlen(MAP_PREFIX));

	gallery->folder = xasprintf("%s%s", looks_like_map ? "/." : "", path);
	gallery->listing_path = xasprintf("%s/" LISTING_NAME, path);
	free(parent);
	free(path);
	return true;
}

void gallery_deinit(struct gallery *gallery)
{
	FOR_EACH(image, gallery->images) {
		free((*image)->name);
		free((*image)->path);
		free((*image)->entries.items);
		free(*image);
	}
	FOR_EACH(exhibit, gallery->exhibits) {
		free((void *)(*exhibit)->entry.lines);
		free(*exhibit);
	}
	free(gallery->images.items);
	free(gallery->exhibits.items);
	free(gallery->of_blobs.items);
	free(gallery->folder);
	free(gallery->listing_path);
	jd_buffer_deinit(&gallery->listing);
	jd_strings_deinit(&gallery->tiers);
}

/* Tiers whose names come out alike share an image; their symbols still tell them apart. */
static struct image *image_of_tier(struct gallery *gallery, const char *tier)
{
	char *stem = xstrndup(tier[0] ? tier : NO_TIER, MAX_TIER_IN_NAME);

	/* samply takes a file named jitted-*.so for a single function. */
	if (!strncmp(stem, "jitted-", 7))
		stem[6] = '_';
	for (char *c = stem; *c; c++) {
		if (!isalnum((unsigned char)*c) && *c != '-' && *c != '+')
			*c = '_';
	}

	uint32_t id = must_id(jd_strings_add(&gallery->tiers, stem, strlen(stem)));

	if (id == gallery->images.count) {
		struct image *image = xcalloc(1, sizeof(*image));

		image->name = xasprintf("%s.so", stem);
		image->path = xasprintf("%s/%s", gallery->folder, image->name);
		*PUSH(gallery->images) = image;
	}
	free(stem);
	return gallery->images.items[id];
}

static struct exhibit *add_exhibit(struct gallery *gallery, const char *tier,
				   struct image_entry entry)
{
	struct image *image = image_of_tier(gallery, tier);
	struct exhibit *exhibit = xmalloc(sizeof(*exhibit));

	*exhibit = (struct exhibit){ entry, image };
	*PUSH(image->entries) = &exhibit->entry;
	return *PUSH(gallery->exhibits) = exhibit;
}

static void use_source_lines(const struct jd_code *code, struct image_entry *entry)
{
	struct image_line *lines = xcalloc(code->line_count + 1, sizeof(*lines));

	for (uint32_t i = 0; i < code->line_count; i++) {
		const struct jd_code_line *line = &code->lines[i];

		lines[i] = (struct image_line){ line->offset, line->line, line->column,
						line->file[0] ? line->file : JD_UNKNOWN_FILE };
	}
	entry->lines = lines;
	entry->line_count = code->line_count;
}

static void use_ops_as_lines(struct gallery *gallery, const struct jd_code *code,
			     struct image_entry *entry)
{
	struct image_line *lines = xcalloc(code->op_count, sizeof(*lines));

	jd_put_text(&gallery->listing, entry->symbol);
	jd_put_u8(&gallery->listing, '\n');
	gallery->listing_lines++;
	for (uint32_t i = 0; i < code->op_count; i++) {
		jd_put_listed_op(&gallery->listing, code->ops[i].text,
				 code->ops[i].bytecode_offset);
		lines[i] = (struct image_line){ code->ops[i].offset, ++gallery->listing_lines, 0,
						gallery->listing_path };
	}
	entry->lines = lines;
	entry->line_count = code->op_count;
}

const struct exhibit *exhibit_of_blob(struct gallery *gallery, const struct blob *blob)
{
	while (gallery->of_blobs.count <= blob->id)
		*PUSH(gallery->of_blobs) = NULL;
	if (gallery->of_blobs.items[blob->id])
		return gallery->of_blobs.items[blob->id];

	const struct jd_code *code = blob->code;
	struct image_entry entry = { blob->symbol, blob->bytes.data, .size = blob->bytes.size };

	if (!entry.size)
		entry = (struct image_entry){ blob->symbol,
					      .size = jd_min(code->size, MAX_CODELESS_ENTRY) };
	else if (gallery->lines_from_ops && code->op_count)
		use_ops_as_lines(gallery, code, &entry);
	else
		use_source_lines(code, &entry);
	return gallery->of_blobs.items[blob->id] = add_exhibit(gallery, code->function.tier, entry);
}

const struct exhibit *exhibit_of_stub(struct gallery *gallery, const char *tier, const char *symbol,
				      const struct image_line *line)
{
	struct image_entry entry = { symbol, .size = 1, .line_count = 1,
				     .lines = xmemdup(line, sizeof(*line), sizeof(*line)) };

	return add_exhibit(gallery, tier, entry);
}

static bool write_listing(struct gallery *gallery)
{
	FILE *file = fopen(stage_in_folder(gallery->staged_folder, LISTING_NAME), "we");

	must(!gallery->listing.failed);
	if (!file || fwrite(gallery->listing.data, gallery->listing.size, 1, file) != 1 ||
	    fclose(file))
		return fail("can't write %s: %m", gallery->listing_path);
	return true;
}

bool gallery_write(struct gallery *gallery, uint16_t elf_machine, struct recording *recording)
{
	if (!gallery->images.count && access(gallery->folder, F_OK))
		return true;
	gallery->staged_folder = stage_folder(gallery->folder);
	if (!gallery->staged_folder)
		return false;
	FOR_EACH(slot, gallery->images) {
		struct image *image = *slot;

		if (!image_write(stage_in_folder(gallery->staged_folder, image->name), elf_machine,
				 image->entries.items, image->entries.count, image->build_id))
			return false;
		add_build_id(recording, image->path,
			     (struct jd_span){ image->build_id, BUILD_ID_SIZE });
	}
	if (gallery->lines_from_ops && !gallery->listing_lines && gallery->images.count)
		warning("--lines ir: no sampled code has an op table, so source lines are kept");
	return !gallery->listing_lines || write_listing(gallery);
}

static bool is_ours(const char *name)
{
	return !fnmatch("*.so", name, 0) || !strcmp(name, LISTING_NAME) ||
	       !strcmp(name, CATALOG_NAME);
}

bool gallery_publish(struct gallery *gallery)
{
	if (!gallery->staged_folder)
		return true;
	if (!publish_folder(gallery->staged_folder, gallery->folder, is_ours))
		return false;
	if (!gallery->images.count)
		rmdir(gallery->folder);
	FOR_EACH(image, gallery->images)
		build_id_cache_add((*image)->path,
				   (struct jd_span){ (*image)->build_id, BUILD_ID_SIZE });
	return true;
}
