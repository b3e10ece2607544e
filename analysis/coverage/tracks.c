#include "analysis/coverage/tracks.h"

/* A dump takes a while, and the last one comes after the stop. */
#define LATENESS (5 * SECOND)
/* A large Java heap is dumped as often as it can be, and no more, whatever the interval. */
#define SLOWEST_JAVA_DUMP (30 * SECOND)
/* The table `gap` may place a suspend this much too late. */
#define SUSPEND_DELAY (10 * SECOND)

/* What one track is made from. */
struct track_inputs {
    track_vec *tracks;
    const struct run *run;
    sqlite3 *db;
    const struct overview *overview;
    const struct scope *scope;
    struct error *err;

    struct coverage_track *track;
    i64_vec times;          /* of its whole dumps or its readings */
    int64_t from_ts, to_ts; /* what the scope asks for */
};

/* How much of the time between two moments lies in gaps of one kind; -1 if there is no such gap. */
static int64_t time_in_gaps(const struct overview *overview, enum gap_reason reason,
                            int64_t from_ts, int64_t to_ts)
{
    int64_t time = -1;
    for (size_t i = 0; i < overview->gaps.count && overview->gaps.at[i].ts < to_ts; i++) {
        const struct overview_gap *gap = &overview->gaps.at[i];
        int64_t overlap = MIN_OF(gap->ts + gap->duration, to_ts) - MAX_OF(gap->ts, from_ts);
        if (gap->reason == reason && overlap > 0)
            time = MIN_OF(MAX_OF(time, 0) + overlap, to_ts - from_ts);
    }
    return time;
}

/* A suspend counts up to `margin` past the end. */
static int64_t time_asked(const struct overview *overview, int64_t from_ts, int64_t to_ts,
                          int64_t margin)
{
    int64_t asleep = MAX_OF(time_in_gaps(overview, GAP_SUSPEND, from_ts, to_ts + margin), 0);
    int64_t between = MAX_OF(time_in_gaps(overview, GAP_JOINED, from_ts, to_ts), 0);
    return MAX_OF(to_ts - from_ts - MIN_OF(asleep + between, to_ts - from_ts), 0);
}

static void add_stretch(struct track_inputs *survey, enum stretch_kind kind, int64_t from_ts,
                        int64_t to_ts)
{
    if (from_ts >= survey->to_ts || to_ts <= survey->from_ts || to_ts <= from_ts)
        return;
    struct stretch stretch = {kind, MAX_OF(from_ts, survey->from_ts), MIN_OF(to_ts, survey->to_ts)};
    struct coverage_track *track = survey->track;
    if (track->stretches.count && kind == STRETCH_OBSERVED &&
        vec_last(&track->stretches).kind == kind)
        vec_last(&track->stretches).to_ts = stretch.to_ts;
    else
        (void)vec_push(&track->stretches, stretch, survey->err);
}

/* Adds a stretch in which nothing came: as `kind` if it is no longer than `patience`. */
static void add_wait(struct track_inputs *survey, enum stretch_kind kind, int64_t from_ts,
                     int64_t to_ts, int64_t patience)
{
    const struct overview *overview = survey->overview;
    const struct coverage_track *track = survey->track;
    bool is_late = to_ts - from_ts > patience &&
                   time_asked(overview, from_ts, to_ts, SUSPEND_DELAY) > patience;
    /* heapprofd then knows nothing of what was allocated before, however short the break was. */
    bool is_sampled = track->heap && strcmp(track->heap, "java") != 0;
    if (((is_late || is_sampled) && time_in_gaps(overview, GAP_LINK, from_ts, to_ts) >= 0))
        kind = STRETCH_LINK_DOWN;
    else if (is_sampled && time_in_gaps(overview, GAP_RESTART, from_ts, to_ts) >= 0)
        kind = STRETCH_RESTARTED;
    else if (is_late)
        kind =
            track->heap && lifetime_scores(track->lifetime, survey->db, from_ts, to_ts, survey->err)
                                   .most >= CACHED_OOM_SCORE
                ? STRETCH_FROZEN
                : STRETCH_SILENT;
    add_stretch(survey, kind, from_ts, to_ts);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void read_times(struct track_inputs *survey, const struct heap *heap)
{
    survey->times.count = 0;
    for (size_t i = 0; heap && i < heap->dumps.count; i++)
        if (heap->dumps.at[i].whole)
            (void)vec_push(&survey->times, heap->dumps.at[i].ts, survey->err);
    if (!survey->track->heap) {
        sqlite3_stmt *rows = sql_query(
            survey->db, survey->err,
            survey->track->is_breakdown
                ? "SELECT ts FROM memory_breakdown WHERE upid = ? AND pss_bytes AND ts >= 0"
                : "SELECT ts FROM _track t JOIN _counter ON track_id = t.id"
                  " WHERE upid = ? AND name = 'mem.rss' AND ts >= 0",
            "x", survey->track->lifetime->upid);
        while (sql_next(rows, survey->err))
            (void)vec_push(&survey->times, sqlite3_column_int64(rows, 0), survey->err);
        sqlite3_finalize(rows);
    }
    vec_sort(&survey->times, compare_times);
}

/* Where nothing says what was asked for, the longest wait is taken to have been. */
static int64_t find_interval(struct track_inputs *survey, const struct schedule *schedule,
                             bool is_java)
{
    i64_vec waits = {0};
    for (size_t i = 1; i < survey->times.count; i++)
        (void)vec_push(&waits, survey->times.at[i] - survey->times.at[i - 1], survey->err);
    vec_sort(&waits, compare_times);
    int64_t interval = amount_or(schedule->interval, waits.count ? vec_last(&waits) : 0);
    if (is_java && interval && waits.count > 1)
        interval = MAX_OF(interval, MIN_OF(waits.at[(waits.count - 1) / 2], SLOWEST_JAVA_DUMP));
    vec_free(&waits);
    return MIN_OF(interval, INT64_MAX / 8);
}

static void divide_lifetime(struct track_inputs *survey, const struct heap *heap)
{
    const struct run *run = survey->run;
    struct coverage_track *track = survey->track;
    const struct lifetime *life = track->lifetime;
    bool is_java = track->heap && strcmp(track->heap, "java") == 0;
    const struct schedule *schedule = is_java               ? &run->java
                                      : track->heap         ? &run->native
                                      : track->is_breakdown ? &run->breakdown
                                                            : &run->counters;
    track->interval = find_interval(survey, schedule, is_java);
    int64_t patience = 2 * track->interval + LATENESS, ts = life->start_ts;
    /* What is not repeated need only come, and a Java heap at the end too. */
    int64_t between = track->interval ? patience : INT64_MAX / 2;
    bool misses_end =
        !survey->times.count || (is_java && life->runs_at_end && run->lacks_final_java_dump);

    /* heapprofd writes nothing until it has a sample. It cannot have missed one if it was there
     * from the start, and a heap of the app's own may come into being at any time. */
    bool may_start_late =
        heap && !is_java && (heap->from_startup || strcmp(heap->name, "native") != 0);
    for (size_t i = 0; i < survey->times.count; i++) {
        int64_t next_ts = MIN_OF(MAX_OF(survey->times.at[i], ts), life->end_ts);
        add_wait(survey, STRETCH_OBSERVED, ts, next_ts,
                 i                ? between
                 : may_start_late ? INT64_MAX
                                  : between + schedule->phase);
        ts = next_ts;
    }
    if (life->has_died)
        add_wait(survey, STRETCH_DIED, ts, life->end_ts, between);
    else
        add_wait(survey, STRETCH_BEFORE_STOP, ts, life->end_ts, misses_end ? patience : between);
    if (life->runs_at_end)
        add_stretch(survey, STRETCH_CUT_SHORT, life->end_ts, run->asked_end_ts);
    for (size_t i = 0; i < track->stretches.count; i++) {
        struct stretch *stretch = &track->stretches.at[i];
        stretch->length = time_asked(survey->overview, stretch->from_ts, stretch->to_ts, 0);
    }
}

/* `heap` is NULL if no dump came. The scope is read by the dumps of `ruler`. */
static void add_track(struct track_inputs *survey, struct coverage_track blank,
                      const struct heap *heap, const struct heap *ruler)
{
    const struct lifetime *life = blank.lifetime;
    if (!vec_push(survey->tracks, blank, survey->err))
        return;
    survey->track = &vec_last(survey->tracks);
    read_times(survey, heap);
    if (!blank.heap && !blank.is_breakdown && !survey->times.count) {
        survey->tracks->count--;
        return;
    }
    scope_times(survey->scope, &survey->overview->catalog, ruler, &survey->from_ts, &survey->to_ts);
    if (survey->scope->warmup && !survey->scope->dump)
        survey->from_ts =
            MAX_OF(survey->from_ts, warmup_end(&survey->overview->catalog, ruler, life->start_ts,
                                               survey->scope->warmup));
    divide_lifetime(survey, heap);
}

/* A process may have no Java heap, or none that heapprofd was asked for. But the app has both, as
 * has one that had them in another lifetime, and one of which nothing came was due to give some. */
static bool is_due(const struct overview *overview, const struct lifetime *life, const char *name,
                   bool has_dumps)
{
    for (size_t i = 0; i < overview->catalog.heaps.count; i++) {
        const struct heap *heap = &overview->catalog.heaps.at[i];
        if (strcmp(heap->name, name) == 0 &&
            (!has_dumps || (*life->name && (strcmp(life->name, heap->process) == 0 ||
                                            strcmp(life->name, overview->app) == 0))))
            return true;
    }
    return false;
}

static void add_lifetime(struct track_inputs *survey, const struct lifetime *life)
{
    static const char *const usual[] = {"native", "java"};
    const struct heap *heaps = life->heaps;
    size_t count = life->heap_count;
    for (size_t i = 0; i < count; i++)
        add_track(survey, (struct coverage_track){life, heaps[i].name}, &heaps[i], &heaps[i]);
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        bool came = false;
        for (size_t j = 0; j < count; j++)
            came |= strcmp(heaps[j].name, usual[i]) == 0;
        if (!came && is_due(survey->overview, life, usual[i], count > 0))
            add_track(survey, (struct coverage_track){life, usual[i]}, NULL, NULL);
    }
    add_track(survey, (struct coverage_track){life}, NULL, heaps);
    if (survey->run->breakdown.interval.given)
        add_track(survey, (struct coverage_track){life, .is_breakdown = true}, NULL, heaps);
}

bool tracks_load(track_vec *tracks, sqlite3 *db, const struct overview *overview,
                 const struct run *run, const struct scope *scope, struct error *err)
{
    struct track_inputs survey = {tracks, run, db, overview, scope, err};
    for (size_t i = 0; i < run->lifetimes.count && !error_is_set(err); i++)
        add_lifetime(&survey, &run->lifetimes.at[i]);
    vec_free(&survey.times);
    return !error_is_set(err);
}

void tracks_destroy(track_vec *tracks)
{
    for (size_t i = 0; i < tracks->count; i++)
        vec_free(&tracks->at[i].stretches);
    vec_free(tracks);
}

bool track_finds_brief(const struct coverage_track *track, const struct window *window)
{
    size_t count = window->dumps.count;
    if (count == 0)
        return true;
    bool is_first = window->dumps.at[0] == 1;
    bool is_last = vec_last(&window->dumps) == window->heap->dumps.count;
    int64_t from_ts = is_first ? track->lifetime->start_ts : window_dump(window, 0)->ts;
    int64_t to_ts = is_last ? track->lifetime->end_ts : window_dump(window, count - 1)->ts;
    return count == 1 || to_ts - from_ts <= 2 * track->interval;
}
