/* Source positions and inline frames, from a file's DWARF. */
#include "readers/native/native.h"

#include "support/messages.h"

#include <dwarf.h>

#define MAX_BYTES_SEARCHED 4096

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

static void open_dwarf(struct recorded_file *recorded)
{
	const struct jd_object *debug = jd_native_debug_file(&recorded->file);
	const struct jd_object *object = debug ? debug : recorded->file.object;
	const char *path = debug ? recorded->debug_path : recorded->found_path;

	recorded->sought_dwarf = true;
	recorded->alt = find_alt_file(recorded, object, path);
	recorded->dwarf = begin_dwarf(object);
	if (!recorded->dwarf) {
		verbose("%s: no lines or inline frames: %s", path, dwarf_errmsg(-1));
		return;
	}
	if (recorded->alt && (recorded->alt_dwarf = begin_dwarf(recorded->alt)))
		dwarf_setalt(recorded->dwarf, recorded->alt_dwarf);
	scope_index_init(&recorded->index, recorded->dwarf);
}

const char *source_path(struct scope_index *index, const struct dwarf_unit *unit, const char *file)
{
	const char *folder = unit->folder;

	if (!file)
		return "";
	if (file[0] == '/' || !folder || !folder[0])
		return file;

	size_t length = strlen(folder);

	/* libdw has already put the unit's folder, which may be relative, before some names. */
	if (strncmp(file, folder, length) == 0 && file[length] == '/')
		return file;

	char *joined = xasprintf("%s/%s", folder, file);
	const char *path = intern(&index->source_paths, joined);

	free(joined);
	return path;
}

const char *symbol_of_entry(Dwarf_Die *die)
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

struct jd_native_frame position_of_code(struct scope_index *index, struct dwarf_unit *unit,
					uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line = 0, column = 0;

	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);

	const char *file = dwarf_linesrc(row, NULL, NULL);

	return (struct jd_native_frame){ "", source_path(index, unit, file), line, column };
}

struct jd_native_frame position_of_call(struct scope_index *index, struct dwarf_unit *unit,
					Dwarf_Die *call)
{
	uint64_t number = number_or(call, DW_AT_call_file, UINT64_MAX);
	const char *file = NULL;
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->die, &files, &count) == 0 && number < count)
		file = dwarf_filesrc(files, number, NULL, NULL);
	return (struct jd_native_frame){ "", source_path(index, unit, file),
					 number_or(call, DW_AT_call_line, 0),
					 number_or(call, DW_AT_call_column, 0) };
}

void find_dwarf_frames(struct jd_native_file *file, uint64_t address)
{
	struct recorded_file *recorded = (struct recorded_file *)file;

	if (!recorded->sought_dwarf)
		open_dwarf(recorded);
	address -= recorded->debug_bias;

	struct dwarf_unit *unit = scope_index_unit(&recorded->index, address);

	if (!unit)
		return;

	const struct jd_range *range = jd_range_map_find(&unit->scopes, address);
	struct jd_native_frame frame = position_of_code(&recorded->index, unit, address);

	for (const struct dwarf_scope *scope = range ? range->value : NULL; scope && scope->caller;
	     scope = scope->caller) {
		Dwarf_Die call = scope->die;

		frame.name = jd_native_demangle(file, symbol_of_entry(&call));
		jd_put(&file->frames, &frame, sizeof(frame));
		frame = position_of_call(&recorded->index, unit, &call);
	}
	jd_put(&file->frames, &frame, sizeof(frame));
}

/* A byte where nothing is inlined, on the line nearest to this one. 0 if there is none. */
static uint64_t find_own_byte(struct dwarf_unit *unit, const struct dwarf_scope *function,
			      uint64_t line)
{
	Dwarf_Die die = function->die;
	Dwarf_Addr base, start, end;
	uint64_t best = 0, least = UINT64_MAX, budget = MAX_BYTES_SEARCHED;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
		for (const struct jd_range *range = jd_range_map_next(&unit->scopes, start);
		     range && range->start < end;
		     range = jd_range_map_next(&unit->scopes, range->end)) {
			for (uint64_t at = range->start;
			     range->value == function && at < range->end && budget;
			     at++, budget--) {
				int found = 0;

				dwarf_lineno(dwarf_getsrc_die(&unit->die, at), &found);

				uint64_t distance = llabs(found - (int64_t)line);

				if (!distance)
					return at;
				best = distance < least ? at : best;
				least = jd_min(least, distance);
			}
		}
	}
	return best;
}

uint64_t address_of_call(struct jd_native_file *file, uint64_t address)
{
	struct recorded_file *recorded = (struct recorded_file *)file;
	struct dwarf_unit *unit =
		scope_index_unit(&recorded->index, address - recorded->debug_bias);
	const struct jd_range *range =
		unit ? jd_range_map_find(&unit->scopes, address - recorded->debug_bias) : NULL;
	struct dwarf_scope *call = range ? range->value : NULL;

	if (!call || !call->caller)
		return address;
	while (call->caller->caller)
		call = (struct dwarf_scope *)call->caller;
	if (!call->call_address) {
		uint64_t found = find_own_byte(unit, call->caller,
					       number_or(&call->die, DW_AT_call_line, 0));

		call->call_address = found ? found + recorded->debug_bias : address;
	}
	/* A function's cold part has a symbol of its own. */
	return strcmp(jd_native_symbol(file, address), jd_native_symbol(file, call->call_address))
		       ? address
		       : call->call_address;
}
