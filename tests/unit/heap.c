#include "heap.h"

#include "base/text.h"
#include "check.h"
#include "heapgraph/builder.h"
#include "heapgraph/measure.h"

static uint64_t number_of(struct bytes word)
{
    return strtoull((const char *)word.data, NULL, 10);
}

/* A name's place among the texts serves as its id. */
static uint32_t add_class(struct test_heap *heap, struct heapgraph_builder *builder,
                          struct bytes name)
{
    uint32_t text = intern_add(&heap->texts, name, builder->err);
    uint32_t index = heapgraph_builder_class(builder, text);
    struct heapgraph_class *class = &builder->graph.classes.at[index];
    class->name = intern_text(&heap->texts, text);
    class->kind = bytes_is(name, "java.lang.ref.WeakReference")   ? KIND_WEAK_REFERENCE
                  : bytes_is(name, "java.lang.ref.SoftReference") ? KIND_SOFT_REFERENCE
                  : text_ends_with(class->name, "[]")             ? KIND_ARRAY
                                                                  : KIND_NORMAL;
    return index;
}

static uint32_t add_classes(struct test_heap *heap, struct heapgraph_builder *builder,
                            struct bytes names)
{
    uint32_t first = add_class(heap, builder, bytes_cut(&names, ':'));
    for (uint32_t class = first, super; names.size; class = super) {
        super = add_class(heap, builder, bytes_cut(&names, ':'));
        builder->graph.classes.at[class].superclass = super;
    }
    return first;
}

static void add_reference(struct test_heap *heap, struct heapgraph_builder *builder,
                          struct bytes word)
{
    struct bytes name = bytes_cut(&word, '=');
    uint32_t field = NONE;
    if (word.size) {
        uint32_t text = intern_add(&heap->texts, name, builder->err);
        field = heapgraph_builder_field(builder, text);
        builder->graph.field_names.at[field].name = intern_text(&heap->texts, text);
    }
    heapgraph_builder_add_reference(builder, number_of(word.size ? word : name), field);
}

void heap_build(struct test_heap *heap, const char *text)
{
    struct error err = {0};
    struct heapgraph_builder builder = {&err};
    *heap = (struct test_heap){0};
    uint64_t count = 0;
    for (struct bytes rest = bytes_of_text(text); rest.size; bytes_cut(&rest, '\n'))
        heapgraph_builder_object(&builder, ++count);

    for (struct bytes rest = bytes_of_text(text); rest.size;) {
        struct bytes line = text_trim(bytes_cut(&rest, '\n'));
        bool is_root = bytes_start_with(line, "*");
        uint64_t id = number_of(bytes_after(bytes_cut(&line, ' '), is_root));
        uint32_t class = add_classes(heap, &builder, bytes_cut(&line, ' '));
        int64_t size = (int64_t)number_of(bytes_cut(&line, ' '));
        while (line.size)
            add_reference(heap, &builder, bytes_cut(&line, ' '));
        heapgraph_builder_define(&builder, heapgraph_builder_object(&builder, id), class, size,
                                 HEAP_TYPE_APP);
        if (is_root)
            heapgraph_builder_add_root(&builder, id, ROOT_JNI_GLOBAL);
    }
    assert_ok(heapgraph_builder_finish(&builder, &heap->graph), &err);
    assert_ok(heapgraph_measure(&heap->graph, &err), &err);
    heapgraph_builder_destroy(&builder);
}

void heap_destroy(struct test_heap *heap)
{
    heapgraph_destroy(&heap->graph);
    intern_destroy(&heap->texts);
}
