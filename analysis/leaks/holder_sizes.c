#include "analysis/leaks/holder_sizes.h"

struct size_row {
    int64_t node, count, bytes;
};

typedef VEC(struct size_row) row_vec;

struct node_state {
    bool has_changed;
    int64_t growth;
};

struct size_reader {
    struct holder_sizes *holders;
    row_vec before, now;          /* by node */
    VEC(struct node_state) nodes; /* by path node */
};

static bool read_dump(sqlite3_stmt *select, int64_t dump_id, row_vec *rows, struct error *err)
{
    rows->count = 0;
    sql_rebind(select, err, "I", dump_id);
    while (sql_next(select, err)) {
        struct size_row row = {sqlite3_column_int64(select, 0),
                               size_within_reason(sqlite3_column_int64(select, 1)),
                               size_within_reason(sqlite3_column_int64(select, 2))};
        if (!vec_push(rows, row, err))
            return false;
    }
    return !error_is_set(err);
}

static bool add_delta(struct holder_sizes *holders, uint32_t place, uint32_t point,
                      struct size_row change, struct error *err)
{
    struct place_total *total = &holders->totals.at[place];
    struct place_delta delta = {point, total->first_delta, change.count, change.bytes};
    total->first_delta = (uint32_t)holders->deltas.count;
    return vec_push(&holders->deltas, delta, err);
}

static bool note_change(struct size_reader *reader, uint32_t point, struct size_row before,
                        struct size_row now, struct error *err)
{
    struct holder_sizes *holders = reader->holders;
    struct places *places = &holders->places;
    uint32_t node = places_find_node(places, now.node, err);
    struct place_total empty = {.first_delta = NONE, .node = NONE};
    while (node != NONE && holders->totals.count < places->all.count)
        if (!vec_push(&holders->totals, empty, err))
            return false;
    if (node == NONE || !vec_resize(&holders->class_growth, places->classes.count, err) ||
        !vec_resize(&reader->nodes, places->nodes.count, err))
        return false;

    /* Until its first change, a node was as it is in the dump before. */
    uint32_t place = places->nodes.at[node].place;
    if (!reader->nodes.at[node].has_changed && !add_delta(holders, place, 0, before, err))
        return false;
    struct size_row change = {0, now.count - before.count, now.bytes - before.bytes};
    reader->nodes.at[node].has_changed = true;
    reader->nodes.at[node].growth += change.bytes;
    holders->class_growth.at[places->nodes.at[node].type] += change.bytes;
    struct place_total *total = &holders->totals.at[place];
    total->count_growth += change.count;
    total->own_growth += change.bytes;
    total->growth += change.bytes;
    total->risen += MAX_OF(change.bytes, 0);
    return add_delta(holders, place, point, change, err);
}

static bool note_changes(struct size_reader *reader, uint32_t point, struct error *err)
{
    const row_vec *a = &reader->before, *b = &reader->now;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool was = j == b->count || (i < a->count && a->at[i].node <= b->at[j].node);
        bool is = i == a->count || (j < b->count && b->at[j].node <= a->at[i].node);
        struct size_row nothing = {was ? a->at[i].node : b->at[j].node};
        struct size_row before = was ? a->at[i++] : nothing, now = is ? b->at[j++] : nothing;
        if ((before.count != now.count || before.bytes != now.bytes) &&
            !note_change(reader, point, before, now, err))
            return false;
    }
    return true;
}

static void sum_up(struct size_reader *reader)
{
    struct holder_sizes *holders = reader->holders;
    for (uint32_t node = 0; node < reader->nodes.count; node++) {
        struct place_total *total = &holders->totals.at[holders->places.nodes.at[node].place];
        if (total->node == NONE ||
            reader->nodes.at[node].growth > reader->nodes.at[total->node].growth)
            total->node = node;
    }
    for (size_t place = holders->totals.count; place-- > 1;) {
        struct place_total *parent = &holders->totals.at[holders->places.all.at[place].parent];
        parent->growth += holders->totals.at[place].growth;
        parent->risen += holders->totals.at[place].risen;
    }
}

bool holder_sizes_read(struct holder_sizes *holders, sqlite3 *db, const struct window *window,
                       struct error *err)
{
    *holders = (struct holder_sizes){.point_count = window->dumps.count};
    struct size_reader reader = {.holders = holders};
    sqlite3_stmt *select = sql_query(db, err,
                                     "SELECT node_id, self_count, self_bytes + native_bytes"
                                     " FROM java_path_size WHERE dump_id = ? ORDER BY node_id",
                                     "");
    bool ok = places_init(&holders->places, db, err);
    for (uint32_t point = 0; ok && point < holders->point_count; point++) {
        row_vec spare = reader.before;
        reader.before = reader.now;
        reader.now = spare;
        ok = read_dump(select, window_dump(window, point)->id, &reader.now, err) &&
             (point == 0 || note_changes(&reader, point, err));
    }
    if (ok)
        sum_up(&reader);
    sqlite3_finalize(select);
    vec_free(&reader.before);
    vec_free(&reader.now);
    vec_free(&reader.nodes);
    return ok;
}

void holder_sizes_destroy(struct holder_sizes *holders)
{
    places_destroy(&holders->places);
    vec_free(&holders->deltas);
    vec_free(&holders->totals);
    vec_free(&holders->class_growth);
}

/* Turns a series into the changes between its points, and back. */

static void take_differences(int64_t *series, size_t count)
{
    for (size_t i = count; i-- > 1;)
        series[i] -= series[i - 1];
}

static void take_sums(int64_t *series, size_t count)
{
    for (size_t i = 1; i < count; i++)
        series[i] += series[i - 1];
}

static void add_deltas(const struct holder_sizes *holders, uint32_t place, bool counts,
                       int64_t *changes)
{
    for (uint32_t i = holders->totals.at[place].first_delta; i != NONE;) {
        const struct place_delta *delta = &holders->deltas.at[i];
        changes[delta->point] += counts ? delta->count : delta->bytes;
        i = delta->next;
    }
}

void holder_add_count(const struct holder_sizes *holders, uint32_t place, int64_t *series)
{
    take_differences(series, holders->point_count);
    add_deltas(holders, place, true, series);
    take_sums(series, holders->point_count);
}

void holder_add_own_bytes(const struct holder_sizes *holders, uint32_t place, int64_t *series)
{
    take_differences(series, holders->point_count);
    add_deltas(holders, place, false, series);
    take_sums(series, holders->point_count);
}

void holder_add_bytes(const struct holder_sizes *holders, uint32_t place, int64_t *series)
{
    take_differences(series, holders->point_count);
    for (uint32_t under = place; under != NONE;
         under = places_next(&holders->places, place, under, true))
        add_deltas(holders, under, false, series);
    take_sums(series, holders->point_count);
}
