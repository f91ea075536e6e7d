/* Names the functions that an interpreter's frames run, from a sample's stack dump. */
#include "analysis/unwind/interpreted.h"
#include "readers/perfdata/injected.h"
#include "readers/perfdata/registers.h"
#include "replay/stack.h"

/* What an ancestor said counts up to the fork that leads to the process. */
static uint64_t time_in_view(const struct process *process, const struct view *view, uint64_t time)
{
	for (; process->parent && process != view->holder; process = process->parent)
		time = process->start_time;
	return time;
}

/* The process's own dumps come last among its views, and are the most recent. */
static bool interpreter_at(const struct process *process, uint64_t address, uint64_t time,
			   struct jd_interpreter *found)
{
	for (size_t i = process->code.views.count; i--;) {
		const struct view *view = &process->code.views.items[i];

		if (view->dump->source->notes.count &&
		    find_interpreter(view->dump->source, address, time_in_view(process, view, time),
				     found))
			return true;
	}
	return false;
}

/*
 * A function may be told after it first ran, as when a JVM starts or redefines a class. So a
 * handle's first meaning holds for earlier times too, if the position bears it out.
 */
static struct note *function_of(const struct view *view, const struct jd_interpreted *found,
				uint64_t time, bool may_be_late, struct jd_handle *handle,
				uint32_t *offset)
{
	struct source *source = view->dump->source;
	struct note *note = find_handle(source, found->handle, time);

	if (!note || (note->time > time && !may_be_late) ||
	    !jd_read_handle(note_payload(source, note), handle))
		return NULL;
	return handle->block.size && jd_interpreted_offset(found, handle->first_position,
							   handle->position_count, offset)
		       ? note
		       : NULL;
}

static struct note *find_function(const struct process *process, const struct jd_interpreted *found,
				  uint64_t time, struct jd_handle *handle, uint32_t *offset)
{
	struct note *note = NULL;

	for (size_t i = process->code.views.count; !note && i--;) {
		const struct view *view = &process->code.views.items[i];

		note = function_of(view, found, time_in_view(process, view, time),
				   view->holder == process && found->has_position, handle, offset);
	}
	return note;
}

void add_interpreted(struct machine *machine, const struct sample *sample, struct process *process,
		     const struct jd_physical_frame *physical, struct jd_memory *memory,
		     struct frame *frame, struct stack *stack)
{
	struct jd_interpreter interpreter;
	struct jd_interpreted found;
	struct jd_handle handle;
	uint64_t position;
	uint32_t offset;

	if (!interpreter_at(process, frame->address, sample->event->time, &interpreter) ||
	    !jd_read_interpreted(&interpreter, physical, memory, &found))
		return;

	struct note *note = find_function(process, &found, sample->event->time, &handle, &offset);

	if (!note || machine->functions.count == MAX_FUNCTION_STUBS)
		return;
	if (note->id == JD_NONE) {
		struct jd_code *code = jd_code_create(handle.block, handle.position_count + 1);

		if (!code)
			return;
		note->id = machine->functions.count;
		*PUSH(machine->functions) = code;
	}
	if (found.is_position_stale && !stack->frames.count &&
	    get_dwarf_register(sample, machine->arch, interpreter.position_register, &position))
		offset = jd_min(position - handle.first_position, handle.position_count);
	*PUSH(stack->frames) =
		(struct frame){ offset, .interpreted = machine->functions.items[note->id],
				.function = note->id };
	frame->is_replaced = frame->location.blob;
}
