/* An ELF object, as the emitter lists its functions and as the command reads their DWARF. */
#include "fuzz.h"

#include "format/elf_object.h"
#include "readers/native/jit_object.h"

#define MOST_FUNCTIONS 20

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jd_elf_function function = { 0 };
	struct jd_elf_object elf;
	bool is_sound = !jd_elf_open(&elf, (struct jd_span){ data, size });
	struct jit_object *object = is_sound ? jit_object_open(elf.bytes) : NULL;

	for (int i = 0; is_sound && i < MOST_FUNCTIONS && jd_elf_next_function(&elf, &function);
	     i++) {
		struct jd_buffer block = { 0 };

		jd_put_elf_function(&block, &elf, &function, "", 1);

		struct jd_code *plain = jd_code_create(jd_buffer_span(&block), function.size);
		struct jd_code *code =
			object ? jit_object_tables(object, function.address, plain) : NULL;

		assert(!strcmp(plain->function.name, function.name));
		if (code) {
			exercise_tables(code);
			printf("%s has %u inlined calls\n", function.name, code->inlinee_count);
		}
		free(code);
		free(plain);
		jd_buffer_deinit(&block);
	}
	jit_object_close(object);
	jd_elf_close(&elf);
	return 0;
}
