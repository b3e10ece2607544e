#include "analysis/leaks/growing_collection.h"

#include "analysis/frame_name.h"
#include "base/text.h"
#include "heaprules/names.h"

static const struct place *place_at(const struct holder_sizes *holders, uint32_t place)
{
    return &holders->places.all.at[place];
}

static bool is_app_place(const struct holder_sizes *holders, uint32_t place)
{
    const struct java_class *class = &holders->places.classes.at[place_at(holders, place)->type];
    return !place_at(holders, place)->is_collection && !class->is_platform &&
           class_origin(class->name) == ORIGIN_APP;
}

/* Whether "a.B$1" or "a.-$$Lambda$B$x" was written inside "a.B". */
static bool is_written_in(const char *anonymous, const char *outer)
{
    const char *dot = strrchr(outer, '.'), *name = dot ? dot + 1 : outer;
    const char *found = *name ? strstr(anonymous, name) : NULL;
    return found && found[strlen(name)] == '$';
}

uint32_t collection_find_outer(const struct holder_sizes *holders, uint32_t place)
{
    const char *name = place_class(&holders->places, place);
    bool is_anonymous = class_is_anonymous(name);
    for (uint32_t child = place_at(holders, place)->first_child; child != NONE;
         child = place_at(holders, child)->next_sibling) {
        if (holders->totals.at[child].count_growth >= 2 &&
            (field_is_outer(place_field(&holders->places, child)) ||
             (is_anonymous && is_written_in(name, place_class(&holders->places, child)))))
            return child;
    }
    return NONE;
}

/* The child that carries most of a place's growth, or NONE. */
static uint32_t find_main_child(const struct holder_sizes *holders, uint32_t place)
{
    uint32_t main_child = NONE;
    int64_t most = holders->totals.at[place].growth / 4;
    for (uint32_t child = place_at(holders, place)->first_child; child != NONE;
         child = place_at(holders, child)->next_sibling) {
        if (holders->totals.at[child].growth > most) {
            most = holders->totals.at[child].growth;
            main_child = child;
        }
    }
    return main_child;
}

uint32_t collection_find_named(const struct holder_sizes *holders, uint32_t item)
{
    uint32_t best = item;
    bool has_app_name = false;
    for (uint32_t place = item, next; place != NONE; place = next) {
        const char *name = place_class(&holders->places, place);
        next = collection_find_outer(holders, place);
        if (is_app_place(holders, place)) {
            if (next == NONE && !class_is_anonymous(name) && !class_is_link(name))
                return place;
            if (!has_app_name || (next == NONE && !class_is_anonymous(name) &&
                                  class_is_anonymous(place_class(&holders->places, best))))
                best = place;
            has_app_name = true;
        }
        if (next == NONE)
            next = find_main_child(holders, place);
        /* What a link or a lambda has many of is its contents, and not what it stands for. */
        if (has_app_name && next != NONE && place_at(holders, next)->is_collection)
            break;
    }
    return best;
}

/* The field that a developer would go to. A platform object that the app made, such as a
 * StringBuilder or a LiveData, is known by the app's field for it. A collection that is itself a
 * root has no field, and goes by its class. */
static const char *collection_holder(const struct holder_sizes *holders, uint32_t top)
{
    enum { NEAR = 3 };
    if (class_is_bookkeeping(place_class(&holders->places, top)))
        return FINALIZER_QUEUE;
    const char *nearest = "";
    uint32_t place = top;
    for (int i = 0; place != 0 && (i < NEAR || !*nearest); i++) {
        const char *field = place_field(&holders->places, place);
        if (*field && class_origin(field) == ORIGIN_APP)
            return field;
        if (!*nearest)
            nearest = field;
        place = place_at(holders, place)->parent;
    }
    bool is_root = !*nearest && place_at(holders, top)->is_collection;
    return is_root ? place_class(&holders->places, top) : nearest;
}

bool collection_is_plain_key(const struct holder_sizes *holders, uint32_t place)
{
    enum { MAX_KEY_BYTES = 128 };
    const struct place_total *total = &holders->totals.at[place];
    return place_at(holders, place)->is_key && !is_app_place(holders, place) &&
           total->growth / MAX_KEY_BYTES <= total->count_growth;
}

static bool is_about(int64_t a, int64_t b)
{
    return llabs(a - b) <= MAX_OF(a, b) / 16;
}

bool collection_follows(const struct holder_sizes *holders, const struct growing_collection *minor,
                        const struct growing_collection *major)
{
    if (!series_move_together(minor->sizes, major->sizes, holders->point_count, 0.35))
        return false;
    const char *name = place_class(&holders->places, minor->named);
    const char *major_name = place_class(&holders->places, major->named);
    /* The finalizer queue is reached along several of the runtime's lists. */
    if (class_is_bookkeeping(place_class(&holders->places, minor->top)))
        return class_is_bookkeeping(place_class(&holders->places, major->top));
    /* The two ends of one list, or the two sides of one tree. */
    if (place_at(holders, minor->top)->parent == place_at(holders, major->top)->parent &&
        !place_at(holders, minor->top)->is_collection && strcmp(name, major_name) == 0 &&
        is_app_place(holders, minor->named))
        return true;
    /* Listeners whose outer instances have a shorter path. */
    if (class_is_anonymous(name) && is_written_in(name, major_name))
        return true;
    /* Another collection of the same objects: one entry for each, or a slot of an array. */
    int64_t objects = major->instance_growth;
    if (minor->has_payload || !place_at(holders, minor->top)->is_collection)
        return false;
    return minor->item_growth > 0 ? is_about(minor->item_growth, objects)
                                  : minor->trend.growth / 16 <= objects;
}

bool collection_report(const struct holder_sizes *holders,
                       const struct growing_collection *collection, const struct search *search,
                       suspect_vec *list, struct error *err)
{
    struct frame_table *frames = &search->findings->frames;
    struct suspect *suspect = search_add(search, list, collection->sizes, &collection->trend, err);
    if (!suspect || !places_trace(&holders->places, holders->totals.at[collection->named].node,
                                  frames, &suspect->path, &suspect->root, err))
        return false;
    suspect->named = suspect->path.count - 1;
    suspect->instance_growth = collection->instance_growth;

    const char *holder = collection_holder(holders, collection->top);
    const char *name = place_class(&holders->places, collection->named);
    if (!is_app_place(holders, collection->named) && *holder)
        name = holder;
    suspect->name = intern_keep(&frames->texts, name, err);
    suspect->holder = intern_keep(&frames->texts, holder, err);
    for (size_t i = 0; i < collection->others.count; i++) {
        const char *other = collection_holder(holders, collection->others.at[i]);
        if (*other && strcmp(other, holder) != 0 &&
            !vec_push(&suspect->also_held_by, intern_keep(&frames->texts, other, err), err))
            return false;
    }
    return !error_is_set(err);
}
