#include "readers/native/kernel.h"

#include "analysis/symbols/resolver.h"
#include "readers/perfdata/features.h"
#include "support/messages.h"

#include <sys/utsname.h>

/* The last symbol has no successor to end it. */
#define LAST_SYMBOL_SIZE 4096

void kernel_init(struct kernel *kernel, const struct recording *recording, uint64_t text_address)
{
	struct jd_cursor entries = feature_bytes(recording, FEATURE_BUILD_ID);

	*kernel = (struct kernel){ feature_string(recording, FEATURE_OS_RELEASE),
				   .text_address = text_address };
	for (struct build_id_entry entry; next_build_id(&entries, &entry);) {
		if (entry.is_kernel && !strcmp(entry.path, JD_KERNEL_MODULE))
			kernel->build_id = entry.id;
	}
}

static bool is_running(const struct kernel *kernel)
{
	struct utsname running;
	char notes[4096];

	if (uname(&running) ||
	    (kernel->release[0] && strcmp(kernel->release, running.release) != 0))
		return false;

	FILE *file = kernel->build_id.size ? fopen("/sys/kernel/notes", "re") : NULL;
	size_t size = file ? fread(notes, 1, sizeof(notes), file) : 0;

	if (file)
		fclose(file);
	return !size || memmem(notes, size, kernel->build_id.data, kernel->build_id.size);
}

/* A line is "ADDRESS TYPE NAME", and then a tab and a module. */
static void add_line(struct kernel *kernel, char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);

	if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
		return;

	char *name = rest + 3;

	name[strcspn(name, "\t\n")] = '\0';
	if (!strcmp(name, "_text") && kernel->text_address)
		kernel->shift = address - kernel->text_address;
	if (!strcmp(name, "_etext"))
		kernel->core_end = address;

	struct kernel_symbol symbol = { address, kernel->names.size, kernel->symbols.count };

	*PUSH(kernel->symbols) = symbol;
	jd_put_string(&kernel->names, name);
}

static int compare_symbols(const void *first, const void *second)
{
	const struct kernel_symbol *a = first, *b = second;

	return a->address != b->address ? jd_compare(a->address, b->address)
					: jd_compare(a->order, b->order);
}

static void load(struct kernel *kernel)
{
	bool is_ours = is_running(kernel);
	FILE *file = is_ours ? fopen("/proc/kallsyms", "re") : NULL;
	char line[1024];

	kernel->is_loaded = true;
	while (file && fgets(line, sizeof(line), file))
		add_line(kernel, line);
	if (file)
		fclose(file);
	must(!kernel->names.failed);
	if (kernel->symbols.count)
		qsort(kernel->symbols.items, kernel->symbols.count, sizeof(struct kernel_symbol),
		      compare_symbols);
	else
		warning("kernel frames have no names: %s",
			is_ours ? "/proc/kallsyms shows no addresses to this user (see kernel.kptr_restrict)"
				: "the recording is of another kernel than the one that is running");
}

/* Among aliases the last one listed wins, as in perf. */
const char *kernel_symbol(struct kernel *kernel, uint64_t address)
{

	if (!kernel->is_loaded)
		load(kernel);
	address += kernel->shift;

	size_t low = jd_count_up_to(kernel->symbols.items, kernel->symbols.count,
				    sizeof(struct kernel_symbol), address);

	if (!low || (kernel->shift && address >= kernel->core_end) ||
	    (low == kernel->symbols.count &&
	     address - kernel->symbols.items[low - 1].address >= LAST_SYMBOL_SIZE))
		return "";
	return (const char *)kernel->names.data + kernel->symbols.items[low - 1].name;
}

void kernel_deinit(struct kernel *kernel)
{
	free(kernel->symbols.items);
	jd_buffer_deinit(&kernel->names);
}
