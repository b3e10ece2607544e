#include "analysis/budgets/leaks.h"

#include "analysis/budgets/searches.h"
#include "analysis/leaks/allow.h"

#include <math.h>

/* Of the app's running time, for short lifetimes to pass on their dead objects alone. */
#define LEAST_SHARE 0.9

enum { MOST_UNJUDGED = 4 };

/* What the baseline says of a leak. */
enum standing { STANDING_NONE, STANDING_NEW, STANDING_KNOWN, STANDING_UNTOLD, STANDINGS };

static const char *const standing_labels[STANDINGS] = {"", "new: ", "known: ", "new or known: "};

struct leak_tally {
    struct judge *judge;
    const struct findings *findings;
    bool fails_known;
    bool has_baseline;
    struct catalog base_catalog;
    struct findings base;

    int64_t dead, suspects; /* the leaks that fail */
    int64_t by_standing[STANDINGS];
    size_t other_dead;
};

static bool search_baseline(struct leak_tally *tally)
{
    struct judge *judge = tally->judge;
    sqlite3 *db = judge->query->baseline.db;
    struct leak_query query = judge->query->leaks;
    query.scope.dump = NULL;
    query.scope.heaps.process =
        NULL; /* a pid is another run's, and a debug build has its own name */
    tally->has_baseline = db != NULL;
    return !db ||
           (catalog_load(&tally->base_catalog, db, judge->err) &&
            findings_search(&tally->base, db, &tally->base_catalog, &query, judge->err)) ||
           error_prefix(judge->err, "in the baseline");
}

static enum standing standing_of_dead(const struct leak_tally *tally, const struct dead_leak *leak)
{
    const struct dead_findings *base = &tally->base.dead;
    if (!tally->has_baseline)
        return STANDING_NONE;
    if (dead_findings_know(base, leak))
        return STANDING_KNOWN;
    return base->searched_dumps && !base->lacks_objects ? STANDING_NEW : STANDING_UNTOLD;
}

static enum standing standing_of_suspect(const struct leak_tally *tally,
                                         const struct suspect *suspect)
{
    const struct findings *base = &tally->base;
    if (!tally->has_baseline)
        return STANDING_NONE;
    struct signature signature = suspect_signature(suspect);
    for (size_t i = 0; i < base->suspects.count; i++)
        if (strcmp(suspect_signature(&base->suspects.at[i]).text, signature.text) == 0)
            return STANDING_KNOWN;
    for (size_t i = 0; i < base->searches.count; i++)
        if (base->searches.at[i].state == SEARCH_DONE &&
            strcmp(base->searches.at[i].window.heap->name, suspect->heap->name) == 0)
            return STANDING_NEW;
    return STANDING_UNTOLD;
}

static bool fails(const struct leak_tally *tally, enum standing standing)
{
    return tally->fails_known || standing == STANDING_NEW;
}

static void add_dead(struct judge *judge, const struct dead_finding *finding)
{
    dead_finding_add_title(&judge->text, finding);
    buf_add_text(&judge->text, ", held by ");
    marked_paths_add_holders(&judge->text, &finding->leak.paths);
}

static const char *find_allowance(const struct judge *judge, const struct dead_leak *leak,
                                  const struct marked_path *path)
{
    for (size_t i = 0; i < judge->query->allow.count; i++)
        if (dead_holder_matches(leak, path, judge->query->allow.at[i]))
            return judge->query->allow.at[i];
    return NULL;
}

/* Each holder must be allowed, or else a new one would hide behind an old one. */
static bool allows_dead(struct judge *judge, const struct dead_finding *finding)
{
    const struct dead_leak *leak = &finding->leak;
    for (size_t i = 0; i < leak->paths.count; i++)
        if (dead_leak_rests_on(leak, &leak->paths.at[i]) &&
            !find_allowance(judge, leak, &leak->paths.at[i]))
            return false;
    add_dead(judge, finding);
    buf_printf(&judge->text, " (--allow %s)", find_allowance(judge, leak, &leak->paths.at[0]));
    return judge_add_allowed(judge);
}

static void add_dead_in_full(struct judge *judge, const struct dead_finding *finding)
{
    struct buf chain = {0};
    const struct marked_path *path = &finding->leak.paths.at[0];
    marked_path_add_suspects(&chain, path);
    add_dead(judge, finding);
    if (chain.size && strcmp(buf_text(&chain), path->holder) != 0)
        buf_printf(&judge->text, ", through %s", buf_text(&chain));
    if (finding->tests.count)
        buf_add_text(&judge->text, "; ");
    dead_finding_add_tests(&judge->text, finding);
    buf_printf(&judge->text, " (signature %s)", finding->leak.signature.text);
    buf_check(&chain, judge->err);
    buf_destroy(&chain);
}

static void tally_dead(struct leak_tally *tally, const struct dead_finding *finding)
{
    struct judge *judge = tally->judge;
    if (!dead_finding_fails(finding)) {
        if (++tally->other_dead > MOST_CAUSES)
            return;
        buf_add_text(&judge->text, strength_blames_app(finding->leak.strength)
                                       ? "Not seen again, so not counted: "
                                       : "Not the app's leak: ");
        add_dead(judge, finding);
        judge_add_note(judge, ".");
        return;
    }
    if (allows_dead(judge, finding))
        return;
    enum standing standing = standing_of_dead(tally, &finding->leak);
    tally->dead += fails(tally, standing);
    if (++tally->by_standing[standing] > MOST_CAUSES)
        return;
    buf_add_text(&judge->text, standing_labels[standing]);
    add_dead_in_full(judge, finding);
    (fails(tally, standing) ? judge_add_cause : judge_add_note)(judge, "%s", "");
}

static void tally_suspect(struct leak_tally *tally, const struct suspect *suspect)
{
    struct judge *judge = tally->judge;
    if (judge_allows(judge, tally->findings, suspect))
        return;
    enum standing standing = standing_of_suspect(tally, suspect);
    tally->by_standing[standing]++;
    if (fails(tally, standing)) {
        if (++tally->suspects <= MOST_CAUSES)
            judge_add_suspect_cause(judge, tally->findings, suspect, standing_labels[standing]);
    } else if (tally->by_standing[standing] <= 2 * MOST_CAUSES) {
        buf_add_text(&judge->text, standing_labels[standing]);
        judge_add_suspect(judge, tally->findings, suspect);
        judge_add_note(judge, " (signature %s)", suspect_signature(suspect).text);
    }
}

static enum standing standing_of_part(const struct leak_tally *tally, enum memory_part part)
{
    const struct growing_parts *base = &tally->base.parts;
    for (size_t i = 0; i < base->all.count; i++)
        if (base->all.at[i].series.part == part)
            return STANDING_KNOWN;
    return !tally->has_baseline              ? STANDING_NONE
           : base->breakdown.processes.count ? STANDING_NEW
                                             : STANDING_UNTOLD;
}

static void tally_part(struct leak_tally *tally, const struct growing_part *part)
{
    struct judge *judge = tally->judge;
    enum memory_part which = part->series.part;
    enum standing standing =
        growing_part_is_suspect(part) ? standing_of_part(tally, which) : STANDING_NONE;
    buf_add_text(&judge->text, standing_labels[standing]);
    growing_part_add_title(&judge->text, part, judge->query->leaks.scope.per);
    if (!growing_part_is_suspect(part)) {
        judge_add_note(judge, ". %s", memory_part_advice(which));
        return;
    }
    for (size_t i = 0; i < judge->query->allow.count; i++) {
        if (strcmp(judge->query->allow.at[i], memory_parts[which].word) == 0) {
            buf_printf(&judge->text, " (--allow %s)", memory_parts[which].word);
            judge_add_allowed(judge);
            return;
        }
    }
    tally->by_standing[standing]++;
    tally->suspects += fails(tally, standing);
    (fails(tally, standing) ? judge_add_cause : judge_add_note)(judge, ". %s",
                                                                memory_part_advice(which));
}

static bool has_judged_growth(const struct findings *findings)
{
    for (size_t i = 0; i < findings->searches.count; i++)
        if (findings->searches.at[i].state == SEARCH_DONE)
            return true;
    return false;
}

/* Those that are judged by their dead objects alone. */
static size_t count_short_lives(const struct judge *judge)
{
    return judge->dead.searched_dumps ? coverage_count_short_lives(judge->coverage) : 0;
}

static void add_summary(const struct leak_tally *tally, size_t short_lives)
{
    struct buf *text = &tally->judge->text;
    const char *which = tally->fails_known ? "" : "new ";
    bool has_dead = tally->judge->dead.searched_dumps,
         has_growth = tally->suspects || has_judged_growth(tally->findings);
    if (tally->dead)
        buf_printf(text, "%s %sleak%s of dead objects", count_label(tally->dead).text, which,
                   plural(tally->dead));
    else if (has_dead)
        buf_printf(text, "no %sdead objects", which);
    if (has_growth)
        buf_printf(text, "%s%s %ssuspect%s", has_dead ? ", " : "",
                   tally->suspects ? count_label(tally->suspects).text : "no", which,
                   plural(tally->suspects));
    if (!has_growth || short_lives)
        buf_add_text(text, "; growth not judged");
    if (has_growth && short_lives)
        buf_printf(text, " in %zu short lifetime%s", short_lives, plural((int64_t)short_lives));
    if (!tally->fails_known && tally->by_standing[STANDING_KNOWN])
        buf_printf(text, "; %s known", count_label(tally->by_standing[STANDING_KNOWN]).text);
}

static void conclude(const struct leak_tally *tally, const struct budget *budget)
{
    struct judge *judge = tally->judge;
    size_t short_lives = count_short_lives(judge);
    double share = judge->share_for_dead;
    enum outcome outcome =
        judge_measure(judge, "count", (double)(tally->dead + tally->suspects), 0);
    add_summary(tally, short_lives);
    if (outcome == OUTCOME_FAIL) {
        judge_conclude(judge, outcome, "%s", "");
    } else if (judge->dead.lacks_objects) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE,
                       "; but this old database cannot tell dead objects");
        judge_add_note(judge, "Give its trace, or ingest that again.");
    } else if (!tally->fails_known &&
               (tally->by_standing[STANDING_UNTOLD] || tally->base.dead.lacks_objects)) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "; but the baseline cannot tell what is new");
        judge_add_note(judge,
                       "Make the baseline again with this heaplapse, from a run like this one.");
    } else if (short_lives && share < LEAST_SHARE) {
        judge_conclude(
            judge, OUTCOME_INCONCLUSIVE,
            "; but Java dumps cover only %.0f%% of the app's running time, and it takes %.0f%%",
            floor(100 * share), 100 * LEAST_SHARE);
        judge_add_note(judge, "Take a dump at the end of each test, or record for longer.");
    } else {
        if (short_lives)
            buf_printf(&judge->text, "; Java dumps cover %.0f%% of the app's running time",
                       floor(100 * share));
        judge_conclude_growth(judge, tally->findings, budget, outcome);
    }
    if (short_lives)
        judge->result->covered = share;
}

static void note_levelled(struct judge *judge, const struct findings *findings)
{
    const suspect_vec *levelled = &findings->levelled;
    for (size_t i = 0; i < MIN_OF(levelled->count, MOST_CAUSES); i++) {
        buf_add_text(&judge->text, "Grew and levelled off: ");
        suspect_add_title(&judge->text, &levelled->at[i]);
        judge_add_note(judge, ", %s in the %s heap.",
                       size_change_label(levelled->at[i].growth).text,
                       heap_name_in_prose(levelled->at[i].heap->name));
    }
    if (levelled->count > MOST_CAUSES)
        judge_add_note(judge, "'heaplapse leaks' lists %zu more that levelled off.",
                       levelled->count - MOST_CAUSES);
}

static void add_notes(struct judge *judge, const struct findings *findings)
{
    size_t unjudged = 0;
    for (size_t i = 0; i < findings->searches.count; i++) {
        if (findings->searches.at[i].state == SEARCH_DONE || ++unjudged > MOST_UNJUDGED)
            continue;
        buf_add_text(&judge->text, "The ");
        search_add_text(&judge->text, findings, &findings->searches.at[i]);
        judge_add_note(judge, ".");
    }
    if (unjudged > MOST_UNJUDGED)
        judge_add_note(judge, "Nor was growth judged in %zu more.", unjudged - MOST_UNJUDGED);
    for (size_t i = 0; i < findings->unexplained.count; i++) {
        buf_add_text(&judge->text, "Anonymous RSS and swap grow beyond the heaps, at ");
        suspect_add_rate(&judge->text, findings, &findings->unexplained.at[i]);
        judge_add_note(judge, "; --max-growth anon+swap=... would limit that.");
    }
    judge_note_unused_patterns(judge, findings);
    note_levelled(judge, findings);
}

static void judge_leaks(struct judge *judge, const struct budget *budget)
{
    const struct scope *scope = &judge->query->leaks.scope;
    struct leak_tally tally = {judge, judge_search(judge, scope->per, scope->heaps.heap),
                               .fails_known = budget->kind == &budget_no_leaks};
    const struct findings *findings = tally.findings;
    /* For --no-leaks the baseline only adds labels, and must not keep a leak from failing. */
    if (findings && !search_baseline(&tally) && tally.fails_known &&
        judge->err->kind == ERROR_NO_DATA) {
        error_clear(judge->err);
        tally.has_baseline = false;
    }
    if (findings && !error_is_set(judge->err)) {
        for (size_t i = 0; i < judge->dead.all.count; i++)
            tally_dead(&tally, &judge->dead.all.at[i]);
        for (size_t i = 0; i < findings->suspects.count; i++)
            tally_suspect(&tally, &findings->suspects.at[i]);
        for (size_t i = 0; i < judge->parts.all.count; i++)
            tally_part(&tally, &judge->parts.all.at[i]);
        bool is_clean = !tally.dead && !tally.suspects;
        if (is_clean && findings->searches.count == 0) {
            judge_conclude(judge, OUTCOME_INCONCLUSIVE, "no such heap was recorded");
        } else if (is_clean && !has_judged_growth(findings) && !count_short_lives(judge)) {
            judge_conclude(judge, OUTCOME_INCONCLUSIVE,
                           "it takes %d whole dumps of a heap to judge it", TREND_MIN_POINTS);
            judge_add_note(judge, "Record for longer, or with a shorter --dump-interval.");
        } else {
            conclude(&tally, budget);
        }
        add_notes(judge, findings);
    }
    findings_destroy(&tally.base);
    catalog_destroy(&tally.base_catalog);
}

static struct measured measures_leaks(const struct judge *judge, const struct budget *budget)
{
    (void)budget;
    return (struct measured){.heaps = true,
                             .heap = judge->query->leaks.scope.heaps.heap,
                             .spares_short_lives = judge->dead.searched_dumps &&
                                                   judge->share_for_dead >= LEAST_SHARE};
}

const struct budget_kind budget_no_leaks = {
    "no-leaks", "", FORM_NONE, .is_about_growth = true, measures_leaks, judge_leaks};
const struct budget_kind budget_no_new_leaks = {
    "no-new-leaks", "", FORM_NONE, .is_about_growth = true, measures_leaks, judge_leaks};

void judge_prepare_leaks(struct judge *judge)
{
    bool is_asked = false;
    for (size_t i = 0; i < judge->query->budgets.count; i++)
        is_asked |= judge->query->budgets.at[i].kind->judge == judge_leaks;
    judge->share_for_dead = coverage_share_for_dead(&judge->growth_coverage);
    const struct scope *scope = &judge->query->leaks.scope;
    if (is_asked &&
        dead_findings_search(&judge->dead, judge->db, judge->catalog, scope, judge->err))
        growing_parts_search(&judge->parts, judge->db, judge->catalog, scope, judge->err);
}
