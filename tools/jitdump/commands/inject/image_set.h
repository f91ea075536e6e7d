/* The images of one injection: one per tier, with the code that samples hit. */
#ifndef INJECT_IMAGE_SET_H
#define INJECT_IMAGE_SET_H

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

struct image_piece {
	struct image_entry entry;
	const struct image *image;
};

struct image_set {
	char *folder; /* absolute */
	const char *staged_folder;
	bool lines_from_ops;
	struct jd_strings tiers;
	ARRAY(struct image *) images;         /* by id in tiers */
	ARRAY(struct image_piece *) of_blobs; /* by the blob's id; NULL until asked for */
	ARRAY(struct image_piece *) pieces;
	char *listing_path;
	struct jd_buffer listing;
	uint32_t listing_lines;
};

/* The functions that return false have said why. */
bool image_set_init(struct image_set *image_set, const char *output, bool lines_from_ops);
void image_set_deinit(struct image_set *image_set);

const struct image_piece *piece_of_blob(struct image_set *image_set, const struct blob *blob);

/* One byte with this line. The strings must outlive image_set_write(). */
const struct image_piece *piece_of_stub(struct image_set *image_set, const char *tier,
					const char *symbol, const struct image_line *line);

/* Gives each piece its offset, and the recording the images' build ids. */
bool image_set_write(struct image_set *image_set, uint16_t elf_machine,
		     struct recording *recording);
bool image_set_publish(struct image_set *image_set);

#endif
