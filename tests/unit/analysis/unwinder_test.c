#include "suite.h"

#include "analysis/unwind/unwinder.h"

#define STACK 0x7000
#define WORDS 64

static uint64_t words[WORDS];
static struct jd_memory memory = { STACK, sizeof(words), (const uint8_t *)words, NULL };
static struct jd_unwinder unwinder;

/* After "push %rbp" and two more words. */
static const struct jd_rule_set pushed = {
	.cfa = { JD_RULE_VALUE, JD_BASE_SP, 0, 32 },
	.ra = { JD_RULE_SAVED, JD_BASE_CFA, 0, -8 },
	.sp = { JD_RULE_VALUE, JD_BASE_CFA, 0, 0 },
	.fp = { JD_RULE_SAVED, JD_BASE_CFA, 0, -16 },
};

static void start(const struct jd_arch *arch, uint64_t pc, uint64_t sp, uint64_t fp, uint64_t lr)
{
	jd_unwinder_init(&unwinder, arch, &memory, &(struct jd_registers){ pc, sp, fp, .lr = lr });
}

static void assert_caller(enum jd_step step, uint64_t pc, uint64_t sp, uint64_t fp)
{
	ck_assert_int_eq(step, JD_STEP_CALLER);
	ck_assert_uint_eq(unwinder.values[JD_BASE_PC], pc);
	ck_assert_uint_eq(unwinder.values[JD_BASE_SP], sp);
	ck_assert_uint_eq(unwinder.values[JD_BASE_FP], fp);
}

START_TEST(rules_then_the_frame_pointer_then_the_end)
{
	words[2] = STACK + 80;
	words[3] = 0x2000;
	words[11] = 0x3000;
	start(&jd_arch_x86_64, 0x1000, STACK, 1, 0);
	ck_assert_uint_eq(jd_unwinder_address(&unwinder), 0x1000);
	assert_caller(jd_unwinder_step(&unwinder, &pushed, NULL), 0x2000, STACK + 32, STACK + 80);
	ck_assert_uint_eq(jd_unwinder_address(&unwinder), 0x1fff);
	assert_caller(jd_unwinder_step(&unwinder, NULL, NULL), 0x3000, STACK + 96, 0);
	ck_assert_int_eq(jd_unwinder_step(&unwinder, NULL, NULL), JD_STEP_NULL_FRAME_POINTER);
	ck_assert_int_eq(jd_unwinder_step(&unwinder,
					  &(struct jd_rule_set){ .ra.kind = JD_RULE_UNDEFINED },
					  NULL),
			 JD_STEP_COMPLETE);
}
END_TEST

START_TEST(a_popped_frame_pointer_is_the_callers)
{
	struct jd_rule_set at_return = pushed;

	at_return.cfa.offset = 8;
	words[0] = 0x2000;
	start(&jd_arch_x86_64, 0x1000, STACK, STACK + 80, 0);
	assert_caller(jd_unwinder_step(&unwinder, &at_return, NULL), 0x2000, STACK + 8, STACK + 80);
}
END_TEST

START_TEST(a_plt_stub_depends_on_the_pc)
{
	static const struct jd_term terms[] = {
		{ JD_TERM_PLUS, 0, 0, 0 },       { JD_TERM_BASE, JD_BASE_SP, 0, 8 },
		{ JD_TERM_SHIFT_LEFT, 0, 0, 0 }, { JD_TERM_AT_LEAST, 0, 0, 0 },
		{ JD_TERM_AND, 0, 0, 0 },        { JD_TERM_BASE, JD_BASE_PC, 0, 0 },
		{ JD_TERM_CONSTANT, 0, 0, 15 },  { JD_TERM_CONSTANT, 0, 0, 11 },
		{ JD_TERM_CONSTANT, 0, 0, 3 },
	};
	struct jd_rule_set rules = pushed;

	rules.cfa = (struct jd_rule){ .kind = JD_RULE_EXPRESSION };
	rules.fp = (struct jd_rule){ .kind = JD_RULE_VALUE, .base = JD_BASE_FP };
	words[0] = 0x2000;
	words[1] = 0x3000;
	start(&jd_arch_x86_64, 0x1006, STACK, 5, 0);
	assert_caller(jd_unwinder_step(&unwinder, &rules, terms), 0x2000, STACK + 8, 5);
	start(&jd_arch_x86_64, 0x100b, STACK, 5, 0);
	assert_caller(jd_unwinder_step(&unwinder, &rules, terms), 0x3000, STACK + 16, 5);
}
END_TEST

START_TEST(the_link_register_is_stripped_and_serves_once)
{
	static const uint32_t ret = 0xd65f03c0;
	const struct jd_rule_set *leaf = jd_rules_outside_frame(
		&jd_arch_aarch64, (struct jd_span){ (const uint8_t *)&ret, sizeof(ret) }, 0);

	start(&jd_arch_aarch64, 0x1000, STACK, 5, UINT64_C(0x003a000000002000));
	assert_caller(jd_unwinder_step(&unwinder, leaf, NULL), 0x2000, STACK, 5);
	ck_assert_int_eq(jd_unwinder_step(&unwinder, leaf, NULL), JD_STEP_UNKNOWN_RULE);
}
END_TEST

START_TEST(prologues_and_returns_are_outside_the_frame)
{
	/* nop; push %rbp; mov %rsp,%rbp; nop; pop %rbp; ret */
	static const uint8_t bytes[] = { 0x90, 0x55, 0x48, 0x89, 0xe5, 0x90, 0x5d, 0xc3 };
	static const int cfa_at[][2] = {
		{ 0, 8 }, { 1, 8 }, { 2, 16 }, { 5, 0 }, { 6, 0 }, { 7, 8 }
	};

	for (size_t i = 0; i < JD_COUNT(cfa_at); i++) {
		const struct jd_rule_set *rules = jd_rules_outside_frame(
			&jd_arch_x86_64, (struct jd_span){ bytes, sizeof(bytes) }, cfa_at[i][0]);

		ck_assert_int_eq(rules ? rules->cfa.offset : 0, cfa_at[i][1]);
	}
}
END_TEST

START_TEST(cuts_are_told_apart)
{
	start(&jd_arch_x86_64, 0x1000, STACK + sizeof(words) - 28, 0, 0);
	ck_assert_int_eq(jd_unwinder_step(&unwinder, &pushed, NULL), JD_STEP_UNREADABLE);
	start(&jd_arch_x86_64, 0x1000, STACK + 16, STACK, 0);
	ck_assert_int_eq(jd_unwinder_step(&unwinder, NULL, NULL), JD_STEP_BAD_FRAME_POINTER);
	ck_assert_int_eq(jd_unwinder_step(&unwinder, &(struct jd_rule_set){ 0 }, NULL),
			 JD_STEP_UNKNOWN_RULE);
}
END_TEST

static struct jd_rule random_rule(unsigned *seed)
{
	return (struct jd_rule){ rand_r(seed) % 2 ? JD_RULE_VALUE : JD_RULE_SAVED,
				 rand_r(seed) % JD_BASE_COUNT, 0, (rand_r(seed) % 9 - 4) * 8 };
}

START_TEST(any_rules_on_any_stack_come_to_an_end)
{
	unsigned seed = 1;
	uint32_t longest = 0;

	for (int round = 0; round < 20000; round++) {
		struct jd_rule_set rules = { random_rule(&seed), random_rule(&seed),
					     random_rule(&seed), random_rule(&seed),
					     .flags = rand_r(&seed) % 4 };

		for (size_t i = 0; i < WORDS; i++)
			words[i] = STACK + rand_r(&seed) % WORDS * 8;
		start(round % 2 ? &jd_arch_x86_64 : &jd_arch_aarch64, words[0], words[1], words[2],
		      words[3]);
		while (jd_unwinder_step(&unwinder, round % 7 ? &rules : NULL, NULL) ==
		       JD_STEP_CALLER)
			;
		longest = jd_max(longest, unwinder.frames);
	}
	ck_assert_uint_eq(longest, JD_MAX_FRAMES);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, rules_then_the_frame_pointer_then_the_end);
	tcase_add_test(tests, a_popped_frame_pointer_is_the_callers);
	tcase_add_test(tests, a_plt_stub_depends_on_the_pc);
	tcase_add_test(tests, the_link_register_is_stripped_and_serves_once);
	tcase_add_test(tests, prologues_and_returns_are_outside_the_frame);
	tcase_add_test(tests, cuts_are_told_apart);
	tcase_add_test(tests, any_rules_on_any_stack_come_to_an_end);
}
