#include "ingest/java/dead_rows.h"

#include "heaprules/dead.h"

static int64_t cell_unless_empty(const char *text)
{
    return cell_text(*text ? text : NULL);
}

static void add_paths(struct rows *rows, uint32_t dump, uint32_t leak, const marked_path_vec *paths)
{
    for (uint32_t i = 0; i < paths->count; i++) {
        const struct marked_path *path = &paths->at[i];
        for (uint32_t j = 0; j < path->steps.count; j++) {
            const struct marked_step *step = &path->steps.at[j];
            ROWS_ADD(rows, dump, leak, i + 1, j + 1, cell_text(path->holder),
                     cell_text(strength_names[path->strength]), cell_unless_empty(step->field),
                     cell_text(step->class), cell_unless_empty(step->detail),
                     cell_text(liveness_names[step->liveness]), step->is_suspect);
        }
    }
}

bool dead_rows_write(const struct conclusions *conclusions, struct error *err)
{
    struct store *store = conclusions->store;
    uint32_t dump = conclusions->ids->dump;
    struct dead_leaks found;
    if (dead_leaks_find(&found, conclusions->graph, conclusions->texts, err) && found.is_android) {
        struct rows searches = rows_open(store, "_dead_search", "n", err);
        struct rows leaks = rows_open(store, "_dead_leak", "nntttttnnn", err);
        struct rows steps = rows_open(store, "dead_object_step", "nnnnttttttn", err);
        ROWS_ADD(&searches, dump);
        for (uint32_t i = 0; i < found.all.count; i++) {
            const struct dead_leak *leak = &found.all.at[i];
            ROWS_ADD(&leaks, dump, i + 1, cell_text(leak->class), cell_text(leak->reason),
                     cell_text(intern_keep(conclusions->texts, leak->signature.text, err)),
                     cell_text(dead_leak_blame(leak)), cell_text(strength_names[leak->strength]),
                     leak->count, leak->bytes, leak->native_bytes);
            add_paths(&steps, dump, i + 1, &leak->paths);
        }
        rows_close(&searches);
        rows_close(&leaks);
        rows_close(&steps);
    }
    dead_leaks_destroy(&found);
    return !error_is_set(err);
}
