#include "host.h"
#include "readers/code/look_ahead.h"

#define CODE(text)                                        \
	{                                                 \
		(const uint8_t *)(text), sizeof(text) - 1 \
	}
#define STACK(bytes)                  \
	{                             \
		VALUE_ON_STACK, bytes \
	}
#define UNKNOWN               \
	{                     \
		VALUE_UNKNOWN \
	}
#define RCX 2

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define PUSH_RCX "\x51"
#define POP_RCX "\x59"
#define MOV_RBP_RSP "\x48\x89\xe5"
#define MOV_RSP_RBP "\x48\x89\xec"
#define MOV_RSP_RAX "\x48\x89\xc4"
#define ADD_RSP_16 "\x48\x83\xc4\x10"
#define ADD_RSP_1024 "\x48\x81\xc4\x00\x04\x00\x00"
#define CLEAR_ECX "\x31\xc9"
#define CALL_RAX "\xff\xd0"
#define JMP_RAX "\xff\xe0"
#define JMP "\xeb" /* these two are followed by a distance */
#define JAE "\x73"
#define NOP "\x90"
#define RET "\xc3"

#define FUNCTION PUSH_RBP MOV_RBP_RSP NOP MOV_RSP_RBP POP_RBP RET

static const struct {
	const char *place;
	struct jd_span code;
	size_t offset;
	struct origin_of_value own, callers;
} places[] = {
	{ "at the entry", CODE(FUNCTION), 0, STACK(0), UNKNOWN },
	{ "after the push of rbp", CODE(FUNCTION), 1, STACK(8), UNKNOWN },
	{ "in the body", CODE(FUNCTION), 4, UNKNOWN, UNKNOWN },
	{ "at the pop of rbp", CODE(FUNCTION), 8, UNKNOWN, UNKNOWN },
	{ "at the return", CODE(FUNCTION), 9, STACK(0), UNKNOWN },
	{ "past the end", CODE(FUNCTION), 10, UNKNOWN, UNKNOWN },
	{ "before a call", CODE(NOP CALL_RAX RET), 0, UNKNOWN, UNKNOWN },
	{ "before a jump to anywhere", CODE(JMP_RAX RET), 0, UNKNOWN, UNKNOWN },
	{ "before a jump out of the code", CODE(JMP "\x80" RET), 0, UNKNOWN, UNKNOWN },
	{ "in an endless loop", CODE(JMP "\xfe" RET), 0, UNKNOWN, UNKNOWN },
	{ "before a jump over a call", CODE(JMP "\x02" CALL_RAX RET), 0, STACK(0), UNKNOWN },
	{ "in a loop with no frame", CODE(NOP JAE "\xfd" RET), 0, STACK(0), UNKNOWN },
	{ "at a second entry", CODE(FUNCTION JAE "\xf4" CALL_RAX), 10, STACK(0), UNKNOWN },
	{ "below locals", CODE(ADD_RSP_16 RET), 0, STACK(16), UNKNOWN },
	{ "too far below locals", CODE(ADD_RSP_1024 RET), 0, UNKNOWN, UNKNOWN },
	{ "before arguments are dropped", CODE(POP_RCX MOV_RSP_RAX PUSH_RCX RET), 0, STACK(0),
	  UNKNOWN },
	{ "while they are dropped",
	  CODE(POP_RCX MOV_RSP_RAX PUSH_RCX RET),
	  1,
	  { VALUE_IN_REGISTER, RCX },
	  UNKNOWN },
	{ "before the register is overwritten", CODE(CLEAR_ECX PUSH_RCX RET), 0, UNKNOWN, UNKNOWN },
	{ "before the stack is switched", CODE(MOV_RSP_RAX RET), 0, UNKNOWN, UNKNOWN },
	{ "where the caller's frame is built", CODE(POP_RCX PUSH_RBP MOV_RBP_RSP PUSH_RCX RET), 0,
	  STACK(0), STACK(8) },
};

static bool are_same(struct origin_of_value a, struct origin_of_value b)
{
	return a.kind == b.kind && a.at == b.at;
}

START_TEST(the_return_address_is_found_only_outside_a_frame)
{
	struct return_addresses found = look_ahead(places[_i].code, places[_i].offset);

	ck_assert_msg(are_same(found.own, places[_i].own) &&
			      are_same(found.callers, places[_i].callers),
		      "%s: kind %d at %d, and the caller's is kind %d at %d", places[_i].place,
		      found.own.kind, found.own.at, found.callers.kind, found.callers.at);
}
END_TEST

START_TEST(the_frame_begins_at_the_first_push_or_call)
{
	const struct jd_span pushes = CODE(NOP CLEAR_ECX PUSH_RBP NOP), calls = CODE(CALL_RAX NOP);

	ck_assert(is_before_frame(pushes, 0) && is_before_frame(pushes, 3));
	ck_assert(!is_before_frame(pushes, 2)); /* inside an instruction */
	ck_assert(!is_before_frame(pushes, 4) && !is_before_frame(pushes, 5));
	ck_assert(is_before_frame(calls, 0) && !is_before_frame(calls, 2));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_return_address_is_found_only_outside_a_frame, 0,
			    LENGTH_OF(places));
	tcase_add_test(tests, the_frame_begins_at_the_first_push_or_call);
}
