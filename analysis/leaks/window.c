#include "analysis/leaks/window.h"

#include "base/units.h"

static bool find_span(const struct catalog *catalog, const struct heap *heap,
                      const struct scope *scope, struct span *span, struct error *err)
{
    if (!scope->dump)
        return span_of_range(catalog, heap, scope->range, span, err);
    bool ok = span_of_dump(catalog, heap, scope->dump, span, err);
    span->from = span->to;
    return ok;
}

/* A range or a dump that fits other heaps and not this one, as when the process lived at another
 * time, leaves an empty span. */
static bool narrow(const struct catalog *catalog, const struct heap *heap,
                   const struct scope *scope, struct span *span, struct error *err)
{
    struct error misfit = {0};
    if (find_span(catalog, heap, scope, span, &misfit))
        return true;
    for (size_t i = 0; misfit.kind != ERROR_MEMORY && i < catalog->heaps.count; i++) {
        const struct heap *other = &catalog->heaps.at[i];
        if (other->dumps.count && find_span(catalog, other, scope, span, &(struct error){0})) {
            *span = (struct span){0};
            return true;
        }
    }
    return error_copy(err, &misfit);
}

static bool require_mark(const struct catalog *catalog, const char *name, struct error *err)
{
    for (size_t i = 0; i < catalog->marks.count; i++)
        if (strcmp(catalog->marks.at[i].name, name) == 0)
            return true;
    error_set(err, ERROR_NO_DATA, "the recording has no mark '%s'", name);
    return error_advise(err, "'heaplapse mark NAME' makes one while recording, and "
                             "'heaplapse info' lists those that there are.");
}

static int64_t find_birth(sqlite3 *db, const struct catalog *catalog, const struct heap *heap,
                          struct error *err)
{
    int64_t born =
        sql_number(db, err, "SELECT start_ts FROM process WHERE upid = ?", "x", heap->upid);
    return MAX_OF(catalog->start_ts, MIN_OF(born, heap->dumps.at[0].ts));
}

/* Where the warm-up ends, as a time or as a number of points. Each lifetime has its own. */
static bool find_warmup(const struct catalog *catalog, int64_t born_ts, const char *warmup,
                        int64_t *end_ts, int64_t *points, struct error *err)
{
    int64_t value;
    if (integer_parse(warmup, &value, &(struct error){0})) {
        *points = value;
    } else if (duration_parse(warmup, &value, &(struct error){0})) {
        *end_ts = born_ts + value;
    } else if (duration_check_comma(warmup, err) && require_mark(catalog, warmup, err)) {
        for (size_t i = catalog->marks.count; i-- > 0;)
            if (strcmp(catalog->marks.at[i].name, warmup) == 0)
                *end_ts = catalog->marks.at[i].ts;
    }
    return !error_is_set(err);
}

void scope_times(const struct scope *scope, const struct catalog *catalog, const struct heap *heap,
                 int64_t *from_ts, int64_t *to_ts)
{
    if (!span_times(catalog, heap, scope->dump, scope->range, from_ts, to_ts)) {
        *from_ts = 0;
        *to_ts = heap ? 0 : INT64_MAX;
    }
}

int64_t warmup_end(const struct catalog *catalog, const struct heap *heap, int64_t born_ts,
                   const char *warmup)
{
    int64_t end_ts = 0, points = 0;
    find_warmup(catalog, born_ts, warmup, &end_ts, &points, &(struct error){0});
    if (points > 0 && heap)
        end_ts = heap->dumps.at[MIN_OF((size_t)points, heap->dumps.count) - 1].ts;
    return end_ts;
}

/* Keeps the first dump after each mark, and stands it at the number of marks so far. */
static void place_by_mark(struct window *window, const struct catalog *catalog, const char *name)
{
    size_t kept = 0, mark = 0, seen = 0;
    for (size_t point = 0; point < window->dumps.count; point++) {
        size_t before = seen;
        for (; mark < catalog->marks.count &&
               catalog->marks.at[mark].ts <= window_dump(window, point)->ts;
             mark++)
            seen += strcmp(catalog->marks.at[mark].name, name) == 0;
        if (seen > before) {
            window->dumps.at[kept] = window->dumps.at[point];
            window->at.at[kept++] = (double)seen;
        }
    }
    window->dumps.count = window->at.count = kept;
}

static void keep_points(struct window *window, size_t first, size_t end)
{
    for (size_t point = first; point < end; point++) {
        window->dumps.at[point - first] = window->dumps.at[point];
        window->at.at[point - first] = window->at.at[point];
    }
    window->dumps.count = window->at.count = end - first;
}

/* Sets the axis to the seconds awake. */
static bool place_by_time(struct window *window, sqlite3 *db, struct error *err)
{
    sqlite3_stmt *gaps = sql_query(
        db, err, "SELECT total(dur) FROM gap WHERE reason = 'suspend' AND ts >= ? AND ts < ?", "");
    for (size_t point = 1; point < window->dumps.count; point++) {
        int64_t before = window_dump(window, point - 1)->ts, now = window_dump(window, point)->ts;
        if (!sql_rebind(gaps, err, "II", before, now) || !sql_next(gaps, err))
            break;
        double length = (double)MAX_OF(now - before, 0), asleep = sqlite3_column_double(gaps, 0);
        length -= asleep > 0 ? MIN_OF(asleep, length) : 0;
        window->at.at[point] = window->at.at[point - 1] + length / (double)SECOND;
    }
    sqlite3_finalize(gaps);
    return !error_is_set(err);
}

bool window_init(struct window *window, sqlite3 *db, const struct catalog *catalog,
                 const struct heap *heap, const struct scope *scope, struct error *err)
{
    *window = (struct window){.heap = heap};
    struct span span = {.to = (uint32_t)heap->dumps.count};
    int64_t warm_ts = 0, warm_points = 0;
    if (((scope->range || scope->dump) && !narrow(catalog, heap, scope, &span, err)) ||
        (scope->per && !require_mark(catalog, scope->per, err)) ||
        (scope->warmup && !find_warmup(catalog, find_birth(db, catalog, heap, err), scope->warmup,
                                       &warm_ts, &warm_points, err)))
        return false;

    for (uint32_t number = MAX_OF(span.from, 1); number <= span.to; number++) {
        const struct dump *dump = &heap->dumps.at[number - 1];
        if (dump->whole && dump->ts >= warm_ts && !vec_push(&window->dumps, number, err))
            return false;
    }
    if (!vec_resize(&window->at, window->dumps.count, err) || !place_by_time(window, db, err))
        return false;
    if (scope->per)
        place_by_mark(window, catalog, scope->per);
    size_t count = window->dumps.count;
    keep_points(window, warm_points > 0 ? MIN_OF((size_t)warm_points, count) : 0, count);
    return true;
}

bool window_split(struct window *window, struct window *rest, sqlite3 *db, struct error *err)
{
    *rest = (struct window){.heap = window->heap};
    sqlite3_stmt *breaks = sql_query(db, err,
                                     "SELECT 1 FROM gap WHERE ts >= ? AND ts < ?"
                                     " AND reason != 'suspend' AND (reason != 'restart' OR ?)",
                                     "");
    size_t count = window->dumps.count, end = MIN_OF(count, 1);
    for (; end < count; end++) {
        int64_t before = window_dump(window, end - 1)->ts, now = window_dump(window, end)->ts;
        /* Time runs backwards where the recordings that were joined are of different boots. */
        if (now < before ||
            !sql_rebind(breaks, err, "IIi", before, now, window->heap->kind != HEAP_JAVA) ||
            sql_next(breaks, err))
            break;
    }
    sqlite3_finalize(breaks);
    for (size_t point = end; point < count; point++)
        if (!vec_push(&rest->dumps, window->dumps.at[point], err) ||
            !vec_push(&rest->at, window->at.at[point], err))
            break;
    keep_points(window, 0, end);
    return !error_is_set(err);
}

void window_destroy(struct window *window)
{
    vec_free(&window->dumps);
    vec_free(&window->at);
    vec_free(&window->busy_at);
}

bool window_read_counter(const struct window *window, sqlite3 *db, const char *name,
                         int64_t *values, bool *found, struct error *err)
{
    sqlite3_stmt *value = sql_query(
        db, err,
        "SELECT coalesce("
        " (SELECT value FROM counter WHERE track_id = t.id AND ts <= ?3 ORDER BY ts DESC LIMIT 1),"
        " (SELECT value FROM counter WHERE track_id = t.id ORDER BY ts LIMIT 1))"
        " FROM process_counter_track t WHERE upid = ?1 AND name = ?2",
        "");
    for (size_t point = 0; point < window->dumps.count; point++) {
        if (!sql_rebind(value, err, "xtI", window->heap->upid, name,
                        window_dump(window, point)->ts) ||
            !sql_next(value, err))
            break;
        values[point] += size_within_reason(sqlite3_column_int64(value, 0));
        *found = true;
    }
    sqlite3_finalize(value);
    return !error_is_set(err);
}
