#include "analysis/profile/profile.h"

#include "base/text.h"
#include "format/symbol.h"

static const char *const category_names[] = {
	[JD_CATEGORY_JIT] = "JIT",         [JD_CATEGORY_LABEL] = "Interpreter",
	[JD_CATEGORY_NATIVE] = "Native",   [JD_CATEGORY_KERNEL] = "Kernel",
	[JD_CATEGORY_UNKNOWN] = "Unknown",
};

void jd_profile_init(struct jd_profile *profile)
{
	*profile = (struct jd_profile){
		.functions = JD_SET(struct jd_function_key, struct jd_profile_function),
		.frames = JD_SET(struct jd_profile_frame, struct jd_profile_frame),
		.stacks = JD_SET(struct jd_stack_key, struct jd_profile_stack),
		.threads = JD_SET(struct jd_thread_key, struct jd_profile_thread),
		.groups = JD_SET(struct jd_group_key, struct jd_sample_group),
	};
	profile->failed = jd_strings_add(&profile->strings, "", 0) != JD_EMPTY_STRING;
}

void jd_profile_deinit(struct jd_profile *profile)
{
	for (uint32_t id = 0; id < profile->threads.count; id++) {
		jd_buffer_deinit(&jd_profile_thread(profile, id)->samples);
		jd_buffer_deinit(&jd_profile_thread(profile, id)->markers);
	}
	jd_strings_deinit(&profile->strings);
	jd_set_deinit(&profile->functions);
	jd_set_deinit(&profile->frames);
	jd_set_deinit(&profile->stacks);
	jd_set_deinit(&profile->threads);
	jd_set_deinit(&profile->groups);
	jd_buffer_deinit(&profile->amounts);
	jd_buffer_deinit(&profile->events);
	jd_buffer_deinit(&profile->compilations);
	jd_buffer_deinit(&profile->scratch);
}

static uint32_t checked(struct jd_profile *profile, uint32_t id)
{
	profile->failed |= id == JD_NONE;
	return id;
}

static uint32_t printable_id(struct jd_profile *profile, const char *text, size_t length, bool adds)
{
	struct jd_buffer *clean = &profile->scratch;

	if (!length)
		return JD_EMPTY_STRING;
	clean->size = 0;
	jd_put_printable(clean, text, length, JD_MAX_SYMBOL_NAME);
	if (clean->failed)
		return JD_NONE;
	return adds ? jd_strings_add(&profile->strings, (char *)clean->data, clean->size)
		    : jd_strings_find(&profile->strings, (char *)clean->data, clean->size);
}

static uint32_t add_text(struct jd_profile *profile, const char *text, size_t length)
{
	return checked(profile, printable_id(profile, text, length, true));
}

uint32_t jd_profile_add_string(struct jd_profile *profile, const char *text)
{
	return add_text(profile, text, text ? strlen(text) : 0);
}

uint32_t jd_profile_add_stack(struct jd_profile *profile, uint32_t prefix, uint32_t frame)
{
	return checked(profile,
		       jd_set_add(&profile->stacks, &(struct jd_stack_key){ prefix, frame }));
}

uint32_t jd_profile_add_thread(struct jd_profile *profile, uint32_t pid, uint32_t tid)
{
	return checked(profile, jd_set_add(&profile->threads, &(struct jd_thread_key){ pid, tid }));
}

static struct jd_function_key key_of(struct jd_profile *profile, const struct jd_function *function,
				     bool adds)
{
	const char *name = function->name[0] ? function->name : JD_ANONYMOUS_NAME;

	return (struct jd_function_key){
		.name = printable_id(profile, name, strlen(name), adds),
		.file = printable_id(profile, function->file, strlen(function->file), adds),
		.line = function->line,
		.column = function->column,
	};
}

uint32_t jd_profile_add_function(struct jd_profile *profile, const struct jd_function *function,
				 const char *module)
{
	struct jd_function_key key = key_of(profile, function, true);

	key.module = jd_profile_add_string(profile, module);
	profile->failed |= key.name == JD_NONE || key.file == JD_NONE;

	uint32_t id = checked(profile, jd_set_add(&profile->functions, &key));

	if (id != JD_NONE && function->owner)
		jd_profile_function(profile, id)->owner = function->owner;
	return id;
}

uint32_t jd_profile_find_function(struct jd_profile *profile, const struct jd_function *function)
{
	struct jd_function_key key = key_of(profile, function, false);

	uint32_t id = jd_set_find(&profile->functions, &key);

	key.column = 0;
	if (id == JD_NONE && function->column && jd_set_find(&profile->functions, &key) != JD_NONE)
		return jd_profile_add_function(profile, function, NULL);
	return id;
}

uint32_t jd_profile_add_frame(void *profile, const struct jd_frame *frame)
{
	const struct jd_function *function = &frame->function;
	const char *opcode = frame->op ? frame->op + strspn(frame->op, " \t") : "";
	struct jd_profile_frame added = {
		.owner = function->owner,
		.function = jd_profile_add_function(profile, function, frame->module),
		.tier = jd_profile_add_string(profile, function->tier[0]
							       ? function->tier
							       : category_names[frame->category]),
		.file = jd_profile_add_string(profile, frame->position.file),
		.line = frame->position.line,
		.column = frame->position.column,
		.opcode = add_text(profile, opcode, strcspn(opcode, " \t\n")),
		.inline_depth = frame->inline_depth,
		.category = frame->category,
		.role = frame->role,
	};

	return checked(profile, jd_set_add(&((struct jd_profile *)profile)->frames, &added));
}

static void take_in(struct jd_profile *profile, uint64_t start, uint64_t end)
{
	profile->start_time = profile->end_time ? jd_min(profile->start_time, start) : start;
	profile->end_time = jd_max(profile->end_time, end);
}

static void append(struct jd_profile *profile, struct jd_buffer *items, const void *item,
		   size_t size)
{
	jd_put(items, item, size);
	profile->failed |= items->failed;
}

void jd_profile_add_group(struct jd_profile *profile, struct jd_sample_group group)
{
	uint32_t id = profile->failed ? JD_NONE : jd_set_add(&profile->groups, &group.key);

	if (checked(profile, id) == JD_NONE)
		return;

	uint32_t *index = &jd_profile_stack(profile, group.key.stack)->amount;

	if (!*index) {
		append(profile, &profile->amounts, &(struct jd_amount){ 0 },
		       sizeof(struct jd_amount));
		if (profile->failed)
			return;
		*index = profile->amounts.size / sizeof(struct jd_amount);
	}
	jd_add_amount((struct jd_amount *)profile->amounts.data + *index - 1, group.amount);

	struct jd_sample_group *sum = jd_set_item(&profile->groups, id);

	jd_add_amount(&sum->amount, group.amount);
	sum->chance_weight += group.chance_weight;
	jd_add_amount(&jd_profile_thread(profile, group.key.thread)->amount, group.amount);
	profile->samples += group.amount.samples;
	profile->weight += group.amount.weight;
}

static void add_timed(struct jd_profile *profile, uint32_t thread, struct jd_profile_sample sample)
{
	jd_profile_add_group(profile, (struct jd_sample_group){ { thread, sample.stack },
								.amount = { 1, sample.weight } });
	if (profile->has_timeline && !profile->failed)
		append(profile, &jd_profile_thread(profile, thread)->samples, &sample,
		       sizeof(sample));
}

void jd_profile_add_sample(struct jd_profile *profile, uint32_t thread, uint64_t time,
			   uint32_t stack, uint64_t weight)
{
	take_in(profile, time, time);
	add_timed(profile, thread,
		  (struct jd_profile_sample){ time, weight, stack, profile->numbered_samples++ });
}

void jd_profile_add_wait(struct jd_profile *profile, uint32_t thread, uint64_t start, uint64_t end,
			 uint32_t stack)
{
	take_in(profile, start, end);
	add_timed(profile, thread,
		  (struct jd_profile_sample){ start, end - start, stack, JD_NONE });
}

uint32_t jd_count_threads(const struct jd_profile *profile)
{
	uint32_t count = 0;

	for (uint32_t id = 0; id < profile->threads.count; id++)
		count += jd_profile_thread(profile, id)->amount.samples > 0;
	return count;
}

void jd_profile_add_marker(struct jd_profile *profile, uint32_t thread, uint64_t start,
			   uint64_t end, const char *name, const char *text)
{
	if (!profile->has_timeline)
		return;

	struct jd_profile_marker marker = { start, end, jd_profile_add_string(profile, name),
					    jd_profile_add_string(profile, text) };

	if (profile->failed)
		return;
	take_in(profile, start, end);
	append(profile, &jd_profile_thread(profile, thread)->markers, &marker, sizeof(marker));
}
