#include "analysis/frame.h"

/* What stands for the library in the key of a frame that is no function. */
#define KEY_CLASS (NONE - 1)
#define KEY_LABEL (NONE - 2)

void frame_table_destroy(struct frame_table *table)
{
    vec_free(&table->frames);
    vec_free(&table->sites);
    intern_destroy(&table->texts);
    map_destroy(&table->frame_by_key);
    map_destroy(&table->site_by_key);
}

/* A copy that lasts as long as the table. */
static const char *keep(struct frame_table *table, struct bytes text, struct error *err)
{
    uint32_t index = intern_add(&table->texts, text, err);
    return index == NONE ? "" : intern_text(&table->texts, index);
}

/* Sets `*fresh` to the frame if it is new, for the caller to describe. */
static uint32_t find_or_add(struct frame_table *table, const char *name, uint32_t library,
                            struct frame **fresh, struct error *err)
{
    *fresh = NULL;
    uint32_t text = intern_add_text(&table->texts, name, err);
    if (error_is_set(err) || !vec_reserve(&table->frames, 1, err))
        return NONE;
    uint32_t next = (uint32_t)table->frames.count;
    uint32_t index = map_get_or_add(&table->frame_by_key, map_pair(text, library), next, err);
    if (index == next) {
        name = intern_text(&table->texts, text);
        *fresh = &table->frames.at[table->frames.count++];
        **fresh = (struct frame){.name = name, .short_name = name, .library = "", .package = ""};
    }
    return index;
}

uint32_t frame_add_function(struct frame_table *table, const char *name, const char *path,
                            struct error *err)
{
    struct frame *frame;
    uint32_t library = intern_add_text(&table->texts, function_library(path), err);
    uint32_t index = find_or_add(table, *name ? name : "[unknown]", library, &frame, err);
    if (!frame)
        return index;

    struct buf short_name = {0};
    function_add_short_name(&short_name, frame->name);
    if (buf_check(&short_name, err))
        frame->short_name = keep(table, buf_bytes(&short_name), err);
    buf_destroy(&short_name);
    frame->library = intern_text(&table->texts, library);
    frame->package = keep(table, function_package(frame->short_name), err);
    frame->origin = function_origin(frame->short_name, path);
    frame->is_allocator = function_is_allocator(frame->short_name);
    return error_is_set(err) ? NONE : index;
}

uint32_t frame_add_class(struct frame_table *table, const char *name, struct error *err)
{
    struct frame *frame;
    uint32_t index = find_or_add(table, *name ? name : "[unknown]", KEY_CLASS, &frame, err);
    if (frame) {
        frame->package = keep(table, class_package(name), err);
        frame->origin = class_origin(name);
    }
    return error_is_set(err) ? NONE : index;
}

uint32_t frame_add_label(struct frame_table *table, const char *name, enum origin origin,
                         struct error *err)
{
    struct frame *frame;
    uint32_t index = find_or_add(table, name, KEY_LABEL, &frame, err);
    if (frame)
        frame->origin = origin;
    return index;
}

uint32_t frame_add_site(struct frame_table *table, const char *file, uint32_t line,
                        struct error *err)
{
    uint32_t text = intern_add_text(&table->texts, file, err);
    if (text == NONE || !vec_reserve(&table->sites, 1, err))
        return NONE;
    uint32_t next = (uint32_t)table->sites.count;
    uint32_t index = map_get_or_add(&table->site_by_key, map_pair(text, line), next, err);
    if (index == next)
        table->sites.at[table->sites.count++] =
            (struct site){intern_text(&table->texts, text), line};
    return index;
}

bool frame_allocates_for_caller(const struct frame *frame)
{
    return frame->is_allocator || strcmp(frame->package, "std") == 0 ||
           strcmp(frame->package, "__gnu_cxx") == 0;
}

const char *origin_name(enum origin origin)
{
    static const char *const names[] = {
        [ORIGIN_SYSTEM] = "system", [ORIGIN_APP] = "app", [ORIGIN_PROFILER] = "profiler"};
    return names[origin];
}
