/* A dump's events, and the life of each of its compilations. */
#include "analysis/code/position.h"
#include "replay/collect.h"
#include "runtimes/naming.h"
#include "runtimes/roles.h"

struct historian {
	const struct process *process;
	struct source *source;
	const struct history_request *request;
	struct jd_profile *profile;
	uint32_t thread;
	uint32_t *of_load; /* 1 + the index of its compilation */
	struct jd_range_map live;
	struct jd_buffer storage;
};

static uint32_t add_frame(const struct historian *historian, struct jd_function function,
			  struct jd_position position)
{
	struct jd_frame frame = { JD_CATEGORY_JIT, function, position,
				  .role = role_of_jit_code(historian->process->runtime,
							   &function) };

	return must_id(jd_profile_add_frame(historian->profile, &frame));
}

/* The first word of its end holds: code that is deoptimised is removed later. */
static void end_compilation(const struct historian *historian, uint32_t load, uint64_t time,
			    const char *end, const char *reason)
{
	uint32_t number = historian->of_load ? historian->of_load[load] : 0;
	struct jd_profile_compilation *compilation =
		number ? (struct jd_profile_compilation *)historian->profile->compilations.data +
				 number - 1
		       : NULL;

	if (!compilation ||
	    (compilation->end && strcmp(jd_profile_string(historian->profile, compilation->end),
					"invalidation") != 0) ||
	    (compilation->end && !reason[0]))
		return;
	compilation->end_time = time;
	compilation->end = jd_profile_add_string(historian->profile, end);
	compilation->reason = jd_profile_add_string(historian->profile, reason);
}

/* For each part of it. */
static void add_code(struct historian *historian, struct jd_profile_compilation *compilation,
		     const struct code_event *event)
{
	struct load_hits key = { historian->source, .load = event->load };
	uint32_t hits = jd_set_find(historian->request->hits, &key);

	compilation->size = jd_min(compilation->size + event->size, UINT32_MAX);
	compilation->compile_ns = jd_max(compilation->compile_ns,
					 source_origin(historian->source, event->load).compile_ns);
	if (hits != JD_NONE)
		jd_add_amount(&compilation->self, ((const struct load_hits *)jd_set_item(
							   historian->request->hits, hits))
							  ->amount);
}

static void add_compilation(struct historian *historian, const struct code_event *event)
{
	struct jd_buffer *all = &historian->profile->compilations;
	uint32_t whole =
		historian->of_load[source_origin(historian->source, event->load).main_part];
	struct jd_function function;

	if (whole) {
		add_code(historian, (struct jd_profile_compilation *)all->data + whole - 1, event);
		return;
	}
	source_function(historian->source, event->load, &function, &historian->storage);

	char *plain = demangle_name(function.name);

	function.name = plain ? plain : function.name;

	struct jd_profile_compilation compilation = {
		event->time, .frame = add_frame(historian, function,
						(struct jd_position){ .file = function.file })
	};

	add_code(historian, &compilation, event);
	jd_put(all, &compilation, sizeof(compilation));
	must(!all->failed);
	historian->of_load[event->load] = all->size / sizeof(compilation);
	free(plain);
}

static void take_code_event(struct historian *historian, const struct code_event *event,
			    bool is_compilation)
{
	for (const struct jd_range *range = jd_range_map_next(&historian->live, event->address);
	     event->kind != CODE_STOP && range && range->start < event->address + event->size;
	     range = jd_range_map_next(&historian->live, range->end)) {
		uint32_t load = ((const struct code_event *)range->value)->load;

		if (event->kind == CODE_REMOVAL ||
		    (load != event->load && (is_compilation || event->kind == CODE_MOVE)))
			end_compilation(historian, load, event->time,
					event->kind == CODE_REMOVAL ? "removed" : "overwritten",
					"");
	}
	if (is_compilation && is_in_range(historian->request->times, event->time))
		add_compilation(historian, event);
	live_code_apply(&historian->live, historian->source, event);
}

static uint32_t frame_of_event(const struct historian *historian, const struct note *note,
			       const struct jd_event *event)
{
	struct jd_position given = { event->frame, event->line, event->column, event->file };

	if (note->id == JD_NONE && !event->function[0] && !event->file[0])
		return JD_NONE;
	if (note->id == JD_NONE)
		return add_frame(historian,
				 (struct jd_function){ event->function, "", event->file, 0, 0, 0 },
				 given);

	const struct jd_code *code = source_blob(historian->source, note->id)->code;
	struct jd_position at =
		event->line ? given : jd_position_of(code, jd_code_line_at(code, note->offset));

	return add_frame(historian,
			 jd_frame_function(code, at.frame <= code->inlinee_count ? at.frame : 0),
			 at);
}

static void mark(const struct historian *historian, const struct jd_profile_event *added,
		 const struct jd_event *event)
{
	struct jd_profile *profile = historian->profile;
	struct jd_buffer text = { 0 };

	jd_put_text(&text, event->reason);
	if (added->frame != JD_NONE) {
		const struct jd_profile_frame *frame = jd_profile_frame(profile, added->frame);

		jd_put_format(&text, "%sin %s (%s:%u)", text.size ? ", " : "",
			      jd_function_name(profile, frame->function),
			      jd_profile_string(profile, frame->file), frame->line);
	}
	jd_profile_add_marker(profile, historian->thread, added->time, added->time, event->kind,
			      string_of(&text));
	jd_buffer_deinit(&text);
}

static void take_note(const struct historian *historian, const struct note *note)
{
	struct jd_profile *profile = historian->profile;
	struct jd_event event;

	if (note->tag != JD_SECTION_EVENT ||
	    !jd_read_event(note_payload(historian->source, note), &event))
		return;
	if (note->id != JD_NONE &&
	    (!strcmp(event.kind, "deopt") || !strcmp(event.kind, "invalidation")))
		end_compilation(historian, source_origin(historian->source, note->id).main_part,
				note->time, event.kind, event.reason);
	if (!is_in_range(historian->request->times, note->time))
		return;

	struct jd_profile_event added = { note->time, jd_profile_add_string(profile, event.kind),
					  jd_profile_add_string(profile, event.reason),
					  frame_of_event(historian, note, &event) };

	jd_put(&profile->events, &added, sizeof(added));
	must(!profile->events.failed && !profile->failed);
	if (profile->has_timeline && note->time >= profile->start_time)
		mark(historian, &added, &event);
}

void add_history(const struct process *process, struct source *source,
		 const struct history_request *request, const bool *is_compilation, uint32_t thread,
		 struct jd_profile *profile)
{
	struct historian historian = {
		process,
		source,
		request,
		profile,
		thread,
		.of_load = is_compilation ? xcalloc(source->load_count + 1, sizeof(uint32_t)) : NULL
	};
	size_t next = 0;

	for (size_t i = 0; is_compilation && i < source->events.count; i++) {
		const struct code_event *event = &source->events.items[i];

		for (; next < source->notes.count && source->notes.items[next].time < event->time;
		     next++)
			take_note(&historian, &source->notes.items[next]);
		take_code_event(&historian, event,
				event->kind == CODE_LOAD && is_compilation[event->load]);
	}
	for (; next < source->notes.count; next++)
		take_note(&historian, &source->notes.items[next]);
	jd_range_map_clear(&historian.live);
	jd_buffer_deinit(&historian.storage);
	free(historian.of_load);
}
