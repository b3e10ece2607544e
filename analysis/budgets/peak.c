/* The peaks of heaps and counters. */
#include "analysis/budgets/judge.h"

bool size_window_init(struct window *window, sqlite3 *db, const struct catalog *catalog,
                      const struct heap *heap, const struct scope *scope, struct error *err)
{
    struct scope sizes = *scope;
    sizes.per = NULL;
    sizes.spans_gaps = true;
    if (sizes.dump)
        sizes.warmup = NULL;
    return window_init(window, db, catalog, heap, &sizes, err);
}

bool scope_has_heap(const struct scope *scope, const struct heap *heap, const char *name)
{
    return heap->kind != HEAP_SAMPLES && heap->kind != HEAP_ALLOCATIONS &&
           heap_matches(heap, &(struct heap_query){scope->heaps.process, name});
}

struct peak heap_peak(sqlite3 *db, const struct catalog *catalog, const struct scope *scope,
                      const char *name, struct error *err)
{
    struct peak peak = {0};
    for (size_t i = 0; i < catalog->heaps.count && !error_is_set(err); i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        if (!scope_has_heap(scope, heap, name))
            continue;
        struct window window;
        size_window_init(&window, db, catalog, heap, scope, err);
        for (size_t point = 0; point < window.dumps.count; point++) {
            int64_t size = size_within_reason(window_dump(&window, point)->size);
            if (!peak.found || size > peak.value)
                peak = (struct peak){true, size, heap, window.dumps.at[point]};
        }
        window_destroy(&window);
    }
    return peak;
}

/* The times between which a process's counters count. Its first heap's dumps set them, if the scope
 * leaves any out. False if it leaves nothing. */
static bool find_times(struct judge *judge, uint32_t upid, int64_t *from, int64_t *to)
{
    const struct scope *scope = &judge->query->leaks.scope;
    *from = 0;
    *to = INT64_MAX;
    if (!scope->range && !scope->dump && !scope->warmup)
        return true;
    for (size_t i = 0; i < judge->catalog->heaps.count; i++) {
        const struct heap *heap = &judge->catalog->heaps.at[i];
        if (heap->upid != upid)
            continue;
        struct window window;
        bool found =
            size_window_init(&window, judge->db, judge->catalog, heap, scope, judge->err) &&
            window.dumps.count;
        if (found)
            *from = window_dump(&window, 0)->ts;
        if (found && (scope->range || scope->dump))
            *to = window_dump(&window, window.dumps.count - 1)->ts;
        window_destroy(&window);
        return found;
    }
    return false;
}

static void offer(struct peak *peak, const struct overview_process *process, int64_t value)
{
    if (!peak->found || value > peak->value)
        *peak = (struct peak){true, value, .process = process};
}

/* A value holds until the next of its counter, so the one before `from` counts too. */
static void scan_counters(struct judge *judge, const struct overview_process *process,
                          enum gauge gauge, struct peak *peak)
{
    int64_t from, to, values[2] = {0}, last_ts = -1;
    if (!find_times(judge, process->upid, &from, &to))
        return;
    sqlite3_stmt *rows =
        sql_query(judge->db, judge->err,
                  "SELECT ts, name = 'mem.swap', value"
                  " FROM process_counter_track t JOIN counter ON track_id = t.id"
                  " WHERE upid = ? AND name IN (?, ?) AND ts <= ? ORDER BY ts",
                  "xttI", process->upid, gauge == GAUGE_RSS ? "mem.rss" : "mem.rss.anon",
                  gauge == GAUGE_RSS ? NULL : "mem.swap", to);
    while (sql_next(rows, judge->err)) {
        int64_t ts = sqlite3_column_int64(rows, 0);
        if (last_ts >= 0 && ts > last_ts && ts > from)
            offer(peak, process, values[0] + values[1]);
        values[sqlite3_column_int(rows, 1) != 0] =
            size_within_reason(sqlite3_column_int64(rows, 2));
        last_ts = ts;
    }
    if (last_ts >= 0)
        offer(peak, process, values[0] + values[1]);
    sqlite3_finalize(rows);
}

struct peak counter_peak(struct judge *judge, enum gauge gauge)
{
    const struct overview *overview = &judge->verdict->overview;
    const char *wanted = judge->query->leaks.scope.heaps.process;
    struct peak peak = {0};
    for (size_t i = 0; i < overview->processes.count; i++) {
        const struct overview_process *process = &overview->processes.at[i];
        struct heap its = {.name = "", .process = process->name, .pid = process->pid};
        if (heap_matches(&its, &(struct heap_query){wanted}))
            scan_counters(judge, process, gauge, &peak);
    }
    return peak;
}
