#include "analysis/budgets/growth.h"

#include "analysis/budgets/sizes.h"
#include "analysis/leaks/allow.h"
#include "base/text.h"

#include <math.h>

enum { MOST_SUSPECTS = 10 };

static void add_suspect(struct judge *judge, const struct findings *findings,
                        const struct suspect *suspect)
{
    suspect_add_title(&judge->text, suspect);
    buf_printf(&judge->text, ": %s at ", size_change_label(suspect->growth).text);
    suspect_add_rate(&judge->text, findings, suspect);
    buf_printf(&judge->text, " in the %s heap", heap_name_in_prose(suspect->heap->name));
}

/* Whether --allow hides it. If so the verdict lists it, once. */
static bool is_allowed(struct judge *judge, const struct findings *findings,
                       const struct suspect *suspect)
{
    const text_vec *patterns = &judge->query->allow;
    text_vec *allowed = &judge->verdict->allowed;
    for (size_t i = 0; i < patterns->count; i++) {
        if (!suspect_matches(findings, suspect, patterns->at[i]))
            continue;
        add_suspect(judge, findings, suspect);
        buf_printf(&judge->text, " (--allow %s)", patterns->at[i]);
        const char *line = judge_take_text(judge);
        for (size_t j = 0; j < allowed->count; j++)
            if (allowed->at[j] == line)
                return true;
        return vec_push(allowed, line, judge->err);
    }
    return false;
}

static bool is_same_choice(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* The findings on an axis, in one heap or in all. Those of the last call are kept, since most
 * checks ask for the same each time. */
static const struct findings *search(struct judge *judge, const char *per, const char *heap)
{
    if (judge->has_findings && is_same_choice(judge->findings.per, per) &&
        is_same_choice(judge->searched_heap, heap))
        return &judge->findings;
    struct leak_query query = judge->query->leaks;
    query.scope.per = per;
    query.scope.heaps.heap = judge->searched_heap = heap;
    query.scope.dump = NULL;
    findings_destroy(&judge->findings);
    judge->has_findings =
        findings_search(&judge->findings, judge->db, judge->catalog, &query, judge->err);
    return judge->has_findings ? &judge->findings : NULL;
}

/* Gives the suspects of one heap, or of all, as causes. Returns how many there are. */
static int64_t add_suspects(struct judge *judge, const struct findings *findings,
                            const struct heap *heap)
{
    int64_t count = 0;
    for (size_t i = 0; i < findings->suspects.count; i++) {
        const struct suspect *suspect = &findings->suspects.at[i];
        if ((heap && suspect->heap != heap) || is_allowed(judge, findings, suspect) ||
            ++count > MOST_SUSPECTS)
            continue;
        add_suspect(judge, findings, suspect);
        if (suspect->path.count) {
            buf_add_text(&judge->text, ", through ");
            path_add_chain(&judge->text, &findings->frames, &suspect->path, suspect->named,
                           suspect->heap->kind != HEAP_JAVA);
        }
        judge_add_cause(judge, "%s", "");
    }
    return count;
}

/* A pattern that hides nothing is mistyped, or its leak was fixed. */
static void note_unused_patterns(struct judge *judge, const struct findings *findings)
{
    const suspect_vec *suspects = &findings->suspects;
    for (size_t i = 0; i < judge->query->allow.count; i++) {
        const char *pattern = judge->query->allow.at[i];
        size_t j = 0;
        while (j < suspects->count && !suspect_matches(findings, &suspects->at[j], pattern))
            j++;
        if (j == suspects->count)
            judge_add_note(judge, "--allow '%s' matches nothing that grows.", pattern);
    }
}

static void note_levelled(struct judge *judge, const struct findings *findings)
{
    const suspect_vec *levelled = &findings->levelled;
    for (size_t i = 0; i < MIN_OF(levelled->count, MOST_SUSPECTS); i++) {
        buf_add_text(&judge->text, "Grew and levelled off: ");
        suspect_add_title(&judge->text, &levelled->at[i]);
        judge_add_note(judge, ", %s in the %s heap.",
                       size_change_label(levelled->at[i].growth).text,
                       heap_name_in_prose(levelled->at[i].heap->name));
    }
    if (levelled->count > MOST_SUSPECTS)
        judge_add_note(judge, "'heaplapse leaks' lists %zu more that levelled off.",
                       levelled->count - MOST_SUSPECTS);
}

/* Takes from a window's sizes what an allowed suspect had at the same dumps. */
static void subtract_suspect(const struct window *window, const struct suspect *suspect,
                             int64_t *sizes)
{
    for (size_t point = 0, at = 0; point < window->dumps.count; point++) {
        int64_t ts = window_dump(window, point)->ts;
        while (at + 1 < suspect->dumps.count &&
               suspect->heap->dumps.at[suspect->dumps.at[at + 1] - 1].ts <= ts)
            at++;
        sizes[point] -= suspect->sizes.at[at];
    }
}

/* False if the process has no such counter. */
static bool read_sizes(struct judge *judge, const struct findings *findings,
                       const struct window *window, enum gauge gauge, int64_t *sizes)
{
    bool found = gauge == GAUGE_HEAP;
    for (size_t point = 0; found && point < window->dumps.count; point++)
        sizes[point] = dump_full_size(window_dump(window, point));
    if (gauge != GAUGE_HEAP)
        window_read_counter(window, judge->db, gauge == GAUGE_RSS ? "mem.rss" : "mem.rss.anon",
                            sizes, &found, judge->err);
    if (gauge == GAUGE_ANON_SWAP)
        window_read_counter(window, judge->db, "mem.swap", sizes, &(bool){false}, judge->err);

    for (size_t i = 0; found && i < findings->suspects.count; i++) {
        const struct suspect *suspect = &findings->suspects.at[i];
        bool is_part = gauge == GAUGE_HEAP ? suspect->heap == window->heap
                                           : suspect->heap->upid == window->heap->upid;
        if (is_part && is_allowed(judge, findings, suspect))
            subtract_suspect(window, suspect, sizes);
    }
    return found;
}

/* Of a process's heaps, the first that was searched: its counters are read at the dumps of that. */
static const struct heap *find_counter_heap(const struct findings *findings, uint32_t upid)
{
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *entry = &findings->searches.at[i];
        if (entry->state == SEARCH_DONE && entry->window.heap->upid == upid)
            return entry->window.heap;
    }
    return NULL;
}

/* Whether a budget's growth is read at the dumps of this heap. --no-leaks has no subject. */
static bool is_read_at(const struct findings *findings, const struct budget *budget,
                       const struct heap *heap)
{
    if (budget->gauge == GAUGE_HEAP)
        return !budget->subject || strcmp(heap->name, budget->subject) == 0;
    const struct heap *counter_heap = find_counter_heap(findings, heap->upid);
    return !counter_heap || counter_heap == heap;
}

static bool was_searched(const struct findings *findings, const char *process)
{
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *entry = &findings->searches.at[i];
        if (entry->state == SEARCH_DONE && strcmp(entry->window.heap->process, process) == 0)
            return true;
    }
    return false;
}

/* It takes five dumps to tell a leak from other growth, but only two to see that there was none. */
static bool stays_level(struct judge *judge, const struct findings *findings,
                        const struct heap_search *entry, enum gauge gauge)
{
    int64_t sizes[TREND_MIN_POINTS] = {0};
    size_t count = entry->window.dumps.count;
    bool is_level = count > 1 && read_sizes(judge, findings, &entry->window, gauge, sizes);
    for (size_t point = 1, least = 0; point < count; point++) {
        is_level &= sizes[point] - sizes[least] < entry->floor;
        least = sizes[point] < sizes[least] ? point : least;
    }
    return is_level;
}

/* A stretch with too few dumps, in which something may have kept growing unseen; or NULL. */
static const struct heap_search *find_unjudged(struct judge *judge, const struct findings *findings,
                                               const struct budget *budget)
{
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *entry = &findings->searches.at[i];
        const struct heap *heap = entry->window.heap;
        if (entry->state != SEARCH_TOO_FEW_DUMPS || !is_read_at(findings, budget, heap))
            continue;
        const struct coverage_track *track = coverage_track_of(judge->coverage, heap);
        if (!track || track->lifetime->is_expendable)
            continue;
        bool has_longer = budget->gauge == GAUGE_HEAP ? findings_cover(findings, heap)
                                                      : was_searched(findings, heap->process);
        if (!has_longer || !(track_finds_brief(track, &entry->window) ||
                             stays_level(judge, findings, entry, budget->gauge)))
            return entry;
    }
    return NULL;
}

/* Ends the summary in `text`. */
static void conclude_growth(struct judge *judge, const struct findings *findings,
                            const struct budget *budget, enum outcome outcome)
{
    const struct heap_search *unjudged =
        outcome == OUTCOME_PASS ? find_unjudged(judge, findings, budget) : NULL;
    if (!unjudged) {
        judge_conclude(judge, outcome, "%s", "");
        return;
    }
    buf_add_text(&judge->text, "; but the ");
    heap_add_title(&judge->text, unjudged->window.heap);
    judge_conclude(judge, OUTCOME_INCONCLUSIVE, " has too few dumps in a row to judge: %zu of %d",
                   unjudged->window.dumps.count, TREND_MIN_POINTS);
    judge_add_note(judge, "Record for longer, or with a shorter --dump-interval.");
}

void judge_no_leaks(struct judge *judge)
{
    const struct scope *scope = &judge->query->leaks.scope;
    const struct findings *findings = search(judge, scope->per, scope->heaps.heap);
    if (!findings)
        return;
    int64_t count = add_suspects(judge, findings, NULL);
    bool has_searched = false;
    for (size_t i = 0; i < findings->searches.count; i++)
        has_searched |= findings->searches.at[i].state == SEARCH_DONE;
    if (findings->searches.count == 0) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "no such heap was recorded");
    } else if (count == 0 && !has_searched) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "it takes %d whole dumps of a heap to judge it",
                       TREND_MIN_POINTS);
        judge_add_note(judge, "Record for longer, or with a shorter --dump-interval.");
    } else {
        enum outcome outcome = judge_measure(judge, "count", (double)count, 0);
        buf_printf(&judge->text, "%s suspect%s", count ? count_label(count).text : "no",
                   plural(count));
        conclude_growth(judge, findings, &(struct budget){.gauge = GAUGE_HEAP}, outcome);
    }

    for (size_t i = 0; i < findings->searches.count; i++) {
        if (findings->searches.at[i].state == SEARCH_DONE)
            continue;
        buf_add_text(&judge->text, "The ");
        search_add_text(&judge->text, findings, &findings->searches.at[i]);
        judge_add_note(judge, ".");
    }
    for (size_t i = 0; i < findings->unexplained.count; i++) {
        buf_add_text(&judge->text, "Anonymous RSS and swap grow beyond the heaps, at ");
        suspect_add_rate(&judge->text, findings, &findings->unexplained.at[i]);
        judge_add_note(judge, "; --max-growth anon+swap=... would limit that.");
    }
    note_unused_patterns(judge, findings);
    note_levelled(judge, findings);
}

/* The median slope misses growth that starts late, so sustained growth counts at its mean too,
 * over the time in which the app was busy. */
static double growth_rate(const struct window *window, const int64_t *sizes, int64_t floor)
{
    struct trend_series series = window_series(window, sizes, floor);
    struct trend trend = trend_judge(&series);
    double slope = trend_slope(&series), length = vec_last(&window->at) - window->at.at[0];
    if (window->busy_at.count && window->busy_at.at[trend.to] > window->busy_at.at[trend.from])
        length = vec_last(&window->busy_at);
    return trend.behaviour == BEHAVIOUR_GROWING ? fmax(slope, (double)trend.growth / length)
                                                : slope;
}

/* Finds the fastest growth of any lifetime or stretch, and sets the result's heap if there is one.
 */
static double find_worst_rate(struct judge *judge, const struct findings *findings,
                              const struct budget *budget)
{
    double worst = 0;
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *entry = &findings->searches.at[i];
        const struct window *window = &entry->window;
        if (entry->state != SEARCH_DONE || !is_read_at(findings, budget, window->heap))
            continue;
        int64_t *sizes = mem_new(window->dumps.count, sizeof *sizes, judge->err);
        if (sizes && read_sizes(judge, findings, window, budget->gauge, sizes)) {
            double rate = growth_rate(window, sizes, entry->floor);
            if (!judge->result->heap || rate > worst) {
                worst = rate;
                judge->result->heap = window->heap;
                judge->result->has_native =
                    budget->gauge == GAUGE_HEAP && window->heap->kind == HEAP_JAVA;
                for (size_t point = 0; point < window->dumps.count; point++)
                    sizes[point] = window_dump(window, point)->native_size;
                judge->result->native = growth_rate(window, sizes, entry->floor);
            }
        }
        free(sizes);
    }
    return worst;
}

void judge_growth(struct judge *judge, const struct budget *budget)
{
    /* A budget that names its heap is not bound by --heap. */
    const char *only = judge->query->leaks.scope.heaps.heap;
    if (only && budget->gauge == GAUGE_HEAP)
        only = budget->subject;
    const struct findings *findings = search(judge, budget->period ? NULL : budget->per, only);
    double rate = findings ? find_worst_rate(judge, findings, budget) : 0;
    const struct heap *heap = judge->result->heap;
    if (!findings || error_is_set(judge->err))
        return;
    if (!heap && budget->gauge == GAUGE_HEAP && judge_has_allocations(judge, budget->subject)) {
        judge_unmeasured(judge, budget->subject);
        return;
    }
    if (!heap) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "%s %s %d whole dumps%s", budget->subject,
                       budget->gauge == GAUGE_HEAP ? "was not recorded over"
                                                   : "is read at heap dumps, and was not at",
                       TREND_MIN_POINTS, budget->period ? "" : " of different repetitions");
        return;
    }
    double period = budget->period ? (double)budget->period / (double)SECOND : 1;
    enum outcome outcome =
        judge_measure(judge, budget->period ? "bytes_per_second" : "bytes_per_repetition", rate,
                      (double)budget->limit / period);
    buf_printf(&judge->text, "%s/%s in %s (pid %lld)",
               size_change_label(llround(fmin(rate * period, 0x1p62))).text, budget->per,
               heap->process, (long long)heap->pid);
    conclude_growth(judge, findings, budget, outcome);
    note_unused_patterns(judge, findings);
    if (judge->result->has_native && judge->result->native != 0)
        judge_add_note(
            judge, "Registered native memory changes by %s/%s, and objects by the rest.",
            size_change_label(llround(fmin(judge->result->native * period, 0x1p62))).text,
            budget->per);
    if (outcome != OUTCOME_FAIL ||
        add_suspects(judge, findings, budget->gauge == GAUGE_HEAP ? heap : NULL))
        return;
    for (size_t i = 0; i < MIN_OF(findings->levelled.count, MOST_SUSPECTS); i++) {
        if (findings->levelled.at[i].heap->upid == heap->upid) {
            add_suspect(judge, findings, &findings->levelled.at[i]);
            judge_add_cause(judge, ", and then levelled off; --warmup skips such growth");
        }
    }
}
