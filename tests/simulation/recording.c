/* Writes a scene's courses as the ingest would. Native ones go through heapprofd's sampling: each
 * byte allocated is sampled with a chance of one in the interval, and a sample stays until its
 * block is freed. Java dumps are exact, but the objects vary in size. */
#include "simulation.h"

#include "base/map.h"
#include "base/mem.h"

#include <math.h>
#include <stdio.h>

enum { SPREAD = 100, SMALL_LOADS = 20, SECONDS_PER_DUMP = 5 };

struct recorder {
    const struct scene *scene;
    uint64_t *seed;
    sqlite3 *db;
    struct error *err;
    sqlite3_stmt *insert_size;
    int64_t interval;
    int all_dumps; /* with those of the tail */
    uint32_t next_id, next_callsite, main;
};

int64_t promised_growth(bool is_java, int64_t sampling_interval)
{
    return is_java ? 32 * KIB : MAX_OF(128 * KIB, 64 * sampling_interval);
}

static double dump_time(const struct recorder *recorder, int dump)
{
    return (double)dump / (recorder->scene->dump_count - 1);
}

static uint32_t add_function(struct recorder *recorder, const char *name)
{
    sql_run(recorder->db, recorder->err,
            "INSERT INTO stack_function VALUES (?, 0, ?, 1, 'libapp.so', NULL, NULL)", "xt",
            recorder->next_id, name);
    return recorder->next_id++;
}

static uint32_t add_call(struct recorder *recorder, uint32_t caller, uint32_t function)
{
    sql_run(recorder->db, recorder->err, "INSERT INTO stack_profile_callsite VALUES (?, 0, ?, ?)",
            "xxx", recorder->next_callsite, caller, function);
    return recorder->next_callsite++;
}

static uint32_t add_named_call(struct recorder *recorder, uint32_t caller, const char *name, int n)
{
    char numbered[64];
    snprintf(numbered, sizeof numbered, n ? "%s%d" : "%s", name, n);
    return add_call(recorder, caller, add_function(recorder, numbered));
}

static void sample_course(struct recorder *recorder, uint32_t callsite, struct course course)
{
    /* One large block is not sampled, but counted as it is. */
    bool is_exact = course.shape == SHAPE_DOUBLING;
    double before = 0, step = dump_time(recorder, 1), interval = (double)recorder->interval;
    int64_t live = 0;
    for (int dump = 0; dump < recorder->scene->dump_count; dump++) {
        double now = course_size_at(&course, dump_time(recorder, dump), recorder->seed);
        bool is_filling = course.shape == SHAPE_CACHE && now < course.size;
        double stays = fmin(before, now) * (is_filling ? 1 : exp(-course.turnover * step));
        int64_t kept = before > 0 ? random_binomial(recorder->seed, live, stays / before) : 0;
        int64_t fresh = random_poisson(recorder->seed, (now - stays) / interval);
        int64_t brief =
            random_poisson(recorder->seed, course.churn * course.size * step / interval);
        int64_t added = fresh + brief, freed = live - kept + brief;
        if (is_exact && now != before)
            sql_rerun(recorder->insert_size, recorder->err, "ixIiIi", dump, callsite, (int64_t)now,
                      1, (int64_t)before, before > 0);
        else if (!is_exact && (added || freed))
            sql_rerun(recorder->insert_size, recorder->err, "ixIIII", dump, callsite,
                      added * recorder->interval, added, freed * recorder->interval, freed);
        live = kept + fresh;
        before = now;
    }
}

static void record_native(struct recorder *recorder, const char *name, struct course course)
{
    uint32_t main = recorder->main;
    if (course.shape == SHAPE_MANY_CALLERS || course.shape == SHAPE_MANY_CALLEES) {
        uint32_t shared = add_function(recorder, name), hub = add_call(recorder, main, shared);
        course.size /= SPREAD;
        for (int i = 1; i <= SPREAD; i++)
            sample_course(
                recorder,
                course.shape == SHAPE_MANY_CALLEES
                    ? add_named_call(recorder, hub, "handler", i)
                    : add_call(recorder, add_named_call(recorder, main, "user", i), shared),
                course);
    } else if (course.shape == SHAPE_HELPER) {
        uint32_t helper = add_function(recorder, "make_buffer");
        sample_course(recorder, add_call(recorder, add_named_call(recorder, main, name, 0), helper),
                      course);
        sample_course(recorder,
                      add_call(recorder, add_named_call(recorder, main, "tidy", 0), helper),
                      course_draw(recorder->seed, SHAPE_CACHE, 4 * course.size, 2));
    } else {
        sample_course(recorder, add_named_call(recorder, main, name, 0), course);
    }
}

static uint32_t add_path(struct recorder *recorder, uint32_t parent, const char *field,
                         const char *class)
{
    uint32_t id = recorder->next_id++;
    sql_run(recorder->db, recorder->err,
            "INSERT INTO _java_type VALUES (?, 1, ?, NULL, NULL, NULL)", "xt", id, class);
    sql_run(recorder->db, recorder->err, "INSERT INTO _java_field VALUES (?, ?, NULL, NULL)", "xt",
            id, field);
    sql_run(recorder->db, recorder->err, "INSERT INTO java_path_node VALUES (?, ?, 1, ?, ?, NULL)",
            "xxxx", id, parent, field ? id : NONE, id);
    return id;
}

/* A static list of objects, each with an array of bytes; or for a doubling array, that alone. */
static void record_java(struct recorder *recorder, const char *name, struct course course)
{
    bool is_array = course.shape == SHAPE_DOUBLING;
    uint32_t statics = add_path(recorder, NONE, NULL, "java.lang.Class<app.Main>");
    uint32_t item = NONE, holder = statics;
    if (!is_array)
        holder = item =
            add_path(recorder, add_path(recorder, statics, name, "java.lang.Object[]"), NULL, name);
    uint32_t bytes = add_path(recorder, holder, is_array ? name : "app.Item.bytes", "byte[]");

    double each = course.size / random_scale(recorder->seed, 8, 2000), drift = 0;
    double stays = exp(-course.turnover * dump_time(recorder, 1));
    double size = 0;
    int64_t count = 0;
    for (int dump = 0; dump < recorder->all_dumps; dump++) {
        if (dump < recorder->scene->dump_count) {
            size = course_size_at(&course, dump_time(recorder, dump), recorder->seed);
            count = is_array ? 1 : llround(size / each);
            drift = stays * drift + sqrt(1 - stays * stays) * random_between(recorder->seed, -1, 1);
            if (!is_array)
                size = fmax(0, each * ((double)count + drift * sqrt((double)count)));
        }
        if (count && !is_array)
            sql_rerun(recorder->insert_size, recorder->err, "ixII", dump, item, count, INT64_C(0));
        if (count)
            sql_rerun(recorder->insert_size, recorder->err, "ixII", dump, bytes, count,
                      (int64_t)size);
    }
}

static void record(struct recorder *recorder, const char *name, enum shape shape, double size)
{
    struct course course = course_draw(recorder->seed, shape, size, recorder->scene->dump_count);
    (recorder->scene->is_java ? record_java : record_native)(recorder, name, course);
}

/* What an idle app does on a phone: up to 3 KiB a second, of which it keeps a few objects. */
static double draw_idle_bytes(const struct recorder *recorder)
{
    bool is_still = recorder->scene->tail == TAIL_STILL;
    return is_still ? 0 : random_between(recorder->seed, 0, 3 * KIB * SECONDS_PER_DUMP);
}

static void record_native_background(struct recorder *recorder)
{
    uint32_t timer = add_named_call(recorder, recorder->main, "timer", 0);
    for (int dump = recorder->scene->dump_count; dump < recorder->all_dumps; dump++) {
        int64_t samples =
            random_poisson(recorder->seed, draw_idle_bytes(recorder) / (double)recorder->interval);
        int64_t bytes = samples * recorder->interval;
        sql_rerun(recorder->insert_size, recorder->err, "ixIIII", dump, timer, bytes, samples,
                  bytes, samples);
    }
    sql_script(recorder->db,
               "UPDATE _dump SET allocated_bytes = allocated, live_bytes = allocated - freed FROM ("
               " SELECT dump_id, sum(sum(allocated_bytes)) OVER so_far AS allocated,"
               "  sum(sum(freed_bytes)) OVER so_far AS freed"
               " FROM heap_stack_change GROUP BY dump_id WINDOW so_far AS (ORDER BY dump_id)) "
               "WHERE dump_id = id",
               recorder->err);
}

/* A busy app is dumped at any point between two collections. An idle one is collected once. */
static void record_java_background(struct recorder *recorder)
{
    uint32_t messages = add_path(recorder, NONE, NULL, "android.os.Message");
    double room = random_scale(recorder->seed, MIB, 32 * MIB), garbage = 0;
    int busy = recorder->scene->dump_count;
    int collected = busy + (int)random_between(recorder->seed, 0, 2 * (recorder->all_dumps - busy));
    for (int dump = 0; dump < recorder->all_dumps; dump++) {
        if (dump < busy)
            garbage = random_between(recorder->seed, 0, room);
        else if (dump == collected && recorder->scene->tail == TAIL_NEARLY_STILL)
            garbage = 0;
        else
            garbage += draw_idle_bytes(recorder);
        int64_t count = llround(draw_idle_bytes(recorder) / KIB);
        sql_rerun(recorder->insert_size, recorder->err, "ixII", dump, messages, count, 64 * count);
        sql_run(recorder->db, recorder->err,
                "UPDATE _dump SET (live_bytes, allocated_bytes) = (SELECT sum(self_bytes),"
                " sum(self_bytes) + ?2 FROM java_path_size WHERE dump_id = ?1) WHERE id = ?1",
                "iI", dump, (int64_t)garbage);
    }
    sql_script(
        recorder->db,
        "INSERT INTO _java_class(dump_id, type_id, live_count, live_bytes, live_native_bytes)"
        " SELECT dump_id, node_id, self_count, self_bytes, 0 FROM java_path_size",
        recorder->err);
}

bool scene_record(const struct scene *scene, uint64_t *seed, sqlite3 *db, struct error *err)
{
    static const int64_t intervals[] = {KIB, 4 * KIB, 4 * KIB, 32 * KIB};
    struct recorder recorder = {scene, seed, db, err};
    recorder.interval = intervals[(int)random_between(seed, 0, 4)];
    recorder.insert_size =
        sql_query(db, err,
                  scene->is_java ? "INSERT INTO java_path_size VALUES (?, ?, ?, ?, 0, 0)"
                                 : "INSERT INTO heap_stack_change VALUES (?, ?, ?, ?, ?, ?)",
                  "");
    recorder.all_dumps = scene->dump_count;
    if (scene->tail != TAIL_NONE)
        recorder.all_dumps += (int)(scene->dump_count * random_scale(seed, 0.3, 3));
    for (int dump = 0; dump < recorder.all_dumps; dump++)
        sql_run(db, err,
                "INSERT INTO _dump(id, upid, heap, kind, number, ts, whole, sampling_interval)"
                " VALUES (?1, 1, ?, ?, ?1 + 1, ?, 1, ?)",
                "ittII", dump, scene->is_java ? "java" : "native",
                scene->is_java ? "graph" : "stacks", SECONDS_PER_DUMP * SECOND * dump,
                recorder.interval);
    if (!scene->is_java)
        recorder.main = add_named_call(&recorder, NONE, "main", 0);

    char name[64];
    double least = (double)promised_growth(scene->is_java, recorder.interval);
    for (enum shape shape = LEAK_SHAPES; shape < ALL_SHAPES; shape++) {
        snprintf(name, sizeof name, "app.%s", shape_names[shape]);
        record(&recorder, name, shape, least * random_scale(seed, 0.5, 128));
    }
    for (int i = 0; i < SMALL_LOADS; i++) {
        snprintf(name, sizeof name, "app.small_load%d", i);
        record(&recorder, name, i % 2 ? SHAPE_EARLY_LOAD : SHAPE_LATE_LOAD,
               least * random_scale(seed, 0.001, 0.25));
    }
    if (scene->leak < LEAK_SHAPES)
        record(&recorder, LEAK_NAME, scene->leak,
               least * (scene->leak == SHAPE_SLOW ? 1 : random_scale(seed, 1, 64)));
    (scene->is_java ? record_java_background : record_native_background)(&recorder);
    sqlite3_finalize(recorder.insert_size);
    return !error_is_set(err);
}
