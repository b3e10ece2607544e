#include "analysis/breakdown/readings.h"

#include <inttypes.h>
#include <stdio.h>

/* A dump and a reading that are further apart describe different states. */
#define NEAR (15 * SECOND)

const struct memory_part_names memory_parts[] = {
    [MEMORY_JAVA] = {"java", "java_bytes", "Java heap"},
    [MEMORY_NATIVE] = {"native", "native_bytes", "native heap"},
    [MEMORY_GRAPHICS] = {"graphics", "graphics_bytes", "graphics"},
    [MEMORY_CODE] = {"code", "code_bytes", "code"},
    [MEMORY_STACK] = {"stack", "stack_bytes", "stack"},
    [MEMORY_OTHER] = {"other", "other_bytes", "private other"},
    [MEMORY_SYSTEM] = {"system", "system_bytes", "system"},
    [MEMORY_PSS] = {"pss", "pss_bytes", "total PSS"},
    [MEMORY_SWAP] = {"swap", "swap_bytes", "swap"},
    [MEMORY_THREADS] = {"threads", "thread_count", "threads"},
    [MEMORY_DESCRIPTORS] = {"fds", "fd_count", "file descriptors"},
};

struct label memory_part_label(enum memory_part part, int64_t value)
{
    return (memory_part_is_count(part) ? count_label : size_label)(value);
}

struct label memory_change_label(enum memory_part part, int64_t change)
{
    struct label label = size_change_label(change);
    if (memory_part_is_count(part))
        snprintf(label.text, sizeof label.text, "%s%.30s", change > 0 ? "+" : "",
                 count_label(change).text);
    return label;
}

static bool add_reading(struct memory_breakdown *breakdown, sqlite3_stmt *row, struct error *err)
{
    enum { UPID, PID, NAME, TS, FIRST_PART };
    struct memory_reading reading = {
        MIN_OF(MAX_OF(sqlite3_column_int64(row, TS), 0), INT64_MAX / 8)};
    for (int i = 0; i < MEMORY_PART_COUNT; i++)
        reading.parts[i] =
            (struct amount){sqlite3_column_type(row, FIRST_PART + i) != SQLITE_NULL,
                            size_within_reason(sqlite3_column_int64(row, FIRST_PART + i))};
    uint32_t upid = sql_index(row, UPID);
    if (!breakdown->processes.count || vec_last(&breakdown->processes).upid != upid) {
        struct process_memory process = {upid, sqlite3_column_int64(row, PID),
                                         intern_keep(&breakdown->texts, sql_text(row, NAME), err)};
        if (!vec_push(&breakdown->processes, process, err))
            return false;
    }
    return vec_push(&vec_last(&breakdown->processes).readings, reading, err);
}

bool breakdown_load(struct memory_breakdown *breakdown, sqlite3 *db, struct error *err)
{
    *breakdown = (struct memory_breakdown){0};
    if (!sql_number(db, err, "SELECT 1 FROM sqlite_master WHERE name = 'memory_breakdown'", ""))
        return !error_is_set(err);
    struct buf sql = {0};
    buf_add_text(&sql, "SELECT upid, pid, process, ts");
    for (size_t i = 0; i < MEMORY_PART_COUNT; i++)
        buf_printf(&sql, ", %s", memory_parts[i].column);
    buf_add_text(&sql, " FROM memory_breakdown ORDER BY upid, ts");
    const char *text = buf_text(&sql);
    sqlite3_stmt *row = buf_check(&sql, err) ? sql_query(db, err, text, "") : NULL;
    while (sql_next(row, err) && add_reading(breakdown, row, err))
        continue;
    sqlite3_finalize(row);
    buf_destroy(&sql);
    return !error_is_set(err);
}

void breakdown_destroy(struct memory_breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->processes.count; i++)
        vec_free(&breakdown->processes.at[i].readings);
    vec_free(&breakdown->processes);
    intern_destroy(&breakdown->texts);
}

const struct process_memory *breakdown_find(const struct memory_breakdown *breakdown, uint32_t upid)
{
    for (size_t i = 0; i < breakdown->processes.count; i++)
        if (breakdown->processes.at[i].upid == upid)
            return &breakdown->processes.at[i];
    return NULL;
}

/* Both lists are by time, so one pass from their ends will do. */
static bool pair_last(const struct process_memory *process, const struct heap *heap,
                      struct explained_part *explained)
{
    const struct memory_reading *first = process->readings.at, *at = &vec_last(&process->readings);
    for (size_t i = heap->dumps.count; i-- > 0;) {
        const struct dump *dump = &heap->dumps.at[i];
        int64_t ts = MIN_OF(MAX_OF(dump->ts, 0), INT64_MAX / 8);
        while (at > first && at->ts - ts >= ts - at[-1].ts)
            at--;
        struct amount size = at->parts[explained->part];
        if (dump->whole && size.value && llabs(at->ts - ts) <= NEAR) {
            *explained = (struct explained_part){explained->part, at->ts,
                                                 size_within_reason(dump->size), size.value};
            return true;
        }
    }
    return false;
}

bool memory_find_explained(const struct process_memory *process, const struct catalog *catalog,
                           enum memory_part part, struct explained_part *explained)
{
    *explained = (struct explained_part){part};
    const struct heap *end, *heap = catalog_process_heaps(catalog, process->upid, &end);
    for (; heap != end; heap++)
        if (heap_records_frees(heap) && strcmp(heap->name, memory_parts[part].word) == 0)
            return pair_last(process, heap, explained);
    return false;
}

/* A profile also counts what is swapped out, untouched, or shared with the zygote. */
void explained_add_text(struct buf *out, const struct explained_part *explained)
{
    const char *source = explained->part == MEMORY_JAVA ? "Reachable objects explain"
                                                        : "The native profile explains";
    const char *title = memory_parts[explained->part].title;
    if (explained->heap_size >= explained->part_size)
        buf_printf(out, "%s all %s of the %s.", source, size_label(explained->part_size).text,
                   title);
    else
        buf_printf(out, "%s %s of the %s's %s (%" PRId64 "%%).", source,
                   size_label(explained->heap_size).text, title,
                   size_label(explained->part_size).text,
                   explained->heap_size * 100 / explained->part_size);
}
