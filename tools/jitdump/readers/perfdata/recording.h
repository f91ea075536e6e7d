/*
 * A perf.data in any of its forms: file, pipe, compressed, directory. It is read twice. The prescan
 * goes through it in file order and learns how far its times are out of order; the replay then
 * gives the events in time order and holds only as many as that disorder needs.
 *
 * Every function that returns false has said why.
 */
#ifndef PERFDATA_RECORDING_H
#define PERFDATA_RECORDING_H

#include "readers/perfdata/format.h"
#include "support/memory.h"

/* One of the things that were counted. */
struct attr {
	struct perf_event_attr fields; /* as far as we know them */
	struct jd_buffer bytes;        /* as recorded, whatever their number */
	ARRAY(uint64_t) ids;
	/* The rest is known after the prescan. */
	char *name;            /* as the user gave it to perf, such as "cpu-clock:u" */
	uint64_t sample_count; /* with those in which its group's leader read its counter */
};

struct feature {
	bool is_present;
	struct jd_buffer bytes;
};

/* A run of events in one file. A directory has several. */
struct data_file {
	char *path;
	int fd;
	const uint8_t *bytes; /* all of it, mapped */
	uint64_t size;
	uint64_t start, end;      /* of its events */
	ARRAY(uint64_t) earliest; /* for each batch of events, the earliest time from it on */
};

struct recording {
	const char *name; /* for messages */
	ARRAY(struct attr) attrs;
	struct jd_set attr_ids;
	struct feature features[FEATURE_COUNT];
	ARRAY(struct data_file) files;
	bool is_pipe;
	bool may_be_cut; /* perf never finished it, or it came through a pipe */
	bool is_prescanned;
	bool has_hardware_trace; /* Intel PT, Arm SPE or CoreSight; the events skip it */
};

/* Valid during the visit. */
struct event {
	struct jd_span bytes; /* from its header on */
	uint32_t type;
	uint16_t misc;
	bool is_inflated; /* else its bytes are in the file, and last */
	uint32_t attr;    /* an index, for the kernel's events */
	uint64_t time;    /* 0 if it has none */
	uint64_t offset;
	const struct data_file *file;
};

typedef bool event_visitor(void *context, const struct event *event);

/* "-" is standard input. Close it whatever the result. */
bool recording_open(struct recording *recording, const char *path);
void recording_close(struct recording *recording);

/* In a pipe, attributes and features are events: they are complete only after the prescan. */
bool recording_prescan(struct recording *recording, event_visitor *visit, void *context);
bool recording_replay(struct recording *recording, event_visitor *visit, void *context);

bool fail_at_event(const struct event *event, const char *cause);

/* For the readers in this folder. */
bool recording_add_attr(struct recording *recording, struct jd_span attr, struct jd_span ids);

/* The index of the attribute that has this id, or JD_NONE. */
uint32_t attr_with_id(const struct recording *recording, uint64_t id);

struct attr_id {
	uint64_t id;
	uint32_t attr;
};

#endif
