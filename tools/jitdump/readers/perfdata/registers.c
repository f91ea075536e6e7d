#include "readers/perfdata/registers.h"

#define DUMP_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define NEEDED_FIELDS (DUMP_FIELDS | PERF_SAMPLE_CALLCHAIN)

/* Bits of sample_regs_user, from the kernel's asm/perf_regs.h. x86-64 has no link register. */
static const struct jd_registers x86_64_bits = { .pc = 8, .sp = 7, .fp = 6, .lr = 8 };
static const struct jd_registers aarch64_bits = { .pc = 32, .sp = 31, .fp = 29, .lr = 30 };

static const struct jd_registers *bits_of(const struct jd_arch *arch)
{
	return arch == &jd_arch_aarch64 ? &aarch64_bits : &x86_64_bits;
}

bool has_stack_dumps(const struct attr *attr, const struct jd_arch *arch)
{
	const struct jd_registers *bits = bits_of(arch);
	uint64_t mask = attr->fields.sample_regs_user;

	return arch && (attr->fields.sample_type & NEEDED_FIELDS) == NEEDED_FIELDS &&
	       (mask >> bits->pc & mask >> bits->sp & mask >> bits->fp & mask >> bits->lr & 1);
}

static size_t index_of(const struct sample *sample, uint64_t bit)
{
	return __builtin_popcountll(sample->attr->fields.sample_regs_user &
				    ((UINT64_C(1) << bit) - 1));
}

static uint64_t get_register(const struct sample *sample, uint64_t bit)
{
	return word_at(sample->registers, index_of(sample, bit));
}

const uint8_t *find_link_register(const struct sample *sample, const struct jd_arch *arch)
{
	if (arch != &jd_arch_aarch64 || !sample->registers.size ||
	    !(sample->attr->fields.sample_regs_user >> aarch64_bits.lr & 1))
		return NULL;
	return sample->registers.data + index_of(sample, aarch64_bits.lr) * sizeof(uint64_t);
}

bool get_registers(const struct sample *sample, const struct jd_arch *arch,
		   struct jd_registers *registers, uint64_t others[JD_GENERAL_REGISTERS])
{
	const struct jd_registers *bits = bits_of(arch);

	if (!sample->registers.size)
		return false;
	*registers = (struct jd_registers){ get_register(sample, bits->pc),
					    get_register(sample, bits->sp),
					    get_register(sample, bits->fp),
					    get_register(sample, bits->lr), .others = others };
	for (uint32_t number = 0; number < arch->ra; number++)
		registers->known_others |=
			(uint32_t)get_dwarf_register(sample, arch, number, &others[number])
			<< number;
	return true;
}

bool get_dwarf_register(const struct sample *sample, const struct jd_arch *arch, uint32_t number,
			uint64_t *value)
{
	static const uint8_t x86_64[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23 };
	bool is_arm = arch == &jd_arch_aarch64;

	if (number >= (is_arm ? aarch64_bits.pc : JD_COUNT(x86_64)))
		return false;

	uint64_t bit = is_arm ? number : x86_64[number];

	if (!sample->registers.size || !(sample->attr->fields.sample_regs_user >> bit & 1))
		return false;
	*value = get_register(sample, bit);
	return true;
}

void drop_deferral(struct attr *attr)
{
	/* defer_callchain and defer_output: bits 38 and 39 of the flags that follow read_format. */
	const size_t byte = offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t) + 4;

	((uint8_t *)&attr->fields)[byte] &= 0x3f;
	attr->bytes.data[byte] &= 0x3f;
}

void drop_stack_dumps(struct attr *attr)
{
	attr->fields.sample_type &= ~(uint64_t)DUMP_FIELDS;
	attr->fields.sample_regs_user = 0;
	attr->fields.sample_stack_user = 0;
	attr->fields.exclude_callchain_user = 0;
	memcpy(attr->bytes.data, &attr->fields, jd_min(attr->bytes.size, sizeof(attr->fields)));
}
