#include "analysis/leaks/stacks.h"

#include "base/text.h"

enum rank { RANK_UNKNOWN, RANK_HELPER, RANK_PLATFORM, RANK_APP };

bool frame_is_allocation_helper(const struct frame *frame)
{
    static const char *const endings[] = {"malloc",  "calloc",       "realloc",       "memalign",
                                          "strdup",  "memdup",       "Malloc",        "Calloc",
                                          "Realloc", "operator new", "operator new[]"};
    static const char *const starts[] = {
        "std::", "__gnu_cxx::", "alloc::", "core::", "sk_malloc", "ERROR ", "["};
    if (frame->origin == ORIGIN_PROFILER || frame->is_allocator)
        return true;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(frame->short_name, endings[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(frame->short_name, starts[i]))
            return true;
    return false;
}

static bool rank_frames(struct stack_set *set, struct error *err)
{
    const struct frame_table *table = set->history->frames;
    set->ranks = mem_new(table->frames.count, sizeof *set->ranks, err);
    for (uint32_t node = 1; set->ranks && node < set->history->nodes.count; node++) {
        uint32_t index = stacks_node(set, node)->frame;
        const struct frame *frame = &table->frames.at[index];
        if (set->ranks[index] == RANK_UNKNOWN && frame_is_allocation_helper(frame))
            set->ranks[index] = RANK_HELPER;
        else if (set->ranks[index] == RANK_UNKNOWN)
            set->ranks[index] = frame->origin == ORIGIN_APP ? RANK_APP : RANK_PLATFORM;
    }
    return set->ranks != NULL;
}

bool stacks_is_app_frame(const struct stack_set *set, uint32_t frame)
{
    return set->ranks[frame] == RANK_APP;
}

uint32_t stacks_find_source(const struct stack_set *set, uint32_t node)
{
    uint32_t platform = NONE;
    for (; node != 0; node = stacks_node(set, node)->parent) {
        enum rank rank = set->ranks[stacks_node(set, node)->frame];
        if (rank == RANK_APP)
            return node;
        if (rank == RANK_PLATFORM && platform == NONE)
            platform = node;
    }
    return platform;
}

/* Makes a stack of each node that changed by the window's end, and counts its deltas in `end`. */
static bool find_stacks(struct stack_set *set, size_t change_count, uint32_t *stack_of_node,
                        struct error *err)
{
    memset(stack_of_node, 0xff, set->history->nodes.count * sizeof *stack_of_node);
    for (size_t i = 0; i < change_count; i++) {
        uint32_t node = set->history->changes.at[i].node;
        if (stack_of_node[node] == NONE) {
            stack_of_node[node] = (uint32_t)set->stacks.count;
            if (!vec_push(&set->stacks, ((struct stack){.node = node, .cause = NONE}), err))
                return false;
        }
        set->stacks.at[stack_of_node[node]].end++;
    }
    return true;
}

static void sort_deltas(struct stack_set *set, const uint32_t *stack_of_node)
{
    uint32_t place = 0;
    for (size_t i = 0; i < set->stacks.count; i++) {
        struct stack *stack = &set->stacks.at[i];
        stack->first = place;
        place += stack->end;
        stack->end = stack->first;
    }
    const u32_vec *dumps = &set->search->window->dumps;
    for (uint32_t point = 0, i = 0; point < dumps->count; point++) {
        for (; i < set->history->dump_ends.at[dumps->at[point]]; i++) {
            const struct change *change = &set->history->changes.at[i];
            struct stack *stack = &set->stacks.at[stack_of_node[change->node]];
            set->deltas[stack->end++] = (struct stack_delta){
                point, change->size, change->allocated_size, change->allocated_count};
            if (point > 0) {
                stack->growth += change->size;
                stack->allocated += change->allocated_size;
            }
        }
    }
}

static void judge_alone(struct stack_set *set, uint32_t index)
{
    struct stack *stack = &set->stacks.at[index];
    int64_t live = 0, peak = 0;
    for (uint32_t i = stack->first; i < stack->end; i++) {
        live += set->deltas[i].size;
        peak = MAX_OF(peak, live);
    }
    stack->is_large = peak >= set->search->floor;
    if (stack->is_large)
        stack->behaviour = stacks_judge(set, &index, 1).behaviour;
    stack->source = stacks_find_source(set, stack->node);
    if (stack->source == NONE)
        stack->source = stack->node;
}

bool stack_set_init(struct stack_set *set, const struct search *search,
                    const struct history *history, struct error *err)
{
    *set = (struct stack_set){.search = search, .history = history};
    const u32_vec *dumps = &search->window->dumps;
    size_t change_count = history->dump_ends.at[vec_last(dumps)];
    uint32_t *stack_of_node = mem_new(history->nodes.count, sizeof *stack_of_node, err);
    set->deltas = mem_new(change_count, sizeof *set->deltas, err);
    set->live = mem_new(dumps->count, sizeof *set->live, err);
    set->freed = mem_new(dumps->count, sizeof *set->freed, err);
    bool ok = stack_of_node && set->deltas && set->live && set->freed && rank_frames(set, err) &&
              find_stacks(set, change_count, stack_of_node, err);
    if (ok) {
        sort_deltas(set, stack_of_node);
        for (uint32_t i = 0; i < set->stacks.count; i++)
            judge_alone(set, i);
    }
    free(stack_of_node);
    return ok;
}

void stack_set_destroy(struct stack_set *set)
{
    for (size_t i = 0; i < set->causes.count; i++)
        vec_free(&set->causes.at[i].members);
    vec_free(&set->causes);
    vec_free(&set->stacks);
    free(set->deltas);
    free(set->ranks);
    free(set->live);
    free(set->freed);
}

struct trend stacks_judge(struct stack_set *set, const uint32_t *members, size_t count)
{
    const struct window *window = set->search->window;
    struct trend_series series = window_series(window, set->live, set->search->floor);
    memset(set->live, 0, series.count * sizeof *set->live);
    memset(set->freed, 0, series.count * sizeof *set->freed);
    int64_t allocated = 0, samples = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stack *stack = &set->stacks.at[members[i]];
        for (uint32_t j = stack->first; j < stack->end; j++) {
            const struct stack_delta *delta = &set->deltas[j];
            set->live[delta->point] += delta->size;
            set->freed[delta->point] += delta->allocated - delta->size;
            allocated += delta->allocated;
            samples += delta->samples;
        }
    }
    for (size_t i = 1; i < series.count; i++) {
        set->live[i] += set->live[i - 1];
        set->freed[i] += set->freed[i - 1];
    }
    series.freed = set->freed;
    series.interval = heap_sampling_interval(window->heap);
    series.block = samples > 0 ? allocated / samples : 0;
    return trend_judge(&series);
}

static bool cause_take(struct stack_set *set, uint32_t cause, uint32_t member, struct error *err)
{
    set->stacks.at[member].cause = cause;
    set->causes.at[cause].growth += set->stacks.at[member].growth;
    return vec_push(&set->causes.at[cause].members, member, err);
}

bool stacks_blame(struct stack_set *set, uint32_t frame, const uint32_t *members, size_t count,
                  struct error *err)
{
    uint32_t cause = (uint32_t)set->causes.count;
    bool ok = vec_push(&set->causes, ((struct cause){.frame = frame}), err);
    for (size_t i = 0; ok && i < count; i++) {
        uint32_t before = set->stacks.at[members[i]].cause;
        if (before == NONE) {
            ok = cause_take(set, cause, members[i], err);
        } else if (before != cause) {
            struct cause *absorbed = &set->causes.at[before];
            absorbed->frame = NONE;
            for (size_t j = 0; ok && j < absorbed->members.count; j++)
                ok = cause_take(set, cause, absorbed->members.at[j], err);
            vec_free(&absorbed->members);
        }
    }
    return ok;
}

static bool share_class(const char *a, const char *b)
{
    const char *a_end = strrchr(a, ':'), *b_end = strrchr(b, ':');
    return a_end && b_end && a_end - a == b_end - b && memcmp(a, b, (size_t)(a_end - a)) == 0;
}

static bool is_only_child(const struct stack_set *set, uint32_t node)
{
    for (uint32_t other = 1; other < set->history->nodes.count; other++)
        if (other != node && stacks_node(set, other)->parent == stacks_node(set, node)->parent)
            return false;
    return true;
}

/* A method that was inlined into another of its class, and is all that the other allocates through,
 * goes by the other's name. The suspect is then the same with symbols as without. */
static uint32_t look_past_inlining(const struct stack_set *set, const struct stack *stack,
                                   uint32_t frame, struct error *err)
{
    const struct frame *frames = set->history->frames->frames.at;
    uint32_t node = stack->source, caller = stacks_node(set, node)->parent;
    if (stacks_node(set, node)->frame != frame || stacks_node(set, node)->site == NONE || !caller)
        return frame;
    uint32_t outer = stacks_node(set, caller)->frame;
    bool is_inlined =
        share_class(frames[frame].short_name, frames[outer].short_name) &&
        is_only_child(set, node) &&
        sql_number(set->search->db, err,
                   "SELECT 1 FROM stack_function WHERE position > 0 AND name = ? LIMIT 1", "t",
                   frames[frame].name);
    return is_inlined && !error_is_set(err) ? outer : frame;
}

bool stacks_describe(const struct stack_set *set, struct suspect *suspect, uint32_t frame,
                     const uint32_t *members, size_t count, struct error *err)
{
    const struct frame *frames = set->history->frames->frames.at;
    const struct stack *largest = &set->stacks.at[members[0]];
    for (size_t i = 0; i < count; i++) {
        const struct stack *stack = &set->stacks.at[members[i]];
        if (!vec_push(&suspect->stacks, stack->node, err))
            return false;
        suspect->stack_count += stack->growth > 0;
        if (stack->growth > largest->growth)
            largest = stack;
    }
    frame = look_past_inlining(set, largest, frame, err);
    suspect->name = frames[frame].short_name;

    u32_vec nodes = {0};
    bool ok = true;
    for (uint32_t node = largest->node; ok && node != 0; node = stacks_node(set, node)->parent) {
        uint32_t shown = stacks_node(set, node)->frame;
        if (frames[shown].origin != ORIGIN_PROFILER || shown == frame)
            ok = vec_push(&nodes, node, err);
    }
    while (ok && nodes.count) {
        const struct history_node *node = stacks_node(set, nodes.at[--nodes.count]);
        if (node->frame == frame)
            suspect->named = suspect->path.count;
        ok = vec_push(&suspect->path, ((struct step){node->frame, node->site, ""}), err);
    }
    vec_free(&nodes);
    return ok && !error_is_set(err);
}
