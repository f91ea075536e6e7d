#include "tiny_jit.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_FRAMES 128
#define PAGE 65536
#define STACK_SIZE (16 * PAGE)
#define LABEL(text)                                          \
	{                                                    \
		sizeof(struct jitdump_label), .name = (text) \
	}

static struct jitdump_stack_frame frames[MAX_FRAMES];
static int count;
static char *framed, *ruled;

static void set_up(void)
{
	require_equal(jitdump_profiler_enable(), 0);
	frames[0].struct_size = sizeof(frames[0]);
	framed = map_code(PAGE);
	ruled = framed + ROUTINE_SIZE;
	compile(framed, CALL_WITH_FRAME, "framed");
	compile(ruled, CALL_WITH_RULES, "ruled");
}

static NOINLINE void walk(void)
{
	count = jitdump_walk(NULL, frames, MAX_FRAMES);
	KEEP_FRAME();
}

/* The walk is complete, and these are the names of its JIT and label frames. */
static void require_names(const char *expected)
{
	char names[256] = "";

	for (int i = 0, length = 0; i < count; i++) {
		/* qemu-user's signal trampoline is in no library. */
		require(frames[i].kind != JITDUMP_KIND_UNKNOWN ||
			!dladdr(frames[i].instruction, &(Dl_info){ 0 }));
		require_equal(frames[i].flags, i == count - 1 ? JITDUMP_FRAME_OUTERMOST : 0);
		if (frames[i].kind == JITDUMP_KIND_JIT || frames[i].kind == JITDUMP_KIND_LABEL)
			length += snprintf(names + length, sizeof(names) - length, "%s%s",
					   length ? " " : "",
					   frames[i].label ? frames[i].label->name
							   : name_at(frames[i].instruction));
	}
	ck_assert_int_gt(count, 3);
	ck_assert_str_eq(names, expected);
}

/* From the outside in, since a sanitizer's backtrace() adds a frame. */
static NOINLINE void compare_with_backtrace(void)
{
	void *expected[MAX_FRAMES];
	int depth = backtrace(expected, MAX_FRAMES);

	count = jitdump_walk(NULL, frames, MAX_FRAMES);
	ck_assert_msg(count == depth || count == depth - 1, "%d frames, not %d", count, depth);
	ck_assert_ptr_eq(frames[1].return_address, __builtin_return_address(0));
	for (int i = 1; i < count; i++)
		ck_assert_ptr_eq(frames[count - i].return_address, expected[depth - i]);
	require_names("");
}

static int compare_in_qsort(const void *a, const void *b)
{
	compare_with_backtrace();
	return a != b;
}

static NOINLINE void *recurse(void *depth)
{
	volatile char *variable = __builtin_alloca((uintptr_t)depth * 16 + 1);

	if (depth)
		recurse((char *)depth - 1);
	else
		qsort((char[]){ 1, 2 }, 2, 1, compare_in_qsort);
	*variable = 0;
	return NULL;
}

START_TEST(native_frames_are_those_of_backtrace)
{
	pthread_t thread;

	set_up();
	recurse((void *)20);
	ck_assert_int_gt(count, 20);
	for (int i = 1; i < count; i++) {
		struct link_map *library;
		Dl_info info;

		require(frames[i].instruction == (const char *)frames[i].return_address - 1);
		require(frames[i].stack_address >= frames[i - 1].stack_address);
		require(dladdr1(frames[i].instruction, &info, (void **)&library, RTLD_DL_LINKMAP));
		require_equal(frames[i].module_address,
			      (uintptr_t)frames[i].instruction - library->l_addr);
		ck_assert_str_eq(basename(frames[i].module), basename(info.dli_fname));
	}
	require_equal(pthread_create(&thread, NULL, recurse, (void *)5), 0);
	require_equal(pthread_join(thread, NULL), 0);
}
END_TEST

START_TEST(errors_and_short_arrays)
{
	frames[0].struct_size = sizeof(frames[0]);
	require_equal(jitdump_walk(NULL, frames, 2), -ENODATA);
	set_up();
	require_equal(jitdump_walk(NULL, NULL, 0), 0);
	require_equal(jitdump_walk(NULL, &frames[1], 1), -EINVAL);
	require_equal(jitdump_walk(&(struct jitdump_registers){ 0 }, frames, 1), -EINVAL);
	require_equal(jitdump_walk(NULL, frames, 2), 2);
	require(!frames[1].flags && !frames[2].struct_size);
}
END_TEST

static void (*innermost)(void) = walk;

static void call_ruled(void)
{
	run(ruled, (uintptr_t)innermost);
}

static void call_both(void)
{
	run(framed, (uintptr_t)call_ruled);
}

START_TEST(jit_frames_with_and_without_rules)
{
	set_up();
	run(framed, (uintptr_t)walk);
	require_names("framed");
	run(ruled, (uintptr_t)walk);
	require_names("ruled");
	run(ruled, (uintptr_t)call_both);
	require_names("ruled framed ruled");
}
END_TEST

static NOINLINE void interpret(void)
{
	static struct jitdump_label caller = LABEL("caller"), callee = LABEL("callee");

	jitdump_label_push(&caller);
	jitdump_label_push(&callee);
	call_ruled();
	jitdump_label_pop(&callee);
	jitdump_label_pop(&caller);
}

static NOINLINE void *run_script(void *unused)
{
	static struct jitdump_label script = LABEL("script");

	jitdump_label_push(&script);
	run(framed, (uintptr_t)interpret);
	jitdump_label_pop(&script);
	return unused;
}

#define SCRIPT_NAMES "ruled callee caller framed script"

START_TEST(labels_stand_in_order)
{
	set_up();
	run_script(NULL);
	require_names(SCRIPT_NAMES);
	walk();
	require_names("");
}
END_TEST

static jmp_buf escape;

static void jump_out(void)
{
	longjmp(escape, 1);
}

START_TEST(a_pop_after_longjmp_drops_the_labels_inside)
{
	static struct jitdump_label outer = LABEL("outer"), catcher = LABEL("catcher");

	set_up();
	innermost = jump_out;
	jitdump_label_push(&outer);
	jitdump_label_push(&catcher);
	if (!setjmp(escape))
		run_script(NULL);
	run(ruled, (uintptr_t)walk);
	ck_assert_int_gt(count, 3);
	jitdump_label_pop(&catcher);
	run(ruled, (uintptr_t)walk);
	require_names("ruled outer");
}
END_TEST

static bool uses_context;

static void walk_in_handler(int number, siginfo_t *info, void *ucontext)
{
	struct jitdump_registers registers = { .struct_size = sizeof(registers) };

	(void)number, (void)info;
	require_equal(jitdump_registers_from_ucontext(&registers, ucontext), 0);
	count = jitdump_walk(uses_context ? &registers : NULL, frames, MAX_FRAMES);
	require(!uses_context || (uintptr_t)frames[0].instruction == registers.pc);
}

static void interrupt(void)
{
	raise(SIGUSR1);
}

static void *run_interrupted_script(void *signal_stack)
{
	stack_t before;

	require_equal(sigaltstack(&(stack_t){ .ss_sp = signal_stack,
					      .ss_size = STACK_SIZE,
					      .ss_flags = signal_stack ? 0 : SS_DISABLE },
				  &before),
		      0);
	for (int i = 0; i < 2; i++) {
		uses_context = !i;
		run_script(NULL);
		require_names(SCRIPT_NAMES);
	}
	sigaltstack(&before, NULL);
	return NULL;
}

/* With no signal stack, one below the thread's own, and one above. */
START_TEST(from_a_signal_handler)
{
	char *below = map_code(3UL * STACK_SIZE), *own = below + STACK_SIZE;
	char *signal_stacks[] = { NULL, below, own + STACK_SIZE };
	pthread_attr_t attributes;
	pthread_t thread;

	set_up();
	innermost = interrupt;
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_sigaction = walk_in_handler,
				       .sa_flags = SA_SIGINFO | SA_ONSTACK },
		  NULL);
	run_interrupted_script(signal_stacks[_i]);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, own, STACK_SIZE);
	require_equal(
		pthread_create(&thread, &attributes, run_interrupted_script, signal_stacks[_i]), 0);
	require_equal(pthread_join(thread, NULL), 0);
	pthread_attr_destroy(&attributes);
}
END_TEST

/* Mostly near something real, so that walks get somewhere. */
static uintptr_t garbage(const char *stack)
{
	const uintptr_t near[] = { 0,
				   (uintptr_t)stack,
				   (uintptr_t)stack + PAGE,
				   (uintptr_t)qsort,
				   (uintptr_t)walk,
				   (uintptr_t)__builtin_frame_address(0) };
	long choice = random() % (LENGTH_OF(near) + 3);

	if (choice < LENGTH_OF(near))
		return near[choice] + (random() % 4096 - 2048) * (random() % 2 ? 8 : 1);
	if (choice == LENGTH_OF(near))
		return (uintptr_t)random() << 33 ^ random();
	return (uintptr_t)framed + random() % (2L * ROUTINE_SIZE);
}

START_TEST(garbage_never_faults)
{
	char *guarded = map_code(3UL * PAGE), *stack = guarded + PAGE;
	int deep_walks = 0;

	set_up();
	require_equal(mprotect(guarded, PAGE, PROT_NONE), 0);
	require_equal(munmap(stack + PAGE, PAGE), 0);
	for (size_t i = 0; i < PAGE / sizeof(uintptr_t); i++)
		((uintptr_t *)stack)[i] = garbage(stack);
	for (int i = 0; i < 50000; i++) {
		struct jitdump_registers registers = { sizeof(registers), garbage(stack),
						       garbage(stack),    garbage(stack),
						       garbage(stack),    .label = NULL };

		errno = EDOM;
		count = jitdump_walk(&registers, frames, MAX_FRAMES);
		require(count >= 0 && count < MAX_FRAMES && errno == EDOM);
		deep_walks += count > 2;
	}
	ck_assert_int_gt(deep_walks, 100);
}
END_TEST

static NOINLINE void push_and_return(struct jitdump_label *label)
{
	jitdump_label_push(label);
	KEEP_FRAME();
}

START_TEST(an_overwritten_label_is_left_out)
{
	struct jitdump_label label = LABEL("gone");

	set_up();
	push_and_return(&label);
	memset(&label, 0x5a, sizeof(label));
	walk();
	require_names("");
}
END_TEST

/* A copy of the compiler's runtime, which every machine has and which calls back. */
static void *load_new_library(void)
{
	void *original = dlopen("libgcc_s.so.1", RTLD_NOW);
	struct link_map *library;
	FILE *copy = fopen("later.so", "we");
	size_t size;

	require(copy && original && dlinfo(original, RTLD_DI_LINKMAP, &library) == 0);

	const char *bytes = contents_of(library->l_name, &size);

	require(fwrite(bytes, size, 1, copy) == 1 && fclose(copy) == 0);
	return dlopen("./later.so", RTLD_NOW);
}

static int walk_twice(void)
{
	walk();
	require_equal(frames[2].kind, JITDUMP_KIND_UNKNOWN);
	require_equal(jitdump_profiler_enable(), 0);
	compare_with_backtrace();
	return 1;
}

START_TEST(a_library_loaded_later)
{
	set_up();

	void *library = load_new_library();

	require(library);
	((int (*)(int (*)(void), void *))dlsym(library, "_Unwind_Backtrace"))(walk_twice, NULL);

	struct jitdump_stack_frame inside = frames[2];
	struct jitdump_registers registers = { sizeof(registers),
					       .pc = (uintptr_t)inside.instruction };

	require_equal(dlclose(library), 0);
	require_equal(jitdump_profiler_enable(), 0);
	ck_assert_int_ge(jitdump_walk(&registers, frames, 1), 1);
	require_equal(frames[0].kind, JITDUMP_KIND_UNKNOWN);
	require(inside.module[0] == '/');
	ck_assert_str_eq(basename(inside.module), "later.so");
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_test(tests, native_frames_are_those_of_backtrace);
	tcase_add_test(tests, errors_and_short_arrays);
	tcase_add_test(tests, jit_frames_with_and_without_rules);
	tcase_add_test(tests, labels_stand_in_order);
	tcase_add_test(tests, a_pop_after_longjmp_drops_the_labels_inside);
	tcase_add_loop_test(tests, from_a_signal_handler, 0, 3);
	tcase_add_test(tests, garbage_never_faults);
	tcase_add_test(tests, an_overwritten_label_is_left_out);
	tcase_add_test(tests, a_library_loaded_later);
}
