#include "format/elf_object.h"

#include "base/arch.h"
#include "format/records.h"

/* An FDE's address follows its length and the distance to its CIE. */
#define FDE_ADDRESS_FIELD 8

struct fde_place {
	uint64_t address, offset;
};

JD_COLD static void get_item(struct jd_span bytes, uint64_t start, uint64_t index, void *out,
			     size_t size)
{
	struct jd_cursor in = jd_cursor_over(bytes);

	jd_skip(&in, start);
	jd_skip(&in, index * size);
	jd_get(&in, out, size);
}

JD_COLD Elf64_Shdr jd_elf_section(const struct jd_elf_object *object, size_t index)
{
	Elf64_Shdr section = { 0 };

	if (index < object->header.e_shnum)
		get_item(object->bytes, object->header.e_shoff, index, &section, sizeof(section));
	return section;
}

JD_COLD struct jd_span jd_elf_contents(const struct jd_elf_object *object,
				       const Elf64_Shdr *section)
{
	struct jd_cursor in = jd_cursor_over(object->bytes);

	jd_skip(&in, section->sh_offset);
	return jd_get_span(&in, section->sh_type == SHT_NOBITS ? 0 : section->sh_size);
}

/* NULL unless the string ends within its table. */
JD_COLD static const char *string_at(struct jd_span table, uint32_t offset)
{
	return offset < table.size && !table.data[table.size - 1]
		       ? (const char *)table.data + offset
		       : NULL;
}

/* In a relocatable object, a symbol counts from its section. */
JD_COLD static Elf64_Sym get_symbol(const struct jd_elf_object *object, size_t index,
				    Elf64_Shdr *section)
{
	Elf64_Sym symbol;

	get_item(jd_elf_contents(object, &object->symbols), 0, index, &symbol, sizeof(symbol));
	*section = jd_elf_section(object, symbol.st_shndx);
	if (object->header.e_type == ET_REL)
		symbol.st_value += section->sh_addr;
	return symbol;
}

JD_COLD uint64_t jd_elf_symbol_address(const struct jd_elf_object *object, size_t index)
{
	return get_symbol(object, index, &(Elf64_Shdr){ 0 }).st_value;
}

/* A function that makes no sense has no name. */
JD_COLD bool jd_elf_next_function(const struct jd_elf_object *object,
				  struct jd_elf_function *function)
{
	while (function->next_symbol < object->symbols.sh_size / sizeof(Elf64_Sym)) {
		Elf64_Shdr section;
		Elf64_Sym symbol = get_symbol(object, function->next_symbol++, &section);
		uint64_t offset = symbol.st_value - section.sh_addr;

		if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size ||
		    !symbol.st_shndx || symbol.st_shndx >= SHN_LORESERVE)
			continue;

		bool fits = section.sh_addr && offset < section.sh_size &&
			    symbol.st_size <= section.sh_size - offset &&
			    symbol.st_size <= JD_MAX_CODE_SIZE &&
			    symbol.st_value + symbol.st_size > symbol.st_value;

		function->name = fits ? string_at(object->names, symbol.st_name) : NULL;
		function->address = symbol.st_value;
		function->size = symbol.st_size;
		return true;
	}
	return false;
}

/* Whether or not a relocation has been applied, its symbol and addend say where the function is. */
JD_COLD static void list_fdes(struct jd_elf_object *object, struct jd_span relocations)
{
	struct jd_cursor in = jd_cursor_over(relocations);
	enum jd_frame_entry entry = JD_FRAME_CIE;
	Elf64_Rela relocation = { 0 };
	struct jd_fde fde;

	for (size_t next = 0; entry != JD_FRAME_END;) {
		struct fde_place place = { .offset = next };

		entry = jd_read_frame_entry(&object->eh_frame, &next, &fde);
		if (entry != JD_FRAME_FDE)
			continue;
		while (jd_cursor_left(&in) &&
		       relocation.r_offset < place.offset + FDE_ADDRESS_FIELD)
			jd_get(&in, &relocation, sizeof(relocation));
		place.address =
			relocation.r_offset == place.offset + FDE_ADDRESS_FIELD
				? jd_elf_symbol_address(object, ELF64_R_SYM(relocation.r_info)) +
					  relocation.r_addend
				: fde.start;
		jd_put(&object->fdes, &place, sizeof(place));
	}
	if (object->fdes.size)
		qsort(object->fdes.data, object->fdes.size / sizeof(struct fde_place),
		      sizeof(struct fde_place), jd_compare_first_u64);
}

JD_COLD static bool read_sections(struct jd_elf_object *object, struct jd_span *relocations)
{
	Elf64_Shdr section = jd_elf_section(object, object->header.e_shstrndx);
	struct jd_span section_names = jd_elf_contents(object, &section);

	for (size_t i = 1; i < object->header.e_shnum; i++) {
		section = jd_elf_section(object, i);

		struct jd_span contents = jd_elf_contents(object, &section);
		const char *name = string_at(section_names, section.sh_name);

		if (!name || (section.sh_type != SHT_NOBITS && contents.size != section.sh_size))
			return false;
		if (section.sh_type == SHT_SYMTAB ||
		    (section.sh_type == SHT_DYNSYM && !object->symbols.sh_size))
			object->symbols = section;
		object->has_lines |= strstr(name, "debug_line") != NULL;
		if (!strcmp(name, ".eh_frame"))
			object->eh_frame =
				(struct jd_frame_section){ contents, .address = section.sh_addr };
		if (!strcmp(name, ".rela.eh_frame"))
			*relocations = contents;
	}
	section = jd_elf_section(object, object->symbols.sh_link);
	object->names = jd_elf_contents(object, &section);
	return true;
}

JD_COLD int jd_elf_open(struct jd_elf_object *object, struct jd_span bytes)
{
	static const uint8_t start[] = {
		ELFMAG0,    ELFMAG1,
		ELFMAG2,    ELFMAG3,
		ELFCLASS64, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB
	};
	const Elf64_Ehdr *header = &object->header;
	struct jd_elf_function function = { 0 };
	struct jd_span relocations = { 0 };

	*object = (struct jd_elf_object){ .bytes = bytes };
	get_item(bytes, 0, 0, &object->header, sizeof(*header));
	if (memcmp(header->e_ident, start, sizeof(start)) != 0 ||
	    header->e_machine != jd_host_elf_machine() ||
	    header->e_shentsize != sizeof(Elf64_Shdr) || !header->e_shnum ||
	    header->e_shoff > bytes.size ||
	    header->e_shnum * sizeof(Elf64_Shdr) > bytes.size - header->e_shoff ||
	    !read_sections(object, &relocations))
		return -ENOEXEC;
	while (jd_elf_next_function(object, &function)) {
		if (!function.name)
			return -ENOEXEC;
	}
	list_fdes(object, relocations);
	return object->fdes.failed ? -ENOMEM : 0;
}

JD_COLD void jd_elf_close(struct jd_elf_object *object)
{
	jd_buffer_deinit(&object->fdes);
}

JD_COLD void jd_put_elf_function(struct jd_buffer *out, const struct jd_elf_object *object,
				 const struct jd_elf_function *function, const char *tier,
				 uint64_t id)
{
	const struct fde_place *places = (const struct fde_place *)object->fdes.data;
	size_t end = jd_count_up_to(places, object->fdes.size / sizeof(*places), sizeof(*places),
				    function->address);
	struct jd_fde fde;

	jd_put_block_start(out);
	jd_put_function(out, &(struct jd_function){ function->name, tier, .file = "" });
	if (!id)
		return;
	if (object->has_lines)
		jd_put_pair_section(out, JD_SECTION_IN_OBJECT, id, function->address);
	if (JD_KNOWS_HOST_ARCH && end && places[end - 1].address == function->address &&
	    jd_read_frame_entry(&object->eh_frame, &(size_t){ places[end - 1].offset }, &fde) ==
		    JD_FRAME_FDE)
		jd_put_unwind(out, &fde.program);
}
