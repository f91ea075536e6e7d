#include "emitter/dump.h"

#include "base/arch.h"
#include "base/host.h"
#include "emitter/messages.h"
#include "emitter/records.h"
#include "format/records.h"

#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under a size limit, room is kept for the record that says why the dump ends. */
#define STOP_RECORD_SIZE 48
#define MARKER_SIZE 1

/* Never earlier than the last: samply applies records in file order, and counters can drift. */
static struct jd_stamp next_stamp(struct jd_dump *dump)
{
	uint64_t now = dump->uses_arch_timestamp ? jd_arch_timestamp() : dump->now;

	dump->last_time = jd_max(now, dump->last_time);
	return (struct jd_stamp){ dump->last_time, dump->pid, jd_thread_id() };
}

static int write_header(struct jd_dump *dump)
{
	const char *arch_timestamp = secure_getenv("JITDUMP_USE_ARCH_TIMESTAMP");

	dump->uses_arch_timestamp = JD_KNOWS_HOST_ARCH && arch_timestamp && arch_timestamp[0] &&
				    strcmp(arch_timestamp, "0") != 0;
	dump->last_time = 0;
	/* Just before the marker: readers with no common clock estimate the offset from the two. */
	dump->now = jd_clock_ns(CLOCK_MONOTONIC);

	struct jd_dump_header header = {
		.magic = JD_DUMP_MAGIC,
		.version = JD_DUMP_VERSION,
		.size = sizeof(header),
		.elf_machine = jd_host_elf_machine(),
		.pid = dump->pid,
		.timestamp = next_stamp(dump).time,
		.flags = dump->uses_arch_timestamp ? JD_DUMP_ARCH_TIMESTAMP : 0,
	};

	return jd_file_append(&dump->file, &(struct iovec){ &header, sizeof(header) }, 1, 0);
}

/* perf learns of the dump from an executable mapping of it, which a noexec mount refuses. */
static int map_marker(struct jd_dump *dump)
{
	void *marker =
		mmap(NULL, MARKER_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump->file.fd, 0);

	if (marker == MAP_FAILED)
		return -errno;
	madvise(marker, MARKER_SIZE, MADV_DONTFORK);
	dump->marker = marker;
	return 0;
}

static int create_file(struct jd_dump *dump)
{
	int error = jd_file_create(&dump->file);

	if (error)
		return error;
	error = write_header(dump);
	if (!error)
		error = map_marker(dump);
	if (error) {
		jd_file_close(&dump->file);
		unlink(dump->file.path);
	}
	return error;
}

/*
 * Stock perf 7.2 unwinds through the files that it makes beside a dump only if their paths begin
 * with /tmp/jitted-. So that is the folder's real name there, and its usual name is a link.
 */
static int create(struct jd_dump *dump)
{
	char *path = dump->file.path, link[64];
	char *folder_end = stpcpy(path, dump->settings->dir);
	bool needs_link = !dump->settings->flat && !strcmp(path, "/tmp");

	dump->pid = getpid();
	dump->is_flat = dump->settings->flat;
	if (!dump->is_flat) {
		folder_end += sprintf(folder_end, "/%s-%u.XXXXXX",
				      needs_link ? "jitted" : "jitdump", dump->pid);
		if (!mkdtemp(path))
			return -errno;
	}
	if (needs_link) {
		snprintf(link, sizeof(link), "/tmp/jitdump%.32s", strrchr(path, '-'));
		needs_link = symlink(path + strlen("/tmp/"), link) == 0;
	}
	sprintf(folder_end, "/jit-%u.dump", dump->pid);

	int error = create_file(dump);

	if (error && needs_link)
		unlink(link);
	if (error && !dump->is_flat) {
		*folder_end = '\0';
		rmdir(path);
	}
	return error;
}

static bool is_where_settings_say(const struct jd_dump *dump)
{
	const char *path = dump->file.path;
	const char *dir_end = strrchr(path, '/');

	if (!dump->is_flat)
		dir_end = memrchr(path, '/', dir_end - path);

	size_t length = dir_end - path;

	return dump->is_flat == dump->settings->flat && strlen(dump->settings->dir) == length &&
	       memcmp(dump->settings->dir, path, length) == 0;
}

/* Overwriting the header needs no new room on the disk. */
static void tell_stop_in_header(struct jd_dump *dump, int error)
{
	uint32_t pad = error ? JD_PAD_STOPPED | -error : 0;
	struct jd_signal_guard guard;

	dump->unwritten_stop = error;
	jd_signal_guard_begin(&guard);
	if (jd_file_check(&dump->file) == 0 &&
	    pwrite(dump->file.fd, &pad, sizeof(pad), offsetof(struct jd_dump_header, pad)) < 0)
		dump->file.is_stale = true;
	jd_signal_guard_end(&guard);
}

/* The dump goes on, so its gap needs a record at the time when it began. */
static int write_late_stop(struct jd_dump *dump)
{
	uint64_t now = dump->now;
	int error = dump->unwritten_stop;

	tell_stop_in_header(dump, 0);
	dump->now = 0;
	jd_dump_write_stop(dump, error);
	dump->now = now;
	return dump->unwritten_stop;
}

int jd_dump_open(struct jd_dump *dump, const struct jd_settings *settings)
{
	dump->settings = settings;
	dump->file.max_size = dump->listing.max_size = settings->max_size;
	dump->listing_error = 0;
	dump->window.is_unusable = false;
	if (dump->marker && is_where_settings_say(dump) && jd_file_check(&dump->file) == 0)
		return dump->unwritten_stop ? write_late_stop(dump) : 0;
	/* An earlier dump's marker stays mapped, for a later `perf record -p`. */
	jd_dump_close(dump);
	jd_dump_forget(dump);

	/* The child of a fork() in a signal handler would go on from here with its parent's paths.
	 */
	sigset_t mask;

	jd_block_signals(&mask);

	int error = create(dump);

	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return error;
}

void jd_dump_close(struct jd_dump *dump)
{
	jd_window_close(&dump->window, &dump->file);
	jd_file_close(&dump->file);
	jd_file_close(&dump->listing);
	jd_buffer_deinit(&dump->scratch);
}

void jd_dump_forget(struct jd_dump *dump)
{
	jd_file_close(&dump->file);
	jd_file_close(&dump->listing);
	dump->window = (struct jd_window){ 0 };
	dump->marker = NULL;
	dump->has_listing = false;
	dump->unwritten_stop = 0;
	dump->listing_lines = 0;
}

void jd_dump_disown(struct jd_dump *dump)
{
	jd_file_close(&dump->file);
	jd_file_close(&dump->listing);
	jd_window_disown(&dump->window);
}

void jd_dump_unmap_marker(struct jd_dump *dump)
{
	if (dump->marker)
		munmap(dump->marker, MARKER_SIZE);
	dump->marker = NULL;
}

/* Appends the scratch buffer, then the code. The kernel reads code that may not be readable. */
static int append_scratch(struct jd_dump *dump, struct jd_span code, bool may_copy_code,
			  size_t reserve)
{
	struct iovec parts[] = { { dump->scratch.data, dump->scratch.size },
				 { (void *)code.data, code.size } };
	int count = code.size ? 2 : 1;

	if (dump->scratch.failed)
		return -ENOMEM;
	if (dump->settings->fast && may_copy_code &&
	    jd_window_append(&dump->window, &dump->file, parts, count, reserve))
		return 0;
	jd_window_close(&dump->window, &dump->file);
	return jd_file_append(&dump->file, parts, count, reserve);
}

static int append_records(struct jd_dump *dump)
{
	return append_scratch(dump, (struct jd_span){ 0 }, true, STOP_RECORD_SIZE);
}

static int write_listing(struct jd_dump *dump, const struct jd_load *load)
{
	struct jd_file *listing = &dump->listing;
	struct jd_buffer *text = &dump->scratch;
	int error = 0;

	if (!dump->has_listing) {
		memcpy(listing->path, dump->file.path, sizeof(listing->path));
		strcpy(strrchr(listing->path, '.'), ".ir");
		error = jd_file_create(listing);
		dump->has_listing = !error;
	}
	if (error)
		return error;
	jd_buffer_reset(text);

	uint32_t lines = jd_put_listing(text, load);

	listing->is_stale |= !listing->is_open;
	error = text->failed
			? -ENOMEM
			: jd_file_append(listing, &(struct iovec){ text->data, text->size }, 1, 0);
	if (!error)
		dump->listing_lines += lines;
	return error;
}

/* A blob with no ops, or any after the listing has stopped, keeps its source lines. */
static bool list_ops(struct jd_dump *dump, const struct jd_load *load)
{
	if (dump->settings->detail != JD_DETAIL_IR || dump->listing_error ||
	    !jd_block_has(&load->block, JD_SECTION_OPS))
		return false;
	dump->listing_error = write_listing(dump, load);
	if (dump->listing_error && !jd_files_are_parents)
		jd_warn(dump->listing_error, "stopped writing %s", dump->listing.path);
	return !dump->listing_error;
}

int jd_dump_write_load(struct jd_dump *dump, const struct jd_load *load)
{
	struct jd_listed listed = { dump->listing.path, dump->listing_lines + 1 };
	bool is_listed = list_ops(dump, load);
	struct jd_stamp stamp = next_stamp(dump);

	jd_buffer_reset(&dump->scratch);
	jd_put_load_records(&dump->scratch, &stamp, load, ++dump->last_index,
			    is_listed ? &listed : NULL);

	/* Replayed code may have been unmapped with no word to us. */
	int error = append_scratch(dump, (struct jd_span){ load->code, load->size },
				   !load->is_replay, STOP_RECORD_SIZE);

	if (error != -EFAULT)
		return error;
	jd_put_zeros(&dump->scratch, load->size);
	return jd_first_error(append_records(dump), -EFAULT);
}

int jd_dump_write_move(struct jd_dump *dump, const struct jd_blob *blob, uint64_t to, uint64_t size)
{
	struct jd_stamp stamp = next_stamp(dump);

	jd_buffer_reset(&dump->scratch);
	jd_put_move_record(&dump->scratch, &stamp, blob, to, size);
	return append_records(dump);
}

int jd_dump_write_removal(struct jd_dump *dump, uint64_t address, uint64_t size)
{
	struct jd_stamp stamp = next_stamp(dump);

	jd_buffer_reset(&dump->scratch);
	jd_put_note_record(&dump->scratch, &stamp, address, JD_SECTION_REMOVAL, size);
	return append_records(dump);
}

int jd_dump_write_section(struct jd_dump *dump, enum jd_section tag, struct jd_span payload)
{
	struct jd_stamp stamp = next_stamp(dump);

	jd_buffer_reset(&dump->scratch);
	jd_put_section_record(&dump->scratch, &stamp, tag, payload);
	return append_records(dump);
}

void jd_dump_write_stop(struct jd_dump *dump, int error)
{
	if (!dump->marker || dump->unwritten_stop)
		return;

	struct jd_stamp stamp = next_stamp(dump);

	jd_buffer_reset(&dump->scratch);
	jd_put_note_record(&dump->scratch, &stamp, 0, JD_SECTION_STOP, -error);
	if (append_scratch(dump, (struct jd_span){ 0 }, false, 0))
		tell_stop_in_header(dump, error);
}
