#include "heapgraph/builder.h"

#include <string.h>

static bool refuse_size(struct heapgraph_builder *builder)
{
    error_set(builder->err, ERROR_INPUT,
              "a Java dump has more than two billion objects or references");
    return error_advise(builder->err, "No Android heap is that large. Record it again.");
}

uint32_t heapgraph_builder_object(struct heapgraph_builder *builder, uint64_t id)
{
    struct heapgraph *graph = &builder->graph;
    uint32_t next = (uint32_t)graph->objects.count;
    bool has_room =
        next < INT32_MAX ? vec_reserve(&graph->objects, 1, builder->err) : refuse_size(builder);
    if (!has_room)
        return NONE;
    uint32_t index = map_get_or_add(&builder->object_by_id, id, next, builder->err);
    if (index == next)
        graph->objects.at[graph->objects.count++] =
            (struct heapgraph_object){.size = -1, .class = NONE, .root_type = NOT_A_ROOT};
    return index;
}

static bool add_class(struct heapgraph_builder *builder)
{
    struct heapgraph_class undefined = {
        .superclass = NONE, .loader = NONE, .class_object_superclass = NONE};
    return vec_push(&builder->graph.classes, undefined, builder->err);
}

uint32_t heapgraph_builder_class(struct heapgraph_builder *builder, uint64_t id)
{
    uint32_t next = (uint32_t)builder->graph.classes.count;
    uint32_t index = map_get_or_add(&builder->class_by_id, id, next, builder->err);
    return index != next || add_class(builder) ? index : NONE;
}

uint32_t heapgraph_builder_field(struct heapgraph_builder *builder, uint64_t id)
{
    uint32_t next = (uint32_t)builder->graph.field_names.count;
    uint32_t index = map_get_or_add(&builder->field_by_id, id, next, builder->err);
    return index != next || vec_resize(&builder->graph.field_names, next + 1, builder->err) ? index
                                                                                            : NONE;
}

bool heapgraph_builder_reserve(struct heapgraph_builder *builder, size_t count)
{
    struct heapgraph *graph = &builder->graph;
    if (graph->targets.count + count > INT32_MAX)
        return refuse_size(builder);
    return vec_reserve(&graph->targets, count, builder->err) &&
           vec_reserve(&graph->fields, count, builder->err);
}

void heapgraph_builder_define(struct heapgraph_builder *builder, uint32_t object, uint32_t class,
                              int64_t size, enum heap_type heap_type)
{
    uint32_t first = builder->first_reference, end = (uint32_t)builder->graph.targets.count;
    builder->first_reference = end;
    if (!error_is_set(builder->err))
        builder->graph.objects.at[object] = (struct heapgraph_object){
            size, class, first, end - first, NOT_A_ROOT, (uint8_t)heap_type};
}

void heapgraph_builder_add_root(struct heapgraph_builder *builder, uint64_t id, enum root_type type)
{
    (void)vec_push(&builder->roots, ((struct heapgraph_root){id, type}), builder->err);
}

void heapgraph_builder_add_registry(struct heapgraph_builder *builder, uint32_t object,
                                    uint64_t size)
{
    const uint64_t is_malloced = 1; /* a flag that ART keeps in the size */
    uint32_t next = (uint32_t)builder->registry_sizes.count;
    if (vec_push(&builder->registry_sizes, (int64_t)(MIN_OF(size, MAX_OBJECT_SIZE) & ~is_malloced),
                 builder->err))
        map_set(&builder->registry_by_object, object, next, builder->err);
}

static void mark_root(struct heapgraph_object *object, enum root_type type)
{
    static const int8_t rank[NOT_A_ROOT + 1] = {
        [ROOT_STICKY_CLASS] = 3, [ROOT_JNI_GLOBAL] = 2, [ROOT_JNI_LOCAL] = 1, [NOT_A_ROOT] = -1};
    if (rank[type] > rank[object->root_type])
        object->root_type = (uint8_t)type;
}

static void complete_objects(struct heapgraph_builder *builder)
{
    struct heapgraph *graph = &builder->graph;
    for (size_t i = 0; i < builder->roots.count; i++) {
        uint32_t object = map_get(&builder->object_by_id, builder->roots.at[i].id);
        if (object != NONE)
            mark_root(&graph->objects.at[object], builder->roots.at[i].type);
    }
    for (size_t i = 0; i < graph->objects.count; i++) {
        struct heapgraph_object *object = &graph->objects.at[i];
        if (object->class == NONE)
            object->class = heapgraph_stand_in(graph);
        if (object->heap_type >= HEAP_TYPE_ZYGOTE && !builder->collects_zygote)
            mark_root(object, ROOT_VM_INTERNAL);
    }
}

/* ART frees an object's native memory through a Cleaner, whose registry knows the size. */
static void add_native_bytes(struct heapgraph_builder *builder, uint32_t cleaner)
{
    struct heapgraph *graph = &builder->graph;
    if (heapgraph_get(graph, cleaner, "sun.misc.Cleaner.next") == cleaner) /* it has run */
        return;
    uint32_t owner = heapgraph_get(graph, cleaner, REFERENT_FIELD);
    uint32_t thunk = heapgraph_get(graph, cleaner, "sun.misc.Cleaner.thunk");
    uint32_t registry =
        heapgraph_get(graph, thunk, "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0");
    uint32_t size = map_get(&builder->registry_by_object, registry);
    if (owner != NONE && size != NONE)
        graph->native_bytes[owner] += builder->registry_sizes.at[size];
}

static void find_native_bytes(struct heapgraph_builder *builder)
{
    struct heapgraph *graph = &builder->graph;
    bool *is_cleaner = mem_new(graph->classes.count, sizeof *is_cleaner, builder->err);
    graph->native_bytes = mem_new(graph->objects.count, sizeof(int64_t), builder->err);
    if (is_cleaner && graph->native_bytes) {
        for (size_t i = 0; i < graph->classes.count; i++)
            is_cleaner[i] = graph->classes.at[i].name &&
                            strcmp(graph->classes.at[i].name, "sun.misc.Cleaner") == 0;
        for (uint32_t i = 0; i < graph->objects.count; i++)
            if (is_cleaner[graph->objects.at[i].class])
                add_native_bytes(builder, i);
    }
    free(is_cleaner);
}

bool heapgraph_builder_finish(struct heapgraph_builder *builder, struct heapgraph *graph)
{
    if (error_is_set(builder->err) || !add_class(builder))
        return false;
    complete_objects(builder);
    if (builder->registry_sizes.count)
        find_native_bytes(builder);
    *graph = builder->graph;
    builder->graph = (struct heapgraph){0};

    /* One dump is much like the next, so the map of objects is kept unless it is far too large. */
    struct map objects = builder->object_by_id;
    if (objects.count >= objects.capacity / 8)
        builder->object_by_id = (struct map){0};
    else
        objects = (struct map){0};
    heapgraph_builder_destroy(builder);
    map_clear(&objects);
    builder->object_by_id = objects;
    return !error_is_set(builder->err);
}

void heapgraph_builder_destroy(struct heapgraph_builder *builder)
{
    heapgraph_destroy(&builder->graph);
    map_destroy(&builder->object_by_id);
    map_destroy(&builder->class_by_id);
    map_destroy(&builder->field_by_id);
    map_destroy(&builder->registry_by_object);
    vec_free(&builder->roots);
    vec_free(&builder->registry_sizes);
    builder->first_reference = 0;
}
