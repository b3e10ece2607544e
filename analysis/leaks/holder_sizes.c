#include "analysis/leaks/holder_sizes.h"

struct size_row {
    int64_t node, count, bytes;
};

typedef VEC(struct size_row) row_vec;

struct node_state {
    bool has_changed;
    int64_t growth;
};

struct reader {
    struct census *census;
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

static bool add_delta(struct census *census, uint32_t place, uint32_t point, struct size_row change,
                      struct error *err)
{
    struct tally *tally = &census->tallies.at[place];
    struct census_delta delta = {point, tally->first_delta, change.count, change.bytes};
    tally->first_delta = (uint32_t)census->deltas.count;
    return vec_push(&census->deltas, delta, err);
}

static bool note_change(struct reader *reader, uint32_t point, struct size_row before,
                        struct size_row now, struct error *err)
{
    struct census *census = reader->census;
    struct places *places = &census->places;
    uint32_t node = places_find_node(places, now.node, err);
    struct tally empty = {.first_delta = NONE, .node = NONE};
    while (node != NONE && census->tallies.count < places->all.count)
        if (!vec_push(&census->tallies, empty, err))
            return false;
    if (node == NONE || !vec_resize(&census->class_growth, places->classes.count, err) ||
        !vec_resize(&reader->nodes, places->nodes.count, err))
        return false;

    /* Until its first change, a node was as it is in the dump before. */
    uint32_t place = places->nodes.at[node].place;
    if (!reader->nodes.at[node].has_changed && !add_delta(census, place, 0, before, err))
        return false;
    struct size_row change = {0, now.count - before.count, now.bytes - before.bytes};
    reader->nodes.at[node].has_changed = true;
    reader->nodes.at[node].growth += change.bytes;
    census->class_growth.at[places->nodes.at[node].type] += change.bytes;
    struct tally *tally = &census->tallies.at[place];
    tally->count_growth += change.count;
    tally->own_growth += change.bytes;
    tally->growth += change.bytes;
    tally->risen += MAX_OF(change.bytes, 0);
    return add_delta(census, place, point, change, err);
}

static bool note_changes(struct reader *reader, uint32_t point, struct error *err)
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

static void sum_up(struct reader *reader)
{
    struct census *census = reader->census;
    for (uint32_t node = 0; node < reader->nodes.count; node++) {
        struct tally *tally = &census->tallies.at[census->places.nodes.at[node].place];
        if (tally->node == NONE ||
            reader->nodes.at[node].growth > reader->nodes.at[tally->node].growth)
            tally->node = node;
    }
    for (size_t place = census->tallies.count; place-- > 1;) {
        struct tally *parent = &census->tallies.at[census->places.all.at[place].parent];
        parent->growth += census->tallies.at[place].growth;
        parent->risen += census->tallies.at[place].risen;
    }
}

bool census_take(struct census *census, sqlite3 *db, const struct window *window, struct error *err)
{
    *census = (struct census){.point_count = window->dumps.count};
    struct reader reader = {.census = census};
    sqlite3_stmt *select = sql_query(db, err,
                                     "SELECT node_id, self_count, self_bytes + native_bytes"
                                     " FROM java_path_size WHERE dump_id = ? ORDER BY node_id",
                                     "");
    bool ok = places_init(&census->places, db, err);
    for (uint32_t point = 0; ok && point < census->point_count; point++) {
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

void census_destroy(struct census *census)
{
    places_destroy(&census->places);
    vec_free(&census->deltas);
    vec_free(&census->tallies);
    vec_free(&census->class_growth);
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

static void add_deltas(const struct census *census, uint32_t place, bool counts, int64_t *changes)
{
    for (uint32_t i = census->tallies.at[place].first_delta; i != NONE;) {
        const struct census_delta *delta = &census->deltas.at[i];
        changes[delta->point] += counts ? delta->count : delta->bytes;
        i = delta->next;
    }
}

void census_add_count(const struct census *census, uint32_t place, int64_t *series)
{
    take_differences(series, census->point_count);
    add_deltas(census, place, true, series);
    take_sums(series, census->point_count);
}

void census_add_own_bytes(const struct census *census, uint32_t place, int64_t *series)
{
    take_differences(series, census->point_count);
    add_deltas(census, place, false, series);
    take_sums(series, census->point_count);
}

void census_add_bytes(const struct census *census, uint32_t place, int64_t *series)
{
    take_differences(series, census->point_count);
    for (uint32_t under = place; under != NONE;
         under = places_next(&census->places, place, under, true))
        add_deltas(census, under, false, series);
    take_sums(series, census->point_count);
}
