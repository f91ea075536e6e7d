/* Picks the name that perf shows for an address with several, so that the two reports agree. */
#include "analysis/symbols/symbols.h"

static int binding_rank(const struct jd_elf_symbol *symbol)
{
	return symbol->binding == STB_GLOBAL ? 2 : symbol->binding != STB_WEAK;
}

/* Positive when a is better: it has fewer leading underscores, or else is longer. */
static int compare_names(const struct jd_object *object, const char *a, const char *b)
{
	if (strcmp(a, b) == 0)
		return 0;

	char *plain_a = object->demangle ? object->demangle(a) : NULL;
	char *plain_b = object->demangle ? object->demangle(b) : NULL;

	a = plain_a ? plain_a : a;
	b = plain_b ? plain_b : b;

	int order = jd_compare(strspn(b, "_"), strspn(a, "_"));

	if (!order)
		order = jd_compare(strlen(a), strlen(b));
	free(plain_a);
	free(plain_b);
	return order;
}

static bool is_better(const struct jd_object *object, const struct jd_elf_symbol *a,
		      const struct jd_elf_symbol *b)
{
	if (!a->size != !b->size)
		return a->size;
	if (binding_rank(a) != binding_rank(b))
		return binding_rank(a) > binding_rank(b);
	return compare_names(object, a->name, b->name) > 0;
}

struct jd_elf_symbol *jd_best_alias(const struct jd_object *object, struct jd_elf_symbol *aliases,
				    size_t count)
{
	struct jd_elf_symbol *best = aliases;

	for (size_t i = 1; i < count; i++)
		if (is_better(object, &aliases[i], best))
			best = &aliases[i];
	return best;
}
