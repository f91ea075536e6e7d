#include "analysis/render/writers.h"

#include "base/text.h"

void jd_write_json_string(FILE *out, const char *text)
{
	const char *end = text + strlen(text), *plain = text;

	fputc('"', out);
	while (text < end) {
		size_t length = jd_utf8_length(text, end - text);
		unsigned code = (uint8_t)text[length == 2 && text[0] == '\xc2'];
		bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);

		if (length && !is_control && code != '"' && code != '\\') {
			text += length;
			continue;
		}
		fwrite(plain, 1, text - plain, out);
		if (length && !is_control)
			fprintf(out, "\\%c", code);
		else
			fprintf(out, "\\u%04x", length ? code : 0xfffd);
		plain = text += jd_max(length, 1);
	}
	fwrite(plain, 1, text - plain, out);
	fputc('"', out);
}
