#include "profiler/live/mapped_libraries.h"

#include "profiler/live/thread.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_SEGMENTS 64

struct mapping {
	unsigned long start, offset, inode;
	char rights[5];
	const char *path;
};

/* "START-END RIGHTS OFFSET DEVICE INODE PATH" */
static bool parse_mapping(char *line, struct mapping *mapping)
{
	int path = 0;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%lx-%*x %4s %lx %*s %lu %n", &mapping->start, mapping->rights,
		   &mapping->offset, &mapping->inode, &path) != 4)
		return false;
	mapping->path = line + path;
	return mapping->rights[3] == 'p' && (mapping->inode || !strcmp(mapping->path, "[vdso]"));
}

static bool read_headers(uint64_t start, struct dl_phdr_info *info, ElfW(Phdr) * segments)
{
	ElfW(Ehdr) header;

	if (!jd_read_safely(start, sizeof(header), &header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS ||
	    !jd_read_safely(start + header.e_phoff, header.e_phnum * sizeof(*segments), segments))
		return false;
	info->dlpi_phdr = segments;
	info->dlpi_phnum = header.e_phnum;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD) {
			info->dlpi_addr = start - (segments[i].p_vaddr - segments[i].p_offset);
			return true;
		}
	}
	return false;
}

/* A library is a file whose start is mapped, and then some part of it as code. */
int jd_iterate_mapped_libraries(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
	FILE *maps = fopen("/proc/thread-self/maps", "re");
	struct mapping mapping, head = { 0 };
	ElfW(Phdr) segments[MAX_SEGMENTS];
	char *line = NULL;
	size_t capacity;

	if (!maps)
		return -errno;
	while (getline(&line, &capacity, maps) > 0) {
		if (!parse_mapping(line, &mapping))
			continue;
		if (!mapping.offset)
			head = mapping;
		if (mapping.rights[2] != 'x' || !head.start || head.inode != mapping.inode)
			continue;

		struct dl_phdr_info info = { .dlpi_name = mapping.path };

		if (read_headers(head.start, &info, segments))
			visit(&info, sizeof(info), context);
		head.start = 0;
	}
	free(line);
	fclose(maps);
	return 0;
}
