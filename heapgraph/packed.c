#include "heapgraph/packed.h"

#include "heapgraph/index.h"
#include "heapgraph/measure.h"

enum range { ANY, COUNT, CLASS, OBJECT, REFERENCE, ROOT_TYPE, HEAP_TYPE };

static const struct {
    enum range range;
    bool may_be_none;
    enum block_coding coding;
} forms[HEAPGRAPH_COLUMNS] = {
    [COLUMN_CLASS] = {CLASS, true},
    [COLUMN_ROOT_TYPE] = {ROOT_TYPE},
    [COLUMN_HEAP_TYPE] = {HEAP_TYPE},
    [COLUMN_FIRST_REFERENCE] = {REFERENCE, true, BLOCK_DIFFERENCES},
    [COLUMN_REFERENCE_COUNT] = {COUNT},
    [COLUMN_DISTANCE] = {OBJECT, true},
    [COLUMN_HOLDER] = {OBJECT, true, BLOCK_DIFFERENCES},
    [COLUMN_HOLDER_FIELD] = {COUNT, true},
    [COLUMN_DOMINATOR] = {OBJECT, true, BLOCK_DIFFERENCES},
    [COLUMN_DOMINATED_COUNT] = {COUNT},
    [COLUMN_DEPTH] = {COUNT},
    [COLUMN_OWNER] = {OBJECT, false, BLOCK_DIFFERENCES},
    [COLUMN_TARGET] = {OBJECT, true, BLOCK_MENTIONS},
    [COLUMN_FIELD] = {COUNT, true},
};

uint32_t heapgraph_column_length(const struct heapgraph_packed *packed,
                                 enum heapgraph_column column)
{
    return column >= COLUMN_OWNER ? packed->reference_count : packed->object_count;
}

int64_t heapgraph_column_limit(const struct heapgraph_packed *packed, enum heapgraph_column column)
{
    const int64_t limits[] = {
        [ANY] = INT64_MAX,
        [COUNT] = NONE,
        [CLASS] = packed->class_count,
        [OBJECT] = packed->object_count,
        [REFERENCE] = packed->reference_count,
        [ROOT_TYPE] = NOT_A_ROOT + 1,
        [HEAP_TYPE] = HEAP_TYPES,
    };
    return limits[forms[column].range];
}

enum block_coding heapgraph_column_coding(enum heapgraph_column column)
{
    return forms[column].coding;
}

static int64_t block_id(const struct heapgraph_packed *packed, enum heapgraph_column column,
                        uint32_t place)
{
    return heapgraph_block_id(packed->ids.dump, column, place / BLOCK_LENGTH);
}

bool heapgraph_blocks_end(struct heapgraph_blocks *blocks, unsigned column, uint32_t number,
                          struct error *err)
{
    struct block_end end = {heapgraph_block_id(blocks->packed.ids.dump, column, number),
                            blocks->data.size};
    return vec_push(&blocks->ends, end, err);
}

/* The member of a graph that holds a column of plain indexes, or NULL. */
static uint32_t **indexes_of(struct heapgraph *graph, enum heapgraph_column column)
{
    uint32_t **const members[HEAPGRAPH_COLUMNS] = {
        [COLUMN_DISTANCE] = &graph->distance,         [COLUMN_HOLDER] = &graph->holder,
        [COLUMN_HOLDER_FIELD] = &graph->holder_field, [COLUMN_DOMINATOR] = &graph->dominator,
        [COLUMN_TARGET] = &graph->targets.at,         [COLUMN_FIELD] = &graph->fields.at,
    };
    return members[column];
}

/* NONE becomes -1. */
static int64_t widen(uint32_t index)
{
    return (int64_t)(uint32_t)(index + 1) - 1;
}

struct packer {
    struct heapgraph graph; /* borrowed */
    const uint32_t *field_ids;
    struct block_codec *codec;
    struct heapgraph_blocks *blocks;
};

static void gather_indexes(const struct packer *packer, enum heapgraph_column column,
                           const uint32_t *indexes, uint32_t count)
{
    int64_t *values = packer->codec->values;
    bool are_fields =
        packer->field_ids && (column == COLUMN_FIELD || column == COLUMN_HOLDER_FIELD);
    for (uint32_t i = 0; i < count; i++)
        values[i] =
            widen(are_fields && indexes[i] != NONE ? packer->field_ids[indexes[i]] : indexes[i]);
}

static void gather_others(const struct packer *packer, enum heapgraph_column column, uint32_t first,
                          uint32_t count)
{
    const struct heapgraph *graph = &packer->graph;
    const struct heapgraph_object *objects = graph->objects.at + first;
    int64_t *values = packer->codec->values;
#define GATHER(name, value)                                                                        \
    case name:                                                                                     \
        for (uint32_t i = 0; i < count; i++)                                                       \
            values[i] = (value);                                                                   \
        break
    switch (column) {
        GATHER(COLUMN_CLASS,
               widen(objects[i].class == heapgraph_stand_in(graph) ? NONE : objects[i].class));
        GATHER(COLUMN_SIZE, objects[i].size);
        GATHER(COLUMN_NATIVE_BYTES, heapgraph_native_bytes(graph, first + i));
        GATHER(COLUMN_ROOT_TYPE, objects[i].root_type);
        GATHER(COLUMN_HEAP_TYPE, objects[i].heap_type);
        GATHER(COLUMN_FIRST_REFERENCE,
               widen(objects[i].reference_count ? objects[i].first_reference : NONE));
        GATHER(COLUMN_REFERENCE_COUNT, objects[i].reference_count);
        GATHER(COLUMN_DOMINATED_COUNT, graph->dominated_count[first + i]);
        GATHER(COLUMN_DOMINATED_BYTES, graph->dominated_bytes[first + i]);
        GATHER(COLUMN_DOMINATED_NATIVE_BYTES, heapgraph_dominated(graph, first + i).native_bytes);
    default:
        break;
    }
#undef GATHER
}

static void pack_column(struct packer *packer, enum heapgraph_column column, struct error *err)
{
    struct heapgraph_blocks *blocks = packer->blocks;
    uint32_t *derived = column == COLUMN_OWNER   ? heapgraph_owners(&packer->graph, err)
                        : column == COLUMN_DEPTH ? heapgraph_depths(&packer->graph, err)
                                                 : NULL;
    uint32_t **member = indexes_of(&packer->graph, column);
    const uint32_t *indexes = member ? *member : derived;
    uint32_t length = heapgraph_column_length(&blocks->packed, column);
    for (uint32_t first = 0, count; first < length && !error_is_set(err); first += count) {
        count = MIN_OF(length - first, (uint32_t)BLOCK_LENGTH);
        if (indexes)
            gather_indexes(packer, column, indexes + first, count);
        else
            gather_others(packer, column, first, count);
        if (block_encode(packer->codec, count, forms[column].coding, &blocks->data, err))
            heapgraph_blocks_end(blocks, column, first / BLOCK_LENGTH, err);
    }
    free(derived);
}

bool heapgraph_pack(const struct heapgraph *graph, const struct heapgraph_ids *ids,
                    const uint32_t *field_ids, struct heapgraph_blocks *blocks, struct error *err)
{
    blocks->packed =
        (struct heapgraph_packed){*ids, heapgraph_stand_in(graph), (uint32_t)graph->objects.count,
                                  (uint32_t)graph->targets.count};
    struct packer packer = {*graph, field_ids, block_codec_new(err), blocks};
    for (enum heapgraph_column column = 0; column < HEAPGRAPH_COLUMNS && !error_is_set(err);
         column++)
        pack_column(&packer, column, err);
    block_codec_free(packer.codec);
    return !error_is_set(err);
}

bool heapgraph_blocks_save(const struct heapgraph_blocks *blocks, sqlite3 *db, struct error *err)
{
    const struct heapgraph_packed *packed = &blocks->packed;
    sql_run(db, err, "INSERT INTO _java_graph VALUES (?, ?, ?, ?, ?, ?, ?)", "xIIIxxx",
            packed->ids.dump, packed->ids.first_class, packed->ids.first_object,
            packed->ids.first_reference, packed->class_count, packed->object_count,
            packed->reference_count);
    sqlite3_stmt *insert =
        sql_query(db, err, "INSERT INTO _java_block VALUES (?, CAST(? AS BLOB))", "");
    for (size_t i = 0, start = 0; i < blocks->ends.count; start = blocks->ends.at[i++].offset)
        sql_rerun(insert, err, "Ib", blocks->ends.at[i].id,
                  bytes_of(blocks->data.data + start, blocks->ends.at[i].offset - start));
    sqlite3_finalize(insert);
    return !error_is_set(err);
}

void heapgraph_blocks_destroy(struct heapgraph_blocks *blocks)
{
    buf_destroy(&blocks->data);
    vec_free(&blocks->ends);
}

bool heapgraph_fail_as_damaged(struct error *err)
{
    error_set(err, ERROR_INPUT, "cannot read the database: " HEAPGRAPH_DAMAGED);
    return error_advise(err, "Make it again from its trace, with 'heaplapse ingest'.");
}

/* So that a false count cannot ask for memory that the file's size does not explain. */
static bool has_all_blocks(const struct heapgraph_packed *packed, enum heapgraph_column column,
                           struct error *err)
{
    int64_t length = heapgraph_column_length(packed, column);
    return (length + BLOCK_LENGTH - 1) / BLOCK_LENGTH ==
           sql_number(packed->db, err, "SELECT count(*) FROM _java_block WHERE id >= ? AND id < ?",
                      "II", block_id(packed, column, 0), block_id(packed, column + 1, 0));
}

bool heapgraph_packed_find(struct heapgraph_packed *packed, sqlite3 *db, uint32_t dump,
                           struct error *err)
{
    sqlite3_stmt *row =
        sql_query(db, err,
                  "SELECT first_class, first_object, first_reference, class_count, object_count, "
                  "reference_count,"
                  " class_count = (SELECT count(*) FROM _java_class WHERE dump_id = ?1)"
                  " FROM _java_graph WHERE dump_id = ?1",
                  "x", dump);
    bool is_found = sql_next(row, err);
    if (is_found) {
        *packed =
            (struct heapgraph_packed){{dump, sqlite3_column_int64(row, 0),
                                       sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2)},
                                      sql_index(row, 3),
                                      sql_index(row, 4),
                                      sql_index(row, 5),

                                      db};
        if (!sqlite3_column_int(row, 6) || !has_all_blocks(packed, COLUMN_HEAP_TYPE, err) ||
            !has_all_blocks(packed, COLUMN_FIELD, err))
            heapgraph_fail_as_damaged(err);
    }
    sqlite3_finalize(row);
    return is_found && !error_is_set(err);
}

static bool is_in_range(const struct heapgraph_packed *packed, enum heapgraph_column column,
                        const int64_t *values, uint32_t count)
{
    if (forms[column].range == ANY)
        return true;
    uint64_t shift = forms[column].may_be_none, largest = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = MAX_OF(largest, (uint64_t)values[i] + shift);
    return largest < (uint64_t)heapgraph_column_limit(packed, column) + shift;
}

uint32_t heapgraph_packed_read(const struct heapgraph_packed *packed, enum heapgraph_column column,
                               uint32_t place, struct block_codec *codec, struct error *err)
{
    uint32_t first = place - place % BLOCK_LENGTH;
    uint32_t count =
        MIN_OF(heapgraph_column_length(packed, column) - first, (uint32_t)BLOCK_LENGTH);
    sqlite3_stmt *row = sql_query(packed->db, err, "SELECT data FROM _java_block WHERE id = ?", "I",
                                  block_id(packed, column, place));
    bool ok = sql_next(row, err);
    if (ok) {
        const void *data = sqlite3_column_blob(row, 0);
        ok = block_decode(codec, bytes_of(data, (size_t)sqlite3_column_bytes(row, 0)), count,
                          forms[column].coding, err) &&
             is_in_range(packed, column, codec->values, count);
    }
    sqlite3_finalize(row);
    return ok || heapgraph_fail_as_damaged(err) ? count : 0;
}

static bool scatter_native_bytes(struct heapgraph *graph, const int64_t *values, uint32_t first,
                                 uint32_t count, struct error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        if (values[i] && !graph->native_bytes &&
            !(graph->native_bytes = mem_new(graph->objects.count, sizeof(int64_t), err)))
            return false;
        if (values[i])
            graph->native_bytes[first + i] = values[i];
    }
    return true;
}

static void scatter(struct heapgraph *graph, enum heapgraph_column column, const int64_t *values,
                    uint32_t first, uint32_t count)
{
    struct heapgraph_object *objects = graph->objects.at;
    uint32_t **member = indexes_of(graph, column);
#define SCATTER(name, field, value)                                                                \
    case name:                                                                                     \
        for (uint32_t i = 0; i < count; i++)                                                       \
            objects[first + i].field = (value);                                                    \
        break
    switch (column) {
        SCATTER(COLUMN_CLASS, class, MIN_OF((uint32_t)values[i], heapgraph_stand_in(graph)));
        SCATTER(COLUMN_SIZE, size, values[i]);
        SCATTER(COLUMN_ROOT_TYPE, root_type, (uint8_t)values[i]);
        SCATTER(COLUMN_HEAP_TYPE, heap_type, (uint8_t)values[i]);
        SCATTER(COLUMN_FIRST_REFERENCE, first_reference, (uint32_t)MAX_OF(values[i], 0));
        SCATTER(COLUMN_REFERENCE_COUNT, reference_count, (uint32_t)values[i]);
    default:
        for (uint32_t i = 0; i < count; i++)
            (*member)[first + i] = (uint32_t)values[i];
    }
#undef SCATTER
}

static void unpack_column(const struct heapgraph_packed *packed, enum heapgraph_column column,
                          struct block_codec *codec, struct heapgraph *graph, struct error *err)
{
    uint32_t length = heapgraph_column_length(packed, column), **member = indexes_of(graph, column);
    if (member && !*member)
        *member = mem_resize(NULL, length, sizeof **member, err);
    for (uint32_t first = 0, count; first < length && !error_is_set(err); first += count) {
        count = heapgraph_packed_read(packed, column, first, codec, err);
        if (column == COLUMN_NATIVE_BYTES)
            scatter_native_bytes(graph, codec->values, first, count, err);
        else
            scatter(graph, column, codec->values, first, count);
    }
}

/* A holder and a dominator are nearer to a root than their object, so no walk upwards is a circle.
 */
static bool has_trees(const struct heapgraph *graph)
{
    const uint32_t *distance = graph->distance;
    for (size_t i = 0; i < graph->objects.count; i++) {
        uint32_t holder = graph->holder[i], dominator = graph->dominator[i];
        bool has_holder = distance[i] != NONE && distance[i] > 0;
        if (has_holder ? holder == NONE || distance[holder] != distance[i] - 1 : holder != NONE)
            return false;
        if (dominator != NONE && (!has_holder || distance[dominator] >= distance[i]))
            return false;
    }
    return true;
}

static bool order_by_distance(struct heapgraph *graph, struct error *err)
{
    struct heapgraph_index index;
    size_t count = graph->objects.count;
    if (heapgraph_index_init(&index, graph->distance, count, count, err))
        graph->reachable_count = index.starts[count];
    graph->by_distance = index.rows;
    free(index.starts);
    return graph->by_distance;
}

bool heapgraph_unpack(const struct heapgraph_packed *packed, struct heapgraph *graph,
                      struct error *err)
{
    /* The others are there for SQL, and are quicker to work out than to check. */
    static const enum heapgraph_column needed[] = {
        COLUMN_CLASS,           COLUMN_SIZE,      COLUMN_NATIVE_BYTES,
        COLUMN_ROOT_TYPE,       COLUMN_HEAP_TYPE, COLUMN_FIRST_REFERENCE,
        COLUMN_REFERENCE_COUNT, COLUMN_DISTANCE,  COLUMN_HOLDER,
        COLUMN_HOLDER_FIELD,    COLUMN_DOMINATOR, COLUMN_TARGET,
        COLUMN_FIELD,
    };
    struct block_codec *codec = block_codec_new(err);
    bool ok = codec && vec_resize(&graph->classes, (size_t)packed->class_count + 1, err) &&
              vec_resize(&graph->objects, packed->object_count, err) &&
              vec_resize(&graph->targets, packed->reference_count, err) &&
              vec_resize(&graph->fields, packed->reference_count, err);
    for (size_t i = 0; ok && i < COUNT_OF(needed); i++)
        unpack_column(packed, needed[i], codec, graph, err);
    block_codec_free(codec);

    ok = ok && !error_is_set(err) && heapgraph_references_add_up(graph) && has_trees(graph) &&
         order_by_distance(graph, err) &&
         heapgraph_complete_dominators(graph, graph->by_distance, err);
    return ok || heapgraph_fail_as_damaged(err);
}

int heapgraph_table_status(sqlite3_vtab *table, const struct error *err)
{
    if (!error_is_set(err))
        return SQLITE_OK;
    if (err->kind == ERROR_MEMORY)
        return SQLITE_NOMEM;
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", HEAPGRAPH_DAMAGED);
    return SQLITE_CORRUPT_VTAB;
}
