/* An IR listing: for each blob a line with its symbol, then a line for each op. */
#include "format/symbol.h"

#include "base/text.h"
#include "include/jitdump.h"

#define MAX_LISTED_OP 4096

void jd_put_listed_op(struct jd_buffer *out, const char *text, uint32_t bytecode_offset)
{
	jd_put_text(out, "    ");
	jd_put_printable(out, text, strlen(text), MAX_LISTED_OP);
	if (bytecode_offset != JITDUMP_NO_BYTECODE) {
		jd_put_text(out, "  ; bytecode ");
		jd_put_decimal(out, bytecode_offset);
	}
	jd_put_u8(out, '\n');
}
