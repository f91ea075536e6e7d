#include "commands/inject/stubs.h"

#include "analysis/code/position.h"
#include "format/listing.h"
#include "format/symbol.h"
#include "readers/native/native.h"

#define INLINED_SUFFIX " (inlined)"
#define NATIVE_STUB_TIER "inlined"

/* The strings are interned. */
struct position_key {
	const char *tier, *symbol, *file;
	uint32_t line, column;
};

struct position {
	struct position_key key;
	struct stub stub;
};

/* A row of a blob's line table, or an offset in a native object. */
struct address_key {
	const void *owner;
	uint64_t address;
};

struct known_address {
	struct address_key key;
	bool is_known;
	uint32_t first, count;
	const struct exhibit *physical;
};

void stubs_init(struct stubs *stubs, struct machine *machine, struct gallery *gallery)
{
	*stubs = (struct stubs){
		.machine = machine,
		.gallery = gallery,
		.by_position = JD_SET(struct position_key, struct position),
		.by_address = JD_SET(struct address_key, struct known_address),
	};
}

void stubs_deinit(struct stubs *stubs)
{
	jd_strings_deinit(&stubs->strings);
	jd_set_deinit(&stubs->by_position);
	jd_set_deinit(&stubs->by_address);
	free(stubs->lists.items);
}

static struct stub stub_at(struct stubs *stubs, const char *tier, const char *symbol,
			   const struct jd_position *at)
{
	struct position_key key = { intern(&stubs->strings, tier), intern(&stubs->strings, symbol),
				    intern(&stubs->strings,
					   at->file[0] ? at->file : JD_UNKNOWN_FILE),
				    at->line, at->column };
	struct position *position = set_get(&stubs->by_position, &key);

	if (!position->stub.exhibit) {
		struct image_line line = { 0, key.line, key.column, key.file };

		position->stub.address = INLINE_STUBS + stubs->by_position.count;
		position->stub.exhibit =
			exhibit_of_stub(stubs->gallery, key.tier, key.symbol, &line);
	}
	return position->stub;
}

static void add_inlined(struct stubs *stubs, const char *tier, const struct jd_function *function,
			const struct jd_position *at)
{
	struct jd_buffer symbol = { 0 };

	jd_put_symbol(&symbol, function);
	jd_put_string(&symbol, INLINED_SUFFIX);
	must(!symbol.failed);

	struct stub stub = stub_at(stubs, tier, (char *)symbol.data, at);

	*PUSH(stubs->lists) = stub;
	jd_buffer_deinit(&symbol);
}

/* The blob's line table has the callee's line here, so the caller needs a stub as well. */
static const struct exhibit *add_jit_stubs(struct stubs *stubs, const struct blob *blob,
					   const struct jd_code_line *row)
{
	const struct jd_code *code = blob->code;
	struct jd_position at = jd_position_of(code, row);

	for (; at.frame; jd_position_to_caller(code, &at)) {
		struct jd_function function = jd_frame_function(code, at.frame);

		add_inlined(stubs, function.tier, &function, &at);
	}
	if (stubs->gallery->lines_from_ops && code->op_count)
		return NULL;
	return stub_at(stubs, code->function.tier, blob->symbol, &at).exhibit;
}

static void add_native_stubs(struct stubs *stubs, const struct frame *physical)
{
	uint64_t address;
	struct native_file *file = native_file_at(stubs->machine, physical, &address);
	const struct native_frame *frames;

	if (!file)
		return;

	size_t count = native_frames(file, address, &frames);

	for (const struct native_frame *frame = frames; frame + 1 < frames + count; frame++)
		add_inlined(stubs, NATIVE_STUB_TIER,
			    &(struct jd_function){ frame->name, "", "", 0, 0, 0 },
			    &(struct jd_position){ 0, frame->line, frame->column, frame->file });
}

struct expansion expand_frame(struct stubs *stubs, const struct frame *frame, bool native_too)
{
	const struct blob *blob = frame->location.blob;
	const struct jd_code_line *row = NULL;
	struct address_key key = { 0 };

	if (blob && blob->code->inlinee_count)
		key.owner = row = jd_code_line_at(blob->code, offset_in_blob(frame));
	else if (native_too && frame->location.place == PLACE_NATIVE)
		key = (struct address_key){ frame->location.mapping->object,
					    frame->address - frame->location.mapping->bias };
	if (!key.owner || (row && !row->frame))
		return (struct expansion){ 0 };

	struct known_address *known = set_get(&stubs->by_address, &key);

	if (!known->is_known) {
		known->is_known = true;
		known->first = stubs->lists.count;
		if (row)
			known->physical = add_jit_stubs(stubs, blob, row);
		else
			add_native_stubs(stubs, frame);
		known->count = stubs->lists.count - known->first;
	}
	return (struct expansion){ known->count ? &stubs->lists.items[known->first] : NULL,
				   known->count,
				   { CALLER_STUBS | frame->address, known->physical } };
}
