/* Objects are read in place, since they come by the million. The time goes into looking up their
 * ids, so a run of objects is decoded first, and the map's slots are fetched meanwhile. */
#include "ingest/java/perfetto_reader.h"

#include "base/wire.h"
#include "protos/heap.pb-c.h"

enum graph_packet_field {
    GRAPH_OBJECT = 2,
    GRAPH_FIELD_NAME = 4,
    GRAPH_CONTINUED = 5,
    GRAPH_INDEX = 6,
    GRAPH_ROOT = 7,
    GRAPH_LOCATION = 8,
    GRAPH_TYPE = 9,
    GRAPH_HEAP_SIZE = 10,
};

enum object_field {
    OBJECT_ID = 1,
    OBJECT_TYPE = 2,
    OBJECT_SIZE = 3,
    OBJECT_FIELD_IDS = 4,
    OBJECT_TARGETS = 5,
    OBJECT_TARGET_BASE = 6,
    OBJECT_ID_DELTA = 7,
    OBJECT_REGISTRY_SIZE = 8,
    OBJECT_HEAP_TYPE = 9,
    OBJECT_RUNTIME_TARGETS = 10,
    OBJECT_BITMAP_ID = 11,
    OBJECT_BITMAP_SOURCE = 12,
    OBJECT_BITMAP_WIDTH = 13,
    OBJECT_BITMAP_HEIGHT = 14,
    OBJECT_FIELDS,
};

enum { ROOT_IDS = 1, ROOT_TYPE = 2 };
enum { RUN_LENGTH = 16 };

#define BIT(number) (1U << (number))
#define BITMAP_FIELDS (BIT(OBJECT_FIELDS) - BIT(OBJECT_BITMAP_ID))

/* An object, decoded but not yet looked up. */
struct raw_object {
    struct bytes message;
    uint32_t present; /* a bit for each field */
    uint64_t values[OBJECT_FIELDS];
    size_t target_count; /* in the run's `targets` */
};

struct object_run {
    struct raw_object objects[RUN_LENGTH];
    size_t count;
    u64_vec targets;
};

static bool add_targets(u64_vec *targets, const struct wire_field *field, struct error *err)
{
    if (field->type != WIRE_BYTES)
        return vec_push(targets, field->value, err);
    if (!vec_reserve(targets, field->bytes.size, err))
        return false;
    struct wire in = wire_open(field->bytes);
    for (uint64_t id; wire_next_varint(&in, &id);)
        targets->at[targets->count++] = id;
    return !in.failed;
}

static bool decode_object(struct perfetto_reader *reader, struct object_run *run,
                          struct bytes message, struct error *err)
{
    struct raw_object *raw = &run->objects[run->count];
    size_t first = run->targets.count;
    raw->message = message;
    raw->present = 0;
    memset(raw->values, 0, (OBJECT_ID_DELTA + 1) * sizeof *raw->values);

    struct wire in = wire_open(message);
    for (struct wire_field field; wire_next(&in, &field);) {
        if (field.number == OBJECT_TARGETS) {
            in.failed |= !add_targets(&run->targets, &field, err);
        } else if (field.number < OBJECT_FIELDS) {
            raw->values[field.number] = field.value;
            raw->present |= BIT(field.number);
        }
    }
    if (in.failed) {
        run->targets.count = first;
        return false;
    }
    if (raw->values[OBJECT_ID_DELTA])
        raw->values[OBJECT_ID] = reader->last_id + raw->values[OBJECT_ID_DELTA];
    reader->last_id = raw->values[OBJECT_ID];
    map_prefetch(&reader->builder.object_by_id, reader->last_id);
    for (size_t i = first; i < run->targets.count; i++) {
        if (run->targets.at[i]) {
            run->targets.at[i] += raw->values[OBJECT_TARGET_BASE];
            map_prefetch(&reader->builder.object_by_id, run->targets.at[i]);
        }
    }
    raw->target_count = run->targets.count - first;
    run->count++;
    return true;
}

static size_t count_field_ids(const struct raw_object *raw)
{
    size_t count = 0;
    struct wire_list ids = wire_list_open(raw->message, OBJECT_FIELD_IDS);
    for (uint64_t id; (raw->present & BIT(OBJECT_FIELD_IDS)) && wire_list_next(&ids, &id);)
        count++;
    return count;
}

static int64_t bitmap_value(const struct raw_object *raw, enum object_field field)
{
    return raw->present & BIT(field) ? (int64_t)raw->values[field] : CELL_NULL;
}

static void add_rare_fields(struct perfetto_reader *reader, const struct raw_object *raw,
                            uint32_t index)
{
    struct wire_list ids = wire_list_open(raw->message, OBJECT_RUNTIME_TARGETS);
    for (uint64_t id; (raw->present & BIT(OBJECT_RUNTIME_TARGETS)) && wire_list_next(&ids, &id);)
        heapgraph_builder_add_reference(&reader->builder, id, RUNTIME_FIELD);
    if (raw->present & BIT(OBJECT_REGISTRY_SIZE))
        heapgraph_builder_add_registry(&reader->builder, index, raw->values[OBJECT_REGISTRY_SIZE]);
    if (raw->present & BITMAP_FIELDS) {
        struct bitmap_fields bitmap = {
            index, bitmap_value(raw, OBJECT_BITMAP_WIDTH), bitmap_value(raw, OBJECT_BITMAP_HEIGHT),
            bitmap_value(raw, OBJECT_BITMAP_ID), bitmap_value(raw, OBJECT_BITMAP_SOURCE)};
        (void)vec_push(&reader->bitmaps, bitmap, reader->context->err);
    }
}

static void add_object(struct perfetto_reader *reader, const struct raw_object *raw,
                       const u64_vec *targets, size_t first_target)
{
    struct heapgraph_builder *builder = &reader->builder;
    if (raw->present & BIT(OBJECT_HEAP_TYPE)) {
        uint64_t type = raw->values[OBJECT_HEAP_TYPE];
        reader->heap_type = type < HEAP_TYPES ? (enum heap_type)type : HEAP_TYPE_UNKNOWN;
    }
    size_t field_count = count_field_ids(raw);
    if (field_count && field_count != raw->target_count) {
        reader->is_damaged = true;
        return;
    }
    uint32_t index = heapgraph_builder_object(builder, raw->values[OBJECT_ID]);
    if (index == NONE)
        return;
    if (builder->graph.objects.at[index].class != NONE) { /* twice: ids are off after a loss */
        reader->is_damaged = true;
        return;
    }

    struct wire_list ids = wire_list_open(raw->message, OBJECT_FIELD_IDS);
    for (size_t i = 0; i < raw->target_count; i++) {
        uint64_t id;
        uint32_t field =
            field_count && wire_list_next(&ids, &id) ? heapgraph_builder_field(builder, id) : NONE;
        heapgraph_builder_add_reference(builder, targets->at[first_target + i], field);
    }
    if (raw->present >= BIT(OBJECT_REGISTRY_SIZE))
        add_rare_fields(reader, raw, index);
    heapgraph_builder_define(
        builder, index, heapgraph_builder_class(builder, raw->values[OBJECT_TYPE]),
        (int64_t)MIN_OF(raw->values[OBJECT_SIZE], MAX_OBJECT_SIZE), reader->heap_type);
}

static void add_run(struct perfetto_reader *reader, struct object_run *run, struct error *err)
{
    size_t first_target = 0;
    for (size_t i = 0; i < run->count && !error_is_set(err); i++) {
        add_object(reader, &run->objects[i], &run->targets, first_target);
        first_target += run->objects[i].target_count;
    }
    run->count = run->targets.count = 0;
}

static void add_type(struct perfetto_reader *reader, struct bytes bytes)
{
    struct context *context = reader->context;
    Heap__Type *message = context_unpack(context, &heap__type__descriptor, bytes);
    reader->is_damaged |= !message;
    if (!message)
        return;
    struct perfetto_type type = {
        .id = message->id,
        .name = context_text(context, proto_bytes(message->name)),
        .has_location = message->has_location_id,
        .location_id = message->location_id,
        .superclass_id = message->superclass_id,
        .loader_id = message->loader_id,
        .object_size = (int64_t)MIN_OF(message->object_size, MAX_OBJECT_SIZE),
        .kind = message->kind < CLASS_KINDS ? (enum class_kind)message->kind : KIND_UNKNOWN,
        .first_field = (uint32_t)reader->types.fields.count,
        .field_count = (uint32_t)message->n_field_ids,
    };
    for (size_t i = 0; i < message->n_field_ids; i++)
        (void)vec_push(&reader->types.fields,
                       heapgraph_builder_field(&reader->builder, message->field_ids[i]),
                       context->err);
    (void)vec_push(&reader->types.list, type, context->err);
    proto_free(message);
}

/* A field is written "java.lang.String com.foo.Bar.name". */
static void name_field(struct perfetto_reader *reader, uint64_t id, struct bytes text)
{
    struct context *context = reader->context;
    uint32_t index = heapgraph_builder_field(&reader->builder, id);
    if (index == NONE)
        return;
    struct bytes name = text, type = bytes_cut(&name, ' ');
    bool has_type = type.size < text.size;
    reader->builder.graph.field_names.at[index] =
        (struct heapgraph_field){context_text(context, has_type ? name : text),
                                 has_type ? context_text(context, type) : NULL};
}

static void add_text(struct perfetto_reader *reader, const struct wire_field *field)
{
    struct context *context = reader->context;
    Heap__InternedText *entry =
        context_unpack(context, &heap__interned_text__descriptor, field->bytes);
    reader->is_damaged |= !entry;
    if (entry && field->number == GRAPH_FIELD_NAME)
        name_field(reader, entry->id, proto_bytes(entry->text));
    else if (entry && vec_push(&reader->types.locations,
                               context_text(context, proto_bytes(entry->text)), context->err))
        map_set(&reader->types.location_by_id, entry->id,
                (uint32_t)reader->types.locations.count - 1, context->err);
    proto_free(entry);
}

static void add_roots(struct perfetto_reader *reader, struct bytes message)
{
    uint64_t type = 0;
    struct wire_list list = wire_list_open(message, ROOT_TYPE);
    wire_list_next(&list, &type);

    list = wire_list_open(message, ROOT_IDS);
    for (uint64_t id; wire_list_next(&list, &id);)
        heapgraph_builder_add_root(&reader->builder, id,
                                   type < NOT_A_ROOT ? (enum root_type)type : 0);
}

static void add_other(struct perfetto_reader *reader, const struct wire_field *field)
{
    if (field->number == GRAPH_TYPE) {
        add_type(reader, field->bytes);
    } else if (field->number == GRAPH_FIELD_NAME || field->number == GRAPH_LOCATION) {
        add_text(reader, field);
    } else if (field->number == GRAPH_ROOT) {
        add_roots(reader, field->bytes);
    } else if (field->number == GRAPH_CONTINUED) {
        reader->has_ended = !field->value;
    } else if (field->number == GRAPH_HEAP_SIZE) {
        reader->has_heap_size = true;
        reader->heap_size = (int64_t)field->value;
    }
}

void perfetto_reader_add(struct perfetto_reader *reader, struct bytes packet)
{
    struct error *err = reader->context->err;
    if (reader->builder.graph.field_names.count == RUNTIME_FIELD) {
        struct heapgraph_field runtime = {
            context_text(reader->context, bytes_of_text(RUNTIME_FIELD_NAME))};
        (void)vec_push(&reader->builder.graph.field_names, runtime, err);
    }
    struct object_run run = {.count = 0};
    uint64_t index = 0;
    reader->has_ended = true;

    struct wire in = wire_open(packet);
    for (struct wire_field field; !error_is_set(err) && wire_next(&in, &field);) {
        if (field.number == GRAPH_OBJECT)
            reader->is_damaged |= !decode_object(reader, &run, field.bytes, err);
        else if (field.number == GRAPH_INDEX)
            index = field.value;
        else
            add_other(reader, &field);
        if (run.count == RUN_LENGTH)
            add_run(reader, &run, err);
    }
    add_run(reader, &run, err);
    vec_free(&run.targets);

    reader->is_damaged |= in.failed;
    reader->missing_packets += index != reader->next_index;
    reader->next_index = index + 1;
}

bool perfetto_reader_finish(struct perfetto_reader *reader, struct heapgraph *graph)
{
    perfetto_types_apply(&reader->types, &reader->builder);
    return heapgraph_builder_finish(&reader->builder, graph);
}

void perfetto_reader_destroy(struct perfetto_reader *reader)
{
    heapgraph_builder_destroy(&reader->builder);
    perfetto_types_destroy(&reader->types);
    vec_free(&reader->bitmaps);
}
