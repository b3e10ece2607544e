#include "analysis/history_builder.h"

/* It leaves room to add the totals of two histories. */
#define MAX_MAGNITUDE (INT64_MAX / 2 - 1)

int64_t history_read_number(sqlite3_stmt *row, int column)
{
    int64_t number = sqlite3_column_int64(row, column);
    return MIN_OF(MAX_OF(number, -MAX_MAGNITUDE - 1), MAX_MAGNITUDE + 1);
}

static uint32_t find_or_add(struct history_builder *builder, uint32_t parent, uint32_t frame,
                            struct error *err)
{
    struct history *history = builder->history;
    if (frame == NONE)
        return NONE;
    uint32_t next = (uint32_t)history->nodes.count;
    uint32_t node = children_get_or_add(&builder->children, parent, frame, next, err);
    if (node != next)
        return node;
    uint16_t depth = (uint16_t)(builder->depths.at[parent] + 1);
    bool ok = vec_push(&history->nodes, ((struct history_node){parent, frame, NONE}), err) &&
              vec_push(&builder->depths, depth, err);
    return ok ? node : NONE;
}

uint32_t history_add_node(struct history_builder *builder, uint32_t parent, uint32_t frame,
                          struct error *err)
{
    struct history *history = builder->history;
    if (builder->depths.at[parent] > HISTORY_MAX_DEPTH) { /* it is under "[deeper]" */
        parent = history->nodes.at[parent].parent;
    } else if (builder->depths.at[parent] == HISTORY_MAX_DEPTH) {
        uint32_t deeper = frame_add_label(history->frames, "[deeper]", ORIGIN_SYSTEM, err);
        parent = find_or_add(builder, parent, deeper, err);
    }
    return parent == NONE ? NONE : find_or_add(builder, parent, frame, err);
}

bool history_check_sums(struct history_builder *builder, struct change change, struct error *err)
{
    int64_t net = MAX_OF(llabs(change.size), llabs(change.count));
    int64_t allocated = MAX_OF(change.allocated_size, change.allocated_count);
    if (MAX_OF(net, allocated) > MAX_MAGNITUDE - builder->magnitude) {
        error_set(err, ERROR_INPUT, "the sizes in the input add up to more than %.1e",
                  (double)MAX_MAGNITUDE);
        return error_advise(err, "No heap is that large, so the input is probably damaged.");
    }
    builder->magnitude += MAX_OF(net, allocated);
    return true;
}

bool history_add_change(struct history_builder *builder, struct change change, struct error *err)
{
    return history_check_sums(builder, change, err) &&
           vec_push(&builder->history->changes, change, err);
}

bool history_end_dump(struct history_builder *builder, struct error *err)
{
    struct history *history = builder->history;
    return !error_is_set(err) &&
           vec_push(&history->dump_ends, (uint32_t)history->changes.count, err);
}

bool history_add_root(struct history_builder *builder, struct error *err)
{
    return vec_push(&builder->history->nodes, ((struct history_node){NONE, NONE, NONE}), err) &&
           vec_push(&builder->depths, 0, err) && history_end_dump(builder, err);
}

void history_builder_destroy(struct history_builder *builder)
{
    children_destroy(&builder->children);
    vec_free(&builder->depths);
}
