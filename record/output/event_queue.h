/* What the recording's threads leave for the observer. Posting never waits for it: progress is
 * overwritten, and events beyond a limit are dropped. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "record/output/progress.h"

#include <pthread.h>

typedef VEC(struct recording_event) event_vec;

struct event_queue {
    pthread_mutex_t lock;
    event_vec waiting;
    struct recording_progress progress;
    int64_t started_at; /* on our clock; or 0 */
    int64_t start_ts;   /* on the device's; or 0 */
};

void events_init(struct event_queue *events);
void events_destroy(struct event_queue *events);

void events_post(struct event_queue *events, struct recording_event *event, const char *format, ...)
    PRINTF_LIKE(3);
void events_note(struct event_queue *events, const char *format, ...) PRINTF_LIKE(2);
void events_warn(struct event_queue *events, const struct error *finding);
void events_state(struct event_queue *events, enum recording_state state, const char *format, ...)
    PRINTF_LIKE(3);

/* Elapsed time counts from here. `ts` is the device's time, or 0 if it has not told yet. */
void events_start_clock(struct event_queue *events, int64_t ts);
void events_set_time(struct event_queue *events, int64_t ts);
void events_set_size(struct event_queue *events, int64_t trace_size);
void events_add_dumps(struct event_queue *events, const char *heap, int64_t count);

/* For any other change to the progress. */
struct recording_progress *events_lock(struct event_queue *events);
void events_unlock(struct event_queue *events);

/* Shows the observer what has gathered. */
void events_deliver(struct event_queue *events, const struct recording_observer *observer);
