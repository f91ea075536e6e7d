#include "analysis/code/notes.h"

#include "format/records.h"

bool jd_read_interpreter(struct jd_span payload, struct jd_interpreter *interpreter)
{
	struct jd_cursor in = jd_cursor_over(payload);

	interpreter->address = jd_get_uleb(&in);
	interpreter->size = jd_get_uleb(&in);
	interpreter->handle_offset = (int32_t)jd_get_uleb(&in);
	interpreter->position_offset = (int32_t)jd_get_uleb(&in);
	interpreter->position_register = jd_get_uleb(&in);
	return !in.failed && interpreter->address + interpreter->size > interpreter->address;
}

bool jd_read_handle(struct jd_span payload, struct jd_handle *handle)
{
	struct jd_cursor in = jd_cursor_over(payload);

	handle->handle = jd_get_uleb(&in);
	handle->first_position = jd_get_uleb(&in);

	uint64_t count = jd_get_uleb(&in);

	handle->position_count = count;
	handle->block = jd_get_rest(&in);
	return !in.failed && handle->handle + 1 > 1 && count < JD_MAX_CODE_SIZE;
}

bool jd_read_event(struct jd_span payload, struct jd_event *event)
{
	struct jd_cursor in = jd_cursor_over(payload);

	event->pc = jd_get_uleb(&in);
	event->line = jd_get_uleb(&in);
	event->column = jd_get_uleb(&in);
	event->kind = jd_get_string(&in);
	event->reason = jd_get_string(&in);
	event->function = jd_get_string(&in);
	event->file = jd_get_string(&in);
	event->frame = jd_cursor_left(&in) ? jd_get_uleb(&in) : 0;
	return !in.failed;
}

void jd_put_event(struct jd_buffer *out, const struct jd_event *event)
{
	jd_put_uleb(out, event->pc);
	jd_put_uleb(out, event->line);
	jd_put_uleb(out, event->column);
	jd_put_string(out, event->kind);
	jd_put_string(out, event->reason);
	jd_put_string(out, event->function);
	jd_put_string(out, event->file);
	jd_put_uleb(out, event->frame);
}
