/* An idle app on a phone still allocates a little, so "idle" is measured against the same heap at
 * its busiest. An app is busy while any of its heaps is. */
#include "analysis/leaks/activity.h"

#include "base/units.h"

#include <math.h>

#define BACKGROUND_RATE (4.0 * KIB)    /* per second: timers and the runtime's own threads */
#define ALWAYS_BUSY_RATE (128.0 * KIB) /* however much more the app's start-up took */

static double per_second(const struct interval *interval, double bytes)
{
    return bytes / fmax(1, (double)(interval->to_ts - interval->from_ts) / (double)SECOND);
}

static double garbage_size(const struct dump *dump)
{
    return (double)size_within_reason(dump->allocated) - (double)size_within_reason(dump->size);
}

/* How many bytes the classes gained and lost between two dumps. */
static double read_class_changes(sqlite3 *db, const struct dump *before, const struct dump *now,
                                 struct error *err)
{
    return (double)sql_number(
        db, err,
        "SELECT total(abs(change)) FROM ("
        " SELECT total(iif(dump_id = ?1, -1.0, 1.0) * (live_bytes + live_native_bytes)) AS change"
        " FROM heap_class WHERE dump_id IN (?1, ?2) AND live_count > 0 GROUP BY type_id)",
        "II", before->id, now->id);
}

/* Goes backwards, since a fall in the garbage is judged by what follows it: the collector also runs
 * in an idle app, and that app then stays still. */
static bool read_intervals(struct heap_activity *activity, sqlite3 *db, struct error *err)
{
    const struct heap *heap = activity->heap;
    const struct dump *now = NULL;
    for (size_t i = heap->dumps.count; i-- > 0;) {
        const struct dump *before = &heap->dumps.at[i];
        if (before->whole && now) {
            struct interval interval = {before->ts, now->ts};
            double bytes = (double)now->allocated - (double)before->allocated;
            if (heap->kind == HEAP_JAVA) {
                double change = garbage_size(now) - garbage_size(before);
                double next = activity->intervals.count ? vec_last(&activity->intervals).rate : 0;
                if (change < 0)
                    change =
                        fmin(-change, fmax(garbage_size(now), next / per_second(&interval, 1)));
                bytes = change + read_class_changes(db, before, now, err);
            }
            interval.rate = per_second(&interval, bytes);
            if (!vec_push(&activity->intervals, interval, err))
                return false;
        }
        now = before->whole ? before : now;
    }
    return !error_is_set(err);
}

/* Growth takes three rises, so the third highest rate is one at which the app was really used. */
static double find_idle_rate(const struct heap_activity *activity)
{
    double highest[3] = {0};
    for (size_t i = 0; i < activity->intervals.count; i++) {
        double rate = activity->intervals.at[i].rate;
        highest[2] = fmax(highest[2], fmin(highest[1], rate));
        highest[1] = fmax(highest[1], fmin(highest[0], rate));
        highest[0] = fmax(highest[0], rate);
    }
    return fmin(highest[2] / 4, fmax(BACKGROUND_RATE, fmin(highest[2] / 20, ALWAYS_BUSY_RATE)));
}

/* Two dumps of a busy app can look alike by chance, so a pause takes two intervals. */
static void bridge_pauses(struct heap_activity *activity)
{
    struct interval *at = activity->intervals.at;
    for (size_t i = 1; i + 1 < activity->intervals.count; i++)
        at[i].rate = fmax(at[i].rate, fmin(at[i - 1].rate, at[i + 1].rate));
}

static bool read_process(struct activity *activity, const struct heap *heap, sqlite3 *db,
                         const struct catalog *catalog, struct error *err)
{
    activity_destroy(activity);
    const struct heap *end;
    for (const struct heap *each = catalog_process_heaps(catalog, heap->upid, &end); each < end;
         each++) {
        if (!vec_push(&activity->heaps, ((struct heap_activity){each}), err) ||
            !read_intervals(&vec_last(&activity->heaps), db, err))
            return false;
        vec_last(&activity->heaps).idle_rate = find_idle_rate(&vec_last(&activity->heaps));
        bridge_pauses(&vec_last(&activity->heaps));
    }
    return true;
}

/* The first interval that starts before `ts`, or the end. They are stored latest first. */
static const struct interval *find_before(const struct heap_activity *activity, int64_t ts)
{
    size_t low = 0, high = activity->intervals.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (activity->intervals.at[middle].from_ts >= ts)
            low = middle + 1;
        else
            high = middle;
    }
    return activity->intervals.at + low;
}

/* The share of a span in which a heap was busier than `idle_rate`. Intervals in which the heap
 * `except` was busy too are left out: it has told more exactly when that was. */
/* NOLINTNEXTLINE(misc-no-recursion): one level */
static double busy_share(const struct heap_activity *activity, struct interval span,
                         double idle_rate, const struct heap_activity *except)
{
    if (activity->intervals.count == 0)
        return 0;
    const struct interval *end = activity->intervals.at + activity->intervals.count;
    double busy = 0;
    for (const struct interval *each = find_before(activity, span.to_ts);
         each < end && each->to_ts > span.from_ts; each++)
        if (each->rate > idle_rate &&
            !(except && busy_share(except, *each, except->idle_rate, NULL) > 0))
            busy += (double)(MIN_OF(each->to_ts, span.to_ts) - MAX_OF(each->from_ts, span.from_ts));
    return busy / fmax(1, (double)(span.to_ts - span.from_ts));
}

bool activity_place(struct activity *activity, struct window *window, sqlite3 *db,
                    const struct catalog *catalog, struct error *err)
{
    bool is_read = activity->heaps.count && activity->heaps.at[0].heap->upid == window->heap->upid;
    if ((!is_read && !read_process(activity, window->heap, db, catalog, err)) ||
        !vec_resize(&window->busy_at, window->dumps.count, err))
        return false;
    const struct heap_activity *heaps = activity->heaps.at;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the window's heap is among them */
    const struct heap_activity *own = &heaps[window->heap - heaps[0].heap];
    for (size_t point = 1; point < window->dumps.count; point++) {
        struct interval span = {window_dump(window, point - 1)->ts, window_dump(window, point)->ts};
        double share = busy_share(own, span, own->idle_rate, NULL);
        for (const struct heap_activity *other = heaps; other < heaps + activity->heaps.count;
             other++) {
            double idle_rate = fmax(BACKGROUND_RATE, fmax(own->idle_rate, other->idle_rate));
            if (share < 1)
                share = fmax(share, busy_share(other, span, idle_rate, own));
        }
        window->busy_at.at[point] = window->busy_at.at[point - 1] +
                                    share * (window->at.at[point] - window->at.at[point - 1]);
    }
    return true;
}

void activity_destroy(struct activity *activity)
{
    for (size_t i = 0; i < activity->heaps.count; i++)
        vec_free(&activity->heaps.at[i].intervals);
    vec_free(&activity->heaps);
}
