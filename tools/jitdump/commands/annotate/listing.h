/* Source lines, their ops and their instructions, nested, in address order, on standard output. */
#ifndef ANNOTATE_LISTING_H
#define ANNOTATE_LISTING_H

#include "commands/annotate/choice.h"

/* Lists the first limit parts. total is the weight of all samples. */
void print_listing(const struct choice *choice, const struct query *query, size_t limit,
		   uint64_t total);

#endif
