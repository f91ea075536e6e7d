#include "analysis/render/short_name.h"

#include "analysis/render/table.h"

#include <ctype.h>

static bool fits(const char *text, size_t width)
{
	return jd_text_width(text, strlen(text)) <= width;
}

/* Past the bracket that closes the one at text, or NULL. */
static const char *skip_brackets(const char *text)
{
	const char opener = *text, closer = opener == '(' ? ')' : opener == '<' ? '>' : ']';

	for (size_t depth = 0; *text; text++) {
		depth += (*text == opener) - (*text == closer);
		if (!depth)
			return text + 1;
	}
	return NULL;
}

/* "<init>", "[gc]", "(anonymous namespace)" and "operator<" are names, and hold no arguments. */
static bool opens_arguments(const char *name, const char *at)
{
	const size_t length = strlen("operator");

	if (at == name ||
	    ((size_t)(at - name) >= length && !memcmp(at - length, "operator", length)))
		return false;
	return isalnum((uint8_t)at[-1]) || (uint8_t)at[-1] >= 0x80 || strchr("_$>])", at[-1]);
}

/* Each works in place. */
static void drop_arguments(char *name, const char *openers)
{
	char *out = name;

	for (const char *in = name; *in;) {
		const char *end = strchr(openers, *in) && opens_arguments(name, out)
					  ? skip_brackets(in)
					  : NULL;

		if (end)
			in = end;
		else
			*out++ = *in++;
	}
	*out = '\0';
}

/* The next character that is not within brackets. */
static const char *next_outside(const char *at)
{
	const char *end = strchr("(<[", *at) ? skip_brackets(at) : NULL;

	return end ? end : at + 1;
}

/* .NET writes "instance void [Assembly] Class::Method(...)". */
static void drop_return_type(char *name)
{
	const char *word = name, *start = name;

	for (const char *at = name; *at; at = next_outside(at)) {
		if (*at == ' ')
			word = at + 1;
		else if (at[0] == ':' && at[1] == ':')
			start = word;
	}
	memmove(name, start, strlen(start) + 1);
}

void jd_put_bare_name(struct jd_buffer *out, const char *name, size_t width)
{
	size_t start = out->size;

	jd_put(out, name, strlen(name) + 1);
	if (out->failed)
		return;

	char *copy = (char *)out->data + start;

	if (!fits(copy, width))
		drop_arguments(copy, "<[");
	if (!fits(copy, width))
		drop_return_type(copy);
	if (!fits(copy, width))
		drop_arguments(copy, "(");
	out->size = start + strlen(copy);
}

const char *jd_skip_qualifiers(const char *name, size_t width)
{
	/* After a space comes a remark, as in "get size" and "f (inlined)", or a regular
	 * expression. */
	for (const char *at = name; *at && *at != ' ' && !fits(name, width);
	     at = next_outside(at)) {
		size_t length = at[0] == ':' && at[1] == ':' ? 2 : *at == '.' || *at == '\\';

		if (length && at > name &&
		    (isalpha((uint8_t)at[length]) || (at[length] && strchr("_$<(~", at[length]))))
			name = at + length;
	}
	return name;
}
