#include "profiler/sampler/output.h"

#include "analysis/render/output_file.h"
#include "analysis/render/text.h"
#include "analysis/render/writers.h"
#include "base/host.h"
#include "base/text.h"
#include "emitter/messages.h"
#include "profiler/sampler/ring.h"
#include "profiler/sampler/sampler.h"
#include "profiler/live/thread.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LOWEST_SHARE 0.005
/* Less than this may be the kernel's coarse accounting. */
#define NOTABLE_GAP_NS 100000000

#define NOTABLE_PERCENT 10

bool jd_is_forked_child;
_Atomic bool jd_has_seen_code;

void jd_say(const char *format, ...)
{
	char message[PATH_MAX + 256], line[sizeof(message) + 16];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	snprintf(line, sizeof(line), "jitdump: %s\n", message);
	jd_print(line);
}

void jd_say_limits(void)
{
	const struct jd_timers *timers = &jd_sampler.timers;

	jd_ring_lock();

	uint64_t overwritten = jd_ring.overwritten_samples,
		 missed = atomic_load(&jd_ring.missed_samples);
	uint64_t sampled = (jd_ring.samples + missed) * timers->period_ns,
		 used = jd_sampler_user_time();

	jd_ring_unlock();
	if (jd_sampler.unknown_percent >= NOTABLE_PERCENT)
		jd_say("%u%% of the samples are in code that no JIT has described to the profiler%s",
		       jd_sampler.unknown_percent,
		       atomic_load(&jd_has_seen_code)
			       ? ""
			       : "; a JIT with its own copy of libjitdump must have version " JITDUMP_VERSION
				 ", be position-independent, and make its first call after the profiler is on");
	if (timers->perf_error && !atomic_load(&jd_is_sandboxed))
		jd_say("perf_event_open failed (%s), so it fell back on POSIX CPU timers, which tick only at the kernel's rate",
		       strerror(-timers->perf_error));
	if (overwritten)
		jd_say("the oldest %" PRIu64 " samples were dropped; a larger buffer= keeps them",
		       overwritten);
	if (missed)
		jd_say("%" PRIu64 " samples were dropped while the buffer was being read", missed);
	if (jd_sampler.lost_signal)
		jd_say("sampling was interrupted: the program took over SIGURG, SIGWINCH and SIGPROF");
	else if (used > sampled + NOTABLE_GAP_NS && used - sampled > used / 5)
		jd_say("%" PRIu64
		       "%% of the user time has no samples, as in threads that block SIGPROF or live only for milliseconds",
		       100 * (used - sampled) / used);
}

static int print_report(const struct jd_profile *profile)
{
	struct winsize window = { 0 };
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return -ENOMEM;
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);

	struct jd_terminal terminal = { .width = window.ws_col };

	fputs("jitdump: profile of ", out);

	int error = jd_write_summary(profile, &terminal, out);

	if (profile->samples) {
		fputc('\n', out);
		error = jd_first_error(error,
				       jd_write_tier_table(profile, false, &terminal, 0, out));
		fputc('\n', out);
		error = jd_first_error(error,
				       jd_write_call_tree(profile, &terminal, LOWEST_SHARE, out));
	}
	if (fclose(out) || !text)
		error = -ENOMEM;
	if (!error)
		jd_print(text);
	free(text);
	return error;
}

static void put_path(struct jd_buffer *path, const struct jd_output *output,
		     const struct jd_format *format, unsigned attempt)
{
	const char *pattern = output->path, *extension = jd_extension_of(format, pattern);

	jd_buffer_reset(path);
	for (const char *c = pattern; c < extension; c++) {
		if (c[0] == '%' && c[1] == 'p') {
			jd_put_decimal(path, getpid());
			c++;
		} else {
			jd_put_u8(path, *c);
		}
	}
	if (attempt)
		jd_put_format(path, attempt > 1 ? "-%d-%u" : "-%d", (int)getpid(), attempt);
	if (output->number)
		jd_put_format(path, ".%u", output->number);
	jd_put_string(path, extension);
}

/* A parent keeps the plain name, even if its forked child is done first. */
static void put_free_path(struct jd_buffer *path, const struct jd_output *output,
			  const struct jd_format *format)
{
	unsigned attempt = output->is_of_scope && jd_is_forked_child && !strstr(output->path, "%p");

	do
		put_path(path, output, format, attempt++);
	while (output->is_of_scope && !path->failed && jd_is_from_this_run((char *)path->data));
}

static int write_file(const struct jd_profile *profile, const struct jd_output *output,
		      const struct jd_format *format, struct jd_buffer *path)
{
	struct jd_output_file file;
	int error = jd_output_file_open(&file, (char *)path->data);

	if (!error) {
		error = format->write(profile, file.stream);
		error = jd_first_error(error, jd_output_file_close(&file));
	}
	/* As late as can be, since others may be ending too. */
	put_free_path(path, output, format);
	file.path = (char *)path->data;
	if (!error)
		error = path->failed ? -ENOMEM : jd_output_file_publish(&file);
	if (error && file.temporary)
		unlink(file.temporary);
	free(file.temporary);
	return error;
}

static int export(const struct jd_profile *profile, const struct jd_output *output,
		  const struct jd_format *format)
{
	struct jd_buffer path = { 0 };
	struct jd_signal_guard guard;

	put_path(&path, output, format, 0);
	jd_signal_guard_begin(&guard);

	int error = path.failed ? -ENOMEM : write_file(profile, output, format, &path);

	jd_signal_guard_end(&guard);
	if (!error && output->is_of_scope)
		jd_say("wrote %s: %" PRIu64 " samples of %.200s", (char *)path.data,
		       profile->samples, jd_profile_string(profile, profile->title));
	jd_buffer_deinit(&path);
	return error;
}

int jd_write_output(const struct jd_output *output)
{
	const struct jd_format *format = jd_format_of_path(output->path);
	struct jd_profile profile;
	int error;

	if (output->path[0] && !format)
		return -EINVAL;
	jd_snapshot(&profile, output->scopes, format && format->needs_timeline);
	if (output->title && output->title[0])
		profile.title = jd_profile_add_string(&profile, output->title);
	if (profile.failed)
		error = -ENOMEM;
	else if (!profile.samples && output->scopes)
		error = -ENODATA;
	else
		error = format ? export(&profile, output, format) : print_report(&profile);
	jd_profile_deinit(&profile);
	return error;
}
