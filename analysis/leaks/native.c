/* Finds what grows in a native heap, and names it.
 *
 * Each stack has a source: the innermost function of the app's. The stacks of one source are
 * judged together, so that growth spread over many callers adds up. A source that also serves
 * callers who do not leak is only a helper, and the blame moves up to the callers who do. Last,
 * stacks_join_causes() looks at the functions further out.
 *
 * It takes time in proportion to the changes times the depth of their stacks. */
#include "analysis/leaks/native.h"

#include "analysis/history_load.h"
#include "analysis/leaks/spread.h"
#include "analysis/leaks/whole_heap.h"

enum {
    MANY_STACKS = 6, /* this many of a size make a spread, whatever each looks like alone */
    FEW_CALLERS = 4, /* with more that leak, the fault is in what they all call */
    MAX_HELPERS = 8, /* how far the blame moves up */
};

/* A stack, seen from one function on it. */
struct function_on_stack {
    uint32_t frame, node, stack;
    bool leaks;
};

struct group {
    struct function_on_stack *at;
    size_t count;
};

struct native_search {
    struct stack_set *set;
    uint32_t *chosen; /* room for every stack */
    size_t chosen_count;
    struct error *err;
};

static int compare_entries(const void *a, const void *b)
{
    const struct function_on_stack *x = a, *y = b;
    if (x->frame != y->frame)
        return COMPARE(x->frame, y->frame);
    return x->node != y->node ? COMPARE(x->node, y->node) : COMPARE(x->stack, y->stack);
}

/* Takes off sorted entries the leading ones that share a frame. */
static struct group group_next(struct group *rest)
{
    struct group head = {rest->at, 0};
    while (head.count < rest->count && rest->at[head.count].frame == rest->at[0].frame)
        head.count++;
    rest->at += head.count;
    rest->count -= head.count;
    return head;
}

static struct stack *entry_stack(const struct native_search *native,
                                 const struct function_on_stack *entry)
{
    return &native->set->stacks.at[entry->stack];
}

enum choice { CHOOSE_REST, CHOOSE_LASTING, CHOOSE_SUSPECTS, CHOOSE_GROWING, CHOOSE_LEAKING };

static bool is_chosen(const struct native_search *native, const struct function_on_stack *entry,
                      enum choice choice)
{
    const struct stack *stack = entry_stack(native, entry);
    switch (choice) {
    case CHOOSE_LASTING:
        return !stack_is_transient(stack) && stack->cause == NONE;
    case CHOOSE_SUSPECTS:
        return !stack->is_large || stack->behaviour == BEHAVIOUR_GROWING;
    case CHOOSE_GROWING:
        return stack->behaviour == BEHAVIOUR_GROWING;
    case CHOOSE_LEAKING:
        return entry->leaks;
    default:
        return !entry->leaks;
    }
}

/* Leaves the stacks that it judged in `chosen`. */
static struct trend group_judge(struct native_search *native, struct group group,
                                enum choice choice)
{
    native->chosen_count = 0;
    for (size_t i = 0; i < group.count; i++)
        if (is_chosen(native, &group.at[i], choice))
            native->chosen[native->chosen_count++] = group.at[i].stack;
    return stacks_judge(native->set, native->chosen, native->chosen_count);
}

/* A full cache whose callers change looks like growth under the newer caller. The source's total
 * then stands still. */
static bool only_changed_caller(struct native_search *native, struct group group)
{
    const int64_t *live = native->set->live;
    size_t last = native->set->search->window->dumps.count - 1;
    int64_t growth = group_judge(native, group, CHOOSE_LEAKING).growth;
    int64_t gained = live[last] - live[last / 2], peak = 0;
    group_judge(native, group, CHOOSE_REST);
    for (size_t i = 0; i <= last; i++)
        peak = MAX_OF(peak, live[i]);
    return peak - live[last] > growth / 3 * 2 &&
           llabs(gained + live[last] - live[last / 2]) < gained / 3;
}

/* Marks the entries that leak, trying the widest reading first. */
static bool find_leaks(struct native_search *native, struct group group)
{
    struct evenness lasting = {0};
    int64_t allocated = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct stack *stack = entry_stack(native, &group.at[i]);
        allocated += stack->allocated;
        if (!stack_is_transient(stack))
            evenness_add(&lasting, stack->growth);
    }
    if (allocated < native->set->search->floor)
        return false;

    enum choice choice = evenness_parts(lasting) >= MANY_STACKS ? CHOOSE_LASTING : CHOOSE_SUSPECTS;
    while (group_judge(native, group, choice).behaviour != BEHAVIOUR_GROWING)
        if (++choice > CHOOSE_GROWING)
            return false;
    for (size_t i = 0; i < group.count; i++) {
        /* A stack that keeps nothing is no part of a leak, however small it is. */
        const struct stack *stack = entry_stack(native, &group.at[i]);
        group.at[i].leaks = is_chosen(native, &group.at[i], choice) &&
                            (stack->is_large || llabs(stack->growth) > stack->allocated / 64);
    }
    return !only_changed_caller(native, group);
}

static uint32_t entry_caller(const struct stack_set *set, const struct function_on_stack *entry)
{
    return stacks_find_source(set, stacks_node(set, entry->node)->parent);
}

/* Whether one function makes all the calls that leak, however it is reached itself. */
static bool leaks_for_one_caller(const struct stack_set *set, struct group group)
{
    uint32_t frame = NONE;
    for (const struct function_on_stack *entry = group.at; entry < group.at + group.count;
         entry++) {
        if (!entry->leaks)
            continue;
        uint32_t caller = entry_caller(set, entry);
        if (caller == NONE || (frame != NONE && frame != stacks_node(set, caller)->frame))
            return false;
        frame = stacks_node(set, caller)->frame;
    }
    return true;
}

/* Whether the function is also reached along a path where it does real work and does not leak. */
static bool is_helper(const struct native_search *native, struct group group)
{
    size_t leaking_paths = 0;
    bool frees_elsewhere = false, holds_elsewhere = false;
    for (size_t first = 0, end; first < group.count; first = end) {
        bool leaks = false, holds = false;
        int64_t freed = 0;
        for (end = first; end < group.count && group.at[end].node == group.at[first].node; end++) {
            const struct stack *stack = entry_stack(native, &group.at[end]);
            leaks |= group.at[end].leaks;
            holds |= stack->is_large;
            freed += stack->allocated - stack->growth;
        }
        leaking_paths += leaks;
        frees_elsewhere |= !leaks && freed >= native->set->search->floor;
        holds_elsewhere |= !leaks && holds;
    }
    return frees_elsewhere || (holds_elsewhere && (leaking_paths <= FEW_CALLERS ||
                                                   leaks_for_one_caller(native->set, group)));
}

/* Moves each entry to its function's caller. Fails if one that leaks has no caller as good. */
static bool move_to_callers(const struct stack_set *set, struct group group)
{
    for (struct function_on_stack *entry = group.at; entry < group.at + group.count; entry++) {
        uint32_t caller = entry_caller(set, entry);
        uint32_t frame = caller == NONE ? NONE : stacks_node(set, caller)->frame;
        if (entry->leaks && (caller == NONE || stacks_is_app_frame(set, frame) <
                                                   stacks_is_app_frame(set, entry->frame)))
            return false;
        entry->frame = frame;
        entry->node = caller == NONE ? entry->node : caller;
    }
    qsort(group.at, group.count, sizeof *group.at, compare_entries);
    return true;
}

/* Whether a few callers, each growing on its own, account for the growth. */
static bool callers_explain(struct native_search *native, struct group callers, int64_t growth)
{
    size_t count = 0;
    int64_t explained = 0;
    while (callers.count && count <= FEW_CALLERS) {
        struct trend trend = group_judge(native, group_next(&callers), CHOOSE_LEAKING);
        if (trend.behaviour == BEHAVIOUR_GROWING) {
            count++;
            explained += trend.growth;
        }
    }
    return count <= FEW_CALLERS && explained >= growth - growth / 5;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_HELPERS deep */
static bool blame_group(struct native_search *native, struct group group, int depth)
{
    uint32_t frame = group.at[0].frame;
    struct trend trend = group_judge(native, group, CHOOSE_LEAKING);
    if (trend.behaviour != BEHAVIOUR_GROWING)
        return true;
    if (depth < MAX_HELPERS && is_helper(native, group) && move_to_callers(native->set, group) &&
        callers_explain(native, group, trend.growth)) {
        while (group.count)
            if (!blame_group(native, group_next(&group), depth + 1))
                return false;
        return true;
    }
    group_judge(native, group, CHOOSE_LEAKING);
    return stacks_blame(native->set, frame, native->chosen, native->chosen_count, native->err);
}

static bool add_suspects(struct stack_set *set, struct error *err)
{
    for (size_t i = 0; i < set->causes.count; i++) {
        const struct cause *cause = &set->causes.at[i];
        if (cause->frame == NONE)
            continue;
        struct trend trend = stacks_judge(set, cause->members.at, cause->members.count);
        struct suspect *suspect =
            search_add(set->search, &set->search->findings->suspects, set->live, &trend, err);
        if (!suspect || !stacks_describe(set, suspect, cause->frame, cause->members.at,
                                         cause->members.count, err))
            return false;
    }
    return true;
}

static bool add_levelled(struct native_search *native, struct group group)
{
    struct stack_set *set = native->set;
    int64_t allocated = 0;
    for (size_t i = 0; i < group.count; i++)
        allocated += entry_stack(native, &group.at[i])->allocated;
    if (allocated < set->search->floor)
        return true;
    struct trend trend = group_judge(native, group, CHOOSE_LASTING);
    /* A few loads in a row, each of which stopped. */
    if (trend.behaviour == BEHAVIOUR_GROWING)
        trend.behaviour = BEHAVIOUR_LEVELLED;
    if (!search_lists_levelled(set->search, &trend))
        return true;
    struct suspect *levelled =
        search_add(set->search, &set->search->findings->levelled, set->live, &trend, native->err);
    return levelled && stacks_describe(set, levelled, group.at[0].frame, native->chosen,
                                       native->chosen_count, native->err);
}

static struct group group_by_source(const struct stack_set *set, struct function_on_stack *entries)
{
    size_t count = 0;
    for (uint32_t i = 0; i < set->stacks.count; i++) {
        uint32_t source = set->stacks.at[i].source;
        if (source != 0)
            entries[count++] =
                (struct function_on_stack){stacks_node(set, source)->frame, source, i};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    return (struct group){entries, count};
}

static bool blame_all(struct stack_set *set, struct error *err)
{
    struct native_search native = {set, mem_new(set->stacks.count, sizeof(uint32_t), err), 0, err};
    struct function_on_stack *entries = mem_new(set->stacks.count, sizeof *entries, err);
    bool ok = native.chosen && entries;
    for (struct group rest = ok ? group_by_source(set, entries) : (struct group){0};
         ok && rest.count;) {
        struct group group = group_next(&rest);
        ok = !find_leaks(&native, group) || blame_group(&native, group, 0);
    }
    ok = ok && stacks_join_causes(set, err) && add_suspects(set, err);
    for (struct group rest = ok ? group_by_source(set, entries) : (struct group){0};
         ok && rest.count;)
        ok = add_levelled(&native, group_next(&rest));
    free(entries);
    free(native.chosen);
    return ok;
}

bool search_native(const struct search *search, struct error *err)
{
    struct history history;
    struct stack_set set = {0};
    bool ok = history_load(&history, search->db, &(struct history_query){search->window->heap},
                           &search->findings->frames, err) &&
              stack_set_init(&set, search, &history, err) && blame_all(&set, err);
    for (size_t i = 0; ok && i < search->window->dumps.count; i++)
        set.live[i] = size_within_reason(window_dump(search->window, i)->size);
    ok = ok && search_whole_heap(search, set.live, err);
    stack_set_destroy(&set);
    history_destroy(&history);
    return ok;
}
