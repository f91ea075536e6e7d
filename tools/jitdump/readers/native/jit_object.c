#include "readers/native/jit_object.h"

#include "readers/native/scopes.h"

struct jit_object {
	char *bytes;
	Elf *elf;
	Dwarf *dwarf;
	struct scope_index index;
};

struct numbered_scope {
	const struct dwarf_scope *scope;
	uint32_t frame;
};

struct tables {
	struct scope_index *index;
	struct dwarf_unit *unit;
	struct jd_set frames; /* of struct numbered_scope */
	ARRAY(struct jd_code_inlinee) inlinees;
	ARRAY(struct jd_code_line) lines;
};

/* DWARF needs only plain addresses and offsets. 0 for any other kind. */
static size_t size_of_relocation(uint16_t machine, uint32_t type)
{
	if (machine == EM_AARCH64)
		return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
	return type == R_X86_64_64 ? 8 : type == R_X86_64_32 || type == R_X86_64_32S ? 4 : 0;
}

static Elf_Data *contents_of(Elf *elf, size_t index, GElf_Shdr *header)
{
	Elf_Scn *section = elf_getscn(elf, index);

	*header = (GElf_Shdr){ 0 };
	if (gelf_getshdr(section, header) && (header->sh_flags & SHF_COMPRESSED))
		elf_compress(section, 0, 0);
	return elf_getdata(section, NULL);
}

/* libdwfl would lay the sections out anew, and these have their true addresses already. */
static void relocate(Elf *elf, uint16_t machine, Elf_Scn *section, const GElf_Shdr *header)
{
	GElf_Shdr target_header, other;
	Elf_Data *relocations = elf_getdata(section, NULL),
		 *symbols = contents_of(elf, header->sh_link, &other);
	Elf_Data *target = contents_of(elf, header->sh_info, &target_header);
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!target || !target->d_buf || target_header.sh_type != SHT_PROGBITS ||
	    (target_header.sh_flags & SHF_EXECINSTR))
		return;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		size_t size = size_of_relocation(machine, GELF_R_TYPE(relocation.r_info));

		if (!gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
		    size > target->d_size || relocation.r_offset > target->d_size - size)
			continue;

		/* A JIT may have loaded the DWARF too, but references into it stay offsets. */
		bool is_code = gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &other) &&
			       (other.sh_flags & SHF_ALLOC);
		uint64_t value =
			symbol.st_value + relocation.r_addend + (is_code ? other.sh_addr : 0);

		memcpy((char *)target->d_buf + relocation.r_offset, &value, size);
	}
}

struct jit_object *jit_object_open(struct jd_span bytes)
{
	struct jit_object *object = xcalloc(1, sizeof(*object));
	GElf_Ehdr header = { 0 };
	GElf_Shdr section_header;

	elf_version(EV_CURRENT);
	object->bytes = xmemdup(bytes.data, bytes.size, bytes.size + 1);
	object->elf = elf_memory(object->bytes, bytes.size);
	gelf_getehdr(object->elf, &header);
	for (Elf_Scn *section = NULL;
	     header.e_type == ET_REL && (section = elf_nextscn(object->elf, section));) {
		if (gelf_getshdr(section, &section_header) && section_header.sh_type == SHT_RELA)
			relocate(object->elf, header.e_machine, section, &section_header);
	}
	object->dwarf = header.e_type ? dwarf_begin_elf(object->elf, DWARF_C_READ, NULL) : NULL;
	if (object->dwarf) {
		scope_index_init(&object->index, object->dwarf);
		return object;
	}
	jit_object_close(object);
	return NULL;
}

void jit_object_close(struct jit_object *object)
{
	if (!object)
		return;
	scope_index_deinit(&object->index);
	dwarf_end(object->dwarf);
	elf_end(object->elf);
	free(object->bytes);
	free(object);
}

/* libdw's own lookup takes file 0 for none, though from DWARF 5 on it is the unit's own. */
static struct jd_function definition_of(const struct tables *tables, Dwarf_Die *die)
{
	const char *symbol = symbol_of_entry(die), *file = dwarf_decl_file(die);
	int line = 0;

	dwarf_decl_line(die, &line);
	file = file || !line ? file : dwarf_diename(&tables->unit->die);
	return (struct jd_function){ symbol ? symbol : "", "",
				     source_path(tables->index, tables->unit, file), .line = line };
}

static uint32_t frame_of(struct tables *tables, const struct dwarf_scope *scope, unsigned depth)
{
	if (!scope || !scope->caller || depth > JD_MAX_INLINE_DEPTH)
		return 0;

	uint32_t known = ((struct numbered_scope *)set_get(&tables->frames, &scope))->frame;

	if (known)
		return known;

	Dwarf_Die die = scope->die;
	uint32_t parent = frame_of(tables, scope->caller, depth + 1);
	struct jd_function callee = definition_of(tables, &die);
	struct jd_native_frame call = position_of_call(tables->index, tables->unit, &die);

	if (parent && !tables->inlinees.items[parent - 1].file[0])
		tables->inlinees.items[parent - 1].file = call.file;
	*PUSH(tables->inlinees) = (struct jd_code_inlinee){ callee.name,
							    callee.file,
							    call.file,
							    .line = callee.line,
							    .parent = parent,
							    .call_line = call.line,
							    .call_column = call.column };
	return ((struct numbered_scope *)set_get(&tables->frames, &scope))->frame =
		       tables->inlinees.count;
}

/* The address of the first row above this one. libdw has sorted them. */
static uint64_t next_line_address(struct dwarf_unit *unit, uint64_t address)
{
	Dwarf_Addr found = UINT64_MAX, at;
	Dwarf_Lines *lines;
	size_t low = 0, high = 0;

	for (dwarf_getsrclines(&unit->die, &lines, &high); low < high;) {
		size_t middle = (low + high) / 2;

		if (!dwarf_lineaddr(dwarf_onesrcline(lines, middle), &at) && at > address) {
			found = at;
			high = middle;
		} else {
			low = middle + 1;
		}
	}
	return found;
}

static void add_lines(struct tables *tables, uint64_t start, uint64_t end)
{
	for (uint64_t at = start, next; at < end && tables->lines.count < JD_MAX_ROWS; at = next) {
		const struct jd_range *range = jd_range_map_next(&tables->unit->scopes, at);
		bool is_inside = range && range->start <= at;
		struct jd_native_frame place = position_of_code(tables->index, tables->unit, at);
		uint32_t frame = frame_of(tables, is_inside ? range->value : NULL, 0);

		/* Julia does not say where an inlined function is defined. */
		if (frame && !tables->inlinees.items[frame - 1].file[0])
			tables->inlinees.items[frame - 1].file = place.file;
		*PUSH(tables->lines) = (struct jd_code_line){ at - start, place.line, place.column,
							      frame, place.file };
		next = jd_min(next_line_address(tables->unit, at), !range      ? end
								   : is_inside ? range->end
									       : range->start);
	}
}

/* Through a block, so that the result has its own copy of the strings and the rules. */
static struct jd_code *pack(const struct tables *tables, struct jd_function function,
			    const struct jd_code *plain)
{
	struct jd_code *rows = jd_code_allocate(
		&function, plain->size,
		(struct jd_row_counts){ tables->inlinees.count, .lines = tables->lines.count });
	struct jd_buffer block = { 0 };
	bool is_sound = true;

	must(rows);
	rows->has_unwind = plain->has_unwind;
	rows->unwind = plain->unwind;
	FOR_EACH(inlinee, tables->inlinees)
		is_sound = is_sound && jd_code_add_inlinee(rows, *inlinee);
	FOR_EACH(line, tables->lines)
		is_sound = is_sound && jd_code_add_line(rows, *line);
	jd_put_code(&block, rows);
	must(!block.failed);

	struct jd_code *code =
		is_sound ? jd_code_create(jd_buffer_span(&block), plain->size) : NULL;

	jd_buffer_deinit(&block);
	free(rows);
	return code;
}

struct jd_code *jit_object_tables(struct jit_object *object, uint64_t address,
				  const struct jd_code *plain)
{
	struct tables tables = { &object->index, scope_index_unit(&object->index, address),
				 .frames = JD_SET(const struct dwarf_scope *,
						  struct numbered_scope) };
	struct jd_function function = { .file = "" };

	if (!tables.unit)
		return NULL;

	const struct jd_range *range = jd_range_map_find(&tables.unit->scopes, address);
	const struct dwarf_scope *outermost = range ? range->value : NULL;

	while (outermost && outermost->caller)
		outermost = outermost->caller;
	if (outermost) {
		Dwarf_Die die = outermost->die;

		function = definition_of(&tables, &die);
	}
	function.name = plain->function.name;
	function.tier = plain->function.tier;
	add_lines(&tables, address, address + plain->size);

	struct jd_code *code = pack(&tables, function, plain);

	jd_set_deinit(&tables.frames);
	free(tables.inlinees.items);
	free(tables.lines.items);
	return code;
}
