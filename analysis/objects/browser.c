#include "analysis/objects/browser.h"
#include "heaprules/lookup.h"

int64_t object_retained(const struct object_browser *browser, uint32_t object)
{
    struct heapgraph_size size = heapgraph_dominated(&browser->loaded.graph, object);
    return size.bytes + size.native_bytes;
}

static struct object_group group_of_one(const struct object_browser *browser, uint32_t object)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    return (struct object_group){graph->objects.at[object].class, object, 1,
                                 MAX_OF(graph->objects.at[object].size, 0) +
                                     heapgraph_native_bytes(graph, object),
                                 object_retained(browser, object)};
}

static void group_add(struct object_group *group, struct object_group one)
{
    group->class = one.class;
    group->first = group->count ? group->first : one.first;
    group->count++;
    group->own_bytes += one.own_bytes;
    group->retained_bytes += one.retained_bytes;
}

static int compare_object_groups(const void *a, const void *b)
{
    const struct object_group *x = a, *y = b;
    return x->retained_bytes != y->retained_bytes ? COMPARE(y->retained_bytes, x->retained_bytes)
                                                  : COMPARE(x->first, y->first);
}

/* Drops the groups that are empty. */
static void sort_groups(object_group_vec *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i].count)
            list->at[kept++] = list->at[i];
    list->count = kept;
    vec_sort(list, compare_object_groups);
}

/* An instance that another of its class dominates is retained by that one already. */
static bool sum_classes(struct object_browser *browser, struct error *err)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    uint32_t *covered_until = mem_new(graph->classes.count, sizeof *covered_until, err);
    bool ok = covered_until && vec_resize(&browser->classes, graph->classes.count, err);
    for (uint32_t place = 0; ok && place < graph->reachable_count; place++) {
        struct object_group one = group_of_one(browser, graph->by_dominator[place]);
        browser->places[one.first] = place;
        if (place < covered_until[one.class])
            one.retained_bytes = 0;
        else
            covered_until[one.class] = place + graph->dominated_count[one.first];
        group_add(&browser->classes.at[one.class], one);
    }
    free(covered_until);
    sort_groups(&browser->classes);
    return ok;
}

bool object_browser_open(struct object_browser *browser, sqlite3 *db, uint32_t dump,
                         struct error *err)
{
    *browser = (struct object_browser){0};
    const struct heapgraph *graph = &browser->loaded.graph;
    if (!heapgraph_load(&browser->loaded, db, dump, err))
        return false;
    browser->reference_owners = heapgraph_owners(graph, err);
    browser->places = mem_new(graph->objects.count, sizeof *browser->places, err);
    return !error_is_set(err) && sum_classes(browser, err) &&
           heapgraph_index_init(&browser->referrers, graph->targets.at, graph->targets.count,
                                graph->objects.count, err) &&
           field_paths_find(&browser->paths, graph, err) &&
           lifecycles_init(&browser->lifecycles, graph, err) &&
           pictures_init(&browser->pictures, graph, err) &&
           owners_find(&browser->owners, graph, err);
}

void object_browser_close(struct object_browser *browser)
{
    vec_free(&browser->classes);
    owners_destroy(&browser->owners);
    pictures_destroy(&browser->pictures);
    lifecycles_destroy(&browser->lifecycles);
    field_paths_destroy(&browser->paths);
    heapgraph_index_destroy(&browser->referrers);
    free(browser->places);
    free(browser->reference_owners);
    loaded_graph_destroy(&browser->loaded);
    *browser = (struct object_browser){0};
}

uint32_t object_browser_skip_chain(const struct object_browser *browser, uint32_t object)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    int64_t nearly_all = object_retained(browser, object) / 20 * 19;
    uint32_t place = browser->places[object] + 1;
    while (place < browser->places[object] + graph->dominated_count[object]) {
        uint32_t child = graph->by_dominator[place];
        bool is_link = object_retained(browser, child) >= nearly_all &&
                       graph->dominated_count[child] > 1 &&
                       !owner_of_class(lookup_class_name(graph, child)).size;
        object = is_link ? child : object;
        place += is_link ? 1 : graph->dominated_count[child];
    }
    return object;
}

bool object_browser_list_instances(const struct object_browser *browser, uint32_t class,
                                   object_group_vec *list, struct error *err)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    for (uint32_t object = 0; object < graph->objects.count; object++)
        if (graph->objects.at[object].class == class && graph->distance[object] != NONE &&
            !vec_push(list, group_of_one(browser, object), err))
            return false;
    sort_groups(list);
    return true;
}

bool object_browser_list_dominated(const struct object_browser *browser, uint32_t object,
                                   uint32_t class, object_group_vec *list, struct error *err)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    uint32_t place = object == NONE ? 0 : browser->places[object] + 1;
    uint32_t end =
        object == NONE ? graph->reachable_count : place - 1 + graph->dominated_count[object];
    struct map group_by_class = {0};
    for (; place < end && !error_is_set(err);
         place += graph->dominated_count[graph->by_dominator[place]]) {
        struct object_group one = group_of_one(browser, graph->by_dominator[place]);
        uint32_t index = (uint32_t)list->count;
        if (class == NONE)
            index = map_get_or_add(&group_by_class, one.class, index, err);
        else if (class != one.class)
            continue;
        if (index != NONE && vec_resize(list, MAX_OF(list->count, index + 1), err))
            group_add(&list->at[index], one);
    }
    map_destroy(&group_by_class);
    sort_groups(list);
    return !error_is_set(err);
}
