#include "check.h"

#include "analysis/instances/holders.h"
#include "base/fault.h"
#include "cli/input/database.h"
#include "ingest/ingest.h"
#include "report/budgets/verdict.h"

#include "analysis/budgets/growth.h"
#include "analysis/budgets/leaks.h"
#include "analysis/budgets/sizes.h"
#include <math.h>

enum { MAX_POINTS = 120 };

static void test_any_series_gets_a_sound_trend(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int growing = 0;
    for (int round = 0; round < 20000; round++) {
        double at[MAX_POINTS] = {0};
        int64_t live[MAX_POINTS] = {0}, freed[MAX_POINTS] = {0};
        size_t count = 1 + random_below(&seed, round % 2 ? 12 : MAX_POINTS);
        int64_t lean = (int64_t)random_below(&seed, 60);
        for (size_t i = 1; i < count; i++) {
            at[i] = at[i - 1] + (double)random_below(&seed, 3); /* dumps may share a time */
            live[i] = live[i - 1] + (int64_t)random_below(&seed, 100) - lean;
            freed[i] = freed[i - 1] + MAX_OF(0, live[i - 1] - live[i]);
        }
        struct trend trend = trend_judge(&(struct trend_series){count, at, live, freed, 1, 1, 50});
        assert_true(trend.from <= trend.to && trend.to < count);
        assert_true(trend.growth >= 0 && isfinite(trend.rate));
        if (trend.behaviour == BEHAVIOUR_GROWING) {
            assert_true(count >= TREND_MIN_POINTS && live[trend.to] > live[trend.from]);
            growing++;
        }
    }
    assert_in_range(growing, 1000, 19000);
}

static void test_a_class_goes_by_any_tail_of_its_name(void **state)
{
    (void)state;
    assert_true(class_matches("Inner", "a.Outer$Inner"));
    assert_true(class_matches("Outer$Inner", "a.Outer$Inner"));
    assert_true(class_matches("a.*ner", "a.Outer$Inner"));
    assert_true(class_matches("byte[]", "byte[]"));
    assert_false(class_matches("nner", "a.Outer$Inner"));
    assert_false(class_matches("Outer", "a.Outer$Inner"));
    assert_false(class_matches("*Outer*", "java.lang.Class<a.Outer>"));
}

static sqlite3 *open_recording(const char *trace, const char *name)
{
    struct error err = {0};
    struct names_report names = {0};
    struct ingest_options options = {trace, scratch_path(name), INGEST_OBJECTS_NONE};
    assert_ok(ingest(&options, &names, &err), &err);
    names_report_destroy(&names);
    sqlite3 *db = database_open(options.database, name, &err);
    assert_ok(db, &err);
    return db;
}

static bool write_verdict(sqlite3 *db, const struct check_query *query, struct buf *out,
                          struct error *err)
{
    static const struct drifts no_history;
    struct verdict verdict;
    if (verdict_reach(&verdict, db, query, err))
        verdict_write_text(out, &(struct check_report){"run", &verdict, &no_history});
    verdict_destroy(&verdict);
    return !error_is_set(err) && buf_check(out, err);
}

static void test_a_verdict_is_whole_or_fails_when_memory_runs_out(void **state)
{
    (void)state;
    static const struct budget_kind *const kinds[] = {&budget_no_leaks, &budget_max,
                                                      &budget_max_growth, &budget_max_instances,
                                                      &budget_max_stack};
    static const char *const texts[] = {"", "native=1MiB", "java=1KiB/s", "*Screen=1", "main=1MiB"};
    struct error err = {0};
    struct intern kept = {0};
    struct budget budgets[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_ok(budget_parse(&budgets[i], kinds[i], texts[i], NULL, &kept, &err), &err);
    sqlite3 *db = open_recording(TESTS_DIR "/data/app-leak.pftrace", "leak.db");
    struct check_query query = {.budgets = {budgets, COUNT_OF(budgets)}, .baseline.db = db};
    struct buf whole = {0};
    assert_ok(write_verdict(db, &query, &whole, &err), &err);

    /* Every step would take minutes, so the strides lengthen. */
    bool struck = true;
    for (long step = 1; struck; step += getenv("HEAPLAPSE_FULL") ? 1 + step / 200 : 1 + step / 4) {
        struct buf out = {0};
        error_clear(&err);
        fault_arm(FAULT_ALLOCATE, step);
        bool ok = write_verdict(db, &query, &out, &err);
        struck = !fault_is_armed(FAULT_ALLOCATE);
        fault_arm(FAULT_ALLOCATE, 0);
        if (ok)
            assert_string_equal(buf_text(&out), buf_text(&whole));
        else
            assert_int_equal(err.kind, ERROR_MEMORY);
        buf_destroy(&out);
    }
    buf_destroy(&whole);
    intern_destroy(&kept);
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_series_gets_a_sound_trend),
        cmocka_unit_test(test_a_class_goes_by_any_tail_of_its_name),
        cmocka_unit_test(test_a_verdict_is_whole_or_fails_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
