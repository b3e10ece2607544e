/* Builds a tree in three steps, each a loop over flat arrays in which parents come first:
 *
 *  1. Each source's history is filtered into one draft, where equal labels merge.
 *  2. If the tree is inverted, the draft's stacks are copied backwards into another.
 *  3. The draft is summed and laid out in its final order.
 *
 * A step costs as much as it has nodes, but inverting as much as all its stacks have frames. */
#include "analysis/tree.h"

#include "analysis/children.h"

#include <assert.h>

enum side { SIDE_NOW, SIDE_BASE };

struct draft_node {
    uint32_t parent, frame, site;
    bool allocates_for_caller;
    int64_t heaviest; /* the weight of the node that gave the frame and the site */
    int64_t self[2];  /* by side */
};

struct tree_draft {
    const struct filter_plan *plan;
    VEC(struct draft_node) nodes;
    struct children children; /* by label */
    bool is_memory;
};

static bool draft_init(struct tree_draft *draft, const struct filter_plan *plan, struct error *err)
{
    *draft = (struct tree_draft){.plan = plan};
    return vec_push(&draft->nodes, ((struct draft_node){NONE, NONE, NONE}), err);
}

static void draft_destroy(struct tree_draft *draft)
{
    vec_free(&draft->nodes);
    children_destroy(&draft->children);
}

static uint32_t draft_label(const struct tree_draft *draft, size_t node)
{
    return draft->plan->rules.at[draft->nodes.at[node].frame].label;
}

/* The child with this frame's label, which is added if need be. NONE on failure. */
static uint32_t draft_add(struct tree_draft *draft, uint32_t parent, uint32_t frame, uint32_t site,
                          int64_t weight, struct error *err)
{
    uint32_t next = (uint32_t)draft->nodes.count;
    uint32_t label = draft->plan->rules.at[frame].label;
    uint32_t index = children_get_or_add(&draft->children, parent, label, next, err);
    if (index == NONE ||
        (index == next && !vec_push(&draft->nodes, ((struct draft_node){.parent = parent}), err)))
        return NONE;
    struct draft_node *node = &draft->nodes.at[index];
    if (weight > node->heaviest) {
        node->heaviest = weight;
        node->frame = draft->plan->rules.at[frame].shown;
        node->allocates_for_caller =
            frame_allocates_for_caller(&draft->plan->frames->frames.at[frame]);
        node->site = site;
    }
    return index;
}

/* How far the filters have come with the stack that ends at a node of the history. */
struct filter_progress {
    uint32_t node; /* in the draft */
    bool focused, ignored, showing;
    bool is_owned; /* a frame of the app's has been shown */
};

static bool joins_group(const struct tree_draft *draft, const struct filter_progress *progress,
                        uint32_t index)
{
    const struct frame *frame = &draft->plan->frames->frames.at[index];
    if (!draft->plan->group || progress->node == 0)
        return false;
    bool is_passed_over = frame->origin != ORIGIN_APP &&
                          (progress->is_owned || (!*frame->package && !*frame->library));
    return (draft->is_memory && is_passed_over) ||
           draft_label(draft, progress->node) == draft->plan->rules.at[index].label;
}

/* Takes one more frame. `weight` is that of all stacks that pass through it. */
static bool advance(struct tree_draft *draft, struct filter_progress *progress,
                    const struct history_node *node, int64_t weight, struct error *err)
{
    const struct filter_plan *plan = draft->plan;
    const struct frame_rule *rule = &plan->rules.at[node->frame];
    progress->focused |= rule->focus;
    progress->ignored |= rule->ignore;
    progress->showing |= rule->show_from;
    if (progress->ignored || !progress->showing || rule->hide)
        return true;
    bool joins = joins_group(draft, progress, node->frame);
    progress->is_owned |= plan->frames->frames.at[node->frame].origin == ORIGIN_APP;
    if (joins)
        return true;
    progress->node =
        draft_add(draft, progress->node, node->frame, plan->group ? NONE : node->site, weight, err);
    return progress->node != NONE;
}

static bool end_stack(struct tree_draft *draft, struct filter_progress progress, enum side side,
                      int64_t weight, struct error *err)
{
    if (weight == 0 || !progress.focused || progress.ignored || !progress.showing)
        return true;
    if (progress.node == 0)
        progress.node = draft_add(draft, 0, draft->plan->hidden_frame, NONE, weight, err);
    if (progress.node != NONE)
        draft->nodes.at[progress.node].self[side] += weight;
    return progress.node != NONE;
}

/* A node of the history that weighs something, which in one dump few do. */
struct used_node {
    struct history_node node; /* whose parent is an index among the used ones */
    struct filter_progress progress;
    struct weight weight;
};

typedef VEC(struct used_node) used_node_vec;

/* Fills `used` with children before their parents, so that the root is last. It takes the stacks
 * that grew, or with a `sign` of -1 those that shrank. */
static bool find_used(const struct tree_source *source, int sign, used_node_vec *used,
                      struct error *err)
{
    const struct history *history = source->history;
    /* For each node: its own weight, then its total, and once that is taken, its index in `used`.
     */
    int64_t *values = mem_resize(NULL, history->nodes.count, sizeof *values, err);
    if (!values)
        return false;
    history_weigh(history, source->span, source->measure, values);
    for (size_t i = 0; i < history->nodes.count; i++)
        values[i] = MAX_OF(sign * values[i], 0);
    bool ok = true;
    for (size_t i = history->nodes.count; ok && i-- > 0;) {
        if (values[i] == 0 && i > 0)
            continue;
        struct used_node node = {history->nodes.at[i], .weight = {values[i], values[i]}};
        if (i > 0)
            values[node.node.parent] += values[i];
        values[i] = (int64_t)used->count;
        ok = vec_push(used, node, err);
    }
    for (size_t i = 0; ok && i + 1 < used->count; i++) {
        uint32_t *parent = &used->at[i].node.parent;
        *parent = (uint32_t)values[*parent];
        used->at[*parent].weight.self -= used->at[i].weight.total;
    }
    free(values);
    return ok;
}

static bool draft_filter(struct tree_draft *draft, const struct tree_source *source, enum side side,
                         int sign, int64_t *unfiltered, struct error *err)
{
    draft->is_memory = strcmp(history_unit(source->history), "bytes") == 0;
    used_node_vec used = {0};
    bool ok = find_used(source, sign, &used, err) && vec_reserve(&draft->nodes, used.count, err);
    assert(!ok || used.count > 0);
    if (ok && unfiltered)
        *unfiltered = vec_last(&used).weight.total;
    for (size_t i = used.count - 1; ok && i-- > 0;) {
        struct used_node *next = &used.at[i];
        next->progress = used.at[next->node.parent].progress;
        ok = advance(draft, &next->progress, &next->node, next->weight.total, err) &&
             end_stack(draft, next->progress, side, next->weight.self, err);
    }
    vec_free(&used);
    return ok;
}

static bool find_shrunk(const struct filter_plan *plan, const struct tree_source *source,
                        int64_t *shrunk, struct error *err)
{
    if (!source->span.is_range || source->history->samples)
        return true;
    struct tree_draft draft;
    bool ok =
        draft_init(&draft, plan, err) && draft_filter(&draft, source, SIDE_NOW, -1, NULL, err);
    for (size_t i = 0; ok && i < draft.nodes.count; i++)
        *shrunk += draft.nodes.at[i].self[SIDE_NOW];
    draft_destroy(&draft);
    return ok;
}

static bool draft_invert(struct tree_draft *draft, struct error *err)
{
    struct tree_draft inverted;
    bool ok = draft_init(&inverted, draft->plan, err);
    const struct draft_node *nodes = draft->nodes.at;
    for (size_t last = 1; ok && last < draft->nodes.count; last++) {
        const int64_t *self = nodes[last].self;
        int64_t weight = self[SIDE_NOW] + self[SIDE_BASE];
        uint32_t copy = 0;
        for (size_t i = last; weight > 0 && i != 0 && copy != NONE; i = nodes[i].parent)
            copy = draft_add(&inverted, copy, nodes[i].frame, nodes[i].site, weight, err);
        ok = copy != NONE;
        if (ok) {
            inverted.nodes.at[copy].self[SIDE_NOW] += self[SIDE_NOW];
            inverted.nodes.at[copy].self[SIDE_BASE] += self[SIDE_BASE];
        }
    }
    draft_destroy(draft);
    *draft = inverted;
    return ok;
}

/* Where a draft's node goes. */
struct node_position {
    uint32_t size;   /* the nodes in its subtree that weigh something, itself included */
    uint32_t index;  /* first counted from its first sibling's, and then from the root's */
    uint32_t filled; /* how much of its subtree has been given to its children */
    uint32_t next;   /* with the same label, or 0 */
};

static void count_subtrees(const struct tree_draft *draft, struct node_position *places)
{
    for (size_t i = draft->nodes.count - 1; i > 0; i--) {
        const struct draft_node *node = &draft->nodes.at[i];
        if (places[i].size > 0 || node->self[SIDE_NOW] > 0 || node->self[SIDE_BASE] > 0)
            places[node->parent].size += ++places[i].size;
    }
    places[0].size++;
}

/* Going through nodes by label brings each one's children in order, without a sort. An only child,
 * as most are, needs no order. */
static bool find_places(const struct tree_draft *draft, struct node_position *places,
                        struct error *err)
{
    uint32_t *firsts = mem_new(draft->plan->label_count, sizeof *firsts, err);
    if (!firsts)
        return false;
    const struct draft_node *nodes = draft->nodes.at;
    count_subtrees(draft, places);
    for (uint32_t i = 1; i < draft->nodes.count; i++) {
        if (places[i].size > 0 && places[i].size + 1 < places[nodes[i].parent].size) {
            places[i].next = firsts[draft_label(draft, i)];
            firsts[draft_label(draft, i)] = i;
        }
    }
    for (uint32_t label = 0; label < draft->plan->label_count; label++) {
        for (uint32_t i = firsts[label]; i != 0; i = places[i].next) {
            places[i].index = places[nodes[i].parent].filled;
            places[nodes[i].parent].filled += places[i].size;
        }
    }
    for (size_t i = 1; i < draft->nodes.count; i++)
        places[i].index += places[nodes[i].parent].index + 1;
    free(firsts);
    return true;
}

static bool lay_out(struct tree *tree, const struct tree_draft *draft, struct error *err)
{
    struct node_position *places = mem_new(draft->nodes.count, sizeof *places, err);
    bool ok =
        places && find_places(draft, places, err) && vec_resize(&tree->nodes, places[0].size, err);
    struct tree_node *nodes = tree->nodes.at;
    for (size_t i = 0; ok && i < draft->nodes.count; i++) {
        const struct draft_node *from = &draft->nodes.at[i];
        if (places[i].size == 0)
            continue;
        uint32_t parent = i == 0 ? NONE : places[from->parent].index;
        nodes[places[i].index] =
            (struct tree_node){.parent = parent,
                               .end = places[i].index + places[i].size,
                               .depth = i == 0 ? 0 : nodes[parent].depth + 1,
                               .frame = from->frame,
                               .site = from->site,
                               .allocates_for_caller = from->allocates_for_caller,
                               .now = {from->self[SIDE_NOW], from->self[SIDE_NOW]},
                               .base = {from->self[SIDE_BASE], from->self[SIDE_BASE]}};
    }
    for (size_t i = tree->nodes.count; i-- > 1;) {
        nodes[nodes[i].parent].now.total += nodes[i].now.total;
        nodes[nodes[i].parent].base.total += nodes[i].base.total;
        tree->depth = MAX_OF(tree->depth, nodes[i].depth);
    }
    free(places);
    return ok;
}

bool tree_build(struct tree *tree, const struct filter_plan *plan, const struct tree_source *now,
                const struct tree_source *base, struct error *err)
{
    *tree = (struct tree){.plan = plan, .is_diff = base != NULL};
    struct tree_draft draft;
    bool ok = draft_init(&draft, plan, err) &&
              draft_filter(&draft, now, SIDE_NOW, 1, &tree->unfiltered, err) &&
              (!base || draft_filter(&draft, base, SIDE_BASE, 1, NULL, err)) &&
              find_shrunk(plan, now, &tree->shrunk, err) &&
              (!base || find_shrunk(plan, base, &tree->base_shrunk, err)) &&
              (!plan->inverted || draft_invert(&draft, err)) && lay_out(tree, &draft, err);
    draft_destroy(&draft);
    return ok;
}

void tree_destroy(struct tree *tree)
{
    vec_free(&tree->nodes);
}
