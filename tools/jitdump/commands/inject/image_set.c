#include "commands/inject/image_set.h"

#include "format/symbol.h"
#include "readers/native/build_id_cache.h"
#include "readers/perfdata/features.h"
#include "readers/perfdata/injected.h"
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

bool image_set_init(struct image_set *image_set, const char *output, bool lines_from_ops)
{
	const char *name = lbasename(output);
	char *given = name == output ? xstrdup(".") : xstrndup(output, name - output);
	char *parent = realpath(given, NULL);

	*image_set = (struct image_set){ .lines_from_ops = lines_from_ops };
	free(given);
	if (!parent)
		return fail("can't write %s: %m", output);

	char *path =
		xasprintf("%s/%s" IMAGE_FOLDER_SUFFIX, strcmp(parent, "/") ? parent : "", name);
	bool looks_like_map = !strncmp(path, MAP_PREFIX, strlen(MAP_PREFIX));

	image_set->folder = xasprintf("%s%s", looks_like_map ? "/." : "", path);
	image_set->listing_path = xasprintf("%s/" LISTING_NAME, path);
	free(parent);
	free(path);
	return true;
}

void image_set_deinit(struct image_set *image_set)
{
	FOR_EACH(image, image_set->images) {
		free((*image)->name);
		free((*image)->path);
		free((*image)->entries.items);
		free(*image);
	}
	FOR_EACH(piece, image_set->pieces) {
		free((void *)(*piece)->entry.lines);
		free(*piece);
	}
	free(image_set->images.items);
	free(image_set->pieces.items);
	free(image_set->of_blobs.items);
	free(image_set->folder);
	free(image_set->listing_path);
	jd_buffer_deinit(&image_set->listing);
	jd_strings_deinit(&image_set->tiers);
}

/* Tiers whose names come out alike share an image; their symbols still tell them apart. */
static struct image *image_of_tier(struct image_set *image_set, const char *tier)
{
	char *stem = xstrndup(tier[0] ? tier : NO_TIER, MAX_TIER_IN_NAME);

	/* samply takes a file named jitted-*.so for a single function. */
	if (!strncmp(stem, "jitted-", 7))
		stem[6] = '_';
	for (char *c = stem; *c; c++) {
		if (!isalnum((unsigned char)*c) && *c != '-' && *c != '+')
			*c = '_';
	}

	uint32_t id = must_id(jd_strings_add(&image_set->tiers, stem, strlen(stem)));

	if (id == image_set->images.count) {
		struct image *image = xcalloc(1, sizeof(*image));

		image->name = xasprintf("%s.so", stem);
		image->path = xasprintf("%s/%s", image_set->folder, image->name);
		*PUSH(image_set->images) = image;
	}
	free(stem);
	return image_set->images.items[id];
}

static struct image_piece *add_piece(struct image_set *image_set, const char *tier,
				     struct image_entry entry)
{
	struct image *image = image_of_tier(image_set, tier);
	struct image_piece *piece = xmalloc(sizeof(*piece));

	*piece = (struct image_piece){ entry, image };
	*PUSH(image->entries) = &piece->entry;
	return *PUSH(image_set->pieces) = piece;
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

static void use_ops_as_lines(struct image_set *image_set, const struct jd_code *code,
			     struct image_entry *entry)
{
	struct image_line *lines = xcalloc(code->op_count, sizeof(*lines));

	jd_put_text(&image_set->listing, entry->symbol);
	jd_put_u8(&image_set->listing, '\n');
	image_set->listing_lines++;
	for (uint32_t i = 0; i < code->op_count; i++) {
		jd_put_listed_op(&image_set->listing, code->ops[i].text,
				 code->ops[i].bytecode_offset);
		lines[i] = (struct image_line){ code->ops[i].offset, ++image_set->listing_lines, 0,
						image_set->listing_path };
	}
	entry->lines = lines;
	entry->line_count = code->op_count;
}

const struct image_piece *piece_of_blob(struct image_set *image_set, const struct blob *blob)
{
	while (image_set->of_blobs.count <= blob->id)
		*PUSH(image_set->of_blobs) = NULL;
	if (image_set->of_blobs.items[blob->id])
		return image_set->of_blobs.items[blob->id];

	const struct jd_code *code = blob->code;
	struct image_entry entry = { blob->symbol, blob->bytes.data, .size = blob->bytes.size };

	if (!entry.size)
		entry = (struct image_entry){ blob->symbol,
					      .size = jd_min(code->size, MAX_CODELESS_ENTRY) };
	else if (image_set->lines_from_ops && code->op_count)
		use_ops_as_lines(image_set, code, &entry);
	else
		use_source_lines(code, &entry);
	return image_set->of_blobs.items[blob->id] =
		       add_piece(image_set, code->function.tier, entry);
}

const struct image_piece *piece_of_stub(struct image_set *image_set, const char *tier,
					const char *symbol, const struct image_line *line)
{
	struct image_entry entry = { symbol, .size = 1, .line_count = 1,
				     .lines = xmemdup(line, sizeof(*line), sizeof(*line)) };

	return add_piece(image_set, tier, entry);
}

static bool write_listing(struct image_set *image_set)
{
	FILE *file = fopen(stage_in_folder(image_set->staged_folder, LISTING_NAME), "we");

	must(!image_set->listing.failed);
	if (!file || fwrite(image_set->listing.data, image_set->listing.size, 1, file) != 1 ||
	    fclose(file))
		return fail("can't write %s: %m", image_set->listing_path);
	return true;
}

bool image_set_write(struct image_set *image_set, uint16_t elf_machine, struct recording *recording)
{
	if (!image_set->images.count && access(image_set->folder, F_OK))
		return true;
	image_set->staged_folder = stage_folder(image_set->folder);
	if (!image_set->staged_folder)
		return false;
	FOR_EACH(slot, image_set->images) {
		struct image *image = *slot;

		if (!image_write(stage_in_folder(image_set->staged_folder, image->name),
				 elf_machine, image->entries.items, image->entries.count,
				 image->build_id))
			return false;
		add_build_id(recording, image->path,
			     (struct jd_span){ image->build_id, BUILD_ID_SIZE });
	}
	if (image_set->lines_from_ops && !image_set->listing_lines && image_set->images.count)
		warning("--lines ir: no sampled code has an op table, so source lines are kept");
	return !image_set->listing_lines || write_listing(image_set);
}

static bool is_ours(const char *name)
{
	return !fnmatch("*.so", name, 0) || !strcmp(name, LISTING_NAME) ||
	       !strcmp(name, CATALOG_NAME);
}

bool image_set_publish(struct image_set *image_set)
{
	if (!image_set->staged_folder)
		return true;
	if (!publish_folder(image_set->staged_folder, image_set->folder, is_ours))
		return false;
	if (!image_set->images.count)
		rmdir(image_set->folder);
	FOR_EACH(image, image_set->images)
		build_id_cache_add((*image)->path,
				   (struct jd_span){ (*image)->build_id, BUILD_ID_SIZE });
	return true;
}
