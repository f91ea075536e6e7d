/* Runs in signal handlers. */
#include "profiler/live/thread.h"

#ifdef __x86_64__
#include <ucontext.h>

struct jd_registers jd_registers_of(const void *ucontext, uint64_t others[JD_GENERAL_REGISTERS])
{
	static const uint8_t by_number[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
					     REG_R12, REG_R13, REG_R14, REG_R15 };
	const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;

	for (size_t i = 0; i < JD_COUNT(by_number); i++)
		others[i] = saved[by_number[i]];
	return (struct jd_registers){ saved[REG_RIP], saved[REG_RSP],
				      saved[REG_RBP], 0,
				      others,         (1u << JD_COUNT(by_number)) - 1 };
}

__asm__(".pushsection .text.jd_call_on_stack, \"ax\"\n"
	".globl jd_call_on_stack\n"
	".hidden jd_call_on_stack\n"
	".type jd_call_on_stack, @function\n"
	"jd_call_on_stack:\n"
	"	.cfi_startproc\n"
	"	push %rbp\n"
	"	.cfi_def_cfa_offset 16\n"
	"	.cfi_offset %rbp, -16\n"
	"	mov %rsp, %rbp\n"
	"	.cfi_def_cfa_register %rbp\n"
	"	mov %rcx, %rsp\n"
	"	call *%rdx\n"
	"	leave\n"
	"	.cfi_def_cfa %rsp, 8\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size jd_call_on_stack, . - jd_call_on_stack\n"
	".popsection");
#endif
