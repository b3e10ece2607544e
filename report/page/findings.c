/* The suspects, and what else the search for leaks found. */
#include "report/page/data.h"

#include "analysis/instances/holders.h"
#include "report/breakdown/growth.h"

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

static json_t *stacks_json(struct page_data *data, const struct suspect *suspect)
{
    struct column column = column_open(data, true);
    for (size_t i = 0; i < suspect->stacks.count; i++)
        column_add(&column, suspect->stacks.at[i]);
    return column_json(&column);
}

/* How many objects of the class that it is named for are reachable in the end; or else 0. */
static int64_t count_instances(const struct page_data *data, const struct suspect *suspect,
                               struct error *err)
{
    if (suspect->heap->kind != HEAP_JAVA || suspect->path.count == 0)
        return 0;
    const struct dump *last = &suspect->heap->dumps.at[vec_last(&suspect->dumps) - 1];
    struct holders holders;
    int64_t count = 0;
    if (holders_count(&holders, data->db, last, (struct class_query){suspect->name}, err))
        for (size_t i = 0; i < holders.classes.count; i++)
            if (strcmp(holders.classes.at[i].name, suspect->name) == 0)
                count += holders.classes.at[i].count;
    holders_destroy(&holders);
    return count;
}

static json_t *suspect_json(struct page_data *data, const struct suspect *suspect,
                            struct error *err)
{
    json_t *sizes = json_array();
    for (size_t i = 0; i < suspect->sizes.count; i++)
        sizes = json_push(sizes, json_integer(suspect->sizes.at[i]));
    // clang-format off
    return json_pack("{sI so so so so sI so sI sI so sI sI so}",
        "heap", (json_int_t)(suspect->heap - data->catalog.heaps.at),
        "name", json_of_text(suspect->name),
        "holder", json_of_text(suspect->holder),
        "root", json_of_text(suspect->root),
        "path", path_json(data, &suspect->path, err),
        "named", (json_int_t)suspect->named,
        "stacks", stacks_json(data, suspect),
        "instances", (json_int_t)count_instances(data, suspect, err),
        "growth", (json_int_t)suspect->growth,
        "rate", rate_json(&data->findings, suspect),
        "from_dump", (json_int_t)suspect->dumps.at[suspect->from],
        "to_dump", (json_int_t)suspect->dumps.at[suspect->to],
        "sizes", sizes);
    // clang-format on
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
    /* Each adds columns to the page, and C leaves the order of arguments open. */
    json_t *suspects = suspects_json(data, &findings->suspects, err);
    json_t *levelled = suspects_json(data, &findings->levelled, err);
    json_t *unexplained = suspects_json(data, &findings->unexplained, err);
    return json_pack("{sb so so so so}", "conclusive", findings_are_conclusive(findings), "parts",
                     growing_parts_json(&findings->parts, NULL), "suspects", suspects, "levelled",
                     levelled, "unexplained", unexplained);
}
