#include "readers/native/scopes.h"

#include <dwarf.h>

/* Linkers move the ranges of code that they discard to address 0 or 1. */
#define FIRST_REAL_ADDRESS 2

/* False if the entry has no code. */
static bool cover(struct jd_range_map *map, Dwarf_Die *die, void *value)
{
	Dwarf_Addr base, start, end;
	bool has_code = false;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (start < FIRST_REAL_ADDRESS || start >= end)
			continue;
		must(jd_range_map_set(map, start, end, value) == 0);
		has_code = true;
	}
	return has_code;
}

void scope_index_init(struct scope_index *index, Dwarf *dwarf)
{
	Dwarf_CU *next = NULL;
	Dwarf_Die die;
	uint8_t type;

	*index = (struct scope_index){ 0 };
	while (dwarf_get_units(dwarf, next, &next, NULL, &type, &die, NULL) == 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;

		struct dwarf_unit *unit = xcalloc(1, sizeof(*unit));

		unit->die = die;
		*PUSH(index->units) = unit;
		cover(&index->unit_ranges, &unit->die, unit);
	}
}

void scope_index_deinit(struct scope_index *index)
{
	FOR_EACH(unit, index->units) {
		jd_range_map_clear(&(*unit)->scopes);
		free(*unit);
	}
	FOR_EACH(scope, index->scopes)
		free(*scope);
	free(index->units.items);
	free(index->scopes.items);
	jd_range_map_clear(&index->unit_ranges);
	jd_strings_deinit(&index->source_paths);
}

/* NULL if the entry has no code. */
static const struct dwarf_scope *add_scope(struct scope_index *index, struct dwarf_unit *unit,
					   Dwarf_Die *die, const struct dwarf_scope *caller)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return NULL;

	struct dwarf_scope *scope = xmalloc(sizeof(*scope));

	*scope = (struct dwarf_scope){ *die, caller, 0 };
	*PUSH(index->scopes) = scope;
	return cover(&unit->scopes, die, scope) ? scope : NULL;
}

/* An entry that is still to be visited, and the scope that holds it. */
struct visit {
	Dwarf_Die die;
	const struct dwarf_scope *scope;
};

/* Turns the visit's scope into that of the entry's children. False if none can have code. */
static bool enter(struct scope_index *index, struct dwarf_unit *unit, struct visit *visit)
{
	const struct dwarf_scope *inlined;

	switch (dwarf_tag(&visit->die)) {
	case DW_TAG_subprogram:
		visit->scope = add_scope(index, unit, &visit->die, NULL);
		return !dwarf_hasattr(&visit->die, DW_AT_declaration);
	case DW_TAG_inlined_subroutine:
		inlined = visit->scope ? add_scope(index, unit, &visit->die, visit->scope) : NULL;
		if (inlined)
			visit->scope = inlined;
		return true;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return true;
	default:
		return false;
	}
}

/* Parents come before their children, whose ranges then replace parts of theirs. */
static void index_scopes(struct scope_index *index, struct dwarf_unit *unit, Dwarf_Die *root)
{
	ARRAY(struct visit) pending = { 0 };
	struct visit next = { 0 };
	Dwarf_Off reached = 0;

	if (dwarf_child(root, &next.die) == 0)
		*PUSH(pending) = next;
	while (pending.count) {
		struct visit visit = pending.items[--pending.count];

		/* A damaged sibling link could lead to entries that were already visited. */
		if (dwarf_dieoffset(&visit.die) <= reached)
			continue;
		reached = dwarf_dieoffset(&visit.die);
		next.scope = visit.scope;
		if (dwarf_siblingof(&visit.die, &next.die) == 0)
			*PUSH(pending) = next;
		if (enter(index, unit, &visit) && dwarf_child(&visit.die, &next.die) == 0)
			*PUSH(pending) = (struct visit){ next.die, visit.scope };
	}
	free(pending.items);
}

struct dwarf_unit *scope_index_unit(struct scope_index *index, uint64_t address)
{
	const struct jd_range *range = jd_range_map_find(&index->unit_ranges, address);
	struct dwarf_unit *unit = range ? range->value : NULL;
	Dwarf_Attribute folder;
	Dwarf_Die split = { 0 };

	if (!unit || unit->is_indexed)
		return unit;
	unit->is_indexed = true;
	unit->folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &folder));
	/* With -gsplit-dwarf, the entries are in a .dwo file. */
	dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	index_scopes(index, unit, split.addr ? &split : &unit->die);
	return unit;
}
