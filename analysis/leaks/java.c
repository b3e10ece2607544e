/* Finds what grows in a Java heap.
 *
 * It walks down from the roots and stops at the first place where the number of objects keeps
 * growing. All that grows below there is held by those objects, so it is one cause. A collection
 * that is full has a steady count however its bytes vary, and the walk goes on into it. */
#include "analysis/leaks/java.h"

#include "analysis/leaks/growing_collection.h"
#include "analysis/leaks/whole_heap.h"
#include "heaprules/names.h"

enum { MIN_OBJECTS = 3 }; /* more of them, for a count to have grown */

enum place_state { UNSEEN, UNDER_LEVELLED, TAKEN };

struct java_search {
    const struct search *search;
    struct holder_sizes holders;
    VEC(struct growing_collection) collections;
    uint8_t *states;         /* by place */
    int64_t *counts, *sizes; /* by point: of the candidate */
    u32_vec items;           /* the candidate's places */
    struct error *err;
};

static const struct place *place_at(const struct java_search *java, uint32_t place)
{
    return &java->holders.places.all.at[place];
}

static const struct place_total *total_at(const struct java_search *java, uint32_t place)
{
    return &java->holders.totals.at[place];
}

static struct trend judge(const struct java_search *java, const int64_t *values, int64_t floor)
{
    struct trend_series series = window_series(java->search->window, values, floor);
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
static bool only_moved_here(const struct java_search *java, uint32_t item)
{
    int64_t in_all = java->holders.class_growth.at[place_at(java, item)->type];
    return !place_at(java, item)->is_collection &&
           llabs(in_all) < total_at(java, item)->own_growth / 4;
}

static bool is_better_item(const struct java_search *java, uint32_t a, uint32_t b)
{
    return total_at(java, a)->growth > total_at(java, b)->growth;
}

/* Sums the items, and with `own` the top's own objects, into a candidate. */
static struct growing_collection measure(struct java_search *java, uint32_t top, bool own)
{
    const struct holder_sizes *holders = &java->holders;
    struct growing_collection collection = {.top = top, .item = top};
    memset(java->counts, 0, holders->point_count * sizeof *java->counts);
    memset(java->sizes, 0, holders->point_count * sizeof *java->sizes);
    for (size_t i = 0; i < java->items.count; i++) {
        uint32_t item = java->items.at[i];
        holder_add_count(holders, item, java->counts);
        holder_add_bytes(holders, item, java->sizes);
        collection.has_payload |= !collection_is_plain_key(holders, item);
        if (i == 0 || is_better_item(java, item, collection.item))
            collection.item = item;
    }
    if (own)
        holder_add_own_bytes(holders, top, java->sizes);
    if (own && java->items.count == 0)
        holder_add_count(holders, top, java->counts);
    collection.item_growth = total_at(java, collection.item)->count_growth;
    collection.trend = judge(java, java->sizes, java->search->floor);

    /* With no more objects than before, only an array that is copied to grow can be a leak. */
    bool grows = java->items.count == 0 && never_falls(java->sizes, holders->point_count) &&
                 (java->counts[0] <= 1 || collection.trend.growth >= java->sizes[0]);
    grows |= judge(java, java->counts, MIN_OBJECTS).behaviour == BEHAVIOUR_GROWING;
    if (collection.trend.behaviour == BEHAVIOUR_GROWING && !grows)
        collection.trend.behaviour = BEHAVIOUR_LEVELLED;
    if (only_moved_here(java, collection.item)) {
        java->states[collection.item] = TAKEN;
        collection.trend.behaviour = BEHAVIOUR_STEADY;
    }
    return collection;
}

/* Keeps the candidate if it grows, or is the outermost that grew and levelled off. */
static bool consider(struct java_search *java, uint32_t top, bool own, bool lists_levelled)
{
    struct growing_collection collection = measure(java, top, own);
    bool grows = collection.trend.behaviour == BEHAVIOUR_GROWING;
    if (!grows && (!lists_levelled || java->states[top] != UNSEEN ||
                   !search_lists_levelled(java->search, &collection.trend)))
        return false;
    for (size_t i = 0; i < java->items.count; i++)
        java->states[java->items.at[i]] = grows ? TAKEN : UNDER_LEVELLED;

    collection.named = grows || collection.item_growth > 0
                           ? collection_find_named(&java->holders, collection.item)
                           : top;
    collection.instance_growth = total_at(java, collection.named)->count_growth;
    collection.sizes = (void *)mem_copy(
        java->sizes, java->holders.point_count * sizeof *collection.sizes, java->err);
    if (!collection.sizes || !vec_push(&java->collections, collection, java->err))
        free(collection.sizes);
    return grows;
}

static bool consider_alone(struct java_search *java, uint32_t top, uint32_t item,
                           bool lists_levelled)
{
    java->items.count = 0;
    return vec_push(&java->items, item, java->err) && consider(java, top, false, lists_levelled);
}

static bool may_grow(const struct java_search *java, uint32_t place)
{
    return java->states[place] != TAKEN && total_at(java, place)->count_growth >= 2;
}

/* The elements of a collection are one cause, whatever their classes. Listeners are not: each kind
 * of outer instance has its own code that forgets to remove them. */
static void search_collection(struct java_search *java, uint32_t top)
{
    const struct holder_sizes *holders = &java->holders;
    uint32_t first = place_at(java, top)->first_child, listener_kinds = 0, child;
    for (child = first; child != NONE; child = place_at(java, child)->next_sibling)
        listener_kinds += may_grow(java, child) && collection_find_outer(holders, child) != NONE;
    for (child = first; child != NONE; child = place_at(java, child)->next_sibling)
        if (listener_kinds > 1 && may_grow(java, child) &&
            collection_find_outer(holders, child) != NONE)
            consider_alone(java, top, child, false);

    java->items.count = 0;
    for (child = first; child != NONE; child = place_at(java, child)->next_sibling)
        if (may_grow(java, child) && !vec_push(&java->items, child, java->err))
            return;
    if (consider(java, top, true, true) || java->items.count < 2)
        return;
    for (child = first; child != NONE; child = place_at(java, child)->next_sibling)
        if (may_grow(java, child))
            consider_alone(java, top, child, false);
}

/* The runtime's records of objects to finalize come and go with those objects, and hold only the
 * ones that wait for their finalizer. Those are one cause: a finalizer that is slow or stuck. */
static void search_finalizer_queue(struct java_search *java, uint32_t top)
{
    const struct places *places = &java->holders.places;
    java->items.count = 0;
    for (uint32_t child = place_at(java, top)->first_child; child != NONE;
         child = place_at(java, child)->next_sibling)
        if (field_awaits_finalizer(place_field(places, child)) && may_grow(java, child) &&
            !vec_push(&java->items, child, java->err))
            return;
    if (java->items.count)
        consider(java, top, false, true);
    java->states[top] = TAKEN;
}

static void search_place(struct java_search *java, uint32_t index)
{
    const struct place *place = place_at(java, index);
    bool is_element = place_at(java, place->parent)->is_collection;
    if (class_is_bookkeeping(place_class(&java->holders.places, index))) {
        search_finalizer_queue(java, index);
    } else if (place->is_collection) {
        search_collection(java, index);
    } else if (may_grow(java, index)) {
        if (!is_element)
            consider_alone(java, index, index, true);
    } else {
        java->items.count = 0;
        consider(java, index, true, true);
    }
}

static void walk(struct java_search *java)
{
    const struct places *places = &java->holders.places;
    uint32_t place = places_next(places, 0, 0, true);
    while (place != NONE && !error_is_set(java->err)) {
        if (java->states[place] == UNSEEN)
            java->states[place] = java->states[place_at(java, place)->parent];
        bool is_worth_it =
            java->states[place] != TAKEN && total_at(java, place)->risen >= java->search->floor;
        if (is_worth_it)
            search_place(java, place);
        place = places_next(places, 0, place, is_worth_it && java->states[place] != TAKEN);
    }
}

static int compare_collections(const void *a, const void *b)
{
    const struct growing_collection *x = a, *y = b;
    if (x->has_payload != y->has_payload)
        return COMPARE(y->has_payload, x->has_payload);
    if (x->trend.growth != y->trend.growth)
        return COMPARE(y->trend.growth, x->trend.growth);
    return COMPARE(x->item, y->item);
}

/* Adds a collection to a larger one that it follows, if there is one, and leaves it with no
 * behaviour. */
static bool join_earlier(struct java_search *java, struct growing_collection *minor)
{
    enum { MOST_MAJORS = 500 }; /* the largest; trying every pair would take quadratic time */
    for (struct growing_collection *major = java->collections.at;
         major < minor && major - java->collections.at < MOST_MAJORS; major++) {
        if (major->trend.behaviour != minor->trend.behaviour ||
            !collection_follows(&java->holders, minor, major))
            continue;
        for (size_t i = 0; i < java->holders.point_count; i++)
            major->sizes[i] += minor->sizes[i];
        major->trend.growth += minor->trend.growth;
        major->trend.rate += minor->trend.rate;
        if (place_at(java, minor->named)->type == place_at(java, major->named)->type)
            major->instance_growth += minor->instance_growth;
        minor->trend.behaviour = BEHAVIOUR_STEADY;
        return vec_push(&major->others, minor->top, java->err);
    }
    return true;
}

static bool report_collections(struct java_search *java)
{
    struct findings *findings = java->search->findings;
    vec_sort(&java->collections, compare_collections);
    for (size_t i = 0; i < java->collections.count; i++)
        if (!join_earlier(java, &java->collections.at[i]))
            return false;
    for (size_t i = 0; i < java->collections.count; i++) {
        const struct growing_collection *collection = &java->collections.at[i];
        bool grows = collection->trend.behaviour == BEHAVIOUR_GROWING;
        if (collection->trend.behaviour != BEHAVIOUR_STEADY &&
            !collection_report(&java->holders, collection, java->search,
                               grows ? &findings->suspects : &findings->levelled, java->err))
            return false;
    }
    return true;
}

bool search_java(const struct search *search, struct error *err)
{
    struct java_search java = {.search = search, .err = err};
    if (holder_sizes_read(&java.holders, search->db, search->window, err)) {
        java.states = mem_new(java.holders.places.all.count, sizeof *java.states, err);
        java.counts = mem_new(java.holders.point_count, sizeof *java.counts, err);
        java.sizes = mem_new(java.holders.point_count, sizeof *java.sizes, err);
        walk(&java);
    }
    bool ok = !error_is_set(err) && report_collections(&java);
    if (ok && java.holders.totals.count) {
        memset(java.sizes, 0, java.holders.point_count * sizeof *java.sizes);
        holder_add_bytes(&java.holders, 0, java.sizes);
        ok = search_whole_heap(search, java.sizes, err);
    }
    for (size_t i = 0; i < java.collections.count; i++) {
        free(java.collections.at[i].sizes);
        vec_free(&java.collections.at[i].others);
    }
    vec_free(&java.collections);
    vec_free(&java.items);
    free(java.states);
    free(java.counts);
    free(java.sizes);
    holder_sizes_destroy(&java.holders);
    return ok;
}
