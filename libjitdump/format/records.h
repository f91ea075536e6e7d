/*
 * The jitdump format as perf reads it, for the writer and the reader. Fields have the writer's
 * byte order. Records follow each other with no padding, so these structs are copied, never
 * pointed at a file's bytes. docs/formats.md has the rules that the layout does not show.
 */
#ifndef JD_FORMAT_RECORDS_H
#define JD_FORMAT_RECORDS_H

#include "base/base.h"

#define JD_DUMP_MAGIC 0x4a695444u
#define JD_DUMP_VERSION 1
#define JD_DUMP_ARCH_TIMESTAMP 0x1u

#define JD_MAX_CODE_SIZE ((1u << 30) - 1)

/* In a header's pad, plus an errno: the dump stopped, and had no room for a record to say so. */
#define JD_PAD_STOPPED 0x4a530000u
#define JD_PAD_ERRNO_MASK 0xffffu

struct jd_dump_header {
	uint32_t magic, version, size, elf_machine, pad, pid;
	uint64_t timestamp, flags;
};

enum jd_record_id {
	JD_RECORD_LOAD,
	JD_RECORD_MOVE,
	JD_RECORD_DEBUG,
	JD_RECORD_CLOSE,
	JD_RECORD_UNWIND,
};

struct jd_record_header {
	uint32_t id, size;
	uint64_t timestamp;
};

/* Followed by the symbol, a NUL and the code. */
struct jd_load_record {
	struct jd_record_header header;
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
};

struct jd_move_record {
	struct jd_record_header header;
	uint32_t pid, tid;
	uint64_t vma, from, to, size, index;
};

/* Followed by the entries, then by our block. */
struct jd_debug_record {
	struct jd_record_header header;
	uint64_t address, count;
};

/* Followed by the file name and a NUL. */
struct jd_debug_entry {
	uint64_t address;
	uint32_t line, column;
};

/* Followed by .eh_frame and .eh_frame_hdr, size bytes in all. */
struct jd_unwind_record {
	struct jd_record_header header;
	uint64_t size, hdr_size, mapped_size;
};

#endif
