#include "analysis/symbols/resolver.h"

#include <limits.h>
#include <stdio.h>

struct known_site {
	struct jd_site site;
	uint32_t first, count; /* in the resolver's ids */
};

static void add_frame(struct jd_resolver *resolver, struct jd_frame frame)
{
	if (!resolver->with_lines)
		frame.position =
			(struct jd_position){ frame.position.frame, 0, 0, frame.function.file };
	jd_put_u32(&resolver->ids, resolver->identify(resolver->context, &frame));
}

static void add_jit_frames(struct jd_resolver *resolver, const struct jd_site *site)
{
	const struct jd_code *code = site->code;
	const struct jd_code_op *op = site->wants_op ? jd_code_op_at(code, site->offset) : NULL;
	struct jd_frame frame = {
		.category = JD_CATEGORY_JIT,
		.position = jd_position_of(code, jd_code_line_at(code, site->offset)),
		.op = op ? op->text : NULL,
	};

	if (resolver->no_inline)
		frame.position.frame = 0;
	do {
		frame.function = jd_frame_function(code, frame.position.frame);
		frame.inline_depth = jd_frame_depth(code, frame.position.frame);
		add_frame(resolver, frame);
		frame.op = NULL;
	} while (jd_position_to_caller(code, &frame.position));
}

static void add_native_frames(struct jd_resolver *resolver, struct jd_native_file *file,
			      uint64_t address)
{
	struct jd_native_frame physical = { .file = "" };
	const struct jd_native_frame *frames = &physical;
	bool needs_dwarf = !resolver->no_dwarf && (!resolver->no_inline || resolver->with_lines);
	size_t count = needs_dwarf ? jd_native_frames(file, address, &frames) : 1;
	char unknown[NAME_MAX + 32];

	if ((resolver->no_inline || resolver->no_dwarf) && count) {
		physical = frames[0];
		physical.name = jd_native_symbol(file, address);
		frames = &physical;
		count = 1;
	}
	snprintf(unknown, sizeof(unknown), "[unknown in %s]", basename(file->path));
	for (size_t i = 0; i < count; i++) {
		struct jd_frame frame = jd_named_frame(
			JD_CATEGORY_NATIVE, frames[i].name[0] ? frames[i].name : unknown);

		frame.position =
			(struct jd_position){ 0, frames[i].line, frames[i].column, frames[i].file };
		frame.module = file->path;
		frame.inline_depth = count - 1 - i;
		add_frame(resolver, frame);
	}
}

static void add_frames(struct jd_resolver *resolver, const struct jd_site *site)
{
	if (site->category == JD_CATEGORY_JIT) {
		add_jit_frames(resolver, site);
	} else if (site->category == JD_CATEGORY_NATIVE) {
		add_native_frames(resolver, site->file, site->offset);
	} else {
		struct jd_frame frame = jd_named_frame(site->category, site->name);

		frame.module = site->category == JD_CATEGORY_KERNEL ? JD_KERNEL_MODULE : NULL;
		add_frame(resolver, frame);
	}
}

struct jd_frame_ids jd_resolve(struct jd_resolver *resolver, const struct jd_site *site)
{
	if (!resolver->sites.item_size)
		resolver->sites = JD_SET(struct jd_site, struct known_site);

	uint32_t id = jd_set_add(&resolver->sites, site);
	struct known_site *known = id == JD_NONE ? NULL : jd_set_item(&resolver->sites, id);

	if (known && !known->count) {
		known->first = resolver->ids.size / sizeof(uint32_t);
		add_frames(resolver, site);
		known->count = resolver->ids.size / sizeof(uint32_t) - known->first;
	}
	if (!known || !known->count || resolver->ids.failed) {
		resolver->failed = true;
		return (struct jd_frame_ids){ 0 };
	}
	return (struct jd_frame_ids){ (uint32_t *)resolver->ids.data + known->first, known->count };
}

void jd_resolver_deinit(struct jd_resolver *resolver)
{
	jd_set_deinit(&resolver->sites);
	jd_buffer_deinit(&resolver->ids);
}
