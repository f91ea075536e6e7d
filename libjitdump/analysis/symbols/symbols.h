/* What the files of this folder share about symbols. */
#ifndef JD_SYMBOLS_SYMBOLS_H
#define JD_SYMBOLS_SYMBOLS_H

#include "analysis/symbols/object.h"

struct jd_elf_symbol {
	uint64_t start, size;
	uint64_t reach; /* the highest end of this symbol and of those before it */
	const char *name;
	uint8_t binding;
	bool is_dynamic;
	bool is_chosen; /* the first of its aliases, and by now the best */
};

/* Aliases are in the order of the file, and there is at least one. */
struct jd_elf_symbol *jd_best_alias(const struct jd_object *object, struct jd_elf_symbol *aliases,
				    size_t count);

struct jd_plt_stub {
	const char *target; /* NULL when the stub calls an IFUNC of this object */
	uint64_t resolver;  /* of that IFUNC */
};

bool jd_find_plt_stub(const struct jd_object *object, uint64_t address, struct jd_plt_stub *stub);

void jd_object_symbols_destroy(struct jd_object_symbols *symbols);

#endif
