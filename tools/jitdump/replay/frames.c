#include "replay/frames.h"

#include "readers/native/native.h"
#include "readers/perfdata/features.h"
#include "replay/collect.h"

#define KERNEL_MODULE "[kernel.kallsyms]"

struct known_address {
	struct address_key key;
	uint32_t first, count;
};

void namer_init(struct namer *namer, struct machine *machine, struct jd_profile *profile,
		unsigned details, bool no_inline)
{
	*namer = (struct namer){ machine, profile, details, no_inline,
				 .known = JD_SET(struct address_key, struct known_address) };
}

void namer_deinit(struct namer *namer)
{
	kernel_deinit(&namer->kernel);
	jd_set_deinit(&namer->known);
	free(namer->frames.items);
}

static void add_frame(struct namer *namer, enum jd_category category,
		      const struct jd_function *function, const char *module,
		      struct jd_position position, uint32_t depth, const char *op)
{
	if (!(namer->details & WITH_LINES))
		position.line = position.column = 0;
	if (!(namer->details & WITH_LINES) && category == JD_CATEGORY_JIT)
		position.file = function->file;

	uint32_t frame = jd_profile_add_frame(namer->profile, category, function, module, &position,
					      depth, op);

	*PUSH(namer->frames) = must_id(frame);
}

static void add_named_frame(struct namer *namer, enum jd_category category, const char *name,
			    const char *module, struct jd_position position, uint32_t depth)
{
	add_frame(namer, category, &(struct jd_function){ name, "", "", 0, 0, 0 }, module, position,
		  depth, NULL);
}

/* With no inline frames, the physical function keeps the line of the instruction, as in perf. */
static void name_jit_frame(struct namer *namer, const struct jd_code *code, uint32_t offset,
			   bool with_op)
{
	const struct jd_code_op *op = with_op ? jd_code_op_at(code, offset) : NULL;
	struct jd_position position = jd_position_of(code, jd_code_line_at(code, offset));

	if (namer->no_inline)
		position.frame = 0;
	do {
		struct jd_function function = jd_frame_function(code, position.frame);

		add_frame(namer, JD_CATEGORY_JIT, &function, NULL, position,
			  jd_frame_depth(code, position.frame), op ? op->text : NULL);
		op = NULL;
	} while (jd_position_to_caller(code, &position));
}

static void name_native_frame(struct namer *namer, const struct frame *frame)
{
	const char *path = frame->location.mapping->object->path;
	uint64_t address;
	struct native_file *file = native_file_at(namer->machine, frame, &address);
	const struct native_frame *frames = &(struct native_frame){ "", "", 0, 0 };
	bool needs_dwarf = !namer->no_inline || (namer->details & WITH_LINES);
	size_t count = file && needs_dwarf ? native_frames(file, address, &frames) : 1;
	char *unknown = xasprintf("[unknown in %s]", lbasename(path));

	for (size_t i = 0; i < (namer->no_inline ? 1 : count); i++) {
		const char *name =
			namer->no_inline && file ? native_symbol(file, address) : frames[i].name;
		const char *source = namer->details & WITH_LINES ? frames[i].file : "";

		add_named_frame(namer, JD_CATEGORY_NATIVE, name[0] ? name : unknown, path,
				(struct jd_position){ 0, frames[i].line, frames[i].column, source },
				namer->no_inline ? 0 : count - 1 - i);
	}
	free(unknown);
}

static uint32_t push_known(struct namer *namer, uint32_t prefix, const struct known_address *known)
{
	for (uint32_t i = known->count; i--;)
		prefix = must_id(jd_profile_add_stack(namer->profile, prefix,
						      namer->frames.items[known->first + i]));
	return prefix;
}

static const struct known_address *know_user_frame(struct namer *namer, const struct frame *frame,
						   const struct address_key *key)
{
	const struct location *location = &frame->location;
	struct known_address *known = set_get(&namer->known, key);

	if (known->count)
		return known;
	known->first = namer->frames.count;
	if (location->blob)
		name_jit_frame(namer, location->blob->code, key->offset, key->variant);
	else if (location->place == PLACE_NATIVE)
		name_native_frame(namer, frame);
	else
		add_named_frame(namer, JD_CATEGORY_UNKNOWN,
				key->variant ? UNNAMED_JIT_CODE : "[unknown]", NULL,
				(struct jd_position){ .file = "" }, 0);
	known->count = namer->frames.count - known->first;
	return known;
}

uint32_t push_user_frame(struct namer *namer, uint32_t prefix, const struct frame *frame,
			 bool is_sampled)
{
	const struct location *location = &frame->location;
	struct address_key key = { .variant = is_unnamed(location->place) };

	if (location->blob)
		key = (struct address_key){ location->blob, offset_in_blob(frame),
					    is_sampled && (namer->details & WITH_OPS) };
	else if (location->place == PLACE_NATIVE)
		key = (struct address_key){ location->mapping->object,
					    frame->address - location->mapping->bias, 0 };

	struct recent_push *recent =
		&namer->recent[(key.offset + prefix * 61) % JD_COUNT(namer->recent)];

	if (!recent->stack_plus_one || recent->prefix != prefix || recent->key.owner != key.owner ||
	    recent->key.offset != key.offset || recent->key.variant != key.variant)
		*recent = (struct recent_push){
			key, prefix,
			push_known(namer, prefix, know_user_frame(namer, frame, &key)) + 1
		};
	return recent->stack_plus_one - 1;
}

static void describe_kernel(struct kernel *kernel, const struct machine *machine)
{
	struct jd_cursor entries = feature_bytes(&machine->recording, FEATURE_BUILD_ID);

	kernel->release = feature_string(&machine->recording, FEATURE_OS_RELEASE);
	kernel->text_address = machine->survey.kernel_text;
	for (struct build_id_entry entry; next_build_id(&entries, &entry);) {
		if (entry.is_kernel && !strcmp(entry.path, KERNEL_MODULE))
			kernel->build_id = entry.id;
	}
}

uint32_t push_kernel_frame(struct namer *namer, uint32_t prefix, uint64_t address)
{
	struct known_address *known =
		set_get(&namer->known, &(struct address_key){ &namer->kernel, address, 0 });

	if (known->count)
		return push_known(namer, prefix, known);
	if (!namer->kernel.release)
		describe_kernel(&namer->kernel, namer->machine);

	const char *name = kernel_symbol(&namer->kernel, address);

	*known = (struct known_address){ known->key, namer->frames.count, 1 };
	add_named_frame(namer, JD_CATEGORY_KERNEL, name[0] ? name : "[unknown in the kernel]",
			KERNEL_MODULE, (struct jd_position){ .file = "" }, 0);
	return push_known(namer, prefix, known);
}
