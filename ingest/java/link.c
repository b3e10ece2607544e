/* The end of reading a dump: joins its objects to their types, field names and roots. */
#include "base/text.h"
#include "ingest/context.h"
#include "ingest/java/reader.h"

/* Ends a cycle among superclasses. */
enum { MAX_SUPERCLASSES = 1024 };

#define CLASS_PREFIX "java.lang.Class<"

static const char *known(struct context *context, const char *name)
{
    return context_text(context, bytes_of_text(name));
}

static int compare_type_ids(const void *a, const void *b)
{
    const struct graph_type *one = a, *other = b;
    return one->id != other->id ? COMPARE(one->id, other->id)
                                : COMPARE(one->first_field, other->first_field);
}

/* Types that no object uses become classes too, in the order of their ids. */
static bool index_types(struct graph_reader *reader, struct error *err)
{
    vec_sort(&reader->types, compare_type_ids);
    for (uint32_t i = 0; i < reader->types.count; i++)
        if (!map_set(&reader->type_by_id, reader->types.at[i].id, i, err) ||
            graph_reader_class(reader, reader->types.at[i].id, err) == NONE)
            return false;
    for (uint32_t i = 0; i < reader->types.count; i++) {
        struct graph_type *type = &reader->types.at[i];
        type->super_type =
            type->superclass_id ? map_get(&reader->type_by_id, type->superclass_id) : NONE;
    }
    return true;
}

static struct graph_class describe_class(struct graph_reader *reader, const struct graph_type *type,
                                         struct error *err)
{
    uint32_t location =
        type->has_location ? map_get(&reader->location_by_id, type->location_id) : NONE;
    reader->unknown_locations += type->has_location && location == NONE;
    return (struct graph_class){
        .name = type->name,
        .location = location == NONE ? NULL : reader->locations.at[location],
        .kind_name = class_kind_names[type->kind],
        .kind = type->kind,
        .superclass = NONE,
        .extends =
            type->super_type == NONE ? NONE : graph_reader_class(reader, type->superclass_id, err),
        .loader = type->loader_id ? graph_reader_object(reader, type->loader_id, err) : NONE,
    };
}

/* Returns each class's type, or NONE for one that has none. */
static uint32_t *make_classes(struct graph_reader *reader, struct graph_class *first_class,
                              struct error *err)
{
    struct graph *graph = &reader->graph;
    size_t count = reader->class_type_ids.count;
    uint32_t *types = NULL;
    if (!vec_resize(&graph->classes, count + 1, err) ||
        !(types = mem_new(count + 1, sizeof *types, err)))
        return NULL;

    for (size_t i = 0; i < count; i++) {
        types[i] = map_get(&reader->type_by_id, reader->class_type_ids.at[i]);
        graph->classes.at[i] =
            types[i] == NONE
                ? (struct graph_class){.superclass = NONE, .loader = NONE, .extends = NONE}
                : describe_class(reader, &reader->types.at[types[i]], err);
    }
    if (!first_class->kind_name)
        *first_class = graph->classes.at[0];
    types[count] = NONE;
    graph->classes.at[count] = *first_class;
    return types;
}

/* Pairs references with the fields of the type, then of its superclass, and so on. */
static void name_references(struct graph_reader *reader, const struct object *object, uint32_t type)
{
    uint32_t *field = &reader->graph.fields.at[object->first_reference];
    uint32_t *end = field + object->reference_count;
    while (end > field && end[-1] == RUNTIME_FIELD)
        end--;
    for (int depth = 0; field < end && type != NONE && depth < MAX_SUPERCLASSES; depth++) {
        const struct graph_type *declarer = &reader->types.at[type];
        for (uint32_t i = 0; i < declarer->field_count && field < end; i++)
            *field++ = reader->type_fields.at[declarer->first_field + i];
        type = declarer->super_type;
    }
    reader->unnamed_fields += field < end;
}

static void complete_objects(struct graph_reader *reader, const uint32_t *types)
{
    struct graph *graph = &reader->graph;
    for (size_t i = 0; i < graph->objects.count; i++) {
        struct object *object = &graph->objects.at[i];
        if (object->class == NONE)
            object->class = graph_stand_in(graph);
        if (types[object->class] == NONE)
            continue;
        const struct graph_type *type = &reader->types.at[types[object->class]];
        if (object->size == 0)
            object->size = type->object_size;
        bool has_fields = type->kind != KIND_ARRAY && type->kind != KIND_STRING &&
                          type->kind != KIND_NO_REFERENCES;
        if (object->reference_count && has_fields && !object->names_its_fields)
            name_references(reader, object, types[object->class]);
    }
}

static void mark_root(struct object *object, enum root_type type)
{
    static const int8_t rank[NOT_A_ROOT + 1] = {
        [ROOT_STICKY_CLASS] = 3, [ROOT_JNI_GLOBAL] = 2, [ROOT_JNI_LOCAL] = 1, [NOT_A_ROOT] = -1};
    if (rank[type] > rank[object->root_type])
        object->root_type = (uint8_t)type;
}

static void mark_roots(struct graph_reader *reader)
{
    struct graph *graph = &reader->graph;
    for (size_t i = 0; i < reader->roots.count; i++) {
        uint32_t object = map_get(&reader->object_by_id, reader->roots.at[i].id);
        if (object != NONE)
            mark_root(&graph->objects.at[object], reader->roots.at[i].type);
    }
    /* These heaps are never collected, though the trace lists no roots for them. */
    for (size_t i = 0; i < graph->objects.count; i++)
        if (graph->objects.at[i].heap_type >= HEAP_ZYGOTE)
            mark_root(&graph->objects.at[i], ROOT_VM_INTERNAL);
}

/* The target of an object's field, or NONE. The object may be NONE too. */
static uint32_t follow(const struct graph *graph, uint32_t owner, const char *field_name)
{
    const struct object *object = owner == NONE ? NULL : &graph->objects.at[owner];
    for (uint32_t i = 0; object && i < object->reference_count; i++) {
        uint32_t field = graph->fields.at[object->first_reference + i];
        if (field != NONE && graph->field_names.at[field].name == field_name)
            return graph->targets.at[object->first_reference + i];
    }
    return NONE;
}

/* ART frees an object's native memory through a Cleaner, whose registry knows the size. */
static void find_native_bytes(struct context *context, struct graph_reader *reader)
{
    struct graph *graph = &reader->graph;
    if (!reader->registry_sizes.count ||
        !(graph->native_bytes = mem_new(graph->objects.count, sizeof(int64_t), context->err)))
        return;
    const char *cleaner = known(context, "sun.misc.Cleaner");
    const char *next = known(context, "sun.misc.Cleaner.next");
    const char *thunk = known(context, "sun.misc.Cleaner.thunk");
    const char *outer = known(context, "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0");

    for (uint32_t i = 0; i < graph->objects.count; i++) {
        bool is_cleaner = graph->classes.at[graph->objects.at[i].class].name == cleaner;
        if (!is_cleaner || follow(graph, i, next) == i) /* it points at itself once it has run */
            continue;
        uint32_t owner = follow(graph, i, graph->referent);
        uint32_t registry = follow(graph, follow(graph, i, thunk), outer);
        uint32_t size = map_get(&reader->registry_by_object, registry);
        if (owner != NONE && size != NONE)
            graph->native_bytes[owner] += reader->registry_sizes.at[size];
    }
}

static bool is_class_object(const struct graph_class *class)
{
    return class->name && text_starts_with(class->name, CLASS_PREFIX) &&
           text_ends_with(class->name, ">");
}

/* Classes are matched by name and location. That of a class object names the class it stands for.
 */
static uint32_t class_key(struct context *context, struct intern *keys,
                          const struct graph_class *class)
{
    const char *name = class->name;
    if (is_class_object(class)) {
        size_t prefix = strlen(CLASS_PREFIX);
        name = context_text(context, bytes_of(name + prefix, strlen(name) - prefix - 1));
    }
    const char *key[] = {name, class->location};
    return intern_add(keys, bytes_of(key, sizeof key), context->err);
}

/* As Perfetto does, this goes by the class objects' own references, which Android 11 has too. */
static void find_superclasses(struct context *context, struct graph *graph)
{
    const char *super_field = known(context, "java.lang.Class.superClass");
    uint32_t count = graph_stand_in(graph);
    struct intern keys = {0};
    struct {
        uint32_t key;              /* by class */
        bool has_class_objects;    /* by class */
        uint32_t class, super_key; /* by key; there are no more keys than classes */
    } *of = mem_new(count + 1, sizeof *of, context->err);

    for (uint32_t i = 0; of && i < count; i++)
        of[i].class = of[i].super_key = NONE;
    for (uint32_t i = 0; of && i < count && !error_is_set(context->err); i++) {
        of[i].key = class_key(context, &keys, &graph->classes.at[i]);
        of[i].has_class_objects = is_class_object(&graph->classes.at[i]);
        if (!of[i].has_class_objects && of[i].key != NONE)
            of[of[i].key].class = i;
    }
    for (uint32_t i = 0; of && i < graph->objects.count && !error_is_set(context->err); i++) {
        uint32_t class = graph->objects.at[i].class;
        uint32_t super = of[class].has_class_objects ? follow(graph, i, super_field) : NONE;
        if (super != NONE && graph->objects.at[super].class < count)
            of[of[class].key].super_key = of[graph->objects.at[super].class].key;
    }
    for (uint32_t i = 0; of && i < count && !error_is_set(context->err); i++) {
        struct graph_class *class = &graph->classes.at[i];
        uint32_t super_key = of[of[i].key].super_key;
        if (super_key != NONE && !of[i].has_class_objects && class->name &&
            !text_ends_with(class->name, "[]"))
            class->superclass = of[super_key].class;
    }
    intern_destroy(&keys);
    free(of);
}

void graph_reader_finish(struct context *context, struct graph_reader *reader,
                         struct graph_class *first_class)
{
    struct graph *graph = &reader->graph;
    uint32_t *types = NULL;
    if (!error_is_set(context->err) && index_types(reader, context->err))
        types = make_classes(reader, first_class, context->err);
    if (types && !error_is_set(context->err)) {
        complete_objects(reader, types);
        graph->referent = known(context, "java.lang.ref.Reference.referent");
        mark_roots(reader);
        find_native_bytes(context, reader);
        find_superclasses(context, graph);
    }
    free(types);
}
