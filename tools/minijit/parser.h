/*
 * Source to bytecode, in one pass.
 *
 *	program    = { "fn" NAME "(" [ NAME { "," NAME } ] ")" block }
 *	block      = "{" { statement [ ";" ] } "}"
 *	statement  = NAME "=" expression | call | "print" expression | "return" expression
 *	           | "while" expression block | if
 *	if         = "if" expression block [ "else" ( block | if ) ]
 *	expression = operands joined by, loosest first: == != < <= > >=, then + -, then * / %
 *	operand    = NUMBER | NAME | call | "-" operand | "(" expression ")"
 *	call       = NAME "(" [ expression { "," expression } ] ")"
 *
 * Values are 64-bit integers that wrap around; division truncates. Assigning to a variable
 * declares it. A function that runs off its end returns 0. "#" starts a comment.
 */
#ifndef MINIJIT_PARSER_H
#define MINIJIT_PARSER_H

#include "bytecode.h"

/* The program lives until the process ends. */
struct program parse_file(const char *path);

#endif
