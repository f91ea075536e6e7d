#include "replay/address_names.h"

#include "replay/stack.h"
#include "runtimes/naming.h"

#include <inttypes.h>

void address_names_init(struct address_names *names, struct machine *machine,
			struct process *process, uint64_t time)
{
	*names = (struct address_names){ machine, .process = process };
	FOR_EACH(view, process->code.views) {
		FOR_EACH(event, view->dump->source->events) {
			if (event->time <= time &&
			    code_event_applies(process, &machine->sources, view, event))
				live_code_apply(&names->live, view->dump->source, event);
		}
	}
}

void address_names_deinit(struct address_names *names)
{
	jd_range_map_clear(&names->live);
}

static char *name_jit_code(const struct address_names *names, const struct code_event *event,
			   uint64_t offset)
{
	struct jd_buffer storage = { 0 }, name = { 0 };
	struct jd_function function;

	source_function(source_of(&names->process->code, event), event->load, &function, &storage);

	char *plain = demangle_name(function.name);

	jd_put_text(&name, plain ? plain : function.name[0] ? function.name : "<anonymous>");
	if (offset)
		jd_put_format(&name, "+0x%" PRIx64, offset);
	if (function.tier[0])
		jd_put_format(&name, " [%s]", function.tier);
	free(plain);
	jd_buffer_deinit(&storage);
	return (char *)string_of(&name);
}

char *name_address(const struct address_names *names, uint64_t address)
{
	const struct jd_range *range = jd_range_map_find(&names->live, address);
	const struct code_event *event = range ? range->value : NULL;
	const struct mapping *mapping = mapping_at(names->process, address);

	if (event)
		return name_jit_code(names, event, address - event->address);
	if (!mapping || mapping->object->kind == OBJECT_MEMORY)
		return NULL;

	struct jd_site site = site_of(
		names->machine,
		&(struct frame){ address, .location = { PLACE_NATIVE, .mapping = mapping } });
	const char *symbol = jd_native_symbol(site.file, site.offset);

	return symbol[0] ? xstrdup(symbol)
			 : xasprintf("%s+0x%" PRIx64, lbasename(mapping->object->path),
				     address - mapping->bias);
}
