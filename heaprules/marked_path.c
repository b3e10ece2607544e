#include "heaprules/marked_path.h"

#include "base/text.h"
#include "heapgraph/values.h"
#include "heaprules/lookup.h"
#include "heaprules/names.h"

enum { STEPS_AT_START = 12, STEPS_AT_END = 28, MAX_THREAD_NAME = 80 };

struct marker {
    const struct holds *holds;
    const struct lifecycles *lifecycles;
    const struct heapgraph *graph;
    struct marked_path *path;
    struct intern *texts;
    struct error *err;

    struct buf detail;
    /* Of the collection that the path is in. */
    bool is_in_collection, alternates; /* keys and values share one array */
    uint32_t slot;
};

static void add_step(struct marker *marker, const char *field, uint32_t object)
{
    struct marked_step step = {
        intern_keep(marker->texts, field, marker->err),
        intern_keep(marker->texts, lookup_class_name(marker->graph, object), marker->err),
        intern_keep(marker->texts, buf_text(&marker->detail), marker->err),
        lifecycles_judge(marker->lifecycles, object).liveness,
    };
    buf_check(&marker->detail, marker->err);
    marker->detail.size = 0;
    marker->is_in_collection = class_is_container(step.class);
    marker->alternates = text_ends_with(step.class, "ArrayMap");
    marker->slot = NONE;

    const struct marked_step *last =
        marker->path->steps.count ? &vec_last(&marker->path->steps) : NULL;
    if (!last || last->field != step.field || last->class != step.class ||
        last->liveness != step.liveness)
        (void)vec_push(&marker->path->steps, step, marker->err);
}

static void add_thread_name(struct marker *marker, const char *before, uint32_t thread)
{
    struct heapgraph_array name = heapgraph_thread_name(marker->graph, thread);
    if (!name.count)
        return;
    buf_printf(&marker->detail, "%s'", before);
    heapgraph_string_print(&marker->detail, name, MAX_THREAD_NAME);
    buf_add_char(&marker->detail, '\'');
}

static void add_root(struct marker *marker, uint32_t root)
{
    if (!class_is_statics(lookup_class_name(marker->graph, root))) {
        uint32_t thread = heapgraph_root_thread(marker->graph, root);
        buf_add_text(&marker->detail, root_in_words(&marker->holds->rules, root));
        add_thread_name(marker, thread == NONE || thread == root ? " named " : " of thread ",
                        thread == NONE ? root : thread);
    }
    add_step(marker, "", root);
}

/* A key is told by its place and never by its contents. */
static void describe_element(struct marker *marker, const char *field)
{
    const char *what = "element";
    if (marker->alternates && marker->slot != NONE) {
        what = marker->slot % 2 ? "value" : "key";
        marker->slot /= 2;
    } else if (field_is_key(field) || text_ends_with(field, ".value") ||
               text_ends_with(field, ".val")) {
        what = field_is_key(field) ? "key" : "value";
    }
    buf_add_text(&marker->detail, what);
    if (marker->slot != NONE)
        buf_printf(&marker->detail, " at %u", (unsigned)marker->slot);
}

static void follow(struct marker *marker, uint32_t reference, bool is_last)
{
    const struct heapgraph *graph = marker->graph;
    uint32_t owner = marker->holds->owners[reference], object = graph->targets.at[reference];
    const char *field = lookup_field_name(graph, graph->fields.at[reference]);
    if (!marker->is_in_collection ||
        !strength_of_reference(&marker->holds->rules, owner, reference).is_passage) {
        add_thread_name(marker, "named ", object);
        add_step(marker, field, object);
        return;
    }
    if (!*field)
        marker->slot = reference - graph->objects.at[owner].first_reference;
    if (is_last || !class_is_container(lookup_class_name(graph, object))) {
        describe_element(marker, field);
        add_step(marker, "", object);
    }
}

/* What leads to a live object is alive, and what a dead one leads to has no business to be. */
static void spread_marks(struct marked_path *path)
{
    struct marked_step *steps = path->steps.at;
    size_t count = path->steps.count, first_dead = 0, alive = 0;
    for (; first_dead < count && steps[first_dead].liveness != LIVENESS_DEAD; first_dead++)
        alive = steps[first_dead].liveness == LIVENESS_ALIVE ? first_dead + 1 : alive;
    for (size_t i = 0; i < count; i++) {
        steps[i].is_suspect =
            first_dead < count && i >= alive && i <= first_dead && (i || !first_dead);
        if (i < alive)
            steps[i].liveness = LIVENESS_ALIVE;
        else if (i >= first_dead)
            steps[i].liveness = LIVENESS_DEAD;
    }
}

static void shorten(struct marked_path *path)
{
    struct marked_step *steps = path->steps.at;
    if (path->steps.count <= STEPS_AT_START + 1 + STEPS_AT_END)
        return;
    steps[STEPS_AT_START] = (struct marked_step){"", "...", "", LIVENESS_UNKNOWN};
    memmove(steps + STEPS_AT_START + 1, steps + path->steps.count - STEPS_AT_END,
            STEPS_AT_END * sizeof *steps);
    path->steps.count = STEPS_AT_START + 1 + STEPS_AT_END;
}

bool marked_paths_add(marked_path_vec *paths, const struct holds *holds, const struct hold *hold,
                      const struct lifecycles *lifecycles, bool to_subject, struct intern *texts,
                      struct error *err)
{
    struct marked_path blank = {intern_keep(texts, hold->holder, err), hold->strength};
    if (!vec_push(paths, blank, err))
        return false;
    struct marker marker = {holds, lifecycles, lifecycles->graph, &vec_last(paths), texts, err};
    u32_vec references = {0};
    uint32_t root = holds_trace(holds, hold, &references, err);
    if (root != NONE &&
        (!to_subject || lifecycles_trace_subject(lifecycles, hold->target, &references, err))) {
        add_root(&marker, root);
        for (size_t i = 0; i < references.count; i++)
            follow(&marker, references.at[i], i + 1 == references.count);
        spread_marks(marker.path);
        shorten(marker.path);
    }
    vec_free(&references);
    buf_destroy(&marker.detail);
    return !error_is_set(err);
}

void marked_paths_destroy(marked_path_vec *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        vec_free(&paths->at[i].steps);
    vec_free(paths);
}
