#include "analysis/budgets/runs.h"

#include "analysis/budgets/leaks.h"
#include "analysis/budgets/sizes.h"
#include <stdio.h>
#include <sys/stat.h>

extern const char asset_analysis_budgets_runs_sql[], asset_analysis_budgets_runs_2_sql[];

#define LASTING " lasting"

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
        char name[32];
        snprintf(name, sizeof name, "%s" LASTING, figure->name);
        if (figure->lasting.given)
            insert_figure(db, run,
                          &(struct result){"baseline", name, .unit = "bytes",
                                           .measured = (double)figure->lasting.value},
                          err);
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

/* Within a transaction. Close it whatever the result. */
static sqlite3 *open_history(const char *path, int flags, struct error *err)
{
    /* Without a folder, a name such as ":memory:" would mean something else to SQLite. */
    char *file = mem_format(err, "%s%s", *path == '/' ? "" : "./", path);
    sqlite3 *db = NULL;
    if (file && sqlite3_open_v2(file, &db, flags, NULL))
        sql_fail(db, err);
    free(file);
    if (!error_is_set(err))
        sqlite3_busy_timeout(db, WAIT_MILLISECONDS);
    sql_script(db, "PRAGMA trusted_schema = OFF", err);
    if (flags & SQLITE_OPEN_READWRITE && sql_script(db, "BEGIN IMMEDIATE", err))
        prepare_file(db, err);
    return db;
}

bool runs_add(const char *path, const char *label, const struct verdict *verdict,
              struct drifts *drifts, struct error *err)
{
    *drifts = (struct drifts){0};
    sqlite3 *db = open_history(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err);
    int64_t run = error_is_set(err) ? 0 : insert_run(db, label, verdict, err);
    for (size_t i = 0; verdict->is_whole && i < verdict->figures.count; i++)
        read_drift(db, run, &verdict->figures.at[i], drifts, err);
    sql_script(db, "COMMIT", err);
    sqlite3_close(db);
    return !error_is_set(err) || error_prefix(err, "cannot add to the history %s", path);
}

/* The run goes in only to be matched with the others, and is rolled back. */
bool runs_preview(const char *path, const struct verdict *verdict, struct drifts *drifts,
                  struct error *err)
{
    *drifts = (struct drifts){0};
    struct verdict whole = *verdict;
    whole.is_whole = true;
    sqlite3 *db = open_history(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err);
    int64_t run = error_is_set(err) ? 0 : insert_run(db, "", &whole, err);
    for (size_t i = 0; i < verdict->figures.count; i++) {
        struct figure figure = verdict->figures.at[i];
        char name[32];
        snprintf(name, sizeof name, "%s" LASTING, figure.name);
        if (!figure.lasting.given || !read_drift(db, run, &(struct figure){name}, drifts, err) ||
            vec_last(&drifts->all).sizes.count > 1)
            continue;
        vec_free(&vec_last(&drifts->all).sizes);
        drifts->all.count--;
        read_drift(db, run, &figure, drifts, err);
    }
    sqlite3_close(db);
    return !error_is_set(err) || error_prefix(err, "cannot read the history %s", path);
}

sqlite3 *runs_open(const char *path, struct error *err)
{
    struct stat status;
    struct error failure = {0};
    sqlite3 *db = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                      ? open_history(path, SQLITE_OPEN_READONLY, &failure)
                      : NULL;
    bool is_history =
        db && sql_number(db, &failure, "PRAGMA application_id", "") == RUNS_APPLICATION_ID;
    if (is_history && sql_number(db, err, "PRAGMA user_version", "") > RUNS_VERSION) {
        error_set(err, ERROR_INPUT, "a newer heaplapse wrote the history %s", path);
        error_advise(err, "Upgrade heaplapse.");
    }
    if (is_history && sql_limit_steps(db, err))
        return db;
    sqlite3_close(db);
    return NULL;
}

void drifts_destroy(struct drifts *drifts)
{
    for (size_t i = 0; i < drifts->all.count; i++)
        vec_free(&drifts->all.at[i].sizes);
    vec_free(&drifts->all);
    intern_destroy(&drifts->texts);
}
