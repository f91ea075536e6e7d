/* Runs in signal handlers. */
#include "analysis/unwind/unwinder.h"

/* aarch64 keeps authentication codes above the 48 bits that user addresses have. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#define BIT(base) (1u << (base))

/* Both machines keep the caller's frame pointer at fp, and the return address after it. */
static const struct jd_rule_set frame_pointer_rules = {
	.cfa = { JD_RULE_VALUE, JD_BASE_FP, 0, 16 },
	.ra = { JD_RULE_SAVED, JD_BASE_CFA, 0, -8 },
	.sp = { JD_RULE_VALUE, JD_BASE_CFA, 0, 0 },
	.fp = { JD_RULE_SAVED, JD_BASE_CFA, 0, -16 },
	.flags = JD_RULES_SIGNED_RA,
	.slots = { JD_SLOT_LOST, JD_SLOT_LOST, JD_SLOT_LOST, JD_SLOT_LOST, JD_SLOT_LOST,
		   JD_SLOT_LOST, JD_SLOT_LOST, JD_SLOT_LOST, JD_SLOT_LOST, JD_SLOT_LOST },
};

void jd_unwinder_init(struct jd_unwinder *unwinder, const struct jd_arch *arch,
		      struct jd_memory *memory, const struct jd_registers *registers)
{
	unwinder->arch = arch;
	unwinder->memory = memory;
	unwinder->values[JD_BASE_PC] = registers->pc;
	unwinder->values[JD_BASE_SP] = registers->sp;
	unwinder->values[JD_BASE_FP] = registers->fp;
	unwinder->values[JD_BASE_LR] = registers->lr;
	unwinder->known = BIT(JD_BASE_PC) | BIT(JD_BASE_SP) | BIT(JD_BASE_FP) |
			  (arch->has_link_register ? BIT(JD_BASE_LR) : 0);
	unwinder->others = registers->others;
	unwinder->known_others = registers->known_others;
	unwinder->lost_slots = 0;
	memset(unwinder->saved_at, 0, sizeof(unwinder->saved_at));
	unwinder->is_exact = true;
	unwinder->frames = 0;
}

/* The functions below give JD_STEP_CALLER when they have a value. */

/* A live stack has red zones of the sanitizers in it, and other threads' writes. */
__attribute__((no_sanitize("address", "thread"))) static inline enum jd_step
load(struct jd_memory *memory, uint64_t address, uint64_t *word)
{
	typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;
	uint64_t offset = address - memory->start;

	if (offset >= memory->size || memory->size - offset < sizeof(*word)) {
		if (!memory->extend || !memory->extend(memory, address))
			return JD_STEP_UNREADABLE;
		offset = address - memory->start;
	}
	*word = *(const any_word *)(memory->bytes + offset);
	return JD_STEP_CALLER;
}

bool jd_read_stack(struct jd_memory *memory, uint64_t address, uint64_t *word)
{
	return load(memory, address, word) == JD_STEP_CALLER;
}

JD_COLD static enum jd_step read_other(const struct jd_unwinder *unwinder, unsigned number,
				       uint64_t *value)
{
	bool is_intact = !unwinder->frames;

	for (unsigned i = 0; i < unwinder->arch->preserved_count; i++) {
		if (unwinder->arch->preserved[i] != number || (unwinder->lost_slots & BIT(i)))
			continue;
		if (unwinder->saved_at[i])
			return load(unwinder->memory, unwinder->saved_at[i], value);
		is_intact = true;
	}
	if (!is_intact || !(unwinder->known_others & BIT(number)))
		return JD_STEP_UNKNOWN_RULE;
	*value = unwinder->others[number];
	return JD_STEP_CALLER;
}

static inline enum jd_step add_base(const struct jd_unwinder *unwinder, uint8_t base,
				    int32_t offset, uint64_t *value)
{
	if (base >= JD_BASE_OTHER) {
		uint64_t other = 0;
		enum jd_step step = read_other(unwinder, base - JD_BASE_OTHER, &other);

		*value = other + offset;
		return step;
	}
	if (!(unwinder->known & BIT(base)))
		return JD_STEP_UNKNOWN_RULE;
	*value = unwinder->values[base] + offset;
	return JD_STEP_CALLER;
}

static uint64_t combine(uint8_t kind, uint64_t left, uint64_t right)
{
	switch (kind) {
	case JD_TERM_PLUS:
		return left + right;
	case JD_TERM_MINUS:
		return left - right;
	case JD_TERM_TIMES:
		return left * right;
	case JD_TERM_AND:
		return left & right;
	case JD_TERM_OR:
		return left | right;
	case JD_TERM_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case JD_TERM_SHIFT_RIGHT:
		return right < 64 ? left >> right : 0;
	default:
		return (int64_t)left >= (int64_t)right;
	}
}

/* Moves *next past the expression. It recurses at most JD_MAX_TERMS deep. */
static enum jd_step evaluate_terms(const struct jd_unwinder *unwinder, const struct jd_term **next,
				   uint64_t *value)
{
	const struct jd_term *term = (*next)++;
	uint64_t left = 0, right = 0;
	enum jd_step step;

	if (term->kind == JD_TERM_CONSTANT) {
		*value = (int64_t)term->value;
		return JD_STEP_CALLER;
	}
	if (term->kind == JD_TERM_BASE)
		return add_base(unwinder, term->base, term->value, value);
	if ((step = evaluate_terms(unwinder, next, &left)))
		return step;
	if (term->kind == JD_TERM_LOAD)
		return load(unwinder->memory, left, value);
	if ((step = evaluate_terms(unwinder, next, &right)))
		return step;
	*value = combine(term->kind, left, right);
	return JD_STEP_CALLER;
}

static inline enum jd_step evaluate(const struct jd_unwinder *unwinder, struct jd_rule rule,
				    const struct jd_term *terms, uint64_t *value)
{
	if (rule.kind == JD_RULE_VALUE || rule.kind == JD_RULE_SAVED) {
		enum jd_step step = add_base(unwinder, rule.base, rule.offset, value);

		return step || rule.kind == JD_RULE_VALUE ? step
							  : load(unwinder->memory, *value, value);
	}
	if (rule.kind != JD_RULE_EXPRESSION)
		return JD_STEP_UNKNOWN_RULE;

	uint64_t result = 0;
	enum jd_step step =
		evaluate_terms(unwinder, &(const struct jd_term *){ terms + rule.offset }, &result);

	*value = result;
	return step;
}

/* Not knowing it stops the walk only at a frame that needs it. */
static inline bool recover_frame_pointer(const struct jd_unwinder *unwinder, struct jd_rule rule,
					 const struct jd_term *terms, uint64_t *fp)
{
	if (evaluate(unwinder, rule, terms, fp) == JD_STEP_CALLER)
		return true;

	/*
	 * Compilers leave the rule standing after an epilogue has popped the register. The slot is
	 * then below the stack pointer, where a recorded stack ends.
	 */
	bool is_popped = rule.kind == JD_RULE_SAVED && unwinder->is_exact &&
			 rule.base == JD_BASE_CFA && *fp < unwinder->values[JD_BASE_SP];

	*fp = unwinder->values[JD_BASE_FP];
	return is_popped && (unwinder->known & BIT(JD_BASE_FP));
}

/* As with the frame pointer, a slot below the stack pointer has been popped. */
static inline void follow_preserved(struct jd_unwinder *unwinder, const int8_t *slots, uint64_t cfa)
{
	static const int8_t unchanged[JD_MAX_PRESERVED];

	if (!memcmp(slots, unchanged, sizeof(unchanged)))
		return;
	for (unsigned i = 0; i < unwinder->arch->preserved_count; i++) {
		uint64_t address = cfa + slots[i] * (int64_t)sizeof(uint64_t);

		if (slots[i] == JD_SLOT_LOST) {
			unwinder->lost_slots |= BIT(i);
		} else if (slots[i] &&
			   (!unwinder->is_exact || address >= unwinder->values[JD_BASE_SP])) {
			unwinder->lost_slots &= ~BIT(i);
			unwinder->saved_at[i] = address;
		}
	}
}

static enum jd_step check_frame_pointer(const struct jd_unwinder *unwinder)
{
	uint64_t fp = unwinder->values[JD_BASE_FP];

	if (!(unwinder->known & BIT(JD_BASE_FP)))
		return JD_STEP_BAD_FRAME_POINTER;
	if (!fp)
		return JD_STEP_NULL_FRAME_POINTER;
	if (fp < unwinder->values[JD_BASE_SP] || fp % sizeof(fp))
		return JD_STEP_BAD_FRAME_POINTER;
	return JD_STEP_CALLER;
}

/* Stacks grow down. Only a signal, or a rule for sp itself, can lead to another stack. */
static bool makes_progress(const struct jd_unwinder *unwinder, const struct jd_rule_set *rules,
			   uint64_t pc, uint64_t sp)
{
	if (unwinder->frames >= JD_MAX_FRAMES)
		return false;
	if (sp > unwinder->values[JD_BASE_SP])
		return true;
	if (sp == unwinder->values[JD_BASE_SP])
		return unwinder->is_exact && pc != unwinder->values[JD_BASE_PC];
	return (rules->flags & JD_RULES_SIGNAL_FRAME) || rules->sp.kind != JD_RULE_VALUE ||
	       rules->sp.base != JD_BASE_CFA;
}

static inline void move_to_caller(struct jd_unwinder *unwinder, uint64_t pc, uint64_t sp,
				  uint64_t fp, bool knows_fp)
{
	unwinder->values[JD_BASE_PC] = pc;
	unwinder->values[JD_BASE_SP] = sp;
	unwinder->values[JD_BASE_FP] = fp;
	unwinder->known = BIT(JD_BASE_PC) | BIT(JD_BASE_SP) | (knows_fp ? BIT(JD_BASE_FP) : 0);
	unwinder->is_exact = false;
	unwinder->frames++;
}

static inline bool is_rule(struct jd_rule rule, uint8_t kind, uint8_t base)
{
	return rule.kind == kind && rule.base == base;
}

/*
 * Nearly every frame is found from sp or fp, and has its return address in the stack. This steps
 * over such a frame if all goes well. Otherwise it changes nothing, and leaves it to step_anyhow().
 */
static inline bool step_plainly(struct jd_unwinder *unwinder, const struct jd_rule_set *rules)
{
	uint64_t *values = unwinder->values, pc, fp = values[JD_BASE_FP];
	bool saves_fp = is_rule(rules->fp, JD_RULE_SAVED, JD_BASE_CFA);

	if (rules->flags || !(unwinder->known & BIT(JD_BASE_FP)) ||
	    !(is_rule(rules->cfa, JD_RULE_VALUE, JD_BASE_SP) ||
	      is_rule(rules->cfa, JD_RULE_VALUE, JD_BASE_FP)) ||
	    !is_rule(rules->ra, JD_RULE_SAVED, JD_BASE_CFA) ||
	    !is_rule(rules->sp, JD_RULE_VALUE, JD_BASE_CFA) || rules->sp.offset ||
	    !(saves_fp || (is_rule(rules->fp, JD_RULE_VALUE, JD_BASE_FP) && !rules->fp.offset)))
		return false;

	uint64_t cfa = values[rules->cfa.base] + rules->cfa.offset;

	if (cfa <= values[JD_BASE_SP] || unwinder->frames >= JD_MAX_FRAMES ||
	    load(unwinder->memory, cfa + rules->ra.offset, &pc) || !pc ||
	    (saves_fp && load(unwinder->memory, cfa + rules->fp.offset, &fp)))
		return false;
	follow_preserved(unwinder, rules->slots, cfa);
	move_to_caller(unwinder, pc, cfa, fp, true);
	return true;
}

__attribute__((noinline)) static enum jd_step step_anyhow(struct jd_unwinder *unwinder,
							  const struct jd_rule_set *rules,
							  const struct jd_term *terms)
{
	uint64_t cfa = 0, pc = 0, sp = 0, fp = 0;
	enum jd_step step;

	if (!rules) {
		if ((step = check_frame_pointer(unwinder)))
			return step;
		rules = &frame_pointer_rules;
	}
	if (rules->ra.kind == JD_RULE_UNDEFINED)
		return JD_STEP_COMPLETE;
	if ((step = evaluate(unwinder, rules->cfa, terms, &cfa)))
		return step;
	unwinder->values[JD_BASE_CFA] = cfa;
	unwinder->known |= BIT(JD_BASE_CFA);
	if ((step = evaluate(unwinder, rules->ra, terms, &pc)) ||
	    (step = evaluate(unwinder, rules->sp, terms, &sp)))
		return step;
	if ((rules->flags & JD_RULES_SIGNED_RA) && unwinder->arch->has_link_register)
		pc &= ADDRESS_MASK;
	/* Where a frame pointer was only assumed, a zero proves nothing. */
	if (!pc)
		return rules == &frame_pointer_rules ? JD_STEP_BAD_FRAME_POINTER : JD_STEP_COMPLETE;
	if (!makes_progress(unwinder, rules, pc, sp))
		return JD_STEP_NO_PROGRESS;

	bool knows_fp = recover_frame_pointer(unwinder, rules->fp, terms, &fp);

	follow_preserved(unwinder, rules->slots, cfa);
	move_to_caller(unwinder, pc, sp, fp, knows_fp);
	if ((rules->flags & JD_RULES_LR_AFTER_FP) &&
	    !load(unwinder->memory, cfa + rules->fp.offset + sizeof(fp),
		  &unwinder->values[JD_BASE_LR]))
		unwinder->known |= BIT(JD_BASE_LR);
	unwinder->is_exact = rules->flags & JD_RULES_SIGNAL_FRAME;
	return JD_STEP_CALLER;
}

enum jd_step jd_unwinder_step(struct jd_unwinder *unwinder, const struct jd_rule_set *rules,
			      const struct jd_term *terms)
{
	return rules && step_plainly(unwinder, rules) ? JD_STEP_CALLER
						      : step_anyhow(unwinder, rules, terms);
}

const struct jd_rule_set *jd_rules_outside_frame(const struct jd_arch *arch, struct jd_span code,
						 uint32_t offset)
{
	if (offset >= code.size)
		return NULL;
	return arch->has_link_register ? jd_rules_outside_frame_aarch64(code, offset)
				       : jd_rules_outside_frame_x86_64(code, offset);
}
