#include "record/output/event_queue.h"

#include "base/units.h"
#include "base/wait.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { EVENT_LIMIT = 2048 };

void events_init(struct event_queue *events)
{
    *events = (struct event_queue){0};
    pthread_mutex_init(&events->lock, NULL);
}

void events_destroy(struct event_queue *events)
{
    vec_free(&events->waiting);
    pthread_mutex_destroy(&events->lock);
}

struct recording_progress *events_lock(struct event_queue *events)
{
    pthread_mutex_lock(&events->lock);
    return &events->progress;
}

void events_unlock(struct event_queue *events)
{
    pthread_mutex_unlock(&events->lock);
}

static void post(struct event_queue *events, struct recording_event *event, const char *format,
                 va_list args)
{
    struct error dropped = {0};
    vsnprintf(event->text, sizeof event->text, format, args);
    struct recording_progress *progress = events_lock(events);
    if (event->kind == EVENT_STATE)
        progress->state = event->state;
    event->state = progress->state;
    if (events->waiting.count < EVENT_LIMIT || event->kind == EVENT_STATE)
        (void)vec_push(&events->waiting, *event, &dropped);
    events_unlock(events);
}

void events_post(struct event_queue *events, struct recording_event *event, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(events, event, format, args);
    va_end(args);
}

void events_note(struct event_queue *events, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(events, &(struct recording_event){EVENT_NOTE}, format, args);
    va_end(args);
}

void events_state(struct event_queue *events, enum recording_state state, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(events, &(struct recording_event){EVENT_STATE, state}, format, args);
    va_end(args);
}

void events_warn(struct event_queue *events, const struct error *finding)
{
    struct recording_event event = {EVENT_WARNING};
    snprintf(event.remedy, sizeof event.remedy, "%s", finding->remedy);
    events_post(events, &event, "%s", finding->cause);
}

void events_start_clock(struct event_queue *events, int64_t ts)
{
    events_lock(events);
    events->started_at = clock_now();
    events->start_ts = ts;
    events_unlock(events);
}

void events_set_time(struct event_queue *events, int64_t ts)
{
    struct recording_progress *progress = events_lock(events);
    if (events->start_ts)
        progress->elapsed = MAX_OF(progress->elapsed, ts - events->start_ts);
    events_unlock(events);
}

void events_set_size(struct event_queue *events, int64_t trace_size)
{
    events_lock(events)->trace_size = trace_size;
    events_unlock(events);
}

static bool is_other_heap(const char *heap)
{
    return strcmp(heap, "native") != 0 && strcmp(heap, "java") != 0;
}

void events_add_dumps(struct event_queue *events, const char *heap, int64_t count)
{
    struct recording_progress *progress = events_lock(events);
    size_t i = 0, others = 0, size = sizeof progress->heaps[0].heap;
    while (i < progress->heap_count && strncmp(progress->heaps[i].heap, heap, size - 1) != 0)
        others += is_other_heap(progress->heaps[i++].heap);
    if (others < PROGRESS_OTHER_HEAPS || !is_other_heap(heap)) {
        snprintf(progress->heaps[i].heap, size, "%s", heap);
        progress->heaps[i].dumps += count;
        progress->heap_count = MAX_OF(progress->heap_count, i + 1);
    }
    events_unlock(events);
}

void events_deliver(struct event_queue *events, const struct recording_observer *observer)
{
    struct recording_progress *shared = events_lock(events);
    /* Between the device's readings, and where it gives none, our own clock keeps the time. */
    if (events->started_at && shared->state <= RECORDING_RECONNECTING)
        shared->elapsed = MAX_OF(shared->elapsed, clock_now() - events->started_at);
    struct recording_progress progress = *shared;
    event_vec waiting = events->waiting;
    events->waiting = (event_vec){0};
    events_unlock(events);

    for (size_t i = 0; observer->event && i < waiting.count; i++)
        observer->event(observer->context, &waiting.at[i]);
    if (observer->progress)
        observer->progress(observer->context, &progress);
    vec_free(&waiting);
}
