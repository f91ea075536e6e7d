#include "commands/record/gdb_list.h"

#include "base/arch.h"
#include "base/host.h"
#include "emitter/records.h"
#include "format/elf_object.h"
#include "format/records.h"
#include "support/messages.h"

#include <sys/uio.h>
#include <zlib.h>

#define TIER "Compiled"
#define MAX_OBJECT_SIZE (256 << 20)
#define MAX_OBJECTS (1 << 20)

/* As the process has them. */
struct descriptor {
	uint32_t version, action;
	uint64_t changed_entry, first_entry;
};

struct entry {
	uint64_t next, previous, address, size;
};

struct found_list {
	ARRAY(struct listed_object) objects;
	size_t new_count; /* those at the front that were not in the list before */
};

static bool read_memory(pid_t pid, uint64_t address, void *out, size_t size)
{
	return process_vm_readv(pid, &(struct iovec){ out, size }, 1,
				&(struct iovec){ (void *)(uintptr_t)address, size }, 1,
				0) == (ssize_t)size;
}

/* Empty if it can't be read. */
static uint32_t read_object(pid_t pid, const struct listed_object *object, struct jd_buffer *bytes)
{
	bytes->size = 0;
	if (object->size > MAX_OBJECT_SIZE)
		return 0;
	must(jd_buffer_reserve(bytes, object->size));
	bytes->size =
		read_memory(pid, object->address, bytes->data, object->size) ? object->size : 0;
	return crc32(0, bytes->data, bytes->size);
}

static struct jd_stamp stamp_at(struct gdb_dump *dump, uint64_t time)
{
	dump->last_time = jd_max(dump->last_time, time);
	return (struct jd_stamp){ dump->last_time, dump->pid, dump->pid };
}

/* Consumes the records. */
static void write_records(struct gdb_dump *dump, struct jd_buffer *records)
{
	struct jd_dump_header header = { JD_DUMP_MAGIC,    JD_DUMP_VERSION,
					 sizeof(header),   JD_HOST_ARCH->elf_machine,
					 .pid = dump->pid, .timestamp = dump->last_time };

	must(!records->failed);
	if (records->size && !dump->file && !dump->has_failed &&
	    (dump->file = fopen(dump->path, "wxe")))
		fwrite(&header, sizeof(header), 1, dump->file);
	if (records->size && !dump->has_failed &&
	    (!dump->file || fwrite(records->data, records->size, 1, dump->file) != 1 ||
	     fflush(dump->file))) {
		warning("%s: %m; later code of process %d will have no names", dump->path,
			dump->pid);
		dump->has_failed = true;
	}
	jd_buffer_deinit(records);
}

static void put_function(struct jd_buffer *records, struct gdb_dump *dump,
			 const struct jd_elf_object *elf, const struct jd_elf_function *function,
			 uint64_t id)
{
	struct jd_stamp stamp = stamp_at(dump, 0);
	struct jd_load load = { function->address, .size = function->size };
	struct jd_buffer block = { 0 };

	jd_put_elf_function(&block, elf, function, TIER, id);
	must(!block.failed);
	load.block_bytes = jd_buffer_span(&block);
	jd_block_open(load.block_bytes, &load.block);
	jd_put_load_records(records, &stamp, &load, ++dump->last_index, NULL);
	jd_put_zeros(records, load.size);
	must(!records->failed);
	read_memory(dump->pid, load.address, records->data + records->size - load.size, load.size);
	jd_buffer_deinit(&block);
}

static void put_object(struct jd_buffer *records, struct gdb_dump *dump,
		       struct listed_object *object, struct jd_span bytes)
{
	struct jd_elf_function function = { 0 };
	struct jd_stamp stamp = stamp_at(dump, 0);
	uint64_t id = dump->last_index + 1;
	struct jd_buffer payload = { 0 };
	struct jd_elf_object elf;

	for (bool is_sound = !jd_elf_open(&elf, bytes);
	     is_sound && jd_elf_next_function(&elf, &function);) {
		put_function(records, dump, &elf, &function, id);
		*PUSH(object->functions) = (struct code_range){ function.address, function.size };
	}
	if (object->functions.count && elf.has_lines) {
		jd_put_uleb(&payload, id);
		jd_put(&payload, bytes.data, bytes.size);
		must(!payload.failed);
		jd_put_section_record(records, &stamp, JD_SECTION_OBJECT, jd_buffer_span(&payload));
	}
	jd_buffer_deinit(&payload);
	jd_elf_close(&elf);
}

/* The object may be freed at any moment, so what was read counts only if the object is the same
 * afterwards. */
static void add_object(struct gdb_dump *dump, struct listed_object *object)
{
	struct jd_buffer bytes = { 0 }, records = { 0 };

	if (read_object(dump->pid, object, &bytes) == object->checksum)
		put_object(&records, dump, object, jd_buffer_span(&bytes));
	if (read_object(dump->pid, object, &bytes) != object->checksum)
		records.size = object->functions.count = 0;
	write_records(dump, &records);
	jd_buffer_deinit(&bytes);
}

static void remove_object(struct gdb_dump *dump, const struct listed_object *object, uint64_t time)
{
	struct jd_stamp stamp = stamp_at(dump, time);
	struct jd_buffer records = { 0 };

	FOR_EACH(function, object->functions)
		jd_put_note_record(&records, &stamp, function->address, JD_SECTION_REMOVAL,
				   function->size);
	write_records(dump, &records);
}

/* Entries keep their order, so the search goes on from *next. */
static struct listed_object *find_known(const struct gdb_list *list, size_t next,
					const struct listed_object *wanted)
{
	for (struct listed_object *known = list->objects.items + next;
	     known && known < list->objects.items + list->objects.count; known++) {
		if (known->entry == wanted->entry && known->address == wanted->address &&
		    known->size == wanted->size)
			return known;
	}
	return NULL;
}

/*
 * A new object may have the very addresses of one that has gone, so contents are compared up to the
 * first that is known. All after that are older. False if the list changed under us.
 */
static bool walk(const struct gdb_list *list, pid_t pid, uint64_t first, struct found_list *found)
{
	struct jd_buffer bytes = { 0 };
	struct entry entry = { .next = first };
	size_t next_known = 0;
	bool is_sound = true;

	for (uint64_t previous = 0, at; is_sound && (at = entry.next); previous = at) {
		is_sound = read_memory(pid, at, &entry, sizeof(entry)) &&
			   entry.previous == previous && found->objects.count < MAX_OBJECTS;

		struct listed_object object = { at, entry.address, .size = entry.size };
		struct listed_object *known = find_known(list, next_known, &object);

		if (!next_known)
			object.checksum = read_object(pid, &object, &bytes);
		if (known && (next_known || known->checksum == object.checksum)) {
			known->is_kept = true;
			object = *known;
			next_known = known - list->objects.items + 1;
		}
		is_sound &= object.is_kept || !next_known;
		found->new_count += !object.is_kept;
		*PUSH(found->objects) = object;
	}
	jd_buffer_deinit(&bytes);
	return is_sound;
}

/* Whether nothing can have changed: a change would show in the descriptor, or in the newest object.
 */
static bool is_unchanged(const struct gdb_list *list, pid_t pid,
			 const struct descriptor *descriptor)
{
	struct jd_buffer bytes = { 0 };
	bool is_same = !memcmp(descriptor, list->last_seen, sizeof(*descriptor)) &&
		       (!list->objects.count || read_object(pid, list->objects.items, &bytes) ==
							list->objects.items->checksum);

	jd_buffer_deinit(&bytes);
	return is_same;
}

/* Where code has both gone and come, nobody can say when one took the other's place, so the time
 * between has no name. */
static void take_changes(struct gdb_list *list, struct gdb_dump *dump, struct found_list *found,
			 uint64_t now)
{
	uint64_t time = list->last_read;

	FOR_EACH(object, list->objects) {
		if (object->is_kept)
			continue;
		remove_object(dump, object, found->new_count ? list->last_read : now);
		free(object->functions.items);
		time = now;
	}
	stamp_at(dump, time);
	for (size_t i = found->new_count; i--;)
		add_object(dump, &found->objects.items[i]);
	list->objects.count = 0;
	FOR_EACH(object, found->objects)
		*PUSH(list->objects) = *object;
}

int gdb_list_update(struct gdb_list *list, struct gdb_dump *dump)
{
	uint64_t before = jd_clock_ns(CLOCK_MONOTONIC);
	struct found_list found = { 0 };
	struct descriptor descriptor;

	if (!read_memory(dump->pid, list->descriptor, &descriptor, sizeof(descriptor)))
		return errno;
	if (descriptor.version != 1 || is_unchanged(list, dump->pid, &descriptor)) {
		list->last_read = before;
		return 0;
	}
	FOR_EACH(object, list->objects)
		object->is_kept = false;
	if (walk(list, dump->pid, descriptor.first_entry, &found)) {
		take_changes(list, dump, &found, jd_clock_ns(CLOCK_MONOTONIC));
		memcpy(list->last_seen, &descriptor, sizeof(descriptor));
		list->last_read = before;
	}
	free(found.objects.items);
	return 0;
}

void gdb_list_deinit(struct gdb_list *list, struct gdb_dump *dump, bool has_gone)
{
	FOR_EACH(object, list->objects) {
		if (has_gone)
			remove_object(dump, object, jd_clock_ns(CLOCK_MONOTONIC));
		free(object->functions.items);
	}
	free(list->objects.items);
}

void gdb_dump_deinit(struct gdb_dump *dump)
{
	if (dump->file)
		fclose(dump->file);
	free(dump->path);
}
