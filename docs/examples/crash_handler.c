/* Prints a backtrace through JIT, interpreted and native frames when the process crashes. */
#include <jitdump_profiler.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

void install_crash_handler(void);

/* printf() is not async-signal-safe. */
static void put(const char *text)
{
	if (text && write(STDERR_FILENO, text, strlen(text)) < 0)
		return;
}

static void put_number(uintptr_t number, unsigned base)
{
	char digits[24] = { 0 }, *first = digits + sizeof(digits) - 1;

	do
		*--first = "0123456789abcdef"[number % base];
	while (number /= base);
	put(first);
}

static void put_function(const char *tier, const char *name, const char *file, uint32_t line)
{
	const char *parts[] = { "  ", tier, ": ", name, " at ", file, ":" };

	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		put(parts[i]);
	put_number(line, 10);
}

static void put_frame(const struct jitdump_stack_frame *frame)
{
	static struct jitdump_frame inlined[16] = { { .struct_size = sizeof(*inlined) } };
	static char text[2048];
	int count = jitdump_lookup(frame->instruction, inlined, 16, text, sizeof(text));

	for (int i = 0; i < count && i < 16; i++) {
		put_function(inlined[i].tier, inlined[i].name, inlined[i].file, inlined[i].line);
		put(inlined[i].inline_depth ? " (inlined)\n" : "\n");
	}
	if (frame->kind == JITDUMP_KIND_LABEL) {
		put_function("Interpreter", frame->label->name, frame->label->file,
			     frame->label->line);
		put("\n");
	} else if (frame->kind == JITDUMP_KIND_NATIVE) {
		/* For `addr2line -f -e MODULE ADDRESS`. */
		put("  ");
		put(frame->module);
		put(" 0x");
		put_number(frame->module_address, 16);
		put("\n");
	} else if (count <= 0) {
		put("  unknown code\n");
	}
}

static void on_crash(int number, siginfo_t *info, void *ucontext)
{
	static struct jitdump_stack_frame frames[128] = { { .struct_size = sizeof(*frames) } };
	struct jitdump_registers registers = { .struct_size = sizeof(registers) };

	(void)info;
	jitdump_registers_from_ucontext(&registers, ucontext);

	int count = jitdump_walk(&registers, frames, 128);

	put("crashed:\n");
	for (int i = 0; i < count; i++)
		put_frame(&frames[i]);
	if (count > 0 && !(frames[count - 1].flags & JITDUMP_FRAME_OUTERMOST))
		put("  ...\n");
	raise(number);
}

/* Before the JIT compiles. The handler has a stack of its own, for when the thread's has run out.
 */
void install_crash_handler(void)
{
	static char stack[64 * 1024];
	struct sigaction action = { .sa_sigaction = on_crash,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND };

	jitdump_profiler_enable();
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	sigaction(SIGILL, &action, NULL);
}
