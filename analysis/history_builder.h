/* What the loaders of a history share. */
#pragma once

#include "analysis/children.h"
#include "analysis/history.h"

struct history_builder {
    struct history *history;
    sqlite3 *db;
    struct children children; /* by frame */
    VEC(uint16_t) depths;     /* by node */
    int64_t magnitude;        /* no sum of the changes so far is further from 0 */
};

/* The first step, on an empty history. */
bool history_add_root(struct history_builder *builder, struct error *err);
/* Leaves the history alone. */
void history_builder_destroy(struct history_builder *builder);

/* The child of `parent` that has this frame, which is added if need be. NONE on failure. */
uint32_t history_add_node(struct history_builder *builder, uint32_t parent, uint32_t frame,
                          struct error *err);
/* Fails if adding these numbers to all that were checked before could overflow. */
bool history_check_sums(struct history_builder *builder, struct change change, struct error *err);
bool history_add_change(struct history_builder *builder, struct change change, struct error *err);
/* Ends a dump: the changes added since the last call are its own. */
bool history_end_dump(struct history_builder *builder, struct error *err);

/* Reads a size or a count, and cuts it to a range in which two can be added safely. What is cut
 * is still too large for history_check_sums(). */
int64_t history_read_number(sqlite3_stmt *row, int column);
