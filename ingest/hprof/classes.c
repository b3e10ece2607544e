#include "ingest/hprof/classes.h"

#include "base/text.h"
#include "heapgraph/values.h"

#include <inttypes.h>

/* Ends a circle among superclasses. */
enum { MAX_SUPERCLASSES = 256 };

/* HotSpot does not tell its objects' sizes, so they get those that ART would give them. */
enum { HEADER_SIZE = 8, REFERENCE_SIZE = 4, CLASS_OBJECT_SIZE = 112 };

/* Before the fields of java.lang.Class, which ART lists among each class's statics. */
#define CLASS_FIELD_PREFIX "$class$"
#define ART_CLASS_POINTER "shadow$_klass_"

static uint32_t add_type(struct hprof_classes *classes, struct hprof_type type)
{
    uint32_t index = (uint32_t)classes->types.count;
    struct error *err = classes->context->err;
    heapgraph_builder_class(classes->builder, 2 * (uint64_t)index);
    heapgraph_builder_class(classes->builder, 2 * (uint64_t)index + 1);
    bool ok = !error_is_set(err) && vec_push(&classes->types, type, err) &&
              vec_resize(&classes->value_layouts, 2 * classes->types.count + 1, err) &&
              (!type.id || map_set(&classes->type_by_id, type.id, index, err));
    return ok ? index : NONE;
}

void hprof_classes_note(struct hprof_classes *classes, const struct hprof_record *record)
{
    struct error *err = classes->context->err;
    if (record->kind == HPROF_CLASS) {
        if (record->id && map_get(&classes->type_by_id, record->id) == NONE)
            add_type(classes,
                     (struct hprof_type){record->id, record->other_id, NULL, record->data});
    } else if (record->kind == HPROF_TEXT || record->kind == HPROF_CLASS_NAME) {
        bool is_text = record->kind == HPROF_TEXT;
        uint32_t index = (uint32_t)classes->texts.count;
        if (vec_push(&classes->texts, record->data, err))
            map_set(is_text ? &classes->text_by_id : &classes->name_by_class_id, record->id, index,
                    err);
    }
}

static struct bytes text_of(struct hprof_classes *classes, uint64_t id)
{
    uint32_t index = map_get(&classes->text_by_id, id);
    classes->missing_names += index == NONE;
    return index == NONE ? bytes_of_text("unknown") : classes->texts.at[index];
}

/* HotSpot's "[[Ljava/lang/String;" is "java.lang.String[][]", as Android has it already. */
static void add_source_name(struct buf *out, struct bytes name)
{
    static const char letters[VALUE_TYPES + 1] = "    ZCFDBSIJ";
    size_t rank = 0;
    while (rank < name.size && name.data[rank] == '[')
        rank++;
    name = bytes_after(name, rank);
    const char *letter =
        rank && name.size == 1 && name.data[0] > ' ' ? strchr(letters, name.data[0]) : NULL;
    if (letter)
        name = bytes_of_text(value_type_names[letter - letters]);
    else if (rank && name.size > 2 && name.data[0] == 'L')
        name = bytes_of(name.data + 1, name.size - 2);
    for (size_t i = 0; i < name.size; i++)
        buf_add_char(out, (char)(name.data[i] == '/' ? '.' : name.data[i]));
    for (; rank > 0; rank--)
        buf_add_text(out, "[]");
}

static const char *name_class(struct hprof_classes *classes, uint64_t id)
{
    uint32_t index = map_get(&classes->name_by_class_id, id);
    if (index == NONE) {
        classes->missing_names++;
        return context_format(classes->context, "unknown class 0x%" PRIx64, id);
    }
    struct bytes text =
        text_of(classes, hprof_id_at(classes->cursor, classes->texts.at[index].data));
    struct buf name = {0};
    if (limit_check_name(text, classes->context->err))
        add_source_name(&name, text);
    buf_check(&name, classes->context->err);
    const char *kept = context_text(classes->context, buf_bytes(&name));
    buf_destroy(&name);
    return kept;
}

static struct hprof_class declarations_of(const struct hprof_classes *classes, uint32_t type)
{
    return hprof_class_of(classes->cursor, classes->types.at[type].record);
}

static uint32_t superclass_of(const struct hprof_classes *classes, uint32_t type)
{
    return map_get(&classes->type_by_id, classes->types.at[type].superclass_id);
}

static uint32_t type_named(const struct hprof_classes *classes, const char *name)
{
    for (uint32_t type = 0; type < classes->types.count; type++)
        if (strcmp(classes->types.at[type].name, name) == 0)
            return type;
    return NONE;
}

/* hprof-conv gives Android's dumps HotSpot's version, so the classes must tell. */
static enum hprof_runtime find_runtime(struct hprof_classes *classes)
{
    if (classes->cursor->id_size == 8)
        return RUNTIME_HOTSPOT;
    uint32_t object = type_named(classes, "java.lang.Object");
    struct hprof_fields fields = {0};
    if (object != NONE)
        fields = declarations_of(classes, object).fields;
    for (struct hprof_field field; hprof_next_field(classes->cursor, &fields, &field);)
        if (bytes_is(text_of(classes, field.name_id), ART_CLASS_POINTER))
            return RUNTIME_ART;
    if (type_named(classes, "dalvik.system.NativeStart") != NONE)
        return RUNTIME_DALVIK;
    return classes->cursor->has_android_version ? RUNTIME_ART : RUNTIME_HOTSPOT;
}

/* What a class is for having this name, and so are its subclasses. */
static enum class_kind kind_by_name(const char *name)
{
    static const struct {
        const char *name;
        enum class_kind kind;
    } kinds[] = {
        {"java.lang.String", KIND_STRING},
        {"java.lang.ClassLoader", KIND_CLASS_LOADER},
        {"java.lang.DexCache", KIND_DEX_CACHE},
        {"java.lang.ref.SoftReference", KIND_SOFT_REFERENCE},
        {"java.lang.ref.WeakReference", KIND_WEAK_REFERENCE},
        {"java.lang.ref.FinalizerReference", KIND_FINALIZER_REFERENCE},
        {"java.lang.ref.FinalReference", KIND_FINALIZER_REFERENCE},
        {"java.lang.ref.PhantomReference", KIND_PHANTOM_REFERENCE},
    };
    for (size_t i = 0; i < COUNT_OF(kinds) && text_starts_with(name, "java.lang."); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return kinds[i].kind;
    return text_ends_with(name, "[]") ? KIND_ARRAY : KIND_NORMAL;
}

static enum class_kind kind_of(const struct hprof_classes *classes, uint32_t type)
{
    enum class_kind kind = KIND_NORMAL;
    for (int depth = 0; kind == KIND_NORMAL && type != NONE && depth < MAX_SUPERCLASSES; depth++) {
        kind = kind_by_name(classes->types.at[type].name);
        type = superclass_of(classes, type);
    }
    return kind;
}

static void describe_type(struct hprof_classes *classes, uint32_t type)
{
    const char *name = classes->types.at[type].name;
    uint32_t super = superclass_of(classes, type);
    super = super == NONE ? NONE : 2 * super;
    struct heapgraph_class *pair = &classes->builder->graph.classes.at[2 * (size_t)type];
    pair[0] = (struct heapgraph_class){name, NULL, kind_of(classes, type), super, NONE, super};
    pair[1].name = context_format(classes->context, "java.lang.Class<%s>", name);
    pair[1].kind = KIND_CLASS;
    for (enum value_type element = VALUE_BOOLEAN; element < VALUE_TYPES; element++) {
        const char *element_name = value_type_names[element];
        if (text_starts_with(name, element_name) &&
            strcmp(name + strlen(element_name), "[]") == 0) {
            classes->primitive_arrays[element] = type + 1;
            pair[0].kind = KIND_NO_REFERENCES;
        }
    }
}

/* A layout in the making. */
struct layout_builder {
    struct hprof_classes *classes;
    struct hprof_layout layout;
    struct value_range values;
    uint32_t values_size;
    bool takes_references; /* in this pass, and in the other one primitives */
};

static uint32_t name_field(struct hprof_classes *classes, const char *declarer, struct bytes name,
                           enum value_type type)
{
    struct context *context = classes->context;
    const char *whole = context_text(context, name);
    if (declarer)
        whole = context_format(context, "%s.%s", declarer, whole);
    const char *type_name = type == HPROF_REFERENCE ? NULL : value_type_names[type];
    uint64_t key = (uint64_t)(uintptr_t)whole * VALUE_TYPES + type;
    uint32_t field = heapgraph_builder_field(classes->builder, key);
    if (field != NONE)
        classes->builder->graph.field_names.at[field] = (struct heapgraph_field){
            whole, type_name ? context_text(context, bytes_of_text(type_name)) : NULL};
    return field;
}

static bool is_made_up(const struct hprof_classes *classes, const char *declarer, struct bytes name)
{
    return classes->runtime == RUNTIME_ART &&
           (bytes_is(name, RUNTIME_FIELD_NAME) ||
            (bytes_is(name, "value") && strcmp(declarer, "java.lang.String") == 0));
}

/* As in a Perfetto graph, an object has no reference to its class. */
static void add_slot(struct layout_builder *builder, const char *declarer, struct bytes name,
                     enum value_type type, size_t offset)
{
    struct hprof_classes *classes = builder->classes;
    struct error *err = classes->context->err;
    bool is_reference = type == HPROF_REFERENCE;
    if (is_reference != builder->takes_references || bytes_is(name, ART_CLASS_POINTER))
        return;
    struct hprof_slot slot = {
        name_field(classes, bytes_is(name, RUNTIME_FIELD_NAME) ? NULL : declarer, name, type),
        (uint32_t)offset, (uint8_t)hprof_width(classes->cursor, type)};
    if (is_reference && !builder->layout.made_up.width && is_made_up(classes, declarer, name)) {
        builder->layout.made_up = slot;
    } else if (is_reference) {
        builder->layout.reference_count += vec_push(&classes->slots, slot, err);
    } else if (vec_push(&classes->slots, slot, err)) {
        struct value_field field = {slot.field, builder->values_size, type};
        builder->values.count += vec_push(&classes->builder->graph.values.fields, field, err);
        builder->values_size += slot.width;
        builder->layout.value_count++;
    }
}

static size_t size_in_heap(enum value_type type)
{
    return type == HPROF_REFERENCE ? REFERENCE_SIZE : value_type_widths[type];
}

static bool is_overhead(struct bytes name)
{
    return bytes_start_with(name, "$classOverhead") || bytes_is(name, "$staticOverhead");
}

static void add_statics(struct layout_builder *builder, uint32_t type)
{
    struct hprof_classes *classes = builder->classes;
    const struct hprof_type *own = &classes->types.at[type];
    struct hprof_fields statics = declarations_of(classes, type).statics;
    builder->layout.object_size = 0;
    for (struct hprof_field field; hprof_next_field(classes->cursor, &statics, &field);) {
        struct bytes name = text_of(classes, field.name_id);
        size_t offset = (size_t)(field.value - own->record.data);
        builder->layout.object_size += size_in_heap(field.type);
        if (bytes_start_with(name, CLASS_FIELD_PREFIX))
            add_slot(builder, "java.lang.Class", bytes_after(name, strlen(CLASS_FIELD_PREFIX)),
                     field.type, offset);
        else if (!is_overhead(name))
            add_slot(builder, own->name, name, field.type, offset);
        else if (field.type == HPROF_REFERENCE)
            map_set(&classes->type_by_overhead_id, hprof_id_at(classes->cursor, field.value), type,
                    classes->context->err);
    }
}

/* An instance has its class's fields, and then each superclass's. It stops at `limit` bytes. */
static void add_instance_fields(struct layout_builder *builder, uint32_t type, size_t limit)
{
    struct hprof_classes *classes = builder->classes;
    struct hprof_layout *layout = &builder->layout;
    layout->data_size = layout->object_size = 0;
    for (int depth = 0; type != NONE && depth < MAX_SUPERCLASSES; depth++) {
        struct hprof_fields fields = classes->types.at[type].fields;
        for (struct hprof_field field; hprof_next_field(classes->cursor, &fields, &field);) {
            size_t offset = (size_t)layout->data_size;
            layout->data_size += hprof_width(classes->cursor, field.type);
            layout->object_size += size_in_heap(field.type);
            if (layout->data_size > limit)
                return;
            add_slot(builder, classes->types.at[type].name, text_of(classes, field.name_id),
                     field.type, offset);
        }
        type = superclass_of(classes, type);
    }
}

/* A layout is no larger than the first record that needs it, so a file cannot ask for much. If that
 * record is too short, no other will fit. */
static void lay_out(struct hprof_classes *classes, uint32_t class, size_t data_size)
{
    struct layout_builder builder = {classes,
                                     {true, (uint32_t)classes->slots.count},
                                     {classes->builder->graph.values.fields.count}};
    for (int pass = 0; pass < 2; pass++) {
        builder.takes_references = pass == 0;
        if (class % 2)
            add_statics(&builder, class / 2);
        else
            add_instance_fields(&builder, class / 2, data_size);
    }
    if (builder.layout.data_size > data_size)
        builder.layout.data_size = UINT64_MAX;
    *hprof_layout_of(classes, class) = builder.layout;
    classes->value_layouts.at[class] = builder.values;
}

void hprof_classes_describe(struct hprof_classes *classes)
{
    struct error *err = classes->context->err;
    for (uint32_t type = 0; type < classes->types.count; type++) {
        classes->types.at[type].name = name_class(classes, classes->types.at[type].id);
        classes->types.at[type].fields = declarations_of(classes, type).fields;
    }
    classes->runtime = find_runtime(classes);
    uint32_t class_class = type_named(classes, "java.lang.Class");
    uint32_t base_size = classes->runtime == RUNTIME_HOTSPOT ? CLASS_OBJECT_SIZE
                         : class_class == NONE
                             ? 0
                             : declarations_of(classes, class_class).instance_size;
    for (uint32_t type = 0; type < classes->types.count && !error_is_set(err); type++) {
        describe_type(classes, type);
        lay_out(classes, 2 * type + 1, 0);
        hprof_layout_of(classes, 2 * type + 1)->object_size += base_size;
    }
}

/* An array's class needs no record of its own. */
static uint32_t add_array_class(struct hprof_classes *classes, uint64_t id, const char *name)
{
    uint32_t type = add_type(classes, (struct hprof_type){id, 0, name});
    if (type != NONE)
        describe_type(classes, type);
    return type == NONE ? NONE : 2 * type;
}

static uint32_t find_instance_class(struct hprof_classes *classes,
                                    const struct hprof_record *record)
{
    uint32_t type = map_get(&classes->type_by_id, record->other_id);
    if (type == NONE || !classes->types.at[type].record.size)
        return NONE;
    struct hprof_layout *layout = hprof_layout_of(classes, 2 * type);
    if (!layout->is_ready) {
        lay_out(classes, 2 * type, record->data.size);
        layout->object_size = classes->runtime == RUNTIME_HOTSPOT
                                  ? round_up_to_8(HEADER_SIZE + layout->object_size)
                                  : declarations_of(classes, type).instance_size;
    }
    return layout->data_size <= record->data.size ? 2 * type : NONE;
}

uint32_t hprof_classes_find(struct hprof_classes *classes, const struct hprof_record *record)
{
    if (record->kind == HPROF_INSTANCE)
        return find_instance_class(classes, record);
    if (record->kind == HPROF_PRIMITIVE_ARRAY) {
        uint32_t type = classes->primitive_arrays[record->type] - 1;
        return type != NONE ? 2 * type
                            : add_array_class(classes, 0,
                                              context_format(classes->context, "%s[]",
                                                             value_type_names[record->type]));
    }
    if (record->kind == HPROF_CLASS) {
        uint32_t type = map_get(&classes->type_by_id, record->id);
        return type == NONE ? NONE : 2 * type + 1;
    }
    uint32_t type = map_get(&classes->type_by_id, record->other_id);
    if (type != NONE || !record->other_id)
        return type == NONE ? NONE : 2 * type;
    return add_array_class(classes, record->other_id, name_class(classes, record->other_id));
}

int64_t hprof_classes_size_of(const struct hprof_classes *classes, uint32_t class,
                              const struct hprof_record *record)
{
    if (record->kind == HPROF_CLASS || record->kind == HPROF_INSTANCE)
        return (int64_t)hprof_layout_of(classes, class)->object_size;
    size_t width =
        size_in_heap(record->kind == HPROF_OBJECT_ARRAY ? HPROF_REFERENCE : record->type);
    bool is_padded =
        classes->runtime == RUNTIME_DALVIK || (classes->runtime == RUNTIME_ART && width == 8);
    return HEADER_SIZE + (is_padded ? 8 : 4) + (int64_t)(record->count * (uint64_t)width);
}

void hprof_classes_destroy(struct hprof_classes *classes)
{
    vec_free(&classes->types);
    vec_free(&classes->slots);
    vec_free(&classes->value_layouts);
    vec_free(&classes->texts);
    map_destroy(&classes->type_by_id);
    map_destroy(&classes->type_by_overhead_id);
    map_destroy(&classes->text_by_id);
    map_destroy(&classes->name_by_class_id);
}
