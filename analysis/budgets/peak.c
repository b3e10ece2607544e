#include "analysis/budgets/peak.h"

bool size_window_init(struct window *window, sqlite3 *db, const struct catalog *catalog,
                      const struct heap *heap, const struct scope *scope, struct error *err)
{
    struct scope sizes = *scope;
    sizes.per = NULL;
    if (sizes.dump)
        sizes.warmup = NULL;
    return window_init(window, db, catalog, heap, &sizes, err);
}

bool scope_has_heap(const struct scope *scope, const struct heap *heap, const char *name)
{
    return heap->kind != HEAP_ALLOCATIONS &&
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
            const struct dump *dump = window_dump(&window, point);
            if (!peak.found || dump_full_size(dump) > peak.value)
                peak = (struct peak){true, dump_full_size(dump), heap, window.dumps.at[point],
                                     dump->native_size};
        }
        window_destroy(&window);
    }
    return peak;
}

void peak_add_size(struct buf *out, struct peak peak, const char *adjective)
{
    buf_printf(out, "%s%s", size_label(peak.value).text, adjective);
    if (peak.native)
        buf_printf(out, " (%s of objects and %s of registered native memory)",
                   size_label(peak.value - peak.native).text, size_label(peak.native).text);
}

/* With no dumps to count, a range and a warm-up are exact times or marks. */
static bool find_exact_times(struct judge *judge, uint32_t upid, int64_t *from, int64_t *to)
{
    const struct scope *scope = &judge->query->leaks.scope;
    const struct catalog *catalog = judge->catalog;
    struct heap_choice timed = {.samples = &(struct sample_type){.has_times = true}};
    struct span span, warm = {0};
    char *rest = scope->warmup ? mem_format(judge->err, "%s..", scope->warmup) : NULL;
    bool ok = span_of_samples(catalog, &timed, scope->dump, scope->range, &span, judge->err) &&
              span_of_samples(catalog, &timed, NULL, rest, &warm, judge->err);
    free(rest);
    if (scope->warmup && duration_parse(scope->warmup, &(int64_t){0}, &(struct error){0}))
        warm.from_ts += (int64_t)MIN_OF(
            INT64_MAX / 4, sql_number(judge->db, judge->err,
                                      "SELECT max(start_ts - ?, 0) FROM process WHERE upid = ?",
                                      "Ix", catalog->start_ts, upid));
    *from = MAX_OF(span.from_ts, warm.from_ts);
    *to = span.to_ts;
    return ok && *from < MIN_OF(*to, catalog->end_ts);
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
    return find_exact_times(judge, upid, from, to);
}

static void offer(struct peak *peak, const struct heap *process, int64_t value)
{
    if (!peak->found || value > peak->value)
        *peak = (struct peak){true, value, .process = process->process, .pid = process->pid};
}

/* A value holds until the next of its counter, so the one before `from` counts too. */
static void scan_counters(struct judge *judge, const struct heap *process, enum gauge gauge,
                          struct peak *peak)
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

static bool is_profiled(const struct judge *judge, uint32_t upid)
{
    const struct overview *overview = &judge->verdict->overview;
    for (size_t i = 0; i < overview->processes.count; i++)
        if (overview->processes.at[i].upid == upid)
            return true;
    return false;
}

struct peak counter_peak(struct judge *judge, enum gauge gauge)
{
    const char *wanted = judge->query->leaks.scope.heaps.process;
    sqlite3_stmt *rows = sql_query(
        judge->db, judge->err,
        "SELECT upid, pid, name, name = ?1 OR instr(name, ?1 || ':') = 1"
        "  OR (?1 = '' AND count(*) OVER () = 1)"
        " FROM process"
        " WHERE upid IN (SELECT upid FROM process_counter_track WHERE name = 'mem.rss.anon'"
        "  OR name = 'mem.rss') ORDER BY upid",
        "t", judge->verdict->overview.app);
    bool has_dumps = judge->catalog->heaps.count && judge->catalog->heaps.at[0].dumps.count;
    struct peak peak = {0};
    while (sql_next(rows, judge->err)) {
        struct heap process = {
            .name = "",
            .upid = sql_index(rows, 0),
            .pid = sqlite3_column_int64(rows, 1),
            .process = intern_keep(&judge->verdict->texts, sql_text(rows, 2), judge->err)};
        bool is_app = !has_dumps && sqlite3_column_int(rows, 3);
        if (wanted ? heap_matches(&process, &(struct heap_query){wanted})
                   : is_app || is_profiled(judge, process.upid))
            scan_counters(judge, &process, gauge, &peak);
    }
    sqlite3_finalize(rows);
    return peak;
}
