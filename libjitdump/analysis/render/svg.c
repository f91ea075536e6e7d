/*
 * A flame graph that is whole without its script, as in an <img>. Callees hang below their callers,
 * so that one rare deep stack does not push the rest off the first screen.
 */
#include "analysis/profile/call_tree.h"
#include "analysis/render/short_name.h"
#include "analysis/render/table.h"
#include "analysis/render/writers.h"
#include "base/text.h"
#include "base/embed.h"

#include <inttypes.h>

JD_EMBED(flame_graph_style, "libjitdump/analysis/render/flame_graph.css");
JD_EMBED(flame_graph_script, "libjitdump/analysis/render/flame_graph.js");

/* In pixels. */
enum { WIDTH = 1000, MARGIN = 12, GRAPH_WIDTH = WIDTH - 2 * MARGIN, PADDING = 4 };
enum { ROW = 20, BASELINE = 14, HEADING_Y = 26, SUMMARY_Y = 46, LEGEND_Y = 58, SWATCH = 12 };
/* In hundredths of a pixel: printf would write a fraction in the host's locale. */
enum { PIXEL = 100, CHARACTER = 725 };
/* In columns of text. */
enum { MAX_HEADING = 75, MAX_NAME = 200, MAX_TIER = 32 };
/* With MAX_NAME, these bound the file's size. */
enum { MAX_BOXES = 10000, MAX_DEPTH = 2000, MAX_LEGEND = 16 };
enum { NEUTRAL_RGB = 0xd8dee4 };

#define HUNDREDTHS "%u.%02u"
#define SPLIT(hundredths) (unsigned)((hundredths) / 100), (unsigned)((hundredths) % 100)

struct tier {
	uint32_t name;
	bool is_used;
	uint64_t self_weight;
};

/* The calls that have at least some weight. */
struct selection {
	uint64_t least_weight;
	uint32_t boxes, depth;
	bool has_inlined;
};

/* Each one's least weight is half as much again as that of the one before, up to 2^64. */
enum { SELECTIONS = 109 };

struct graph {
	const struct jd_profile *profile;
	FILE *out;

	const struct jd_colour **colours;
	struct tier *tiers; /* heaviest first */
	uint32_t tier_count;
	uint64_t *next_start; /* per depth */
	struct selection selections[SELECTIONS];
	struct selection drawn;
	uint32_t calls;
	unsigned root_y;
};

static unsigned scaled(const struct graph *graph, uint64_t weight, unsigned whole)
{
	uint64_t total = graph->profile->weight;

	return total ? (unsigned)((double)weight / (double)total * whole + 0.5) : 0;
}

/* In hundredths of a percent. */
static unsigned share(const struct graph *graph, uint64_t weight)
{
	return scaled(graph, weight, 100 * 100);
}

static size_t columns_of(const char *text)
{
	return jd_text_width(text, strlen(text));
}

/* The profile's strings have no control characters, but XML forbids U+FFFE and U+FFFF too. */
static void write_character(FILE *out, const char *text, size_t length)
{
	if (*text == '<')
		fputs("&lt;", out);
	else if (*text == '>')
		fputs("&gt;", out);
	else if (*text == '&')
		fputs("&amp;", out);
	else if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3))
		fputs("&#xfffd;", out);
	else
		fwrite(text, 1, length, out);
}

/* For an element's content, not for an attribute. */
static void write_text(FILE *out, const char *text, size_t room)
{
	bool is_cut = columns_of(text) > room;

	if (is_cut && room < 3)
		return;
	for (size_t size = jd_text_fit(text, strlen(text), room - is_cut); size;) {
		size_t length = jd_max(jd_utf8_length(text, size), 1);

		write_character(out, text, length);

		text += length;
		size -= length;
	}
	if (is_cut)
		fputs("&#x2026;", out);
}

/* Counts the call in the last selection that takes it. */
static bool count_call(void *context, const struct jd_call *call)
{
	struct graph *graph = context;
	struct selection *last =
		&graph->selections[jd_count_up_to(graph->selections, SELECTIONS, sizeof(*last),
						  call->total.weight) -
				   1];
	struct tier *tier = &graph->tiers[call->tier];

	*tier = (struct tier){ call->tier, true, tier->self_weight + call->self.weight };
	graph->calls++;
	if (call->depth <= MAX_DEPTH) {
		last->boxes++;
		last->depth = jd_max(last->depth, call->depth);
		last->has_inlined |= call->is_inlined;
	}
	return true;
}

/* Takes in ever narrower boxes while there is room for them and the root. */
static int choose_boxes(struct graph *graph)
{
	struct selection *selections = graph->selections, *drawn = &graph->drawn;

	for (size_t i = 1; i < SELECTIONS; i++)
		selections[i].least_weight =
			selections[i - 1].least_weight + selections[i - 1].least_weight / 2 + 1;

	int result = jd_visit_calls(graph->profile, JD_CALLS_BY_NAME, count_call, graph);

	drawn->least_weight = UINT64_MAX;
	for (size_t i = SELECTIONS; i-- && drawn->boxes + selections[i].boxes < MAX_BOXES;) {
		drawn->least_weight = selections[i].least_weight;
		drawn->boxes += selections[i].boxes;
		drawn->depth = jd_max(drawn->depth, selections[i].depth);
		drawn->has_inlined |= selections[i].has_inlined;
	}
	return result;
}

static int compare_tiers(const void *left, const void *right)
{
	const struct tier *a = left, *b = right;
	int order = jd_compare(b->self_weight, a->self_weight);

	return order ? order : jd_compare(a->name, b->name);
}

static void rank_tiers(struct graph *graph)
{

	for (uint32_t id = 0; id < graph->profile->strings.set.count; id++) {
		if (graph->tiers[id].is_used)
			graph->tiers[graph->tier_count++] = graph->tiers[id];
	}
	qsort(graph->tiers, graph->tier_count, sizeof(*graph->tiers), compare_tiers);
}

/* With no out, it only measures. */
struct legend {
	FILE *out;
	unsigned x, y;
};

static void add_key(struct legend *legend, const char *class, uint32_t rgb, const char *name,
		    const char *suffix)
{
	size_t columns = jd_min(columns_of(name), MAX_TIER) + strlen(suffix);
	unsigned width = SWATCH + 2 * PADDING + columns * CHARACTER / PIXEL;

	if (legend->x + width > WIDTH - MARGIN) {
		legend->x = MARGIN;
		legend->y += ROW;
	}
	if (legend->out) {
		fprintf(legend->out,
			"<g class='%s'><rect x='%u' y='%u' width='%d' height='%d' rx='2' "
			"fill='#%06x'/><text x='%u' y='%u'>",
			class, legend->x, legend->y + PADDING, SWATCH, SWATCH, rgb,
			legend->x + SWATCH + PADDING + 1, legend->y + BASELINE);
		write_text(legend->out, name, MAX_TIER);
		fprintf(legend->out, "%s</text></g>\n", suffix);
	}
	legend->x += width + 2 * SWATCH;
}

static void add_tier_key(const struct graph *graph, struct legend *legend, uint32_t rgb,
			 const char *name, uint64_t weight)
{
	char suffix[32];

	snprintf(suffix, sizeof(suffix), " " HUNDREDTHS "%%", SPLIT(share(graph, weight)));
	add_key(legend, "tier", rgb, name, suffix);
}

/* Returns where it ends. */
static unsigned lay_out_legend(const struct graph *graph, FILE *out)
{
	struct legend legend = { out, MARGIN, LEGEND_Y };
	uint64_t rest = graph->profile->weight;

	for (uint32_t i = 0; i < graph->tier_count && i < MAX_LEGEND; i++) {
		const struct tier *tier = &graph->tiers[i];

		add_tier_key(graph, &legend, graph->colours[tier->name]->rgb,
			     jd_profile_string(graph->profile, tier->name), tier->self_weight);
		rest -= tier->self_weight;
	}
	if (graph->tier_count > MAX_LEGEND)
		add_tier_key(graph, &legend, NEUTRAL_RGB, "other tiers", rest);
	if (graph->drawn.has_inlined)
		add_key(&legend, "inlined", NEUTRAL_RGB, "inlined", "");
	return legend.y + ROW;
}

static void write_summary(const struct graph *graph)
{
	const struct jd_profile *profile = graph->profile;
	FILE *out = graph->out;

	fprintf(out, "<text id='summary' class='note' x='%d' y='%d'>%" PRIu64 " samples", MARGIN,
		SUMMARY_Y, profile->samples);
	if (profile->event != JD_EMPTY_STRING) {
		fputs(" of ", out);
		write_text(out, jd_profile_string(profile, profile->event), MAX_TIER);
	}
	if (profile->weight_is_time)
		fprintf(out, ", %" PRIu64 " ms", profile->weight / (JD_NS_PER_SECOND / 1000));
	if (profile->lost_samples)
		fprintf(out, "; %" PRIu64 " lost", profile->lost_samples);
	if (graph->drawn.boxes < graph->calls)
		fprintf(out, "; %u frames too narrow or deep to draw",
			graph->calls - graph->drawn.boxes);
	fputs("; self time by tier:</text>\n", out);
}

static void write_header(const struct graph *graph, unsigned height)
{
	const char *title = jd_profile_string(graph->profile, graph->profile->title);
	FILE *out = graph->out;

	fprintf(out,
		"<?xml version='1.0' encoding='UTF-8'?>\n"
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' viewBox='0 0 %d %u'>\n"
		"<style>\n%s</style>\n"
		"<rect width='100%%' height='100%%' fill='#fff'/>\n<text id='heading' x='%d' y='%d'>",
		WIDTH, height, WIDTH, height, flame_graph_style, MARGIN, HEADING_Y);
	write_text(out, *title ? title : "Flame graph", MAX_HEADING);
	fprintf(out,
		"</text>\n<g id='buttons' text-anchor='end'>"
		"<text id='reset' class='button' x='%d' y='%d'/>"
		"<text id='search' class='button' x='%d' y='%d'/></g>\n",
		WIDTH - MARGIN - 18 * CHARACTER / PIXEL, HEADING_Y, WIDTH - MARGIN, HEADING_Y);
	write_summary(graph);
	lay_out_legend(graph, out);
}

/* A flame graph gets passed around, so it names only the end of a path. */
static const char *last_parts(const char *path, int parts)
{
	const char *start = path + strlen(path);

	while (start > path && (start[-1] != '/' || --parts))
		start--;
	return start;
}

static void write_origin(const struct graph *graph, const struct jd_call *node)
{
	const struct jd_profile *profile = graph->profile;
	const struct jd_function_key *function = &jd_profile_function(profile, node->function)->key;
	FILE *out = graph->out;

	fputc('\n', out);
	write_text(out, jd_profile_string(profile, node->tier), MAX_TIER);
	if (node->is_inlined)
		fputs(", inlined", out);
	if (function->file != JD_EMPTY_STRING) {
		fputs(", ", out);
		write_text(out, last_parts(jd_profile_string(profile, function->file), 2),
			   MAX_NAME);
		if (function->line)
			fprintf(out, ":%u", function->line);
	} else if (function->module != JD_EMPTY_STRING) {
		fputs(", ", out);
		write_text(out, last_parts(jd_profile_string(profile, function->module), 1),
			   MAX_NAME);
	}
}

/* The script shortens the bare name in the same way when it zooms. */
static void write_label(FILE *out, const char *name, size_t room)
{
	struct jd_buffer storage = { 0 };

	jd_put_bare_name(&storage, name, 0);

	const char *bare = storage.failed ? name : jd_buffer_string(&storage);

	write_text(out, columns_of(name) <= room ? name : jd_skip_qualifiers(bare, room), room);
	fputs("</text>", out);
	if (strcmp(bare, name) != 0) {
		fputs("<desc>", out);
		write_text(out, bare, MAX_NAME);
		fputs("</desc>", out);
	}
	jd_buffer_deinit(&storage);
}

static void write_box(const struct graph *graph, const struct jd_call *node, uint64_t start,
		      unsigned y)
{
	const char *name = node->depth ? jd_call_name(graph->profile, node) : "all";
	unsigned x = MARGIN * PIXEL + scaled(graph, start, GRAPH_WIDTH * PIXEL);
	unsigned width = scaled(graph, node->total.weight, GRAPH_WIDTH * PIXEL);
	unsigned room = (width - jd_min(width, 2 * PADDING * (uint64_t)PIXEL)) / CHARACTER;
	FILE *out = graph->out;

	fprintf(out, "<g%s data-start='%" PRIu64 "' data-weight='%" PRIu64 "'><title>",
		node->is_inlined ? " class='inlined'" : "", start, node->total.weight);
	write_text(out, name, MAX_NAME);
	if (node->depth)
		write_origin(graph, node);
	fprintf(out,
		"\ntotal " HUNDREDTHS "%% (%" PRIu64 " samples), self " HUNDREDTHS "%% (%" PRIu64
		")</title>",
		SPLIT(share(graph, node->total.weight)), node->total.samples,
		SPLIT(share(graph, node->self.weight)), node->self.samples);
	/* The gap keeps neighbours of one colour apart. */
	width -= width > 2 * PIXEL ? PIXEL : 0;
	fprintf(out,
		"<rect x='" HUNDREDTHS "' y='%u' width='" HUNDREDTHS "' height='%d' rx='2' "
		"fill='#%06x'/><text x='" HUNDREDTHS "' y='%u'>",
		SPLIT(x), y, SPLIT(width), ROW - 1,
		node->depth ? graph->colours[node->tier]->rgb : NEUTRAL_RGB,
		SPLIT(x + PADDING * PIXEL), y + BASELINE);
	write_label(out, name, room);
	fputs("</g>\n", out);
}

static bool draw_call(void *context, const struct jd_call *call)
{
	const struct graph *graph = context;
	uint64_t start = graph->next_start[call->depth];

	graph->next_start[call->depth] += call->total.weight;
	if (call->depth &&
	    (call->total.weight < graph->drawn.least_weight || call->depth > MAX_DEPTH))
		return false;
	graph->next_start[call->depth + 1] = start;
	write_box(graph, call, start, graph->root_y + call->depth * ROW);
	return true;
}

static int write_graph(struct graph *graph)
{
	const struct jd_profile *profile = graph->profile;

	jd_choose_tier_colours(profile, graph->colours);
	rank_tiers(graph);
	graph->root_y = lay_out_legend(graph, NULL) + MARGIN;
	write_header(graph, graph->root_y + (graph->drawn.depth + 1) * ROW + MARGIN);
	fprintf(graph->out,
		"<g id='frames' data-left='%d' data-width='%d' data-padding='%d' "
		"data-character='" HUNDREDTHS "'>\n",
		MARGIN, GRAPH_WIDTH, PADDING, SPLIT(CHARACTER));
	draw_call(graph, &(struct jd_call){ .total = { profile->samples, profile->weight } });

	int result = jd_visit_calls(profile, JD_CALLS_BY_NAME, draw_call, graph);

	fprintf(graph->out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		flame_graph_script);
	return result;
}

int jd_write_svg(const struct jd_profile *profile, FILE *out)
{
	struct graph graph = {
		.profile = profile,
		.out = out,
		.colours = calloc(profile->strings.set.count, sizeof(const struct jd_colour *)),
		.tiers = calloc(profile->strings.set.count, sizeof(struct tier)),
		.next_start = calloc(MAX_DEPTH + 2, sizeof(uint64_t)),
	};
	int result = -ENOMEM;

	if (graph.colours && graph.tiers && graph.next_start)
		result = choose_boxes(&graph);
	if (!result)
		result = write_graph(&graph);
	free(graph.next_start);
	free(graph.tiers);
	free(graph.colours);
	return result;
}
