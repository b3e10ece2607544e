#include "heaprules/waste.h"

#include "heapgraph/values.h"
#include "heaprules/bitmaps.h"
#include "heaprules/lookup.h"
#include "heaprules/names.h"

/* A collection with no more room than this is as its constructor made it. */
enum { USUAL_CAPACITY = 16, ARRAY_HEADER_SIZE = 12, REFERENCE_SIZE = 4 };

struct original {
    uint32_t object;
    struct bytes contents;
    bool has_twin;
};

struct waste_search {
    waste_vec *list;
    const struct heapgraph *graph;
    const struct owners *owners;
    struct error *err;

    struct map entry_by_key, original_by_hash;
    VEC(struct original) originals;
    bool *is_part; /* by object: an array that is counted with its string or its bitmap */
};

static bool is_the_apps(const struct waste_search *search, uint32_t object)
{
    return search->owners->by_object[object] != NONE &&
           search->graph->objects.at[object].heap_type <= HEAP_TYPE_APP;
}

static void add_waste(struct waste_search *search, enum waste_kind kind, uint32_t object,
                      int64_t bytes)
{
    uint32_t class = search->graph->objects.at[object].class;
    uint32_t owner = search->owners->by_object[object], count = (uint32_t)search->list->count;
    struct waste blank = {kind, lookup_class_name(search->graph, object),
                          intern_text(&search->owners->names, owner)};
    uint32_t index =
        map_get_or_add(&search->entry_by_key, map_pair(class, owner), count, search->err);
    if (index == NONE || (index == count && !vec_push(search->list, blank, search->err)))
        return;
    search->list->at[index].count++;
    search->list->at[index].bytes += bytes;
}

/* `part` is the array that has the contents, unless the object has them itself. */
static void compare_contents(struct waste_search *search, uint32_t object, uint32_t part,
                             struct bytes contents, uint64_t shape)
{
    const struct heapgraph *graph = search->graph;
    int64_t bytes = graph->objects.at[object].size + heapgraph_native_bytes(graph, object);
    if (part != NONE) {
        bytes += graph->dominator[part] == object ? graph->objects.at[part].size : 0;
        search->is_part[part] = true;
    }
    if (!contents.size || !is_the_apps(search, object))
        return;
    uint64_t hash = hash_bytes(contents.data, contents.size) +
                    hash_mix(map_pair(graph->objects.at[object].class, 0) + hash_mix(shape));
    uint32_t count = (uint32_t)search->originals.count;
    uint32_t index = map_get_or_add(&search->original_by_hash, hash, count, search->err);
    if (index == NONE || index == count) {
        (void)vec_push(&search->originals, ((struct original){object, contents}), search->err);
    } else if (bytes_equal(search->originals.at[index].contents, contents)) {
        struct original *original = &search->originals.at[index];
        if (!original->has_twin)
            add_waste(search, WASTE_COPIES, original->object, 0);
        original->has_twin = true;
        add_waste(search, WASTE_COPIES, object, bytes);
    }
}

static void compare_bitmaps(struct waste_search *search)
{
    struct pictures pictures;
    u32_vec bitmaps = {0};
    if (pictures_init(&pictures, search->graph, search->err))
        bitmaps_list(search->graph, &bitmaps, search->err);
    for (size_t i = 0; i < bitmaps.count && !error_is_set(search->err); i++) {
        struct picture picture = pictures_find(&pictures, bitmaps.at[i]);
        if (picture.format != PICTURE_NONE)
            compare_contents(search, bitmaps.at[i], picture.array, picture.data,
                             (uint64_t)picture.width);
    }
    pictures_destroy(&pictures);
    vec_free(&bitmaps);
}

static void find_copies(struct waste_search *search)
{
    const struct heapgraph *graph = search->graph;
    compare_bitmaps(search);
    for (int of_strings = 1; of_strings >= 0; of_strings--) {
        for (uint32_t i = 0; i < graph->objects.count && !error_is_set(search->err); i++) {
            if ((graph->classes.at[graph->objects.at[i].class].kind == KIND_STRING) != of_strings ||
                search->is_part[i])
                continue;
            struct heapgraph_array array =
                (of_strings ? heapgraph_string : heapgraph_array)(graph, i);
            compare_contents(search, i,
                             of_strings ? heapgraph_get(graph, i, STRING_VALUE_FIELD) : NONE,
                             array.bytes, array.type);
        }
    }
}

static void measure_room(struct waste_search *search, uint32_t array)
{
    const struct heapgraph *graph = search->graph;
    const struct heapgraph_object *object = &graph->objects.at[array];
    int64_t capacity = (object->size - ARRAY_HEADER_SIZE) / REFERENCE_SIZE, used = 0;
    uint32_t collection = graph->dominator[array];
    if (capacity <= USUAL_CAPACITY + 1 || collection == NONE || !is_the_apps(search, array))
        return;
    for (uint32_t i = 0; i < object->reference_count; i++)
        used += graph->targets.at[object->first_reference + i] != NONE;
    /* A hash table that has just doubled has under a third of its buckets in use. */
    if (5 * used <= capacity &&
        graph->classes.at[graph->objects.at[collection].class].kind != KIND_ARRAY &&
        class_is_container(lookup_class_name(graph, collection)))
        add_waste(search, WASTE_EMPTY_ROOM, collection, (capacity - used) * REFERENCE_SIZE);
}

static int compare_waste(const void *a, const void *b)
{
    const struct waste *x = a, *y = b;
    int order = x->bytes != y->bytes ? COMPARE(y->bytes, x->bytes) : strcmp(x->owner, y->owner);
    return order ? order : strcmp(x->class, y->class);
}

bool waste_find(waste_vec *list, const struct heapgraph *graph, const struct owners *owners,
                struct error *err)
{
    struct waste_search search = {list, graph, owners, err,
                                  .is_part = mem_new(graph->objects.count, sizeof(bool), err)};
    if (search.is_part && heapgraph_has_values(graph))
        find_copies(&search);
    for (uint32_t i = 0; i < graph->objects.count && !error_is_set(err); i++)
        if (graph->classes.at[graph->objects.at[i].class].kind == KIND_ARRAY)
            measure_room(&search, i);
    vec_sort(list, compare_waste);
    while (list->count && !vec_last(list).bytes)
        list->count--;
    map_destroy(&search.entry_by_key);
    map_destroy(&search.original_by_hash);
    vec_free(&search.originals);
    free(search.is_part);
    return !error_is_set(err);
}
