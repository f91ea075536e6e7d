/*
 * A compiled frame has a fixed size, with the return address and the caller's rbp at its top.
 * Unless the JVM was told to preserve the frame pointer, rbp is then an ordinary register.
 */
#include "frames.h"

#include "base/base.h"

#define WORD 8
#define R13 13
#define PUSH_RCX 0x51
#define PUSH_RBP 0x55
#define POP_RAX 0x58
#define POP_RCX 0x59
#define SHORT_JUMP 0xeb
#define POP_RBP 0x5d
#define RET 0xc3
#define JUMP_SIZE 5
#define BANG_SIZE 7

#ifdef __x86_64__
#define IS_X86_64 true
#else
#define IS_X86_64 false
#endif

struct scan {
	struct jitdump_builder *tables;
	const uint8_t *code;
	uint32_t size, frame_size;
	bool has_frame, keeps_frame_pointer;
};

bool frames_of_interpreter(struct jitdump_interpreter *interpreter)
{
	interpreter->handle_offset = -3 * WORD;
	interpreter->position_offset = -8 * WORD;
	interpreter->position_register = R13;
	return IS_X86_64;
}

static void frame_at(struct jitdump_builder *tables, uint32_t offset, uint32_t base, uint32_t size,
		     bool has_saved_rbp)
{
	jitdump_cfi(tables, offset, JITDUMP_REG_CFA, JITDUMP_CFI_IS, base, (int32_t)size);
	jitdump_cfi(tables, offset, JITDUMP_REG_FP,
		    has_saved_rbp ? JITDUMP_CFI_AT : JITDUMP_CFI_ENTRY, JITDUMP_REG_CFA, -2 * WORD);
}

/* The interpreter extends its caller's frame with arguments, and keeps the stack pointer from
 * before. */
void frames_describe_interpreter(struct jitdump_builder *tables)
{
	if (!IS_X86_64)
		return;
	frame_at(tables, 0, JITDUMP_REG_FP, 2 * WORD, true);
	jitdump_cfi(tables, 0, JITDUMP_REG_SP, JITDUMP_CFI_AT, JITDUMP_REG_CFA, -3 * WORD);
}

/* Each of these returns the length of the instruction that it looks for, or 0. */
static uint32_t bytes_at(const struct scan *scan, uint32_t at, const void *bytes, uint32_t size)
{
	return at <= scan->size && size <= scan->size - at && !memcmp(scan->code + at, bytes, size)
		       ? size
		       : 0;
}

/* A number that ends the instruction, as one byte or as four. */
static uint32_t with_number(const struct scan *scan, uint32_t at, const char *short_form,
			    const char *long_form, uint32_t number)
{
	uint32_t length = strlen(short_form);

	if (number < 128 && bytes_at(scan, at, short_form, length) &&
	    bytes_at(scan, at + length, &number, 1))
		return length + 1;
	return bytes_at(scan, at, long_form, length) &&
			       bytes_at(scan, at + length, &number, sizeof(number))
		       ? length + sizeof(number)
		       : 0;
}

static uint32_t sub_rsp(const struct scan *scan, uint32_t at, uint32_t number)
{
	return with_number(scan, at, "\x48\x83\xec", "\x48\x81\xec", number);
}

static uint32_t add_rsp(const struct scan *scan, uint32_t at, uint32_t number)
{
	return with_number(scan, at, "\x48\x83\xc4", "\x48\x81\xc4", number);
}

static void body_at(const struct scan *scan, uint32_t offset)
{
	frame_at(scan->tables, offset, scan->keeps_frame_pointer ? JITDUMP_REG_FP : JITDUMP_REG_SP,
		 scan->keeps_frame_pointer ? 2 * WORD : scan->frame_size, true);
}

/* Stores that probe the stack, push rbp, perhaps mov rbp, rsp, and sub rsp. */
static uint32_t pushing_prologue(struct scan *scan, uint32_t at)
{
	uint32_t move = bytes_at(scan, at + 1, "\x48\x8b\xec", 3) |
			bytes_at(scan, at + 1, "\x48\x89\xe5", 3);
	uint32_t lowering = sub_rsp(scan, at + 1 + move, scan->frame_size - 2 * WORD), start = at;

	while (start >= BANG_SIZE && bytes_at(scan, start - BANG_SIZE, "\x89\x84\x24", 3))
		start -= BANG_SIZE;
	if (scan->code[at] != PUSH_RBP ||
	    (!lowering && (scan->frame_size != 2 * WORD || start == at)))
		return 0;
	scan->keeps_frame_pointer = move;
	frame_at(scan->tables, start, JITDUMP_REG_SP, WORD, false);
	frame_at(scan->tables, at + 1, JITDUMP_REG_SP, 2 * WORD, true);
	body_at(scan, at + 1 + move + lowering);
	return 1 + move + lowering;
}

/* sub rsp, and then a store of rbp. */
static uint32_t storing_prologue(struct scan *scan, uint32_t at)
{
	uint32_t lowering = sub_rsp(scan, at, scan->frame_size - WORD),
		 slot = scan->frame_size - 2 * WORD;
	uint32_t store = !lowering ? 0
			 : slot    ? with_number(scan, at + lowering, "\x48\x89\x6c\x24",
						 "\x48\x89\xac\x24", slot)
				   : bytes_at(scan, at + lowering, "\x48\x89\x2c\x24", 4);

	if (!store)
		return 0;
	scan->keeps_frame_pointer = false;
	frame_at(scan->tables, at, JITDUMP_REG_SP, WORD, false);
	frame_at(scan->tables, at + lowering, JITDUMP_REG_SP, scan->frame_size, false);
	body_at(scan, at + lowering + store);
	return lowering + store;
}

/* add rsp, pop rbp, and then a jump, or a ret after one of the versions' polls for a safepoint. */
static uint32_t epilogue(const struct scan *scan, uint32_t at)
{
	static const uint8_t poll_sizes[] = { 0, 13, 10, 6 };
	uint32_t raising = add_rsp(scan, at, scan->frame_size - 2 * WORD),
		 popped = at + raising + 1, end = popped + JUMP_SIZE;

	if (!raising || !bytes_at(scan, at + raising, &(uint8_t){ POP_RBP }, 1))
		return 0;
	for (size_t i = JD_COUNT(poll_sizes); i--;)
		end = bytes_at(scan, popped + poll_sizes[i], &(uint8_t){ RET }, 1)
			      ? popped + poll_sizes[i] + 1
			      : end;
	frame_at(scan->tables, at + raising, JITDUMP_REG_SP, 2 * WORD, true);
	frame_at(scan->tables, popped, JITDUMP_REG_SP, WORD, false);
	body_at(scan, jd_min(end, scan->size));
	return end - at;
}

/*
 * The intrinsic for String.compareTo keeps a word on the stack. It begins with mov, sub, push rcx
 * and cmovle. One way out is pop rax, perhaps a shift, and a short jump over the other, which is
 * pop rcx.
 */
static uint32_t string_comparison(const struct scan *scan, uint32_t at)
{
	const uint32_t longest = 1024;

	if (scan->keeps_frame_pointer || at < 4 ||
	    !bytes_at(scan, at - 4, "\x8b\xc1\x2b\xca\x51\x0f\x4e\xd0", 8))
		return 0;
	for (uint32_t pop = at; pop < at + longest && pop + 5 < scan->size; pop++) {
		uint32_t jump = pop + 1 + bytes_at(scan, pop + 1, "\xd1\xf8", 2),
			 end = jump + 2 + scan->code[jump + 1];

		if (scan->code[pop] != POP_RAX || scan->code[jump] != SHORT_JUMP ||
		    !bytes_at(scan, end - 1, &(uint8_t){ POP_RCX }, 1))
			continue;
		frame_at(scan->tables, at + 1, JITDUMP_REG_SP, scan->frame_size + WORD, true);
		body_at(scan, pop + 1);
		frame_at(scan->tables, jump + 2, JITDUMP_REG_SP, scan->frame_size + WORD, true);
		body_at(scan, end);
		return end - at;
	}
	return 0;
}

void frames_describe_code(struct jitdump_builder *tables, const struct jitdump_code *code,
			  uint32_t frame_size)
{
	struct scan scan = { tables, code->addr, code->size, .frame_size = frame_size };

	/* These only pick the method and jump to it. */
	if (IS_X86_64 && (!strcmp(code->name, "vtable stub") || !strcmp(code->name, "itable stub")))
		frame_at(tables, 0, JITDUMP_REG_SP, WORD, false);
	for (uint32_t at = 0, length; IS_X86_64 && frame_size >= 2 * WORD && at < scan.size;
	     at += jd_max(length, 1)) {
		if (scan.code[at] != PUSH_RBP && scan.code[at] != 0x48) {
			length = scan.code[at] == PUSH_RCX && scan.has_frame
					 ? string_comparison(&scan, at)
					 : 0;
			continue;
		}
		length = pushing_prologue(&scan, at);
		length = length ? length : storing_prologue(&scan, at);
		scan.has_frame |= length > 0;
		length = length || !scan.has_frame ? length : epilogue(&scan, at);
	}
}
