/* The changes are read first, with a callsite's id where their node will be. One pass up the
 * callsites then finds those that are used, and one pass down merges them by name. Callsites are
 * read by blocks, and names by frames, as they are needed: most belong to other processes. */
#include "analysis/history_stacks.h"

enum { BLOCK_SIZE = 128 }; /* in callsites */

struct callsite {
    uint32_t parent;
    union {
        uint32_t frame_id; /* until it is merged */
        uint32_t node;
    };
    int64_t weight; /* how much it counts when merged lines compete; 0 if it is not used */
};

/* One of the functions that a frame stands for, outermost first. */
struct inlined_call {
    uint32_t frame, site;
    bool is_last;
};

struct merger {
    struct history_builder *builder;
    VEC(struct callsite *) blocks; /* NULL until one is needed */
    int64_t callsite_count;
    sqlite3_stmt *callsites, *functions;
    VEC(struct inlined_call) calls;
    struct map first_calls; /* by frame id */
    i64_vec site_weights;   /* by node, as far as nodes have sites */
};

static struct callsite *callsite_at(const struct merger *merger, uint32_t id)
{
    return &merger->blocks.at[id / BLOCK_SIZE][id % BLOCK_SIZE];
}

/* Makes callsite_at() valid for an id. */
static bool read_callsite(struct merger *merger, uint32_t wanted, struct error *err)
{
    if (wanted >= merger->callsite_count)
        return database_damaged("a sample", err);
    struct callsite **block = &merger->blocks.at[wanted / BLOCK_SIZE];
    if (*block || !(*block = mem_new(BLOCK_SIZE, sizeof **block, err)))
        return *block != NULL;
    sqlite3_stmt *rows = merger->callsites;
    int64_t id = wanted - wanted % BLOCK_SIZE,
            end = MIN_OF(id + BLOCK_SIZE, merger->callsite_count);
    for (sql_rebind(rows, err, "I", id); id < end; id++) {
        if (!sql_next(rows, err) || sqlite3_column_int64(rows, 0) != id)
            return database_damaged("stack_profile_callsite", err);
        int64_t parent = sqlite3_column_int64(rows, 1);
        if (parent < -1 || parent >= id)
            return database_damaged("stack_profile_callsite", err);
        (*block)[id % BLOCK_SIZE] = (struct callsite){
            .parent = (uint32_t)parent, .frame_id = (uint32_t)sqlite3_column_int64(rows, 2)};
    }
    return true;
}

/* What is still live at the end counts for far more than what came and went. */
static bool weigh_callsites(struct merger *merger, struct error *err)
{
    const struct history *history = merger->builder->history;
    for (size_t i = 0; i < history->changes.count; i++) {
        const struct change *change = &history->changes.at[i];
        if (change->node == NONE)
            continue;
        if (!read_callsite(merger, change->node, err))
            return false;
        callsite_at(merger, change->node)->weight += change->size + change->allocated_size / 1024;
    }
    for (size_t i = 0; i < history->changes.count; i++) {
        uint32_t id = history->changes.at[i].node;
        if (id != NONE && callsite_at(merger, id)->weight < 1)
            callsite_at(merger, id)->weight = 1;
    }
    for (size_t block = merger->blocks.count; block-- > 0;) {
        for (size_t i = merger->blocks.at[block] ? BLOCK_SIZE : 0; i-- > 0;) {
            const struct callsite *callsite = &merger->blocks.at[block][i];
            if (callsite->weight == 0 || callsite->parent == NONE)
                continue;
            if (!read_callsite(merger, callsite->parent, err))
                return false;
            callsite_at(merger, callsite->parent)->weight += callsite->weight;
        }
    }
    return true;
}

/* The index of the frame's first call, or NONE. */
static uint32_t read_calls(struct merger *merger, uint32_t frame_id, struct error *err)
{
    uint32_t next = (uint32_t)merger->calls.count;
    uint32_t first = map_get_or_add(&merger->first_calls, frame_id, next, err);
    if (first != next)
        return first;

    struct frame_table *frames = merger->builder->history->frames;
    sqlite3_stmt *rows = merger->functions;
    for (sql_rebind(rows, err, "x", frame_id); sql_next(rows, err);) {
        const char *file = sql_text(rows, 2);
        uint32_t line = sql_index(rows, 3);
        struct inlined_call call = {
            .frame = frame_add_function(frames, sql_text(rows, 0), sql_text(rows, 1), err),
            .site = *file ? frame_add_site(frames, file, line == NONE ? 0 : line, err) : NONE};
        if (!vec_push(&merger->calls, call, err))
            break;
    }
    if (merger->calls.count == first)
        database_damaged("stack_profile_callsite", err);
    else
        vec_last(&merger->calls).is_last = true;
    return error_is_set(err) ? NONE : first;
}

static bool offer_site(struct merger *merger, uint32_t node, uint32_t site, int64_t weight,
                       struct error *err)
{
    i64_vec *weights = &merger->site_weights;
    if (node >= weights->count && !vec_resize(weights, (size_t)node + 1, err))
        return false;
    if (weight > weights->at[node]) {
        weights->at[node] = weight;
        merger->builder->history->nodes.at[node].site = site;
    }
    return true;
}

static bool merge_callsite(struct merger *merger, struct callsite *callsite, struct error *err)
{
    uint32_t first = read_calls(merger, callsite->frame_id, err);
    if (first == NONE)
        return false;
    uint32_t node = callsite->parent == NONE ? 0 : callsite_at(merger, callsite->parent)->node;
    for (const struct inlined_call *call = &merger->calls.at[first];; call++) {
        node = history_add_node(merger->builder, node, call->frame, err);
        if (node == NONE ||
            (call->site != NONE && !offer_site(merger, node, call->site, callsite->weight, err)))
            return false;
        if (call->is_last)
            break;
    }
    callsite->node = node;
    return true;
}

static uint32_t add_stackless_node(struct history_builder *builder, struct error *err)
{
    uint32_t frame = frame_add_label(builder->history->frames, "[no stack]", ORIGIN_SYSTEM, err);
    return history_add_node(builder, 0, frame, err);
}

/* Builds the tree, and moves each change from its callsite to its node. */
static bool merge(struct history_builder *builder, struct error *err)
{
    struct merger merger = {.builder = builder};
    merger.functions = sql_query(
        builder->db, err,
        "SELECT n.name, coalesce(nullif(m.name, ''), n.library),"
        " nullif(n.source_file, '?\?'), n.line_number " /* as llvm-symbolizer says "unknown" */
        "FROM stack_function n LEFT JOIN stack_profile_frame f ON f.id = n.frame_id"
        " LEFT JOIN stack_profile_mapping m ON m.id = f.mapping "
        "WHERE n.frame_id = ? ORDER BY n.position",
        "");
    merger.callsites = sql_query(builder->db, err,
                                 "SELECT id, ifnull(parent_id, -1), frame_id"
                                 " FROM stack_profile_callsite WHERE id >= ? ORDER BY id",
                                 "");
    merger.callsite_count =
        sql_number(builder->db, err,
                   "SELECT max(0, min(max(id) + 1, 0xffffffff)) FROM stack_profile_callsite", "");
    bool ok = vec_resize(&merger.blocks, (size_t)merger.callsite_count / BLOCK_SIZE + 1, err) &&
              weigh_callsites(&merger, err);
    for (size_t block = 0; block < merger.blocks.count; block++)
        for (size_t i = 0; ok && merger.blocks.at[block] && i < BLOCK_SIZE; i++)
            if (merger.blocks.at[block][i].weight > 0)
                ok = merge_callsite(&merger, &merger.blocks.at[block][i], err);

    for (size_t i = 0; ok && i < builder->history->changes.count; i++) {
        uint32_t *node = &builder->history->changes.at[i].node;
        *node =
            *node != NONE ? callsite_at(&merger, *node)->node : add_stackless_node(builder, err);
        ok = *node != NONE;
    }
    sqlite3_finalize(merger.functions);
    sqlite3_finalize(merger.callsites);
    for (size_t block = 0; block < merger.blocks.count; block++)
        free(merger.blocks.at[block]);
    vec_free(&merger.blocks);
    vec_free(&merger.calls);
    map_destroy(&merger.first_calls);
    vec_free(&merger.site_weights);
    return ok;
}

bool history_load_stacks(struct history_builder *builder, struct error *err)
{
    const struct heap *heap = builder->history->heap;
    sqlite3_stmt *rows =
        sql_query(builder->db, err,
                  "SELECT callsite_id, allocated_bytes, allocated_count, freed_bytes, freed_count "
                  "FROM heap_stack_change WHERE dump_id = ?",
                  "");
    for (size_t i = 0; i < heap->dumps.count; i++) {
        for (sql_rebind(rows, err, "I", heap->dumps.at[i].id); sql_next(rows, err);) {
            int64_t size = history_read_number(rows, 1), count = history_read_number(rows, 2);
            struct change change = {.node = sql_index(rows, 0),
                                    .size = size - history_read_number(rows, 3),
                                    .count = count - history_read_number(rows, 4),
                                    .allocated_size = MAX_OF(size, 0),
                                    .allocated_count = MAX_OF(count, 0)};
            history_add_change(builder, change, err);
        }
        history_end_dump(builder, err);
    }
    sqlite3_finalize(rows);
    return !error_is_set(err) && merge(builder, err);
}

static sqlite3_stmt *select_part(sqlite3 *db, const struct sample_type *type, struct error *err)
{
    return sql_query(
        db, err,
        "SELECT callsite_id, ?2 * total(weight) AS change, NULL, NULL FROM stack_sample"
        " WHERE metric_id = ?1 GROUP BY callsite_id HAVING change > 0",
        "Ii", type->id, type->sign);
}

bool history_load_samples(struct history_builder *builder, const struct history_query *query,
                          struct error *err)
{
    struct history *history = builder->history;
    history->process = query->process;
    history->thread = query->thread;
    sqlite3_stmt *rows =
        query->samples->sign
            ? select_part(builder->db, query->samples, err)
            : sql_query(
                  builder->db, err,
                  "SELECT callsite_id, weight, ts, utid FROM stack_sample WHERE metric_id = ?1"
                  " AND (?2 IS NULL OR utid IN (SELECT utid FROM thread t JOIN process p USING "
                  "(upid)"
                  "  WHERE ?2 IN (p.name, CAST(p.pid AS TEXT))))"
                  " AND (?3 IS NULL OR utid IN (SELECT utid FROM thread WHERE ?3 IN (name, "
                  "CAST(tid AS "
                  "TEXT)))) "
                  "ORDER BY ts",
                  "Itt", query->samples->id, query->process, query->thread);
    while (sql_next(rows, err)) {
        struct change change = {sql_index(rows, 0), history_read_number(rows, 1), .count = 1};
        if (!history_add_change(builder, change, err) ||
            !vec_push(&history->threads, sql_index(rows, 3), err) ||
            (query->samples->has_times &&
             !vec_push(&history->times, sqlite3_column_int64(rows, 2), err)))
            break;
    }
    sqlite3_finalize(rows);
    if (history->changes.count == 0 && (query->process || query->thread)) {
        error_set(err, ERROR_USAGE, "no sample was taken in the %s '%s'",
                  query->thread ? "thread" : "process",
                  query->thread ? query->thread : query->process);
        error_advise(err, "To list them: heaplapse query INPUT 'SELECT pid, process.name, tid, "
                          "thread.name FROM thread LEFT JOIN process USING (upid)'");
    }
    return !error_is_set(err) && merge(builder, err);
}
