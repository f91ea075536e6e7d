/* Runs in signal handlers, on stacks that may have little room. */
#include "profiler/sampler/sampler.h"

#include "base/host.h"
#include "profiler/live/walk.h"
#include "profiler/sampler/ring.h"
#include "profiler/sampler/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#define MAX_LABEL_STRING 255
#define MAX_MARKER_STRING 4095
#define MAX_FRAME_SIZE (1 + 3 * JD_MAX_VARINT + 3 * (MAX_LABEL_STRING + 1))

/* A sample takes under 5 KB, and several times that with a sanitizer. */
#define STACK_SIZE (32 * 1024)

static _Alignas(16) uint8_t stacks[64][STACK_SIZE];
static _Atomic uint64_t busy_stacks;

static uint8_t *put_string(uint8_t *next, const char *text, size_t limit)
{
	size_t length = text ? strnlen(text, limit) : 0;

	if (length)
		memcpy(next, text, length);
	next[length] = '\0';
	return next + length + 1;
}

static uint8_t *put_label(uint8_t *next, const struct jitdump_label *label,
			  const struct jitdump_label *before)
{
	bool is_same = before && label->name == before->name && label->file == before->file &&
		       label->tier == before->tier;

	*next++ = is_same ? JD_TAG_SAME_LABEL : JD_TAG_LABEL;
	next = jd_encode_uleb(jd_encode_uleb(next, label->line), label->definition_line);
	next = jd_encode_uleb(next, label->owner);
	if (is_same)
		return next;
	next = put_string(next, label->name, MAX_LABEL_STRING);
	next = put_string(next, label->file, MAX_LABEL_STRING);
	return put_string(next, label->tier, MAX_LABEL_STRING);
}

/* Returns the entry's end. A stack that does not fit loses its outermost frames. */
static uint8_t *put_stack(struct jd_slot *slot, const void *ucontext)
{
	uint8_t *next = slot->bytes + sizeof(slot->entry);
	uint64_t others[JD_GENERAL_REGISTERS];
	struct jd_registers registers = jd_registers_of(ucontext, others);
	const struct jitdump_label *last_label = NULL;
	struct jd_live_frame frame = { 0 };
	struct jd_walk walk;

	jd_walk_begin(&walk, &registers, true, jd_this_thread.label);
	while (next + MAX_FRAME_SIZE < slot->bytes + JD_MAX_ENTRY && jd_walk_next(&walk, &frame)) {
		if (frame.label) {
			next = put_label(next, frame.label, last_label);
			last_label = frame.label;
		} else if (frame.region) {
			jd_region_retain(frame.region);
			*next++ = JD_TAG_REGION;
			next = jd_encode_uleb(next, (uintptr_t)frame.region);
			next = jd_encode_uleb(next, frame.physical.address - frame.region->base);
		} else {
			*next++ = JD_TAG_UNKNOWN;
		}
	}
	jd_walk_end(&walk);
	if (!frame.is_outermost)
		*next++ = JD_TAG_CUT;
	return next;
}

static void take_sample(void *signal_info, void *ucontext)
{
	const siginfo_t *info = signal_info;

	/* Blocking SIGPROF keeps a thread from being sampled, whichever signal the timer sends. */
	if (sigismember(&((ucontext_t *)ucontext)->uc_sigmask, SIGPROF))
		return;

	int saved_errno = errno;
	struct jd_slot *slot = jd_ring_take_slot();

	if (slot) {
		slot->entry = (struct jd_entry){
			.kind = JD_ENTRY_SAMPLE,
			.tid = syscall(SYS_gettid),
			.time = jd_clock_ns(CLOCK_MONOTONIC),
			.scope = jd_this_thread.scope,
			.periods = 1 + (info->si_code == SI_TIMER ? info->si_overrun : 0),
		};
		slot->entry.size = put_stack(slot, ucontext) - slot->bytes;
		jd_ring_submit(slot);
	} else if (atomic_load(&jd_ring.is_open)) {
		atomic_fetch_add(&jd_ring.missed_samples, 1);
	}
	errno = saved_errno;
}

/* The host's stack may have room for little more than the kernel has put there. */
void jd_take_sample(int number, siginfo_t *info, void *ucontext)
{
	uint64_t busy = atomic_load(&busy_stacks), mine;

	(void)number;
	do {
		mine = ~busy & (busy + 1);
	} while (mine && !atomic_compare_exchange_weak(&busy_stacks, &busy, busy | mine));
	if (!mine) {
		atomic_fetch_add(&jd_ring.missed_samples, 1);
		return;
	}
	jd_call_on_stack(info, ucontext, take_sample, stacks[__builtin_ctzll(mine)] + STACK_SIZE);
	atomic_fetch_and(&busy_stacks, ~mine);
}

void jd_forget_sample_stacks(void)
{
	atomic_store(&busy_stacks, 0);
}

uint64_t jitdump_marker_begin(void)
{
	return atomic_load_explicit(&jd_ring.is_open, memory_order_relaxed)
		       ? jd_clock_ns(CLOCK_MONOTONIC)
		       : 0;
}

static void put_marker(uint64_t begin, uint64_t now, const char *name, const char *text)
{
	struct jd_slot *slot = jd_ring_take_slot();

	if (!slot)
		return;

	uint8_t *next = put_string(slot->bytes + sizeof(slot->entry), name, MAX_MARKER_STRING);

	slot->entry = (struct jd_entry){
		.size = put_string(next, text, MAX_MARKER_STRING) - slot->bytes,
		.kind = JD_ENTRY_MARKER,
		.scope = jd_this_thread.scope,
		.tid = syscall(SYS_gettid),
		.time = now,
		.start = begin && begin < now ? begin : now,
	};
	jd_ring_submit(slot);
}

/* A handler that exits, forks or jumps away would leave a slot or the ring's lock taken for good.
 */
void jitdump_marker_end(uint64_t begin, const char *name, const char *text)
{
	uint64_t now = jitdump_marker_begin();
	sigset_t mask;

	if (!now)
		return;
	jd_block_signals(&mask);
	put_marker(begin, now, name, text);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void jitdump_marker(const char *name, const char *text)
{
	jitdump_marker_end(0, name, text);
}
