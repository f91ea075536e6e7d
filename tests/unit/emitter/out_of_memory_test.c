/* Fails the Nth allocation of one workload, for every N. The linker routes allocations here. */
#include "host.h"
#include "numbered.h"

#include <errno.h>
#include <jitdump.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOBS 3
#define ROWS 24

static bool armed, keeps_failing;
static int allocations, first_failure;
static bool *failure_was_reached;

static bool fails(void)
{
	if (!armed)
		return false;
	allocations++;
	if (keeps_failing ? allocations < first_failure : allocations != first_failure)
		return false;
	errno = ENOMEM;
	return true;
}

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);
void *__real_mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset);
void *__wrap_mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset);

void *__wrap_malloc(size_t size)
{
	return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
	return fails() ? NULL : __real_realloc(old, size);
}

void *__wrap_mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset)
{
	return fails() ? MAP_FAILED : __real_mmap(addr, size, protection, flags, fd, offset);
}

struct outcome {
	int result;
	bool had_builder;
};

static struct outcome commit_with_every_table(int number)
{
	struct jitdump_inlinee call = { .struct_size = sizeof(call), .name = "callee" };
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = numbered_code(2 * number),
		.size = NUMBERED_SIZE,
		.name = "function",
		.file = "a.js",
	};
	struct jitdump_builder *builder = jitdump_begin();
	struct outcome outcome = { .had_builder = builder };

	/* Descending, so that the tables need sorting. */
	for (int offset = ROWS; offset--;) {
		jitdump_op(builder, offset, offset, "add r1, r2");
		jitdump_line(builder, offset, jitdump_inline(builder, &call), NULL, offset + 1, 1);
		jitdump_cfi(builder, offset, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP,
			    16 * (offset + 1));
	}
	code.slack = jitdump_slack(builder);
	outcome.result = jitdump_commit(builder, &code);
	return outcome;
}

static void require_success_or_enomem(int result)
{
	if (result)
		require_equal(result, -ENOMEM);
}

static void require_recorded(const struct outcome *outcomes)
{
	const char *path = dump_of(getpid());
	struct seen_dump dump = { 0 };
	struct seen_map map = { 0 };

	if (path && size_of_file(path))
		dump = see_dump(getpid(), ENDS_IN_ZEROS);
	if (count_paths(map_of(getpid())))
		map = see_map(getpid(), ENDS_EXACTLY);
	for (int i = 0; i < BLOBS; i++) {
		const struct seen_load *load = load_at(&dump, numbered_code(2 * i));
		const struct seen_line *line = line_at(&map, numbered_code(2 * i));

		require_success_or_enomem(outcomes[i].result);
		/* With no memory at all, even the symbol may be out of reach. */
		require(load || line || keeps_failing);
		if (outcomes[i].result)
			continue;
		require(load && line);
		if (outcomes[i].had_builder)
			require(load->row_count == ROWS + 1 && load->unwind_size);
	}
}

static void run_workload(int failure)
{
	struct outcome outcomes[BLOBS];

	first_failure = failure;
	armed = true;
	for (int i = 0; i < BLOBS; i++)
		outcomes[i] = commit_with_every_table(i);
	armed = false;
	require_recorded(outcomes);
	armed = true;

	int split = jitdump_remove(numbered_code(0) + 8, 8);
	int overlap = jitdump_add(numbered_code(2) + 8, 8, "patch");
	int move = jitdump_move(numbered_code(4), numbered_code(5));
	int closing = jitdump_configure("track");
	int replay = jitdump_configure(here("on"));

	armed = false;
	*failure_was_reached = allocations >= failure;
	require_success_or_enomem(split);
	require_success_or_enomem(overlap);
	require_success_or_enomem(move == -ENOENT && outcomes[2].result ? 0 : move);
	require_success_or_enomem(closing);
	require_success_or_enomem(replay);

	require_equal(jitdump_configure(here("on")), 0);
	commit_numbered_range(100, 101);

	struct seen_dump dump = see_dump(getpid(), ENDS_IN_ZEROS);

	require_equal(require_numbered_load(&dump.loads[dump.load_count - 1]), 100);
}

static const char *const modes[] = { "ir", "fast" };

START_TEST(each_allocation_may_fail)
{
	int failure = 0;

	failure_was_reached = mmap(NULL, sizeof(*failure_was_reached), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(failure_was_reached != MAP_FAILED);
	keeps_failing = _i % 2;
	capture_stderr();
	set_jitdump(modes[_i / 2]);
	do
		run_child(run_workload, ++failure);
	while (*failure_was_reached);
	require(failure > BLOBS);
}
END_TEST

START_TEST(off_allocates_nothing)
{
	armed = true;

	struct outcome outcome = commit_with_every_table(0);

	armed = false;
	require_equal(outcome.result, 0);
	require_equal(allocations, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, each_allocation_may_fail, 0, 2 * LENGTH_OF(modes));
	tcase_add_test(tests, off_allocates_nothing);
}
