/*
 * Inline frames for a perf that shows none in plain callchains. Each inlined position gets a
 * one-byte symbol with its own file and line, mapped where no process has memory, and its address
 * is spliced into the chain.
 */
#include "commands/inject/mapper.h"

#include "format/symbol.h"
#include "readers/native/native.h"
#include "readers/perfdata/injected.h"

#define INLINED_SUFFIX " (inlined)"
#define NATIVE_STUB_TIER "inlined"

/* The strings are interned. */
struct position_key {
	const char *tier, *symbol, *file;
	uint32_t line, column;
};

struct position {
	struct position_key key;
	const struct image_piece *piece;
};

static uint32_t stub_at(struct stubs *stubs, const char *tier, const char *symbol,
			const struct jd_position *at)
{
	struct position_key key = { intern(&stubs->strings, tier), intern(&stubs->strings, symbol),
				    intern(&stubs->strings,
					   at->file[0] ? at->file : JD_UNKNOWN_FILE),
				    at->line, at->column };
	uint32_t id = must_id(jd_set_add(&stubs->positions, &key));
	struct position *position = jd_set_item(&stubs->positions, id);

	if (!position->piece)
		position->piece =
			piece_of_stub(stubs->image_set, key.tier, key.symbol,
				      &(struct image_line){ 0, key.line, key.column, key.file });
	return id;
}

/* A blob's line table has the callee's line, so a frame with inlined calls needs a stub as well. */
static uint32_t stub_of_frame(void *context, const struct jd_frame *frame)
{
	struct stubs *stubs = context;
	const struct blob *blob = stubs->blob;
	struct jd_buffer symbol = { 0 };

	if (!frame->inline_depth &&
	    (!blob || (stubs->image_set->lines_from_ops && blob->code->op_count)))
		return JD_NONE;
	if (!frame->inline_depth)
		return stub_at(stubs, frame->function.tier, blob->symbol, &frame->position);
	jd_put_symbol(&symbol, &frame->function);
	jd_put_string(&symbol, INLINED_SUFFIX);
	must(!symbol.failed);

	uint32_t id = stub_at(stubs, blob ? frame->function.tier : NATIVE_STUB_TIER,
			      (char *)symbol.data, &frame->position);

	jd_buffer_deinit(&symbol);
	return id;
}

static uint32_t stub_of_function(void *stubs, const struct jd_frame *frame)
{
	struct jd_buffer symbol = { 0 };

	jd_put_symbol(&symbol, &frame->function);

	uint32_t id = stub_at(stubs, frame->function.tier, string_of(&symbol), &frame->position);

	jd_buffer_deinit(&symbol);
	return id;
}

void stubs_init(struct stubs *stubs, struct machine *machine, struct image_set *image_set,
		bool no_inline)
{
	*stubs = (struct stubs){
		.machine = machine,
		.image_set = image_set,
		.resolver = { stub_of_frame, stubs, .with_lines = true },
		.function_resolver = { stub_of_function, stubs, .with_lines = true,
				       .no_inline = true },
		.no_inline = no_inline,
		.positions = JD_SET(struct position_key, struct position),
	};
}

void stubs_deinit(struct stubs *stubs)
{
	jd_resolver_deinit(&stubs->resolver);
	jd_resolver_deinit(&stubs->function_resolver);
	jd_strings_deinit(&stubs->strings);
	jd_set_deinit(&stubs->positions);
	free(stubs->found.items);
}

static bool is_in_inlined_call(const struct frame *frame)
{
	const struct jd_code *code = frame->location.blob->code;

	return code->inlinee_count && jd_frame_at(code, offset_in_blob(frame));
}

/*
 * The newest perf finds a native file's inline frames by itself, and would show them twice. So the
 * frame that holds them is mapped to another byte of its function, where nothing is inlined.
 */
static void add_native_caller(struct stubs *stubs, const struct frame *frame, struct jd_site site)
{
	const struct mapping *mapping = frame->location.mapping;
	uint64_t distance = address_of_call(site.file, site.offset) - site.offset;

	*PUSH(stubs->found) = (struct stub){ CALLER_STUBS | frame->address, NULL, mapping->object,
					     frame->address - mapping->bias + distance };
}

static void add_function_stub(struct stubs *stubs, const struct frame *frame)
{
	struct jd_site site = site_of(stubs->machine, frame);
	struct jd_frame_ids ids = jd_resolve(&stubs->function_resolver, &site);

	must(ids.count);

	const struct position *position = jd_set_item(&stubs->positions, ids.items[0]);

	*PUSH(stubs->found) =
		(struct stub){ FUNCTION_STUBS | (uint64_t)frame->function << FUNCTION_STUB_SHIFT |
				       frame->address,
			       .piece = position->piece };
}

bool find_stubs(struct stubs *stubs, const struct frame *frame, bool native_too)
{
	stubs->found.count = 0;
	if (frame->interpreted)
		add_function_stub(stubs, frame);
	if (frame->interpreted || frame->is_replaced)
		return true;
	if (stubs->no_inline)
		return false;
	stubs->blob = frame->location.blob;
	if (stubs->blob ? !is_in_inlined_call(frame)
			: !native_too || frame->location.place != PLACE_NATIVE)
		return false;

	struct jd_site site = site_of(stubs->machine, frame);
	struct jd_frame_ids ids = jd_resolve(&stubs->resolver, &site);

	must(ids.count);
	for (uint32_t i = 0; i < ids.count && ids.items[i] != JD_NONE; i++) {
		const struct position *position = jd_set_item(&stubs->positions, ids.items[i]);
		uint64_t address = i + 1 < ids.count ? INLINE_STUBS + ids.items[i] + 1
						     : CALLER_STUBS | frame->address;

		*PUSH(stubs->found) = (struct stub){ address, .piece = position->piece };
	}
	if (!stubs->blob && ids.count > 1)
		add_native_caller(stubs, frame, site);
	return stubs->found.count == ids.count;
}
