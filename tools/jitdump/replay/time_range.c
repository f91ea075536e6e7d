#include "replay/time_range.h"

#include "support/messages.h"

#include <stdlib.h>
#include <math.h>

const char *take_moment(char *value, void *target)
{
	static const struct {
		const char *name;
		double size;
	} units[] = { { "", 1e9 },   { "s", 1e9 },  { "ms", 1e6 },
		      { "us", 1e3 }, { "m", 60e9 }, { "%", 0.01 } };
	char *unit;
	double number = strtod(value, &unit);
	bool is_decimal = unit > value && strspn(value, "0123456789.") == (size_t)(unit - value);

	unit += strspn(unit, " ");
	for (size_t i = 0; is_decimal && i < JD_COUNT(units); i++) {
		if (!strcmp(unit, units[i].name) && (*unit != '%' || number <= 100)) {
			*(struct moment *)target =
				(struct moment){ value, number * units[i].size, *unit == '%' };
			return NULL;
		}
	}
	return "a time since the first sample, such as 1.5, 1.5s, 200ms or 50%";
}

static uint64_t time_of(struct moment moment, struct time_range whole)
{
	double offset = moment.value * (moment.is_share ? (double)(whole.end - whole.start) : 1);

	return whole.start + (uint64_t)jd_min(round(offset), (double)(UINT64_MAX / 4));
}

bool choose_time_range(struct moment from, struct moment to, struct time_range whole,
		       const char *name, struct time_range *range)
{
	*range = (struct time_range){ from.text ? time_of(from, whole) : 0,
				      to.text ? time_of(to, whole) : UINT64_MAX };
	if ((from.text || to.text) && !whole.end)
		return fail("%s has no times, which --from and --to need", name);
	if (range->start >= range->end)
		return fail("--from %s is not before --to %s", from.text, to.text);
	if (range->start > whole.end)
		return fail("--from %s is past the end of %s, whose samples span %.3f s", from.text,
			    name, (double)(whole.end - whole.start) / JD_NS_PER_SECOND);
	/* A sample at the cut is in the later part only. */
	range->end -= range->end < whole.end;
	return true;
}
