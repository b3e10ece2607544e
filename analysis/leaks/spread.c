/* Growth that belongs to a function further out than the ones that allocate: a dispatcher whose
 * hundred handlers each keep a little, or a constructor whose object leaks with all its parts.
 * Functions are tried from the narrowest to the widest, so the blame stays as close as it can. */
#include "analysis/leaks/spread.h"

#include "base/text.h"

enum {
    MANY_PARTS = 8,
    MANY_LOADS = 16, /* it takes more to make a leak of parts that each stopped growing */
    BUSY_FACTOR = 4, /* times the floor, under a function that does much else */
};

/* A function, with the stacks that pass through it. */
struct outer_function {
    uint32_t frame, depth;
    uint32_t seen_by; /* one more than the last stack that was added to its growth */
    int64_t growth;   /* of those that keep what they allocate */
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
static void sum_growth(struct joiner *joiner, const uint32_t *outer_of_node)
{
    const struct stack_set *set = joiner->set;
    for (uint32_t i = 0; i < set->stacks.count; i++) {
        const struct stack *stack = &set->stacks.at[i];
        if (stack->growth <= 0 || stack_is_transient(stack))
            continue;
        uint32_t height = 0;
        for (uint32_t node = stack->source; node != 0; node = stacks_node(set, node)->parent) {
            struct outer_function *outer = &joiner->outers.at[outer_of_node[node]];
            if (outer->seen_by != i + 1) {
                outer->growth += stack->growth;
                outer->depth = MAX_OF(outer->depth, height);
            }
            outer->seen_by = i + 1;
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

/* Only the app's functions under which enough grew get members. */
static bool list_members(struct joiner *joiner, const uint32_t *outer_of_node, struct error *err)
{
    const struct stack_set *set = joiner->set;
    for (uint32_t i = 0; i < set->stacks.count; i++) {
        const struct stack *stack = &set->stacks.at[i];
        if (stack->cause == NONE)
            joiner->allocated += stack->allocated;
        for (uint32_t node = stack->source; node != 0; node = stacks_node(set, node)->parent) {
            struct outer_function *outer = &joiner->outers.at[outer_of_node[node]];
            if (outer->growth >= set->search->floor && stacks_is_app_frame(set, outer->frame) &&
                (!outer->members.count || vec_last(&outer->members) != i) &&
                !vec_push(&outer->members, i, err))
                return false;
        }
    }
    return true;
}

static bool find_outers(struct joiner *joiner, struct error *err)
{
    size_t node_count = joiner->set->history->nodes.count;
    uint32_t *outer_of_node = mem_new(node_count, sizeof *outer_of_node, err);
    struct map by_frame = {0};
    bool ok = outer_of_node != NULL;
    for (uint32_t node = 1; ok && node < node_count; node++) {
        struct outer_function outer = {stacks_node(joiner->set, node)->frame};
        uint32_t next = (uint32_t)joiner->outers.count;
        outer_of_node[node] = map_get_or_add(&by_frame, outer.frame, next, err);
        ok = outer_of_node[node] < next ||
             (outer_of_node[node] == next && vec_push(&joiner->outers, outer, err));
    }
    if (ok)
        sum_growth(joiner, outer_of_node);
    ok = ok && list_members(joiner, outer_of_node, err);
    vec_sort(&joiner->outers, compare_outers);
    map_destroy(&by_frame);
    free(outer_of_node);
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
        if (ok && joiner.outers.at[i].members.count)
            ok = join_under(&joiner, &joiner.outers.at[i], err);
        vec_free(&joiner.outers.at[i].members);
    }
    vec_free(&joiner.outers);
    vec_free(&joiner.parts);
    vec_free(&joiner.chosen);
    map_destroy(&joiner.part_by_key);
    free(joiner.series);
    return ok;
}
