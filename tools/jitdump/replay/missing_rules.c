/* Rules for code that has none: from its instructions, and from what we know of its runtime. */
#include "replay/recorded_walk.h"
#include "runtimes/roles.h"

#define WORD 8
/* A builtin with no frame has pushed at most this many words over its return address. */
#define MOST_PUSHED_WORDS 3

/* Its frame is largest in its body. */
static const struct jd_rule_set *rules_in_body(struct jd_native_file *file, const char *function)
{
	const struct jd_unwind_table *table = jd_native_unwind_table(file);
	const struct jd_rule_set *best = NULL;
	uint64_t start, size;

	if (!table || !jd_object_find_function(file->object, function, &start, &size))
		return NULL;
	for (uint64_t offset = 0; offset < size; offset += size / 64 + 1) {
		const struct jd_rule_set *rules = jd_unwind_find(table, 0, start + offset);

		if (rules && rules->cfa.kind == JD_RULE_VALUE &&
		    (!best || rules->cfa.offset > best->cfa.offset))
			best = rules;
	}
	return best;
}

static const struct jd_rule_set *rules_of_host(struct recorded_walk *walk)
{
	struct object *object = walk->process->runtime_file;

	if (object->sought_host)
		return object->host_rules;
	if (!object->is_opened)
		open_object(walk->machine, object);
	object->sought_host = true;
	if (object->file)
		object->host_rules = rules_in_body(object->file, object->runtime->host_function);
	return object->host_rules;
}

/* 0 outside the dump. */
static uint64_t stack_word(const struct recorded_walk *walk, uint64_t address)
{
	const struct jd_memory *memory = walk->walker.unwinder.memory;
	struct jd_cursor stack = jd_cursor_over((struct jd_span){ memory->bytes, memory->size });

	jd_skip(&stack, address - memory->start);
	return jd_get_u64(&stack);
}

static bool is_in_guest_code(const struct recorded_walk *walk)
{
	const struct blob *blob = walk->frame.location.blob;

	return blob &&
	       role_of_jit_code(walk->process->runtime, &blob->code->function) == JD_ROLE_GUEST;
}

/* The frame is `size` bytes that end in the return address, and fp is still the caller's. */
static struct jd_rule_set *frameless_rules(struct recorded_walk *walk, int32_t size)
{
	walk->own_rules = (struct jd_rule_set){
		.cfa = { JD_RULE_VALUE, JD_BASE_SP, 0, size },
		.ra = { JD_RULE_SAVED, JD_BASE_CFA, 0, -WORD },
		.sp = { JD_RULE_VALUE, JD_BASE_CFA, 0, 0 },
		.fp = { JD_RULE_VALUE, JD_BASE_FP, 0, 0 },
	};
	return &walk->own_rules;
}

/* A builtin or a stub with no frame has its return address near the top of the stack, below limit.
 */
static const struct jd_rule_set *rules_without_frame(struct recorded_walk *walk, uint64_t limit)
{
	const uint64_t *registers = walk->walker.unwinder.values;

	if (walk->machine->arch->has_link_register || is_in_guest_code(walk))
		return NULL;
	for (uint64_t pushed = 0;
	     pushed <= MOST_PUSHED_WORDS * WORD && registers[JD_BASE_SP] + pushed < limit;
	     pushed += WORD) {
		struct location caller;

		machine_locate(walk->machine, walk->process,
			       stack_word(walk, registers[JD_BASE_SP] + pushed) - 1, walk->time,
			       &caller);
		if (caller.blob)
			return frameless_rules(walk, (int32_t)(pushed + WORD));
	}
	return NULL;
}

static const struct frame_quirks *quirks_of(const struct recorded_walk *walk)
{
	static const struct frame_quirks none;

	return walk->process->runtime ? &walk->process->runtime->frames : &none;
}

static struct return_addresses read_instructions(const struct recorded_walk *walk)
{
	const struct jd_site *site = &walk->site;

	if (site->category == JD_CATEGORY_NATIVE)
		return look_ahead(jd_object_bytes_at(site->file->object, site->offset), 0);

	struct jd_span code = walk->frame.location.blob->bytes;

	if (quirks_of(walk)->calls_guest_code && is_in_guest_code(walk) &&
	    is_before_frame(code, site->offset))
		return (struct return_addresses){ .own = { VALUE_ON_STACK, 0 } };
	return look_ahead(code, site->offset);
}

static bool holds_code_address(struct recorded_walk *walk, struct origin_of_value origin)
{
	const struct jd_unwinder *unwinder = &walk->walker.unwinder;
	struct location location;
	uint64_t value;

	if (origin.kind == VALUE_ON_STACK)
		value = stack_word(walk, unwinder->values[JD_BASE_SP] + origin.at);
	else if (origin.kind == VALUE_IN_REGISTER && !unwinder->frames &&
		 (unwinder->known_others >> origin.at & 1))
		value = unwinder->others[origin.at];
	else
		return false;
	machine_locate(walk->machine, walk->process, value - 1, walk->time, &location);
	return location.blob || location.place == PLACE_NATIVE;
}

static const struct jd_rule_set *rules_from_look_ahead(struct recorded_walk *walk)
{
	struct interrupted_site *site = set_get(&walk->machine->interrupted_sites, &walk->site);

	if (!site->is_known)
		site->returns = read_instructions(walk);
	site->is_known = true;

	const struct origin_of_value own = site->returns.own, callers = site->returns.callers;

	if (!holds_code_address(walk, own))
		return NULL;

	int32_t size = own.kind == VALUE_ON_STACK ? own.at + WORD : 0;
	struct jd_rule_set *rules = frameless_rules(walk, size);

	if (own.kind == VALUE_IN_REGISTER)
		rules->ra = (struct jd_rule){ JD_RULE_VALUE, JD_BASE_OTHER + own.at, 0, 0 };
	/* Nothing has followed what it pushed or has yet to pop. */
	memset(rules->slots, JD_SLOT_LOST, sizeof(rules->slots));
	if (callers.kind == VALUE_ON_STACK && callers.at >= size &&
	    holds_code_address(walk, callers))
		walk->callers_frame_size = callers.at + WORD - size;
	return rules;
}

/* The only native code that we read is a runtime's builtins: what a compiler made has rules. */
static bool can_read_instructions(const struct recorded_walk *walk)
{
	return walk->machine->arch == &jd_arch_x86_64 &&
	       (walk->site.category == JD_CATEGORY_JIT ||
		(quirks_of(walk)->has_native_builtins && walk->site.file->object));
}

static void add_rules_of_interrupted_code(struct recorded_walk *walk, struct jd_walked_code *code)
{
	const struct frame_quirks *quirks = quirks_of(walk);
	bool has_rules =
		code->table && jd_unwind_find(code->table, code->bias, walk->frame.address);
	bool trusts_rules = code->kind == JD_NATIVE_CODE || !quirks->has_incomplete_rules;
	uint64_t fp = walk->walker.unwinder.values[JD_BASE_FP];

	if (!(has_rules && trusts_rules) && can_read_instructions(walk))
		code->rules = rules_from_look_ahead(walk);
	if (code->rules)
		code->table = NULL;
	else if (!has_rules && quirks->may_lack_frame &&
		 quirks->may_lack_frame(stack_word(walk, fp - WORD)))
		code->rules = rules_without_frame(walk, fp);
}

void add_missing_rules(struct recorded_walk *walk, struct jd_walked_code *code)
{
	const struct runtime *runtime = walk->process->runtime;
	int32_t unbuilt_size = walk->callers_frame_size;

	walk->callers_frame_size = 0;
	if (unbuilt_size) {
		code->rules = frameless_rules(walk, unbuilt_size);
	} else if (runtime && runtime->host_function && is_jit(walk->frame.location.place)) {
		const struct jd_rule_set *of_stub = rules_without_frame(walk, UINT64_MAX);

		code->rules = of_stub ? of_stub : rules_of_host(walk);
	} else if (walk->walker.unwinder.is_exact && code->kind != JD_UNKNOWN_CODE) {
		add_rules_of_interrupted_code(walk, code);
	}
}
