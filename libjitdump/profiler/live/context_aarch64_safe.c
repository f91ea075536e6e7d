/* Runs in signal handlers. */
#include "profiler/live/thread.h"

#ifdef __aarch64__
#include <ucontext.h>

struct jd_registers jd_registers_of(const void *ucontext, uint64_t others[JD_GENERAL_REGISTERS])
{
	const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;

	memcpy(others, saved->regs, sizeof(saved->regs));
	return (struct jd_registers){
		saved->pc,       saved->sp, saved->regs[29],
		saved->regs[30], others,    (1u << JD_COUNT(saved->regs)) - 1
	};
}

__asm__(".pushsection .text.jd_call_on_stack, \"ax\"\n"
	".globl jd_call_on_stack\n"
	".hidden jd_call_on_stack\n"
	".type jd_call_on_stack, %function\n"
	".balign 4\n"
	"jd_call_on_stack:\n"
	"	.cfi_startproc\n"
	"	stp x29, x30, [sp, -16]!\n"
	"	.cfi_def_cfa_offset 16\n"
	"	.cfi_offset x29, -16\n"
	"	.cfi_offset x30, -8\n"
	"	mov x29, sp\n"
	"	.cfi_def_cfa_register x29\n"
	"	mov sp, x3\n"
	"	blr x2\n"
	"	mov sp, x29\n"
	"	ldp x29, x30, [sp], 16\n"
	"	.cfi_def_cfa sp, 0\n"
	"	.cfi_restore x29\n"
	"	.cfi_restore x30\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size jd_call_on_stack, . - jd_call_on_stack\n"
	".popsection");
#endif
