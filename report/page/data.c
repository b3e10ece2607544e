#include "report/page/data.h"

#include "base/wire.h"
#include "report/graph/viewer_frame.h"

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
    for (size_t i = 0; list && i < frames->frames.count; i++)
        list = json_push(list, frame_json(&frames->frames.at[i]));
    return list;
}

json_t *page_sites(const struct frame_table *frames)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < frames->sites.count; i++) {
        const struct site *site = &frames->sites.at[i];
        list = json_push(list, json_pack("{so so sI}", "title", site_title_json(site), "file",
                                         json_of_text(site->file), "line", (json_int_t)site->line));
    }
    return list;
}
