#include "report/page/data.h"

#include "base/wire.h"

void column_add(struct column *column, int64_t value)
{
    uint64_t stored = (uint64_t)value - (uint64_t)column->previous;
    wire_add_varint(column->out, stored >> 63 ? ~(stored << 1) : stored << 1);
    column->previous = column->delta ? value : 0;
    column->count++;
}

json_t *column_json(const struct column *column)
{
    return json_pack("{sI sI sb}", "offset", (json_int_t)column->offset, "count",
                     (json_int_t)column->count, "delta", column->delta);
}

json_t *page_frames(const struct frame_table *frames)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < frames->frames.count; i++) {
        const struct frame *frame = &frames->frames.at[i];
        list = json_push(list, json_pack("{so so so so ss sb}", "name", json_of_text(frame->name),
                                         "short_name", json_of_text(frame->short_name), "library",
                                         json_of_text(frame->library), "package",
                                         json_of_text(frame->package), "origin",
                                         origin_name(frame->origin), "is_allocator",
                                         frame->is_allocator));
    }
    return list;
}

json_t *page_sites(const struct frame_table *frames)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < frames->sites.count; i++) {
        const struct site *site = &frames->sites.at[i];
        list = json_push(list, json_pack("{so sI}", "file", json_of_text(site->file), "line",
                                         (json_int_t)site->line));
    }
    return list;
}
