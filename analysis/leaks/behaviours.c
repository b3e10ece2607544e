#include "analysis/leaks/behaviours.h"

#include "analysis/leaks/stacks.h"

/* For each node, whether a suspect is on its stack. To free, or NULL. */
static bool *find_suspected(const struct findings *findings, const struct heap_search *search,
                            const struct history *history, struct error *err)
{
    struct intern names = {0};
    for (size_t i = 0; i < search->named_frames.count; i++)
        intern_add_text(&names, findings->frames.frames.at[search->named_frames.at[i]].name, err);
    bool *suspected =
        error_is_set(err) ? NULL : mem_new(history->nodes.count, sizeof *suspected, err);
    for (size_t i = 1; suspected && search->named_frames.count && i < history->nodes.count; i++) {
        const struct history_node *node = &history->nodes.at[i];
        const char *name = history->frames->frames.at[node->frame].name;
        suspected[i] = suspected[node->parent] || intern_find(&names, bytes_of_text(name)) != NONE;
    }
    intern_destroy(&names);
    return suspected;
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
        (suspected = find_suspected(findings, search, history, err)) != NULL)
        behaviours = mem_new(history->nodes.count, sizeof *behaviours, err);
    for (uint32_t i = 0; behaviours && i < set.stacks.count; i++) {
        uint32_t node = set.stacks.at[i].node;
        behaviours[node] = (uint8_t)stack_behaviour(&set, i, suspected[node]);
    }
    free(suspected);
    stack_set_destroy(&set);
    return behaviours;
}
