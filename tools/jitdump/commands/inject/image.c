#include "commands/inject/image.h"

#include "support/memory.h"
#include "support/messages.h"

#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

/* libiberty exports this, but does not install its header. The digest is aligned for words. */
void *sha1_buffer(const char *bytes, size_t size, void *digest);

enum section { NOTE = 1, TEXT, ABBREV, INFO, ARANGES, LINE, SYMTAB, STRTAB, SHSTRTAB, SECTIONS };
enum segment { LOAD_SEGMENT, NOTE_SEGMENT, SEGMENTS };

#define NOTE_OFFSET (sizeof(Elf64_Ehdr) + SEGMENTS * sizeof(Elf64_Phdr))
#define TEXT_OFFSET 0x100
#define LOCAL_SYMBOLS 2
/* addr2line 2.40 loses the last byte of an aligned 256 that more than 16 units share. */
#define BUCKET_SIZE 256
#define UNITS_PER_BUCKET 16

struct build_id_note {
	Elf64_Nhdr header;
	char owner[sizeof(ELF_NOTE_GNU)];
	uint32_t id[BUILD_ID_SIZE / sizeof(uint32_t)];
};

_Static_assert(NOTE_OFFSET + sizeof(struct build_id_note) <= TEXT_OFFSET, "the note fits");

static const struct {
	const char *name;
	uint32_t type, alignment, flags;
} section_kinds[SECTIONS] = {
	[NOTE] = { ".note.gnu.build-id", SHT_NOTE, 4, SHF_ALLOC },
	[TEXT] = { ".text", SHT_PROGBITS, TEXT_OFFSET, SHF_ALLOC | SHF_EXECINSTR },
	[ABBREV] = { ".debug_abbrev", SHT_PROGBITS, 1, 0 },
	[INFO] = { ".debug_info", SHT_PROGBITS, 1, 0 },
	[ARANGES] = { ".debug_aranges", SHT_PROGBITS, 1, 0 },
	[LINE] = { ".debug_line", SHT_PROGBITS, 1, 0 },
	[SYMTAB] = { ".symtab", SHT_SYMTAB, 8, 0 },
	[STRTAB] = { ".strtab", SHT_STRTAB, 1, 0 },
	[SHSTRTAB] = { ".shstrtab", SHT_STRTAB, 1, 0 },
};

struct image {
	uint16_t machine;
	struct jd_buffer sections[SECTIONS];
	uint32_t section_names[SECTIONS];
	unsigned units_in_bucket;
};

static uint32_t add_string(struct jd_buffer *table, const char *text)
{
	if (!table->size)
		jd_put_u8(table, 0);

	uint32_t offset = table->size;

	jd_put_string(table, text);
	return offset;
}

/* A copy with equal symbols together, and otherwise in the order given. */
static struct image_entry **group_by_symbol(struct image_entry *const *entries, size_t count)
{
	struct image_entry **grouped = xcalloc(count, sizeof(*grouped));
	uint64_t *keys = xcalloc(count, sizeof(*keys));
	struct jd_strings symbols = { 0 };

	for (size_t i = 0; i < count; i++) {
		const char *symbol = entries[i]->symbol;
		uint64_t group = must_id(jd_strings_add(&symbols, symbol, strlen(symbol)));

		keys[i] = group << 32 | i;
	}
	qsort(keys, count, sizeof(*keys), jd_compare_first_u64);
	for (size_t i = 0; i < count; i++)
		grouped[i] = entries[(uint32_t)keys[i]];
	jd_strings_deinit(&symbols);
	free(keys);
	return grouped;
}

static void put_code(struct image *image, struct image_entry *entry)
{
	/* aarch64's instructions are aligned words, and zero is `udf`. 0xcc is x86's `int3`. */
	bool has_words = image->machine == EM_AARCH64;
	size_t size = jd_align_up(entry->size, has_words ? 4 : 1);
	size_t known = entry->code ? entry->size : 0;

	size_t left = BUCKET_SIZE - image->sections[TEXT].size % BUCKET_SIZE;
	size_t gap = size >= left && image->units_in_bucket >= UNITS_PER_BUCKET - 1 ? left : 0;

	image->units_in_bucket = size >= left ? 1 : image->units_in_bucket + 1;
	entry->offset = TEXT_OFFSET + image->sections[TEXT].size + gap;

	uint8_t *room = jd_buffer_extend(&image->sections[TEXT], gap + size);

	must(room);
	memset(room, has_words ? 0 : 0xcc, gap + size);
	if (known)
		memcpy(room + gap, entry->code, known);
}

static void put_symbol(struct image *image, const char *name, Elf64_Sym symbol)
{
	symbol.st_name = add_string(&image->sections[STRTAB], name);
	jd_put(&image->sections[SYMTAB], &symbol, sizeof(symbol));
}

static void put_functions(struct image *image, struct image_entry *const *entries, size_t count)
{
	jd_put_zeros(&image->sections[SYMTAB], sizeof(Elf64_Sym));
	/* perf sends addr2line a "," after each address, which it looks for among all symbols. */
	put_symbol(image, ",", (Elf64_Sym){ .st_shndx = SHN_ABS });
	for (size_t next = 0; next < count;) {
		const struct image_entry *first = entries[next];

		do
			put_code(image, entries[next++]);
		while (next < count && strcmp(entries[next]->symbol, first->symbol) == 0);

		const struct image_entry *last = entries[next - 1];
		Elf64_Sym symbol = {
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = TEXT,
			.st_value = first->offset,
			.st_size = last->offset + last->size - first->offset,
		};

		if (symbol.st_size)
			put_symbol(image, first->symbol, symbol);
	}
}

static void put_build_id(struct image *image, uint8_t build_id[BUILD_ID_SIZE])
{
	struct build_id_note note = {
		.header = { sizeof(note.owner), sizeof(note.id), NT_GNU_BUILD_ID },
		.owner = ELF_NOTE_GNU,
	};
	uint32_t digests[SECTIONS][JD_COUNT(note.id)] = { { image->machine } };

	for (enum section i = TEXT; i < SECTIONS; i++) {
		must(!image->sections[i].failed);
		sha1_buffer((const char *)image->sections[i].data, image->sections[i].size,
			    digests[i]);
	}
	sha1_buffer((const char *)digests, sizeof(digests), note.id);
	memcpy(build_id, note.id, BUILD_ID_SIZE);
	jd_put(&image->sections[NOTE], &note, sizeof(note));
	must(!image->sections[NOTE].failed);
}

/* Places the section at or after *offset, and moves that past it. */
static bool add_section(Elf *elf, const struct image *image, enum section index, uint64_t *offset)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf64_Shdr *header = elf64_getshdr(section);
	Elf_Data *data = elf_newdata(section);

	if (!header || !data)
		return false;
	data->d_buf = image->sections[index].data;
	data->d_size = image->sections[index].size;
	data->d_align = 1;
	*header = (Elf64_Shdr){
		.sh_name = image->section_names[index],
		.sh_type = section_kinds[index].type,
		.sh_flags = section_kinds[index].flags,
		.sh_offset = jd_align_up(*offset, section_kinds[index].alignment),
		.sh_size = data->d_size,
		.sh_addralign = section_kinds[index].alignment,
	};
	if (header->sh_flags & SHF_ALLOC)
		header->sh_addr = header->sh_offset;
	if (index == SYMTAB) {
		header->sh_link = STRTAB;
		header->sh_info = LOCAL_SYMBOLS;
		header->sh_entsize = sizeof(Elf64_Sym);
	}
	*offset = header->sh_offset + header->sh_size;
	return true;
}

static Elf64_Phdr segment(uint32_t type, uint32_t flags, uint64_t offset, uint64_t size,
			  uint64_t alignment)
{
	return (Elf64_Phdr){ type, flags, offset, offset, offset, size, size, alignment };
}

static bool write_elf(Elf *elf, const struct image *image)
{
	Elf64_Ehdr *header = elf64_newehdr(elf);
	Elf64_Phdr *segments = elf64_newphdr(elf, SEGMENTS);
	uint64_t offset = NOTE_OFFSET;

	if (!header || !segments)
		return false;
	for (enum section i = NOTE; i < SECTIONS; i++)
		if (!add_section(elf, image, i, &offset))
			return false;
	segments[LOAD_SEGMENT] =
		segment(PT_LOAD, PF_R | PF_X, 0, TEXT_OFFSET + image->sections[TEXT].size, 0x1000);
	segments[NOTE_SEGMENT] = segment(PT_NOTE, PF_R, NOTE_OFFSET, image->sections[NOTE].size, 4);
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_type = ET_DYN;
	header->e_machine = image->machine;
	header->e_version = EV_CURRENT;
	header->e_phoff = sizeof(*header);
	header->e_shoff = jd_align_up(offset, 8);
	header->e_shstrndx = SHSTRTAB;
	elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
	return elf_update(elf, ELF_C_WRITE) >= 0;
}

static bool save(const struct image *image, const char *path)
{
	/* An earlier file may be linked into the build-id cache, where it must stay as it is. */
	unlink(path);

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return fail("cannot create %s: %s", path, strerror(errno));
	elf_version(EV_CURRENT);
	errno = 0;

	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	const char *problem = NULL;

	if (!elf || !write_elf(elf, image))
		problem = errno ? strerror(errno) : elf_errmsg(-1);
	elf_end(elf);
	if (close(fd) != 0 && !problem)
		problem = strerror(errno);
	if (!problem)
		return true;
	unlink(path);
	return fail("cannot write %s: %s", path, problem);
}

bool image_write(const char *path, uint16_t elf_machine, struct image_entry *const *entries,
		 size_t count, uint8_t build_id[BUILD_ID_SIZE])
{
	struct image image = { .machine = elf_machine };
	struct jd_buffer *sections = image.sections;
	struct debug_sections debug = { &sections[ABBREV], &sections[INFO], &sections[ARANGES],
					&sections[LINE] };
	struct image_entry **grouped = group_by_symbol(entries, count);

	put_functions(&image, grouped, count);
	put_debug_info(&debug, grouped, count);
	free(grouped);
	for (enum section i = NOTE; i < SECTIONS; i++)
		image.section_names[i] = add_string(&sections[SHSTRTAB], section_kinds[i].name);
	put_build_id(&image, build_id);

	bool saved = save(&image, path);

	for (enum section i = NOTE; i < SECTIONS; i++)
		jd_buffer_deinit(&sections[i]);
	return saved;
}
