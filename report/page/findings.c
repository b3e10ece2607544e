/* The suspects, and what else the search for leaks found. */
#include "report/page/data.h"

static json_t *path_json(struct page_data *data, const step_vec *path, struct error *err)
{
    const struct frame_table *frames = &data->findings.frames;
    json_t *list = json_array();
    for (size_t i = 0; i < path->count; i++) {
        const struct step *step = &path->at[i];
        const struct site *site = step->site == NONE ? NULL : &frames->sites.at[step->site];
        uint32_t index = site ? frame_add_site(data->frames, site->file, site->line, err) : NONE;
        list = json_push(list,
                         json_pack("{so so sI}", "name",
                                   json_of_text(frames->frames.at[step->frame].short_name), "field",
                                   json_of_text(step->field), "site", signed_index(index)));
    }
    return list;
}

static json_t *rate_json(const struct findings *findings, const struct suspect *suspect)
{
    struct buf text = {0};
    suspect_add_rate(&text, findings, suspect);
    json_t *json = text.failed ? NULL : json_of_bytes(buf_bytes(&text));
    buf_destroy(&text);
    return json;
}

static json_t *suspect_json(struct page_data *data, const struct suspect *suspect,
                            struct error *err)
{
    json_t *sizes = json_array();
    for (size_t i = 0; i < suspect->sizes.count; i++)
        sizes = json_push(sizes, json_integer(suspect->sizes.at[i]));
    return json_pack("{sI so so so so sI sI so sI so}", "heap",
                     (json_int_t)(suspect->heap - data->catalog.heaps.at), "name",
                     json_of_text(suspect->name), "holder", json_of_text(suspect->holder), "root",
                     json_of_text(suspect->root), "path", path_json(data, &suspect->path, err),
                     "named", (json_int_t)suspect->named, "growth", (json_int_t)suspect->growth,
                     "rate", rate_json(&data->findings, suspect), "last_dump",
                     (json_int_t)vec_last(&suspect->dumps), "sizes", sizes);
}

static json_t *suspects_json(struct page_data *data, const suspect_vec *suspects, struct error *err)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < suspects->count; i++)
        list = json_push(list, suspect_json(data, &suspects->at[i], err));
    return list;
}

json_t *page_findings(struct page_data *data, struct error *err)
{
    const struct findings *findings = &data->findings;
    return json_pack("{sb so so so}", "conclusive", findings_are_conclusive(findings), "suspects",
                     suspects_json(data, &findings->suspects, err), "levelled",
                     suspects_json(data, &findings->levelled, err), "unexplained",
                     suspects_json(data, &findings->unexplained, err));
}
