#include "heaprules/dead.h"

#include "heaprules/lookup.h"
#include "heaprules/names.h"

/* A hold on a dead object, under the object that the leak is named for. */
struct subject_hold {
    uint32_t subject;
    struct hold hold;
};

struct dead_search {
    struct dead_leaks *leaks;
    const struct heapgraph *graph;
    struct intern *texts;
    struct error *err;

    struct lifecycles lifecycles;
    struct holds holds;
    VEC(struct subject_hold) by_subject;
    struct map leak_by_key, leak_by_target;
    VEC(struct hold) chosen; /* the holders of the subject in hand */
};

static int compare_subject_holds(const void *a, const void *b)
{
    const struct subject_hold *x = a, *y = b;
    int order = x->subject != y->subject ? COMPARE(x->subject, y->subject)
                                         : hold_compare(&x->hold, &y->hold);
    /* The shortest way to the subject is to hold it directly. */
    order = order ? order : (y->hold.target == y->subject) - (x->hold.target == x->subject);
    return order ? order : COMPARE(x->hold.arrival, y->hold.arrival);
}

/* Holders that last, then those that pass, and then those that are not the app's. */
static int rank(enum strength strength)
{
    return strength_lasts(strength) ? 0 : strength_blames_app(strength) ? 1 : 2;
}

/* Beside a holder that lasts, a local variable is chance; but a message may wait for hours. */
static void choose_holders(struct dead_search *search, const struct subject_hold *first,
                           const struct subject_hold *end)
{
    search->chosen.count = 0;
    for (const struct subject_hold *each = first; each < end; each++) {
        bool is_wanted = rank(each->hold.strength) == rank(first->hold.strength) ||
                         each->hold.strength == STRENGTH_QUEUE;
        for (size_t i = 0; i < search->chosen.count; i++)
            is_wanted &= search->chosen.at[i].holder != each->hold.holder;
        if (is_wanted && search->chosen.count < MAX_HOLDERS)
            (void)vec_push(&search->chosen, each->hold, search->err);
    }
}

/* A sum, so that the order of the holders does not matter. */
static uint64_t hash_leak(const struct dead_search *search, const char *class)
{
    uint64_t of_class = signature_add(SIGNATURE_START, class), hash = 0;
    for (size_t i = 0; i < search->chosen.count; i++)
        if (rank(search->chosen.at[i].strength) == rank(search->chosen.at[0].strength))
            hash += signature_add(of_class, search->chosen.at[i].holder);
    return hash;
}

/* If the app has no part in it, the leak is the framework's, known or not. */
static void blame_framework_alone(struct dead_leak *leak)
{
    for (size_t i = 0; i < leak->paths.count; i++)
        for (size_t j = 0; j < leak->paths.at[i].steps.count; j++)
            if (class_author(leak->paths.at[i].steps.at[j].class) != AUTHOR_PLATFORM)
                return;
    leak->strength = MAX_OF(leak->strength, STRENGTH_KNOWN);
    for (size_t i = 0; i < leak->paths.count; i++)
        leak->paths.at[i].strength = MAX_OF(leak->paths.at[i].strength, STRENGTH_KNOWN);
}

static bool add_leak(struct dead_search *search, uint32_t subject, struct signature signature)
{
    struct dead_leak blank = {
        intern_keep(search->texts, lookup_class_name(search->graph, subject), search->err),
        lifecycles_judge(&search->lifecycles, subject).reason, signature,
        search->chosen.at[0].strength};
    if (!vec_push(&search->leaks->all, blank, search->err))
        return false;
    struct dead_leak *leak = &vec_last(&search->leaks->all);
    for (size_t i = 0; i < search->chosen.count; i++)
        if (!marked_paths_add(&leak->paths, &search->holds, &search->chosen.at[i],
                              &search->lifecycles, true, search->texts, search->err))
            return false;
    blame_framework_alone(leak);
    return true;
}

static bool add_subject(struct dead_search *search, const struct subject_hold *first,
                        const struct subject_hold *end)
{
    choose_holders(search, first, end);
    if (error_is_set(search->err))
        return false;
    uint64_t hash = hash_leak(search, lookup_class_name(search->graph, first->subject));
    uint32_t count = (uint32_t)search->leaks->all.count;
    uint32_t leak = map_get_or_add(&search->leak_by_key,
                                   hash + (uint64_t)rank(first->hold.strength), count, search->err);
    if (leak == NONE ||
        (leak == count && !add_leak(search, first->subject, signature_finish(hash))))
        return false;
    search->leaks->all.at[leak].count++;
    for (const struct subject_hold *each = first; each < end; each++)
        map_set(&search->leak_by_target, each->hold.target, leak, search->err);
    return !error_is_set(search->err);
}

static bool group_holds(struct dead_search *search)
{
    for (size_t i = 0; i < search->holds.all.count; i++) {
        struct hold hold = search->holds.all.at[i];
        uint32_t subject = lifecycles_judge(&search->lifecycles, hold.target).subject;
        if (!vec_push(&search->by_subject, ((struct subject_hold){subject, hold}), search->err))
            return false;
    }
    vec_sort(&search->by_subject, compare_subject_holds);
    const struct subject_hold *all = search->by_subject.at;
    for (size_t first = 0, end = 0; first < search->by_subject.count; first = end) {
        while (end < search->by_subject.count && all[end].subject == all[first].subject)
            end++;
        if (!add_subject(search, all + first, all + end))
            return false;
    }
    return true;
}

/* Dominators would miss what an Activity shares with a View of its own that is held separately. */
static void add_sizes(struct dead_search *search)
{
    const struct strongest_paths *paths = &search->holds.paths;
    for (uint32_t object = 0; object < search->graph->objects.count; object++) {
        bool is_inside = paths->strength[object] == STRENGTH_INSIDE;
        if (!is_inside && !search->holds.is_target[object])
            continue;
        uint32_t index =
            map_get(&search->leak_by_target, is_inside ? paths->inside[object] : object);
        if (index != NONE) {
            struct dead_leak *leak = &search->leaks->all.at[index];
            leak->bytes += MAX_OF(search->graph->objects.at[object].size, 0);
            leak->native_bytes += heapgraph_native_bytes(search->graph, object);
        }
    }
}

int dead_leak_compare(const void *a, const void *b)
{
    const struct dead_leak *x = a, *y = b;
    if (strength_blames_app(x->strength) != strength_blames_app(y->strength))
        return strength_blames_app(x->strength) ? -1 : 1;
    int order = COMPARE(y->bytes + y->native_bytes, x->bytes + x->native_bytes);
    order = order ? order : strcmp(x->signature.text, y->signature.text);
    return order ? order : COMPARE(x->strength, y->strength);
}

bool dead_leaks_find(struct dead_leaks *leaks, const struct heapgraph *graph, struct intern *texts,
                     struct error *err)
{
    *leaks = (struct dead_leaks){0};
    struct dead_search search = {leaks, graph, texts, err};
    u32_vec dead = {0};
    if (lifecycles_init(&search.lifecycles, graph, err) &&
        lifecycles_list_dead(&search.lifecycles, &dead, err) && dead.count &&
        holds_find(&search.holds, graph, &dead, STRENGTH_TESTS, err) && group_holds(&search))
        add_sizes(&search);
    leaks->is_android = search.lifecycles.is_android;
    vec_sort(&leaks->all, dead_leak_compare);
    vec_free(&dead);
    lifecycles_destroy(&search.lifecycles);
    holds_destroy(&search.holds);
    vec_free(&search.by_subject);
    map_destroy(&search.leak_by_key);
    map_destroy(&search.leak_by_target);
    vec_free(&search.chosen);
    return !error_is_set(err);
}

void dead_leaks_destroy(struct dead_leaks *leaks)
{
    for (size_t i = 0; i < leaks->all.count; i++)
        marked_paths_destroy(&leaks->all.at[i].paths);
    vec_free(&leaks->all);
}
