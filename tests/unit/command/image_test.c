/* Images are read back through libdw, and through addr2line as perf does it. */
#include "suite.h"

#include "commands/inject/image.h"
#include "readers/native/build_id_cache.h"
#include "support/memory.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#define IMAGE "image.so"

static const uint8_t code[400] = { 0x55, 0x48, 0x89, 0xe5, [399] = 0xc3 };
static const struct image_line lines[] = {
	{ 4, 10, 3, "a.js" }, { 5, 9, 3, "a.js" },       { 21, 17, 0, "file:///lib/b.js" },
	{ 38, 0, 0, NULL },   { 40, 900000, 7, "a.js" }, { 399, 2, 0, "node:two\nlines" },
};

static struct image_entry entries[] = {
	{ "Ion: f (a.js:1)", code, sizeof(code), JD_COUNT(lines), lines, 0 },
	{ "stub", NULL, 1, 0, NULL, 0 },
	{ "Ion: f (a.js:1)", code, 8, 2, lines, 0 },
	{ "empty", NULL, 0, 0, NULL, 0 },
};

static const struct {
	uint32_t entry, offset;
	const char *file;
	int line, column;
} places[] = {
	{ 0, 0, "??", 0, 0 },
	{ 0, 4, "a.js", 10, 3 },
	{ 0, 20, "a.js", 9, 3 },
	{ 0, 21, "/lib/b.js", 17, 0 },
	{ 0, 39, "??", 0, 0 },
	{ 0, 398, "a.js", 900000, 7 },
	{ 0, 399, "node/two lines", 2, 0 },
	{ 1, 0, "??", 0, 0 },
	{ 2, 7, "a.js", 9, 3 },
};

static uint8_t id[BUILD_ID_SIZE];
static int fd;
static Elf *elf;

static bool write_entries(const char *path, uint16_t machine)
{
	struct image_entry *pointers[] = { &entries[0], &entries[1], &entries[2], &entries[3] };

	return image_write(path, machine, pointers, JD_COUNT(pointers), id);
}

static void open_image(void)
{
	fd = open(IMAGE, O_RDONLY);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	ck_assert_ptr_nonnull(elf);
}

static void close_image(void)
{
	elf_end(elf);
	close(fd);
}

static void assert_symbol(int index, const char *name, uint64_t address, uint64_t size)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	do
		ck_assert(gelf_getshdr(section = elf_nextscn(elf, section), &header));
	while (header.sh_type != SHT_SYMTAB);
	ck_assert_uint_eq(header.sh_size / header.sh_entsize, 4);
	ck_assert(gelf_getsym(elf_getdata(section, NULL), index, &symbol));
	ck_assert_str_eq(elf_strptr(elf, header.sh_link, symbol.st_name), name);
	ck_assert_uint_eq(symbol.st_value, address);
	ck_assert_uint_eq(symbol.st_size, size);
	ck_assert_int_eq(symbol.st_shndx == SHN_ABS, size == 0);
}

START_TEST(code_lies_at_its_offset_under_one_symbol_per_name)
{
	uint16_t machine = _i ? EM_AARCH64 : EM_X86_64;
	GElf_Phdr load;
	const void *note;

	ck_assert(write_entries(IMAGE, machine));
	open_image();
	ck_assert_int_eq(elf64_getehdr(elf)->e_type, ET_DYN);
	ck_assert_int_eq(elf64_getehdr(elf)->e_machine, machine);
	ck_assert(gelf_getphdr(elf, 0, &load) && load.p_type == PT_LOAD);
	ck_assert_uint_eq(load.p_vaddr, load.p_offset);
	ck_assert_uint_ge(load.p_offset + load.p_filesz, entries[1].offset + 1);

	const uint8_t *file = (uint8_t *)elf_rawfile(elf, NULL);

	ck_assert_mem_eq(file + entries[0].offset, code, sizeof(code));
	ck_assert_mem_eq(file + entries[2].offset, code, 8);
	ck_assert_uint_eq(file[entries[1].offset], _i ? 0 : 0xcc);
	ck_assert_uint_eq(entries[2].offset, entries[0].offset + sizeof(code));
	ck_assert_uint_eq(entries[3].offset, entries[1].offset + (_i ? 4 : 1));
	assert_symbol(1, ",", 0, 0);
	assert_symbol(2, entries[0].symbol, entries[0].offset, sizeof(code) + 8);
	assert_symbol(3, "stub", entries[1].offset, 1);
	ck_assert_int_eq(dwelf_elf_gnu_build_id(elf, &note), BUILD_ID_SIZE);
	ck_assert_mem_eq(note, id, BUILD_ID_SIZE);
	close_image();
}
END_TEST

START_TEST(libdw_finds_function_and_line)
{
	const struct image_entry *entry = &entries[places[_i].entry];
	Dwarf_Die unit, function;
	int line, column;

	ck_assert(write_entries(IMAGE, EM_X86_64));
	open_image();

	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	uint64_t address = entry->offset + places[_i].offset;

	ck_assert(dwarf_addrdie(dwarf, address, &unit));
	ck_assert_int_eq(dwarf_srclang(&unit), DW_LANG_C99);
	ck_assert_int_eq(dwarf_child(&unit, &function), 0);
	ck_assert_str_eq(dwarf_diename(&function), entry->symbol);
	ck_assert_int_eq(dwarf_haspc(&function, address), 1);
	ck_assert_int_eq(dwarf_haspc(&unit, entry->offset + entry->size), 0);

	Dwarf_Line *row = dwarf_getsrc_die(&unit, address);

	ck_assert(row && dwarf_lineno(row, &line) == 0 && dwarf_linecol(row, &column) == 0);
	ck_assert_str_eq(dwarf_linesrc(row, NULL, NULL), places[_i].file);
	ck_assert_int_eq(line, places[_i].line);
	ck_assert_int_eq(column, places[_i].column);
	dwarf_end(dwarf);
	close_image();
}
END_TEST

START_TEST(addr2line_finds_each_of_many_entries)
{
	enum { COUNT = 5000 };
	static struct image_entry many[COUNT], *pointers[COUNT];
	static struct image_line rows[COUNT];
	static char names[COUNT][16];
	FILE *questions = fopen("questions", "w");

	for (int i = 0; i < COUNT; i++) {
		sprintf(names[i], "f%d", i);
		rows[i] = (struct image_line){ 0, i + 1, 0, "a.js" };
		many[i] = (struct image_entry){ names[i], NULL, 1 + i % 3, 1, &rows[i], 0 };
		pointers[i] = &many[i];
	}
	ck_assert(image_write(IMAGE, EM_X86_64, pointers, COUNT, id));
	for (int i = 0; i < COUNT; i++)
		fprintf(questions, "%lx\n,\n", (unsigned long)many[i].offset + many[i].size - 1);
	fclose(questions);

	FILE *answers = popen("addr2line -e " IMAGE " -i -f <questions", "r");

	for (int i = 0; i < COUNT; i++) {
		char expected[64], got[64] = "";

		fread(got, 1, sprintf(expected, "f%d\na.js:%d\n??\n??:0\n", i, i + 1), answers);
		ck_assert_str_eq(got, expected);
	}
	ck_assert_int_eq(pclose(answers), 0);
}
END_TEST

START_TEST(the_build_id_follows_code_names_and_lines)
{
	struct image_entry original = entries[2];
	struct image_entry changed[] = { original, original, original };
	uint8_t first[BUILD_ID_SIZE];

	changed[0].code++;
	changed[1].symbol = "g";
	changed[2].line_count--;
	ck_assert(write_entries("first.so", EM_X86_64));
	memcpy(first, id, sizeof(id));
	for (size_t i = 0; i < JD_COUNT(changed); i++) {
		entries[2] = changed[i];
		ck_assert(write_entries(IMAGE, EM_X86_64));
		ck_assert_mem_ne(id, first, sizeof(id));
	}
	entries[2] = original;
	ck_assert(write_entries(IMAGE, EM_X86_64));
	ck_assert_mem_eq(id, first, sizeof(id));
}
END_TEST

START_TEST(a_path_that_cannot_be_written_fails)
{
	ck_assert(!write_entries("missing/" IMAGE, EM_X86_64));
}
END_TEST

static const struct {
	const char *variable, *value, *config_file, *folder;
} caches[] = {
	{ "HOME", "plain", NULL, "plain/.debug/.build-id/" },
	{ "HOME", ".", ".perfconfig", "my cache/.build-id/" },
	{ "PERF_CONFIG", "config", "config", "my cache/.build-id/" },
	{ "PERF_BUILDID_DIR", "given", NULL, "given/.build-id/" },
};

START_TEST(the_cache_is_where_perf_looks_and_outlives_the_image)
{
	struct jd_span key = { id, sizeof(id) };
	uint8_t replaced[BUILD_ID_SIZE];
	struct image_entry *other = &entries[1];
	struct stat before, after;

	unsetenv("PERF_CONFIG");
	unsetenv("PERF_BUILDID_DIR");
	setenv(caches[_i].variable, caches[_i].value, true);
	if (caches[_i].config_file) {
		FILE *config = fopen(caches[_i].config_file, "w");

		fputs("[buildid]\n\tDir = \"my cache\" # here\n[other]\ndir = no\n", config);
		fclose(config);
	}
	entries[0].size -= _i;
	ck_assert(write_entries(IMAGE, EM_X86_64) && stat(IMAGE, &before) == 0);
	ck_assert_ptr_null(build_id_cache_find(key));

	char *path = realpath(IMAGE, NULL);

	build_id_cache_add(path, key);
	ck_assert(image_write(IMAGE, EM_X86_64, &other, 1, replaced));

	char *cached = build_id_cache_find(key);

	ck_assert(cached && stat(cached, &after) == 0);
	ck_assert_ptr_eq(strstr(cached, caches[_i].folder), cached);
	ck_assert_int_eq(after.st_size, before.st_size);
	free(cached);
	free(path);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, code_lies_at_its_offset_under_one_symbol_per_name, 0, 2);
	tcase_add_loop_test(tests, libdw_finds_function_and_line, 0, JD_COUNT(places));
	tcase_add_test(tests, addr2line_finds_each_of_many_entries);
	tcase_add_test(tests, the_build_id_follows_code_names_and_lines);
	tcase_add_test(tests, a_path_that_cannot_be_written_fails);
	tcase_add_loop_test(tests, the_cache_is_where_perf_looks_and_outlives_the_image, 0,
			    JD_COUNT(caches));
}
