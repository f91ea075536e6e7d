/*
 * PLT stubs have no symbols. Each jumps through a slot of the GOT, and that slot's relocation
 * names the target. Stubs are in the order of their slots, which need not be that of relocations.
 */
#include "analysis/symbols/symbols.h"

#define SLOT_SIZE 8
#define STUB_SIZE 16

struct plt_layout {
	uint32_t header_size;
	uint32_t jump_slot, irelative; /* types of relocation */
};

static const struct plt_layout x86_64_layout = { 16, R_X86_64_JUMP_SLOT, R_X86_64_IRELATIVE };
static const struct plt_layout aarch64_layout = { 32, R_AARCH64_JUMP_SLOT, R_AARCH64_IRELATIVE };

static bool is_for_stub(const struct plt_layout *layout, const GElf_Rela *relocation)
{
	uint32_t type = GELF_R_TYPE(relocation->r_info);

	return type == layout->jump_slot || type == layout->irelative;
}

static bool find_relocation(const struct plt_layout *layout, Elf_Data *relocations,
			    uint64_t stub_index, GElf_Rela *relocation)
{
	uint64_t first_slot = UINT64_MAX;

	for (int i = 0; gelf_getrela(relocations, i, relocation); i++)
		if (is_for_stub(layout, relocation))
			first_slot = jd_min(first_slot, relocation->r_offset);
	for (int i = 0; gelf_getrela(relocations, i, relocation); i++)
		if (is_for_stub(layout, relocation) &&
		    relocation->r_offset == first_slot + stub_index * SLOT_SIZE)
			return true;
	return false;
}

static const char *symbol_name(Elf *elf, size_t table_index, uint32_t index)
{
	Elf_Scn *table = elf_getscn(elf, table_index);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index || index > INT32_MAX || !gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static bool offset_in(const struct jd_object *object, const char *section, uint64_t address,
		      uint64_t *offset)
{
	GElf_Shdr header;

	if (!jd_object_find_section(object, section, &header))
		return false;
	*offset = address - header.sh_addr;
	return *offset < header.sh_size;
}

bool jd_find_plt_stub(const struct jd_object *object, uint64_t address, struct jd_plt_stub *stub)
{
	const struct plt_layout *layout =
		object->arch == &jd_arch_aarch64 ? &aarch64_layout : &x86_64_layout;
	GElf_Shdr header;
	GElf_Rela relocation;
	uint64_t offset;

	/* The stubs of a static executable have other sizes and no header. */
	if (!object->arch || !jd_object_find_section(object, ".dynsym", &header))
		return false;
	if (offset_in(object, ".plt", address, &offset) && offset >= layout->header_size)
		offset -= layout->header_size;
	else if (!offset_in(object, ".plt.sec", address, &offset))
		return false;

	Elf_Scn *section = jd_object_find_section(object, ".rela.plt", &header);

	if (!section ||
	    !find_relocation(layout, elf_getdata(section, NULL), offset / STUB_SIZE, &relocation))
		return false;
	stub->target = symbol_name(object->elf, header.sh_link, GELF_R_SYM(relocation.r_info));
	stub->resolver = relocation.r_addend;
	return stub->target || GELF_R_TYPE(relocation.r_info) == layout->irelative;
}
