/* Growth that belongs to a function further out than the ones that allocate: a dispatcher whose
 * hundred handlers each keep a little, or a constructor whose object leaks with all its parts.
 * Functions are tried from the narrowest to the widest, so the blame stays as close as it can. */
#include "analysis/leaks/stacks.h"

#include "base/text.h"

enum {
    MANY_PARTS = 8,
    MANY_LOADS = 16, /* it takes more to make a leak of parts that each stopped growing */
    BUSY_FACTOR = 4, /* times the floor, under a function that does much else */
};

/* A function of the app's, with the stacks that pass through it. */
struct hub {
    uint32_t frame, depth;
    int64_t growth; /* of those that keep what they allocate */
    u32_vec members;
};

/* The stacks under a hub that have one cause, or else one author. */
struct part {
    uint32_t cause;
    int64_t growth;
    bool is_load, is_chosen;
};

struct joiner {
    struct stack_set *set;
    VEC(struct hub) hubs;
    VEC(struct part) parts;
    struct map part_by_key;
    u32_vec chosen;
    int64_t allocated; /* by all stacks that have no cause */
    int64_t *series;
};

/* Adds each stack's growth to each function on it, once however often that recurs. */
static void sum_by_frame(const struct stack_set *set, struct hub *by_frame, uint32_t *seen_by)
{
    for (uint32_t i = 0; i < set->stacks.count; i++) {
        const struct stack *stack = &set->stacks.at[i];
        if (stack->growth <= 0 || stack_is_transient(stack))
            continue;
        uint32_t height = 0;
        for (uint32_t node = stack->author; node != 0; node = stacks_node(set, node)->parent) {
            uint32_t frame = stacks_node(set, node)->frame;
            if (seen_by[frame] != i + 1) {
                by_frame[frame].growth += stack->growth;
                by_frame[frame].depth = MAX_OF(by_frame[frame].depth, height);
            }
            seen_by[frame] = i + 1;
            height++;
        }
    }
}

static int compare_hubs(const void *a, const void *b)
{
    const struct hub *x = a, *y = b;
    if (x->growth != y->growth)
        return COMPARE(x->growth, y->growth);
    return x->depth != y->depth ? COMPARE(x->depth, y->depth) : COMPARE(x->frame, y->frame);
}

static bool list_members(struct joiner *joiner, uint32_t *hub_of_frame, struct error *err)
{
    const struct stack_set *set = joiner->set;
    memset(hub_of_frame, 0xff, set->history->frames->frames.count * sizeof *hub_of_frame);
    for (uint32_t i = 0; i < joiner->hubs.count; i++)
        hub_of_frame[joiner->hubs.at[i].frame] = i;
    for (uint32_t i = 0; joiner->hubs.count && i < set->stacks.count; i++) {
        const struct stack *stack = &set->stacks.at[i];
        if (stack->cause == NONE)
            joiner->allocated += stack->allocated;
        for (uint32_t node = stack->author; node != 0; node = stacks_node(set, node)->parent) {
            uint32_t hub = hub_of_frame[stacks_node(set, node)->frame];
            u32_vec *members = hub == NONE ? NULL : &joiner->hubs.at[hub].members;
            if (members && (!members->count || vec_last(members) != i) &&
                !vec_push(members, i, err))
                return false;
        }
    }
    return true;
}

static bool find_hubs(struct joiner *joiner, struct error *err)
{
    const struct stack_set *set = joiner->set;
    size_t frame_count = set->history->frames->frames.count;
    struct hub *by_frame = mem_new(frame_count, sizeof *by_frame, err);
    uint32_t *scratch = mem_new(frame_count, sizeof *scratch, err);
    bool ok = by_frame && scratch;
    if (ok)
        sum_by_frame(set, by_frame, scratch);
    for (uint32_t i = 0; ok && i < frame_count; i++) {
        by_frame[i].frame = i;
        if (by_frame[i].growth >= set->search->floor && stacks_is_app_frame(set, i))
            ok = vec_push(&joiner->hubs, by_frame[i], err);
    }
    vec_sort(&joiner->hubs, compare_hubs);
    ok = ok && list_members(joiner, scratch, err);
    free(by_frame);
    free(scratch);
    return ok;
}

static uint64_t part_key(const struct stack_set *set, const struct stack *stack)
{
    return stack->cause != NONE ? map_pair(1, stack->cause)
                                : map_pair(0, stacks_node(set, stack->author)->frame);
}

/* What the stacks under a hub that have no cause do. */
struct bystanders {
    int64_t allocated;
    bool hold_much;
};

static bool find_parts(struct joiner *joiner, const struct hub *hub, struct bystanders *bystanders,
                       struct error *err)
{
    joiner->parts.count = 0;
    map_destroy(&joiner->part_by_key);
    for (size_t i = 0; i < hub->members.count; i++) {
        const struct stack *stack = &joiner->set->stacks.at[hub->members.at[i]];
        if (stack->cause == NONE) {
            bystanders->allocated += stack->allocated;
            bystanders->hold_much |= stack->is_large;
        }
        if (stack_is_transient(stack) || stack->growth == 0)
            continue;
        uint32_t index = map_get_or_add(&joiner->part_by_key, part_key(joiner->set, stack),
                                        (uint32_t)joiner->parts.count, err);
        if (index == NONE || (index == joiner->parts.count &&
                              !vec_push(&joiner->parts, ((struct part){stack->cause}), err)))
            return false;
        struct part *part = &joiner->parts.at[index];
        part->growth += stack->growth;
        part->is_load = part->cause == NONE && part->growth >= joiner->set->search->floor;
    }
    /* A cause that mostly lies elsewhere is not this function's. */
    for (size_t i = 0; i < joiner->parts.count; i++) {
        struct part *part = &joiner->parts.at[i];
        if (part->cause != NONE &&
            part->growth < joiner->set->causes.at[part->cause].growth / 8 * 7)
            *part = (struct part){.cause = NONE};
    }
    return true;
}

/* Chooses the parts of which none stands out, and returns how many equal ones they are worth. */
static double choose_crowd(struct joiner *joiner, bool with_loads)
{
    int64_t limit = INT64_MAX;
    for (;;) {
        struct evenness evenness = {0};
        int64_t largest = 0;
        for (size_t i = 0; i < joiner->parts.count; i++) {
            struct part *part = &joiner->parts.at[i];
            part->is_chosen =
                part->growth != 0 && part->growth <= limit && (with_loads || !part->is_load);
            if (part->is_chosen) {
                evenness_add(&evenness, part->growth);
                largest = MAX_OF(largest, part->growth);
            }
        }
        if ((double)largest <= evenness.sum / 4)
            return evenness_parts(evenness);
        limit = (int64_t)(evenness.sum / 4);
    }
}

/* Makes the chosen parts one cause, if together they grow by `least`. */
static bool blame_chosen(struct joiner *joiner, const struct hub *hub, int64_t least, bool *blamed,
                         struct error *err)
{
    joiner->chosen.count = 0;
    for (size_t i = 0; i < hub->members.count; i++) {
        const struct stack *stack = &joiner->set->stacks.at[hub->members.at[i]];
        uint32_t part = map_get(&joiner->part_by_key, part_key(joiner->set, stack));
        if (part != NONE && joiner->parts.at[part].is_chosen && !stack_is_transient(stack) &&
            !vec_push(&joiner->chosen, hub->members.at[i], err))
            return false;
    }
    struct trend trend = stacks_judge(joiner->set, joiner->chosen.at, joiner->chosen.count);
    *blamed = trend.behaviour == BEHAVIOUR_GROWING && trend.growth >= least;
    for (size_t i = 0; *blamed && i < joiner->chosen.count; i++) {
        const struct stack *stack = &joiner->set->stacks.at[joiner->chosen.at[i]];
        joiner->allocated -= stack->cause == NONE ? stack->allocated : 0;
    }
    return !*blamed ||
           stacks_blame(joiner->set, hub->frame, joiner->chosen.at, joiner->chosen.count, err);
}

static bool is_constructor(const char *name)
{
    const char *last = strrchr(name, ':');
    if (!last || last - name < 2)
        return text_ends_with(name, ".<init>");
    size_t size = strlen(last + 1), scope = (size_t)(last - 1 - name);
    return scope >= size && memcmp(name + scope - size, last + 1, size) == 0;
}

/* Chooses the causes under a hub if they look like the parts of one object. Two leaks under one
 * main loop do not: the loop does other work too, or all the work there is. */
static bool choose_one_object(struct joiner *joiner, const struct hub *hub,
                              struct bystanders bystanders)
{
    struct stack_set *set = joiner->set;
    size_t points = set->search->window->dumps.count, cause_count = 0;
    bool builds = is_constructor(set->history->frames->frames.at[hub->frame].short_name);
    size_t own_count = 0;
    for (size_t i = 0; i < joiner->parts.count; i++) {
        struct part *part = &joiner->parts.at[i];
        part->is_chosen = part->cause != NONE;
        cause_count += part->is_chosen;
        own_count += part->is_chosen && set->causes.at[part->cause].frame == hub->frame;
    }
    if (cause_count < 2)
        return false;
    if (own_count == cause_count)
        return true;
    bool only_leaks = bystanders.allocated < hub->growth / 4;
    bool is_branch = joiner->allocated - bystanders.allocated >= set->search->floor;
    if (bystanders.hold_much || !(builds || own_count || (only_leaks && is_branch)))
        return false;

    /* A function's own part is often the array that keeps the others, and an array that doubles
     * strays far from their line. */
    double tolerance = own_count ? 0.5 : 0.2;
    bool is_first = true;
    for (size_t i = 0; i < joiner->parts.count; i++) {
        if (!joiner->parts.at[i].is_chosen)
            continue;
        const u32_vec *members = &set->causes.at[joiner->parts.at[i].cause].members;
        stacks_judge(set, members->at, members->count);
        if (is_first)
            memcpy(joiner->series, set->live, points * sizeof *set->live);
        else if (!series_move_together(joiner->series, set->live, points, tolerance))
            return false;
        is_first = false;
    }
    return true;
}

static bool join_under(struct joiner *joiner, const struct hub *hub, struct error *err)
{
    struct bystanders bystanders = {0};
    if (!find_parts(joiner, hub, &bystanders, err))
        return false;
    int64_t floor = joiner->set->search->floor;
    bool is_trunk = bystanders.hold_much && bystanders.allocated >= joiner->allocated / 10 * 9;
    int64_t least = is_trunk ? BUSY_FACTOR * floor : floor;

    bool blamed = false, ok = true;
    if (choose_crowd(joiner, true) >= MANY_LOADS)
        ok = blame_chosen(joiner, hub, least, &blamed, err);
    if (ok && !blamed && choose_crowd(joiner, false) >= (is_trunk ? MANY_LOADS : MANY_PARTS))
        ok = blame_chosen(joiner, hub, least, &blamed, err);
    if (ok && !blamed && choose_one_object(joiner, hub, bystanders))
        ok = blame_chosen(joiner, hub, floor, &blamed, err);
    return ok;
}

bool stacks_join_causes(struct stack_set *set, struct error *err)
{
    struct joiner joiner = {.set = set};
    joiner.series = mem_new(set->search->window->dumps.count, sizeof *joiner.series, err);
    bool ok = joiner.series && find_hubs(&joiner, err);
    for (size_t i = 0; i < joiner.hubs.count; i++) {
        ok = ok && join_under(&joiner, &joiner.hubs.at[i], err);
        vec_free(&joiner.hubs.at[i].members);
    }
    vec_free(&joiner.hubs);
    vec_free(&joiner.parts);
    vec_free(&joiner.chosen);
    map_destroy(&joiner.part_by_key);
    free(joiner.series);
    return ok;
}
