/* usage: simulate_leaks SEED LEAKY CLEAN DUMPS...
 *
 * For each heap, tail and number of dumps, it searches LEAKY simulated recordings for each shape of
 * leak, and CLEAN with no leak, and prints a line of JSON for each shape. A leak is found if
 * exactly one suspect has its name. Any other suspect is a false alarm. */
#include "simulation.h"

#include "analysis/leaks/findings.h"
#include "base/json.h"

#include <stdio.h>

extern const char asset_ingest_schema_recording_sql[], asset_ingest_schema_stacks_sql[],
    asset_ingest_schema_java_sql[], asset_ingest_schema_system_sql[];

struct score {
    int found, false_alarms;
    json_t *blamed; /* how often each name was a false alarm */
};

static void score_findings(struct score *score, const struct findings *findings)
{
    size_t right = 0;
    for (size_t i = 0; i < findings->suspects.count; i++) {
        const char *name = findings->suspects.at[i].name;
        json_int_t before = json_integer_value(json_object_get(score->blamed, name));
        if (strcmp(name, LEAK_NAME) == 0)
            right++;
        else
            json_object_set_new(score->blamed, name, json_integer(before + 1));
    }
    score->found += right == 1;
    score->false_alarms += findings->suspects.count > right;
}

static bool try_scene(const struct scene *scene, uint64_t *seed, sqlite3 *db, struct score *score,
                      struct error *err)
{
    struct catalog catalog = {0};
    struct findings findings = {0};
    bool ok =
        sql_script(db, "BEGIN", err) && scene_record(scene, seed, db, err) &&
        catalog_load(&catalog, db, err) &&
        findings_search(&findings, db, &catalog, &(struct leak_query){.heaps_alone = true}, err) &&
        sql_script(db, "ROLLBACK", err);
    score_findings(score, &findings);
    findings_destroy(&findings);
    catalog_destroy(&catalog);
    return ok;
}

static void score_scene(const struct scene *scene, uint64_t seed, int recordings, sqlite3 *db,
                        struct error *err)
{
    struct score score = {.blamed = json_object()};
    seed = hash_mix(seed << 32 | (uint64_t)scene->tail << 24 | (uint64_t)scene->dump_count << 8 |
                    scene->leak << 1 | scene->is_java);
    for (int i = 0; i < recordings && try_scene(scene, &seed, db, &score, err); i++)
        continue;
    struct buf line = {0};
    json_add_line(&line,
                  json_pack("{ss ss si ss si si si so}", "heap", scene->is_java ? "java" : "native",
                            "tail", tail_names[scene->tail], "dumps", scene->dump_count, "leak",
                            scene->leak < LEAK_SHAPES ? shape_names[scene->leak] : "none",
                            "recordings", recordings, "found", score.found, "false_alarms",
                            score.false_alarms, "blamed", score.blamed));
    fputs(buf_text(&line), stdout);
    buf_destroy(&line);
}

static bool fits_heap(enum shape leak, bool is_java)
{
    return !is_java || leak < SHAPE_AMID_CHURN || leak == LEAK_SHAPES;
}

int main(int argc, char **argv)
{
    struct error err = {0};
    int64_t seed = 0, leaky = 0, clean = 0, dumps = 0;
    sqlite3 *db = NULL;
    if (argc < 5 || !integer_parse(argv[1], &seed, &err) || !integer_parse(argv[2], &leaky, &err) ||
        !integer_parse(argv[3], &clean, &err) || sqlite3_open(":memory:", &db))
        error_set(&err, ERROR_USAGE, "usage: simulate_leaks SEED LEAKY CLEAN DUMPS...");
    sql_script(db, asset_ingest_schema_recording_sql, &err);
    sql_script(db, asset_ingest_schema_stacks_sql, &err);
    sql_script(db, asset_ingest_schema_java_sql, &err);
    sql_script(db, asset_ingest_schema_system_sql, &err);

    for (int i = 4; i < argc && !error_is_set(&err) && integer_parse(argv[i], &dumps, &err); i++)
        for (int is_java = 0; is_java <= 1; is_java++)
            for (enum shape leak = 0; leak <= LEAK_SHAPES; leak++)
                for (enum tail tail = 0; tail < ALL_TAILS && fits_heap(leak, is_java); tail++)
                    score_scene(&(struct scene){is_java, (int)dumps, leak, tail}, (uint64_t)seed,
                                (int)(leak < LEAK_SHAPES ? leaky : clean), db, &err);
    sqlite3_close(db);
    if (error_is_set(&err))
        fprintf(stderr, "%s\n", err.cause);
    return error_is_set(&err);
}
