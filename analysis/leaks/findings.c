#include "analysis/leaks/findings.h"

#include "analysis/leaks/activity.h"
#include "analysis/leaks/java.h"
#include "analysis/leaks/native.h"
#include "analysis/leaks/unexplained.h"

#define NATIVE_FLOOR (64 * KIB)
#define JAVA_FLOOR (16 * KIB)

enum { FLOOR_SAMPLES = 24 };

/* The least growth that counts in a heap. */
static int64_t heap_growth_floor(const struct heap *heap)
{
    if (heap->kind == HEAP_JAVA)
        return JAVA_FLOOR;
    return MAX_OF(NATIVE_FLOOR, FLOOR_SAMPLES * heap_sampling_interval(heap));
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
    bool ok = heap->kind == HEAP_JAVA ? search_java(&search, err) : search_native(&search, err);
    for (size_t i = search.first_suspect; ok && i < findings->suspects.count; i++) {
        const struct suspect *suspect = &findings->suspects.at[i];
        ok = !suspect->path.count ||
             vec_push(&entry->named_frames, suspect->path.at[suspect->named].frame, err);
    }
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
    if (!query->heaps_alone) {
        dead_findings_search(&findings->dead, db, catalog, &query->scope, err);
        growing_parts_search(&findings->parts, db, catalog, &query->scope, err);
    }
    struct activity activity = {0};
    const struct heap *counter_heap = NULL; /* at whose dumps its process's counters are read */
    for (size_t i = 0; !error_is_set(err) && i < catalog->heaps.count; i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        if (!heap_matches(heap, &query->scope.heaps))
            continue;
        struct window rest;
        bool goes_on = window_init(&rest, db, catalog, heap, &query->scope, err);
        while (goes_on) {
            struct heap_search next = {rest,
                                       .floor = amount_or(query->floor, heap_growth_floor(heap))};
            if (!vec_push(&findings->searches, next, err))
                break;
            struct heap_search *entry = &vec_last(&findings->searches);
            if (window_split(&entry->window, &rest, db, err) &&
                search_heap(findings, entry, db, catalog, &activity, err) &&
                entry->state == SEARCH_DONE &&
                (!counter_heap || counter_heap == heap || counter_heap->upid != heap->upid)) {
                counter_heap = heap;
                search_unexplained(findings, &entry->window, db, catalog, err);
            }
            goes_on = rest.dumps.count && !error_is_set(err);
        }
        window_destroy(&rest);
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
        vec_free(&list->at[i].stacks);
        vec_free(&list->at[i].also_held_by);
        vec_free(&list->at[i].dumps);
        vec_free(&list->at[i].sizes);
    }
    vec_free(list);
}

void findings_destroy(struct findings *findings)
{
    for (size_t i = 0; i < findings->searches.count; i++) {
        window_destroy(&findings->searches.at[i].window);
        vec_free(&findings->searches.at[i].named_frames);
    }
    vec_free(&findings->searches);
    dead_findings_destroy(&findings->dead);
    growing_parts_destroy(&findings->parts);
    suspects_destroy(&findings->suspects);
    suspects_destroy(&findings->levelled);
    suspects_destroy(&findings->unexplained);
    frame_table_destroy(&findings->frames);
}

struct signature suspect_signature(const struct suspect *suspect)
{
    uint64_t hash = signature_add(SIGNATURE_START, suspect->heap->name);
    return signature_finish(signature_add(signature_add(hash, suspect->name), suspect->holder));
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

bool findings_cover_java(const struct findings *findings)
{
    for (size_t i = 0; i < findings->searches.count; i++)
        if (findings->searches.at[i].window.heap->kind == HEAP_JAVA)
            return true;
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
