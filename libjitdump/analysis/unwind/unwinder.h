/*
 * Steps from a frame to its caller, for recorded stacks and live ones alike. It allocates nothing,
 * takes no lock and reads memory only through jd_memory, so a signal handler may use it. Finding
 * the rules for each frame is up to the caller, who knows what code is where.
 */
#ifndef JD_UNWIND_UNWINDER_H
#define JD_UNWIND_UNWINDER_H

#include "analysis/unwind/table.h"
#include "base/arch.h"

#define JD_MAX_FRAMES 8192

/* A stretch of the stack that is known to be readable. */
struct jd_memory {
	uint64_t start, size;
	const uint8_t *bytes;
	/* Optional: tries to make the stretch cover the word at address. */
	bool (*extend)(struct jd_memory *memory, uint64_t address);
};

struct jd_registers {
	uint64_t pc, sp, fp, lr;
	const uint64_t *others; /* by DWARF number; they must last as long as the walk */
	uint32_t known_others;  /* a bit for each */
};

enum jd_step {
	JD_STEP_CALLER,   /* the registers are now the caller's */
	JD_STEP_COMPLETE, /* this was the outermost frame */
	/* The stack is cut here. */
	JD_STEP_UNREADABLE,
	JD_STEP_UNKNOWN_RULE,
	JD_STEP_NULL_FRAME_POINTER, /* how native code marks the outermost frame; JIT code may not
				     */
	JD_STEP_BAD_FRAME_POINTER,
	JD_STEP_NO_PROGRESS,
};

struct jd_unwinder {
	const struct jd_arch *arch;
	struct jd_memory *memory;
	uint64_t values[JD_BASE_OTHER];
	/* Few rules need another register, so the walk follows only where each preserved one is. */
	const uint64_t *others;
	uint64_t saved_at[JD_MAX_PRESERVED]; /* 0 while it has its first value */
	uint32_t known_others, lost_slots;
	unsigned known;  /* a bit for each of the values */
	bool is_exact;   /* pc is an interrupted instruction, not a return address */
	uint32_t frames; /* stepped over so far */
};

void jd_unwinder_init(struct jd_unwinder *unwinder, const struct jd_arch *arch,
		      struct jd_memory *memory, const struct jd_registers *registers);

bool jd_read_stack(struct jd_memory *memory, uint64_t address, uint64_t *word);

/* An address within the frame's current instruction. A call can be a function's last. */
static inline uint64_t jd_unwinder_address(const struct jd_unwinder *unwinder)
{
	return unwinder->values[JD_BASE_PC] - !unwinder->is_exact;
}

/* terms is that of the table that the rules are from. No rules means: follow the frame pointer. */
enum jd_step jd_unwinder_step(struct jd_unwinder *unwinder, const struct jd_rule_set *rules,
			      const struct jd_term *terms);

/*
 * For code that has no rules and was interrupted at offset: where its instructions show that the
 * frame pointer is not yet, or no longer, its own, the rules that hold instead. Else NULL.
 */
const struct jd_rule_set *jd_rules_outside_frame(const struct jd_arch *arch, struct jd_span code,
						 uint32_t offset);
const struct jd_rule_set *jd_rules_outside_frame_x86_64(struct jd_span code, uint32_t offset);
const struct jd_rule_set *jd_rules_outside_frame_aarch64(struct jd_span code, uint32_t offset);

/* aarch64's signal trampoline has no CFI. These are its instructions, and the rules that it lacks.
 */
#define JD_AARCH64_SIGRETURN UINT64_C(0xd4000001d2801168) /* mov x8, #139; svc #0 */
extern const struct jd_rule_set jd_aarch64_signal_rules;

#endif
