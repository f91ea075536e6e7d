#include "analysis/render/writers.h"

enum {
	GREEN,
	BLUE,
	PURPLE,
	RED,
	MAGENTA,
	LIGHT_BLUE,
	BROWN,
	TIER_COLOURS,
	YELLOW = TIER_COLOURS,
	ORANGE,
	GREY
};

static const struct jd_colour palette[] = {
	[GREEN] = { "green", 0x6fcf7c },     [BLUE] = { "blue", 0x74a9f2 },
	[PURPLE] = { "purple", 0xb79bf0 },   [RED] = { "red", 0xf28b82 },
	[MAGENTA] = { "magenta", 0xee8fd6 }, [LIGHT_BLUE] = { "lightblue", 0x9be3e8 },
	[BROWN] = { "brown", 0xc9a27e },     [YELLOW] = { "yellow", 0xf3dc82 },
	[ORANGE] = { "orange", 0xf7ae5c },   [GREY] = { "grey", 0xc4c4c4 },
};

/* The common tiers look the same from one profile to the next. */
static int usual_colour(const struct jd_profile *profile, const struct jd_profile_frame *frame)
{
	static const struct {
		const char *tier;
		int colour;
	} tiers[] = { { "Optimized", GREEN }, { "Baseline", BLUE }, { "Interpreter", RED },
		      { "C2", GREEN },        { "C1", BLUE },       { "Compiler", PURPLE },
		      { "GC", BROWN } };

	for (size_t i = 0; i < JD_COUNT(tiers); i++) {
		if (!strcmp(jd_profile_string(profile, frame->tier), tiers[i].tier))
			return tiers[i].colour;
	}
	return frame->category >= JD_CATEGORY_NATIVE
		       ? YELLOW + (int)frame->category - JD_CATEGORY_NATIVE
		       : -1;
}

void jd_choose_tier_colours(const struct jd_profile *profile, const struct jd_colour **colours)
{
	unsigned uses[JD_COUNT(palette)] = { 0 };

	memset(colours, 0, profile->strings.set.count * sizeof(*colours));
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t id = 0; id < profile->frames.count; id++) {
			const struct jd_profile_frame *frame = jd_profile_frame(profile, id);
			int colour = colours[frame->tier] ? -1 : usual_colour(profile, frame);

			for (int i = 0; pass && !colours[frame->tier] && i < TIER_COLOURS; i++)
				colour = colour < 0 || uses[i] < uses[colour] ? i : colour;
			if (colour < 0)
				continue;
			colours[frame->tier] = &palette[colour];
			uses[colour]++;
		}
	}
}
