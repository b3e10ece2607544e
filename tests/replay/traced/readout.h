/* What comes out of a recording: traced's own packets, and then the buffers in index order. */
#pragma once

#include "traced/recording.h"

/* Fields of TracingServiceEvent. */
enum service_event {
    SERVICE_ALL_STARTED = 1,
    SERVICE_STARTED = 2,
    SERVICE_ALL_FLUSHED = 3,
    SERVICE_READ = 4,
    SERVICE_DISABLED = 5,
    SERVICE_FLUSH_STARTED = 9,
};

/* Each of these queues packets for the next read. */
void notice_start(struct recording *recording);
void notice_event(struct recording *recording, enum service_event event);
void notice_clocks(struct recording *recording);
void notice_trigger(struct recording *recording, const char *name);

/* Appends a TraceStats' fields. */
void readout_add_stats(const struct recording *recording, struct buf *out);
/* Appends one batch of records, as ReadBuffers gives them. Returns whether there is more. */
bool readout_next(struct recording *recording, struct buf *records);
/* Appends everything to the recording's file. False once that may grow no more. */
bool readout_to_file(struct recording *recording);

/* "Perfetto v50.0 (N/A)" */
struct label service_version(void);
