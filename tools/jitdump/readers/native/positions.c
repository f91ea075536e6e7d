#include "readers/native/positions.h"

#include "readers/native/scopes.h"
#include "readers/native/search.h"
#include "support/messages.h"

#include <dwarf.h>

struct positions {
	Dwarf *dwarf, *alt_dwarf;
	struct jd_object *alt;
	struct scope_index index;
	struct native_names *names;
};

/*
 * libdw decompresses every section that it knows as soon as it opens a file, and follows the link
 * to an alt file without checking the id. It passes over sections that have no contents.
 */
static Dwarf *begin_dwarf(const struct jd_object *object)
{
	static const char *const unwanted[] = {
		".debug_aranges", ".debug_loc",      ".debug_loclists", ".debug_macinfo",
		".debug_macro",   ".debug_pubnames", ".debug_types",    ".gnu_debugaltlink",
	};

	for (size_t i = 0; i < JD_COUNT(unwanted); i++) {
		GElf_Shdr header;
		Elf_Scn *section = jd_object_find_section(object, unwanted[i], &header);

		if (section) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
	return dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
}

struct positions *positions_open(const struct jd_object *object, const char *path,
				 struct native_names *names)
{
	struct positions *positions = xcalloc(1, sizeof(*positions));

	positions->names = names;
	positions->alt = find_alt_file(object, path);
	positions->dwarf = begin_dwarf(object);
	if (!positions->dwarf) {
		verbose("%s: no lines or inline frames: %s", path, dwarf_errmsg(-1));
		positions_close(positions);
		return NULL;
	}
	if (positions->alt)
		positions->alt_dwarf = begin_dwarf(positions->alt);
	if (positions->alt_dwarf)
		dwarf_setalt(positions->dwarf, positions->alt_dwarf);
	scope_index_init(&positions->index, positions->dwarf);
	return positions;
}

void positions_close(struct positions *positions)
{
	if (!positions)
		return;
	scope_index_deinit(&positions->index);
	dwarf_end(positions->dwarf);
	dwarf_end(positions->alt_dwarf);
	jd_object_close(positions->alt);
	free(positions);
}

static const char *symbol_of(Dwarf_Die *die)
{
	static const unsigned int kinds[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };
	Dwarf_Attribute attribute;
	const char *name = NULL;

	for (size_t i = 0; !name && i < JD_COUNT(kinds); i++)
		name = dwarf_formstring(dwarf_attr_integrate(die, kinds[i], &attribute));
	return name;
}

static uint64_t number_or(Dwarf_Die *die, unsigned int kind, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, kind, &attribute), &value) == 0 ? value : otherwise;
}

static struct native_frame position_of_code(struct positions *positions, struct dwarf_unit *unit,
					    uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line = 0, column = 0;

	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);

	const char *file = dwarf_linesrc(row, NULL, NULL);

	return (struct native_frame){ "", source_path(positions->names, unit->folder, file), line,
				      column };
}

static struct native_frame position_of_call(struct positions *positions, struct dwarf_unit *unit,
					    Dwarf_Die *call)
{
	uint64_t index = number_or(call, DW_AT_call_file, UINT64_MAX);
	const char *file = NULL;
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->die, &files, &count) == 0 && index < count)
		file = dwarf_filesrc(files, index, NULL, NULL);
	return (struct native_frame){ "", source_path(positions->names, unit->folder, file),
				      number_or(call, DW_AT_call_line, 0),
				      number_or(call, DW_AT_call_column, 0) };
}

void positions_find(struct positions *positions, uint64_t address, native_frame_array *frames)
{
	struct dwarf_unit *unit = scope_index_unit(&positions->index, address);

	if (!unit)
		return;

	const struct jd_range *range = jd_range_map_find(&unit->scopes, address);
	struct native_frame frame = position_of_code(positions, unit, address);

	for (const struct dwarf_scope *scope = range ? range->value : NULL; scope && scope->caller;
	     scope = scope->caller) {
		Dwarf_Die call = scope->die;

		frame.name = function_name(positions->names, symbol_of(&call));
		*PUSH(*frames) = frame;
		frame = position_of_call(positions, unit, &call);
	}
	*PUSH(*frames) = frame;
}
