/* Building, measuring, packing and loading Java heaps. */
#include "check.h"
#include "heap.h"

#include "heapgraph/index.h"
#include "heapgraph/load.h"
#include "heapgraph/measure.h"
#include "ingest/ingest.h"

static const char shared_screen[] = "*1 app.Bus 16 app.Bus.listeners=2 app.Bus.last=4\n"
                                    " 2 java.lang.Object[] 24 0 3\n"
                                    " 3 app.Screen:android.app.Activity 100\n"
                                    " 4 app.Event 8 app.Event.source=3\n"
                                    " 5 app.Event 8 app.Event.source=3";
enum { BUS, LISTENERS, SCREEN, LAST, GARBAGE };

static void what_two_objects_hold_belongs_to_neither(void **state)
{
    (void)state;
    struct test_heap heap;
    struct error err = {0};
    heap_build(&heap, shared_screen);
    struct heapgraph *graph = &heap.graph;
    assert_int_equal(graph->holder[SCREEN], LISTENERS);
    assert_int_equal(graph->dominator[SCREEN], BUS);
    assert_int_equal(graph->dominated_bytes[LISTENERS], 24);
    assert_int_equal(graph->dominated_bytes[BUS], 148);
    assert_int_equal(graph->distance[GARBAGE], NONE);
    assert_int_equal(
        heapgraph_get(graph, heapgraph_get(graph, BUS, "app.Bus.last"), "app.Event.source"),
        SCREEN);

    graph->targets.at[graph->objects.at[LAST].first_reference] = NONE;
    assert_ok(heapgraph_measure(graph, &err), &err);
    assert_int_equal(graph->dominated_bytes[LISTENERS], 124);
    heap_destroy(&heap);
}

static void a_weak_reference_keeps_nothing_alive_but_a_soft_one_does(void **state)
{
    (void)state;
    struct test_heap heap;
    heap_build(&heap, "*1 java.lang.ref.WeakReference 16 " REFERENT_FIELD "=3\n"
                      "*2 java.lang.ref.SoftReference 16 " REFERENT_FIELD "=4\n"
                      " 3 app.Image 8\n"
                      " 4 app.Image 8");
    assert_memory_equal(heap.graph.distance, ((uint32_t[]){0, 0, NONE, 1}), 4 * sizeof(uint32_t));
    heap_destroy(&heap);
}

static void an_index_finds_all_that_points_at_an_object(void **state)
{
    (void)state;
    struct test_heap heap;
    struct heapgraph_index index;
    struct error err = {0};
    heap_build(&heap, shared_screen);
    const struct heapgraph *graph = &heap.graph;
    uint32_t *owners = heapgraph_owners(graph, &err);
    assert_ok(heapgraph_index_init(&index, graph->targets.at, graph->targets.count,
                                   graph->objects.count, &err),
              &err);
    const uint32_t expected[] = {LISTENERS, LAST, GARBAGE};
    assert_int_equal(index.starts[SCREEN + 1] - index.starts[SCREEN], COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(owners[index.rows[index.starts[SCREEN] + i]], expected[i]);
    heapgraph_index_destroy(&index);
    free(owners);
    heap_destroy(&heap);
}

static void blocks_of_any_width_come_back_and_damage_shows(void **state)
{
    (void)state;
    static int64_t values[BLOCK_LENGTH];
    struct error err = {0};
    struct block_codec *codec = block_codec_new(&err);
    uint64_t seed = 1;
    for (unsigned round = 0; round < 124; round++) {
        size_t count = round % 5 ? 1 + random_below(&seed, 99) : BLOCK_LENGTH;
        enum block_coding coding = round % 3;
        uint64_t range = UINT64_C(1) << round / 2;
        for (size_t i = 0; i < count; i++)
            values[i] = random_below(&seed, 4)
                            ? (int64_t)(random_below(&seed, range) -
                                        (coding == BLOCK_MENTIONS ? 0 : range / 4))
                            : -1;
        memcpy(codec->values, values, sizeof values);
        struct buf block = {0};
        assert_ok(block_encode(codec, count, coding, &block, &err), &err);
        assert_true(block_decode(codec, buf_bytes(&block), count, coding, &err));
        assert_memory_equal(codec->values, values, count * sizeof *values);
        block.data[block.size - 5] ^= 1;
        assert_false(block_decode(codec, buf_bytes(&block), count, coding, &err));
        buf_destroy(&block);
    }
    block_codec_free(codec);
}

static sqlite3 *ingested(enum ingest_objects objects)
{
    struct error err = {0};
    struct names_report names = {0};
    struct ingest_options options = {TESTS_DIR "/data/app-leak.pftrace", scratch_path("graphs.db"),
                                     objects};
    assert_ok(ingest(&options, &names, &err), &err);
    names_report_destroy(&names);
    sqlite3 *db;
    assert_int_equal(sqlite3_open(options.database, &db), SQLITE_OK);
    return db;
}

static bool load(struct loaded_graph *loaded, sqlite3 *db, int number, struct error *err)
{
    int64_t id = sql_number(db, err, "SELECT id FROM heap_dump WHERE heap = 'java' AND dump = ?",
                            "i", number);
    return heapgraph_load(loaded, db, (uint32_t)id, err);
}

static int count_screens(const struct heapgraph *graph)
{
    int count = 0;
    for (uint32_t place = 0; place < graph->reachable_count; place++) {
        uint32_t object = graph->by_distance[place];
        count += strcmp(graph->classes.at[graph->objects.at[object].class].name,
                        "Inbox$ThreadScreen") == 0;
    }
    return count;
}

static void a_graph_loads_the_same_packed_and_from_the_rows_of_version_1(void **state)
{
    (void)state;
    struct error err = {0};
    struct loaded_graph packed, rows;
    sqlite3 *db = ingested(INGEST_OBJECTS_LAST);
    assert_ok(load(&packed, db, 2, &err), &err);
    assert_int_equal(count_screens(&packed.graph), 6);
    loaded_graph_destroy(&packed);

    assert_ok(load(&packed, db, 6, &err), &err);
    assert_ok(sql_script(db, "PRAGMA user_version = 1; DROP TABLE _java_graph", &err), &err);
    assert_ok(load(&rows, db, 6, &err), &err);
    assert_int_equal(count_screens(&rows.graph), 18);
    size_t objects = rows.graph.objects.count, references = rows.graph.targets.count;
    assert_int_equal(packed.graph.objects.count, objects);
    assert_int_equal(packed.graph.targets.count, references);
    assert_int_equal(packed.ids.first_reference, rows.ids.first_reference);
#define ASSERT_SAME(array, count)                                                                  \
    assert_memory_equal(packed.graph.array, rows.graph.array, (count) * sizeof *rows.graph.array)
    ASSERT_SAME(targets.at, references);
    ASSERT_SAME(fields.at, references);
    ASSERT_SAME(distance, objects);
    ASSERT_SAME(dominated_count, objects);
    ASSERT_SAME(holder, objects);
    ASSERT_SAME(holder_field, objects);
    ASSERT_SAME(dominator, objects);
    ASSERT_SAME(dominated_bytes, objects);
    loaded_graph_destroy(&packed);
    loaded_graph_destroy(&rows);

    assert_false(load(&rows, db, 2, &err));
    assert_int_equal(err.kind, ERROR_NO_DATA);
    assert_contains(err.remedy, "ingest it again");
    loaded_graph_destroy(&rows);
    sqlite3_close(db);
}

/* Each change leaves blocks that are well formed, but that do not make a heap. */
static void a_packed_graph_that_makes_no_sense_is_refused(void **state)
{
    (void)state;
    static const enum heapgraph_column swaps[][2] = {
        {COLUMN_HOLDER, COLUMN_DOMINATOR},      {COLUMN_DOMINATOR, COLUMN_OWNER},
        {COLUMN_DISTANCE, COLUMN_DEPTH},        {COLUMN_REFERENCE_COUNT, COLUMN_SIZE},
        {COLUMN_CLASS, COLUMN_DOMINATED_BYTES}, {COLUMN_FIELD, COLUMN_DOMINATED_BYTES},
    };
    sqlite3 *db = ingested(INGEST_OBJECTS_PACKED);
    for (size_t i = 0; i < COUNT_OF(swaps); i++) {
        struct error err = {0};
        struct loaded_graph loaded;
        sql_script(db, "BEGIN", &err);
        assert_ok(sql_run(db, &err,
                          "UPDATE _java_block AS b SET data = (SELECT data FROM _java_block"
                          " WHERE id = b.id + ((?2 - ?1) << 24)) WHERE id & 0xffffffff = ?1 << 24",
                          "ii", swaps[i][0], swaps[i][1]),
                  &err);
        assert_false(load(&loaded, db, 1, &err));
        assert_contains(err.cause, "are damaged");
        loaded_graph_destroy(&loaded);
        sql_script(db, "ROLLBACK", &(struct error){0});
    }
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_two_objects_hold_belongs_to_neither),
        cmocka_unit_test(a_weak_reference_keeps_nothing_alive_but_a_soft_one_does),
        cmocka_unit_test(an_index_finds_all_that_points_at_an_object),
        cmocka_unit_test(blocks_of_any_width_come_back_and_damage_shows),
        cmocka_unit_test(a_graph_loads_the_same_packed_and_from_the_rows_of_version_1),
        cmocka_unit_test(a_packed_graph_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
