/* Finds what grows in a Java heap.
 *
 * It walks down from the roots and stops at the first place where the number of objects keeps
 * growing. All that grows below there is held by those objects, so it is one cause. A collection
 * that is full has a steady count however its bytes vary, and the walk goes on into it. */
#include "analysis/leaks/growing_collection.h"
#include "analysis/leaks/java_names.h"

enum { MIN_OBJECTS = 3 }; /* more of them, for a count to have grown */

enum mark_state { UNSEEN, UNDER_LEVELLED, TAKEN };

struct hunt {
    const struct search *search;
    struct census census;
    VEC(struct pile) piles;
    uint8_t *states;         /* by place */
    int64_t *counts, *sizes; /* by point: of the candidate */
    u32_vec items;           /* the candidate's places */
    struct error *err;
};

static const struct place *place_at(const struct hunt *hunt, uint32_t place)
{
    return &hunt->census.places.all.at[place];
}

static const struct tally *tally_at(const struct hunt *hunt, uint32_t place)
{
    return &hunt->census.tallies.at[place];
}

static struct trend judge(const struct hunt *hunt, const int64_t *values, int64_t floor)
{
    struct trend_series series = window_series(hunt->search->window, values, floor);
    return trend_judge(&series);
}

static bool never_falls(const int64_t *series, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (series[i] < series[i - 1])
            return false;
    return true;
}

/* Objects that only move here from another path leave their class's total as it was. */
static bool is_handover(const struct hunt *hunt, uint32_t item)
{
    int64_t in_all = hunt->census.class_growth.at[place_at(hunt, item)->type];
    return !place_at(hunt, item)->is_collection &&
           llabs(in_all) < tally_at(hunt, item)->own_growth / 4;
}

static bool is_better_item(const struct hunt *hunt, uint32_t a, uint32_t b)
{
    return tally_at(hunt, a)->growth > tally_at(hunt, b)->growth;
}

/* Sums the items, and with `own` the top's own objects, into a candidate. */
static struct pile measure(struct hunt *hunt, uint32_t top, bool own)
{
    const struct census *census = &hunt->census;
    struct pile pile = {.top = top, .item = top};
    memset(hunt->counts, 0, census->point_count * sizeof *hunt->counts);
    memset(hunt->sizes, 0, census->point_count * sizeof *hunt->sizes);
    for (size_t i = 0; i < hunt->items.count; i++) {
        uint32_t item = hunt->items.at[i];
        census_add_count(census, item, hunt->counts);
        census_add_bytes(census, item, hunt->sizes);
        pile.has_payload |= !pile_is_plain_key(census, item);
        if (i == 0 || is_better_item(hunt, item, pile.item))
            pile.item = item;
    }
    if (own)
        census_add_own_bytes(census, top, hunt->sizes);
    if (own && hunt->items.count == 0)
        census_add_count(census, top, hunt->counts);
    pile.item_growth = tally_at(hunt, pile.item)->count_growth;
    pile.trend = judge(hunt, hunt->sizes, hunt->search->floor);

    /* With no more objects than before, only an array that is copied to grow can be a leak. */
    bool grows = hunt->items.count == 0 && never_falls(hunt->sizes, census->point_count) &&
                 (hunt->counts[0] <= 1 || pile.trend.growth >= hunt->sizes[0]);
    grows |= judge(hunt, hunt->counts, MIN_OBJECTS).behaviour == BEHAVIOUR_GROWING;
    if (pile.trend.behaviour == BEHAVIOUR_GROWING && !grows)
        pile.trend.behaviour = BEHAVIOUR_LEVELLED;
    if (is_handover(hunt, pile.item)) {
        hunt->states[pile.item] = TAKEN;
        pile.trend.behaviour = BEHAVIOUR_STEADY;
    }
    return pile;
}

/* Keeps the candidate if it grows, or is the outermost that grew and levelled off. */
static bool consider(struct hunt *hunt, uint32_t top, bool own, bool lists_levelled)
{
    struct pile pile = measure(hunt, top, own);
    bool grows = pile.trend.behaviour == BEHAVIOUR_GROWING;
    if (!grows && (!lists_levelled || hunt->states[top] != UNSEEN ||
                   !search_lists_levelled(hunt->search, &pile.trend)))
        return false;
    for (size_t i = 0; i < hunt->items.count; i++)
        hunt->states[hunt->items.at[i]] = grows ? TAKEN : UNDER_LEVELLED;

    pile.named = grows || pile.item_growth > 0 ? pile_find_named(&hunt->census, pile.item) : top;
    pile.instance_growth = tally_at(hunt, pile.named)->count_growth;
    pile.sizes =
        (void *)mem_copy(hunt->sizes, hunt->census.point_count * sizeof *pile.sizes, hunt->err);
    if (!pile.sizes || !vec_push(&hunt->piles, pile, hunt->err))
        free(pile.sizes);
    return grows;
}

static bool consider_alone(struct hunt *hunt, uint32_t top, uint32_t item, bool lists_levelled)
{
    hunt->items.count = 0;
    return vec_push(&hunt->items, item, hunt->err) && consider(hunt, top, false, lists_levelled);
}

static bool may_grow(const struct hunt *hunt, uint32_t place)
{
    return hunt->states[place] != TAKEN && tally_at(hunt, place)->count_growth >= 2;
}

/* The elements of a collection are one cause, whatever their classes. Listeners are not: each kind
 * of outer instance has its own code that forgets to remove them. */
static void search_collection(struct hunt *hunt, uint32_t top)
{
    const struct census *census = &hunt->census;
    uint32_t first = place_at(hunt, top)->first_child, listener_kinds = 0, child;
    for (child = first; child != NONE; child = place_at(hunt, child)->next_sibling)
        listener_kinds += may_grow(hunt, child) && pile_find_outer(census, child) != NONE;
    for (child = first; child != NONE; child = place_at(hunt, child)->next_sibling)
        if (listener_kinds > 1 && may_grow(hunt, child) && pile_find_outer(census, child) != NONE)
            consider_alone(hunt, top, child, false);

    hunt->items.count = 0;
    for (child = first; child != NONE; child = place_at(hunt, child)->next_sibling)
        if (may_grow(hunt, child) && !vec_push(&hunt->items, child, hunt->err))
            return;
    if (consider(hunt, top, true, true) || hunt->items.count < 2)
        return;
    for (child = first; child != NONE; child = place_at(hunt, child)->next_sibling)
        if (may_grow(hunt, child))
            consider_alone(hunt, top, child, false);
}

/* The runtime's records of objects to finalize come and go with those objects, and hold only the
 * ones that wait for their finalizer. Those are one cause: a finalizer that is slow or stuck. */
static void search_finalizer_queue(struct hunt *hunt, uint32_t top)
{
    const struct places *places = &hunt->census.places;
    hunt->items.count = 0;
    for (uint32_t child = place_at(hunt, top)->first_child; child != NONE;
         child = place_at(hunt, child)->next_sibling)
        if (field_awaits_finalizer(place_field(places, child)) && may_grow(hunt, child) &&
            !vec_push(&hunt->items, child, hunt->err))
            return;
    if (hunt->items.count)
        consider(hunt, top, false, true);
    hunt->states[top] = TAKEN;
}

static void search_place(struct hunt *hunt, uint32_t index)
{
    const struct place *place = place_at(hunt, index);
    bool is_element = place_at(hunt, place->parent)->is_collection;
    if (class_is_bookkeeping(place_class(&hunt->census.places, index))) {
        search_finalizer_queue(hunt, index);
    } else if (place->is_collection) {
        search_collection(hunt, index);
    } else if (may_grow(hunt, index)) {
        if (!is_element)
            consider_alone(hunt, index, index, true);
    } else {
        hunt->items.count = 0;
        consider(hunt, index, true, true);
    }
}

static void walk(struct hunt *hunt)
{
    const struct places *places = &hunt->census.places;
    uint32_t place = places_next(places, 0, 0, true);
    while (place != NONE && !error_is_set(hunt->err)) {
        if (hunt->states[place] == UNSEEN)
            hunt->states[place] = hunt->states[place_at(hunt, place)->parent];
        bool is_worth_it =
            hunt->states[place] != TAKEN && tally_at(hunt, place)->risen >= hunt->search->floor;
        if (is_worth_it)
            search_place(hunt, place);
        place = places_next(places, 0, place, is_worth_it && hunt->states[place] != TAKEN);
    }
}

static int compare_piles(const void *a, const void *b)
{
    const struct pile *x = a, *y = b;
    if (x->has_payload != y->has_payload)
        return COMPARE(y->has_payload, x->has_payload);
    if (x->trend.growth != y->trend.growth)
        return COMPARE(y->trend.growth, x->trend.growth);
    return COMPARE(x->item, y->item);
}

/* Adds a pile to a larger one that it follows, if there is one, and leaves it with no behaviour. */
static bool join_earlier(struct hunt *hunt, struct pile *minor)
{
    enum { MOST_MAJORS = 500 }; /* the largest; trying every pair would take quadratic time */
    for (struct pile *major = hunt->piles.at; major < minor && major - hunt->piles.at < MOST_MAJORS;
         major++) {
        if (major->trend.behaviour != minor->trend.behaviour ||
            !pile_follows(&hunt->census, minor, major))
            continue;
        for (size_t i = 0; i < hunt->census.point_count; i++)
            major->sizes[i] += minor->sizes[i];
        major->trend.growth += minor->trend.growth;
        major->trend.rate += minor->trend.rate;
        if (place_at(hunt, minor->named)->type == place_at(hunt, major->named)->type)
            major->instance_growth += minor->instance_growth;
        minor->trend.behaviour = BEHAVIOUR_STEADY;
        return vec_push(&major->others, minor->top, hunt->err);
    }
    return true;
}

static bool report_piles(struct hunt *hunt)
{
    struct findings *findings = hunt->search->findings;
    vec_sort(&hunt->piles, compare_piles);
    for (size_t i = 0; i < hunt->piles.count; i++)
        if (!join_earlier(hunt, &hunt->piles.at[i]))
            return false;
    for (size_t i = 0; i < hunt->piles.count; i++) {
        const struct pile *pile = &hunt->piles.at[i];
        bool grows = pile->trend.behaviour == BEHAVIOUR_GROWING;
        if (pile->trend.behaviour != BEHAVIOUR_STEADY &&
            !pile_report(&hunt->census, pile, hunt->search,
                         grows ? &findings->suspects : &findings->levelled, hunt->err))
            return false;
    }
    return true;
}

bool search_java(const struct search *search, struct error *err)
{
    struct hunt hunt = {.search = search, .err = err};
    if (census_take(&hunt.census, search->db, search->window, err)) {
        hunt.states = mem_new(hunt.census.places.all.count, sizeof *hunt.states, err);
        hunt.counts = mem_new(hunt.census.point_count, sizeof *hunt.counts, err);
        hunt.sizes = mem_new(hunt.census.point_count, sizeof *hunt.sizes, err);
        walk(&hunt);
    }
    bool ok = !error_is_set(err) && report_piles(&hunt);
    if (ok && hunt.census.tallies.count) {
        memset(hunt.sizes, 0, hunt.census.point_count * sizeof *hunt.sizes);
        census_add_bytes(&hunt.census, 0, hunt.sizes);
        ok = search_whole_heap(search, hunt.sizes, err);
    }
    for (size_t i = 0; i < hunt.piles.count; i++) {
        free(hunt.piles.at[i].sizes);
        vec_free(&hunt.piles.at[i].others);
    }
    vec_free(&hunt.piles);
    vec_free(&hunt.items);
    free(hunt.states);
    free(hunt.counts);
    free(hunt.sizes);
    census_destroy(&hunt.census);
    return ok;
}
