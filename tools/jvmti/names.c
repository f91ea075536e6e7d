#include "names.h"

#include "base/buffer.h"

#include <string.h>

static const char *const primitive_types[128] = {
	['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
	['I'] = "int",  ['J'] = "long", ['S'] = "short",  ['Z'] = "boolean",
};

/* The JVM writes a character past U+FFFF as two surrogates of three bytes each. */
static void join_surrogates(uint8_t *text)
{
	uint8_t *out = text;

	while (*text) {
		if (text[0] != 0xed || (text[1] & 0xf0) != 0xa0 || !text[2] || text[3] != 0xed ||
		    (text[4] & 0xf0) != 0xb0 || !text[5]) {
			*out++ = *text++;
			continue;
		}

		uint32_t character = 0x10000 + ((text[1] & 0xf) << 16 | (text[2] & 0x3f) << 10 |
						(text[4] & 0xf) << 6 | (text[5] & 0x3f));

		*out++ = 0xf0 | character >> 18;
		for (int shift = 12; shift >= 0; shift -= 6)
			*out++ = 0x80 | (character >> shift & 0x3f);
		text += 6;
	}
	*out = '\0';
}

/* A buffer's spare room is more than most names need, and they are kept for long. */
static char *finish(struct jd_buffer *text)
{
	char *result = NULL;

	jd_put_u8(text, '\0');
	if (!text->failed) {
		join_surrogates(text->data);
		result = strdup((const char *)text->data);
	}
	jd_buffer_deinit(text);
	return result;
}

static const char *class_name(const char *signature)
{
	return signature + (signature[0] == 'L');
}

/* Counts the slash after the package too. */
static size_t package_length(const char *name)
{
	const char *slash = memrchr(name, '/', strcspn(name, ";"));

	return slash ? slash + 1 - name : 0;
}

/* As Class.getName() has it: a hidden class's suffix follows a slash. */
static void put_class(struct jd_buffer *text, const char *name)
{
	for (; *name && *name != ';'; name++)
		jd_put_u8(text, *name == '/' ? '.' : *name == '.' ? '/' : *name);
}

/* Returns where the next type starts. */
static const char *put_type(struct jd_buffer *text, const char *type)
{
	size_t dimensions = strspn(type, "[");

	type += dimensions;
	if (*type == 'L') {
		put_class(text, type + 1 + package_length(type + 1));
		type += strcspn(type, ";");
	} else if (primitive_types[*type & 0x7f]) {
		jd_put_text(text, primitive_types[*type & 0x7f]);
	}
	for (; dimensions; dimensions--)
		jd_put_text(text, "[]");
	return *type ? type + 1 : type;
}

char *readable_method_name(const char *class_signature, const char *name, const char *descriptor)
{
	const char *first = descriptor + (descriptor[0] == '(');
	struct jd_buffer text = { 0 };

	put_class(&text, class_name(class_signature));
	jd_put_u8(&text, '.');
	jd_put_text(&text, name);
	jd_put_u8(&text, '(');
	for (const char *type = first; *type && *type != ')';) {
		if (type != first)
			jd_put_text(&text, ", ");
		type = put_type(&text, type);
	}
	jd_put_u8(&text, ')');
	return finish(&text);
}

/* Some languages' compilers store a whole path. */
char *source_path(const char *class_signature, const char *source_file)
{
	const char *name = class_name(class_signature);
	struct jd_buffer text = { 0 };

	if (!strchr(source_file, '/'))
		jd_put(&text, name, package_length(name));
	jd_put_text(&text, source_file);
	return finish(&text);
}
