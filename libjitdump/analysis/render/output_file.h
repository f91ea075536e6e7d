/*
 * An output appears whole or not at all: it is written under a temporary name beside its final one,
 * and renamed at the end. The functions return 0 or -errno.
 */
#ifndef JD_RENDER_OUTPUT_FILE_H
#define JD_RENDER_OUTPUT_FILE_H

#include <stdio.h>

struct jd_output_file {
	FILE *stream;
	const char *path; /* the final one */
	char *temporary;  /* the owner deletes it if it is never published, and frees it */
};

/* The file has mode 0600. */
int jd_output_file_open(struct jd_output_file *file, const char *path);
/* It fails if any write has. */
int jd_output_file_close(struct jd_output_file *file);
int jd_output_file_publish(const struct jd_output_file *file);

#endif
