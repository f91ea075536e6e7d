#include "support/memory.h"

#include "support/messages.h"

void out_of_memory(void)
{
	die("out of memory");
}
