/* Objects are read in place, since they come by the million. The time goes into looking up their
 * ids, so a run of objects is decoded first, and the map's slots are fetched meanwhile. */
#include "ingest/java/reader.h"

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

/* 1 TiB, which keeps sums from overflowing. */
#define MAX_OBJECT_SIZE (UINT64_C(1) << 40)

/* An object, decoded but not yet looked up. */
struct raw_object {
    struct bytes message;
    uint32_t present; /* a bit for each field */
    uint64_t values[OBJECT_FIELDS];
    size_t target_count; /* in the run's `targets` */
};

struct run {
    struct raw_object objects[RUN_LENGTH];
    size_t count;
    u64_vec targets;
};

uint32_t graph_reader_object(struct graph_reader *reader, uint64_t id, struct error *err)
{
    struct graph *graph = &reader->graph;
    uint32_t next = (uint32_t)graph->objects.count;
    uint32_t index = map_get_or_add(&reader->object_by_id, id, next, err);
    struct object mentioned = {.size = -1, .class = NONE, .root_type = NOT_A_ROOT};
    return index != next || vec_push(&graph->objects, mentioned, err) ? index : NONE;
}

uint32_t graph_reader_class(struct graph_reader *reader, uint64_t type_id, struct error *err)
{
    uint32_t next = (uint32_t)reader->class_type_ids.count;
    uint32_t index = map_get_or_add(&reader->class_by_type_id, type_id, next, err);
    return index != next || vec_push(&reader->class_type_ids, type_id, err) ? index : NONE;
}

static uint32_t find_field(struct graph_reader *reader, uint64_t id, struct error *err)
{
    struct graph *graph = &reader->graph;
    uint32_t next = (uint32_t)graph->field_names.count;
    uint32_t index = map_get_or_add(&reader->field_by_id, id, next, err);
    return index != next || vec_push(&graph->field_names, (struct graph_field){0}, err) ? index
                                                                                        : NONE;
}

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

static bool decode_object(struct graph_reader *reader, struct run *run, struct bytes message,
                          struct error *err)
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
    map_prefetch(&reader->object_by_id, reader->last_id);
    for (size_t i = first; i < run->targets.count; i++) {
        if (run->targets.at[i]) {
            run->targets.at[i] += raw->values[OBJECT_TARGET_BASE];
            map_prefetch(&reader->object_by_id, run->targets.at[i]);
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

static bool reserve_references(struct graph *graph, size_t count, struct error *err)
{
    if (count >= NONE - graph->targets.count || count >= NONE - 2 - graph->objects.count) {
        error_set(err, ERROR_INPUT, "a Java dump has more than four billion references");
        return error_advise(err, "No Android heap is that large. Record it again.");
    }
    return vec_reserve(&graph->targets, count, err) && vec_reserve(&graph->fields, count, err);
}

static inline void add_reference(struct graph_reader *reader, uint64_t target, uint32_t field,
                                 struct error *err)
{
    struct graph *graph = &reader->graph;
    graph->targets.at[graph->targets.count++] =
        target ? graph_reader_object(reader, target, err) : NONE;
    graph->fields.at[graph->fields.count++] = field;
}

static int64_t bitmap_value(const struct raw_object *raw, enum object_field field)
{
    return raw->present & BIT(field) ? (int64_t)raw->values[field] : CELL_NULL;
}

static void add_rare_fields(struct graph_reader *reader, const struct raw_object *raw,
                            uint32_t index, struct error *err)
{
    struct wire_list ids = wire_list_open(raw->message, OBJECT_RUNTIME_TARGETS);
    for (uint64_t id; (raw->present & BIT(OBJECT_RUNTIME_TARGETS)) && wire_list_next(&ids, &id) &&
                      reserve_references(&reader->graph, 1, err);)
        add_reference(reader, id, RUNTIME_FIELD, err);

    if (raw->present & BIT(OBJECT_REGISTRY_SIZE)) {
        uint64_t size = MIN_OF(raw->values[OBJECT_REGISTRY_SIZE], MAX_OBJECT_SIZE);
        uint32_t next = (uint32_t)reader->registry_sizes.count;
        if (vec_push(&reader->registry_sizes, (int64_t)(size & ~UINT64_C(1)), err)) /* a flag */
            map_set(&reader->registry_by_object, index, next, err);
    }
    if (raw->present & BITMAP_FIELDS) {
        struct bitmap bitmap = {
            index, bitmap_value(raw, OBJECT_BITMAP_WIDTH), bitmap_value(raw, OBJECT_BITMAP_HEIGHT),
            bitmap_value(raw, OBJECT_BITMAP_ID), bitmap_value(raw, OBJECT_BITMAP_SOURCE)};
        (void)vec_push(&reader->graph.bitmaps, bitmap, err);
    }
}

static void add_object(struct graph_reader *reader, const struct raw_object *raw,
                       const u64_vec *targets, size_t first_target, struct error *err)
{
    struct graph *graph = &reader->graph;
    if (raw->present & BIT(OBJECT_HEAP_TYPE)) {
        uint64_t type = raw->values[OBJECT_HEAP_TYPE];
        reader->heap_type = type < HEAP_TYPES ? (enum heap_type)type : HEAP_UNKNOWN;
    }
    size_t field_count = count_field_ids(raw);
    if (field_count && field_count != raw->target_count) {
        reader->is_unsound = true;
        return;
    }
    uint32_t index = graph_reader_object(reader, raw->values[OBJECT_ID], err);
    if (index == NONE || !reserve_references(graph, raw->target_count, err))
        return;
    if (graph->objects.at[index].class != NONE) { /* defined twice: ids are off after a loss */
        reader->is_unsound = true;
        return;
    }

    uint32_t first = (uint32_t)graph->targets.count;
    for (size_t i = 0; i < raw->target_count; i++)
        add_reference(reader, targets->at[first_target + i], NONE, err);
    struct wire_list ids = wire_list_open(raw->message, OBJECT_FIELD_IDS);
    uint64_t id;
    for (size_t i = 0; i < field_count && wire_list_next(&ids, &id); i++)
        graph->fields.at[first + i] = find_field(reader, id, err);
    if (raw->present >= BIT(OBJECT_REGISTRY_SIZE))
        add_rare_fields(reader, raw, index, err);

    graph->objects.at[index] = (struct object){
        .size = (int64_t)MIN_OF(raw->values[OBJECT_SIZE], MAX_OBJECT_SIZE),
        .class = graph_reader_class(reader, raw->values[OBJECT_TYPE], err),
        .first_reference = first,
        .reference_count = (uint32_t)graph->targets.count - first,
        .root_type = NOT_A_ROOT,
        .heap_type = (uint8_t)reader->heap_type,
        .names_its_fields = field_count > 0,
    };
}

static void add_run(struct graph_reader *reader, struct run *run, struct error *err)
{
    size_t first_target = 0;
    for (size_t i = 0; i < run->count && !error_is_set(err); i++) {
        add_object(reader, &run->objects[i], &run->targets, first_target, err);
        first_target += run->objects[i].target_count;
    }
    run->count = run->targets.count = 0;
}

static void add_type(struct context *context, struct graph_reader *reader, struct bytes bytes)
{
    Heap__Type *message = context_unpack(context, &heap__type__descriptor, bytes);
    reader->is_unsound |= !message;
    if (!message)
        return;
    struct graph_type type = {
        .id = message->id,
        .name = context_text(context, proto_bytes(message->name)),
        .has_location = message->has_location_id,
        .location_id = message->location_id,
        .superclass_id = message->superclass_id,
        .loader_id = message->loader_id,
        .object_size = (int64_t)MIN_OF(message->object_size, MAX_OBJECT_SIZE),
        .kind = message->kind < CLASS_KINDS ? (enum class_kind)message->kind : KIND_UNKNOWN,
        .first_field = (uint32_t)reader->type_fields.count,
        .field_count = (uint32_t)message->n_field_ids,
    };
    for (size_t i = 0; i < message->n_field_ids; i++)
        (void)vec_push(&reader->type_fields,
                       find_field(reader, message->field_ids[i], context->err), context->err);
    if (vec_push(&reader->types, type, context->err))
        map_set(&reader->type_by_id, type.id, (uint32_t)reader->types.count - 1, context->err);
    proto_free(message);
}

/* A field is written "java.lang.String com.foo.Bar.name". */
static void name_field(struct context *context, struct graph_reader *reader, uint64_t id,
                       struct bytes text)
{
    uint32_t index = find_field(reader, id, context->err);
    if (index == NONE)
        return;
    struct bytes name = text, type = bytes_cut(&name, ' ');
    bool has_type = type.size < text.size;
    reader->graph.field_names.at[index] =
        (struct graph_field){context_text(context, has_type ? name : text),
                             has_type ? context_text(context, type) : NULL};
}

static void add_text(struct context *context, struct graph_reader *reader,
                     const struct wire_field *field)
{
    Heap__InternedText *entry =
        context_unpack(context, &heap__interned_text__descriptor, field->bytes);
    reader->is_unsound |= !entry;
    if (entry && field->number == GRAPH_FIELD_NAME)
        name_field(context, reader, entry->id, proto_bytes(entry->text));
    else if (entry && vec_push(&reader->locations, context_text(context, proto_bytes(entry->text)),
                               context->err))
        map_set(&reader->location_by_id, entry->id, (uint32_t)reader->locations.count - 1,
                context->err);
    proto_free(entry);
}

static void add_roots(struct graph_reader *reader, struct bytes message, struct error *err)
{
    uint64_t type = 0;
    struct wire_list list = wire_list_open(message, ROOT_TYPE);
    wire_list_next(&list, &type);

    struct graph_root root = {.type = type < NOT_A_ROOT ? (enum root_type)type : 0};
    list = wire_list_open(message, ROOT_IDS);
    while (wire_list_next(&list, &root.id) && vec_push(&reader->roots, root, err))
        continue;
}

static void add_other(struct context *context, struct graph_reader *reader,
                      const struct wire_field *field)
{
    if (field->number == GRAPH_TYPE) {
        add_type(context, reader, field->bytes);
    } else if (field->number == GRAPH_FIELD_NAME || field->number == GRAPH_LOCATION) {
        add_text(context, reader, field);
    } else if (field->number == GRAPH_ROOT) {
        add_roots(reader, field->bytes, context->err);
    } else if (field->number == GRAPH_CONTINUED) {
        reader->has_ended = !field->value;
    } else if (field->number == GRAPH_HEAP_SIZE) {
        reader->has_heap_size = true;
        reader->heap_size = (int64_t)field->value;
    }
}

void graph_reader_add(struct context *context, struct graph_reader *reader, struct bytes packet)
{
    struct error *err = context->err;
    if (reader->graph.field_names.count == RUNTIME_FIELD) {
        struct graph_field runtime = {
            context_text(context, bytes_of_text("runtimeInternalObjects"))};
        (void)vec_push(&reader->graph.field_names, runtime, err);
    }
    struct run run = {.count = 0};
    uint64_t index = 0;
    reader->has_ended = true;

    struct wire in = wire_open(packet);
    for (struct wire_field field; !error_is_set(err) && wire_next(&in, &field);) {
        if (field.number == GRAPH_OBJECT)
            reader->is_unsound |= !decode_object(reader, &run, field.bytes, err);
        else if (field.number == GRAPH_INDEX)
            index = field.value;
        else
            add_other(context, reader, &field);
        if (run.count == RUN_LENGTH)
            add_run(reader, &run, err);
    }
    add_run(reader, &run, err);
    vec_free(&run.targets);

    reader->is_unsound |= in.failed;
    reader->missing_packets += index != reader->next_index;
    reader->next_index = index + 1;
}

void graph_reader_inherit(struct graph_reader *reader, struct graph_leftovers *leftovers,
                          struct error *err)
{
    struct graph *graph = &reader->graph;
    reader->object_by_id = leftovers->object_by_id;
    map_clear(&reader->object_by_id);
    if (vec_reserve(&graph->objects, leftovers->object_count / 8 * 9, err))
        reserve_references(graph, leftovers->reference_count / 8 * 9, err);
    *leftovers = (struct graph_leftovers){0};
}

void graph_reader_bequeath(struct graph_reader *reader, struct graph_leftovers *leftovers)
{
    const struct graph *graph = &reader->graph;
    if (reader->object_by_id.count < reader->object_by_id.capacity / 8)
        return;
    map_destroy(&leftovers->object_by_id);
    *leftovers =
        (struct graph_leftovers){reader->object_by_id, graph->objects.count, graph->targets.count};
    reader->object_by_id = (struct map){0};
}

void graph_reader_destroy(struct graph_reader *reader)
{
    graph_destroy(&reader->graph);
    map_destroy(&reader->object_by_id);
    map_destroy(&reader->class_by_type_id);
    map_destroy(&reader->type_by_id);
    map_destroy(&reader->field_by_id);
    map_destroy(&reader->location_by_id);
    map_destroy(&reader->registry_by_object);
    vec_free(&reader->class_type_ids);
    vec_free(&reader->types);
    vec_free(&reader->type_fields);
    vec_free(&reader->locations);
    vec_free(&reader->roots);
    vec_free(&reader->registry_sizes);
}
