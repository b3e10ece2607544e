#include "ingest/java/perfetto_types.h"

#include "base/intern.h"
#include "base/text.h"

/* Ends a cycle among superclasses. */
enum { MAX_SUPERCLASSES = 1024 };

#define CLASS_PREFIX "java.lang.Class<"

static int compare_type_ids(const void *a, const void *b)
{
    const struct perfetto_type *one = a, *other = b;
    return one->id != other->id ? COMPARE(one->id, other->id)
                                : COMPARE(one->first_field, other->first_field);
}

/* Returns each class's type, or NONE. Types that no object uses become classes too, in the order of
 * their ids. */
static uint32_t *match_classes(struct perfetto_types *types, struct heapgraph_builder *builder)
{
    vec_sort(&types->list, compare_type_ids);
    for (size_t i = 0; i < types->list.count; i++)
        heapgraph_builder_class(builder, types->list.at[i].id);
    size_t count = builder->graph.classes.count;
    uint32_t *type_of =
        error_is_set(builder->err) ? NULL : mem_new(count, sizeof *type_of, builder->err);
    if (!type_of)
        return NULL;
    for (size_t i = 0; i < count; i++)
        type_of[i] = NONE;
    for (uint32_t i = 0; i < types->list.count; i++)
        type_of[map_get(&builder->class_by_id, types->list.at[i].id)] = i;
    for (size_t i = 0; i < types->list.count; i++) {
        struct perfetto_type *type = &types->list.at[i];
        uint32_t super =
            type->superclass_id ? map_get(&builder->class_by_id, type->superclass_id) : NONE;
        type->super_type = super == NONE ? NONE : type_of[super];
    }
    return type_of;
}

static struct heapgraph_class describe_class(struct perfetto_types *types,
                                             const struct perfetto_type *type,
                                             struct heapgraph_builder *builder)
{
    uint32_t location =
        type->has_location ? map_get(&types->location_by_id, type->location_id) : NONE;
    types->unknown_locations += type->has_location && location == NONE;
    return (struct heapgraph_class){
        .name = type->name,
        .location = location == NONE ? NULL : types->locations.at[location],
        .kind = type->kind,
        .superclass =
            type->super_type == NONE ? NONE : heapgraph_builder_class(builder, type->superclass_id),
        .class_object_superclass = NONE,
        .loader = type->loader_id ? heapgraph_builder_object(builder, type->loader_id) : NONE,
    };
}

/* Pairs references with the fields of the type, then of its superclass, and so on. */
static void name_references(struct perfetto_types *types, uint32_t type, uint32_t *field,
                            const uint32_t *end)
{
    if (*field != NONE) /* the object named its own */
        return;
    while (end > field && end[-1] == RUNTIME_FIELD)
        end--;
    for (int depth = 0; field < end && type != NONE && depth < MAX_SUPERCLASSES; depth++) {
        const struct perfetto_type *declarer = &types->list.at[type];
        for (uint32_t i = 0; i < declarer->field_count && field < end; i++)
            *field++ = types->fields.at[declarer->first_field + i];
        type = declarer->super_type;
    }
    types->unnamed_fields += field < end;
}

static void complete_objects(struct perfetto_types *types, const uint32_t *type_of,
                             struct heapgraph *graph)
{
    for (size_t i = 0; i < graph->objects.count; i++) {
        struct heapgraph_object *object = &graph->objects.at[i];
        if (object->class == NONE || type_of[object->class] == NONE)
            continue;
        const struct perfetto_type *type = &types->list.at[type_of[object->class]];
        if (object->size == 0)
            object->size = type->object_size;
        bool has_fields = type->kind != KIND_ARRAY && type->kind != KIND_STRING &&
                          type->kind != KIND_NO_REFERENCES;
        if (object->reference_count && has_fields) {
            uint32_t *fields = &graph->fields.at[object->first_reference];
            name_references(types, type_of[object->class], fields,
                            fields + object->reference_count);
        }
    }
}

static bool is_class_object(const struct heapgraph_class *class)
{
    return class->name && text_starts_with(class->name, CLASS_PREFIX) &&
           text_ends_with(class->name, ">");
}

/* Classes are matched by name and location. That of a class object names the class it stands for.
 */
static uint32_t class_key(struct intern *keys, const struct heapgraph_class *class,
                          struct error *err)
{
    struct bytes name = bytes_of_text(class->name ? class->name : "");
    if (is_class_object(class))
        name = bytes_after(bytes_of(name.data, name.size - 1), strlen(CLASS_PREFIX));
    struct buf key = {0};
    buf_add(&key, (const void *)&class->location, sizeof class->location);
    buf_add_char(&key, (char)!class->name);
    buf_add_bytes(&key, name);
    uint32_t index = buf_check(&key, err) ? intern_add(keys, buf_bytes(&key), err) : NONE;
    buf_destroy(&key);
    return index;
}

/* As Perfetto does, this goes by the class objects' own references, which Android 11 has too. */
static void find_superclasses(struct heapgraph *graph, struct error *err)
{
    uint32_t count = (uint32_t)graph->classes.count;
    struct intern keys = {0};
    struct {
        uint32_t key;              /* by class */
        bool has_class_objects;    /* by class */
        uint32_t class, super_key; /* by key; there are no more keys than classes */
    } *of = mem_new(count + 1, sizeof *of, err);

    for (uint32_t i = 0; of && i < count; i++)
        of[i].class = of[i].super_key = NONE;
    for (uint32_t i = 0; of && i < count && !error_is_set(err); i++) {
        of[i].key = class_key(&keys, &graph->classes.at[i], err);
        of[i].has_class_objects = is_class_object(&graph->classes.at[i]);
        if (!of[i].has_class_objects && of[i].key != NONE)
            of[of[i].key].class = i;
    }
    for (uint32_t i = 0; of && i < graph->objects.count && !error_is_set(err); i++) {
        uint32_t class = graph->objects.at[i].class;
        uint32_t super = class < count && of[class].has_class_objects
                             ? heapgraph_get(graph, i, "java.lang.Class.superClass")
                             : NONE;
        if (super != NONE && graph->objects.at[super].class < count)
            of[of[class].key].super_key = of[graph->objects.at[super].class].key;
    }
    for (uint32_t i = 0; of && i < count && !error_is_set(err); i++) {
        struct heapgraph_class *class = &graph->classes.at[i];
        uint32_t super_key = of[of[i].key].super_key;
        if (super_key != NONE && !of[i].has_class_objects && class->name &&
            !text_ends_with(class->name, "[]"))
            class->class_object_superclass = of[super_key].class;
        if (class->superclass == NONE)
            class->superclass = class->class_object_superclass;
    }
    intern_destroy(&keys);
    free(of);
}

void perfetto_types_apply(struct perfetto_types *types, struct heapgraph_builder *builder)
{
    struct heapgraph *graph = &builder->graph;
    uint32_t *type_of = match_classes(types, builder);
    if (!type_of)
        return;
    for (size_t i = 0; i < graph->classes.count; i++)
        if (type_of[i] != NONE)
            graph->classes.at[i] = describe_class(types, &types->list.at[type_of[i]], builder);
    complete_objects(types, type_of, graph);
    find_superclasses(graph, builder->err);
    free(type_of);
}

void perfetto_types_destroy(struct perfetto_types *types)
{
    vec_free(&types->list);
    vec_free(&types->fields);
    vec_free(&types->locations);
    map_destroy(&types->location_by_id);
}
