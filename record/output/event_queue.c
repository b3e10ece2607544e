#include "record/output/event_queue.h"

#include <stdio.h>

enum { EVENT_LIMIT = 2048 };

void news_init(struct news *news)
{
    *news = (struct news){0};
    pthread_mutex_init(&news->lock, NULL);
}

void news_destroy(struct news *news)
{
    vec_free(&news->events);
    pthread_mutex_destroy(&news->lock);
}

struct recording_progress *news_lock(struct news *news)
{
    pthread_mutex_lock(&news->lock);
    return &news->progress;
}

void news_unlock(struct news *news)
{
    pthread_mutex_unlock(&news->lock);
}

static void post(struct news *news, struct recording_event *event, const char *format, va_list args)
{
    struct error dropped = {0};
    vsnprintf(event->text, sizeof event->text, format, args);
    struct recording_progress *progress = news_lock(news);
    if (event->kind == EVENT_STATE)
        progress->state = event->state;
    event->state = progress->state;
    if (news->events.count < EVENT_LIMIT || event->kind == EVENT_STATE)
        (void)vec_push(&news->events, *event, &dropped);
    news_unlock(news);
}

void news_post(struct news *news, struct recording_event *event, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(news, event, format, args);
    va_end(args);
}

void news_note(struct news *news, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(news, &(struct recording_event){EVENT_NOTE}, format, args);
    va_end(args);
}

void news_state(struct news *news, enum recording_state state, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(news, &(struct recording_event){EVENT_STATE, state}, format, args);
    va_end(args);
}

void news_warn(struct news *news, const struct error *finding)
{
    struct recording_event event = {EVENT_WARNING};
    snprintf(event.remedy, sizeof event.remedy, "%s", finding->remedy);
    news_post(news, &event, "%s", finding->cause);
}

void news_start_clock(struct news *news, int64_t ts)
{
    news_lock(news);
    news->started_at = clock_now();
    news->start_ts = ts;
    news_unlock(news);
}

void news_set_time(struct news *news, int64_t ts)
{
    struct recording_progress *progress = news_lock(news);
    if (news->start_ts)
        progress->elapsed = MAX_OF(progress->elapsed, ts - news->start_ts);
    news_unlock(news);
}

void news_set_size(struct news *news, int64_t trace_size)
{
    news_lock(news)->trace_size = trace_size;
    news_unlock(news);
}

static bool is_other_heap(const char *heap)
{
    return strcmp(heap, "native") != 0 && strcmp(heap, "java") != 0;
}

void news_add_dumps(struct news *news, const char *heap, int64_t count)
{
    struct recording_progress *progress = news_lock(news);
    size_t i = 0, others = 0, size = sizeof progress->heaps[0].heap;
    while (i < progress->heap_count && strncmp(progress->heaps[i].heap, heap, size - 1) != 0)
        others += is_other_heap(progress->heaps[i++].heap);
    if (others < PROGRESS_OTHER_HEAPS || !is_other_heap(heap)) {
        snprintf(progress->heaps[i].heap, size, "%s", heap);
        progress->heaps[i].dumps += count;
        progress->heap_count = MAX_OF(progress->heap_count, i + 1);
    }
    news_unlock(news);
}

void news_deliver(struct news *news, const struct recording_observer *observer)
{
    struct recording_progress *shared = news_lock(news);
    /* Between the device's readings, and where it gives none, our own clock keeps the time. */
    if (news->started_at && shared->state <= RECORDING_RECONNECTING)
        shared->elapsed = MAX_OF(shared->elapsed, clock_now() - news->started_at);
    struct recording_progress progress = *shared;
    event_vec events = news->events;
    news->events = (event_vec){0};
    news_unlock(news);

    for (size_t i = 0; observer->event && i < events.count; i++)
        observer->event(observer->context, &events.at[i]);
    if (observer->progress)
        observer->progress(observer->context, &progress);
    vec_free(&events);
}
