/* Verdicts on standard output: the gravest findings first, and notes only if be_verbose. */
#ifndef CHECK_OUTPUT_H
#define CHECK_OUTPUT_H

#include "commands/check/verdict.h"

void print_verdict(const struct verdict *verdict);
void print_verdict_as_json(const struct verdict *verdict); /* one object */
void print_rules(void);

#endif
