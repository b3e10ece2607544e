#include "analysis/leaks/behaviours.h"

#include "analysis/leaks/stacks.h"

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
