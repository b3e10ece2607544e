/* The readers that work in place, against protobuf-c, on every heap packet of a real trace. */
#include "check.h"

#include "base/wire.h"
#include "ingest/java/perfetto_reader.h"
#include "ingest/native/samples.h"
#include "trace/reader.h"

static size_t compared;

static void for_each_packet(enum packet_kind kind, void (*compare)(struct bytes payload))
{
    struct error err = {0};
    struct audit audit = {0};
    struct trace_reader *reader =
        trace_reader_open(TESTS_DIR "/data/app-leak.pftrace", &audit, &err);
    assert_ok(reader, &err);
    compared = 0;
    for (struct packet packet; trace_reader_next(reader, &packet, &err);)
        if (packet.kind == kind)
            compare(packet.payload);
    assert_ok(!error_is_set(&err), &err);
    trace_reader_close(reader);
    audit_destroy(&audit);
}

static void compare_samples(struct bytes payload)
{
    struct error err = {0};
    Heap__Profile *profile = proto_unpack(&heap__profile__descriptor, payload, &err);
    assert_non_null(profile);
    size_t position = 0;
    struct wire_field field;
    for (struct wire in = wire_open(payload); wire_next(&in, &field);) {
        if (field.number != 5)
            continue;
        const Heap__ProcessDump *expected = profile->dumps[position++];
        sample_vec samples = {0};
        bool is_peak;
        Heap__ProcessDump *header = samples_read(field.bytes, &samples, &is_peak, &err);
        assert_non_null(header);
        assert_int_equal(header->end_time, expected->end_time);
        assert_int_equal(samples.count, expected->n_samples);
        for (size_t i = 0; i < samples.count; i++, compared++) {
            const Heap__Sample *sample = expected->samples[i];
            const uint64_t values[] = {sample->callstack_id, sample->allocated,
                                       sample->allocated_count, sample->freed, sample->freed_count};
            assert_memory_equal(&samples.at[i], values, sizeof values);
        }
        vec_free(&samples);
        proto_free(header);
    }
    proto_free(profile);
}

static void compare_object(const struct perfetto_reader *reader, const Heap__Object *expected,
                           uint64_t id)
{
    const struct heapgraph *graph = &reader->builder.graph;
    const struct heapgraph_object *object =
        &graph->objects.at[map_get(&reader->builder.object_by_id, id)];
    assert_int_equal(object->size, expected->size);
    assert_int_equal(object->class, map_get(&reader->builder.class_by_id, expected->type_id));
    assert_int_equal(object->reference_count, expected->n_targets);
    for (size_t i = 0; i < expected->n_targets; i++) {
        uint64_t target = expected->targets[i];
        assert_int_equal(
            graph->targets.at[object->first_reference + i],
            target ? map_get(&reader->builder.object_by_id, target + expected->target_base) : NONE);
        assert_int_equal(graph->fields.at[object->first_reference + i],
                         expected->n_field_ids
                             ? map_get(&reader->builder.field_by_id, expected->field_ids[i])
                             : NONE);
    }
}

/* Each packet gets a reader of its own, so its ids count from 0 for both sides. */
static void compare_objects(struct bytes payload)
{
    struct error err = {0};
    struct context context = {&err, .stats.err = &err};
    struct perfetto_reader reader = {&context, {&err}};
    perfetto_reader_add(&reader, payload);
    Heap__Graph *graph = proto_unpack(&heap__graph__descriptor, payload, &err);
    assert_ok(graph && !error_is_set(&err), &err);
    assert_int_equal(reader.has_ended, !graph->continued);

    uint64_t id = 0;
    for (size_t i = 0; i < graph->n_objects; i++, compared++) {
        id = graph->objects[i]->id_delta ? id + graph->objects[i]->id_delta : graph->objects[i]->id;
        compare_object(&reader, graph->objects[i], id);
    }
    size_t root = 0;
    for (size_t i = 0; i < graph->n_roots; i++)
        for (size_t k = 0; k < graph->roots[i]->n_object_ids; k++, root++)
            assert_true(reader.builder.roots.at[root].id == graph->roots[i]->object_ids[k] &&
                        reader.builder.roots.at[root].type == graph->roots[i]->type);
    assert_int_equal(reader.builder.roots.count, root);
    proto_free(graph);
    perfetto_reader_destroy(&reader);
    intern_destroy(&context.texts);
}

static void samples_read_as_protobuf_c_reads_them(void **state)
{
    (void)state;
    for_each_packet(PACKET_PROFILE, compare_samples);
    assert_true(compared > 1000);
}

static void objects_read_as_protobuf_c_reads_them(void **state)
{
    (void)state;
    for_each_packet(PACKET_HEAP_GRAPH, compare_objects);
    assert_true(compared > 200000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_read_as_protobuf_c_reads_them),
        cmocka_unit_test(objects_read_as_protobuf_c_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
