/* A sorted array of the symbols in code. Aliases are ranked, and PLT stubs named, only when hit. */
#include "analysis/symbols/symbols.h"

#include "base/set.h"
#include "base/text.h"

struct jd_object_symbols {
	struct jd_elf_symbol *items;
	size_t count;
	struct jd_strings stub_names;
};

/* Until the symbols are sorted, `reach` is the end of a symbol's section. */
static bool describe(Elf *elf, size_t names, const GElf_Sym *raw, struct jd_elf_symbol *symbol)
{
	int type = GELF_ST_TYPE(raw->st_info), visibility = GELF_ST_VISIBILITY(raw->st_other);
	bool is_label =
		type == STT_NOTYPE && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
	GElf_Shdr section;

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT && !is_label)
		return false;
	if (raw->st_shndx == SHN_UNDEF || raw->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, raw->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    raw->st_value - section.sh_addr >= section.sh_size)
		return false;

	const char *name = elf_strptr(elf, names, raw->st_name);

	if (!name || !name[0])
		return false;
	/* Arm's $x and $d tell code from data. */
	if (name[0] == '$' && name[1] && strchr("adtx", name[1]) && (!name[2] || name[2] == '.'))
		return false;
	*symbol = (struct jd_elf_symbol){
		.start = raw->st_value,
		.size = raw->st_size,
		.reach = section.sh_addr + section.sh_size,
		.name = name,
		.binding = GELF_ST_BIND(raw->st_info),
	};
	return true;
}

static void read_table(const struct jd_object *object, const char *name, uint64_t bias,
		       struct jd_buffer *out)
{
	GElf_Shdr header;
	Elf_Scn *section = jd_object_find_section(object, name, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	struct jd_elf_symbol symbol;
	GElf_Sym raw;

	for (int i = 0; data && gelf_getsym(data, i, &raw); i++) {
		if (!describe(object->elf, header.sh_link, &raw, &symbol))
			continue;
		symbol.start += bias;
		symbol.reach += bias;
		symbol.is_dynamic = header.sh_type == SHT_DYNSYM;
		jd_put(out, &symbol, sizeof(symbol));
	}
}

/* A radix sort, since a runtime has some 100,000 symbols. It is stable. False with no memory. */
static bool sort_by_start(struct jd_object_symbols *symbols)
{
	enum { BITS = 11, DIGITS = 1 << BITS };
	struct jd_elf_symbol *spare = calloc(symbols->count + 1, sizeof(*spare));
	uint32_t *next = calloc(DIGITS + 1, sizeof(*next));
	uint64_t differing = 0;
	bool has_memory = spare && next;

	for (size_t i = 0; i < symbols->count; i++)
		differing |= symbols->items[i].start ^ symbols->items[0].start;
	for (unsigned shift = 0; has_memory && shift < 64 && differing >> shift; shift += BITS) {
		struct jd_elf_symbol *from = symbols->items;

		memset(next, 0, (DIGITS + 1) * sizeof(*next));
		for (size_t i = 0; i < symbols->count; i++)
			next[(from[i].start >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < symbols->count; i++)
			spare[next[(from[i].start >> shift) % DIGITS]++] = from[i];
		symbols->items = spare;
		spare = from;
	}
	free(spare);
	free(next);
	return has_memory;
}

/*
 * A symbol with no size runs to the next one, or to the end of its section. Among aliases, perf
 * grants this only to the last of each table, which then outranks the others.
 */
static void settle_extents(struct jd_elf_symbol *items, size_t count)
{
	uint64_t next_start = UINT64_MAX, reach = 0;

	for (size_t i = count; i--;) {
		struct jd_elf_symbol *symbol = &items[i];
		bool is_last = i + 1 == count || symbol[1].start != symbol->start;

		if (is_last && i + 1 < count)
			next_start = symbol[1].start;
		if (!symbol->size && (is_last || symbol[1].is_dynamic != symbol->is_dynamic))
			symbol->size = jd_min(next_start, symbol->reach) - symbol->start;
	}
	for (size_t i = 0; i < count; i++) {
		reach = jd_max(reach, items[i].start + items[i].size);
		items[i].reach = reach;
	}
}

static struct jd_object_symbols *read_symbols(const struct jd_object *object)
{
	struct jd_object_symbols *symbols = calloc(1, sizeof(*symbols));
	struct jd_buffer all = { 0 };

	if (object->debug)
		read_table(object->debug, ".symtab", jd_object_debug_bias(object, object->debug),
			   &all);
	if (!all.size)
		read_table(object, ".symtab", 0, &all);
	read_table(object, ".dynsym", 0, &all);
	if (!symbols || all.failed) {
		jd_buffer_deinit(&all);
		free(symbols);
		return NULL;
	}
	symbols->items = (struct jd_elf_symbol *)all.data;
	symbols->count = all.size / sizeof(*symbols->items);
	if (!sort_by_start(symbols)) {
		jd_object_symbols_destroy(symbols);
		return NULL;
	}
	settle_extents(symbols->items, symbols->count);
	return symbols;
}

void jd_object_symbols_destroy(struct jd_object_symbols *symbols)
{
	if (!symbols)
		return;
	jd_strings_deinit(&symbols->stub_names);
	free(symbols->items);
	free(symbols);
}

/* Chooses among the aliases that come just before index *end, and moves *end back over them. */
static const struct jd_elf_symbol *choose_before(struct jd_object *object, size_t *end)
{
	struct jd_elf_symbol *items = object->symbols->items;
	size_t count = 1;

	while (count < *end && items[*end - count - 1].start == items[*end - 1].start)
		count++;
	*end -= count;

	struct jd_elf_symbol *first = &items[*end];

	if (!first->is_chosen) {
		const struct jd_elf_symbol *best = jd_best_alias(object, first, count);

		first->name = best->name;
		first->size = best->size;
		first->is_chosen = true;
	}
	return first;
}

/* Symbols may nest; the innermost wins. */
static const char *name_at(struct jd_object *object, uint64_t address)
{
	size_t end = jd_count_up_to(object->symbols->items, object->symbols->count,
				    sizeof(struct jd_elf_symbol), address);

	while (end && object->symbols->items[end - 1].reach > address) {
		const struct jd_elf_symbol *symbol = choose_before(object, &end);

		if (address - symbol->start < symbol->size)
			return symbol->name;
	}
	return NULL;
}

static const char *stub_name_at(struct jd_object *object, uint64_t address)
{
	struct jd_strings *names = &object->symbols->stub_names;
	struct jd_buffer name = { 0 };
	struct jd_plt_stub stub;

	if (!jd_find_plt_stub(object, address, &stub))
		return NULL;

	const char *target = stub.target ? stub.target : name_at(object, stub.resolver);

	jd_put_format(&name, "%s@plt", target ? target : "");

	uint32_t id = name.failed ? JD_NONE : jd_strings_add(names, (char *)name.data, name.size);

	jd_buffer_deinit(&name);
	return id == JD_NONE ? NULL : jd_string(names, id);
}

const char *jd_object_symbol(struct jd_object *object, uint64_t address)
{
	if (!object->symbols)
		object->symbols = read_symbols(object);
	if (!object->symbols)
		return NULL;

	const char *name = name_at(object, address);

	return name ? name : stub_name_at(object, address);
}

bool jd_object_find_function(struct jd_object *object, const char *symbol, uint64_t *start,
			     uint64_t *size)
{
	if (!object->symbols)
		object->symbols = read_symbols(object);
	for (size_t i = 0; object->symbols && i < object->symbols->count; i++) {
		const struct jd_elf_symbol *found = &object->symbols->items[i];

		if (!strcmp(found->name, symbol)) {
			*start = found->start;
			*size = found->size;
			return true;
		}
	}
	return false;
}
