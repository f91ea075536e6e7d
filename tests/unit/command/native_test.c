/* Real compilers make the files, and binutils says what is in them. */
#include "analysis/symbols/object.h"
#include "host.h"
#include "readers/native/build_id_cache.h"
#include "readers/native/native.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_ID ((struct jd_span){ 0 })
#define HOST JD_HOST_ARCH->elf_machine

static const char program[] = "#include <stdio.h>\n"
			      "#define INLINE static inline __attribute__((always_inline))\n"
			      "volatile int sink;\n"
			      "INLINE void inner(int n) { for (int i = 0; i < n; i++)\n"
			      "	sink += i; }\n"
			      "INLINE void middle(int n) { inner(n);\n"
			      "	if (sink > 7) { int twice = 2 * sink; inner(twice); } }\n"
			      "__attribute__((noinline)) static void outer(int n) { middle(n);\n"
			      "	middle(sink); }\n"
			      "int main(int count, char **words) { outer(count);\n"
			      "	return puts(words[0]) + 1; }\n";

static void run(const char *command)
{
	ck_assert_msg(system(command) == 0, "failed: %s", command);
}

static void set_up(void)
{
	char *folder = getcwd(NULL, 0);

	setenv("PERF_BUILDID_DIR", folder, 1);
	free(folder);
	append_to_file("p.c", program);
	capture_stderr();
}

static uint64_t number_from(char *command)
{
	FILE *output = popen(command, "r");
	char line[256];

	ck_assert_msg(fgets(line, sizeof(line), output), "no output: %s", command);
	pclose(output);
	free(command);
	return strtoull(line, NULL, 16);
}

static uint64_t address_of(const char *path, const char *symbol)
{
	return number_from(xasprintf("nm %s | grep ' %s$'", path, symbol));
}

static struct jd_native_file *open_as(const char *path, struct jd_span id, uint16_t machine)
{
	return native_open(&(struct wanted_file){ path, id, .elf_machine = machine });
}

static struct jd_native_file *open_file(const char *path)
{
	struct jd_native_file *file = open_as(path, NO_ID, HOST);

	ck_assert_ptr_nonnull(file);
	return file;
}

static size_t greatest_depth(struct jd_native_file *file, uint64_t start)
{
	const struct jd_native_frame *frames;
	size_t depth = 0;

	for (uint64_t address = start; address < start + 128; address++)
		depth = jd_max(depth, jd_native_frames(file, address, &frames));
	return depth;
}

static bool has_warned(const char *text)
{
	return strstr(contents_of("stderr", NULL), text);
}

#define SPLIT " && objcopy --only-keep-debug full p.debug && strip -o p full"
#define LINK " && objcopy --add-gnu-debuglink=p.debug p"
#define WHOLE " && cp full p"

/* Each makes p, and full: the same code, with DWARF in a form that every addr2line reads. */
static const char *const builds[] = {
	"cc -O2 -g -o full p.c" WHOLE,
	"cc -O2 -gdwarf-4 -no-pie -o full p.c" WHOLE,
	"clang -O2 -gdwarf-4 -o full p.c" WHOLE,
	"clang -O2 -gdwarf-4 -o full p.c && clang -O2 -gdwarf-5 -o p p.c",
	"cc -O2 -g -o full p.c && cc -O2 -g -gsplit-dwarf -o p p.c",
	"cc -O2 -g -o full p.c && objcopy --compress-debug-sections=zlib full p",
	"cc -O2 -g -o full p.c" SPLIT LINK,
	"cc -O2 -g -Wl,--build-id=none -o full p.c" SPLIT LINK
	" && mkdir .debug && mv p.debug .debug",
	"cc -O2 -g -Wl,--build-id=0xabcdef01 -o full p.c" SPLIT
	" && mkdir -p .build-id/ab/cdef01 && cp p .build-id/ab/cdef01/elf"
	" && mv p.debug .build-id/ab/cdef01/debug",
	"cc -O2 -g -o full p.c && cp full p && cp full q && dwz -m shared -M shared p q",
};

START_TEST(inline_frames_equal_those_of_addr2line)
{
	set_up();
	run(builds[_i]);

	struct jd_native_file *file = open_file("p");
	uint64_t start = address_of("full", "outer");
	uint64_t size = number_from(xstrdup("nm -S full | awk '$4 == \"outer\" { print $2 }'"));
	FILE *addresses = fopen("addresses", "w"), *ours = fopen("ours", "w");
	const struct jd_native_frame *frames;

	for (uint64_t address = start; address < start + size; address++) {
		size_t count = jd_native_frames(file, address, &frames);

		fprintf(addresses, "%" PRIx64 "\n", address);
		for (size_t i = 0; i < count; i++)
			fprintf(ours, "%s\n%s:%u\n", frames[i].name, frames[i].file,
				frames[i].line);
	}
	fclose(addresses);
	fclose(ours);
	run("addr2line -f -i -e full <addresses | sed 's/ (discriminator.*//; s/:?$/:0/' | "
	    "diff - ours");
	ck_assert_uint_eq(greatest_depth(file, start), 3);
	ck_assert_str_eq(contents_of("stderr", NULL), "");
	native_close(file);
}
END_TEST

START_TEST(debug_file_of_another_build_is_refused)
{
	set_up();
	setenv("ID", _i ? "none" : "sha1", 1);
	run("cc -O2 -g -Wl,--build-id=$ID -o full p.c" SPLIT LINK
	    " && cc -O1 -g -Wl,--build-id=$ID -o p.debug p.c");

	struct jd_native_file *file = open_file("p");

	ck_assert_uint_eq(greatest_depth(file, address_of("full", "outer")), 1);
	ck_assert_str_eq(jd_native_symbol(file, address_of("full", "outer")), "");
	ck_assert(has_warned("p.debug is the debug file of another build"));
	native_close(file);
}
END_TEST

START_TEST(debug_file_follows_an_object_that_was_moved)
{
	set_up();
	run("cc -O2 -g -Wl,--build-id=0x1234 -o p.debug p.c && "
	    "cc -O2 -Wl,--build-id=0x1234,-Ttext-segment=0x7000000 -o full p.c && "
	    "strip -o p full" LINK);

	struct jd_native_file *file = open_file("p");
	uint64_t outer = address_of("full", "outer"), address;

	ck_assert(jd_object_address(file->object, outer - 0x7000000, &address));
	ck_assert_uint_eq(address, outer);
	ck_assert(!jd_object_address(file->object, 1 << 30, &address));
	ck_assert_str_eq(jd_native_symbol(file, outer), "outer");
	ck_assert_uint_eq(greatest_depth(file, outer), 3);
	native_close(file);
}
END_TEST

START_TEST(symbols_are_named_as_perf_names_them)
{
	static const char *const names[][2] = {
		{ "weak_and_long", "__strong" },
		{ "__under", "bare" },
		{ "bare", "bare" },
		{ "ab", "abc" },
		{ "unsized", "unsized" },
		{ "chooser", "chooser" },
		{ "_ZN2ns3addIiEEvT_", "ns::add<int>" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_RNvCs1234_5crate3run", "crate::run" },
	};

	set_up();
	append_to_file("s.s",
		       ".macro f name, bind=.globl, type=function\n"
		       "\\bind \\name; .type \\name, %\\type; .size \\name, 16; \\name:\n"
		       ".endm\n.text\n"
		       "f weak_and_long, .weak; f __strong; f local, .local; .skip 16\n"
		       "f __under; f bare; .skip 16\n"
		       "f ab; f abc; f cba; .skip 16\n"
		       "unsized: .skip 16\n"
		       "f chooser, .globl, gnu_indirect_function; .skip 16\n"
		       "f _ZN2ns3addIiEEvT_; .skip 16\n"
		       "f _ZN4core3fmt5write17h0123456789abcdefE; .skip 16\n"
		       "f _RNvCs1234_5crate3run; .skip 4; nested: .size nested, 4; .skip 28\n");
	run("cc -c s.s && ld -e 0 -o p s.o");

	struct jd_native_file *file = open_file("p");
	uint64_t address = 0;

	for (size_t i = 0; i < JD_COUNT(names); i++) {
		address = address_of("p", names[i][0]);
		ck_assert_str_eq(jd_native_symbol(file, address), names[i][1]);
		ck_assert_str_eq(jd_native_symbol(file, address + 15), names[i][1]);
	}
	ck_assert_str_eq(jd_native_symbol(file, address + 4), "nested");
	ck_assert_str_eq(jd_native_symbol(file, address + 16), "");
	native_close(file);
}
END_TEST

START_TEST(plt_stubs_are_named_after_their_targets)
{
	static const char *const names[][2] = { { "puts", "puts@plt" },
						{ "_ZN2ns1fEv", "ns::f@plt" },
						{ "ABS.*", "chosen@plt" } };

	set_up();
	append_to_file("p.c", "static void *pick(void) { return outer; }\n"
			      "__attribute__((ifunc(\"pick\"))) static void chosen(int);\n"
			      "void _ZN2ns1fEv(void);\n"
			      "void calls(void) { chosen(1); _ZN2ns1fEv(); sink++; }\n");
	run(_i && HOST == EM_X86_64 ? "cc -O2 -shared -fPIC -Wl,-z,ibtplt -o p p.c"
				    : "cc -O2 -shared -fPIC -o p p.c");

	struct jd_native_file *file = open_file("p");

	for (size_t i = 0; i < JD_COUNT(names); i++) {
		uint64_t stub =
			number_from(xasprintf("objdump -d p | grep '%s@plt>:'", names[i][0]));

		ck_assert_str_eq(jd_native_symbol(file, stub + 5), names[i][1]);
	}
	native_close(file);
}
END_TEST

START_TEST(only_the_recorded_file_is_used)
{
	const struct jd_span id = { (const uint8_t[20]){ 0xab, 0xcd }, 2 },
			     padded = { id.data, 20 };

	set_up();
	run("cc -O2 -Wl,--build-id=0xabcd -o old p.c && cc -Wl,--build-id=0xabce -o p p.c");
	ck_assert_ptr_null(open_as("p", id, HOST));
	ck_assert(has_warned("cannot use p: it is not the file that was recorded"));
	ck_assert_ptr_null(open_as("p (deleted)", id, HOST));
	ck_assert_ptr_null(open_as("old (deleted)", NO_ID, HOST));

	struct jd_native_file *files[3] = { open_as("old (deleted)", padded, HOST) };
	char *old = realpath("old", NULL), *cache = xasprintf("%s.cache", old);

	setenv("PERF_BUILDID_DIR", cache, 1);
	build_id_cache_add(old, id);
	files[1] = open_as("p", id, HOST);
	files[2] = open_as("missing", id, HOST);
	ck_assert(has_warned("p has changed"));
	for (size_t i = 0; i < JD_COUNT(files); i++) {
		ck_assert_ptr_nonnull(files[i]);
		ck_assert_str_eq(jd_native_symbol(files[i], address_of("old", "outer")), "outer");
		native_close(files[i]);
	}
	free(cache);
	free(old);
}
END_TEST

START_TEST(our_vdso_serves_only_its_own_id_and_machine)
{
	struct jd_object *vdso = jd_object_open(JD_VDSO_NAME);

	if (!vdso)
		skip_test("this process has no vDSO");
	set_up();

	struct jd_native_file *file = open_as("[vdso]", vdso->build_id, HOST);

	ck_assert_ptr_nonnull(file);
	native_close(file);
	native_close(open_file("[vdso]"));
	ck_assert_ptr_null(open_as("[vdso]", NO_ID, EM_RISCV));
	ck_assert_ptr_null(open_as("[vdso]", (struct jd_span){ (const uint8_t *)"id", 2 }, HOST));
	jd_object_close(vdso);
}
END_TEST

START_TEST(unwind_rules_are_found_wherever_they_are)
{
	static const char *const commands[] = {
		"cc -O2 -o full p.c" WHOLE,
		"cc -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables -o full p.c" SPLIT
		" && objcopy --compress-debug-sections=zlib p.debug" LINK,
		/* With e_shoff zeroed, there are no sections. */
		"cc -O2 -o full p.c" WHOLE
		" && dd if=/dev/zero of=p bs=1 seek=40 count=8 conv=notrunc status=none"
		" && dd if=/dev/zero of=p bs=1 seek=60 count=4 conv=notrunc status=none",
	};

	set_up();
	run(commands[_i]);

	struct jd_native_file *file = open_file("p");
	const struct jd_rule_set *rules =
		jd_unwind_find(jd_native_unwind_table(file), 0, address_of("full", "outer"));

	ck_assert_ptr_nonnull(rules);
	ck_assert_int_eq(rules->cfa.base, JD_BASE_SP);
	ck_assert_int_eq(rules->cfa.offset, JD_HOST_ARCH->entry_cfa);
	native_close(file);
}
END_TEST

START_TEST(other_kinds_of_file_are_refused)
{
	set_up();
	ck_assert_int_eq(mkfifo("fifo", 0600), 0);
	ck_assert(!jd_object_open("fifo") && errno == ENOEXEC);
	ck_assert(!jd_object_open("p.c") && errno == ENOEXEC);
	ck_assert(!jd_object_open(".") && errno == ENOEXEC);
	ck_assert(!jd_object_open("missing") && errno == ENOENT);
}
END_TEST

static void read_everything(struct jd_native_file *file, uint64_t outer)
{
	const struct jd_native_frame *frames;

	jd_native_unwind_table(file);
	for (uint64_t address = outer - 512; address < outer + 128; address += 8) {
		size_t count = jd_native_frames(file, address, &frames);

		require(count >= 1);
		for (size_t i = 0; i < count; i++)
			require(strlen(frames[i].name) + strlen(frames[i].file) < 1 << 20);
	}
}

START_TEST(damaged_files_do_no_harm)
{
	enum { ROUNDS = 1500 };
	unsigned int seed = 1, opened = 0;
	size_t size;

	set_up();
	run("cc -O2 -g -Wl,-z,noseparate-code,-z,norelro -o full p.c");

	uint64_t outer = address_of("full", "outer");
	const char *original = contents_of("full", &size);

	for (int round = 0; round < ROUNDS; round++) {
		char *copy = xmemdup(original, size, size);

		unlink("p");

		FILE *out = fopen("p", "w");

		for (int i = 0; i <= round % 32; i++)
			copy[rand_r(&seed) % size] = (char)rand_r(&seed);
		fwrite(copy, 1, round % 16 ? size : rand_r(&seed) % size, out);
		fclose(out);
		free(copy);

		struct jd_native_file *file = open_as("p", NO_ID, HOST);

		if (file)
			read_everything(file, outer);
		opened += file != NULL;
		native_close(file);
	}
	ck_assert_uint_gt(opened, ROUNDS / 2);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, inline_frames_equal_those_of_addr2line, 0, LENGTH_OF(builds));
	tcase_add_loop_test(tests, debug_file_of_another_build_is_refused, 0, 2);
	tcase_add_test(tests, debug_file_follows_an_object_that_was_moved);
	tcase_add_test(tests, symbols_are_named_as_perf_names_them);
	tcase_add_loop_test(tests, plt_stubs_are_named_after_their_targets, 0, 2);
	tcase_add_test(tests, only_the_recorded_file_is_used);
	tcase_add_test(tests, our_vdso_serves_only_its_own_id_and_machine);
	tcase_add_loop_test(tests, unwind_rules_are_found_wherever_they_are, 0, 3);
	tcase_add_test(tests, other_kinds_of_file_are_refused);
	tcase_add_test(tests, damaged_files_do_no_harm);
}
