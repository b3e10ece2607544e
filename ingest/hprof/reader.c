/* Three passes over the file. The first finds the classes and the roots. The second numbers the
 * objects, in the file's order, so that the third knows which references lead anywhere: ART's may
 * name objects that it does not write. The third also moves the values to the front of the file's
 * memory, which they never outgrow. */
#include "ingest/hprof/reader.h"

#include "heapgraph/values.h"
#include "ingest/hprof/classes.h"

/* Looking an id up misses the cache, so this many are fetched at once. */
enum { PENDING_IDS = 32 };

/* The most by which a made-up array's id exceeds that of the object that it lies in. */
enum { MADE_UP_DISTANCE = 16 };

struct thread_root {
    uint64_t id;
    uint32_t thread;
    bool is_thread;
};

struct hprof_reader {
    struct error *err;
    const struct cancel *cancel;
    struct hprof_cursor start;
    struct heapgraph_builder builder;
    struct hprof_classes classes;
    VEC(struct thread_root) thread_roots;
    bool has_contents; /* in any array */

    u32_vec record_classes; /* of each object's record; NONE if it is left out */
    size_t reference_count;

    uint64_t pending[PENDING_IDS]; /* the targets of the last references */
    size_t pending_count;
};

/* Shark strips a dump by filling each array with zeros or question marks. */
static bool is_filler(struct bytes data)
{
    for (size_t i = 0; i < data.size; i++)
        if (data.data[i] != 0 && data.data[i] != '?')
            return false;
    return true;
}

static void note_root(struct hprof_reader *reader, const struct hprof_record *record)
{
    if (record->root_type != NOT_A_ROOT)
        heapgraph_builder_add_root(&reader->builder, record->id, record->root_type);
    struct thread_root root = {record->id, record->thread, record->root_type == ROOT_THREAD_OBJECT};
    if (root.thread != NONE)
        (void)vec_push(&reader->thread_roots, root, reader->err);
}

static void survey(struct hprof_reader *reader)
{
    struct hprof_cursor cursor = reader->start;
    for (struct hprof_record record; !error_is_set(reader->err) && hprof_next(&cursor, &record);) {
        if (record.kind == HPROF_ROOT)
            note_root(reader, &record);
        else if (record.kind == HPROF_PRIMITIVE_ARRAY)
            reader->has_contents = reader->has_contents || !is_filler(record.data);
        else if (record.kind != HPROF_INSTANCE)
            hprof_classes_note(&reader->classes, &record);
    }
    if (!error_is_set(reader->err))
        hprof_classes_describe(&reader->classes);
}

/* Takes the next record if it is the array that ART made up for this instance. */
static bool take_made_up(const struct hprof_reader *reader, struct hprof_cursor *cursor,
                         const struct hprof_record *instance, uint32_t class,
                         struct hprof_record *array)
{
    struct hprof_slot slot = hprof_layout_of(&reader->classes, class)->made_up;
    if (instance->kind != HPROF_INSTANCE || !slot.width)
        return false;
    bool is_string = reader->builder.graph.classes.at[class].kind == KIND_STRING;
    uint64_t id = hprof_id_at(cursor, instance->data.data + slot.offset);
    struct hprof_cursor after = *cursor;
    if (id - instance->id > MADE_UP_DISTANCE || !hprof_next(&after, array) ||
        array->kind != (is_string ? HPROF_PRIMITIVE_ARRAY : HPROF_OBJECT_ARRAY) || array->id != id)
        return false;
    *cursor = after;
    return true;
}

static bool take_overhead(struct hprof_classes *classes, const struct hprof_record *record)
{
    uint32_t type = record->kind == HPROF_PRIMITIVE_ARRAY
                        ? map_get(&classes->type_by_overhead_id, record->id)
                        : NONE;
    uint64_t *size = type == NONE ? NULL : &hprof_layout_of(classes, 2 * type + 1)->object_size;
    if (size)
        *size = MIN_OF(*size + record->count, MAX_OBJECT_SIZE);
    return size;
}

/* Returns its class, or NONE if it is left out. Of two records with one id, the first counts. */
static uint32_t number_object(struct hprof_reader *reader, struct hprof_cursor *cursor,
                              const struct hprof_record *record)
{
    if (take_overhead(&reader->classes, record))
        return NONE;
    uint32_t class = record->id ? hprof_classes_find(&reader->classes, record) : NONE;
    if (class == NONE) {
        hprof_reject(cursor, record);
        return NONE;
    }
    size_t count = reader->builder.graph.objects.count;
    if (heapgraph_builder_object(&reader->builder, record->id) != count)
        return NONE;

    struct hprof_record array;
    const struct hprof_layout *layout = hprof_layout_of(&reader->classes, class);
    if (record->kind == HPROF_OBJECT_ARRAY)
        reader->reference_count += record->count;
    else if (record->kind != HPROF_PRIMITIVE_ARRAY)
        reader->reference_count += layout->reference_count + (layout->made_up.width != 0);
    if (take_made_up(reader, cursor, record, class, &array) && array.kind == HPROF_OBJECT_ARRAY)
        reader->reference_count += array.count;
    return class;
}

static void number_objects(struct hprof_reader *reader, struct hprof_dump *dump)
{
    struct hprof_cursor cursor = reader->start;
    for (struct hprof_record record; !error_is_set(reader->err) && hprof_next(&cursor, &record);) {
        if (record.kind >= HPROF_CLASS) {
            uint32_t class = number_object(reader, &cursor, &record);
            (void)vec_push(&reader->record_classes, class, reader->err);
        }
    }
    dump->damage = cursor.damage;
    dump->is_cut = !cursor.has_ended;
    dump->has_another = cursor.has_ended && hprof_has_another(&cursor);
}

static void resolve_pending(struct hprof_reader *reader)
{
    u32_vec *targets = &reader->builder.graph.targets;
    for (size_t i = 0; i < reader->pending_count; i++)
        targets->at[targets->count - reader->pending_count + i] =
            reader->pending[i] ? heapgraph_builder_find(&reader->builder, reader->pending[i])
                               : NONE;
    reader->pending_count = 0;
}

/* Room for all of them was reserved, so this cannot fail. */
static inline void add_reference(struct hprof_reader *reader, const uint8_t *id_bytes,
                                 uint32_t field)
{
    uint64_t id = hprof_id_at(&reader->start, id_bytes);
    if (reader->pending_count == PENDING_IDS)
        resolve_pending(reader);
    if (id)
        map_prefetch(&reader->builder.object_by_id, id);
    reader->pending[reader->pending_count++] = id;
    heapgraph_builder_add_reference(&reader->builder, 0, field);
}

static void add_bytes(struct hprof_reader *reader, const uint8_t *bytes, size_t size)
{
    struct heapgraph_values *values = &reader->builder.graph.values;
    memmove(values->data + values->size, bytes, size);
    values->size += size;
}

static void add_elements(struct hprof_reader *reader, const struct hprof_record *array,
                         uint32_t field)
{
    if (array->kind == HPROF_OBJECT_ARRAY) {
        for (size_t at = 0; at < array->data.size; at += reader->start.id_size)
            add_reference(reader, array->data.data + at, field);
    } else if (reader->has_contents && (array->data.size || !array->count)) {
        add_bytes(reader, &(uint8_t){(uint8_t)array->type}, 1);
        add_bytes(reader, array->data.data, array->data.size);
    }
}

/* Returns what the array adds to the object's size. The values come last, since they overwrite the
 * record. */
static int64_t add_fields(struct hprof_reader *reader, struct hprof_cursor *cursor,
                          const struct hprof_record *record, uint32_t class)
{
    const struct hprof_layout *layout = hprof_layout_of(&reader->classes, class);
    const struct hprof_slot *slots = reader->classes.slots.at;
    const uint8_t *data = record->data.data;
    struct hprof_record array;
    bool has_array = take_made_up(reader, cursor, record, class, &array);

    size_t slot = layout->first_slot;
    for (uint32_t i = 0; i < layout->reference_count; i++, slot++)
        add_reference(reader, data + slots[slot].offset, slots[slot].field);
    if (layout->made_up.width && !has_array)
        add_reference(reader, data + layout->made_up.offset, layout->made_up.field);
    for (uint32_t i = 0; i < layout->value_count; i++, slot++)
        add_bytes(reader, data + slots[slot].offset, slots[slot].width);
    if (!has_array)
        return 0;
    add_elements(reader, &array, layout->made_up.field);
    return array.kind == HPROF_OBJECT_ARRAY
               ? 0
               : (int64_t)round_up_to_8((uint64_t)array.count * value_type_widths[array.type]);
}

static void define_objects(struct hprof_reader *reader)
{
    struct heapgraph_values *values = &reader->builder.graph.values;
    struct hprof_cursor cursor = reader->start;
    enum heap_type heap_type = HEAP_TYPE_UNKNOWN;
    uint32_t object = 0;
    size_t records = 0;
    for (struct hprof_record record; hprof_next(&cursor, &record);) {
        heap_type = record.kind == HPROF_HEAP ? record.heap_type : heap_type;
        uint32_t class = record.kind < HPROF_CLASS ? NONE : reader->record_classes.at[records++];
        if (class == NONE)
            continue;
        size_t first = values->size;
        int64_t size = hprof_classes_size_of(&reader->classes, class, &record);
        if (record.kind == HPROF_CLASS || record.kind == HPROF_INSTANCE)
            size += add_fields(reader, &cursor, &record, class);
        else
            add_elements(reader, &record, NONE);
        values->runs[object] = (struct value_range){first, (uint32_t)(values->size - first)};
        heapgraph_builder_define(&reader->builder, object++, class, size, heap_type);
    }
    resolve_pending(reader);
}

/* It reads the classes' records, and so comes before the values overwrite them. */
static void find_loaders(struct hprof_reader *reader)
{
    for (size_t i = 0; i < reader->classes.types.count; i++)
        reader->builder.graph.classes.at[2 * i].loader = heapgraph_builder_find(
            &reader->builder,
            hprof_class_of(&reader->start, reader->classes.types.at[i].record).loader_id);
}

static void find_threads(struct hprof_reader *reader)
{
    struct map thread_by_number = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < reader->thread_roots.count; i++) {
            struct thread_root root = reader->thread_roots.at[i];
            uint32_t object = heapgraph_builder_find(&reader->builder, root.id);
            uint32_t thread = map_get(&thread_by_number, root.thread);
            if (object != NONE && pass == 0 && root.is_thread)
                map_set(&thread_by_number, root.thread, object, reader->err);
            else if (object != NONE && pass == 1 && !root.is_thread && thread != NONE)
                map_get_or_add(&reader->builder.graph.values.thread_by_root, object, thread,
                               reader->err);
        }
    }
    map_destroy(&thread_by_number);
}

static void find_registries(struct heapgraph_builder *builder)
{
    const struct heapgraph *graph = &builder->graph;
    bool *is_registry = mem_new(graph->classes.count, sizeof *is_registry, builder->err);
    for (size_t i = 0; is_registry && i < graph->classes.count; i++)
        is_registry[i] =
            strcmp(graph->classes.at[i].name, "libcore.util.NativeAllocationRegistry") == 0;
    for (uint32_t i = 0; is_registry && i < graph->objects.count; i++) {
        if (!is_registry[graph->objects.at[i].class])
            continue;
        int64_t size =
            heapgraph_value(graph, i, "libcore.util.NativeAllocationRegistry.size").integer;
        heapgraph_builder_add_registry(builder, i, (uint64_t)MAX_OF(size, 0));
    }
    free(is_registry);
}

static bool build(struct hprof_reader *reader, struct buf *file)
{
    struct heapgraph_builder *builder = &reader->builder;
    struct heapgraph_values *values = &builder->graph.values;
    values->runs = mem_new(builder->graph.objects.count, sizeof *values->runs, reader->err);
    if (!values->runs || !heapgraph_builder_reserve(builder, reader->reference_count))
        return false;
    find_loaders(reader);
    values->data = (uint8_t *)file->data;
    *file = (struct buf){0};
    define_objects(reader);
    uint8_t *smaller = mem_resize(values->data, values->size, 1, reader->err);
    values->data = smaller ? smaller : values->data;
    values->layouts = reader->classes.value_layouts.at;
    reader->classes.value_layouts.at = NULL;

    find_threads(reader);
    find_registries(builder);
    builder->collects_zygote = reader->classes.runtime == RUNTIME_DALVIK;
    return !error_is_set(reader->err);
}

static bool refuse_empty(const struct hprof_dump *dump, const char *name, struct error *err)
{
    error_set(err, ERROR_INPUT, "%s is an HPROF heap dump that %s", name,
              dump->damage.places ? "is damaged, so that no object can be read"
              : dump->is_cut      ? "is cut off before its first object"
                                  : "has no objects");
    return error_advise(err, HPROF_COPY_AGAIN);
}

bool hprof_read(struct hprof_dump *dump, struct buf *file, const char *name,
                struct context *context)
{
    struct error *err = context->err;
    struct hprof_reader reader = {err, context->store->cancel, .builder = {err}};
    reader.classes = (struct hprof_classes){context, &reader.start, &reader.builder};
    *dump = (struct hprof_dump){0};
    if (hprof_open(&reader.start, buf_bytes(file), name, err)) {
        survey(&reader);
        number_objects(&reader, dump);
    }
    if (!error_is_set(err) && cancel_check(reader.cancel, err) &&
        (reader.builder.graph.objects.count || refuse_empty(dump, name, err)) &&
        build(&reader, file))
        heapgraph_builder_finish(&reader.builder, &dump->graph);
    dump->time_ms = reader.start.time_ms;
    dump->missing_names = reader.classes.missing_names;
    dump->is_stripped = !reader.has_contents;

    buf_destroy(file);
    heapgraph_builder_destroy(&reader.builder);
    hprof_classes_destroy(&reader.classes);
    vec_free(&reader.thread_roots);
    vec_free(&reader.record_classes);
    return !error_is_set(err);
}
