#include "analysis/history_load.h"

#include "analysis/history_classes.h"
#include "analysis/history_stacks.h"

bool history_load(struct history *history, sqlite3 *db, const struct history_query *query,
                  struct frame_table *frames, struct error *err)
{
    *history = (struct history){
        .heap = query->samples ? NULL : query->heap, .samples = query->samples, .frames = frames};
    struct history_builder builder = {.history = history, .db = db};
    bool ok = history_add_root(&builder, err);
    if (query->samples)
        ok = ok && history_load_samples(&builder, query, err);
    else if (query->heap->kind == HEAP_JAVA)
        ok = ok && history_load_classes(&builder, query->metric == METRIC_RETAINED, err);
    else
        ok = ok && history_load_stacks(&builder, err);
    history_builder_destroy(&builder);
    return ok;
}
