#include "ingest/foreign/slices.h"

#include "base/units.h"

/* A long stretch becomes several samples, so that a range or a heat map gets its share of it. */
#define PIECE (10 * MILLISECOND)
enum { MAX_PIECES = 256 };

struct open_slice {
    struct profile_call call;
    int64_t end;
};

struct slice_walk {
    struct profile *profile;
    uint32_t metric, thread;
    VEC(struct open_slice) open;
    int64_t now;
};

static int compare_by_time(const void *a, const void *b)
{
    const struct slice_event *one = a, *other = b;
    if (one->thread != other->thread)
        return COMPARE(one->thread, other->thread);
    if (one->start != other->start)
        return COMPARE(one->start, other->start);
    return COMPARE(one->position, other->position);
}

/* Of two that begin together, the longer is the parent. */
static int compare_outermost_first(const void *a, const void *b)
{
    const struct slice_event *one = a, *other = b;
    bool together = one->thread == other->thread && one->start == other->start;
    return together && one->end != other->end ? COMPARE(other->end, one->end)
                                              : compare_by_time(a, b);
}

static void pair_ends(slice_events *events, struct error *err)
{
    int64_t last = 0;
    for (size_t i = 0; i < events->count; i++)
        last = MAX_OF(last, MAX_OF(events->at[i].start, events->at[i].end));

    vec_sort(events, compare_by_time);
    VEC(struct slice_event *) begun = {0};
    for (size_t i = 0; i < events->count && !error_is_set(err); i++) {
        struct slice_event *event = &events->at[i];
        if (i > 0 && event->thread != event[-1].thread)
            begun.count = 0;
        if (event->kind == SLICE_BEGIN) {
            event->end = last;
            (void)vec_push(&begun, event, err);
        } else if (event->kind == SLICE_END && begun.count) {
            begun.at[--begun.count]->end = event->start;
        }
    }
    vec_free(&begun);
}

/* Gives the time up to `until` to the innermost open slice. */
static void spend(struct slice_walk *walk, int64_t until)
{
    int64_t piece = MAX_OF(PIECE, (until - walk->now) / MAX_PIECES);
    while (walk->open.count && walk->now < until) {
        int64_t end = walk->now + MIN_OF(piece, until - walk->now);
        profile_add(walk->profile, walk->metric, walk->now, walk->thread,
                    vec_last(&walk->open).call, end / 1000 - walk->now / 1000);
        walk->now = end;
    }
    walk->now = until;
}

static void close_until(struct slice_walk *walk, int64_t until)
{
    for (; walk->open.count && vec_last(&walk->open).end <= until; walk->open.count--)
        spend(walk, vec_last(&walk->open).end);
}

void slices_add(struct profile *profile, slice_events *events)
{
    pair_ends(events, profile->err);
    vec_sort(events, compare_outermost_first);
    struct slice_walk walk = {.profile = profile, .thread = NONE};
    for (size_t i = 0; i < events->count && !error_is_set(profile->err); i++) {
        const struct slice_event *event = &events->at[i];
        if (event->kind == SLICE_END || event->end <= event->start)
            continue;
        close_until(&walk, event->thread == walk.thread ? event->start : INT64_MAX);
        spend(&walk, event->start);
        walk.thread = event->thread;
        walk.metric = profile_time_metric(profile);

        struct open_slice parent =
            walk.open.count ? vec_last(&walk.open) : (struct open_slice){NO_CALL, INT64_MAX};
        struct open_slice slice = {profile_call(profile, parent.call, event->frame),
                                   MIN_OF(event->end, parent.end)};
        (void)vec_push(&walk.open, slice, profile->err);
    }
    close_until(&walk, INT64_MAX);
    vec_free(&walk.open);
}
