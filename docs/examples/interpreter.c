/* An interpreter whose frames get the names of the functions that they run. */
#include <jitdump.h>

struct function {
	const char *name;
	uint32_t line;
	const struct function *callee;
};

/* It lies in the frame of interpret(). volatile keeps it up to date there. */
struct call {
	const struct function *volatile function;
	volatile uintptr_t position;
};

static void describe_interpreter(const struct call *call, const char *frame)
{
	/* The linker says where a section starts and ends, which C can't say of a function. */
	extern const char start[] __asm__("__start_toy"), end[] __asm__("__stop_toy");
	struct jitdump_interpreter interpreter = {
		.struct_size = sizeof(interpreter),
		.addr = start,
		.size = (uintptr_t)end - (uintptr_t)start,
		.handle_offset = (int32_t)((intptr_t)&call->function - (intptr_t)frame),
		.position_offset = (int32_t)((intptr_t)&call->position - (intptr_t)frame),
	};

	jitdump_add_interpreter(&interpreter);
}

static void describe_function(const struct function *f)
{
	struct jitdump_builder *lines = jitdump_begin();
	struct jitdump_function function = {
		.struct_size = sizeof(function),
		.handle = (uintptr_t)f,
		.name = f->name,
		.file = "main.toy",
		.line = f->line,
		.position_count = 2,
	};

	jitdump_line(lines, 0, 0, NULL, f->line + 1, 0);
	jitdump_line(lines, 1, 0, NULL, f->line + 2, 0);
	jitdump_add_function(lines, &function);
}

/* Every function has two instructions: one calls its callee, and the other counts if it has none.
 */
__attribute__((section("toy"), noinline)) static void interpret(const struct function *f)
{
	struct call call = { f, 0 };
	static int calls;

	if (!calls++)
		describe_interpreter(&call, __builtin_frame_address(0));
	if (f->callee)
		interpret(f->callee);
	for (long i = 0; !f->callee && i < 600000000; i++)
		call.position = 1;
	call.function = NULL;
}

int main(void)
{
	static const struct function count = { "count", 1, NULL },
				     script = { "script", 10, &count };

	describe_function(&count);
	describe_function(&script);
	jitdump_event_at("count", "main.toy", 3, "abort", "loop too long");
	interpret(&script);
	return 0;
}
