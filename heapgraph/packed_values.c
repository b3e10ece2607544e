#include "heapgraph/packed_values.h"

#include "heapgraph/values.h"

#include <zstd.h>

/* Their numbers stand where a column's does in a block's id. */
enum value_part { PART_SHAPE = 128, PART_DATA };

enum { PIECE_SIZE = 1 << 20, COMPRESSION_LEVEL = -1 };

static void add_number(struct buf *shape, uint32_t number)
{
    uint8_t bytes[4];
    le32_store(bytes, number);
    buf_add(shape, bytes, sizeof bytes);
}

static void write_shape(struct buf *shape, const struct heapgraph *graph, const uint32_t *field_ids)
{
    const struct heapgraph_values *values = &graph->values;
    for (size_t i = 0; i < graph->objects.count; i++)
        add_number(shape, values->runs[i].count);
    for (size_t i = 0; i < graph->classes.count; i++) {
        struct value_range layout = values->layouts[i];
        add_number(shape, layout.count);
        for (size_t k = 0; k < layout.count; k++) {
            const struct value_field *field = &values->fields.at[layout.first + k];
            add_number(shape, field_ids ? field_ids[field->field] : field->field);
            add_number(shape, field->type);
        }
    }
    for (uint32_t i = 0; i < graph->objects.count; i++) {
        if (graph->objects.at[i].root_type != NOT_A_ROOT &&
            heapgraph_root_thread(graph, i) != NONE) {
            add_number(shape, i);
            add_number(shape, heapgraph_root_thread(graph, i));
        }
    }
}

static void add_pieces(struct heapgraph_blocks *blocks, enum value_part part, struct bytes rest,
                       struct error *err)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (compressor) {
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    }
    for (uint32_t number = 0; rest.size && !error_is_set(err); number++) {
        size_t size = MIN_OF(rest.size, (size_t)PIECE_SIZE), room = ZSTD_compressBound(size);
        char *frame = compressor ? buf_reserve(&blocks->data, room) : NULL;
        size_t written = frame ? ZSTD_compress2(compressor, frame, room, rest.data, size) : 0;
        if (!frame || ZSTD_isError(written)) {
            error_out_of_memory(err);
            break;
        }
        blocks->data.size += written;
        heapgraph_blocks_end(blocks, part, number, err);
        rest = bytes_after(rest, size);
    }
    ZSTD_freeCCtx(compressor);
}

bool heapgraph_pack_values(const struct heapgraph *graph, const uint32_t *field_ids,
                           struct heapgraph_blocks *blocks, struct error *err)
{
    if (!heapgraph_has_values(graph) || error_is_set(err))
        return !error_is_set(err);
    struct buf shape = {0};
    write_shape(&shape, graph, field_ids);
    if (buf_check(&shape, err))
        add_pieces(blocks, PART_SHAPE, buf_bytes(&shape), err);
    add_pieces(blocks, PART_DATA, bytes_of(graph->values.data, graph->values.size), err);
    buf_destroy(&shape);
    return !error_is_set(err);
}

bool heapgraph_values_are_packed(sqlite3 *db, struct error *err)
{
    return sql_number(db, err,
                      "SELECT 1 FROM _java_graph JOIN _java_block ON id = (dump_id << 32) + ?", "I",
                      heapgraph_block_id(0, PART_SHAPE, 0));
}

/* Memory grows with what the pieces really hold, and not with any size that the file states. */
static bool read_pieces(const struct heapgraph_packed *packed, enum value_part part,
                        struct buf *out, struct error *err)
{
    sqlite3_stmt *row = sql_query(
        packed->db, err, "SELECT data FROM _java_block WHERE id >= ? AND id < ? ORDER BY id", "II",
        heapgraph_block_id(packed->ids.dump, part, 0),
        heapgraph_block_id(packed->ids.dump, part + 1, 0));
    while (sql_next(row, err) && buf_reserve(out, PIECE_SIZE)) {
        const void *frame = sqlite3_column_blob(row, 0);
        size_t size = ZSTD_decompress(out->data + out->size, PIECE_SIZE, frame,
                                      (size_t)sqlite3_column_bytes(row, 0));
        if (ZSTD_isError(size))
            heapgraph_fail_as_damaged(err);
        else
            out->size += size;
    }
    sqlite3_finalize(row);
    return buf_check(out, err) && !error_is_set(err);
}

/* Takes a number off the shape. It is damage if there is none, or if it is not below `limit`. */
static uint32_t take_below(struct bytes *shape, uint64_t limit, struct error *err)
{
    if (shape->size < 4 || le32_load(shape->data) >= limit)
        return heapgraph_fail_as_damaged(err);
    uint32_t number = le32_load(shape->data);
    *shape = bytes_after(*shape, 4);
    return number;
}

static void read_layout(struct heapgraph *graph, struct value_range *layout, struct bytes *shape,
                        struct error *err)
{
    struct heapgraph_values *values = &graph->values;
    *layout = (struct value_range){values->fields.count, take_below(shape, INT32_MAX / 8, err)};
    for (uint32_t i = 0, offset = 0; i < layout->count && !error_is_set(err); i++) {
        struct value_field field = {take_below(shape, graph->field_names.count, err), offset};
        field.type = (enum value_type)take_below(shape, VALUE_TYPES, err);
        if (!value_type_widths[field.type])
            heapgraph_fail_as_damaged(err);
        offset += value_type_widths[field.type];
        (void)vec_push(&values->fields, field, err);
    }
}

static void read_shape(struct heapgraph *graph, struct bytes shape, struct error *err)
{
    struct heapgraph_values *values = &graph->values;
    values->runs = mem_new(graph->objects.count, sizeof *values->runs, err);
    values->layouts = mem_new(graph->classes.count, sizeof *values->layouts, err);
    uint64_t first = 0;
    for (size_t i = 0; i < graph->objects.count && !error_is_set(err); i++) {
        values->runs[i] =
            (struct value_range){first, take_below(&shape, values->size - first + 1, err)};
        first += values->runs[i].count;
    }
    if (first != values->size)
        heapgraph_fail_as_damaged(err);
    for (size_t i = 0; i < graph->classes.count && !error_is_set(err); i++)
        read_layout(graph, &values->layouts[i], &shape, err);
    while (shape.size && !error_is_set(err)) {
        uint32_t root = take_below(&shape, graph->objects.count, err);
        map_set(&values->thread_by_root, root, take_below(&shape, graph->objects.count, err), err);
    }
}

bool heapgraph_unpack_values(const struct heapgraph_packed *packed, struct heapgraph *graph,
                             struct error *err)
{
    struct buf shape = {0}, data = {0};
    if (read_pieces(packed, PART_SHAPE, &shape, err) && shape.size) {
        read_pieces(packed, PART_DATA, &data, err);
        graph->values.data = (uint8_t *)data.data;
        graph->values.size = data.size;
        read_shape(graph, buf_bytes(&shape), err);
    }
    buf_destroy(&shape);
    return !error_is_set(err);
}
