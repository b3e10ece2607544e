#include "record/output/trace_tailer.h"

#include <stdio.h>

static bool await_more(void *context)
{
    struct follower *follower = context;
    follower->reached = follower->goal;
    for (;;) {
        bool is_final = cancel_is_requested(&follower->thread.stop);
        follower->goal = follower->spool->size;
        if (follower->goal > follower->reached || is_final)
            return follower->goal > follower->reached;
        nap(40 * MILLISECOND, &follower->thread.stop);
    }
}

static bool announce_dumps(struct follower *follower, const struct packet *packet,
                           struct error *err)
{
    const struct audit *audit = follower->audit;
    u32_vec *open = &follower->open_dumps;
    for (; follower->dumps_seen < audit->dumps.count; follower->dumps_seen++)
        if (!vec_push(open, (uint32_t)follower->dumps_seen, err))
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
        news_add_dumps(follower->news, dump->heap, 1);
        news_post(follower->news, &event, "%s dump of pid %d", dump->heap, dump->pid);
    }
    open->count = kept;
    return true;
}

static void follow(struct thread *thread)
{
    struct follower *follower = CONTAINER_OF(thread, struct follower, thread);
    struct error *err = &follower->failure;
    struct trace_reader *reader = trace_reader_follow(spool_path(follower->spool), follower->audit,
                                                      await_more, follower, err);
    struct packet packet;
    while (reader && cancel_check(follower->cancel, err) &&
           trace_reader_next(reader, &packet, err) && announce_dumps(follower, &packet, err))
        continue;
    trace_reader_close(reader);
    follower->reached = INT64_MAX;
}

bool follower_start(struct follower *follower, struct spool *spool, struct news *news,
                    struct audit *audit, const struct cancel *cancel, struct error *err)
{
    *follower = (struct follower){.spool = spool, .news = news, .audit = audit, .cancel = cancel};
    return thread_start(&follower->thread, follow, err);
}

bool follower_has_read(const struct follower *follower, int64_t size)
{
    return !follower->thread.running || follower->reached >= size;
}

void follower_catch_up(struct follower *follower)
{
    int64_t size = follower->thread.running ? follower->spool->size : 0;
    while (!follower_has_read(follower, size))
        nap(5 * MILLISECOND, NULL);
}

bool follower_finish(struct follower *follower, struct error *err)
{
    if (!follower->thread.running)
        return false;
    thread_stop(&follower->thread);
    vec_free(&follower->open_dumps);
    return (!error_is_set(&follower->failure) &&
            audit_finish(follower->audit, &follower->failure)) ||
           error_copy(err, &follower->failure);
}
