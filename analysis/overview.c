#include "analysis/overview.h"

const char *const overview_severity_names[] = {"note", "warning", "loss"};
const char *const gap_reason_names[] = {"link", "suspend", "joined", "restart"};

/* Empty on failure. */
static const char *text_of(struct overview *overview, sqlite3_stmt *row, int column,
                           struct error *err)
{
    return intern_keep(&overview->texts, sql_text(row, column), err);
}

static struct amount amount_of(sqlite3_stmt *row, int column)
{
    return (struct amount){sqlite3_column_type(row, column) != SQLITE_NULL,
                           sqlite3_column_int64(row, column)};
}

static void load_facts(struct overview *overview, sqlite3 *db, struct error *err)
{
    struct overview_device *device = &overview->device;
    const struct {
        const char *name, **value;
    } texts[] = {
        {"app", &overview->app},
        {"input_format", &overview->input_format},
        {"device_serial", &device->serial},
        {"device_model", &device->model},
        {"android_fingerprint", &device->fingerprint},
        {"abi", &device->abi},
    };
    static const char select[] = "SELECT value FROM fact WHERE name = ?";
    sqlite3_stmt *row = sql_query(db, err, select, "");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i].value = sql_rebind(row, err, "t", texts[i].name) && sql_next(row, err)
                              ? text_of(overview, row, 0, err)
                              : "";
    sqlite3_finalize(row);
    device->android_sdk = sql_number(db, err, select, "t", "android_sdk");
}

static void load_processes(struct overview *overview, sqlite3 *db, struct error *err)
{
    sqlite3_stmt *row = sql_query(
        db, err,
        "SELECT p.upid, p.pid, p.name, p.start_ts, p.end_ts, p.exit_reason, p.exit_detail,"
        "  (SELECT max(value) FROM _track t JOIN _counter ON track_id = t.id"
        "   WHERE t.upid = p.upid AND t.name = 'mem.rss'),"
        "  c.samples, c.unwinding_errors, c.unwinding_ns, c.blocked_ns "
        "FROM _process p LEFT JOIN profiler_cost c USING (upid) "
        "WHERE p.end_ts IS NOT NULL OR p.upid IN (SELECT upid FROM _dump) ORDER BY p.upid",
        "");
    while (sql_next(row, err)) {
        struct overview_process process = {
            .upid = sql_index(row, 0),
            .pid = sqlite3_column_int64(row, 1),
            .name = text_of(overview, row, 2, err),
            .start_ts = amount_of(row, 3),
            .end_ts = amount_of(row, 4),
            .exit_reason = text_of(overview, row, 5, err),
            .exit_detail = text_of(overview, row, 6, err),
            .peak_rss = amount_of(row, 7),
            .has_cost = amount_of(row, 8).given,
            .cost = {sqlite3_column_int64(row, 8), sqlite3_column_int64(row, 9),
                     sqlite3_column_int64(row, 10), sqlite3_column_int64(row, 11)},
        };
        (void)vec_push(&overview->processes, process, err);
    }
    sqlite3_finalize(row);
    overview->other_processes =
        sql_number(db, err,
                   "SELECT count(*) FROM _process WHERE pid <> 0 AND end_ts IS NULL"
                   " AND upid NOT IN (SELECT upid FROM _dump)",
                   "");
}

static void load_metrics(struct overview *overview, sqlite3 *db, struct error *err)
{
    for (size_t i = 0; i < overview->catalog.sample_types.count; i++) {
        const struct sample_type *type = &overview->catalog.sample_types.at[i];
        int64_t total = sql_number(
            db, err, "SELECT total(weight) FROM stack_sample WHERE metric_id = ?", "I", type->id);
        struct overview_metric metric = {type->name, type->unit, total, type->has_times};
        (void)vec_push(&overview->metrics, metric, err);
    }
}

static void load_gaps(struct overview *overview, sqlite3 *db, struct error *err)
{
    /* Bounded, so that a gap's end can be worked out. */
    sqlite3_stmt *row = sql_query(db, err,
                                  "SELECT min(max(ts, 0), ?1), min(max(dur, 0), ?1), reason"
                                  " FROM gap ORDER BY ts",
                                  "I", INT64_MAX / 4);
    while (sql_next(row, err)) {
        struct overview_gap gap = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                   GAP_RESTART};
        while (gap.reason > GAP_LINK && strcmp(gap_reason_names[gap.reason], sql_text(row, 2)) != 0)
            gap.reason--;
        if (gap.reason == GAP_SUSPEND && gap.duration > 0)
            overview->suspended += MIN_OF(gap.duration, INT64_MAX - overview->suspended);
        (void)vec_push(&overview->gaps, gap, err);
    }
    sqlite3_finalize(row);
}

static void load_unnamed(struct overview *overview, sqlite3 *db, struct error *err)
{
    sqlite3_stmt *row = sql_query(
        db, err,
        "SELECT path, build_id, frames, live_bytes, allocated_bytes, samples FROM unnamed_library "
        "ORDER BY live_bytes DESC, allocated_bytes DESC, samples DESC, path",
        "");
    while (sql_next(row, err)) {
        struct overview_library library = {
            text_of(overview, row, 0, err), text_of(overview, row, 1, err),
            sqlite3_column_int64(row, 2),   sqlite3_column_int64(row, 3),
            sqlite3_column_int64(row, 4),   sqlite3_column_int64(row, 5),
        };
        (void)vec_push(&overview->unnamed, library, err);
    }
    sqlite3_finalize(row);
}

bool overview_load_problems(struct overview *overview, sqlite3 *db, struct error *err)
{
    *overview = (struct overview){.whole = true};
    sqlite3_stmt *row =
        sql_query(db, err,
                  "SELECT CASE severity WHEN 'loss' THEN 2 WHEN 'warning' THEN 1 ELSE 0 END,"
                  " upid, code, heap, cause, remedy FROM problem ORDER BY 1 DESC, id",
                  "");
    while (sql_next(row, err)) {
        struct overview_problem problem = {
            .severity = (enum overview_severity)sqlite3_column_int(row, 0),
            .upid = sql_index(row, 1),
            .code = text_of(overview, row, 2, err),
            .heap = text_of(overview, row, 3, err),
            .cause = text_of(overview, row, 4, err),
            .remedy = text_of(overview, row, 5, err),
        };
        overview->whole &= problem.severity != OVERVIEW_LOSS;
        (void)vec_push(&overview->problems, problem, err);
    }
    sqlite3_finalize(row);
    return !error_is_set(err);
}

bool overview_load(struct overview *overview, sqlite3 *db, struct error *err)
{
    if (!overview_load_problems(overview, db, err) || !catalog_load(&overview->catalog, db, err))
        return false;
    load_facts(overview, db, err);
    load_processes(overview, db, err);
    load_metrics(overview, db, err);
    load_gaps(overview, db, err);
    load_unnamed(overview, db, err);
    breakdown_load(&overview->breakdown, db, err);
    overview->java_dumps =
        sql_number(db, err, "SELECT count(*) FROM _dump WHERE kind = 'graph'", "");
    overview->java_dumps_with_objects =
        sql_number(db, err, "SELECT count(*) FROM _dump WHERE has_objects", "");
    return !error_is_set(err);
}

void overview_destroy(struct overview *overview)
{
    catalog_destroy(&overview->catalog);
    vec_free(&overview->processes);
    vec_free(&overview->metrics);
    breakdown_destroy(&overview->breakdown);
    vec_free(&overview->gaps);
    vec_free(&overview->unnamed);
    vec_free(&overview->problems);
    intern_destroy(&overview->texts);
}
