/* What every format is read into: weighted stacks, each with an optional time and thread.
 * Failures are sticky in `err`, and ids mean nothing after one. */
#pragma once

#include "ingest/core/processes.h"
#include "ingest/stacks/stacks.h"
#include "trace/source.h"

struct profile {
    struct context *context;
    struct stacks *stacks;
    struct processes *processes;
    struct source *source;
    struct error *err;
    const char *format;
    struct rows metrics, samples;
    struct intern metric_names;
};

struct function {
    struct bytes name;    /* if empty, it shows as its library and address */
    struct bytes library; /* a path or a URL, or empty */
    struct bytes file;    /* or empty */
    int64_t line;         /* or 0 */
    uint64_t address;
};

struct profile_call {
    uint32_t callsite, depth;
};

#define NO_CALL ((struct profile_call){NONE, 0})
#define NO_TIME CELL_NULL

void profile_start(struct profile *profile, struct stacks *stacks, struct processes *processes,
                   struct source *source, const char *format);
void profile_finish(struct profile *profile);

/* The first metric is the default. */
uint32_t profile_metric(struct profile *profile, struct bytes name, struct bytes unit);
/* The usual two: "samples", a count; and "time", in microseconds. */
uint32_t profile_sample_metric(struct profile *profile);
uint32_t profile_time_metric(struct profile *profile);

uint32_t profile_frame(struct profile *profile, struct function function);
/* For a script's function, whose file is also its library. One with no name is told apart from its
 * neighbours by where it is. */
uint32_t profile_script_frame(struct profile *profile, struct bytes name, struct bytes file,
                              int64_t line);
struct profile_call profile_call(struct profile *profile, struct profile_call caller,
                                 uint32_t frame);
/* The same for a whole stack of frames, innermost first. */
struct profile_call profile_call_inward(struct profile *profile, const u32_vec *frames);

uint32_t profile_thread(struct profile *profile, int32_t pid, int32_t tid);
void profile_name_thread(struct profile *profile, uint32_t thread, struct bytes name);
void profile_name_process(struct profile *profile, int32_t pid, struct bytes name);

/* `ts` is nanoseconds or NO_TIME, and `thread` may be NONE. A weight of 0 adds nothing. */
void profile_add(struct profile *profile, uint32_t metric, int64_t ts, uint32_t thread,
                 struct profile_call call, int64_t weight);
/* Rounded, and kept within what sums and times can take. */
int64_t profile_number(double value);

/* The rest of the file, for formats that do not stream. It is valid until the profile is finished.
 */
struct bytes profile_load(struct profile *profile);
/* Fails with ERROR_INPUT, saying what is wrong with the file. */
void profile_refuse(struct profile *profile, const char *format, ...) PRINTF_LIKE(2);
