#include "record/output/trace_tailer.h"

#include "base/units.h"

#include <stdio.h>

static bool await_more(void *context)
{
    struct trace_tailer *tailer = context;
    tailer->reached = tailer->goal;
    for (;;) {
        bool is_final = cancel_is_requested(&tailer->thread.stop);
        tailer->goal = tailer->writer->size;
        if (tailer->goal > tailer->reached || is_final)
            return tailer->goal > tailer->reached;
        nap(40 * MILLISECOND, &tailer->thread.stop);
    }
}

static bool announce_dumps(struct trace_tailer *tailer, const struct packet *packet,
                           struct error *err)
{
    const struct audit *audit = tailer->audit;
    u32_vec *open = &tailer->open_dumps;
    for (; tailer->dumps_seen < audit->dumps.count; tailer->dumps_seen++)
        if (!vec_push(open, (uint32_t)tailer->dumps_seen, err))
            return false;

    size_t kept = 0;
    for (size_t i = 0; i < open->count; i++) {
        const struct audit_dump *dump = &audit->dumps.at[open->at[i]];
        if (!dump->ended) {
            open->at[kept++] = open->at[i];
            continue;
        }
        struct recording_event event = {EVENT_DUMP, .ts = (int64_t)packet->timestamp,
                                        .pid = dump->pid};
        snprintf(event.name, sizeof event.name, "%s", dump->heap);
        events_add_dumps(tailer->events, dump->heap, 1);
        events_post(tailer->events, &event, "%s dump of pid %d", dump->heap, dump->pid);
    }
    open->count = kept;
    return true;
}

static void follow(struct thread *thread)
{
    struct trace_tailer *tailer = CONTAINER_OF(thread, struct trace_tailer, thread);
    struct error *err = &tailer->failure;
    struct trace_reader *reader = trace_reader_follow(trace_writer_path(tailer->writer),
                                                      tailer->audit, await_more, tailer, err);
    struct packet packet;
    while (reader && cancel_check(tailer->cancel, err) && trace_reader_next(reader, &packet, err) &&
           announce_dumps(tailer, &packet, err))
        continue;
    trace_reader_close(reader);
    tailer->reached = INT64_MAX;
}

bool trace_tailer_start(struct trace_tailer *tailer, struct trace_writer *writer,
                        struct event_queue *events, struct audit *audit,
                        const struct cancel *cancel, struct error *err)
{
    *tailer =
        (struct trace_tailer){.writer = writer, .events = events, .audit = audit, .cancel = cancel};
    return thread_start(&tailer->thread, follow, err);
}

bool trace_tailer_has_read(const struct trace_tailer *tailer, int64_t size)
{
    return !tailer->thread.running || tailer->reached >= size;
}

void trace_tailer_catch_up(struct trace_tailer *tailer)
{
    int64_t size = tailer->thread.running ? tailer->writer->size : 0;
    while (!trace_tailer_has_read(tailer, size))
        nap(5 * MILLISECOND, NULL);
}

bool trace_tailer_finish(struct trace_tailer *tailer, struct error *err)
{
    if (!tailer->thread.running)
        return false;
    thread_stop(&tailer->thread);
    vec_free(&tailer->open_dumps);
    return (!error_is_set(&tailer->failure) && audit_finish(tailer->audit, &tailer->failure)) ||
           error_copy(err, &tailer->failure);
}
