#include "commands/check/dump.h"

static uint64_t end_of_code(const struct placed_code *code)
{
	return code->address + code->size;
}

static uint64_t end_of_mapping(const struct placed_code *code)
{
	uint64_t end = code->address + jd_eh_frame_distance(code->size) + code->mapped_size;

	if (!code->mapped_size)
		return end_of_code(code);
	return end > end_of_code(code) ? end : UINT64_MAX;
}

static const struct jd_range *first_in(const struct jd_range_map *map, uint64_t start, uint64_t end)
{
	const struct jd_range *range = start < end ? jd_range_map_next(map, start) : NULL;

	return range && range->start < end ? range : NULL;
}

void layout_evict(struct code_layout *layout, uint64_t address, uint64_t size)
{
	for (const struct jd_range *range;
	     (range = first_in(&layout->code, address, address + size));) {
		const struct placed_code *code = range->value;
		const struct jd_range *data = jd_range_map_find(&layout->unwind_data, range->end);

		if (data && data->value == code)
			must(jd_range_map_erase(&layout->unwind_data, data->start, data->end) == 0);
		must(jd_range_map_erase(&layout->code, range->start, range->end) == 0);
	}
}

bool layout_place(struct code_layout *layout, struct placed_code *code)
{
	uint64_t end = end_of_code(code), mapped_end = end_of_mapping(code);

	layout_evict(layout, code->address, code->size);

	bool collides = first_in(&layout->unwind_data, code->address, end) ||
			first_in(&layout->code, end, mapped_end);

	must(jd_range_map_erase(&layout->unwind_data, code->address, end) == 0);
	must(jd_range_map_set(&layout->code, code->address, end, code) == 0);
	if (mapped_end > end)
		must(jd_range_map_set(&layout->unwind_data, end, mapped_end, code) == 0);
	return collides;
}

struct placed_code *layout_code_at(const struct code_layout *layout, uint64_t address)
{
	const struct jd_range *range = jd_range_map_find(&layout->code, address);

	return range && range->start == address ? range->value : NULL;
}

void layout_deinit(struct code_layout *layout)
{
	jd_range_map_clear(&layout->code);
	jd_range_map_clear(&layout->unwind_data);
}
