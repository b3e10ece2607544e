#include "ingest/stacks/stacks.h"

void stacks_start(struct stacks *stacks)
{
    stacks->mappings = context_rows(stacks->context, "stack_profile_mapping", "#tnnnnnt");
    stacks->owners = context_rows(stacks->context, "_mapping_owner", "nn");
    stacks->frames = context_rows(stacks->context, "stack_profile_frame", "#tnnntt");
    stacks->symbols = context_rows(stacks->context, "stack_profile_symbol", "#nttnn");
    stacks->callsites = context_rows(stacks->context, "stack_profile_callsite", "#nnn");
}

uint32_t stacks_add_mapping(struct stacks *stacks, const struct mapping *mapping, uint64_t scope,
                            uint32_t upid)
{
    const int64_t key[] = {
        cell_text(mapping->build_id),
        mapping->exact_offset,
        mapping->start_offset,
        mapping->start,
        mapping->end,
        mapping->load_bias,
        cell_text(mapping->name),
        (int64_t)scope,
    };
    uint32_t id =
        intern_add(&stacks->mapping_keys, bytes_of(key, sizeof key), stacks->context->err);
    if (id == stacks->mappings.next_id) {
        rows_add(&stacks->mappings, key, COUNT_OF(key) - 1); /* the row is the key less its scope */
        if (upid != NONE)
            ROWS_ADD(&stacks->owners, id, upid);
    }
    return id;
}

uint32_t stacks_add_named_mapping(struct stacks *stacks, const char *name, uint32_t upid)
{
    struct mapping mapping = {name, context_text(stacks->context, bytes_of_text("")), .end = -1};
    return stacks_add_mapping(stacks, &mapping, 0, upid);
}

uint32_t stacks_add_frame(struct stacks *stacks, const struct frame_row *frame)
{
    const int64_t key[] = {frame->mapping, frame->rel_pc, cell_text(frame->name),
                           cell_text(frame->source_file), frame->line};
    size_t key_size = frame->has_source ? sizeof key : 3 * sizeof *key;
    uint32_t id = intern_add(&stacks->frame_keys, bytes_of(key, key_size), stacks->context->err);
    if (id != stacks->frames.next_id)
        return id;

    int64_t symbol = cell_if(frame->has_source, stacks->symbols.next_id);
    if (frame->has_source)
        ROWS_ADD(&stacks->symbols, symbol, cell_text(frame->name), cell_text(frame->source_file),
                 frame->line, CELL_NULL);
    ROWS_ADD(&stacks->frames, cell_text(frame->name), frame->mapping, frame->rel_pc, symbol,
             cell_text(NULL), cell_text(frame->kind));
    return id;
}

uint32_t stacks_add_callsite(struct stacks *stacks, uint32_t parent, uint32_t frame, uint32_t depth)
{
    enum { CALLSITE_COST = 8 };
    if (depth >= MAX_STACK_DEPTH)
        limit_refuse_stack(stacks->context->err);
    if (error_is_set(stacks->context->err) || !context_spend(stacks->context, CALLSITE_COST))
        return NONE;
    uint64_t key = map_pair(parent, frame);
    uint32_t next = (uint32_t)stacks->keys.count, id = parent + 1; /* 0 for no parent */
    if (id > next || (id < next && stacks->keys.at[id] != key))
        id = map_get_or_add(&stacks->branches, key, next, stacks->context->err);
    if (id != next)
        return id;
    ROWS_ADD(&stacks->callsites, depth, cell_index(0, parent), frame);
    return vec_push(&stacks->keys, key, stacks->context->err) ? id : NONE;
}

u64_vec stacks_finish(struct stacks *stacks)
{
    rows_close(&stacks->mappings);
    rows_close(&stacks->owners);
    rows_close(&stacks->frames);
    rows_close(&stacks->symbols);
    rows_close(&stacks->callsites);
    intern_destroy(&stacks->mapping_keys);
    intern_destroy(&stacks->frame_keys);
    map_destroy(&stacks->branches);
    return stacks->keys;
}
