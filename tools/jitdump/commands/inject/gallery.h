/* The images of one injection: one per tier, with the code that samples hit. */
#ifndef INJECT_GALLERY_H
#define INJECT_GALLERY_H

#include "commands/inject/image.h"
#include "readers/dumps/source.h"
#include "readers/perfdata/recording.h"

/* A map gives no code, and any size. Its blob repeats through an entry of at most this size. */
#define MAX_CODELESS_ENTRY 4096

struct image {
	char *name;
	char *path; /* where perf will find it */
	ARRAY(struct image_entry *) entries;
	uint8_t build_id[BUILD_ID_SIZE];
};

struct exhibit {
	struct image_entry entry;
	const struct image *image;
};

struct gallery {
	char *folder; /* absolute */
	const char *staged_folder;
	bool lines_from_ops;
	struct jd_strings tiers;
	ARRAY(struct image *) images;     /* by id in tiers */
	ARRAY(struct exhibit *) of_blobs; /* by the blob's id; NULL until asked for */
	ARRAY(struct exhibit *) exhibits;
	char *listing_path;
	struct jd_buffer listing;
	uint32_t listing_lines;
};

/* The functions that return false have said why. */
bool gallery_init(struct gallery *gallery, const char *output, bool lines_from_ops);
void gallery_deinit(struct gallery *gallery);

const struct exhibit *exhibit_of_blob(struct gallery *gallery, const struct blob *blob);

/* One byte with this line. The strings must outlive the gallery's writing. */
const struct exhibit *exhibit_of_stub(struct gallery *gallery, const char *tier, const char *symbol,
				      const struct image_line *line);

/* Gives each exhibit its offset, and the recording the images' build ids. */
bool gallery_write(struct gallery *gallery, uint16_t elf_machine, struct recording *recording);
bool gallery_publish(struct gallery *gallery);

#endif
