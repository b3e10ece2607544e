/* What the recording's threads leave for the observer. Posting never waits for it: progress is
 * overwritten, and events beyond a limit are dropped. */
#pragma once

#include "record/recording.h"

#include <pthread.h>

typedef VEC(struct recording_event) event_vec;

struct news {
    pthread_mutex_t lock;
    event_vec events;
    struct recording_progress progress;
    int64_t started_at; /* on our clock; or 0 */
    int64_t start_ts;   /* on the device's; or 0 */
};

void news_init(struct news *news);
void news_destroy(struct news *news);

void news_post(struct news *news, struct recording_event *event, const char *format, ...)
    PRINTF_LIKE(3);
void news_note(struct news *news, const char *format, ...) PRINTF_LIKE(2);
void news_warn(struct news *news, const struct error *finding);
void news_state(struct news *news, enum recording_state state, const char *format, ...)
    PRINTF_LIKE(3);

/* Elapsed time counts from here. `ts` is the device's time, or 0 if it has not told yet. */
void news_start_clock(struct news *news, int64_t ts);
void news_set_time(struct news *news, int64_t ts);
void news_set_size(struct news *news, int64_t trace_size);
void news_add_dumps(struct news *news, const char *heap, int64_t count);

/* For any other change to the progress. */
struct recording_progress *news_lock(struct news *news);
void news_unlock(struct news *news);

/* Shows the observer what has gathered. */
void news_deliver(struct news *news, const struct recording_observer *observer);
