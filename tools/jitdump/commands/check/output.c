#include "commands/check/output.h"

#include "analysis/render/writers.h"
#include "base/text.h"
#include "support/memory.h"
#include "support/messages.h"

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

static void print_count(const char *before, uint64_t count, const char *noun)
{
	printf("%s%" PRIu64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void print_summary(const char *path, const struct verdict *verdict, bool is_clean)
{
	printf("%s: %s", path, verdict->is_map ? "map" : "dump");
	print_count(" of ", verdict->functions, "function");
	if (is_clean) {
		puts(": clean");
		return;
	}
	print_count(": ", count_findings(verdict, SEVERITY_ERROR), "error");
	print_count(", ", count_findings(verdict, SEVERITY_WARNING), "warning");
	if (be_verbose)
		print_count(", ", count_findings(verdict, SEVERITY_NOTE), "note");
	putchar('\n');
}

void print_verdict(const struct verdict *verdict)
{
	enum finding shown[FINDING_COUNT];
	size_t count = list_shown(verdict, shown);
	struct jd_buffer path = { 0 };

	jd_put_printable(&path, verdict->path, strlen(verdict->path), SIZE_MAX);
	jd_put_u8(&path, 0);
	must(!path.failed);
	for (size_t i = 0; i < count; i++)
		print_finding((const char *)path.data, &rules[shown[i]],
			      &verdict->tallies[shown[i]]);
	print_summary((const char *)path.data, verdict, !count);
	jd_buffer_deinit(&path);
}

static void print_member(const char *before, const char *key, const char *text)
{
	printf("%s\"%s\": ", before, key);
	if (text)
		jd_write_json_string(stdout, text);
	else
		fputs("null", stdout);
}

static void print_finding_as_json(const struct rule *rule, const struct tally *tally)
{
	print_member("\n  {", "name", rule->name);
	print_member(", ", "severity", severity_names[rule->severity]);
	printf(", \"offset\": %" PRIu64 ", \"count\": %" PRIu64, tally->offset, tally->count);
	print_member(", ", "symbol", tally->symbol);
	print_member(", ", "problem", rule->problem);
	print_member(", ", "effect", rule->effect);
	print_member(", ", "fix", rule->fix);
	putchar('}');
}

void print_verdict_as_json(const struct verdict *verdict)
{
	enum finding shown[FINDING_COUNT];
	size_t count = list_shown(verdict, shown);

	print_member("{", "path", verdict->path);
	if (verdict->failure) {
		print_member(", ", "failure", verdict->failure);
	} else {
		print_member(", ", "kind", verdict->is_map ? "map" : "dump");
		printf(", \"functions\": %" PRIu64, verdict->functions);
	}
	fputs(", \"findings\": [", stdout);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", stdout);
		print_finding_as_json(&rules[shown[i]], &verdict->tallies[shown[i]]);
	}
	fputs("]}", stdout);
}

void print_rules(void)
{
	for (const struct rule *rule = rules; rule < rules + FINDING_COUNT; rule++)
		printf("%s\t%s\t%s\t%s\t%s\n", rule->name, severity_names[rule->severity],
		       rule->problem, rule->effect, rule->fix);
}
