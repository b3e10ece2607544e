/* A packed graph, through the loader and the virtual tables. Mutations would not get past zstd's
 * checksum, so an input is the values themselves: three counts (classes, objects, references), each
 * column with a signed byte for each value, and then, if any, a column's number and bytes to put in
 * the place of its block. */
#include "fuzz.h"

#include "cli/query/object_tables.h"
#include "heapgraph/load.h"
#include "heapgraph/measure.h"
#include "ingest/store/store.h"

#include <assert.h>

static struct store store;

static void close_store(void)
{
    store_destroy(&store);
}

static void open_store(struct error *err)
{
    atexit(close_store);
    store_open(&store, fuzz_path("packed.db"), true, NULL, err);
    sql_script(
        store.db,
        "INSERT INTO _dump(id, upid, heap, kind, number, ts, whole) VALUES (0, 1, 'java', 'graph', "
        "1, 5, 1);"
        "INSERT INTO _java_type(id, upid, name, kind) VALUES (0, 1, 'a', 'KIND_WEAK_REFERENCE');"
        "INSERT INTO _java_field(id, name) VALUES (0, 'a.a'), (1, '" REFERENT_FIELD "');"
        "COMMIT; PRAGMA journal_mode = MEMORY",
        err);
}

static uint8_t take_byte(struct bytes *input)
{
    uint8_t byte = input->size ? input->data[0] : 0;
    *input = bytes_after(*input, input->size > 0);
    return byte;
}

static void store_graph(struct bytes input, struct error *err)
{
    struct heapgraph_blocks blocks = {0};
    blocks.packed.class_count = take_byte(&input) % 8;
    blocks.packed.object_count = take_byte(&input);
    blocks.packed.reference_count = take_byte(&input);
    struct block_codec *codec = block_codec_new(err);
    for (enum heapgraph_column column = 0; column < HEAPGRAPH_COLUMNS; column++) {
        uint32_t length = heapgraph_column_length(&blocks.packed, column);
        for (uint32_t i = 0; i < length; i++) {
            uint8_t byte = take_byte(&input);
            codec->values[i] = byte < 128 ? byte : byte - 256;
        }
        if (length &&
            block_encode(codec, length, heapgraph_column_coding(column), &blocks.data, err))
            heapgraph_blocks_end(&blocks, column, 0, err);
    }
    heapgraph_blocks_save(&blocks, store.db, err);
    for (uint32_t i = 0; i < blocks.packed.class_count; i++)
        sql_run(store.db, err, "INSERT INTO _java_class(id, dump_id, type_id) VALUES (?, 0, 0)",
                "x", i);
    if (input.size)
        sql_run(store.db, err, "UPDATE _java_block SET data = CAST(? AS BLOB) WHERE id = ? << 24",
                "bi", bytes_after(input, 1), input.data[0]);
    heapgraph_blocks_destroy(&blocks);
    block_codec_free(codec);
}

/* What loads must be safe to walk, and to measure again. */
static void walk(struct heapgraph *graph, struct error *err)
{
    for (uint32_t place = 0; place < graph->reachable_count; place++) {
        uint32_t object = graph->by_dominator[place], steps = 0;
        assert(place + graph->dominated_count[object] <= graph->reachable_count);
        for (uint32_t up = graph->holder[object]; up != NONE; up = graph->holder[up], steps++)
            heapgraph_field_is(graph, graph->holder_field[up], "a.a");
        assert(steps == graph->distance[object]);
        heapgraph_get(graph, object, "none");
    }
    free(heapgraph_owners(graph, err));
    free(heapgraph_depths(graph, err));
    heapgraph_measure(graph, err);
}

static bool ask(struct error *err)
{
    static const char *const questions[] = {
        "SELECT * FROM heap_graph_object o LEFT JOIN heap_graph_reference r USING "
        "(reference_set_id)",
        "SELECT * FROM heap_graph_object o LEFT JOIN heap_graph_reference r ON r.owner_id = o.id",
        "SELECT * FROM heap_graph_object o LEFT JOIN heap_graph_reference r ON r.owned_id = o.id",
        "SELECT * FROM heap_graph_object o LEFT JOIN heap_graph_dominator_tree d ON d.idom_id = "
        "o.id",
        "SELECT * FROM heap_graph_reference LEFT JOIN heap_graph_object USING (reference_set_id)",
        "SELECT * FROM heap_graph_object WHERE type_id IN (0, 1, 2, 9)",
    };
    bool all_answered = object_tables_install(store.db, err);
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        int code = sqlite3_exec(store.db, questions[i], NULL, NULL, NULL);
        assert(code == SQLITE_OK || code == SQLITE_CORRUPT);
        all_answered &= code == SQLITE_OK;
    }
    return all_answered;
}

bool fuzz_packed(struct bytes input, struct error *err)
{
    struct error failure = {0};
    struct loaded_graph loaded;
    if (!store.db)
        open_store(&failure);
    sql_script(store.db, "BEGIN", &failure);
    store_graph(input, &failure);
    if (heapgraph_load(&loaded, store.db, 0, err))
        walk(&loaded.graph, &failure);
    loaded_graph_destroy(&loaded);
    if (!ask(&failure))
        heapgraph_fail_as_damaged(err);
    sql_script(store.db, "ROLLBACK", &failure);
    assert(!error_is_set(&failure));
    return !error_is_set(err);
}
