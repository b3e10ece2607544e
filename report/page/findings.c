/* The suspects, and how each stack behaved. */
#include "report/page/data.h"

#include "analysis/leaks/stacks.h"

static json_t *path_json(struct page_data *data, const step_vec *path, struct error *err)
{
    const struct frame_table *frames = &data->findings.frames;
    json_t *list = json_array();
    for (size_t i = 0; i < path->count; i++) {
        const struct step *step = &path->at[i];
        const struct site *site = step->site == NONE ? NULL : &frames->sites.at[step->site];
        uint32_t index = site ? frame_add_site(&data->frames, site->file, site->line, err) : NONE;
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

static bool is_suspect_frame(const struct findings *findings, const struct heap *heap,
                             const struct frame *frame)
{
    for (size_t i = 0; i < findings->suspects.count; i++) {
        const struct suspect *suspect = &findings->suspects.at[i];
        if (suspect->heap == heap && suspect->named < suspect->path.count &&
            strcmp(findings->frames.frames.at[suspect->path.at[suspect->named].frame].name,
                   frame->name) == 0)
            return true;
    }
    return false;
}

/* For each node, whether a suspect is on its stack. To free, or NULL. */
static bool *find_suspected(const struct findings *findings, const struct history *history,
                            struct error *err)
{
    const struct frame_table *frames = history->frames;
    bool *by_frame = mem_new(frames->frames.count, sizeof *by_frame, err);
    bool *by_node = by_frame ? mem_new(history->nodes.count, sizeof *by_node, err) : NULL;
    for (size_t i = 0; by_node && i < frames->frames.count; i++)
        by_frame[i] = is_suspect_frame(findings, history->heap, &frames->frames.at[i]);
    for (size_t i = 1; by_node && i < history->nodes.count; i++)
        by_node[i] = by_node[history->nodes.at[i].parent] || by_frame[history->nodes.at[i].frame];
    free(by_frame);
    return by_node;
}

static enum behaviour stack_behaviour(struct stack_set *set, uint32_t index, bool is_suspected)
{
    const struct stack *stack = &set->stacks.at[index];
    if (stack->is_large)
        return stack->behaviour;
    /* A leak that is spread over many stacks is below the floor on each. */
    if (is_suspected && stack->growth > stack->allocated / 2)
        return BEHAVIOUR_GROWING;
    if (stack->allocated < set->search->floor)
        return BEHAVIOUR_STEADY;
    return stacks_judge(set, &index, 1).behaviour;
}

uint8_t *behaviours_judge(struct findings *findings, const struct heap_search *search,
                          const struct history *history, struct error *err)
{
    struct search scope = {findings, &search->window, search->floor};
    struct stack_set set;
    bool *suspected = NULL;
    uint8_t *behaviours = NULL;
    if (stack_set_init(&set, &scope, history, err) &&
        (suspected = find_suspected(findings, history, err)) != NULL)
        behaviours = mem_new(history->nodes.count, sizeof *behaviours, err);
    for (uint32_t i = 0; behaviours && i < set.stacks.count; i++) {
        uint32_t node = set.stacks.at[i].node;
        behaviours[node] = (uint8_t)stack_behaviour(&set, i, suspected[node]);
    }
    free(suspected);
    stack_set_destroy(&set);
    return behaviours;
}
