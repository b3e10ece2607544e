/* Memory that no heap profile sees: mmap, thread stacks, some graphics, and allocators of an app's
 * own. It shows as anonymous RSS plus swap that grows faster than the heaps do. */
#include "analysis/leaks/unexplained.h"

#define UNEXPLAINED_FLOOR (2 * MIB)

/* The heap's size at a moment, on the line between the whole dumps around it. */
static int64_t heap_size_at(const struct heap *heap, int64_t ts)
{
    const struct dump *before = NULL;
    for (const struct dump *dump = heap->dumps.at; dump < heap->dumps.at + heap->dumps.count;
         dump++) {
        if (!dump->whole)
            continue;
        int64_t size = size_within_reason(dump->size);
        if (dump->ts >= ts && before) {
            double share = (double)(dump->ts - ts) / (double)(dump->ts - before->ts);
            return size - (int64_t)(share * (double)(size - size_within_reason(before->size)));
        }
        if (dump->ts >= ts)
            return size;
        before = dump;
    }
    return before ? size_within_reason(before->size) : 0;
}

static void subtract_heaps(const struct window *window, const struct catalog *catalog,
                           int64_t *sizes)
{
    const struct heap *end, *heap = catalog_process_heaps(catalog, window->heap->upid, &end);
    for (; heap != end; heap++) {
        if (heap_records_frees(heap))
            for (size_t point = 0; point < window->dumps.count; point++)
                sizes[point] -= heap_size_at(heap, window_dump(window, point)->ts);
    }
}

static bool judge(const struct search *search, const struct catalog *catalog, int64_t *sizes,
                  struct error *err)
{
    struct trend_series series = window_series(search->window, sizes, search->floor);
    struct trend all = trend_judge(&series);
    subtract_heaps(search->window, catalog, sizes);
    struct trend rest = trend_judge(&series);
    /* A heap that grows brings some overhead with it, and one that shrinks keeps its pages. */
    if (all.behaviour != BEHAVIOUR_GROWING || rest.behaviour != BEHAVIOUR_GROWING ||
        rest.growth < all.growth / 5)
        return true;
    struct suspect *suspect = search_add(search, &search->findings->unexplained, sizes, &rest, err);
    if (suspect)
        suspect->name = "anon+swap";
    return suspect != NULL;
}

bool search_unexplained(struct findings *findings, const struct window *window, sqlite3 *db,
                        const struct catalog *catalog, struct error *err)
{
    struct search search = {findings, window, UNEXPLAINED_FLOOR};
    int64_t *sizes = mem_new(window->dumps.count, sizeof *sizes, err);
    bool has_anon = false, has_swap = false;
    bool ok = sizes && window_read_counter(window, db, "mem.rss.anon", sizes, &has_anon, err) &&
              window_read_counter(window, db, "mem.swap", sizes, &has_swap, err) &&
              (!has_anon || judge(&search, catalog, sizes, err));
    free(sizes);
    return ok;
}
