/* A thread that reads the trace file as it grows. It counts dumps for the observer, and its audit
 * becomes the verdict. The drain never waits for it. A zeroed one has not started. */
#pragma once

#include "base/thread.h"
#include "record/output/event_queue.h"
#include "record/output/trace_writer.h"
#include "trace/reader.h"

struct trace_tailer {
    struct trace_writer *writer;
    struct event_queue *events;
    const struct cancel *cancel;

    struct audit *audit;
    struct thread thread;
    u32_vec open_dumps; /* begun, and not yet announced */
    size_t dumps_seen;
    int64_t goal;            /* the size that it is reading up to */
    _Atomic int64_t reached; /* all before this has been counted; INT64_MAX once it has ended */
    struct error failure;
};

/* The writer must have been published. */
bool trace_tailer_start(struct trace_tailer *tailer, struct trace_writer *writer,
                        struct event_queue *events, struct audit *audit,
                        const struct cancel *cancel, struct error *err);
/* Whether the progress counts every dump in the first `size` bytes. */
bool trace_tailer_has_read(const struct trace_tailer *tailer, int64_t size);
/* Waits until it counts all that has been written. Until more is, the audit stands still. */
void trace_tailer_catch_up(struct trace_tailer *tailer);
/* Reads to the end, and finishes the audit. False, with no error, if it never started. */
bool trace_tailer_finish(struct trace_tailer *tailer, struct error *err);
