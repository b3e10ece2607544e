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
struct outer_function {
    uint32_t frame, depth;
    int64_t growth; /* of those that keep what they allocate */
    u32_vec members;
};

/* The stacks under an outer function that have one cause, or else one source. */
struct part {
    uint32_t cause;
    int64_t growth;
    bool is_load, is_chosen;
};

struct joiner {
    struct stack_set *set;
    VEC(struct outer_function) outers;
    VEC(struct part) parts;
    struct map part_by_key;
    u32_vec chosen;
    int64_t allocated; /* by all stacks that have no cause */
    int64_t *series;
};

/* Adds each stack's growth to each function on it, once however often that recurs. */
static void sum_by_frame(const struct stack_set *set, struct outer_function *by_frame,
                         uint32_t *seen_by)
{
    for (uint32_t i = 0; i < set->stacks.count; i++) {
        const struct stack *stack = &set->stacks.at[i];
        if (stack->growth <= 0 || stack_is_transient(stack))
            continue;
        uint32_t height = 0;
        for (uint32_t node = stack->source; node != 0; node = stacks_node(set, node)->parent) {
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

static int compare_outers(const void *a, const void *b)
{
    const struct outer_function *x = a, *y = b;
    if (x->growth != y->growth)
        return COMPARE(x->growth, y->growth);
    return x->depth != y->depth ? COMPARE(x->depth, y->depth) : COMPARE(x->frame, y->frame);
}

static bool list_members(struct joiner *joiner, uint32_t *outer_of_frame, struct error *err)
{
    const struct stack_set *set = joiner->set;
    memset(outer_of_frame, 0xff, set->history->frames->frames.count * sizeof *outer_of_frame);
    for (uint32_t i = 0; i < joiner->outers.count; i++)
        outer_of_frame[joiner->outers.at[i].frame] = i;
    for (uint32_t i = 0; joiner->outers.count && i < set->stacks.count; i++) {
        const struct stack *stack = &set->stacks.at[i];
        if (stack->cause == NONE)
            joiner->allocated += stack->allocated;
        for (uint32_t node = stack->source; node != 0; node = stacks_node(set, node)->parent) {
            uint32_t outer = outer_of_frame[stacks_node(set, node)->frame];
            u32_vec *members = outer == NONE ? NULL : &joiner->outers.at[outer].members;
            if (members && (!members->count || vec_last(members) != i) &&
                !vec_push(members, i, err))
                return false;
        }
    }
    return true;
}

static bool find_outers(struct joiner *joiner, struct error *err)
{
    const struct stack_set *set = joiner->set;
    size_t frame_count = set->history->frames->frames.count;
    struct outer_function *by_frame = mem_new(frame_count, sizeof *by_frame, err);
    uint32_t *scratch = mem_new(frame_count, sizeof *scratch, err);
    bool ok = by_frame && scratch;
    if (ok)
        sum_by_frame(set, by_frame, scratch);
    for (uint32_t i = 0; ok && i < frame_count; i++) {
        by_frame[i].frame = i;
        if (by_frame[i].growth >= set->search->floor && stacks_is_app_frame(set, i))
            ok = vec_push(&joiner->outers, by_frame[i], err);
    }
    vec_sort(&joiner->outers, compare_outers);
    ok = ok && list_members(joiner, scratch, err);
    free(by_frame);
    free(scratch);
    return ok;
}

static uint64_t part_key(const struct stack_set *set, const struct stack *stack)
{
    return stack->cause != NONE ? map_pair(1, stack->cause)
                                : map_pair(0, stacks_node(set, stack->source)->frame);
}

/* What the stacks under an outer function that have no cause do. */
struct unblamed {
    int64_t allocated;
    bool hold_much;
};

static bool find_parts(struct joiner *joiner, const struct outer_function *outer,
                       struct unblamed *unblamed, struct error *err)
{
    joiner->parts.count = 0;
    map_destroy(&joiner->part_by_key);
    for (size_t i = 0; i < outer->members.count; i++) {
        const struct stack *stack = &joiner->set->stacks.at[outer->members.at[i]];
        if (stack->cause == NONE) {
            unblamed->allocated += stack->allocated;
            unblamed->hold_much |= stack->is_large;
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
static double choose_even_parts(struct joiner *joiner, bool with_loads)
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
static bool blame_chosen(struct joiner *joiner, const struct outer_function *outer, int64_t least,
                         bool *blamed, struct error *err)
{
    joiner->chosen.count = 0;
    for (size_t i = 0; i < outer->members.count; i++) {
        const struct stack *stack = &joiner->set->stacks.at[outer->members.at[i]];
        uint32_t part = map_get(&joiner->part_by_key, part_key(joiner->set, stack));
        if (part != NONE && joiner->parts.at[part].is_chosen && !stack_is_transient(stack) &&
            !vec_push(&joiner->chosen, outer->members.at[i], err))
            return false;
    }
    struct trend trend = stacks_judge(joiner->set, joiner->chosen.at, joiner->chosen.count);
    *blamed = trend.behaviour == BEHAVIOUR_GROWING && trend.growth >= least;
    for (size_t i = 0; *blamed && i < joiner->chosen.count; i++) {
        const struct stack *stack = &joiner->set->stacks.at[joiner->chosen.at[i]];
        joiner->allocated -= stack->cause == NONE ? stack->allocated : 0;
    }
    return !*blamed ||
           stacks_blame(joiner->set, outer->frame, joiner->chosen.at, joiner->chosen.count, err);
}

static bool is_constructor(const char *name)
{
    const char *last = strrchr(name, ':');
    if (!last || last - name < 2)
        return text_ends_with(name, ".<init>");
    size_t size = strlen(last + 1), scope = (size_t)(last - 1 - name);
    return scope >= size && memcmp(name + scope - size, last + 1, size) == 0;
}

/* Chooses the causes under an outer function if they look like the parts of one object. Two leaks
 * under one main loop do not: the loop does other work too, or all the work there is. */
static bool choose_one_object(struct joiner *joiner, const struct outer_function *outer,
                              struct unblamed unblamed)
{
    struct stack_set *set = joiner->set;
    size_t points = set->search->window->dumps.count, cause_count = 0;
    bool builds = is_constructor(set->history->frames->frames.at[outer->frame].short_name);
    size_t own_count = 0;
    for (size_t i = 0; i < joiner->parts.count; i++) {
        struct part *part = &joiner->parts.at[i];
        part->is_chosen = part->cause != NONE;
        cause_count += part->is_chosen;
        own_count += part->is_chosen && set->causes.at[part->cause].frame == outer->frame;
    }
    if (cause_count < 2)
        return false;
    if (own_count == cause_count)
        return true;
    bool only_leaks = unblamed.allocated < outer->growth / 4;
    bool has_work_elsewhere = joiner->allocated - unblamed.allocated >= set->search->floor;
    if (unblamed.hold_much || !(builds || own_count || (only_leaks && has_work_elsewhere)))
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

static bool join_under(struct joiner *joiner, const struct outer_function *outer, struct error *err)
{
    struct unblamed unblamed = {0};
    if (!find_parts(joiner, outer, &unblamed, err))
        return false;
    int64_t floor = joiner->set->search->floor;
    bool is_main_loop = unblamed.hold_much && unblamed.allocated >= joiner->allocated / 10 * 9;
    int64_t least = is_main_loop ? BUSY_FACTOR * floor : floor;

    bool blamed = false, ok = true;
    if (choose_even_parts(joiner, true) >= MANY_LOADS)
        ok = blame_chosen(joiner, outer, least, &blamed, err);
    if (ok && !blamed &&
        choose_even_parts(joiner, false) >= (is_main_loop ? MANY_LOADS : MANY_PARTS))
        ok = blame_chosen(joiner, outer, least, &blamed, err);
    if (ok && !blamed && choose_one_object(joiner, outer, unblamed))
        ok = blame_chosen(joiner, outer, floor, &blamed, err);
    return ok;
}

bool stacks_join_causes(struct stack_set *set, struct error *err)
{
    struct joiner joiner = {.set = set};
    joiner.series = mem_new(set->search->window->dumps.count, sizeof *joiner.series, err);
    bool ok = joiner.series && find_outers(&joiner, err);
    for (size_t i = 0; i < joiner.outers.count; i++) {
        ok = ok && join_under(&joiner, &joiner.outers.at[i], err);
        vec_free(&joiner.outers.at[i].members);
    }
    vec_free(&joiner.outers);
    vec_free(&joiner.parts);
    vec_free(&joiner.chosen);
    map_destroy(&joiner.part_by_key);
    free(joiner.series);
    return ok;
}
