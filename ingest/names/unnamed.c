/* Fills unnamed_library. Each stack gets a bit for each library that has an unnamed frame in it,
 * from its parent's bits and its own frame. So it takes one pass over the callsites and one over
 * the sizes for every 64 libraries. */
#include "ingest/names/unnamed.h"

#include "base/units.h"

enum { BITS = 64, MOST_LISTED = 3 };
enum unnamed_measure { LIVE, ALLOCATED, SAMPLES, MEASURE_COUNT };

struct totals {
    uint64_t of[MEASURE_COUNT]; /* unsigned, so that absurd sizes wrap */
};

struct unnamed {
    struct naming *naming;
    struct map by_frame; /* to a row of unnamed_library, counting from 0 */
    uint32_t count;
    uint32_t first; /* the row that has the lowest bit in this pass */
    u64_vec stack_bits;
};

static bool list_libraries(struct unnamed *unnamed)
{
    struct naming *naming = unnamed->naming;
    struct error *err = naming->err;
    sqlite3_stmt *rows =
        sql_query(naming->db, err,
                  "SELECT m.name, coalesce(m.build_id, ''), u.library, count(*), "
                  "group_concat(f.id, ' ') FROM stack_function u "
                  "JOIN stack_profile_frame f ON f.id = u.frame_id JOIN stack_profile_mapping m ON "
                  "m.id = f.mapping "
                  "WHERE NOT u.named AND u.position = 0 AND u.library != '' GROUP BY 1, 2",
                  "");
    for (; sql_next(rows, err); unnamed->count++) {
        sql_run(naming->db, err,
                "INSERT INTO unnamed_library(rowid, path, build_id, library, frames, live_bytes, "
                "allocated_bytes, samples) "
                "VALUES (?, ?, ?, ?, ?, 0, 0, 0)",
                "xbbbx", unnamed->count, sql_bytes(rows, 0), sql_bytes(rows, 1), sql_bytes(rows, 2),
                sql_index(rows, 3));
        for (struct bytes frames = sql_bytes(rows, 4); frames.size;)
            map_set(&unnamed->by_frame,
                    strtoull((const char *)bytes_cut(&frames, ' ').data, NULL, 10), unnamed->count,
                    err);
    }
    sqlite3_finalize(rows);
    return !error_is_set(err);
}

static uint64_t bits_of(const struct unnamed *unnamed, uint32_t callsite)
{
    return callsite < unnamed->stack_bits.count ? unnamed->stack_bits.at[callsite] : 0;
}

static void mark_stacks(struct unnamed *unnamed, const u64_vec *callsites)
{
    for (size_t id = 0; id < callsites->count; id++) {
        uint32_t parent = (uint32_t)(callsites->at[id] >> 32), frame = (uint32_t)callsites->at[id];
        uint32_t library = map_get(&unnamed->by_frame, frame);
        uint64_t bits = bits_of(unnamed, parent);
        if (library != NONE && library - unnamed->first < BITS)
            bits |= UINT64_C(1) << (library - unnamed->first);
        unnamed->stack_bits.at[id] = bits;
    }
}

static void add_up(const struct unnamed *unnamed, struct totals totals[BITS])
{
    struct error *err = unnamed->naming->err;
    sqlite3_stmt *rows = sql_query(
        unnamed->naming->db, err,
        "SELECT callsite_id, (c.allocated_bytes - freed_bytes) * (kind != 'allocations'), "
        "c.allocated_bytes, 0 "
        "FROM _dump d CROSS JOIN heap_stack_change c ON c.dump_id = d.id WHERE d.number <= "
        "(SELECT max(number) FROM _dump w WHERE w.whole AND w.upid = d.upid AND w.heap = d.heap) "
        "UNION ALL "
        "SELECT callsite_id, 0, 0, weight FROM stack_sample WHERE metric_id = (SELECT min(id) FROM "
        "sample_metric)",
        "");
    while (sql_next(rows, err)) {
        uint64_t bits = bits_of(unnamed, sql_index(rows, 0));
        for (int measure = 0; bits && measure < MEASURE_COUNT; measure++) {
            uint64_t value = (uint64_t)sqlite3_column_int64(rows, 1 + measure);
            for (uint64_t rest = bits; rest; rest &= rest - 1)
                totals[__builtin_ctzll(rest)].of[measure] += value;
        }
    }
    sqlite3_finalize(rows);
}

/* The system's libraries are partly unnamed in every trace, and few users could name them. */
static bool report(struct naming *naming, bool symbols_were_given)
{
    sqlite3_stmt *rows =
        sql_query(naming->db, naming->err,
                  "SELECT library, live_bytes, allocated_bytes, samples FROM unnamed_library "
                  "WHERE (? OR path GLOB '/data/*') AND build_id != '' AND (allocated_bytes > 0 OR "
                  "samples > 0) "
                  "ORDER BY live_bytes DESC, allocated_bytes DESC, samples DESC, library",
                  "i", symbols_were_given);
    struct buf list = {0};
    int count = 0;
    while (sql_next(rows, naming->err)) {
        if (++count > MOST_LISTED)
            continue;
        int64_t live = sqlite3_column_int64(rows, 1), allocated = sqlite3_column_int64(rows, 2);
        int64_t samples = sqlite3_column_int64(rows, 3);
        buf_printf(&list, "%s%s ", count > 1 ? ", " : "", sql_text(rows, 0));
        if (allocated > 0)
            buf_printf(&list, "(%s %s)", size_label(live > 0 ? live : allocated).text,
                       live > 0 ? "live" : "allocated");
        else
            buf_printf(&list, "(%s sample%s)", count_label(samples).text, plural(samples));
    }
    sqlite3_finalize(rows);
    if (count > MOST_LISTED)
        buf_printf(&list, " and %d more", count - MOST_LISTED);
    if (count && buf_check(&list, naming->err))
        naming_tell(naming, "note", "libraries_unnamed",
                    "Give --symbols a folder with their unstripped copies.",
                    "some functions have no name in %.*s", (int)list.size, list.data);
    buf_destroy(&list);
    return !error_is_set(naming->err);
}

bool unnamed_fill(struct naming *naming, const u64_vec *callsites, bool symbols_were_given)
{
    struct unnamed unnamed = {naming};
    bool ok =
        list_libraries(&unnamed) && vec_resize(&unnamed.stack_bits, callsites->count, naming->err);
    for (uint32_t first = 0; ok && first < unnamed.count; first += BITS) {
        struct totals totals[BITS] = {0};
        unnamed.first = first;
        mark_stacks(&unnamed, callsites);
        add_up(&unnamed, totals);
        for (uint32_t i = 0; i < BITS && first + i < unnamed.count; i++)
            sql_run(naming->db, naming->err,
                    "UPDATE unnamed_library SET live_bytes = ?, allocated_bytes = ?, samples = ? "
                    "WHERE rowid = ?",
                    "IIIx", (int64_t)totals[i].of[LIVE], (int64_t)totals[i].of[ALLOCATED],
                    (int64_t)totals[i].of[SAMPLES], first + i);
        ok = cancel_check(naming->cancel, naming->err) && !error_is_set(naming->err);
    }
    map_destroy(&unnamed.by_frame);
    vec_free(&unnamed.stack_bits);
    return ok && report(naming, symbols_were_given);
}
