#include "analysis/catalog.h"

#include "base/units.h"

#include <inttypes.h>

#define DEFAULT_INTERVAL (4 * KIB)

/* Times come from a file, and differences between them must not overflow. */
static int64_t read_time(sqlite3_stmt *row, int column)
{
    int64_t ts = sqlite3_column_int64(row, column);
    return MIN_OF(MAX_OF(ts, 0), INT64_MAX / 2);
}

static enum heap_kind read_kind(sqlite3_stmt *row, int column)
{
    struct bytes kind = sql_bytes(row, column);
    if (bytes_is(kind, "graph"))
        return HEAP_JAVA;
    if (bytes_is(kind, "peak"))
        return HEAP_PEAK;
    return bytes_is(kind, "allocations") ? HEAP_ALLOCATIONS : HEAP_NATIVE;
}

static void load_dumps(struct catalog *catalog, sqlite3 *db, struct error *err)
{
    sqlite3_stmt *rows =
        sql_query(db, err,
                  "SELECT upid, heap, kind, pid, process, sampling_interval, from_startup,"
                  " id, ts, coalesce(live_bytes, allocated_bytes), allocated_bytes, whole,"
                  " (SELECT total(live_native_bytes) FROM _java_class"
                  "  WHERE whole AND dump_id = heap_dump.id) "
                  "FROM heap_dump ORDER BY upid, heap != 'native', heap != 'java', heap, dump",
                  "");
    struct heap *heap = NULL;
    while (sql_next(rows, err)) {
        if (!heap || heap->upid != sql_index(rows, 0) ||
            strcmp(heap->name, sql_text(rows, 1)) != 0) {
            struct heap next = {.upid = sql_index(rows, 0),
                                .name = intern_keep(&catalog->texts, sql_text(rows, 1), err),
                                .kind = read_kind(rows, 2),
                                .pid = sqlite3_column_int64(rows, 3),
                                .process = intern_keep(&catalog->texts, sql_text(rows, 4), err),
                                .from_startup = sqlite3_column_int(rows, 6)};
            if (heap && next.upid < heap->upid)
                database_damaged("heap_dump", err);
            if (error_is_set(err) || !vec_push(&catalog->heaps, next, err))
                break;
            heap = &vec_last(&catalog->heaps);
        }
        int64_t interval = sqlite3_column_int64(rows, 5);
        heap->sampling_interval = MAX_OF(heap->sampling_interval, interval);
        struct dump dump = {
            sqlite3_column_int64(rows, 7), read_time(rows, 8),
            sqlite3_column_int64(rows, 9), sqlite3_column_int64(rows, 10),
            sqlite3_column_int(rows, 11),  size_within_reason(sqlite3_column_int64(rows, 12))};
        if (!vec_push(&heap->dumps, dump, err))
            break;
    }
    sqlite3_finalize(rows);
}

static void load_sample_types(struct catalog *catalog, sqlite3 *db, struct error *err)
{
    sqlite3_stmt *rows =
        sql_query(db, err,
                  "SELECT id, name, unit,"
                  " (SELECT ts IS NOT NULL FROM stack_sample WHERE metric_id = m.id LIMIT 1) "
                  "FROM sample_metric m ORDER BY id",
                  "");
    while (sql_next(rows, err)) {
        struct sample_type type = {
            sqlite3_column_int64(rows, 0), intern_keep(&catalog->texts, sql_text(rows, 1), err),
            intern_keep(&catalog->texts, sql_text(rows, 2), err), sqlite3_column_int(rows, 3)};
        type.is_difference =
            !type.has_times &&
            sql_number(db, err, "SELECT 1 FROM stack_sample WHERE metric_id = ? AND weight < 0",
                       "I", type.id);
        if (!vec_push(&catalog->sample_types, type, err))
            break;
    }
    sqlite3_finalize(rows);
}

static void load_marks(struct catalog *catalog, sqlite3 *db, struct error *err)
{
    sqlite3_stmt *rows = sql_query(db, err, "SELECT name, ts FROM mark ORDER BY ts, id", "");
    while (sql_next(rows, err)) {
        struct mark mark = {intern_keep(&catalog->texts, sql_text(rows, 0), err),
                            read_time(rows, 1)};
        if (!vec_push(&catalog->marks, mark, err))
            break;
    }
    sqlite3_finalize(rows);
}

static void load_bounds(struct catalog *catalog, sqlite3 *db, struct error *err)
{
    sqlite3_stmt *row =
        sql_query(db, err,
                  "SELECT coalesce((SELECT value FROM fact WHERE name = 'start_ts'),"
                  "  (SELECT min(ts) FROM heap_dump), (SELECT min(ts) FROM stack_sample)),"
                  " coalesce((SELECT value FROM fact WHERE name = 'end_ts'),"
                  "  (SELECT max(ts) FROM heap_dump), (SELECT max(ts) FROM stack_sample))",
                  "");
    if (sql_next(row, err)) {
        catalog->start_ts = read_time(row, 0);
        catalog->end_ts = read_time(row, 1);
    }
    sqlite3_finalize(row);
}

bool catalog_load(struct catalog *catalog, sqlite3 *db, struct error *err)
{
    *catalog = (struct catalog){0};
    load_dumps(catalog, db, err);
    load_sample_types(catalog, db, err);
    load_marks(catalog, db, err);
    load_bounds(catalog, db, err);
    return !error_is_set(err);
}

static struct sample_type part_of(struct catalog *catalog, struct sample_type type, int sign,
                                  struct error *err)
{
    char *name = mem_format(err, "%s that %s", type.name, sign > 0 ? "grew" : "shrank");
    type.name = intern_keep(&catalog->texts, name ? name : "", err);
    type.is_difference = false;
    type.sign = sign;
    free(name);
    return type;
}

bool catalog_split_differences(struct catalog *catalog, struct error *err)
{
    for (size_t i = 0; i < catalog->sample_types.count && !error_is_set(err); i++) {
        struct sample_type type = catalog->sample_types.at[i];
        if (type.is_difference &&
            vec_push(&catalog->sample_types, part_of(catalog, type, -1, err), err))
            catalog->sample_types.at[i] = part_of(catalog, type, 1, err);
    }
    return !error_is_set(err);
}

void catalog_destroy(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->heaps.count; i++)
        vec_free(&catalog->heaps.at[i].dumps);
    vec_free(&catalog->heaps);
    vec_free(&catalog->sample_types);
    vec_free(&catalog->marks);
    intern_destroy(&catalog->texts);
}

const struct heap *catalog_process_heaps(const struct catalog *catalog, uint32_t upid,
                                         const struct heap **end)
{
    const struct heap *heaps = catalog->heaps.at;
    size_t first = 0, last = catalog->heaps.count;
    if (last == 0)
        return *end = NULL;
    while (first < last) {
        size_t middle = first + (last - first) / 2;
        if (heaps[middle].upid < upid)
            first = middle + 1;
        else
            last = middle;
    }
    while (last < catalog->heaps.count && heaps[last].upid == upid)
        last++;
    *end = heaps + last;
    return heaps + first;
}

int64_t heap_sampling_interval(const struct heap *heap)
{
    if (heap->kind == HEAP_JAVA)
        return 0;
    return heap->sampling_interval > 0 ? size_within_reason(heap->sampling_interval)
                                       : DEFAULT_INTERVAL;
}

const char *heap_name_in_prose(const char *name)
{
    return strcmp(name, "java") == 0 ? "Java" : name;
}

void process_add_title(struct buf *out, const char *name, int64_t pid)
{
    if (!pid)
        buf_add_text(out, *name ? name : "the process");
    else
        buf_printf(out, *name ? "%s (pid %" PRId64 ")" : "%spid %" PRId64, name, pid);
}

void heap_add_title(struct buf *out, const struct heap *heap)
{
    if (heap->kind == HEAP_ALLOCATIONS && strcmp(heap->name, HEAP_NAME_ART) == 0)
        buf_add_text(out, "Java allocations");
    else
        buf_printf(out, "%s heap", heap_name_in_prose(heap->name));
    if (*heap->process || heap->pid) {
        buf_add_text(out, " of ");
        process_add_title(out, heap->process, heap->pid);
    }
}

void sample_type_add_title(struct buf *out, const struct sample_type *type)
{
    buf_printf(out, "profile (%s)", type->name);
}

bool database_damaged(const char *table, struct error *err)
{
    error_set(err, ERROR_INPUT, "the database is damaged: %s refers to a row that is not there",
              table);
    return error_advise(err, "Make it again with 'heaplapse ingest'.");
}
