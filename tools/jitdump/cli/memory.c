#include "cli/memory.h"

#include "cli/messages.h"

void out_of_memory(void)
{
	die("out of memory");
}
