#include "analysis/budgets/runs.h"

#include "analysis/budgets/leaks.h"
#include "analysis/budgets/sizes.h"

extern const char asset_analysis_budgets_runs_sql[], asset_analysis_budgets_runs_2_sql[];

enum { DRIFT_RUNS = 30, WAIT_MILLISECONDS = 60000 };

static bool prepare_file(sqlite3 *db, struct error *err)
{
    int64_t id = sql_number(db, err, "PRAGMA application_id", "");
    int64_t version = sql_number(db, err, "PRAGMA user_version", "");
    if (id == 0 && sql_number(db, err, "SELECT count(*) FROM sqlite_master", "") == 0) {
        char *stamp = mem_format(err, "PRAGMA application_id = %d", RUNS_APPLICATION_ID);
        bool ok = stamp && sql_script(db, stamp, err) &&
                  sql_script(db, asset_analysis_budgets_runs_sql, err) &&
                  sql_script(db, asset_analysis_budgets_runs_2_sql, err);
        free(stamp);
        return ok;
    }
    if (id != RUNS_APPLICATION_ID) {
        error_set(err, ERROR_OUTPUT, "it is a database of another kind");
        return error_advise(err, "Give --history a file of its own; it is made if it is missing.");
    }
    if (version > RUNS_VERSION) {
        error_set(err, ERROR_OUTPUT, "a newer heaplapse wrote it");
        return error_advise(err, "Upgrade heaplapse, or start another history.");
    }
    return version == RUNS_VERSION || sql_script(db, asset_analysis_budgets_runs_2_sql, err);
}

/* See runs_2.sql. */
static int definition_of(const struct result *result)
{
    return 1 + (result->has_native || strcmp(result->kind, "baseline") == 0 ||
                result->kind == budget_max_instances.name || result->kind == budget_no_leaks.name);
}

static void insert_figure(sqlite3 *db, int64_t run, const struct result *result, struct error *err)
{
    sql_run(db, err, "INSERT OR REPLACE INTO figure VALUES (?, ?, ?, ?, ?, CASE WHEN ? THEN ? END)",
            "Itdtiid", run, result->name, result->measured, result->unit, definition_of(result),
            (int)result->has_native, result->native);
}

static int64_t insert_run(sqlite3 *db, const char *label, const struct verdict *verdict,
                          struct error *err)
{
    const struct overview *overview = &verdict->overview;
    const char *app = overview->app;
    int64_t interval = 0;
    for (size_t i = 0; i < overview->catalog.heaps.count; i++) {
        interval = MAX_OF(interval, overview->catalog.heaps.at[i].sampling_interval);
        app = *app ? app : overview->catalog.heaps.at[i].process;
    }
    sql_run(db, err,
            "INSERT INTO run VALUES"
            " (NULL, ?, strftime('%Y-%m-%dT%H:%M:%SZ', 'now'), ?, ?, ?, ?, ?, ?, ?)",
            "ttittItI", label, outcome_name(verdict->outcome), (int)verdict->is_whole, app,
            overview->device.model, overview->device.android_sdk, overview->device.abi, interval);
    int64_t run = sqlite3_last_insert_rowid(db);

    for (size_t i = 0; i < verdict->figures.count; i++) {
        const struct figure *figure = &verdict->figures.at[i];
        struct result peak = {"peak",
                              figure->name,
                              .unit = "bytes",
                              .measured = (double)figure->bytes,
                              .has_native = strcmp(figure->name, "java") == 0,
                              .native = (double)figure->native};
        insert_figure(db, run, &peak, err);
    }
    for (size_t i = 0; i < verdict->results.count; i++)
        if (verdict->results.at[i].unit)
            insert_figure(db, run, &verdict->results.at[i], err);
    return run;
}

static bool read_drift(sqlite3 *db, int64_t run, const struct figure *figure, struct drifts *drifts,
                       struct error *err)
{
    const char *name = intern_keep(&drifts->texts, figure->name, err);
    if (!vec_push(&drifts->all, ((struct drift){name, "", .native = figure->native}), err))
        return false;
    struct drift *drift = &vec_last(&drifts->all);
    sqlite3_stmt *rows =
        sql_query(db, err,
                  "SELECT * FROM (SELECT r.id, r.label, f.value FROM run this"
                  "  JOIN run r USING (app, android_sdk, abi, sampling_interval)"
                  "  JOIN figure own ON own.run_id = this.id AND own.name = ?"
                  "  JOIN figure f ON f.run_id = r.id AND f.name = own.name"
                  "   AND f.definition = own.definition"
                  "  WHERE this.id = ? AND r.whole ORDER BY r.id DESC LIMIT ?) ORDER BY id",
                  "tIi", name, run, DRIFT_RUNS);
    while (sql_next(rows, err)) {
        if (drift->sizes.count == 0)
            drift->first_label = intern_keep(&drifts->texts, sql_text(rows, 1), err);
        if (!vec_push(&drift->sizes, size_within_reason(sqlite3_column_int64(rows, 2)), err))
            break;
    }
    sqlite3_finalize(rows);
    return !error_is_set(err);
}

bool runs_add(const char *path, const char *label, const struct verdict *verdict,
              struct drifts *drifts, struct error *err)
{
    *drifts = (struct drifts){0};
    /* Without a folder, a name such as ":memory:" would mean something else to SQLite. */
    char *file = mem_format(err, "%s%s", *path == '/' ? "" : "./", path);
    sqlite3 *db = NULL;
    if (file && sqlite3_open_v2(file, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL))
        sql_fail(db, err);
    if (!error_is_set(err))
        sqlite3_busy_timeout(db, WAIT_MILLISECONDS);

    if (sql_script(db, "PRAGMA trusted_schema = OFF; BEGIN IMMEDIATE", err) &&
        prepare_file(db, err)) {
        int64_t run = insert_run(db, label, verdict, err);
        for (size_t i = 0; verdict->is_whole && i < verdict->figures.count; i++)
            read_drift(db, run, &verdict->figures.at[i], drifts, err);
        sql_script(db, "COMMIT", err);
    }
    sqlite3_close(db);
    free(file);
    return !error_is_set(err) || error_prefix(err, "cannot add to the history %s", path);
}

void drifts_destroy(struct drifts *drifts)
{
    for (size_t i = 0; i < drifts->all.count; i++)
        vec_free(&drifts->all.at[i].sizes);
    vec_free(&drifts->all);
    intern_destroy(&drifts->texts);
}
