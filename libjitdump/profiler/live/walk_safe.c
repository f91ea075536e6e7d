/* Runs in signal handlers. */
#include "profiler/live/walk.h"

#include "analysis/unwind/interpreted.h"
#include "base/versioned.h"

_Atomic bool jd_walks_are_enabled;

static inline struct jd_region *find_region(struct jd_walk *walk, uint64_t address)
{
	const struct jd_range *range =
		walk->blobs->map.count ? jd_range_map_find(&walk->blobs->map, address) : NULL;

	if (range)
		return range->value;
	if (!walk->library || address < walk->library->start || address >= walk->library->end)
		walk->library = jd_range_map_find(&walk->libraries->map, address);
	return walk->library ? walk->library->value : NULL;
}

static struct jd_walked_code find_code(struct jd_walker *walker, uint64_t address)
{
	struct jd_walk *walk = (struct jd_walk *)walker;
	const struct jd_region *region = walk->next.region = find_region(walk, address);

	if (!region)
		return (struct jd_walked_code){ JD_UNKNOWN_CODE };
	if (!region->code)
		return (struct jd_walked_code){ JD_NATIVE_CODE, .table = region->unwind,
						.bias = region->base };
	return (struct jd_walked_code){ JD_JIT_CODE, region->code->size, region->unwind,
					.bias = region->base };
}

/* The code may be execute-only, or gone. */
static bool read_code(struct jd_walker *walker, uint64_t address, size_t size, void *out)
{
	(void)walker;
	return jd_read_safely(address, size, out);
}

static void find_interpreted(struct jd_walk *walk)
{
	const struct jd_physical_frame *frame = &walk->next.physical;
	const struct jd_range *range = jd_range_map_find(&walk->interpreters->map, frame->address);
	struct jd_interpreted found;
	uint32_t offset;

	if (!range || !jd_read_interpreted(&((struct jd_interpreter_region *)range->value)->layout,
					   frame, &walk->memory.memory, &found))
		return;
	range = jd_range_map_find(&walk->functions->map, found.handle);

	struct jd_region *function = range ? range->value : NULL;

	if (function &&
	    jd_interpreted_offset(&found, function->base, function->code->size - 1, &offset))
		walk->interpreted = (struct jd_live_frame){ { .address = function->base + offset,
							      .sp = frame->sp },
							    function,
							    .handle = found.handle };
}

static inline void step(struct jd_walk *walk)
{
	const struct jd_unwinder *unwinder = &walk->walker.unwinder;
	enum jd_step result = jd_walker_step(&walk->walker, &walk->next.physical);

	walk->next.is_outermost = result == JD_STEP_COMPLETE;
	walk->has_more = result == JD_STEP_CALLER;
	walk->next_end = walk->has_more ? unwinder->values[JD_BASE_SP] : walk->next.physical.sp + 1;
	/* A signal frame ends on another stack, and no label is its own. */
	if (walk->has_more && unwinder->is_exact)
		walk->next_end = 0;
	if (walk->next.is_outermost)
		walk->next_end = UINT64_MAX;
	walk->has_next = true;
	if (walk->interpreters)
		find_interpreted(walk);
}

void jd_walk_begin(struct jd_walk *walk, const struct jd_registers *registers, bool is_exact,
		   const struct jitdump_label *label)
{
	walk->blobs = jd_index_enter(&jd_blobs);
	walk->libraries = jd_index_enter(&jd_libraries);
	walk->interpreters = atomic_load_explicit(&jd_has_interpreters, memory_order_relaxed)
				     ? jd_index_enter(&jd_interpreters)
				     : NULL;
	walk->functions = walk->interpreters ? jd_index_enter(&jd_functions) : NULL;
	walk->library = NULL;
	walk->interpreted.handle = walk->next.handle = 0;
	walk->label = jd_checked_label(label);
	walk->next.label = NULL;
	walk->has_next = false;
	walk->has_more = true;
	jd_live_memory_init(&walk->memory, registers->sp);
	jd_unwinder_init(&walk->walker.unwinder, JD_HOST_ARCH, &walk->memory.memory, registers);
	walk->walker.unwinder.is_exact = is_exact;
	walk->walker.find_code = find_code;
	walk->walker.read_code = read_code;
}

/* A signal stack may lie above the thread's own, whose labels are then far below it. */
static bool is_inside_next(const struct jd_walk *walk, uint64_t address)
{
	const uint64_t reach = 64 * 1024;

	return address < walk->next_end &&
	       (address + reach >= walk->next.physical.sp || walk->next.is_outermost);
}

static inline bool next_frame(struct jd_walk *walk, struct jd_live_frame *frame)
{
	const struct jitdump_label *label = walk->label;

	if (!walk->has_next && walk->has_more)
		step(walk);
	/* Where the stack is cut, the labels still tell who called. */
	if (label && (!walk->has_next || is_inside_next(walk, label->reserved[JD_LABEL_STACK]))) {
		*frame = (struct jd_live_frame){ .physical.sp = label->reserved[JD_LABEL_STACK],
						 .label = label };
		walk->label = jd_checked_label(
			(const struct jitdump_label *)label->reserved[JD_LABEL_OUTER]);
		return true;
	}
	if (!walk->has_next)
		return false;
	if (walk->interpreted.handle) {
		*frame = walk->interpreted;
		walk->interpreted.handle = 0;
		return true;
	}
	*frame = walk->next;
	walk->has_next = false;
	return true;
}

bool jd_walk_next(struct jd_walk *walk, struct jd_live_frame *frame)
{
	return next_frame(walk, frame);
}

void jd_walk_end(struct jd_walk *walk)
{
	jd_index_leave(walk->blobs);
	jd_index_leave(walk->libraries);
	if (walk->interpreters) {
		jd_index_leave(walk->interpreters);
		jd_index_leave(walk->functions);
	}
}

int jitdump_registers_from_ucontext(struct jitdump_registers *registers, const void *ucontext)
{
	if (!jd_is_versioned(registers) || !ucontext)
		return -EINVAL;

	struct jitdump_registers ours = { registers->struct_size, .label = jd_this_thread.label };
	struct jd_registers saved = jd_registers_of(ucontext, ours.others);

	ours.pc = saved.pc;
	ours.sp = saved.sp;
	ours.fp = saved.fp;
	ours.lr = saved.lr;
	ours.known_others = saved.known_others;
	jd_store_versioned(registers, 0, ours.struct_size, &ours, sizeof(ours));
	return 0;
}

static void describe_interpreted(const struct jd_live_frame *frame, struct jitdump_stack_frame *out)
{
	const struct jd_segment *segment =
		jd_region_segment_at(frame->region, frame->physical.address - frame->region->base);

	out->kind = JITDUMP_KIND_INTERPRETED;
	out->instruction = NULL;
	out->name = frame->region->name;
	out->file = segment->file;
	out->line = segment->line;
}

static inline void describe(const struct jd_live_frame *frame, struct jitdump_stack_frame *out)
{
	const struct jd_region *region = frame->region;
	bool is_native = region && !region->code;

	out->return_address = (const void *)(uintptr_t)frame->physical.pc;
	out->instruction = (const void *)(uintptr_t)frame->physical.address;
	out->stack_address = (const void *)(uintptr_t)frame->physical.sp;
	out->label = frame->label;
	out->module = is_native ? region->name : "";
	out->module_address = is_native ? frame->physical.address - region->base : 0;
	out->kind = is_native      ? JITDUMP_KIND_NATIVE
		    : region       ? JITDUMP_KIND_JIT
		    : frame->label ? JITDUMP_KIND_LABEL
				   : JITDUMP_KIND_UNKNOWN;
	out->flags = frame->is_outermost ? JITDUMP_FRAME_OUTERMOST : 0;
	out->handle = frame->handle;
	out->name = out->file = "";
	out->line = 0;
	if (frame->handle && region)
		describe_interpreted(frame, out);
}

__attribute__((noinline)) int jitdump_walk(const struct jitdump_registers *registers,
					   struct jitdump_stack_frame *frames, size_t count)
{
	struct jitdump_registers from = {
		.pc = (uintptr_t)__builtin_return_address(0),
		.sp = (uintptr_t)__builtin_dwarf_cfa(),
		.fp = *(const uintptr_t *)__builtin_frame_address(0),
		.label = jd_this_thread.label,
	};

	if ((registers && !jd_load_versioned(registers, sizeof(from), &from)) ||
	    (count && !jd_is_versioned(frames)))
		return -EINVAL;
	if (!atomic_load(&jd_walks_are_enabled))
		return -ENODATA;

	size_t stride = count ? frames->struct_size : 0, stored = 0;
	struct jitdump_stack_frame other_version;
	int saved_errno = errno;
	struct jd_live_frame frame;
	struct jd_walk walk;

	jd_walk_begin(&walk,
		      &(struct jd_registers){ from.pc, from.sp, from.fp, from.lr, from.others,
					      from.known_others },
		      registers != NULL, from.label);
	for (; stored < jd_min(count, INT32_MAX) && next_frame(&walk, &frame); stored++) {
		struct jitdump_stack_frame *out =
			stride == sizeof(*out) ? &frames[stored] : &other_version;

		out->struct_size = stride;
		describe(&frame, out);
		if (out == &other_version)
			jd_store_versioned(frames, stored, stride, out, sizeof(*out));
	}
	jd_walk_end(&walk);
	errno = saved_errno;
	return (int)stored;
}
