#include "analysis/coverage/run.h"

#include "analysis/leaks/trend.h"
#include "analysis/selection.h"

/* Counters that go on for this long without a process show that it has gone. */
#define ABSENCE (3 * SECOND)

enum { UIDS_PER_USER = 100000, FIRST_ISOLATED_UID = 90000 };

/* Times come from a file, and sums of a few must not overflow. */
static int64_t bounded(int64_t time)
{
    return MIN_OF(MAX_OF(time, 0), INT64_MAX / 8);
}

static struct amount read_fact(sqlite3 *db, const char *name, struct error *err)
{
    int64_t value =
        sql_number(db, err, "SELECT coalesce(max(value), -1) FROM fact WHERE name = ?", "t", name);
    return (struct amount){value >= 0, bounded(value)};
}

/* A number of milliseconds in the config of one data source; 0 if it has none. */
static int64_t read_config(sqlite3 *db, const char *source, const char *field, struct error *err)
{
    int64_t milliseconds = sql_number(
        db, err,
        "WITH rest(t) AS (SELECT substr(str_value, instr(str_value, ?1)) || 'data_sources {'"
        "  FROM metadata WHERE name = 'trace_config_pbtxt' AND instr(str_value, ?1)),"
        " source(t) AS (SELECT substr(t, 1, instr(t, 'data_sources {')) FROM rest)"
        " SELECT CAST(substr(t, instr(t, ?2) + length(?2)) AS INTEGER) FROM source"
        " WHERE instr(t, ?2)",
        "tt", source, field);
    return MIN_OF(MAX_OF(milliseconds, 0), UINT32_MAX) * MILLISECOND;
}

static struct schedule read_schedule(sqlite3 *db, const char *fact, const char *source,
                                     const char *field, struct error *err)
{
    struct amount interval = read_fact(db, fact, err);
    if (!interval.given) {
        interval.value = read_config(db, source, field, err);
        interval.given = interval.value > 0;
    }
    return (struct schedule){interval, read_config(db, source, "dump_phase_ms: ", err)};
}

static void read_ending(struct run *run, sqlite3 *db, const struct overview *overview,
                        struct error *err)
{
    for (size_t i = 0; i < overview->problems.count; i++) {
        const struct overview_problem *problem = &overview->problems.at[i];
        if (strcmp(problem->code, "max_size") == 0 || strcmp(problem->code, "ended_early") == 0)
            run->early_end = problem;
        run->lacks_final_java_dump |= strcmp(problem->code, "no_final_dump") == 0;
    }
    const struct catalog *catalog = &overview->catalog;
    run->stop_ts = MIN_OF(amount_or(read_fact(db, "stop_ts", err), INT64_MAX), catalog->end_ts);
    if (run->early_end)
        run->asked_end_ts = catalog->start_ts + read_fact(db, "duration_ns", err).value;
}

size_t lifetime_java_dumps(const struct lifetime *lifetime)
{
    size_t count = 0;
    for (size_t i = 0; i < lifetime->heap_count; i++)
        for (size_t j = 0;
             lifetime->heaps[i].kind == HEAP_JAVA && j < lifetime->heaps[i].dumps.count; j++)
            count += lifetime->heaps[i].dumps.at[j].whole;
    return count;
}

bool lifetime_is_short(const struct lifetime *lifetime)
{
    return lifetime_java_dumps(lifetime) < TREND_MIN_POINTS;
}

struct score_range lifetime_scores(const struct lifetime *lifetime, sqlite3 *db, int64_t from_ts,
                                   int64_t to_ts, struct error *err)
{
    struct score_range range = {0};
    sqlite3_stmt *row =
        sql_query(db, err,
                  "SELECT count(*), min(value), max(value)"
                  " FROM _track t JOIN _counter ON track_id = t.id"
                  " WHERE upid = ? AND name = 'oom_score_adj' AND ts BETWEEN ? AND ?",
                  "xII", lifetime->upid, from_ts, to_ts);
    if (sql_next(row, err))
        range = (struct score_range){sqlite3_column_int64(row, 0) > 0, sqlite3_column_int64(row, 1),
                                     sqlite3_column_int64(row, 2)};
    sqlite3_finalize(row);
    return range;
}

/* A kill for low memory is routine only if the process was cached at the time. */
static bool is_expendable(const struct lifetime *life, sqlite3 *db, struct error *err)
{
    if (!life->is_secondary)
        return false;
    if (life->is_isolated || strcmp(life->exit_reason, "killed") == 0 ||
        strcmp(life->exit_reason, "unknown") == 0)
        return true;
    int64_t from_ts = strcmp(life->exit_reason, "low_memory") == 0 ? life->end_ts - MINUTE : 0;
    return lifetime_scores(life, db, from_ts, INT64_MAX, err).most >= CACHED_OOM_SCORE;
}

enum lifetime_column {
    UPID,
    PID,
    NAME,
    UID,
    BORN,
    EXIT,
    REASON,
    DETAIL,
    FIRST_DUMP,
    LAST_DUMP,
    FIRST_READING,
    LAST_READING,
    HAS_LEFT
};

/* Without dumps, the app is known only by its name. */
static const char select_lifetimes[] =
    "SELECT upid, pid, p.name, uid, start_ts, end_ts, exit_reason, exit_detail, d.first, d.last,"
    " (SELECT min(ts) FROM _counter WHERE track_id = t.id),"
    " (SELECT max(ts) FROM _counter WHERE track_id = t.id),"
    " upid IN (SELECT upid FROM problem WHERE code = 'process_exited')"
    " FROM _process p"
    " LEFT JOIN (SELECT upid, min(ts) AS first, max(ts) AS last FROM _dump GROUP BY 1) d USING "
    "(upid)"
    " LEFT JOIN (SELECT upid, id FROM _track WHERE name = 'mem.rss') t USING (upid)"
    " WHERE d.first IS NOT NULL OR end_ts IS NOT NULL"
    "  OR upid IN (SELECT upid FROM problem WHERE code = 'not_dumped')"
    "  OR (p.name = ? AND NOT EXISTS (SELECT 1 FROM _dump)) GROUP BY upid ORDER BY upid";

static int64_t time_or(sqlite3_stmt *row, enum lifetime_column column, int64_t otherwise)
{
    return sqlite3_column_type(row, (int)column) == SQLITE_NULL
               ? otherwise
               : bounded(sqlite3_column_int64(row, (int)column));
}

static void place_lifetime(struct lifetime *life, sqlite3_stmt *row, const struct run *run,
                           const struct overview *overview, int64_t counters_end_ts)
{
    const struct catalog *catalog = &overview->catalog;
    int64_t last_reading = time_or(row, LAST_READING, 0);
    /* Our recorder, which alone notes a serial, looks out for exits. */
    bool is_ours = *overview->device.serial;
    bool ran_on = is_ours && !sqlite3_column_int(row, HAS_LEFT) &&
                  !(last_reading && last_reading + ABSENCE < counters_end_ts);
    int64_t last_sign = MAX_OF(time_or(row, LAST_DUMP, 0), last_reading);
    life->runs_at_end = ran_on && !*life->exit_reason;
    life->end_ts = time_or(row, EXIT, ran_on ? INT64_MAX : last_sign);
    life->end_ts = MIN_OF(life->end_ts, MAX_OF(run->stop_ts, time_or(row, LAST_DUMP, 0)));
    /* The device may have forgotten an exit by the time that its recording is collected. */
    if (is_ours && !ran_on && !*life->exit_reason && life->end_ts + ABSENCE < run->stop_ts &&
        strcmp(life->name, overview->app) == 0)
        life->exit_reason = "unknown";
    int64_t born = time_or(row, BORN, time_or(row, FIRST_READING, life->end_ts));
    born = MIN_OF(born, time_or(row, FIRST_DUMP, born));
    life->start_ts = MIN_OF(MAX_OF(born, catalog->start_ts), life->end_ts);
}

static bool has_died(const struct lifetime *life, const struct overview *overview)
{
    /* Only Android tells why a process ended. Elsewhere, a program that ends is done. */
    if (strcmp(life->exit_reason, "unknown") == 0)
        return overview->device.android_sdk > 0;
    return *life->exit_reason && strcmp(life->exit_reason, "stopped") != 0 &&
           strcmp(life->exit_reason, "exited") != 0;
}

/* Both are in the order of upids. */
static void find_heaps(struct run *run, const struct catalog *catalog)
{
    for (size_t i = 0, at = 0; i < catalog->heaps.count; i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        while (at < run->lifetimes.count && run->lifetimes.at[at].upid < heap->upid)
            at++;
        if (at == run->lifetimes.count)
            return;
        struct lifetime *life = &run->lifetimes.at[at];
        if (life->upid == heap->upid && life->heap_count++ == 0)
            life->heaps = heap;
    }
}

static void read_lifetimes(struct run *run, sqlite3 *db, const struct overview *overview,
                           const char *process, struct error *err)
{
    int64_t counters_end_ts =
        sql_number(db, err, "SELECT ts FROM _counter ORDER BY id DESC LIMIT 1", "");
    sqlite3_stmt *row = sql_query(db, err, select_lifetimes, "t", overview->app);
    while (sql_next(row, err)) {
        struct lifetime life = {
            .upid = sql_index(row, UPID),
            .pid = sqlite3_column_int64(row, PID),
            .name = intern_keep(&run->texts, sql_text(row, NAME), err),
            .exit_reason = intern_keep(&run->texts, sql_text(row, REASON), err),
            .exit_detail = intern_keep(&run->texts, sql_text(row, DETAIL), err),
            .is_isolated = sqlite3_column_int64(row, UID) % UIDS_PER_USER >= FIRST_ISOLATED_UID,
        };
        if (!heap_matches(&(struct heap){.name = "", .process = life.name, .pid = life.pid},
                          &(struct heap_query){process}))
            continue;
        place_lifetime(&life, row, run, overview, counters_end_ts);
        life.is_secondary = !process && (life.is_isolated || strchr(life.name, ':')) &&
                            strcmp(life.name, overview->app) != 0;
        life.has_died = has_died(&life, overview);
        life.is_expendable = is_expendable(&life, db, err);
        (void)vec_push(&run->lifetimes, life, err);
    }
    sqlite3_finalize(row);
}

bool run_load(struct run *run, sqlite3 *db, const struct overview *overview, const char *process,
              struct error *err)
{
    static const char dumps[] = "dump_interval_ms: ";
    *run = (struct run){
        .native = read_schedule(db, "native_interval_ns", "heapprofd_config {", dumps, err),
        .java = read_schedule(db, "java_interval_ns", "java_hprof_config {", dumps, err),
        .counters = read_schedule(db, "counter_interval_ns", "process_stats_config {",
                                  "proc_stats_poll_ms: ", err),
        .breakdown = {read_fact(db, "meminfo_interval_ns", err)},
    };
    read_ending(run, db, overview, err);
    read_lifetimes(run, db, overview, process, err);
    find_heaps(run, &overview->catalog);
    return !error_is_set(err);
}

void run_destroy(struct run *run)
{
    vec_free(&run->lifetimes);
    intern_destroy(&run->texts);
}

static int compare_upid(const void *upid, const void *lifetime)
{
    return COMPARE(*(const uint32_t *)upid, ((const struct lifetime *)lifetime)->upid);
}

const struct lifetime *run_lifetime(const struct run *run, uint32_t upid)
{
    size_t count = run->lifetimes.count;
    return count ? bsearch(&upid, run->lifetimes.at, count, sizeof(struct lifetime), compare_upid)
                 : NULL;
}
