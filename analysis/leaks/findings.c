#include "analysis/leaks/activity.h"
#include "analysis/leaks/search.h"

#include <math.h>

#define DEFAULT_INTERVAL (4 * KIB)
#define NATIVE_FLOOR (64 * KIB)
#define JAVA_FLOOR (16 * KIB)

enum { FLOOR_SAMPLES = 24 };

int64_t heap_sampling_interval(const struct heap *heap)
{
    if (heap->kind == HEAP_JAVA)
        return 0;
    return heap->sampling_interval > 0 ? size_within_reason(heap->sampling_interval)
                                       : DEFAULT_INTERVAL;
}

/* The least growth that counts in a heap. */
static int64_t heap_growth_floor(const struct heap *heap)
{
    if (heap->kind == HEAP_JAVA)
        return JAVA_FLOOR;
    return MAX_OF(NATIVE_FLOOR, FLOOR_SAMPLES * heap_sampling_interval(heap));
}

struct suspect *search_add(const struct search *search, suspect_vec *list, const int64_t *sizes,
                           const struct trend *trend, struct error *err)
{
    const struct window *window = search->window;
    struct suspect blank = {
        .heap = window->heap,
        .name = "",
        .holder = "",
        .root = "",
        .growth = trend->growth,
        .from = trend->from,
        .to = trend->to,
        .bytes_per_second = trend->rate,
    };
    if (search->findings->per) {
        int64_t time = window_dump(window, trend->to)->ts - window_dump(window, trend->from)->ts;
        blank.bytes_per_repetition = trend->rate;
        blank.bytes_per_second =
            time > 0 ? (double)trend->growth * (double)SECOND / (double)time : 0;
    }
    if (!vec_push(list, blank, err))
        return NULL;
    struct suspect *suspect = &vec_last(list);
    for (size_t i = 0; i < window->dumps.count; i++)
        if (!vec_push(&suspect->dumps, window->dumps.at[i], err) ||
            !vec_push(&suspect->sizes, sizes[i], err))
            return NULL;
    return suspect;
}

bool series_move_together(const int64_t *a, const int64_t *b, size_t count, double tolerance)
{
    double a_growth = (double)(a[count - 1] - a[0]), b_growth = (double)(b[count - 1] - b[0]);
    if (a_growth <= 0 || b_growth <= 0)
        return false;
    for (size_t i = 1; i < count; i++)
        if (fabs((double)(a[i] - a[0]) / a_growth - (double)(b[i] - b[0]) / b_growth) > tolerance)
            return false;
    return true;
}

/* A process that returns from main() frees even what it leaked, and is dumped once more. */
static bool drop_teardown(struct window *window, sqlite3 *db, struct error *err)
{
    size_t count = window->dumps.count;
    if (count > 1 && vec_last(&window->dumps) == window->heap->dumps.count &&
        window_dump(window, count - 1)->size < window_dump(window, count - 2)->size / 2 &&
        sql_number(db, err,
                   "SELECT coalesce("
                   " (SELECT reason IN ('exited', 'unknown') FROM process_exit WHERE upid = ?),"
                   " (SELECT value FROM stats"
                   "  WHERE name = 'heapprofd_client_disconnected' AND idx = ?))",
                   "xI", window->heap->upid, window->heap->pid))
        window->dumps.count = window->at.count = count - 1;
    return !error_is_set(err);
}

static bool search_heap(struct findings *findings, struct heap_search *entry, sqlite3 *db,
                        const struct catalog *catalog, struct activity *activity, struct error *err)
{
    const struct heap *heap = entry->window.heap;
    if (heap->kind == HEAP_NATIVE && !drop_teardown(&entry->window, db, err))
        return false;
    if (!heap_records_frees(heap))
        entry->state = SEARCH_NO_FREES;
    else if (entry->window.dumps.count < TREND_MIN_POINTS)
        entry->state = SEARCH_TOO_FEW_DUMPS;
    if (entry->state != SEARCH_DONE)
        return true;

    /* A repetition is work, whatever it allocates. */
    if (!findings->per && !activity_place(activity, &entry->window, db, catalog, err))
        return false;
    struct search search = {findings, &entry->window,           entry->floor,
                            db,       findings->suspects.count, findings->levelled.count};
    if (heap->kind == HEAP_JAVA)
        return search_java(&search, err);
    struct history history;
    bool ok = history_load(&history, db, &(struct history_query){heap}, &findings->frames, err) &&
              search_native(&search, &history, err);
    history_destroy(&history);
    return ok;
}

static int compare_suspects(const void *a, const void *b)
{
    const struct suspect *x = a, *y = b;
    if (x->growth != y->growth)
        return COMPARE(y->growth, x->growth);
    return x->heap != y->heap ? COMPARE(x->heap, y->heap) : strcmp(x->name, y->name);
}

bool findings_search(struct findings *findings, sqlite3 *db, const struct catalog *catalog,
                     const struct leak_query *query, struct error *err)
{
    *findings = (struct findings){.per = query->scope.per};
    struct activity activity = {0};
    uint32_t last_process = NONE;
    for (size_t i = 0; !error_is_set(err) && i < catalog->heaps.count; i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        if (heap->kind == HEAP_SAMPLES || !heap_matches(heap, &query->scope.heaps))
            continue;
        struct heap_search blank = {.floor = amount_or(query->floor, heap_growth_floor(heap))};
        if (!vec_push(&findings->searches, blank, err))
            break;
        struct heap_search *entry = &vec_last(&findings->searches);
        if (window_init(&entry->window, db, catalog, heap, &query->scope, err) &&
            search_heap(findings, entry, db, catalog, &activity, err) &&
            entry->state == SEARCH_DONE && heap->upid != last_process) {
            last_process = heap->upid;
            search_unexplained(findings, &entry->window, db, catalog, err);
        }
    }
    activity_destroy(&activity);
    vec_sort(&findings->suspects, compare_suspects);
    vec_sort(&findings->levelled, compare_suspects);
    vec_sort(&findings->unexplained, compare_suspects);
    return !error_is_set(err);
}

static void suspects_destroy(suspect_vec *list)
{
    for (size_t i = 0; i < list->count; i++) {
        vec_free(&list->at[i].path);
        vec_free(&list->at[i].also_held_by);
        vec_free(&list->at[i].dumps);
        vec_free(&list->at[i].sizes);
    }
    vec_free(list);
}

void findings_destroy(struct findings *findings)
{
    for (size_t i = 0; i < findings->searches.count; i++)
        window_destroy(&findings->searches.at[i].window);
    vec_free(&findings->searches);
    suspects_destroy(&findings->suspects);
    suspects_destroy(&findings->levelled);
    suspects_destroy(&findings->unexplained);
    frame_table_destroy(&findings->frames);
}

bool findings_cover(const struct findings *findings, const struct heap *heap)
{
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *other = &findings->searches.at[i];
        if (other->state == SEARCH_DONE && heap_is_like(other->window.heap, heap))
            return true;
    }
    return false;
}

bool findings_are_conclusive(const struct findings *findings)
{
    bool searched = false;
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *search = &findings->searches.at[i];
        searched |= search->state == SEARCH_DONE;
        if (search->state == SEARCH_TOO_FEW_DUMPS && !findings_cover(findings, search->window.heap))
            return false;
    }
    return searched;
}
