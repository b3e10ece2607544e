#include "analysis/budgets/searches.h"

#include "analysis/leaks/allow.h"

void judge_add_suspect(struct judge *judge, const struct findings *findings,
                       const struct suspect *suspect)
{
    suspect_add_title(&judge->text, suspect);
    buf_printf(&judge->text, ": %s at ", size_change_label(suspect->growth).text);
    suspect_add_rate(&judge->text, findings, suspect);
    buf_printf(&judge->text, " in the %s heap", heap_name_in_prose(suspect->heap->name));
}

void judge_add_suspect_cause(struct judge *judge, const struct findings *findings,
                             const struct suspect *suspect, const char *standing)
{
    buf_add_text(&judge->text, standing);
    judge_add_suspect(judge, findings, suspect);
    if (suspect->path.count) {
        buf_add_text(&judge->text, ", through ");
        path_add_chain(&judge->text, &findings->frames, &suspect->path, suspect->named,
                       suspect->heap->kind != HEAP_JAVA);
    }
    judge_add_cause(judge, " (signature %s)", suspect_signature(suspect).text);
}

bool judge_add_allowed(struct judge *judge)
{
    text_vec *allowed = &judge->verdict->allowed;
    const char *line = judge_take_text(judge);
    for (size_t i = 0; i < allowed->count; i++)
        if (allowed->at[i] == line)
            return true;
    return vec_push(allowed, line, judge->err);
}

bool judge_allows(struct judge *judge, const struct findings *findings,
                  const struct suspect *suspect)
{
    const text_vec *patterns = &judge->query->allow;
    for (size_t i = 0; i < patterns->count; i++) {
        if (!suspect_matches(findings, suspect, patterns->at[i]))
            continue;
        judge_add_suspect(judge, findings, suspect);
        buf_printf(&judge->text, " (--allow %s)", patterns->at[i]);
        return judge_add_allowed(judge);
    }
    return false;
}

static bool is_same_choice(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const struct findings *judge_search(struct judge *judge, const char *per, const char *heap)
{
    if (judge->has_findings && is_same_choice(judge->findings.per, per) &&
        is_same_choice(judge->searched_heap, heap))
        return &judge->findings;
    struct leak_query query = judge->query->leaks;
    query.scope.per = per;
    query.scope.heaps.heap = judge->searched_heap = heap;
    query.scope.dump = NULL;
    query.heaps_alone = true;
    findings_destroy(&judge->findings);
    judge->has_findings =
        findings_search(&judge->findings, judge->db, judge->catalog, &query, judge->err);
    return judge->has_findings ? &judge->findings : NULL;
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

bool judge_read_sizes(struct judge *judge, const struct findings *findings,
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
        if (is_part && judge_allows(judge, findings, suspect))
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

bool growth_is_read_at(const struct findings *findings, const struct budget *budget,
                       const struct heap *heap)
{
    if (budget->gauge == GAUGE_HEAP)
        return !*budget->subject || strcmp(heap->name, budget->subject) == 0;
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
    bool is_level = count > 1 && judge_read_sizes(judge, findings, &entry->window, gauge, sizes);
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
        if (entry->state != SEARCH_TOO_FEW_DUMPS || !growth_is_read_at(findings, budget, heap))
            continue;
        const struct coverage_track *track = coverage_track_of(judge->coverage, heap);
        if (!track || track->lifetime->is_expendable ||
            (judge->measured.spares_short_lives && lifetime_is_short(track->lifetime)))
            continue;
        bool has_longer = budget->gauge == GAUGE_HEAP ? findings_cover(findings, heap)
                                                      : was_searched(findings, heap->process);
        if (!has_longer || !(track_finds_brief(track, &entry->window) ||
                             stays_level(judge, findings, entry, budget->gauge)))
            return entry;
    }
    return NULL;
}

void judge_conclude_growth(struct judge *judge, const struct findings *findings,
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

static bool matches_anything(const struct judge *judge, const struct findings *findings,
                             const char *pattern)
{
    for (size_t i = 0; i < findings->suspects.count; i++)
        if (suspect_matches(findings, &findings->suspects.at[i], pattern))
            return true;
    for (size_t i = 0; i < judge->parts.all.count; i++)
        if (strcmp(pattern, memory_parts[judge->parts.all.at[i].series.part].word) == 0)
            return true;
    for (size_t i = 0; i < judge->dead.all.count; i++) {
        const struct dead_leak *leak = &judge->dead.all.at[i].leak;
        for (size_t j = 0; j < leak->paths.count; j++)
            if (dead_holder_matches(leak, &leak->paths.at[j], pattern))
                return true;
    }
    return false;
}

void judge_note_unused_patterns(struct judge *judge, const struct findings *findings)
{
    const text_vec *patterns = &judge->query->allow;
    for (size_t i = 0; i < patterns->count; i++)
        if (!matches_anything(judge, findings, patterns->at[i]))
            judge_add_note(judge, "--allow '%s' matches nothing that %sgrows.", patterns->at[i],
                           judge->dead.searched_dumps ? "is dead or " : "");
}
