#include "parser.h"

#include <string.h>

#include "lexer.h"

/* These bound the parser's recursion and the size of a stack frame. */
#define MAX_NESTING 200
#define MAX_LOCALS 256

struct parser {
	struct lexer lexer;
	struct program program;
	struct function *function;
	struct token locals[MAX_LOCALS];
	uint32_t stack_depth, loop_depth, nesting;
	bool at_jump_target;
};

static const struct binary_operator {
	const char *text;
	enum opcode opcode;
	int precedence;
} binary_operators[] = {
	{ "==", OP_EQ, 1 }, { "!=", OP_NE, 1 }, { "<", OP_LT, 1 },  { "<=", OP_LE, 1 },
	{ ">", OP_GT, 1 },  { ">=", OP_GE, 1 }, { "+", OP_ADD, 2 }, { "-", OP_SUB, 2 },
	{ "*", OP_MUL, 3 }, { "/", OP_DIV, 3 }, { "%", OP_MOD, 3 },
};

static void parse_expression(struct parser *p, int min_precedence);
static struct position parse_block(struct parser *p);

static int stack_effect(enum opcode opcode, int64_t operand)
{
	if (opcode == OP_CONST || opcode == OP_LOAD)
		return 1;
	if (opcode == OP_CALL)
		return 1 - operand;
	return opcode == OP_JUMP ? 0 : -1;
}

/* Returns the bytecode offset. */
static uint32_t emit(struct parser *p, struct position at, enum opcode opcode, int64_t operand)
{
	struct function *function = p->function;
	struct instruction instruction = {
		.opcode = opcode,
		.operand = operand,
		.at = at,
		.stack_depth = p->stack_depth,
		.loop_depth = p->loop_depth,
		.is_jump_target = p->at_jump_target,
	};

	APPEND(function->code, function->length, instruction);
	p->at_jump_target = false;
	p->stack_depth += stack_effect(opcode, operand);
	if (p->stack_depth > function->max_stack_depth)
		function->max_stack_depth = p->stack_depth;
	return function->length - 1;
}

static uint32_t jump_target(struct parser *p)
{
	p->at_jump_target = true;
	return p->function->length;
}

static void land_jump(struct parser *p, uint32_t jump)
{
	p->function->code[jump].operand = jump_target(p);
}

static void nest(struct parser *p)
{
	if (++p->nesting > MAX_NESTING)
		fail_at(&p->lexer.token.at, "nested more than %d deep", MAX_NESTING);
}

/* The first mention creates a function, so that a call may precede the definition. */
static struct function *function_named(struct parser *p, const struct token *name)
{
	struct function **link = &p->program.functions;

	while (*link && !token_is(name, (*link)->name))
		link = &(*link)->next;
	if (!*link) {
		*link = allocate(1, sizeof(**link));
		(*link)->name = memcpy(allocate(name->length + 1, 1), name->text, name->length);
	}
	return *link;
}

/* Returns local_count for an unknown name. */
static uint32_t find_local(const struct parser *p, const struct token *name)
{
	uint32_t i = 0;

	while (i < p->function->local_count &&
	       (p->locals[i].length != name->length ||
		memcmp(p->locals[i].text, name->text, name->length) != 0))
		i++;
	return i;
}

static uint32_t declare_local(struct parser *p, const struct token *name)
{
	uint32_t local = find_local(p, name);

	if (local == MAX_LOCALS)
		fail_at(&name->at, "more than %d variables", MAX_LOCALS);
	if (local == p->function->local_count)
		p->locals[p->function->local_count++] = *name;
	return local;
}

static void parse_call(struct parser *p, const struct token *name)
{
	uint32_t count = 0, call;

	for (; !lexer_accept(&p->lexer, ")"); count++) {
		if (count && !lexer_accept(&p->lexer, ","))
			lexer_fail_expected(&p->lexer, "',' or ')'");
		parse_expression(p, 0);
	}
	call = emit(p, name->at, OP_CALL, count);
	p->function->code[call].callee = function_named(p, name);
}

static void parse_variable_or_call(struct parser *p)
{
	struct token name = lexer_take(&p->lexer);
	uint32_t local = find_local(p, &name);

	if (lexer_accept(&p->lexer, "("))
		parse_call(p, &name);
	else if (local < p->function->local_count)
		emit(p, name.at, OP_LOAD, local);
	else
		fail_at(&name.at, "unknown variable '%.*s'", name.length, name.text);
}

static void parse_operand(struct parser *p)
{
	struct position at = p->lexer.token.at;

	nest(p);
	if (p->lexer.token.kind == TOKEN_NUMBER) {
		emit(p, at, OP_CONST, lexer_take(&p->lexer).number);
	} else if (p->lexer.token.kind == TOKEN_NAME) {
		parse_variable_or_call(p);
	} else if (lexer_accept(&p->lexer, "-")) {
		emit(p, at, OP_CONST, 0);
		parse_operand(p);
		emit(p, at, OP_SUB, 0);
	} else if (lexer_accept(&p->lexer, "(")) {
		parse_expression(p, 0);
		lexer_expect(&p->lexer, ")");
	} else {
		lexer_fail_expected(&p->lexer, "an expression");
	}
	p->nesting--;
}

static const struct binary_operator *find_operator(const struct token *token)
{
	for (size_t i = 0; i < LENGTH(binary_operators); i++)
		if (token_is(token, binary_operators[i].text))
			return &binary_operators[i];
	return NULL;
}

static void parse_expression(struct parser *p, int min_precedence)
{
	const struct binary_operator *binary;

	parse_operand(p);
	while ((binary = find_operator(&p->lexer.token)) && binary->precedence >= min_precedence) {
		struct position at = lexer_take(&p->lexer).at;

		parse_expression(p, binary->precedence + 1);
		emit(p, at, binary->opcode, 0);
	}
}

/* Parses a condition and its block. Returns the jump that skips the block. */
static uint32_t parse_guarded_block(struct parser *p, struct position at)
{
	uint32_t skip;

	parse_expression(p, 0);
	skip = emit(p, at, OP_JUMPZ, 0);
	parse_block(p);
	return skip;
}

static void parse_if(struct parser *p, struct position at)
{
	uint32_t skip_then = parse_guarded_block(p, at), skip_else;

	if (!token_is(&p->lexer.token, "else")) {
		land_jump(p, skip_then);
		return;
	}
	skip_else = emit(p, lexer_take(&p->lexer).at, OP_JUMP, 0);
	land_jump(p, skip_then);
	nest(p);
	if (token_is(&p->lexer.token, "if"))
		parse_if(p, lexer_take(&p->lexer).at);
	else
		parse_block(p);
	p->nesting--;
	land_jump(p, skip_else);
}

static void parse_while(struct parser *p, struct position at)
{
	uint32_t top = jump_target(p), leave;

	p->loop_depth++;
	leave = parse_guarded_block(p, at);
	emit(p, at, OP_JUMP, top);
	p->loop_depth--;
	land_jump(p, leave);
}

static void parse_assignment_or_call(struct parser *p)
{
	struct token name = lexer_take(&p->lexer);

	if (lexer_accept(&p->lexer, "(")) {
		parse_call(p, &name);
		emit(p, name.at, OP_POP, 0);
	} else {
		lexer_expect(&p->lexer, "=");
		parse_expression(p, 0);
		emit(p, name.at, OP_STORE, declare_local(p, &name));
	}
}

static void parse_statement(struct parser *p)
{
	struct token first = p->lexer.token;

	if (first.kind == TOKEN_NAME) {
		parse_assignment_or_call(p);
	} else if (lexer_accept(&p->lexer, "if")) {
		parse_if(p, first.at);
	} else if (lexer_accept(&p->lexer, "while")) {
		parse_while(p, first.at);
	} else if (lexer_accept(&p->lexer, "print") || lexer_accept(&p->lexer, "return")) {
		parse_expression(p, 0);
		emit(p, first.at, token_is(&first, "print") ? OP_PRINT : OP_RETURN, 0);
	} else {
		lexer_fail_expected(&p->lexer, "a statement or '}'");
	}
	lexer_accept(&p->lexer, ";");
}

/* Returns the position of the closing brace. */
static struct position parse_block(struct parser *p)
{
	nest(p);
	lexer_expect(&p->lexer, "{");
	while (!token_is(&p->lexer.token, "}"))
		parse_statement(p);
	p->nesting--;
	return lexer_take(&p->lexer).at;
}

static void parse_parameters(struct parser *p)
{
	lexer_expect(&p->lexer, "(");
	for (uint32_t i = 0; !lexer_accept(&p->lexer, ")"); i++) {
		struct token name;

		if (i && !lexer_accept(&p->lexer, ","))
			lexer_fail_expected(&p->lexer, "',' or ')'");
		name = lexer_expect_name(&p->lexer);
		if (i == MAX_PARAMETERS)
			fail_at(&name.at, "more than %d parameters", MAX_PARAMETERS);
		if (declare_local(p, &name) != i)
			fail_at(&name.at, "parameter '%.*s' is repeated", name.length, name.text);
	}
	p->function->parameter_count = p->function->local_count;
}

static void parse_function(struct parser *p)
{
	struct token name = lexer_expect_name(&p->lexer);
	struct function *function = function_named(p, &name);

	if (function->code)
		fail_at(&name.at, "'%s' is already defined on line %u", function->name,
			function->at.line);
	if (token_is(&name, "start"))
		p->program.start = function;
	p->function = function;
	function->at = name.at;
	parse_parameters(p);
	function->end = parse_block(p);
	emit(p, function->end, OP_CONST, 0);
	emit(p, function->end, OP_RETURN, 0);
}

static void check_calls(const struct function *function)
{
	for (uint32_t i = 0; i < function->length; i++) {
		const struct instruction *call = &function->code[i];

		if (call->opcode != OP_CALL)
			continue;
		if (!call->callee->code)
			fail_at(&call->at, "unknown function '%s'", call->callee->name);
		if (call->operand != call->callee->parameter_count)
			fail_at(&call->at, "wrong number of arguments: '%s' takes %u, not %u",
				call->callee->name, call->callee->parameter_count,
				(uint32_t)call->operand);
	}
}

struct program parse_file(const char *path)
{
	struct parser p = { 0 };

	lexer_init(&p.lexer, path);
	while (p.lexer.token.kind != TOKEN_END) {
		lexer_expect(&p.lexer, "fn");
		parse_function(&p);
	}
	for (struct function *function = p.program.functions; function; function = function->next)
		check_calls(function);
	if (!p.program.start)
		fail_at(&p.lexer.token.at, "the program has no 'fn start()'");
	if (p.program.start->parameter_count)
		fail_at(&p.program.start->at, "'start' takes no parameters");
	lexer_deinit(&p.lexer);
	return p.program;
}
