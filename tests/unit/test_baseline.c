/* How often --baseline is wrong, on seeded pairs of runs whose dumps fall at different times. */
#include "check.h"

#include "analysis/budgets/verdict.h"

#include <math.h>

extern const char asset_ingest_schema_recording_sql[], asset_ingest_schema_stacks_sql[],
    asset_ingest_schema_java_sql[], asset_ingest_schema_system_sql[],
    asset_ingest_schema_perfetto_sql[], asset_ingest_schema_names_sql[],
    asset_ingest_schema_owners_sql[];

enum { PAIRS = 500 };

/* What a build does in every run. Sizes are shares of `size`, and times are in seconds. */
struct build {
    bool is_java;
    int sampling_interval;
    double size, duration;
    double start_up;                  /* it takes this long to reach its size */
    double growth;                    /* over the run */
    double spike, spike_time, period; /* a spike comes once in each period */
};

static double between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (double)random_below(seed, 1000000) / 1e6;
}

/* Nearly normal, with a deviation of 1. */
static double deviation(uint64_t *seed)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += between(seed, 0, 1);
    return sum - 6;
}

static struct build build_draw(uint64_t *seed)
{
    double duration = 60 * pow(10, between(seed, 0, 1));
    struct build build = {.is_java = random_below(seed, 2), .duration = duration};
    build.sampling_interval = build.is_java ? 0 : random_below(seed, 2) ? 4096 : 32768;
    build.size = pow(10, between(seed, 0, 1)) *
                 (build.is_java ? 20 * MIB : 5000.0 * build.sampling_interval);
    build.start_up = between(seed, 1, 12);
    build.growth = random_below(seed, 2) ? between(seed, 0, 0.5) : 0;
    build.spike = between(seed, 0.2, 2);
    build.period = duration / between(seed, 1, 3);
    build.spike_time = build.period * between(seed, 0.02, 0.15);
    return build;
}

/* A native heap has its sampling error, most of which stays through a run, and a Java heap objects
 * that come and go. */
static void record(sqlite3 *db, const struct build *build, double factor, uint64_t *seed,
                   struct error *err)
{
    double interval = between(seed, 5, 12), start = between(seed, 0, interval);
    double phase = between(seed, 0, build->period);
    double luck = deviation(seed);
    sql_script(db, "DELETE FROM _dump", err);
    for (int number = 1; start + (number - 2) * interval < build->duration; number++) {
        double time = fmin(start + (number - 1) * interval, build->duration);
        double share = fmin(time / build->start_up, 1) + build->growth * time / build->duration;
        bool is_in_spike = fmod(time + phase, build->period) < build->spike_time;
        double size = build->size * (factor * share + (is_in_spike ? build->spike : 0));
        size += build->is_java
                    ? deviation(seed) * size / 100
                    : (0.8 * luck + 0.6 * deviation(seed)) * sqrt(build->sampling_interval * size);
        sql_run(db, err,
                "INSERT INTO _dump(upid, heap, kind, number, ts, whole, live_bytes,"
                " sampling_interval, from_startup) VALUES (1, ?, ?, ?, ?, 1, ?, ?, 1)",
                "ttiIIi", build->is_java ? "java" : "native", build->is_java ? "graph" : "stacks",
                number, (int64_t)llround(time * SECOND), (int64_t)llround(size),
                build->sampling_interval);
    }
}

static sqlite3 *open_empty(struct error *err)
{
    const char *const scripts[] = {
        asset_ingest_schema_recording_sql, asset_ingest_schema_stacks_sql,
        asset_ingest_schema_java_sql,      asset_ingest_schema_system_sql,
        asset_ingest_schema_perfetto_sql,  asset_ingest_schema_names_sql,
        asset_ingest_schema_owners_sql};
    sqlite3 *db;
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_ok(sql_script(db, scripts[i], err), err);
    return db;
}

static int count_failures(double factor)
{
    struct error err = {0};
    sqlite3 *db = open_empty(&err), *base = open_empty(&err);
    struct check_query query = {.baseline = {base, 0.05, 256 * KIB}};
    uint64_t seed = 1;
    int failures = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        struct build build = build_draw(&seed);
        record(base, &build, 1, &seed, &err);
        record(db, &build, factor, &seed, &err);
        struct verdict verdict;
        assert_ok(verdict_reach(&verdict, db, &query, &err), &err);
        const struct result *result = &vec_last(&verdict.results);
        assert_string_equal(result->kind, "baseline");
        assert_non_null(result->unit);
        failures += result->outcome == OUTCOME_FAIL;
        verdict_destroy(&verdict);
    }
    print_message("%d of %d pairs fail at %g times the size\n", failures, PAIRS, factor);
    sqlite3_close(db);
    sqlite3_close(base);
    return failures;
}

static void a_build_fails_against_itself_in_at_most_1_percent(void **state)
{
    (void)state;
    assert_in_range(count_failures(1), 0, PAIRS / 100);
}

static void a_lasting_tenth_more_fails_in_at_least_95_percent(void **state)
{
    (void)state;
    assert_in_range(count_failures(1.1), PAIRS * 95 / 100, PAIRS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_fails_against_itself_in_at_most_1_percent),
        cmocka_unit_test(a_lasting_tenth_more_fails_in_at_least_95_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
