/* Splits a source file into tokens. */
#ifndef MINIJIT_LEXER_H
#define MINIJIT_LEXER_H

#include <stdbool.h>

#include "support.h"

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_KEYWORD, TOKEN_NUMBER, TOKEN_SYMBOL };

struct token {
	enum token_kind kind;
	const char *text; /* not NUL-terminated */
	int length;
	int64_t number;
	struct position at;
};

struct lexer {
	char *source;
	const char *next, *end, *line_start;
	struct token token; /* the first one not yet consumed */
};

void lexer_init(struct lexer *lexer, const char *path);
void lexer_deinit(struct lexer *lexer);

/* Consumes the current token and returns it. */
struct token lexer_take(struct lexer *lexer);

/* Consumes the current token if it reads text. */
bool lexer_accept(struct lexer *lexer, const char *text);
void lexer_expect(struct lexer *lexer, const char *text);
struct token lexer_expect_name(struct lexer *lexer);
_Noreturn void lexer_fail_expected(const struct lexer *lexer, const char *what);

bool token_is(const struct token *token, const char *text);

#endif
