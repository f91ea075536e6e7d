/*
 * A JIT that loads a relocatable object whose code needs no relocation.
 *
 * object_loader run FILE     records it, and calls its function outer()
 * object_loader late FILE    the same, but turns the dump on only after recording it
 * object_loader gdb FILE...  lists each for GDB in turn, at one address, and calls its outer()
 * object_loader damage FILE  records every cut of it, and every change of one byte
 */
#include "format/elf_object.h"

#include <err.h>
#include <jitdump.h>
#include <jitdump_profiler.h>
#include <stdio.h>
#include <sys/mman.h>

#define ROOM (1 << 20)

struct entry {
	struct entry *next, *previous;
	const void *object;
	uint64_t size;
};

static volatile struct {
	uint32_t version, action;
	struct entry *changed, *first;
} descriptor __asm__("__jit_debug_descriptor") = { .version = 1 };

static uint8_t object[ROOM], *code;
static size_t size;

static uint8_t *map_room(void)
{
	uint8_t *room = mmap(NULL, 2 * ROOM, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED || mprotect(room + ROOM, ROOM, PROT_NONE))
		err(1, "mmap");
	return room;
}

/* Returns outer(). */
static long (*load(const char *path))(long)
{
	FILE *file = fopen(path, "re");
	struct jd_elf_function function = { 0 };
	struct jd_elf_object elf;
	Elf64_Ehdr header;

	if (!file || !(size = fread(object, 1, sizeof(object), file)) || fclose(file))
		err(1, "%s", path);
	memcpy(&header, object, sizeof(header));
	for (Elf64_Shdr *section = (Elf64_Shdr *)(object + header.e_shoff); header.e_shnum--;
	     section++) {
		if (section->sh_flags & SHF_ALLOC && section->sh_type != SHT_NOBITS)
			section->sh_addr =
				(uintptr_t)memcpy(code + section->sh_offset,
						  object + section->sh_offset, section->sh_size);
	}
	if (jd_elf_open(&elf, (struct jd_span){ object, size }))
		errx(1, "%s is no object", path);
	while (jd_elf_next_function(&elf, &function) && strcmp(function.name, "outer") != 0)
		continue;
	jd_elf_close(&elf);
	return (long (*)(long))(uintptr_t)function.address;
}

/* Each copy ends at a page that can't be read. */
static void damage(void)
{
	uint8_t *end = map_room() + ROOM;
	unsigned refused = 0;

	for (size_t length = 0; length < size; length++) {
		if (jitdump_add_object(memcpy(end - length, object, length), length, "Cut") !=
		    -ENOEXEC)
			errx(1, "an object cut at %zu was taken", length);
	}
	for (size_t at = 0; at < size; at++) {
		((uint8_t *)memcpy(end - size, object, size))[at] ^= 0xc5;
		refused += jitdump_add_object(end - size, size, "Changed") == -ENOEXEC;
	}
	printf("%u %d %d\n", refused, jitdump_add_object(NULL, size, NULL),
	       jitdump_add_object(object, SIZE_MAX, NULL));
}

static void list_for_gdb(char **paths)
{
	static struct entry entry = { .object = object };

	for (; *paths; paths++) {
		long (*outer)(long) = load(*paths);

		entry.size = size;
		descriptor.first = descriptor.changed = &entry;
		outer(6000);
		descriptor.first = NULL;
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "give a mode and a file");
	code = map_room();
	jitdump_profile_begin(argv[1]);

	long (*outer)(long) = load(argv[2]);

	if (!strcmp(argv[1], "gdb"))
		list_for_gdb(argv + 2);
	else if (!strcmp(argv[1], "damage"))
		damage();
	else if (jitdump_add_object(object, size, "Loaded") ||
		 (!strcmp(argv[1], "late") && jitdump_configure("dump,dir=.")))
		errx(1, "the object was not recorded");
	else
		outer(6000);
	jitdump_profile_end();
	return 0;
}
