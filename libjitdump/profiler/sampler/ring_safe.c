/* Runs in signal handlers. */
#include "profiler/sampler/ring.h"

#define SLOT_COUNT 64

enum { FREE, WRITING, READY };

struct jd_ring jd_ring;
static struct jd_slot slots[SLOT_COUNT], evicted;
static _Atomic uint64_t ready_slots;

bool jd_next_stored_frame(struct jd_cursor *body, struct jd_stored_frame *frame)
{
	if (!jd_cursor_left(body))
		return false;
	frame->tag = jd_get_u8(body);
	frame->region = NULL;
	if (frame->tag == JD_TAG_REGION) {
		frame->region = (struct jd_region *)(uintptr_t)jd_get_uleb(body);
		frame->offset = jd_get_uleb(body);
	} else if (frame->tag >= JD_TAG_LABEL) {
		frame->line = jd_get_uleb(body);
		frame->function.line = jd_get_uleb(body);
		frame->function.owner = jd_get_uleb(body);
	}
	if (frame->tag == JD_TAG_LABEL) {
		frame->function.name = jd_get_string(body);
		frame->function.file = jd_get_string(body);
		frame->function.tier = jd_get_string(body);
	}
	return true;
}

static void copy_out(uint64_t position, size_t size, uint8_t *out)
{
	size_t start = position % jd_ring.capacity, first = jd_min(size, jd_ring.capacity - start);

	memcpy(out, jd_ring.bytes + start, first);
	memcpy(out + first, jd_ring.bytes, size - first);
}

static struct jd_cursor body_of(const struct jd_slot *slot)
{
	return jd_cursor_over((struct jd_span){ slot->bytes + sizeof(slot->entry),
						slot->entry.size - sizeof(slot->entry) });
}

struct jd_cursor jd_ring_read(uint64_t position, struct jd_slot *slot)
{
	copy_out(position, sizeof(slot->entry), slot->bytes);
	copy_out(position, slot->entry.size, slot->bytes);
	return body_of(slot);
}

static void drop_oldest(void)
{
	struct jd_cursor body = jd_ring_read(jd_ring.tail, &evicted);
	struct jd_stored_frame frame;

	jd_ring.tail += evicted.entry.size;
	if (evicted.entry.kind != JD_ENTRY_SAMPLE)
		return;
	jd_ring.overwritten_samples++;
	while (jd_next_stored_frame(&body, &frame)) {
		if (frame.region)
			jd_region_release(frame.region);
	}
}

void jd_ring_drop_all(void)
{
	while (jd_ring.tail < jd_ring.head)
		drop_oldest();
}

static void append(const struct jd_slot *slot)
{
	size_t size = slot->entry.size, start = jd_ring.head % jd_ring.capacity;
	size_t first = jd_min(size, jd_ring.capacity - start);

	while (jd_ring.head + size - jd_ring.tail > jd_ring.capacity)
		drop_oldest();
	memcpy(jd_ring.bytes + start, slot->bytes, first);
	memcpy(jd_ring.bytes, slot->bytes + first, size - first);
	jd_ring.head += size;
	jd_ring.samples += slot->entry.kind == JD_ENTRY_SAMPLE ? slot->entry.periods : 0;
}

bool jd_ring_try_lock(void)
{
	if (atomic_exchange(&jd_ring.is_locked, true))
		return false;
	for (uint64_t ready = atomic_exchange(&ready_slots, 0); ready; ready &= ready - 1) {
		struct jd_slot *slot = &slots[__builtin_ctzll(ready)];

		append(slot);
		atomic_store(&slot->state, FREE);
	}
	return true;
}

void jd_ring_unlock(void)
{
	atomic_store(&jd_ring.is_locked, false);
}

struct jd_slot *jd_ring_take_slot(void)
{
	for (struct jd_slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
		if (!atomic_compare_exchange_strong(&slot->state, &(int){ FREE }, WRITING))
			continue;
		/* Tested with the slot taken, so that whoever closes the ring will wait for us. */
		if (atomic_load(&jd_ring.is_open))
			return slot;
		atomic_store(&slot->state, FREE);
		break;
	}
	return NULL;
}

void jd_ring_submit(struct jd_slot *slot)
{
	atomic_store(&slot->state, READY);
	atomic_fetch_or(&ready_slots, UINT64_C(1) << (slot - slots));
	if (jd_ring_try_lock())
		jd_ring_unlock();
}

bool jd_ring_is_in_use(void)
{
	for (const struct jd_slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
		if (atomic_load(&slot->state) != FREE)
			return true;
	}
	return false;
}

void jd_ring_forget_writers(void)
{
	atomic_store(&ready_slots, 0);
	for (struct jd_slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
		if (atomic_load(&slot->state) != FREE)
			atomic_store(&slot->state, FREE);
	}
}
