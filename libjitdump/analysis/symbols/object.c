#include "analysis/symbols/object.h"

#include "analysis/symbols/symbols.h"
#include "base/cursor.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct jd_arch *arch_of(const GElf_Ehdr *header)
{
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	if (header->e_machine == jd_arch_x86_64.elf_machine)
		return &jd_arch_x86_64;
	return header->e_machine == jd_arch_aarch64.elf_machine ? &jd_arch_aarch64 : NULL;
}

static struct jd_span build_id_among(Elf_Data *notes)
{
	size_t offset = 0, name, value;
	GElf_Nhdr note;

	while (notes && (offset = gelf_getnote(notes, offset, &note, &name, &value))) {
		const uint8_t *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
			return (struct jd_span){ bytes + value, note.n_descsz };
	}
	return (struct jd_span){ 0 };
}

/* Sections come first, since a debug file's segments may describe the original's layout. */
static struct jd_span find_build_id(Elf *elf)
{
	struct jd_span id = { 0 };
	GElf_Shdr header;
	GElf_Phdr segment;

	for (Elf_Scn *section = NULL; !id.size && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			id = build_id_among(elf_getdata(section, NULL));
	for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_offset % sizeof(Elf64_Word) == 0)
			id = build_id_among(elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
								 segment.p_filesz, ELF_T_NHDR));
	return id;
}

static bool find_text(struct jd_object *object)
{
	struct jd_buffer text = { 0 };
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
		struct jd_text_segment found = { segment.p_offset, segment.p_filesz,
						 segment.p_vaddr };

		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			jd_put(&text, &found, sizeof(found));
	}
	object->text = (struct jd_text_segment *)text.data;
	object->text_count = text.size / sizeof(*object->text);
	return !text.failed;
}

/* Owns elf and memory from here on, even when it fails. */
static struct jd_object *adopt(Elf *elf, void *memory)
{
	GElf_Ehdr header;
	bool is_elf = elf_kind(elf) == ELF_K_ELF && gelf_getehdr(elf, &header);
	struct jd_object *object = is_elf ? calloc(1, sizeof(*object)) : NULL;

	if (!object) {
		elf_end(elf);
		free(memory);
		errno = is_elf ? ENOMEM : ENOEXEC;
		return NULL;
	}
	object->elf = elf;
	object->memory = memory;
	object->arch = arch_of(&header);
	object->build_id = find_build_id(elf);
	if (find_text(object))
		return object;
	jd_object_close(object);
	errno = ENOMEM;
	return NULL;
}

struct jd_object *jd_object_open_copy(struct jd_span image)
{
	char *copy = malloc(image.size);

	return copy ? adopt(elf_memory(memcpy(copy, image.data, image.size), image.size), copy)
		    : NULL;
}

static struct jd_object *open_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header) {
		errno = ENOENT;
		return NULL;
	}

	/* The kernel maps the whole file, which ends with its section headers. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return jd_object_open_copy((struct jd_span){ (const uint8_t *)header, size });
}

struct jd_object *jd_object_open(const char *path)
{
	struct stat status;

	elf_version(EV_CURRENT);
	if (!strcmp(path, JD_VDSO_NAME))
		return open_vdso();

	/* Merely opening a device can have effects, and opening a FIFO can block. */
	if (stat(path, &status) != 0)
		return NULL;
	if (!S_ISREG(status.st_mode)) {
		errno = ENOEXEC;
		return NULL;
	}

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return NULL;

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	/* This reads nothing unless the file could not be mapped. */
	if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return adopt(elf, NULL);
}

void jd_object_close(struct jd_object *object)
{
	if (!object)
		return;
	jd_object_symbols_destroy(object->symbols);
	elf_end(object->elf);
	free(object->memory);
	free(object->text);
	free(object);
}

bool jd_object_address(const struct jd_object *object, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < object->text_count; i++) {
		const struct jd_text_segment *text = &object->text[i];

		if (offset >= text->offset && offset - text->offset < text->size) {
			*address = text->address + (offset - text->offset);
			return true;
		}
	}
	return false;
}

struct jd_span jd_object_bytes_at(const void *object, uint64_t address)
{
	Elf *elf = ((const struct jd_object *)object)->elf;
	struct jd_cursor file = { 0 };
	GElf_Phdr segment;

	file.data = (const uint8_t *)elf_rawfile(elf, &file.size);
	for (int i = 0; file.data && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t distance = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && distance < segment.p_filesz) {
			jd_skip(&file, segment.p_offset);
			jd_skip(&file, distance);
			return jd_get_span(&file, segment.p_filesz - distance);
		}
	}
	return (struct jd_span){ 0 };
}

uint64_t jd_object_debug_bias(const struct jd_object *object, const struct jd_object *debug)
{
	GElf_Shdr now, before;

	if (!jd_object_find_section(object, ".text", &now) ||
	    !jd_object_find_section(debug, ".text", &before))
		return 0;
	return now.sh_addr - before.sh_addr;
}

Elf_Scn *jd_object_find_section(const struct jd_object *object, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(object->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		if (!gelf_getshdr(section, header))
			continue;

		const char *found = elf_strptr(object->elf, names, header->sh_name);

		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

struct jd_span jd_object_section(const struct jd_object *object, const char *name,
				 uint64_t *address)
{
	GElf_Shdr header;
	Elf_Scn *section = jd_object_find_section(object, name, &header);

	if (address)
		*address = section ? header.sh_addr : 0;
	if (!section || ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0))
		return (struct jd_span){ 0 };

	const Elf_Data *data = elf_getdata(section, NULL);

	if (!data || !data->d_buf)
		return (struct jd_span){ 0 };
	return (struct jd_span){ data->d_buf, data->d_size };
}
