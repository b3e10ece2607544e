#include "heaprules/bitmaps.h"

#include "heapgraph/values.h"

#define DUMP_DATA BITMAP "$DumpData"

bool bitmaps_list(const struct heapgraph *graph, u32_vec *objects, struct error *err)
{
    for (uint32_t class = 0; class < heapgraph_stand_in(graph); class ++) {
        const char *name = graph->classes.at[class].name;
        if (!name || strcmp(name, BITMAP) != 0)
            continue;
        for (uint32_t i = 0; i < graph->objects.count; i++)
            if (graph->objects.at[i].class == class && !vec_push(objects, i, err))
                return false;
        break;
    }
    return true;
}

static uint32_t find_dump_data(const struct heapgraph *graph)
{
    return heapgraph_get(graph, heapgraph_class_object(graph, BITMAP), BITMAP ".dumpData");
}

/* The picture at a place in the list, or NONE. */
static uint32_t file_at(const struct heapgraph *graph, uint32_t buffers, uint32_t index)
{
    const struct heapgraph_object *list = &graph->objects.at[buffers];
    return index < list->reference_count ? graph->targets.at[list->first_reference + index] : NONE;
}

void bitmaps_leave_out_pictures(struct heapgraph *graph)
{
    uint32_t buffers = heapgraph_get(graph, find_dump_data(graph), DUMP_DATA ".buffers");
    for (uint32_t i = 0; buffers != NONE && i < graph->objects.at[buffers].reference_count; i++)
        if (file_at(graph, buffers, i) != NONE)
            graph->objects.at[file_at(graph, buffers, i)].size = 0;
}

bool pictures_init(struct pictures *pictures, const struct heapgraph *graph, struct error *err)
{
    uint32_t data = heapgraph_has_values(graph) ? find_dump_data(graph) : NONE;
    int64_t format = heapgraph_value(graph, data, DUMP_DATA ".format").integer;
    *pictures = (struct pictures){graph, format == 0   ? PICTURE_JPEG
                                         : format == 1 ? PICTURE_PNG
                                                       : PICTURE_WEBP};
    uint32_t buffers = heapgraph_get(graph, data, DUMP_DATA ".buffers");
    struct heapgraph_array pointers =
        heapgraph_array(graph, heapgraph_get(graph, data, DUMP_DATA ".natives"));
    for (uint32_t i = 0; buffers != NONE && i < pointers.count && !error_is_set(err); i++)
        if (file_at(graph, buffers, i) != NONE)
            map_set(&pictures->array_by_pointer, (uint64_t)heapgraph_element(pointers, i).integer,
                    file_at(graph, buffers, i), err);
    return !error_is_set(err);
}

void pictures_destroy(struct pictures *pictures)
{
    map_destroy(&pictures->array_by_pointer);
}

struct picture pictures_find(const struct pictures *pictures, uint32_t object)
{
    const struct heapgraph *graph = pictures->graph;
    struct heapgraph_value pointer = heapgraph_value(graph, object, BITMAP ".mNativePtr");
    struct picture picture = {
        pictures->format, heapgraph_value(graph, object, BITMAP ".mWidth").integer,
        heapgraph_value(graph, object, BITMAP ".mHeight").integer,
        .array =
            pointer.type ? map_get(&pictures->array_by_pointer, (uint64_t)pointer.integer) : NONE};
    bool is_file = picture.array != NONE;
    if (!is_file)
        picture.array = heapgraph_get(graph, object, BITMAP ".mBuffer");
    picture.data = heapgraph_array(graph, picture.array).bytes;
    if (!picture.data.size || picture.width <= 0 || picture.height <= 0)
        return (struct picture){.array = NONE};
    if (!is_file)
        picture.format = (int64_t)picture.data.size / 4 / picture.width >= picture.height
                             ? PICTURE_RGBA
                             : PICTURE_OTHER_PIXELS;
    return picture;
}
