#include "readers/dumps/naming.h"

#include "format/symbol.h"
#include "support/memory.h"

#include <ctype.h>

#define MAX_TIER_LENGTH 32
#define MAX_DIGITS 9

struct text {
	const char *start, *end;
};

struct parts {
	struct text tier, name, file;
	uint32_t line, column;
};

struct convention {
	const char *prefix, *suffix;
	const char *tier;
	/* Takes more out of the name. False if the symbol is not of this convention after all. */
	bool (*split)(struct parts *parts);
};

static struct text text_of(const char *string)
{
	return (struct text){ string, string + strlen(string) };
}

static size_t length_of(struct text text)
{
	return text.end - text.start;
}

static const char *find(struct text text, const char *needle)
{
	return memmem(text.start, length_of(text), needle, strlen(needle));
}

static bool take_prefix(struct text *text, const char *prefix)
{
	const char *next = text->start;

	for (; *prefix; prefix++, next++) {
		if (next == text->end || *next != *prefix)
			return false;
	}
	text->start = next;
	return true;
}

static bool take_suffix(struct text *text, const char *suffix)
{
	size_t length = strlen(suffix);

	if (length > length_of(*text) || memcmp(text->end - length, suffix, length) != 0)
		return false;
	text->end -= length;
	return true;
}

static bool take_last_number(struct text *text, char separator, uint32_t *number)
{
	const char *digit = text->end;

	while (digit > text->start && text->end - digit < MAX_DIGITS && isdigit((uint8_t)digit[-1]))
		digit--;
	if (digit == text->end || digit == text->start || digit[-1] != separator)
		return false;

	const char *end = text->end;

	text->end = digit - 1;
	for (*number = 0; digit < end; digit++)
		*number = *number * 10 + (*digit - '0');
	return true;
}

/* ":line" or ":line:column" */
static bool take_position(struct text *text, struct parts *parts)
{
	uint32_t last;

	if (!take_last_number(text, ':', &last))
		return false;
	if (take_last_number(text, ':', &parts->line))
		parts->column = last;
	else
		parts->line = last;
	return true;
}

/* Both a name ("get size") and a path may hold spaces. */
static const char *find_space_before_script(struct text text)
{
	static const char *const starts[] = { " file://", " node:", " http://", " https://", " /" };

	if (length_of(text) && *text.start == ' ')
		return text.start;
	for (size_t i = 0; i < JD_COUNT(starts); i++) {
		const char *space = find(text, starts[i]);

		if (space)
			return space;
	}
	return memrchr(text.start, ' ', length_of(text));
}

/* "o" marks on-stack replacement, and "'" code that is specialised for one context. */
static void take_v8_marker(struct parts *parts)
{
	static const struct {
		const char *marker, *tier;
	} markers[] = {
		{ "~", "Interpreter" }, { "^", "Baseline" },  { "+", "Maglev" },
		{ "o+", "Maglev" },     { "*", "Optimized" }, { "o*", "Optimized" },
	};

	for (size_t i = 0; i < JD_COUNT(markers); i++) {
		if (take_prefix(&parts->name, markers[i].marker)) {
			take_prefix(&parts->name, "'");
			parts->tier = text_of(markers[i].tier);
			return;
		}
	}
}

/* "*name script:line:column" */
static bool split_v8(struct parts *parts)
{
	struct text *name = &parts->name;

	take_v8_marker(parts);

	const char *space = find_space_before_script(*name);

	if (!space)
		return true;

	struct text script = { space + 1, name->end };

	if (take_position(&script, parts) || space == name->start) {
		parts->file = script;
		name->end = space;
	}
	return true;
}

/* "name-index" */
static bool split_wasm(struct parts *parts)
{
	uint32_t index;

	take_last_number(&parts->name, '-', &index);
	return true;
}

/* "Tier: ", where the tier is a word that may have a number after it. */
static bool take_tier(struct parts *parts)
{
	struct text *name = &parts->name;
	const char *colon = memchr(name->start, ':', jd_min(length_of(*name), MAX_TIER_LENGTH + 1));

	if (!colon || name->end - colon < 3 || colon[1] != ' ' || !isalpha((uint8_t)*name->start))
		return false;
	for (const char *c = name->start; c < colon; c++) {
		if (!isalnum((uint8_t)*c) && !strchr("-_+.", *c) &&
		    !(*c == ' ' && isdigit((uint8_t)c[1])))
			return false;
	}
	parts->tier = (struct text){ name->start, colon };
	name->start = colon + 2;
	return true;
}

/* "DFG: name#hash:[addresses and flags]" */
static bool split_javascriptcore(struct parts *parts)
{
	if (!take_tier(parts))
		return false;

	const char *details = find(parts->name, ":[");

	if (details)
		parts->name.end = details;
	return true;
}

/* "name:file" */
static bool split_cpython(struct parts *parts)
{
	const char *colon = find(parts->name, ":");

	if (colon) {
		parts->file = (struct text){ colon + 1, parts->name.end };
		parts->name.end = colon;
	}
	return true;
}

/* "name@file:line" */
static bool split_yjit(struct parts *parts)
{
	const char *at = find(parts->name, "@");
	struct text file = { at ? at + 1 : parts->name.end, parts->name.end };

	/* The methods -@ and +@ have one in their names. */
	take_prefix(&file, "@");
	if (take_position(&file, parts)) {
		parts->file = file;
		parts->name.end = file.start - 1;
	}
	return true;
}

/* "number$name$line". The line is where the trace starts, not where the function does. */
static bool split_php_trace(struct parts *parts)
{
	const char *dollar = find(parts->name, "$");
	uint32_t line;

	if (!dollar)
		return false;
	parts->name.start = dollar + 1;
	return take_last_number(&parts->name, '$', &line);
}

/* "module:function/arity" or "global::name" */
static bool is_erlang(struct parts *parts)
{
	return find(parts->name, ":") && !find(parts->name, ": ") && !find(parts->name, " (");
}

/* The parenthesis that the last character closes, if a space comes before it. */
static const char *find_location(struct text text)
{
	size_t depth = 1;

	if (!take_suffix(&text, ")"))
		return NULL;
	for (const char *c = text.end; c > text.start + 2;) {
		c--;
		depth += (*c == ')') - (*c == '(');
		if (!depth)
			return c[-1] == ' ' ? c : NULL;
	}
	return NULL;
}

/* "Tier: name (file:line:column)". Java's "StubRoutines (1)" has no file. */
static bool split_generic(struct parts *parts)
{
	bool has_tier = take_tier(parts);
	const char *parenthesis = find_location(parts->name);

	if (!parenthesis)
		return true;

	struct text file = { parenthesis + 1, parts->name.end - 1 };

	if (take_position(&file, parts) || (has_tier && (find(file, ".") || find(file, "/")))) {
		parts->file = file;
		parts->name.end = parenthesis - 1;
	}
	return true;
}

/* The first that fits holds. The last fits everything. */
static const struct convention conventions[] = {
	/* V8 */
	{ "JS:", "-liftoff", "Liftoff", split_wasm },
	{ "JS:", "-turbofan", "TurboFan", split_wasm },
	{ "Function:", "-liftoff", "Liftoff", split_wasm },
	{ "Function:", "-turbofan", "TurboFan", split_wasm },
	{ "JS:", "", "", split_v8 },
	{ "LazyCompile:", "", "", split_v8 },
	{ "Function:", "", "", split_v8 },
	{ "Script:", "", "", split_v8 },
	{ "Eval:", "", "", split_v8 },
	{ "InterpretedFunction:", "", "Interpreter", split_v8 },
	{ "Builtin:", "", "Builtin", NULL },
	{ "BytecodeHandler:", "", "BytecodeHandler", NULL },
	{ "RegExp:", "", "RegExp", NULL },
	{ "Stub:", "", "Stub", NULL },
	/* JavaScriptCore */
	{ "JSC-", "", "", split_javascriptcore },
	/* CPython */
	{ "py::", "", "", split_cpython },
	/* Ruby */
	{ "[JIT] ", "", "YJIT", split_yjit },
	/* PHP */
	{ "TRACE-", "", "Trace", split_php_trace },
	{ "JIT$$", "", "", NULL },
	{ "JIT$", "", "", NULL },
	/* Erlang's map */
	{ "$", "", "", is_erlang },
	/* .NET */
	{ "", "[QuickJitted]", "QuickJitted", NULL },
	{ "", "[MinOptJitted]", "MinOptJitted", NULL },
	{ "", "[Optimized]", "Optimized", NULL },
	{ "", "[OptimizedTier1]", "OptimizedTier1", NULL },
	{ "", "[OptimizedTier1OSR]", "OptimizedTier1OSR", NULL },
	{ "", "[InstrumentedTier]", "InstrumentedTier", NULL },
	{ "", "[InstrumentedTierOptimized]", "InstrumentedTierOptimized", NULL },
	{ "", "[PreJIT]", "PreJIT", NULL },
	/* Ours and SpiderMonkey's */
	{ "", "", "", split_generic },
};

/* No runtime puts a space after its prefix but V8, for a nameless function; we always do. */
static bool is_generic_tier(const struct convention *convention, struct text rest)
{
	struct parts ignored;

	if (!convention->prefix[0] || !take_prefix(&rest, " "))
		return false;
	return convention->split != split_v8 || !take_position(&rest, &ignored);
}

static void apply_conventions(struct text symbol, struct parts *parts)
{
	for (const struct convention *convention = conventions;; convention++) {
		struct text name = symbol;

		if (!take_prefix(&name, convention->prefix) ||
		    !take_suffix(&name, convention->suffix) || is_generic_tier(convention, name))
			continue;
		*parts = (struct parts){ text_of(convention->tier), name, text_of(""), 0, 0 };
		if (!convention->split || convention->split(parts))
			return;
	}
}

static size_t store(struct jd_buffer *storage, struct text text)
{
	size_t position = storage->size;

	jd_put(storage, text.start, length_of(text));
	jd_put_u8(storage, 0);
	return position;
}

void split_symbol(const char *symbol, struct jd_function *function, struct jd_buffer *storage)
{
	struct parts parts;

	apply_conventions(text_of(symbol), &parts);
	jd_buffer_reset(storage);

	size_t name =
		store(storage, length_of(parts.name) ? parts.name : text_of(JD_ANONYMOUS_NAME));
	size_t tier = store(storage, parts.tier);
	size_t file = store(storage, parts.file);
	const char *strings = (const char *)storage->data;

	must(!storage->failed);
	*function = (struct jd_function){ strings + name, strings + tier, strings + file,
					  parts.line,     parts.column,   0 };
}

bool symbol_may_continue(const char *symbol, size_t length)
{
	struct text text = { symbol, symbol + length };
	struct parts ignored;

	if (take_prefix(&text, "RegExp:"))
		return true;
	for (size_t i = 0; i < JD_COUNT(conventions); i++) {
		if (conventions[i].split == split_v8 && take_prefix(&text, conventions[i].prefix))
			return !take_position(&text, &ignored);
	}
	return false;
}
