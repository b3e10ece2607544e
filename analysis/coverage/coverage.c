#include "analysis/coverage/coverage.h"

#include <inttypes.h>

struct explainer {
    struct coverage *coverage;
    sqlite3 *db;
    const struct overview *overview;
    const struct scope *scope;
    struct error *err;
};

static void add_shortfall(const struct explainer *explainer, struct shortfall shortfall,
                          struct buf *cause)
{
    shortfall.cause = intern_keep(&explainer->coverage->texts, buf_text(cause), explainer->err);
    if (buf_check(cause, explainer->err))
        (void)vec_push(&explainer->coverage->shortfalls, shortfall, explainer->err);
    buf_destroy(cause);
}

static void add_process_title(struct buf *out, const struct lifetime *life)
{
    process_add_title(out, life->name, life->pid);
}

static void explain_death(const struct explainer *explainer, const struct lifetime *life)
{
    static const struct {
        const char *reason, *phrase, *remedy;
    } deaths[] = {
        {"crash", "crashed", "'adb logcat -b crash' has the stack."},
        {"low_memory", "was killed for low memory", ""},
        {"out_of_memory", "died of an OutOfMemoryError", ""},
        {"killed", "was killed", "Some devices report a kill for low memory in this way."},
        {NULL, "ended for an unknown reason",
         "It may have been killed. The reason comes from Android's log, over a route with a "
         "shell."},
    };
    int64_t from_ts, to_ts;
    scope_times(explainer->scope, &explainer->overview->catalog, life->heaps, &from_ts, &to_ts);
    /* heapprofd's last dump of a process comes just after its exit. */
    if (to_ts < life->end_ts || (!explainer->scope->dump && from_ts > life->end_ts))
        return;
    size_t i = 0;
    while (deaths[i].reason && strcmp(deaths[i].reason, life->exit_reason) != 0)
        i++;
    struct buf cause = {0};
    add_process_title(&cause, life);
    buf_printf(&cause, " %s at %s", deaths[i].phrase,
               duration_label(life->end_ts - explainer->overview->catalog.start_ts).text);
    if (*life->exit_detail)
        buf_printf(&cause, " (%s)", life->exit_detail);
    bool is_own_fault =
        strcmp(life->exit_reason, "crash") == 0 || strcmp(life->exit_reason, "out_of_memory") == 0;
    add_shortfall(explainer,
                  (struct shortfall){.remedy = deaths[i].remedy,
                                     .is_excused = life->is_expendable && !is_own_fault},
                  &cause);
}

static void explain_early_end(const struct explainer *explainer)
{
    const struct catalog *catalog = &explainer->overview->catalog;
    const struct overview_problem *problem = explainer->coverage->run.early_end;
    bool has_dumps = catalog->heaps.count && catalog->heaps.at[0].dumps.count;
    int64_t from_ts, to_ts;
    scope_times(explainer->scope, catalog, has_dumps ? catalog->heaps.at : NULL, &from_ts, &to_ts);
    if (problem && to_ts >= explainer->coverage->run.stop_ts)
        (void)vec_push(&explainer->coverage->shortfalls,
                       ((struct shortfall){NULL, problem->cause, problem->remedy}), explainer->err);
}

/* Android freezes a cached process, and refuses to profile an isolated one. An app that is left
 * over from before, and lies frozen until the tests stop it, has not run in the recording at all.
 */
static bool is_excused(const struct explainer *explainer, const struct lifetime *life,
                       const struct stretch *stretch)
{
    struct score_range scores =
        lifetime_scores(life, explainer->db, stretch->from_ts, stretch->to_ts, explainer->err);
    if (life->is_secondary &&
        (life->is_isolated || !scores.is_known || stretch->kind == STRETCH_FROZEN))
        return true;
    return stretch->kind == STRETCH_FROZEN && scores.least >= CACHED_OOM_SCORE &&
           stretch->from_ts == life->start_ts && stretch->to_ts == life->end_ts &&
           strcmp(life->exit_reason, "stopped") == 0;
}

/* Tells of its first hole that is not excused, or else of its first. */
static void explain_holes(const struct explainer *explainer, struct coverage_track *track)
{
    static const struct {
        const char *circumstance, *remedy;
    } holes[] = {
        [STRETCH_SILENT] = {"", "Keep the app in the foreground, and use it."},
        [STRETCH_FROZEN] = {", when it was cached and may have been frozen",
                            "Keep the app in the foreground, or stop it when its tests end."},
        [STRETCH_LINK_DOWN] = {", when the link was down", "--on-device records without the link."},
        [STRETCH_RESTARTED] = {", when the profiler started again", ""},
    };
    const struct stretch *hole = NULL;
    bool excused = true;
    for (size_t i = 0; excused && i < track->stretches.count; i++) {
        const struct stretch *stretch = &track->stretches.at[i];
        if (stretch->kind < STRETCH_SILENT || stretch->kind > STRETCH_RESTARTED)
            continue;
        excused = is_excused(explainer, track->lifetime, stretch);
        hole = hole && excused ? hole : stretch;
    }
    if (!hole)
        return;
    track->is_excused = excused;
    int64_t start_ts = explainer->overview->catalog.start_ts;
    struct buf cause = {0};
    if (track->heap)
        buf_printf(&cause, "the %s heap of ", heap_name_in_prose(track->heap));
    else
        buf_add_text(&cause, track->is_breakdown ? "the meminfo of " : "the RSS of ");
    add_process_title(&cause, track->lifetime);
    buf_printf(&cause, " was not observed %s %s", hole->to_ts > hole->from_ts ? "from" : "at",
               duration_label(hole->from_ts - start_ts).text);
    if (hole->to_ts > hole->from_ts)
        buf_printf(&cause, " to %s", duration_label(hole->to_ts - start_ts).text);
    buf_add_text(&cause, holes[hole->kind].circumstance);
    const char *remedy =
        !track->heap && hole->kind == STRETCH_SILENT
            ? track->is_breakdown
                  ? "It is not read during a Java dump: try a longer --dump-interval."
                  : "Record with a larger --counter-buffer."
            : holes[hole->kind].remedy;
    add_shortfall(explainer, (struct shortfall){track, .remedy = remedy, .is_excused = excused},
                  &cause);
}

bool coverage_load(struct coverage *coverage, sqlite3 *db, const struct overview *overview,
                   const struct scope *scope, struct error *err)
{
    *coverage = (struct coverage){0};
    const struct run *run = &coverage->run;
    if (!run_load(&coverage->run, db, overview, scope->heaps.process, err) ||
        !tracks_load(&coverage->tracks, db, overview, run, scope, err))
        return false;
    struct explainer explainer = {coverage, db, overview, scope, err};
    explain_early_end(&explainer);
    for (size_t i = 0; i < run->lifetimes.count; i++)
        if (run->lifetimes.at[i].has_died)
            explain_death(&explainer, &run->lifetimes.at[i]);
    for (size_t i = 0; i < coverage->tracks.count; i++)
        explain_holes(&explainer, &coverage->tracks.at[i]);
    return !error_is_set(err);
}

void coverage_destroy(struct coverage *coverage)
{
    tracks_destroy(&coverage->tracks);
    vec_free(&coverage->shortfalls);
    intern_destroy(&coverage->texts);
    run_destroy(&coverage->run);
}

static bool is_measured(const struct coverage_track *track, struct measured measured)
{
    if (!track->heap)
        return track->is_breakdown ? measured.breakdown : measured.counters;
    return measured.heaps && (!measured.heap || strcmp(measured.heap, track->heap) == 0);
}

bool shortfall_spoils(const struct shortfall *shortfall, struct measured measured)
{
    const struct coverage_track *track = shortfall->track;
    if (track && measured.spares_short_lives && lifetime_is_short(track->lifetime))
        return false;
    return !shortfall->is_excused && (!track || is_measured(track, measured));
}

const struct shortfall *coverage_shortfall(const struct coverage *coverage,
                                           struct measured measured)
{
    for (size_t i = 0; i < coverage->shortfalls.count; i++)
        if (shortfall_spoils(&coverage->shortfalls.at[i], measured))
            return &coverage->shortfalls.at[i];
    return NULL;
}

double coverage_share(const struct coverage *coverage, struct measured measured)
{
    double asked = 0, covered = 0;
    for (size_t i = 0; i < coverage->tracks.count; i++) {
        const struct coverage_track *track = &coverage->tracks.at[i];
        if (!is_measured(track, measured) || track->lifetime->is_expendable)
            continue;
        for (size_t j = 0; j < track->stretches.count; j++) {
            const struct stretch *stretch = &track->stretches.at[j];
            asked += (double)stretch->length;
            covered += stretch->kind < STRETCH_SILENT ? (double)stretch->length : 0;
        }
    }
    return asked > 0 ? covered / asked : 1;
}

static bool counts_for_dead(const struct coverage_track *track)
{
    return is_measured(track, (struct measured){.heaps = true, .heap = "java"}) &&
           !track->lifetime->is_expendable && !track->is_excused;
}

double coverage_share_for_dead(const struct coverage *coverage)
{
    double asked = 0, covered = 0;
    for (size_t i = 0; i < coverage->tracks.count; i++) {
        const struct coverage_track *track = &coverage->tracks.at[i];
        enum stretch_kind worst =
            lifetime_java_dumps(track->lifetime) > 1 ? STRETCH_BEFORE_STOP : STRETCH_OBSERVED;
        for (size_t j = 0; counts_for_dead(track) && j < track->stretches.count; j++) {
            const struct stretch *stretch = &track->stretches.at[j];
            asked += (double)stretch->length;
            covered += stretch->kind <= worst ? (double)stretch->length : 0;
        }
    }
    return asked > 0 ? covered / asked : 1;
}

size_t coverage_count_short_lives(const struct coverage *coverage)
{
    size_t count = 0;
    for (size_t i = 0; i < coverage->tracks.count; i++)
        count += counts_for_dead(&coverage->tracks.at[i]) &&
                 lifetime_is_short(coverage->tracks.at[i].lifetime);
    return count;
}

const struct coverage_track *coverage_track_of(const struct coverage *coverage,
                                               const struct heap *heap)
{
    for (size_t i = 0; i < coverage->tracks.count; i++) {
        const struct coverage_track *track = &coverage->tracks.at[i];
        if (track->lifetime->upid == heap->upid && track->heap &&
            strcmp(track->heap, heap->name) == 0)
            return track;
    }
    return NULL;
}
