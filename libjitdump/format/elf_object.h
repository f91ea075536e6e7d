/*
 * The functions of an ELF object that a JIT has loaded, and their unwind rules. It needs no libelf,
 * since the emitter uses it. The bytes need be neither trustworthy nor aligned.
 */
#ifndef JD_FORMAT_ELF_OBJECT_H
#define JD_FORMAT_ELF_OBJECT_H

#include "format/block.h"

#include <elf.h>

struct jd_elf_object {
	struct jd_span bytes;
	Elf64_Ehdr header;
	Elf64_Shdr symbols;
	struct jd_span names;
	bool has_lines;
	struct jd_frame_section eh_frame;
	struct jd_buffer fdes; /* each a function's address and its FDE's offset, sorted */
};

struct jd_elf_function {
	const char *name;
	uint64_t address, size;
	size_t next_symbol;
};

/* 0, -ENOEXEC or -ENOMEM. It checks all that the others read. Close it whatever the result. */
int jd_elf_open(struct jd_elf_object *object, struct jd_span bytes);
void jd_elf_close(struct jd_elf_object *object);

/* *function starts zeroed, and is passed in again. */
bool jd_elf_next_function(const struct jd_elf_object *object, struct jd_elf_function *function);

/* Appends the function's block. id is the object's in its dump, or 0 for a block with only the
 * name. */
void jd_put_elf_function(struct jd_buffer *out, const struct jd_elf_object *object,
			 const struct jd_elf_function *function, const char *tier, uint64_t id);

/* These give zeros for an index that is out of range. */
Elf64_Shdr jd_elf_section(const struct jd_elf_object *object, size_t index);
uint64_t jd_elf_symbol_address(const struct jd_elf_object *object, size_t index);

/* Empty for a section that has none in the file. */
struct jd_span jd_elf_contents(const struct jd_elf_object *object, const Elf64_Shdr *section);

#endif
