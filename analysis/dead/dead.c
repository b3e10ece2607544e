#include "analysis/dead/dead.h"

#include "analysis/dead/stored.h"
#include "base/text.h"
#include "base/units.h"

/* The marks that `record` makes of the test runner's log. */
#define TEST_STARTED "test started: "
#define TEST_FINISHED "test finished: "
/* Processes that are dumped together begin within this time. */
#define SIMULTANEOUS SECOND

struct recording_search {
    struct dead_findings *dead;
    sqlite3 *db;
    const struct catalog *catalog;
    struct error *err;

    struct map finding_by_key;
    int64_t serial; /* successive dumps of a lifetime have successive ones, and no others do */
    struct intern processes;
    bool has_second_dump;
    int64_t last_ts;
    i64_vec serials; /* by finding: of the dump that last had it */
};

static uint64_t holder_key(const struct dead_leak *leak, const struct marked_path *path)
{
    return signature_add(signature_add(SIGNATURE_START, leak->class), path->holder);
}

static void note_holders(struct recording_search *search, const struct dead_leak *leak)
{
    struct dead_findings *dead = search->dead;
    for (size_t i = 0; strength_blames_app(leak->strength) && i < leak->paths.count; i++) {
        uint32_t index =
            map_get_or_add(&dead->sighting_by_holder, holder_key(leak, &leak->paths.at[i]),
                           (uint32_t)dead->sightings.count, search->err);
        if (index == NONE ||
            !vec_resize(&dead->sightings, dead->sighting_by_holder.count, search->err))
            return;
        struct sighting *sighting = &dead->sightings.at[index];
        sighting->is_in_a_row |=
            sighting->dump_count && sighting->last_serial + 1 == search->serial;
        sighting->dump_count += sighting->last_serial != search->serial;
        sighting->last_serial = search->serial;
        sighting->lasts |= strength_lasts(leak->paths.at[i].strength);
    }
}

static bool is_better_example(const struct dead_leak *leak, const struct dead_leak *other)
{
    if (strength_lasts(leak->strength) != strength_lasts(other->strength))
        return strength_lasts(leak->strength);
    return leak->bytes + leak->native_bytes >= other->bytes + other->native_bytes;
}

/* May take the leak's paths, and leave it others to free. */
static void note_leak(struct recording_search *search, struct dead_leak *leak,
                      const struct window *window, size_t point, int64_t unseen_ts)
{
    const struct heap *heap = window->heap;
    uint32_t dump = window->dumps.at[point];
    struct dead_findings *dead = search->dead;
    uint64_t key =
        signature_add(SIGNATURE_START, leak->signature.text) + strength_blames_app(leak->strength);
    uint32_t index =
        map_get_or_add(&search->finding_by_key, key, (uint32_t)dead->all.count, search->err);
    if (index == NONE || !vec_resize(&dead->all, search->finding_by_key.count, search->err) ||
        !vec_resize(&search->serials, dead->all.count, search->err))
        return;
    struct dead_finding *finding = &dead->all.at[index];
    if (!finding->first_heap ||
        heap->dumps.at[dump - 1].ts < finding->first_heap->dumps.at[finding->first_dump - 1].ts) {
        finding->first_heap = heap;
        finding->first_dump = dump;
        finding->unseen_ts = unseen_ts;
    }
    finding->dump_count += search->serials.at[index] != search->serial;
    search->serials.at[index] = search->serial;
    if (point + 1 == window->dumps.count)
        finding->final_ts = MAX_OF(finding->final_ts, window_dump(window, point)->ts);
    if (!finding->heap || is_better_example(leak, &finding->leak)) {
        struct dead_leak earlier = finding->leak;
        finding->leak = *leak;
        finding->heap = heap;
        finding->dump = dump;
        *leak = earlier;
    }
}

static void count_dump(struct recording_search *search, const struct heap *heap,
                       const struct dump *dump)
{
    uint32_t known = intern_count(&search->processes);
    search->has_second_dump |=
        intern_add_text(&search->processes, heap->process, search->err) < known;
    search->dead->searched_dumps++;
    search->serial++;
    search->last_ts = MAX_OF(search->last_ts, dump->ts);
}

static void search_window(struct recording_search *search, const struct window *window)
{
    const struct heap *heap = window->heap;
    int64_t unseen_ts = sql_number(search->db, search->err,
                                   "SELECT start_ts FROM process WHERE upid = ?", "x", heap->upid);
    bool is_unknown = false;
    search->serial++;
    for (size_t point = 0; point < window->dumps.count && !error_is_set(search->err); point++) {
        const struct dump *dump = window_dump(window, point);
        struct dead_leaks leaks;
        if (dead_leaks_load(&leaks, &is_unknown, search->db, dump, &search->dead->texts,
                            search->err) &&
            leaks.is_android) {
            count_dump(search, heap, dump);
            for (size_t i = 0; i < leaks.all.count; i++) {
                note_holders(search, &leaks.all.at[i]);
                note_leak(search, &leaks.all.at[i], window, point, unseen_ts);
            }
            unseen_ts = dump->ts;
        }
        dead_leaks_destroy(&leaks);
    }
    search->dead->lacks_objects |= is_unknown;
}

static bool is_seen_again(const struct dead_findings *dead, const struct dead_finding *finding)
{
    const struct dead_leak *leak = &finding->leak;
    if (!strength_blames_app(leak->strength))
        return finding->dump_count > 1;
    for (size_t i = 0; i < leak->paths.count; i++) {
        const struct sighting *sighting =
            &dead->sightings
                 .at[map_get(&dead->sighting_by_holder, holder_key(leak, &leak->paths.at[i]))];
        if (sighting->is_in_a_row || (sighting->lasts && sighting->dump_count > 1))
            return true;
    }
    return false;
}

/* Every test that began or ended in the time, and the one that ran throughout. */
static bool find_tests(struct dead_finding *finding, const struct catalog *catalog,
                       struct error *err)
{
    int64_t seen_ts = finding->first_heap->dumps.at[finding->first_dump - 1].ts;
    for (size_t i = catalog->marks.count; i-- > 0;) {
        const struct mark *mark = &catalog->marks.at[i];
        bool is_start = text_starts_with(mark->name, TEST_STARTED);
        if (mark->ts > seen_ts || (!is_start && !text_starts_with(mark->name, TEST_FINISHED)))
            continue;
        const char *test = mark->name + strlen(is_start ? TEST_STARTED : TEST_FINISHED);
        bool is_before = mark->ts <= finding->unseen_ts;
        bool is_listed = finding->tests.count && strcmp(vec_last(&finding->tests), test) == 0;
        if (!is_listed && (is_start || !is_before) && !vec_push(&finding->tests, test, err))
            return false;
        if (is_before)
            break;
    }
    return true;
}

static int compare_findings(const void *a, const void *b)
{
    const struct dead_finding *x = a, *y = b;
    if (dead_finding_fails(x) != dead_finding_fails(y))
        return dead_finding_fails(x) ? -1 : 1;
    return dead_leak_compare(&x->leak, &y->leak);
}

static void conclude(struct recording_search *search)
{
    struct dead_findings *dead = search->dead;
    for (size_t i = 0; i < dead->all.count && !error_is_set(search->err); i++) {
        struct dead_finding *finding = &dead->all.at[i];
        bool is_repeated = is_seen_again(dead, finding);
        finding->is_confirmed = is_repeated || !search->has_second_dump;
        dead->last_is_unconfirmed |= finding->final_ts &&
                                     search->last_ts - finding->final_ts < SIMULTANEOUS &&
                                     !is_repeated && strength_blames_app(finding->leak.strength);
        find_tests(finding, search->catalog, search->err);
    }
    if (!error_is_set(search->err))
        vec_sort(&dead->all, compare_findings);
}

bool dead_findings_search(struct dead_findings *dead, sqlite3 *db, const struct catalog *catalog,
                          const struct scope *scope, struct error *err)
{
    *dead = (struct dead_findings){0};
    struct recording_search search = {dead, db, catalog, err};
    for (size_t i = 0; i < catalog->heaps.count && !error_is_set(err); i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        if (heap->kind != HEAP_JAVA || !heap_matches(heap, &scope->heaps))
            continue;
        struct window window;
        if (window_init(&window, db, catalog, heap, &(struct scope){.range = scope->range}, err))
            search_window(&search, &window);
        window_destroy(&window);
    }
    conclude(&search);
    map_destroy(&search.finding_by_key);
    intern_destroy(&search.processes);
    vec_free(&search.serials);
    return !error_is_set(err);
}

void dead_findings_destroy(struct dead_findings *dead)
{
    for (size_t i = 0; i < dead->all.count; i++) {
        marked_paths_destroy(&dead->all.at[i].leak.paths);
        vec_free(&dead->all.at[i].tests);
    }
    vec_free(&dead->all);
    vec_free(&dead->sightings);
    map_destroy(&dead->sighting_by_holder);
    intern_destroy(&dead->texts);
    *dead = (struct dead_findings){0};
}

bool dead_findings_know(const struct dead_findings *dead, const struct dead_leak *leak)
{
    for (size_t i = 0; i < leak->paths.count; i++)
        if (dead_leak_rests_on(leak, &leak->paths.at[i]) &&
            map_get(&dead->sighting_by_holder, holder_key(leak, &leak->paths.at[i])) == NONE)
            return false;
    return true;
}
