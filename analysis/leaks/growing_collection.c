#include "analysis/leaks/growing_collection.h"

#include "analysis/frame_name.h"
#include "analysis/leaks/java_names.h"
#include "base/text.h"

static const struct place *place_at(const struct census *census, uint32_t place)
{
    return &census->places.all.at[place];
}

static bool is_app_place(const struct census *census, uint32_t place)
{
    const struct java_class *class = &census->places.classes.at[place_at(census, place)->type];
    return !place_at(census, place)->is_collection && !class->is_platform &&
           class_origin(class->name) == ORIGIN_APP;
}

/* Whether "a.B$1" or "a.-$$Lambda$B$x" was written inside "a.B". */
static bool is_written_in(const char *anonymous, const char *outer)
{
    const char *dot = strrchr(outer, '.'), *name = dot ? dot + 1 : outer;
    const char *found = *name ? strstr(anonymous, name) : NULL;
    return found && found[strlen(name)] == '$';
}

uint32_t pile_find_outer(const struct census *census, uint32_t place)
{
    const char *name = place_class(&census->places, place);
    bool is_anonymous = class_is_anonymous(name);
    for (uint32_t child = place_at(census, place)->first_child; child != NONE;
         child = place_at(census, child)->next_sibling) {
        if (census->tallies.at[child].count_growth >= 2 &&
            (field_is_outer(place_field(&census->places, child)) ||
             (is_anonymous && is_written_in(name, place_class(&census->places, child)))))
            return child;
    }
    return NONE;
}

/* The child that carries most of a place's growth, or NONE. */
static uint32_t find_heir(const struct census *census, uint32_t place)
{
    uint32_t heir = NONE;
    int64_t most = census->tallies.at[place].growth / 4;
    for (uint32_t child = place_at(census, place)->first_child; child != NONE;
         child = place_at(census, child)->next_sibling) {
        if (census->tallies.at[child].growth > most) {
            most = census->tallies.at[child].growth;
            heir = child;
        }
    }
    return heir;
}

uint32_t pile_find_named(const struct census *census, uint32_t item)
{
    uint32_t best = item;
    bool has_app_name = false;
    for (uint32_t place = item, next; place != NONE; place = next) {
        const char *name = place_class(&census->places, place);
        next = pile_find_outer(census, place);
        if (is_app_place(census, place)) {
            if (next == NONE && !class_is_anonymous(name) && !class_is_link(name))
                return place;
            if (!has_app_name || (next == NONE && !class_is_anonymous(name) &&
                                  class_is_anonymous(place_class(&census->places, best))))
                best = place;
            has_app_name = true;
        }
        if (next == NONE)
            next = find_heir(census, place);
        /* What a link or a lambda has many of is its contents, and not what it stands for. */
        if (has_app_name && next != NONE && place_at(census, next)->is_collection)
            break;
    }
    return best;
}

/* The field that a developer would go to. A platform object that the app made, such as a
 * StringBuilder or a LiveData, is known by the app's field for it. A collection that is itself a
 * root has no field, and goes by its class. */
static const char *pile_holder(const struct census *census, uint32_t top)
{
    enum { NEAR = 3 };
    if (class_is_bookkeeping(place_class(&census->places, top)))
        return FINALIZER_QUEUE;
    const char *nearest = "";
    uint32_t place = top;
    for (int i = 0; place != 0 && (i < NEAR || !*nearest); i++) {
        const char *field = place_field(&census->places, place);
        if (*field && class_origin(field) == ORIGIN_APP)
            return field;
        if (!*nearest)
            nearest = field;
        place = place_at(census, place)->parent;
    }
    bool is_root = !*nearest && place_at(census, top)->is_collection;
    return is_root ? place_class(&census->places, top) : nearest;
}

bool pile_is_plain_key(const struct census *census, uint32_t place)
{
    enum { MAX_KEY_BYTES = 128 };
    const struct tally *tally = &census->tallies.at[place];
    return place_at(census, place)->is_key && !is_app_place(census, place) &&
           tally->growth / MAX_KEY_BYTES <= tally->count_growth;
}

static bool is_about(int64_t a, int64_t b)
{
    return llabs(a - b) <= MAX_OF(a, b) / 16;
}

bool pile_follows(const struct census *census, const struct pile *minor, const struct pile *major)
{
    if (!series_move_together(minor->sizes, major->sizes, census->point_count, 0.35))
        return false;
    const char *name = place_class(&census->places, minor->named);
    const char *major_name = place_class(&census->places, major->named);
    /* The finalizer queue is reached along several of the runtime's lists. */
    if (class_is_bookkeeping(place_class(&census->places, minor->top)))
        return class_is_bookkeeping(place_class(&census->places, major->top));
    /* The two ends of one list, or the two sides of one tree. */
    if (place_at(census, minor->top)->parent == place_at(census, major->top)->parent &&
        !place_at(census, minor->top)->is_collection && strcmp(name, major_name) == 0 &&
        is_app_place(census, minor->named))
        return true;
    /* Listeners whose outer instances have a shorter path. */
    if (class_is_anonymous(name) && is_written_in(name, major_name))
        return true;
    /* Another collection of the same objects: one entry for each, or a slot of an array. */
    int64_t objects = major->instance_growth;
    if (minor->has_payload || !place_at(census, minor->top)->is_collection)
        return false;
    return minor->item_growth > 0 ? is_about(minor->item_growth, objects)
                                  : minor->trend.growth / 16 <= objects;
}

bool pile_report(const struct census *census, const struct pile *pile, const struct search *search,
                 suspect_vec *list, struct error *err)
{
    struct frame_table *frames = &search->findings->frames;
    struct suspect *suspect = search_add(search, list, pile->sizes, &pile->trend, err);
    if (!suspect || !places_trace(&census->places, census->tallies.at[pile->named].node, frames,
                                  &suspect->path, &suspect->root, err))
        return false;
    suspect->named = suspect->path.count - 1;
    suspect->instance_growth = pile->instance_growth;

    const char *holder = pile_holder(census, pile->top);
    const char *name = place_class(&census->places, pile->named);
    if (!is_app_place(census, pile->named) && *holder)
        name = holder;
    suspect->name = intern_keep(&frames->texts, name, err);
    suspect->holder = intern_keep(&frames->texts, holder, err);
    for (size_t i = 0; i < pile->others.count; i++) {
        const char *other = pile_holder(census, pile->others.at[i]);
        if (*other && strcmp(other, holder) != 0 &&
            !vec_push(&suspect->also_held_by, intern_keep(&frames->texts, other, err), err))
            return false;
    }
    return !error_is_set(err);
}
