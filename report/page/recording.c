/* What the page tells of the recording besides its heaps. Most of it is rows as they stand. */
#include "report/page/data.h"

extern const char asset_report_page_smaps_sql[];

/* A chart has no more pixels than this, however long the recording. */
enum { RSS_SLICES = 1000 };

/* ?1 is the start of the recording. */
static const struct {
    const char *key, *sql;
} listings[] = {
    {"facts", "SELECT name, value FROM fact"},
    {"problems", "SELECT severity, cause, remedy FROM problem ORDER BY id"},
    {"marks", "SELECT name, ts - ?1 AS time FROM mark ORDER BY ts"},
    {"gaps", "SELECT ts - ?1 AS time, dur AS duration, reason FROM gap ORDER BY ts"},
    {"threads", "SELECT utid, tid, name, upid FROM thread JOIN"
                " (SELECT utid, count(*) AS samples FROM stack_sample GROUP BY utid) USING (utid) "
                "ORDER BY samples DESC, tid"},
    {"smaps", asset_report_page_smaps_sql},
    {"bitmaps",
     "SELECT upid, dump, width, height, size, count FROM ("
     " SELECT *, row_number() OVER (PARTITION BY dump_id ORDER BY size * count DESC) AS place"
     " FROM (SELECT dump_id, width, height, ifnull(self_size + native_size, 0) AS size,"
     "  count(*) AS count FROM _java_bitmap WHERE reachable AND is_bitmap GROUP BY 1, 2, 3, 4)"
     ") JOIN heap_dump ON id = dump_id WHERE place <= 15 ORDER BY dump_id, place"},
};

static const char losses_sql[] =
    "SELECT CAST(max(ts - ?1, 0) / 1e9 AS INTEGER) AS second, total(count) AS count "
    "FROM sample_loss GROUP BY 1";

/* Those of the app, and those that were sampled. */
static const char processes_sql[] =
    "SELECT p.upid, p.pid, p.name, iif(of_app, e.ts - ?1, NULL) AS exit_time,"
    " e.reason AS exit_reason, of_app "
    "FROM (SELECT *, upid IN (SELECT upid FROM heap_dump)"
    "  OR (end_ts IS NOT NULL AND name IN (SELECT process FROM heap_dump))"
    "  OR name IN (SELECT value FROM fact WHERE name = 'app') AS of_app FROM process) p"
    " LEFT JOIN process_exit e USING (upid) "
    "WHERE of_app OR upid IN (SELECT upid FROM thread WHERE utid IN"
    " (SELECT utid FROM stack_sample)) ORDER BY upid";

static json_t *cell_json(sqlite3_stmt *row, int column)
{
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
    case SQLITE_FLOAT:
        return json_integer(sqlite3_column_int64(row, column));
    default:
        return json_of_bytes(sql_bytes(row, column));
    }
}

/* An object for each row, with a member for each column. */
static json_t *rows_json(const struct page_data *data, const char *sql, struct error *err)
{
    sqlite3_stmt *rows =
        sql_query(data->db, err, sql, strstr(sql, "?1") ? "I" : "", data->catalog.start_ts);
    json_t *list = json_array();
    while (list && sql_next(rows, err)) {
        json_t *row = json_object();
        list = json_push(list, row);
        for (int i = 0; list && i < sqlite3_column_count(rows); i++)
            if (json_object_set_new(row, sqlite3_column_name(rows, i), cell_json(rows, i)) != 0)
                error_out_of_memory(err);
    }
    sqlite3_finalize(rows);
    return list;
}

struct reading {
    int64_t time, size;
};

typedef VEC(struct reading) reading_vec;

/* Keeps the highest and the lowest reading of each slice of time, so that spikes survive, and the
 * last of all. */
static void read_rss(const struct page_data *data, int64_t upid, reading_vec *kept,
                     struct error *err)
{
    int64_t slice = MAX_OF((data->catalog.end_ts - data->catalog.start_ts) / RSS_SLICES, 1);
    sqlite3_stmt *rows = sql_query(
        data->db, err,
        "WITH rss AS (SELECT ts, value, (ts - ?2) / ?3 AS slice FROM counter WHERE track_id ="
        " (SELECT id FROM process_counter_track WHERE upid = ?1 AND name = 'mem.rss')) "
        "SELECT ts, max(value) FROM rss GROUP BY slice "
        "UNION SELECT ts, min(value) FROM rss GROUP BY slice "
        "UNION SELECT * FROM (SELECT max(ts), value FROM rss) WHERE value IS NOT NULL ORDER BY 1",
        "III", upid, data->catalog.start_ts, slice);
    while (sql_next(rows, err)) {
        struct reading reading = {page_time(data, sqlite3_column_int64(rows, 0)),
                                  sqlite3_column_int64(rows, 1)};
        if (!vec_push(kept, reading, err))
            break;
    }
    sqlite3_finalize(rows);
}

static json_t *rss_json(struct page_data *data, int64_t upid, struct error *err)
{
    reading_vec readings = {0};
    read_rss(data, upid, &readings, err);
    struct column times = column_open(data, true);
    for (size_t i = 0; i < readings.count; i++)
        column_add(&times, readings.at[i].time);
    struct column sizes = column_open(data, true);
    for (size_t i = 0; i < readings.count; i++)
        column_add(&sizes, readings.at[i].size);
    vec_free(&readings);
    if (times.count == 0)
        return json_null();
    return json_pack("{so so}", "time", column_json(&times), "size", column_json(&sizes));
}

static json_t *processes_json(struct page_data *data, struct error *err)
{
    json_t *list = rows_json(data, processes_sql, err);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *process = json_array_get(list, i);
        int64_t upid = json_integer_value(json_object_get(process, "upid"));
        if (json_integer_value(json_object_get(process, "of_app")) &&
            json_object_set_new(process, "rss", rss_json(data, upid, err)) != 0)
            error_out_of_memory(err);
    }
    return list;
}

json_t *page_recording(struct page_data *data, struct error *err)
{
    json_t *object = json_pack("{so}", "processes", processes_json(data, err));
    for (size_t i = 0; object && i < COUNT_OF(listings); i++)
        if (json_object_set_new(object, listings[i].key, rows_json(data, listings[i].sql, err)))
            error_out_of_memory(err);
    /* Database 1 has no such table. */
    bool has_losses =
        sql_number(data->db, err, "SELECT 1 FROM sqlite_master WHERE name = 'sample_loss'", "");
    json_t *losses = has_losses ? rows_json(data, losses_sql, err) : json_array();
    if (json_object_set_new(object, "sample_losses", losses))
        error_out_of_memory(err);
    return object;
}
