/* Verdicts on standard output: the gravest findings first, and notes only if be_verbose. */
#include "commands/check/check.h"

#include "analysis/render/text.h"
#include "support/memory.h"
#include "support/messages.h"
#include "support/printer.h"

#include <inttypes.h>

/* Returns how many there are. */
static size_t list_shown(const struct verdict *verdict, enum finding shown[FINDING_COUNT])
{
	enum severity mildest = be_verbose ? SEVERITY_NOTE : SEVERITY_WARNING;
	size_t count = 0;

	for (enum severity severity = SEVERITY_ERROR; severity <= mildest; severity++) {
		for (enum finding finding = 0; finding < FINDING_COUNT; finding++) {
			if (!verdict->failure && verdict->tallies[finding].count &&
			    rules[finding].severity == severity)
				shown[count++] = finding;
		}
	}
	return count;
}

static void print_finding(const char *path, const struct rule *rule, const struct tally *tally)
{
	static const char *const colours[SEVERITY_COUNT] = { "\033[1;31m", "\033[1;33m",
							     "\033[1m" };
	bool is_coloured = wants_colour(stdout);

	printf("%s: offset %" PRIu64 ": %s%s: %s%s", path, tally->offset,
	       is_coloured ? colours[rule->severity] : "", severity_names[rule->severity],
	       rule->name, is_coloured ? "\033[m" : "");
	if (tally->count > 1)
		printf(" (%" PRIu64 " times)", tally->count);
	printf("\n    %s.\n", rule->problem);
	if (tally->symbol)
		printf("    In:     %s\n", tally->symbol);
	printf("    Effect: %s.\n    Fix:    %s.\n", rule->effect, rule->fix);
}

static void print_summary(const char *path, const struct verdict *verdict, bool is_clean)
{
	struct jd_buffer line = { 0 };

	jd_put_format(&line, "%s: %s of ", path, verdict->is_map ? "map" : "dump");
	jd_put_count(&line, verdict->functions, "function");
	for (enum severity severity = 0;
	     !is_clean && severity <= (be_verbose ? SEVERITY_NOTE : SEVERITY_WARNING); severity++) {
		jd_put_text(&line, severity ? ", " : ": ");
		jd_put_count(&line, count_findings(verdict, severity), severity_names[severity]);
	}
	printf("%s%s\n", string_of(&line), is_clean ? ": clean" : "");
	jd_buffer_deinit(&line);
}

void print_verdict(const struct verdict *verdict)
{
	enum finding shown[FINDING_COUNT];
	size_t count = list_shown(verdict, shown);
	char *path = printable(verdict->path, SIZE_MAX);

	for (size_t i = 0; i < count; i++)
		print_finding(path, &rules[shown[i]], &verdict->tallies[shown[i]]);
	print_summary(path, verdict, !count);
	free(path);
}

static void print_finding_as_json(struct printer *json, const struct rule *rule,
				  const struct tally *tally)
{
	begin_row(json);
	print_text(json, "name", rule->name);
	print_text(json, "severity", severity_names[rule->severity]);
	print_number(json, "offset", tally->offset);
	print_number(json, "count", tally->count);
	print_text(json, "symbol", tally->symbol);
	print_text(json, "problem", rule->problem);
	print_text(json, "effect", rule->effect);
	print_text(json, "fix", rule->fix);
	end_item(json);
}

void print_verdict_as_json(const struct verdict *verdict)
{
	enum finding shown[FINDING_COUNT];
	size_t count = list_shown(verdict, shown);

	struct printer json = { stdout, .is_json = true };

	begin_row(&json);
	print_text(&json, "path", verdict->path);
	if (verdict->failure) {
		print_text(&json, "failure", verdict->failure);
	} else {
		print_text(&json, "kind", verdict->is_map ? "map" : "dump");
		print_number(&json, "functions", verdict->functions);
	}
	begin_list(&json, "findings");
	for (size_t i = 0; i < count; i++)
		print_finding_as_json(&json, &rules[shown[i]], &verdict->tallies[shown[i]]);
	end_list(&json);
	end_item(&json);
}

void print_rules(void)
{
	for (const struct rule *rule = rules; rule < rules + FINDING_COUNT; rule++)
		printf("%s\t%s\t%s\t%s\t%s\n", rule->name, severity_names[rule->severity],
		       rule->problem, rule->effect, rule->fix);
}
