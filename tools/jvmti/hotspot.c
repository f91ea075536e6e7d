#include "hotspot.h"

#include "base/base.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

/* An interpreted frame keeps its method in the next word below this one. */
#define LAST_SP_SLOT (-2)
#define NORMAL_ENTRY (-1)
#define HIGHEST_LEVEL 4
#define FREE_SEGMENT 0xff

enum fact {
	METHOD_CONST,
	CONST_CODE_SIZE,
	CONST_SIZE,
	CODE_HEAPS,
	ARRAY_LENGTH,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_MAP,
	HEAP_SHIFT,
	SPACE_LOW,
	SPACE_HIGH,
	BLOCK_SIZE,
	BLOB_FRAME_SIZE,
	NMETHOD_METHOD,
	NMETHOD_LEVEL,
	NMETHOD_ENTRY,
	NMETHOD_SIZE,
	FACTS
};

/* With no field, the fact is the type's size. */
static const struct {
	const char *type, *field;
	const char *older_type; /* that had the field up to version 22 */
} wanted[FACTS] = {
	[METHOD_CONST] = { "Method", "_constMethod" },
	[CONST_CODE_SIZE] = { "ConstMethod", "_code_size" },
	[CONST_SIZE] = { "ConstMethod", NULL },
	[CODE_HEAPS] = { "CodeCache", "_heaps" },
	[ARRAY_LENGTH] = { "GrowableArrayBase", "_len" },
	[ARRAY_DATA] = { "GrowableArray<int>", "_data" },
	[HEAP_MEMORY] = { "CodeHeap", "_memory" },
	[HEAP_MAP] = { "CodeHeap", "_segmap" },
	[HEAP_SHIFT] = { "CodeHeap", "_log2_segment_size" },
	[SPACE_LOW] = { "VirtualSpace", "_low" },
	[SPACE_HIGH] = { "VirtualSpace", "_high" },
	[BLOCK_SIZE] = { "HeapBlock", NULL },
	[BLOB_FRAME_SIZE] = { "CodeBlob", "_frame_size" },
	[NMETHOD_METHOD] = { "nmethod", "_method", "CompiledMethod" },
	[NMETHOD_LEVEL] = { "nmethod", "_comp_level" },
	[NMETHOD_ENTRY] = { "nmethod", "_entry_bci" },
	[NMETHOD_SIZE] = { "nmethod", NULL },
};

static uintptr_t facts[FACTS]; /* an offset, a size, or a static field's address */
static bool knows_layout, knows_methods;
static void *jvm;

#define AT(type, address) (*(const volatile __typeof__(type) *)(address))

static uintptr_t exported(const char *name)
{
	const void *variable = dlsym(jvm, name);

	return variable ? AT(uintptr_t, variable) : 0;
}

/* The entry that has these one or two strings, in a table that ends at one with no name; or 0. */
static uintptr_t find_entry(const char *const symbols[4], const char *name, const char *field)
{
	uintptr_t stride = exported(symbols[1]), name_at = exported(symbols[2]),
		  field_at = field ? exported(symbols[3]) : 0;

	for (uintptr_t entry = exported(symbols[0]);
	     entry && stride && AT(uintptr_t, entry + name_at); entry += stride) {
		if (!strcmp((const char *)AT(uintptr_t, entry + name_at), name) &&
		    (!field || !strcmp((const char *)AT(uintptr_t, entry + field_at), field)))
			return entry;
	}
	return 0;
}

static bool read_fact(enum fact fact)
{
	static const char *const fields[] = { "gHotSpotVMStructs",
					      "gHotSpotVMStructEntryArrayStride",
					      "gHotSpotVMStructEntryTypeNameOffset",
					      "gHotSpotVMStructEntryFieldNameOffset" };
	static const char *const types[] = { "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride",
					     "gHotSpotVMTypeEntryTypeNameOffset", NULL };
	uintptr_t entry = find_entry(wanted[fact].field ? fields : types, wanted[fact].type,
				     wanted[fact].field);

	if (!entry && wanted[fact].older_type)
		entry = find_entry(fields, wanted[fact].older_type, wanted[fact].field);

	uintptr_t column = exported(!wanted[fact].field  ? "gHotSpotVMTypeEntrySizeOffset"
				    : fact == CODE_HEAPS ? "gHotSpotVMStructEntryAddressOffset"
							 : "gHotSpotVMStructEntryOffsetOffset");

	if (entry && column)
		facts[fact] = AT(uintptr_t, entry + column);
	return entry && column;
}

static bool has_usual_frames(void)
{
	static const char *const constants[] = { "gHotSpotVMIntConstants",
						 "gHotSpotVMIntConstantEntryArrayStride",
						 "gHotSpotVMIntConstantEntryNameOffset", NULL };
	uintptr_t entry = find_entry(constants, "frame::interpreter_frame_last_sp_offset", NULL);

	return entry && AT(int32_t, entry + exported("gHotSpotVMIntConstantEntryValueOffset")) ==
				LAST_SP_SLOT;
}

const char *hotspot_read_layout(jvmtiEnv *jvmti)
{
	Dl_info library;

	if (!jvm && dladdr((const void *)(*jvmti)->GetVersionNumber, &library))
		jvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (!jvm)
		return "libjvm.so";
	for (enum fact fact = 0; fact < FACTS; fact++) {
		if (!read_fact(fact))
			return wanted[fact].field ? wanted[fact].field : wanted[fact].type;
	}
	knows_layout = has_usual_frames();
	return knows_layout ? NULL : "the usual interpreter frame";
}

/* The kernel does the reading, and so a bad address is only an error. */
static bool read_safely(const int pipe_ends[2], uintptr_t address, void *out, size_t size)
{
	ssize_t written = write(pipe_ends[1], (const void *)address, size);

	return written > 0 && read(pipe_ends[0], out, written) == (ssize_t)size;
}

static bool has_its_bytecodes(jvmtiEnv *jvmti, jmethodID id, const int pipe_ends[2],
			      unsigned *checked)
{
	uintptr_t method, constant_part;
	jlocation first, last;
	uint16_t size;

	if ((*jvmti)->GetMethodLocation(jvmti, id, &first, &last) || last < 0)
		return true;
	++*checked;
	return read_safely(pipe_ends, (uintptr_t)id, &method, sizeof(method)) &&
	       read_safely(pipe_ends, method + facts[METHOD_CONST], &constant_part,
			   sizeof(constant_part)) &&
	       read_safely(pipe_ends, constant_part + facts[CONST_CODE_SIZE], &size,
			   sizeof(size)) &&
	       size == last + 1;
}

bool hotspot_check_methods(jvmtiEnv *jvmti, jclass class)
{
	jmethodID *ids;
	jint count;
	int pipe_ends[2];
	unsigned checked = 0;

	if (!knows_layout || pipe2(pipe_ends, O_CLOEXEC | O_NONBLOCK))
		return false;
	if (!(*jvmti)->GetClassMethods(jvmti, class, &count, &ids)) {
		while (count && has_its_bytecodes(jvmti, ids[count - 1], pipe_ends, &checked))
			count--;
		knows_methods = !count && checked;
		(*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
	}
	close(pipe_ends[0]);
	close(pipe_ends[1]);
	return knows_methods;
}

uintptr_t hotspot_address_of(jmethodID id)
{
	uintptr_t address = knows_methods && id ? AT(uintptr_t, id) : 0;

	/* An id that is no longer in use holds a small odd number. */
	return address % sizeof(void *) ? 0 : address;
}

bool hotspot_method_of(jmethodID id, struct hotspot_method *method)
{
	uintptr_t address = hotspot_address_of(id);

	if (!address)
		return false;

	uintptr_t constant_part = AT(uintptr_t, address + facts[METHOD_CONST]);

	*method = (struct hotspot_method){ address, constant_part + facts[CONST_SIZE],
					   AT(uint16_t, constant_part + facts[CONST_CODE_SIZE]) };
	return true;
}

/* A heap has a byte for each segment, which says how far back towards its block's start to go. */
static uintptr_t blob_in_heap(uintptr_t heap, uintptr_t code)
{
	uintptr_t low = AT(uintptr_t, heap + facts[HEAP_MEMORY] + facts[SPACE_LOW]),
		  high = AT(uintptr_t, heap + facts[HEAP_MEMORY] + facts[SPACE_HIGH]);
	uintptr_t map = AT(uintptr_t, heap + facts[HEAP_MAP] + facts[SPACE_LOW]),
		  map_end = AT(uintptr_t, heap + facts[HEAP_MAP] + facts[SPACE_HIGH]);
	unsigned shift = AT(int32_t, heap + facts[HEAP_SHIFT]) & 31;
	uintptr_t segment = (code - low) >> shift;

	if (code < low || code >= high || map + segment >= map_end)
		return 0;
	for (uint8_t step; (step = AT(uint8_t, map + segment)); segment -= step) {
		if (step == FREE_SEGMENT || step > segment)
			return 0;
	}

	uintptr_t blob = low + (segment << shift) + facts[BLOCK_SIZE];

	return blob <= code && blob + facts[NMETHOD_SIZE] <= high ? blob : 0;
}

struct hotspot_blob hotspot_blob_at(const void *code, jmethodID id)
{
	uintptr_t heaps = knows_layout ? AT(uintptr_t, facts[CODE_HEAPS]) : 0, blob = 0;
	struct hotspot_blob found = { 0 };

	for (int32_t i = 0; heaps && !blob && i < AT(int32_t, heaps + facts[ARRAY_LENGTH]); i++)
		blob = blob_in_heap(AT(uintptr_t, AT(uintptr_t, heaps + facts[ARRAY_DATA]) +
							  i * sizeof(void *)),
				    (uintptr_t)code);
	if (!blob || (id && (!knows_methods || AT(uintptr_t, blob + facts[NMETHOD_METHOD]) !=
						       hotspot_address_of(id))))
		return found;
	/* These fields have narrowed from version to version, and their low bytes are enough. */

	int16_t frame_words = AT(int16_t, blob + facts[BLOB_FRAME_SIZE]);

	found.frame_size = frame_words > 0 ? frame_words * sizeof(void *) : 0;
	if (id && AT(uint8_t, blob + facts[NMETHOD_LEVEL]) <= HIGHEST_LEVEL) {
		found.level = AT(uint8_t, blob + facts[NMETHOD_LEVEL]);
		found.is_osr = AT(int32_t, blob + facts[NMETHOD_ENTRY]) != NORMAL_ENTRY;
	}
	return found;
}
