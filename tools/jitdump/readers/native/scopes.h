/* An index from addresses to DWARF units, and to the functions and inlined calls in them. */
#ifndef NATIVE_SCOPES_H
#define NATIVE_SCOPES_H

#include "analysis/symbols/native_file.h"
#include "base/range_map.h"
#include "support/memory.h"

#include <elfutils/libdw.h>

struct dwarf_scope {
	Dwarf_Die die;
	const struct dwarf_scope *caller; /* NULL unless this is an inlined call */
	uint64_t call_address; /* of an outermost inlined call, once it has been looked for */
};

struct dwarf_unit {
	Dwarf_Die die;
	const char *folder; /* of the compilation; may be NULL */
	bool is_indexed;
	struct jd_range_map scopes; /* the innermost at each address */
};

struct scope_index {
	struct jd_range_map unit_ranges;
	ARRAY(struct dwarf_unit *) units;
	ARRAY(struct dwarf_scope *) scopes;
	struct jd_strings source_paths;
};

/* Reads only each unit's first entry. It has no need of .debug_aranges, which clang leaves out. */
void scope_index_init(struct scope_index *index, Dwarf *dwarf);
void scope_index_deinit(struct scope_index *index);

/* The unit at address, or NULL. The first time, this walks the unit to fill in its scopes. */
struct dwarf_unit *scope_index_unit(struct scope_index *index, uint64_t address);

/* A file of the unit's, as a whole path that lasts as long as the index. "" for NULL. */
const char *source_path(struct scope_index *index, const struct dwarf_unit *unit, const char *file);

/* Not demangled. May be NULL. */
const char *symbol_of_entry(Dwarf_Die *die);

/* The frames that these give have no name. */
struct jd_native_frame position_of_code(struct scope_index *index, struct dwarf_unit *unit,
					uint64_t address);
struct jd_native_frame position_of_call(struct scope_index *index, struct dwarf_unit *unit,
					Dwarf_Die *call);

#endif
