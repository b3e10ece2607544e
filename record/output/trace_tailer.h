/* A thread that reads the trace file as it grows. It counts dumps for the observer, and its audit
 * becomes the verdict. The drain never waits for it. A zeroed one has not started. */
#pragma once

#include "base/thread.h"
#include "record/output/event_queue.h"
#include "record/output/trace_writer.h"
#include "trace/reader.h"

struct follower {
    struct spool *spool;
    struct news *news;
    const struct cancel *cancel;

    struct audit *audit;
    struct thread thread;
    u32_vec open_dumps; /* begun, and not yet announced */
    size_t dumps_seen;
    int64_t goal;            /* the size that it is reading up to */
    _Atomic int64_t reached; /* all before this has been counted; INT64_MAX once it has ended */
    struct error failure;
};

/* The spool must have been published. */
bool follower_start(struct follower *follower, struct spool *spool, struct news *news,
                    struct audit *audit, const struct cancel *cancel, struct error *err);
/* Whether the news counts every dump in the first `size` bytes. */
bool follower_has_read(const struct follower *follower, int64_t size);
/* Waits until it counts all that has been written. Until more is, the audit stands still. */
void follower_catch_up(struct follower *follower);
/* Reads to the end, and finishes the audit. False, with no error, if it never started. */
bool follower_finish(struct follower *follower, struct error *err);
