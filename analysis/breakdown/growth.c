#include "analysis/breakdown/growth.h"

#include <math.h>

static const struct {
    int64_t floor; /* the least growth that counts; 0 for a part that is not judged */
    const char *advice;
} part_rules[MEMORY_PART_COUNT] = {
    [MEMORY_JAVA] =
        {8 * MIB,
         "If no Java suspect explains it, it is garbage that the collector has left so far."},
    [MEMORY_NATIVE] =
        {8 * MIB,
         "If no native suspect explains it, record with --restart and a smaller --sampling."},
    [MEMORY_GRAPHICS] =
        {4 * MIB,
         "Look for hardware bitmaps, textures, Surfaces and ImageReaders that are not released: "
         "'heaplapse why' on those classes, and 'adb shell dumpsys gfxinfo APP'."},
    [MEMORY_CODE] = {8 * MIB, "Code counts as it is paged in. If that goes on, look for class "
                              "loaders, libraries or fonts "
                              "that are loaded again and again."},
    [MEMORY_STACK] = {2 * MIB, "Each thread has a stack, so look for threads that never end."},
    [MEMORY_OTHER] =
        {4 * MIB,
         "This is memory from mmap, ashmem and allocators of the app's own, as a WebView's is."},
    [MEMORY_THREADS] =
        {10, "Look for executors and HandlerThreads that are never shut down: 'heaplapse why INPUT "
             "java.lang.Thread', and 'adb shell ps -T -p PID'."},
    [MEMORY_DESCRIPTORS] =
        {20, "Look for streams, cursors and sockets that are never closed: StrictMode's "
             "detectLeakedClosableObjects() names them."},
};

const char *memory_part_advice(enum memory_part part)
{
    return part_rules[part].advice;
}

/* How many repetitions of the mark have begun by then. `*next` is the first mark not yet counted.
 */
static double count_marks(const struct catalog *catalog, const char *name, int64_t ts, size_t *next,
                          double count)
{
    for (; *next < catalog->marks.count && catalog->marks.at[*next].ts <= ts; ++*next)
        count += strcmp(catalog->marks.at[*next].name, name) == 0;
    return count;
}

bool part_series_init(struct part_series *series, const struct process_memory *process,
                      enum memory_part part, const struct catalog *catalog,
                      const struct scope *scope, struct error *err)
{
    *series = (struct part_series){process, part};
    struct heap own = {.name = "", .pid = process->pid, .process = process->name};
    if (!heap_matches(&own, &(struct heap_query){scope->heaps.process}))
        return true;
    const struct heap *end, *ruler = catalog_process_heaps(catalog, process->upid, &end);
    const struct memory_reading *readings = process->readings.at;
    int64_t from_ts, to_ts;
    ruler = ruler == end ? NULL : ruler;
    scope_times(scope, catalog, ruler, &from_ts, &to_ts);
    if (scope->warmup && !scope->dump)
        from_ts = MAX_OF(from_ts, warmup_end(catalog, ruler, readings[0].ts, scope->warmup));
    double repetitions = 0;
    for (size_t i = 0, mark = 0; i < process->readings.count && readings[i].ts <= to_ts; i++) {
        /* One moment is measured by the last reading before it. */
        bool stands_for_start =
            scope->dump && (i + 1 == process->readings.count || readings[i + 1].ts > from_ts);
        double before = repetitions;
        if (scope->per)
            repetitions = count_marks(catalog, scope->per, readings[i].ts, &mark, repetitions);
        if ((readings[i].ts < from_ts && !stands_for_start) ||
            (scope->per && repetitions == before))
            continue;
        struct amount value = readings[i].parts[part];
        double at =
            scope->per ? repetitions : (double)(readings[i].ts - readings[0].ts) / (double)SECOND;
        series->is_lacking |= !value.given && readings[i].parts[MEMORY_PSS].given;
        if (value.given &&
            (!vec_push(&series->values, value.value, err) || !vec_push(&series->at, at, err)))
            return false;
    }
    return true;
}

void part_series_destroy(struct part_series *series)
{
    vec_free(&series->values);
    vec_free(&series->at);
}

struct trend_series part_series_for_trend(const struct part_series *series)
{
    return (struct trend_series){.count = series->values.count,
                                 .at = series->at.at,
                                 .live = series->values.at,
                                 .floor = part_rules[series->part].floor};
}

bool growing_parts_search(struct growing_parts *parts, sqlite3 *db, const struct catalog *catalog,
                          const struct scope *scope, struct error *err)
{
    *parts = (struct growing_parts){0};
    struct scope all = *scope;
    all.dump = NULL;
    if (scope->heaps.heap || !breakdown_load(&parts->breakdown, db, err))
        return !error_is_set(err);
    for (size_t i = 0; i < parts->breakdown.processes.count; i++) {
        for (enum memory_part part = 0; part < MEMORY_PART_COUNT; part++) {
            struct growing_part found = {0};
            if (part_rules[part].floor &&
                part_series_init(&found.series, &parts->breakdown.processes.at[i], part, catalog,
                                 &all, err) &&
                found.series.values.count >= TREND_MIN_POINTS) {
                struct trend_series series = part_series_for_trend(&found.series);
                found.trend = trend_judge(&series);
            }
            if (found.trend.behaviour != BEHAVIOUR_GROWING || !vec_push(&parts->all, found, err))
                part_series_destroy(&found.series);
        }
    }
    return !error_is_set(err);
}

void growing_parts_destroy(struct growing_parts *parts)
{
    for (size_t i = 0; i < parts->all.count; i++)
        part_series_destroy(&parts->all.at[i].series);
    vec_free(&parts->all);
    breakdown_destroy(&parts->breakdown);
}

void growing_part_add_title(struct buf *out, const struct growing_part *part, const char *per)
{
    enum memory_part which = part->series.part;
    double rate = fmin(part->trend.rate * (per ? 1 : 60), 0x1p62);
    buf_printf(out, "%s: %s at ", memory_parts[which].title,
               memory_change_label(which, part->trend.growth).text);
    if (memory_part_is_count(which))
        buf_printf(out, "%.3g", rate);
    else
        buf_add_text(out, size_label(llround(rate)).text);
    buf_printf(out, per ? " per '%s' in " : "/%s in ", per ? per : "min");
    process_add_title(out, part->series.process->name, part->series.process->pid);
}
