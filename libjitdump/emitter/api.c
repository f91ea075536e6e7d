/* The public calls that touch the process-wide state. Those on a builder are in builder.c. */
#include "base/host.h"
#include "base/versioned.h"
#include "emitter/builder.h"
#include "emitter/messages.h"
#include "emitter/process.h"
#include "emitter/recorder.h"
#include "format/records.h"

static inline uint32_t current_features(void)
{
	uint32_t features = atomic_load_explicit(&jd_features, memory_order_relaxed);
	struct jd_call call;

	if (__builtin_expect(features & JD_FEATURES_PENDING, 0)) {
		features = jd_enter(&call);
		jd_leave(&call, 0);
	}
	return features;
}

uint32_t jitdump_enabled(void)
{
	return current_features();
}

JD_COLD static int configure(const char *spec, bool is_default)
{
	struct jd_settings settings;
	struct jd_word invalid;
	struct jd_call call;

	jd_enter(&call);
	if (call.has_interrupted)
		return jd_leave(&call, 0);
	if (spec && !jd_settings_parse(spec, &settings, &invalid))
		return jd_leave(&call, -EINVAL);
	if (is_default && jd_has_settings())
		return jd_leave(&call, 0);
	if (spec)
		jd_apply_settings(&settings);
	return jd_leave(&call, jd_recorder_open());
}

int jitdump_configure(const char *spec)
{
	return configure(spec, false);
}

int jitdump_configure_default(const char *spec)
{
	return configure(spec, true);
}

struct jitdump_builder *jitdump_begin(void)
{
	if (!current_features())
		return NULL;

	int saved_errno = errno;
	struct jitdump_builder *builder = jd_builder_create();

	errno = saved_errno;
	return builder;
}

void jitdump_discard(struct jitdump_builder *b)
{
	if (!b)
		return;

	int saved_errno = errno;

	jd_builder_destroy(b);
	errno = saved_errno;
}

/* With the lock held. Each kind of problem is told once, as a JIT repeats its mistakes. */
static int warn_once(int error, const char *name)
{
	static uint64_t told;
	uint64_t kind = UINT64_C(1) << (-error & 63);
	const char *problem = error == -EFAULT   ? "its code can't be read"
			      : error == -EINVAL ? "its range or one of its tables is invalid"
			      : error == -ENOENT ? "its part_of is in no recorded code"
			      : error == -E2BIG  ? "one of its tables is too large"
						 : "out of memory";

	if (error && !(told & kind))
		jd_warn(0, "\"%.200s\" is not recorded in full: %s", name ? name : "", problem);
	told |= kind;
	return error;
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

/* Starts the block. The main part's names last only while the lock is held. */
JD_COLD static int put_function_of_part(struct jd_buffer *out, const struct jitdump_code *code,
					const struct jd_function *own)
{
	struct jd_block whole;
	struct jd_call call;

	bool is_known = jd_enter(&call) &&
			!jd_block_open(jd_recorder_block_at((uintptr_t)code->part_of), &whole);

	jd_put_function(out, is_known && !code->name ? &whole.function : own);
	return jd_leave(&call, is_known ? 0 : -ENOENT);
}

JD_COLD static void put_origin(struct jd_buffer *out, const void *part_of, uint64_t begin)
{
	uint64_t now = jd_clock_ns(CLOCK_MONOTONIC);

	jd_put_pair_section(out, JD_SECTION_ORIGIN, (uintptr_t)part_of,
			    begin && begin < now ? now - begin : 0);
}

/* Returns the error of a table that had to be left out. */
static int make_load(struct jitdump_builder *b, const struct jitdump_code *code, uint32_t features,
		     struct jd_load *load)
{
	struct jd_function function = {
		or_empty(code->name), or_empty(code->tier), or_empty(code->file),
		code->line,           code->column,         code->owner,
	};
	int error = 0;

	load->address = (uintptr_t)code->addr;
	load->size = code->size;
	load->slack = jd_min(code->slack, UINT32_MAX);
	load->code = code->bytes ? code->bytes : code->addr;
	load->is_replay = false;
	if (b) {
		jd_put_block_start(&b->block);
		if (code->part_of)
			error = put_function_of_part(&b->block, code, &function);
		else
			jd_put_function(&b->block, &function);
		if (code->part_of || code->compile_begin_ns)
			put_origin(&b->block, error ? NULL : code->part_of, code->compile_begin_ns);
		if (features & JITDUMP_LINES)
			error = jd_first_error(jd_builder_put_tables(b, code->size), error);
	}
	if (!b || b->block.failed) {
		load->block_bytes = (struct jd_span){ 0 };
		load->block = (struct jd_block){ .function = function };
		return -ENOMEM;
	}
	load->block_bytes = jd_buffer_span(&b->block);
	jd_block_open(load->block_bytes, &load->block);
	return error;
}

static int commit(struct jitdump_builder *b, const struct jitdump_code *given, uint32_t features)
{
	struct jitdump_code code = { 0 };
	struct jd_load load;
	struct jd_call call;
	bool is_valid = jd_load_versioned(given, sizeof(code), &code) && code.size &&
			code.size <= JD_MAX_CODE_SIZE &&
			(uintptr_t)code.addr + code.size > (uintptr_t)code.addr;
	int table_error = is_valid ? make_load(b, &code, features, &load) : -EINVAL;

	if (!jd_enter(&call))
		return jd_leave(&call, 0);
	warn_once(table_error, code.name);

	int error = is_valid ? jd_recorder_add(&load, code.bytes && code.bytes != code.addr) : 0;

	if (error == -EFAULT)
		warn_once(error, code.name);
	return jd_leave(&call, jd_first_error(error, table_error));
}

int jitdump_commit(struct jitdump_builder *b, const struct jitdump_code *code)
{
	uint32_t features = current_features();

	if (!features && !b)
		return 0;

	int saved_errno = errno;

	if (!b)
		b = jd_builder_create();

	int error = features ? commit(b, code, features) : 0;

	if (b)
		jd_builder_destroy(b);
	errno = saved_errno;
	return error;
}

int jitdump_add(const void *addr, size_t size, const char *name)
{
	struct jitdump_code code = { sizeof(code), addr, size, .name = name };

	return jitdump_commit(NULL, &code);
}

int jitdump_move(const void *from, const void *to)
{
	struct jd_call call;

	if (!current_features())
		return 0;
	if (!jd_enter(&call))
		return jd_leave(&call, 0);
	return jd_leave(&call, jd_recorder_move((uintptr_t)from, (uintptr_t)to));
}

int jitdump_remove(const void *addr, size_t size)
{
	uint64_t start = (uintptr_t)addr, end = start + jd_min(size, UINT64_MAX - start);
	struct jd_call call;

	if (!current_features() || start == end)
		return 0;
	if (!jd_enter(&call))
		return jd_leave(&call, 0);
	return jd_leave(&call, jd_recorder_remove(start, end));
}

int jitdump_private_observe(const struct jd_observer *observer)
{
	struct jd_call call;

	if (observer->version != JD_OBSERVER_VERSION)
		return -ENOTSUP;
	jd_enter(&call);
	return jd_leave(&call, call.has_interrupted ? 0 : jd_observe(observer));
}
