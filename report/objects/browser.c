#include "report/objects/browser.h"

#include "heapgraph/values.h"
#include "heaprules/lookup.h"
#include "heaprules/names.h"
#include "report/base64.h"

enum {
    PREVIEW_LENGTH = 120,
    TEXT_LENGTH = 20000,
    MOST_STEPS = 100,
    MOST_TILES = 80,
    MOST_TILE_LEVELS = 4,
    MOST_INNER_TILES = 16
};
#define LARGEST_PICTURE (32 * MIB)

static json_t *take_text(struct buf *text)
{
    json_t *json = text->failed ? NULL : json_of_bytes(buf_bytes(text));
    buf_destroy(text);
    return json;
}

static json_t *string_json(const struct heapgraph *graph, uint32_t object, uint32_t limit)
{
    struct heapgraph_array string = heapgraph_string(graph, object);
    if (!string.type)
        return json_null();
    struct buf text = {0};
    heapgraph_string_print(&text, string, limit);
    buf_add_text(&text, string.count > limit ? "…" : "");
    return take_text(&text);
}

static json_t *link_json(const struct object_browser *browser, uint32_t object)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    if (object == NONE)
        return json_null();
    return json_pack(
        "{sI so sI sb ss so}", "id", (json_int_t)browser->loaded.ids.first_object + object, "class",
        json_of_text(lookup_class_name(graph, object)), "retained_bytes",
        (json_int_t)object_retained(browser, object), "reachable", graph->distance[object] != NONE,
        "state", liveness_names[lifecycles_judge(&browser->lifecycles, object).liveness], "text",
        string_json(graph, object, PREVIEW_LENGTH));
}

static json_t *group_json(const struct object_browser *browser, const struct object_group *group)
{
    return json_pack("{sI so sI sI sI so}", "class_id", (json_int_t)group->class, "class",
                     json_of_text(lookup_class_name(&browser->loaded.graph, group->first)), "count",
                     (json_int_t)group->count, "size_bytes", (json_int_t)group->own_bytes,
                     "retained_bytes", (json_int_t)group->retained_bytes, "object",
                     link_json(browser, group->count == 1 ? group->first : NONE));
}

static json_t *groups_json(const struct object_browser *browser, const object_group_vec *groups,
                           size_t first, size_t count)
{
    json_t *list = json_array();
    for (size_t i = first; i < groups->count && i - first < count; i++)
        list = json_push(list, group_json(browser, &groups->at[i]));
    return list;
}

static json_t *paged(json_t *rows, size_t total)
{
    return json_pack("{so sI}", "rows", rows, "total", (json_int_t)total);
}

json_t *browser_classes_json(const struct object_browser *browser)
{
    return groups_json(browser, &browser->classes, 0, SIZE_MAX);
}

json_t *browser_owners_json(const struct object_browser *browser)
{
    const struct owners *owners = &browser->owners;
    json_t *list = json_array();
    for (uint32_t i = 0; i < owners->sizes.count; i++) {
        struct heapgraph_size size = owners->sizes.at[i];
        if (size.bytes + size.native_bytes >= KIB)
            list = json_push(
                list, json_pack("{so sI sI}", "name", json_of_text(intern_text(&owners->names, i)),
                                "retained_bytes", (json_int_t)size.bytes + size.native_bytes,
                                "count", (json_int_t)size.count));
    }
    return list;
}

json_t *browser_instances_json(const struct object_browser *browser, uint32_t class, uint32_t page,
                               struct error *err)
{
    object_group_vec list = {0};
    json_t *json = NULL;
    if (object_browser_list_instances(browser, class, &list, err))
        json = json_with(
            paged(groups_json(browser, &list, (size_t)page * OBJECTS_PER_PAGE, OBJECTS_PER_PAGE),
                  list.count),
            "class", json_of_text(browser->loaded.graph.classes.at[class].name));
    vec_free(&list);
    return json;
}

/* An element of an array goes by its position. */
static json_t *name_json(const struct heapgraph *graph, uint32_t field, uint32_t position)
{
    return field == NONE ? json_sprintf("[%u]", (unsigned)position)
                         : json_of_text(lookup_field_name(graph, field));
}

static json_t *reference_name_json(const struct heapgraph *graph, uint32_t owner,
                                   uint32_t reference)
{
    return name_json(graph, graph->fields.at[reference],
                     reference - graph->objects.at[owner].first_reference);
}

static json_t *value_json(const struct heapgraph *graph, struct heapgraph_value value,
                          uint32_t position)
{
    struct buf text = {0};
    heapgraph_value_print(&text, value);
    return json_pack("{so so}", "name", name_json(graph, value.field, position), "value",
                     take_text(&text));
}

/* Its references, then its primitive fields, then its elements. */
static json_t *members_json(const struct object_browser *browser, uint32_t object, uint32_t page)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    const struct heapgraph_object *own = &graph->objects.at[object];
    struct heapgraph_array array = {0};
    if (graph->classes.at[own->class].kind != KIND_STRING)
        array = heapgraph_array(graph, object);
    size_t references = own->reference_count,
           fields = references + heapgraph_value_count(graph, object);
    size_t total = fields + array.count, first = (size_t)page * OBJECTS_PER_PAGE;
    json_t *rows = json_array();
    for (size_t i = first; i < total && i - first < OBJECTS_PER_PAGE; i++) {
        uint32_t reference = own->first_reference + (uint32_t)i, element = (uint32_t)(i - fields);
        json_t *row;
        if (i < references)
            row = json_pack("{so so}", "name", reference_name_json(graph, object, reference),
                            "object", link_json(browser, graph->targets.at[reference]));
        else if (i < fields)
            row =
                value_json(graph, heapgraph_value_at(graph, object, (uint32_t)(i - references)), 0);
        else
            row = value_json(graph, heapgraph_element(array, element), element);
        rows = json_push(rows, row);
    }
    return paged(rows, total);
}

static json_t *referrers_json(const struct object_browser *browser, uint32_t object, uint32_t page)
{
    size_t start = browser->referrers.starts[object],
           total = browser->referrers.starts[object + 1] - start;
    json_t *rows = json_array();
    for (size_t first = (size_t)page * OBJECTS_PER_PAGE, i = first;
         i < total && i - first < OBJECTS_PER_PAGE; i++) {
        uint32_t reference = browser->referrers.rows[start + i],
                 owner = browser->reference_owners[reference];
        rows =
            json_push(rows, json_pack("{so so}", "name",
                                      reference_name_json(&browser->loaded.graph, owner, reference),
                                      "object", link_json(browser, owner)));
    }
    return paged(rows, total);
}

/* From the object upwards. A class counts as a root, whatever loaded it. */
static json_t *path_json(const struct object_browser *browser, uint32_t object)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    json_t *steps = json_array();
    for (int i = 0; i < MOST_STEPS && object != NONE && graph->distance[object] != NONE; i++) {
        uint32_t holder = class_is_statics(lookup_class_name(graph, object))
                              ? NONE
                              : browser->paths.holder[object];
        uint32_t field = browser->paths.holder_field[object];
        const char *name = holder == NONE  ? NULL
                           : field == NONE ? "element"
                                           : lookup_field_name(graph, field);
        steps = json_push(steps, json_pack("{so so}", "name", json_of_text(name), "object",
                                           link_json(browser, object)));
        object = holder;
    }
    return steps;
}

static json_t *picture_json(const struct object_browser *browser, uint32_t object)
{
    static const char *const types[] = {[PICTURE_RGBA] = "rgba",
                                        [PICTURE_JPEG] = "image/jpeg",
                                        [PICTURE_PNG] = "image/png",
                                        [PICTURE_WEBP] = "image/webp"};
    struct picture picture = pictures_find(&browser->pictures, object);
    if (!types[picture.format] || picture.data.size > LARGEST_PICTURE)
        return json_null();
    struct buf text = {0};
    base64_add(&text, picture.data);
    return json_pack("{ss sI sI so}", "type", types[picture.format], "width",
                     (json_int_t)picture.width, "height", (json_int_t)picture.height, "base64",
                     take_text(&text));
}

json_t *browser_object_json(const struct object_browser *browser, uint32_t object, uint32_t page,
                            uint32_t referrer_page, struct error *err)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    const struct heapgraph_object *own = &graph->objects.at[object];
    uint32_t owner = browser->owners.by_object[object];
    object_group_vec dominated = {0};
    if (owner != NONE)
        object_browser_list_dominated(browser, object, NONE, &dominated, err);
    // clang-format off
    json_t *json = json_pack("{so sI sI sI so so so so so so so so}",
        "object", link_json(browser, object),
        "class_id", (json_int_t)own->class,
        "size_bytes", (json_int_t)MAX_OF(own->size, 0),
        "native_bytes", (json_int_t)heapgraph_native_bytes(graph, object),
        "root_type", json_of_text(root_type_names[own->root_type]),
        "owner", json_of_text(owner == NONE ? NULL : intern_text(&browser->owners.names, owner)),
        "text", string_json(graph, object, TEXT_LENGTH),
        "picture", picture_json(browser, object),
        "members", members_json(browser, object, page),
        "referrers", referrers_json(browser, object, referrer_page),
        "path", path_json(browser, object),
        "dominated", paged(groups_json(browser, &dominated, 0, MOST_INNER_TILES), dominated.count));
    // clang-format on
    vec_free(&dominated);
    return json;
}

/* A group's tile, with tiles inside for as long as there is room for them. Each of those costs a
 * pass. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_TILE_LEVELS deep */
static json_t *tile_json(const struct object_browser *browser, uint32_t parent,
                         const struct object_group *group, int64_t least_roomy, int depth,
                         struct error *err)
{
    bool is_one = group->count == 1;
    uint32_t inside = is_one ? object_browser_skip_chain(browser, group->first) : parent;
    uint32_t owner = browser->owners.by_object[group->first];
    json_t *tile = json_with(
        group_json(browser, group), "inside",
        inside == NONE ? json_null() : json_integer(browser->loaded.ids.first_object + inside));
    tile = json_with(tile, "owner",
                     json_of_text(is_one ? intern_text(&browser->owners.names, owner) : NULL));
    if (group->retained_bytes <= least_roomy || depth == MOST_TILE_LEVELS)
        return tile;
    object_group_vec inner = {0};
    json_t *tiles = json_array();
    object_browser_list_dominated(browser, inside, is_one ? NONE : group->class, &inner, err);
    for (size_t i = 0; i < MIN_OF(inner.count, MOST_INNER_TILES); i++)
        tiles =
            json_push(tiles, tile_json(browser, inside, &inner.at[i], least_roomy, depth + 1, err));
    vec_free(&inner);
    return json_with(tile, "tiles", tiles);
}

json_t *browser_tree_json(const struct object_browser *browser, uint32_t object, uint32_t class,
                          struct error *err)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    object_group_vec groups = {0};
    if (object == NONE || graph->distance[object] != NONE)
        object_browser_list_dominated(browser, object, class, &groups, err);
    int64_t total = 0;
    for (size_t i = 0; i < groups.count; i++)
        total += groups.at[i].retained_bytes;
    json_t *tiles = json_array(), *above = json_array();
    for (size_t i = 0; i < MIN_OF(groups.count, MOST_TILES); i++)
        tiles = json_push(tiles, tile_json(browser, object, &groups.at[i], total / 25, 1, err));
    for (int i = 0; i < MOST_STEPS && object != NONE; i++, object = graph->dominator[object])
        above = json_push(above, link_json(browser, object));
    json_t *json = json_pack("{so sI sI so}", "tiles", tiles, "total", (json_int_t)groups.count,
                             "retained_bytes", (json_int_t)total, "dominators", above);
    vec_free(&groups);
    return json;
}
