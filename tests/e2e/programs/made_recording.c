/*
 * Usage: made_recording <SCRIPT >perf.data
 *
 * Writes a recording that needs other hardware, or would take long to make. It shares no code with
 * the command that it tests. The process is "guest", with pid 4000002. Numbers are hexadecimal.
 *
 *   arch NAME                         the machine, x86_64 unless given
 *   event NAME CONFIG [lbr|lr|untimed|clock]  a hardware event, or a software clock; the name "-"
 *                                     stores no names
 *   map START SIZE PATH
 *   sample EVENT COUNT LEAF [CALLER]...  with lbr, the callers are branches; with lr, the first is
 *                                        only in that register
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PID = 4000002, PERIOD = 1000000, MAX_EVENTS = 8, NAME_SIZE = 64, MAX_WORDS = 1024 };
enum { FEATURE_ARCH = 6, FEATURE_NAMES = 12, LINK_REGISTER = 30, HEADER_SIZE = 104 };

static struct perf_event_attr attrs[MAX_EVENTS];
static char names[MAX_EVENTS][NAME_SIZE], arch[NAME_SIZE] = "x86_64";
static uint64_t event_count, now = 1000000000, words[MAX_WORDS], word_count;

#define PUT(...) fwrite((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }), 1, stdout)

static uint64_t pair(uint32_t low, uint32_t high)
{
	return (uint64_t)high << 32 | low;
}

static const char *next_word(void)
{
	const char *word = strtok(NULL, " \t\n");

	return word ? word : "";
}

static uint64_t next_number(void)
{
	return strtoull(next_word(), NULL, 16);
}

static void add(uint64_t word)
{
	if (word_count == MAX_WORDS)
		errx(2, "a record is too long");
	words[word_count++] = word;
}

static void add_identity(void)
{
	add(pair(PID, PID));
	if (attrs[0].sample_type & PERF_SAMPLE_TIME)
		add(now += PERIOD);
}

static void flush(uint32_t type)
{
	PUT(pair(type, PERF_RECORD_MISC_USER | (word_count + 1) * 8 << 16));
	fwrite(words, 8, word_count, stdout);
	word_count = 0;
}

static void end_with_text(uint32_t type, const char *text)
{
	for (size_t i = 0; i <= strlen(text); i += 8) {
		uint64_t word = 0;

		memcpy(&word, text + i, strnlen(text + i, 8));
		add(word);
	}
	add_identity();
	add(1);
	flush(type);
}

static void read_event(void)
{
	struct perf_event_attr *attr = &attrs[event_count];

	if (event_count == MAX_EVENTS)
		errx(2, "too many events");
	snprintf(names[event_count++], NAME_SIZE, "%s", next_word());
	*attr = (struct perf_event_attr){ .size = sizeof(*attr),
					  .config = next_number(),
					  .sample_freq = 1000,
					  .freq = 1,
					  .sample_id_all = 1,
					  .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
							 PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
							 PERF_SAMPLE_PERIOD |
							 PERF_SAMPLE_CALLCHAIN };

	const char *kind = next_word();

	if (!strcmp(kind, "lbr")) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK;
	} else if (!strcmp(kind, "lr")) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 1 << LINK_REGISTER;
	} else if (!strcmp(kind, "clock")) {
		attr->type = PERF_TYPE_SOFTWARE;
	} else if (!strcmp(kind, "untimed")) {
		attr->sample_type &= ~PERF_SAMPLE_TIME;
	}
}

static void read_mapping(void)
{
	add(pair(PID, PID));
	end_with_text(PERF_RECORD_COMM, "guest");
	add(pair(PID, PID));
	add(next_number());
	add(next_number());
	add(0);
	end_with_text(PERF_RECORD_MMAP, next_word());
}

static void put_sample(uint64_t event, const uint64_t *frames, uint64_t depth)
{
	bool has_branches = attrs[event].branch_sample_type, has_lr = attrs[event].sample_regs_user;
	uint64_t first_caller = has_branches ? depth : 1u + has_lr;

	add(event + 1);
	add(frames[0]);
	add_identity();
	add(PERIOD);
	add(2 + depth - first_caller);
	add(PERF_CONTEXT_USER);
	add(frames[0]);
	for (uint64_t i = first_caller; i < depth; i++)
		add(frames[i]);
	if (has_branches)
		add(depth - 1);
	for (uint64_t i = 1; has_branches && i < depth; i++) {
		add(frames[i]);
		add(frames[i - 1]);
		add(0);
	}
	if (has_lr) {
		add(PERF_SAMPLE_REGS_ABI_64);
		add(frames[1]);
	}
	flush(PERF_RECORD_SAMPLE);
}

static void read_samples(void)
{
	uint64_t event = next_number() % MAX_EVENTS, count = next_number(),
		 frames[MAX_WORDS / 4] = { 0 }, depth = 0;

	while (depth < MAX_WORDS / 4 && (frames[depth] = next_number()))
		depth++;
	while (count--)
		put_sample(event, frames, depth);
}

/* Returns the bits for the header. */
static uint64_t put_features(void)
{
	bool has_names = strcmp(names[0], "-") != 0;
	uint64_t start = ftell(stdout) + 16L * (1 + has_names);

	PUT(start, 4 + NAME_SIZE);
	if (has_names)
		PUT(start + 4 + NAME_SIZE, 8 + event_count * (sizeof(*attrs) + 16 + NAME_SIZE));
	fwrite(&(uint32_t){ NAME_SIZE }, 4, 1, stdout);
	fwrite(arch, NAME_SIZE, 1, stdout);
	if (has_names)
		PUT(pair(event_count, sizeof(*attrs)));
	for (uint64_t i = 0; has_names && i < event_count; i++) {
		fwrite(&attrs[i], sizeof(*attrs), 1, stdout);
		PUT(pair(1, NAME_SIZE));
		fwrite(names[i], NAME_SIZE, 1, stdout);
		PUT(i + 1);
	}
	return 1 << FEATURE_ARCH | has_names << FEATURE_NAMES;
}

int main(void)
{
	const uint64_t stride = sizeof(*attrs) + 16, ids = HEADER_SIZE + MAX_EVENTS * stride,
		       data = ids + 8L * MAX_EVENTS;
	char *line = NULL;
	size_t capacity = 0;

	if (fseek(stdout, data, SEEK_SET))
		err(2, "standard output");
	while (getline(&line, &capacity, stdin) > 0) {
		const char *command = strtok(line, " \t\n");

		if (!command)
			continue;
		if (!strcmp(command, "arch"))
			snprintf(arch, sizeof(arch), "%s", next_word());
		else if (!strcmp(command, "event"))
			read_event();
		else if (!strcmp(command, "map"))
			read_mapping();
		else if (!strcmp(command, "sample"))
			read_samples();
		else
			errx(2, "unknown command %s", command);
	}
	free(line);

	uint64_t size = ftell(stdout) - data, features = put_features();

	fseek(stdout, 0, SEEK_SET);
	fputs("PERFILE2", stdout);
	PUT(HEADER_SIZE, stride, HEADER_SIZE, event_count * stride, data, size, 0, 0, features, 0,
	    0, 0);
	for (uint64_t i = 0; i < MAX_EVENTS; i++) {
		fwrite(&attrs[i], sizeof(*attrs), 1, stdout);
		PUT(ids + 8 * i, 8);
	}
	for (uint64_t i = 0; i < MAX_EVENTS; i++)
		PUT(i + 1);
	return fclose(stdout) != 0;
}
