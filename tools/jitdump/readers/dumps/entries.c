#include "readers/dumps/entries.h"

#include "base/text.h"

#define ENTRY_SIZE sizeof(struct jd_debug_entry)
#define RECORD_ALIGNMENT 8
#define SAME_FILE_BYTE 0xff

static bool starts_block(struct jd_span bytes)
{
	size_t length = strlen(JD_BLOCK_MAGIC);

	return bytes.size > length && !memcmp(bytes.data, JD_BLOCK_MAGIC, length);
}

static void skip_entry(struct jd_cursor *body)
{
	jd_skip(body, ENTRY_SIZE);
	jd_get_string(body);
}

static bool is_only_padding(struct jd_span bytes)
{
	return bytes.size < RECORD_ALIGNMENT && is_all_zero(bytes);
}

/* Entries of several lengths and a block may add up to equal strides; then this fails. */
static bool ends_like_first(struct jd_cursor body, uint64_t count)
{
	const uint8_t *first = body.data + body.offset;

	skip_entry(&body);

	size_t stride = body.data + body.offset - first;

	return !memcmp(first + ENTRY_SIZE, first + (count - 1) * stride + ENTRY_SIZE,
		       stride - ENTRY_SIZE);
}

static void open_block(struct jd_span bytes, struct found_block *found)
{
	found->bytes = starts_block(bytes) ? bytes : (struct jd_span){ 0 };
	found->is_open = found->bytes.size && jd_block_open(bytes, &found->block) == 0;
}

void find_block(struct jd_cursor body, uint64_t count, struct found_block *found)
{
	if (count) {
		/* Guess that all entries are as long as the first. */
		struct jd_cursor guess = body;

		skip_entry(&guess);
		jd_skip(&guess, (count - 1) * (guess.offset - body.offset));

		struct jd_span rest = jd_get_rest(&guess);

		open_block(rest, found);
		if (found->is_open ||
		    (!guess.failed && is_only_padding(rest) && ends_like_first(body, count)))
			return;
	}
	while (count-- && !body.failed)
		skip_entry(&body);
	open_block(jd_get_rest(&body), found);
}

bool is_intact_file_name(struct jd_span file)
{
	for (size_t i = 0, length; i < file.size; i += length) {
		length = jd_utf8_length((const char *)file.data + i, file.size - i);
		if (!length || file.data[i] < ' ')
			return false;
	}
	return true;
}

static struct debug_entry *add_entry(struct jd_cursor *body, struct debug_entries *entries)
{
	struct debug_entry *entry = PUSH(entries->all);

	entry->address = jd_get_u64(body);
	entry->line = jd_get_u32(body);
	entry->column = jd_get_u32(body);
	return entry;
}

static bool read_plain_entries(struct jd_cursor *body, uint64_t count,
			       struct debug_entries *entries)
{
	struct jd_span file = { body->data, 0 };

	entries->all.count = 0;
	while (count-- && !body->failed) {
		struct debug_entry *entry = add_entry(body, entries);
		const uint8_t *name = (const uint8_t *)jd_get_string(body);

		if (name[0] != SAME_FILE_BYTE || name[1])
			file = (struct jd_span){ name, strlen((const char *)name) };
		entry->file = file;
	}
	return !body->failed;
}

static bool look_intact(struct jd_cursor after, const struct debug_entries *entries)
{
	struct jd_span rest = jd_get_rest(&after);

	FOR_EACH(entry, entries->all) {
		if (!is_intact_file_name(entry->file))
			return false;
	}
	return is_all_zero(rest) || starts_block(rest);
}

/* A name with NULs in it ends at the NUL that an address in the code follows. */
static size_t measure_inner_name(struct jd_cursor body, const struct jd_load_record *load)
{
	for (size_t start = body.offset; jd_get_string(&body), !body.failed;) {
		struct jd_cursor next = body;

		if (jd_get_u64(&next) - load->address <= load->size + LINE_SHIFT && !next.failed)
			return body.offset - start - 1;
	}
	return SIZE_MAX;
}

static bool ends_record(struct jd_cursor body, size_t length)
{
	jd_skip(&body, length);

	struct jd_span rest = jd_get_rest(&body);

	return rest.size && rest.size <= RECORD_ALIGNMENT && is_all_zero(rest);
}

/* Padding follows the last name, and junk may end in NULs too, so known lengths come first. */
static size_t measure_last_name(struct jd_cursor body, size_t script_length, size_t length_before)
{
	size_t length = jd_cursor_left(&body);

	while (length && !body.data[body.offset + length - 1])
		length--;
	if (length > OVERWRITTEN_BYTES)
		return length;
	if (ends_record(body, script_length))
		return script_length;
	return ends_record(body, length_before) ? length_before : length;
}

static bool read_overwritten_entries(struct jd_cursor body, uint64_t count,
				     const struct jd_load_record *load, const char *script,
				     struct debug_entries *entries)
{
	size_t length = 0;

	entries->all.count = 0;
	while (count-- && !body.failed) {
		struct debug_entry *entry = add_entry(&body, entries);

		length = count ? measure_inner_name(body, load)
			       : measure_last_name(body, strlen(script), length);
		entry->file = jd_get_span(&body, length);
		/* node 18 overwrites the first name, and then repeats it by the byte 0xff. */
		if (entry->file.size == 1 && entry->file.data[0] == SAME_FILE_BYTE &&
		    entry > entries->all.items)
			entry->file = entry[-1].file;
		jd_skip(&body, 1);
	}
	return !body.failed;
}

bool read_entries(struct jd_cursor body, uint64_t count, const struct jd_load_record *load,
		  const char *script, struct debug_entries *entries)
{
	struct jd_cursor plain = body;
	bool is_readable = read_plain_entries(&plain, count, entries);

	entries->has_overwritten_files = false;
	if (!script[0] || (is_readable && look_intact(plain, entries)))
		return is_readable;
	entries->has_overwritten_files =
		read_overwritten_entries(body, count, load, script, entries);
	return entries->has_overwritten_files || read_plain_entries(&body, count, entries);
}
