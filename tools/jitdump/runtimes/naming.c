#include "runtimes/naming.h"

#include "format/symbol.h"
#include "runtimes/runtimes.h"
#include "support/demangle.h"
#include "support/memory.h"

#include <ctype.h>

/* With its "0x". A shorter number is taken for a constant. */
#define SHORTEST_ADDRESS 8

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

/* "Tier: name (file:line:column)". This is ours, and SpiderMonkey's. Java's "StubRoutines (1)" has
 * no file. */
static bool split_generic(struct symbol_parts *parts)
{
	bool has_tier = take_tier(parts);
	const char *parenthesis = find_location(parts->name);

	if (!parenthesis)
		return true;

	struct text file = { parenthesis + 1, parts->name.end - 1 };

	if (take_position(&file, parts) ||
	    (has_tier && (find_text(file, ".") || find_text(file, "/")))) {
		parts->file = file;
		parts->name.end = parenthesis - 1;
	}
	return true;
}

/*
 * We write a space after a tier, as in "Stub: name". No runtime has one after its prefix, except
 * before the script and position of a function with no name.
 */
static bool is_after_our_tier(const struct spelling *spelling, struct text rest)
{
	struct symbol_parts ignored;

	return take_prefix(&rest, " ") && !(spelling->split && take_position(&rest, &ignored));
}

static bool fits(const struct spelling *spelling, struct text symbol, struct symbol_parts *parts)
{
	if (!take_prefix(&symbol, spelling->prefix) || !take_suffix(&symbol, spelling->suffix))
		return false;
	if (spelling->prefix[0] && is_after_our_tier(spelling, symbol))
		return false;
	*parts = (struct symbol_parts){ text_of(spelling->tier), symbol, text_of(""), 0, 0 };
	return !spelling->split || spelling->split(parts);
}

static void find_parts(struct text symbol, struct symbol_parts *parts)
{
	for (size_t i = 0; runtimes[i]; i++) {
		for (const struct spelling *spelling = runtimes[i]->spellings;
		     spelling && spelling->prefix; spelling++) {
			if (fits(spelling, symbol, parts))
				return;
		}
	}
	fits(&(struct spelling){ .prefix = "", .suffix = "", .tier = "", .split = split_generic },
	     symbol, parts);
}

static size_t store(struct jd_buffer *storage, struct text text)
{
	size_t position = storage->size;

	jd_put(storage, text.start, length_of(text));
	jd_put_u8(storage, 0);
	return position;
}

void store_function(struct text tier, struct text name, struct text file,
		    struct jd_function *function, struct jd_buffer *storage)
{
	jd_buffer_reset(storage);

	size_t tier_at = store(storage, tier), name_at = store(storage, name),
	       file_at = store(storage, file);
	const char *strings = (const char *)storage->data;

	must(!storage->failed);
	*function = (struct jd_function){
		strings + name_at, strings + tier_at, strings + file_at, 0, 0, 0
	};
}

void split_symbol(const char *symbol, struct jd_function *function, struct jd_buffer *storage)
{
	struct symbol_parts parts = { 0 };

	find_parts(text_of(symbol), &parts);
	if (!length_of(parts.name))
		parts.name = text_of(JD_ANONYMOUS_NAME);
	store_function(parts.tier, parts.name, parts.file, function, storage);
	function->line = parts.line;
	function->column = parts.column;
}

char *demangle_name(const char *name)
{
	char *plain = NULL;

	for (size_t i = 0; !plain && runtimes[i]; i++)
		plain = runtimes[i]->demangle ? runtimes[i]->demangle(name) : NULL;
	return plain ? plain : demangle_native(name);
}

char *lasting_name(const char *name)
{
	static const char *const copy_marks[] = { ".isra.", ".constprop.", ".part.", ".llvm.",
						  ".lto_priv." };
	char *lasting = xstrdup(name);

	for (size_t i = 0; i < JD_COUNT(copy_marks); i++) {
		char *mark = strstr(lasting, copy_marks[i]);

		if (mark && isdigit((uint8_t)mark[strlen(copy_marks[i])]))
			*mark = '\0';
	}
	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->drop_passing_details)
			runtimes[i]->drop_passing_details(lasting);
	}
	for (char *address = lasting; (address = strstr(address, "0x")); address += 2) {
		char *rest = address + 2 + strspn(address + 2, "0123456789abcdefABCDEF");

		if (rest - address > SHORTEST_ADDRESS)
			memmove(address + 2, rest, strlen(rest) + 1);
	}
	return lasting;
}

bool symbol_may_continue(const char *symbol, size_t length)
{
	struct text text = { symbol, symbol + length };

	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->symbol_may_continue && runtimes[i]->symbol_may_continue(text))
			return true;
	}
	return false;
}
