#include "lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void lexer_init(struct lexer *lexer, const char *path)
{
	FILE *file = fopen(path, "r");
	char *absolute = file ? realpath(path, NULL) : NULL;
	char *source = NULL;
	size_t size = 0;

	if (!file)
		fail("%s: %s", path, strerror(errno));
	for (int c; (c = getc(file)) != EOF;)
		APPEND(source, size, c);
	if (ferror(file))
		fail("%s: %s", path, strerror(errno));
	fclose(file);
	APPEND(source, size, '\0');

	*lexer = (struct lexer){ .source = source, .end = source + size - 1 };
	lexer->next = lexer->line_start = source;
	/* A pipe has no real path. */
	lexer->token.at = (struct position){ .file = absolute ? absolute : path, .line = 1 };
	lexer_take(lexer);
}

void lexer_deinit(struct lexer *lexer)
{
	free(lexer->source);
}

bool token_is(const struct token *token, const char *text)
{
	return !strncmp(token->text, text, token->length) && !text[token->length];
}

static void skip_blanks(struct lexer *lexer)
{
	for (bool in_comment = false; lexer->next < lexer->end; lexer->next++) {
		if (*lexer->next == '\n') {
			in_comment = false;
			lexer->token.at.line++;
			lexer->line_start = lexer->next + 1;
		} else if (*lexer->next == '#') {
			in_comment = true;
		} else if (!in_comment && !isspace((unsigned char)*lexer->next)) {
			break;
		}
	}
}

static void scan_word(struct token *token)
{
	static const char *const keywords[] = { "fn", "if", "else", "while", "return", "print" };

	while (isalnum((unsigned char)token->text[token->length]) ||
	       token->text[token->length] == '_')
		token->length++;
	token->kind = TOKEN_NAME;
	for (size_t i = 0; i < LENGTH(keywords); i++)
		if (token_is(token, keywords[i]))
			token->kind = TOKEN_KEYWORD;
}

static void scan_number(struct token *token)
{
	char *end;

	errno = 0;
	token->kind = TOKEN_NUMBER;
	token->number = strtoll(token->text, &end, 10);
	token->length = end - token->text;
	if (errno)
		fail_at(&token->at, "the number does not fit in 64 bits");
}

static void scan_symbol(struct token *token)
{
	unsigned char first = token->text[0];

	if (!isgraph(first))
		fail_at(&token->at, "unexpected byte 0x%02x", first);
	token->kind = TOKEN_SYMBOL;
	token->length = strchr("=!<>", first) && token->text[1] == '=' ? 2 : 1;
}

struct token lexer_take(struct lexer *lexer)
{
	struct token taken = lexer->token, *token = &lexer->token;

	skip_blanks(lexer);
	token->at.column = lexer->next - lexer->line_start + 1;
	token->text = lexer->next;
	token->length = 0;
	if (lexer->next == lexer->end)
		token->kind = TOKEN_END;
	else if (isdigit((unsigned char)*token->text))
		scan_number(token);
	else if (isalpha((unsigned char)*token->text) || *token->text == '_')
		scan_word(token);
	else
		scan_symbol(token);
	lexer->next += token->length;
	return taken;
}

bool lexer_accept(struct lexer *lexer, const char *text)
{
	if (!token_is(&lexer->token, text))
		return false;
	lexer_take(lexer);
	return true;
}

void lexer_fail_expected(const struct lexer *lexer, const char *what)
{
	const struct token *token = &lexer->token;

	if (token->kind == TOKEN_END)
		fail_at(&token->at, "expected %s, found the end of the file", what);
	fail_at(&token->at, "expected %s, found '%.*s'", what, token->length, token->text);
}

void lexer_expect(struct lexer *lexer, const char *text)
{
	char quoted[16];

	if (lexer_accept(lexer, text))
		return;
	snprintf(quoted, sizeof(quoted), "'%s'", text);
	lexer_fail_expected(lexer, quoted);
}

struct token lexer_expect_name(struct lexer *lexer)
{
	if (lexer->token.kind != TOKEN_NAME)
		lexer_fail_expected(lexer, "a name");
	return lexer_take(lexer);
}
