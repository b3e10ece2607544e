/* Choosing a heap and a metric. span.c chooses the dumps. */
#include "analysis/selection.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_LISTED = 8 };

static const char *const metric_names[] = {[METRIC_LIVE] = "live",
                                           [METRIC_ALLOCATED] = "allocated",
                                           [METRIC_RETAINED] = "retained",
                                           [METRIC_SAMPLES] = "samples"};

const char *metric_name(enum metric metric)
{
    return metric_names[metric];
}

/* Any other name is that of a sample type. */
static enum metric metric_of(const char *name)
{
    enum metric metric = METRIC_LIVE;
    while (metric < METRIC_SAMPLES && strcmp(name, metric_names[metric]) != 0)
        metric++;
    return metric;
}

bool heap_has_metric(const struct heap *heap, enum metric metric)
{
    switch (heap->kind) {
    case HEAP_NATIVE:
        return metric == METRIC_LIVE || metric == METRIC_ALLOCATED;
    case HEAP_ALLOCATIONS:
        return metric == METRIC_ALLOCATED;
    case HEAP_PEAK:
        return metric == METRIC_LIVE;
    default:
        return metric == METRIC_LIVE || metric == METRIC_RETAINED;
    }
}

static bool is_named(const char *wanted, const char *name)
{
    return !wanted || strcmp(wanted, name) == 0;
}

static bool process_matches(const struct heap *heap, const char *process)
{
    char pid[24];
    snprintf(pid, sizeof pid, "%" PRId64, heap->pid);
    return is_named(process, heap->process) || is_named(process, pid);
}

bool heap_matches(const struct heap *heap, const struct heap_query *query)
{
    return process_matches(heap, query->process) && is_named(query->heap, heap->name);
}

static bool fits(const struct heap *heap, const struct heap_query *query)
{
    if (query->metric && !heap_has_metric(heap, metric_of(query->metric)))
        return false;
    /* A Java heap's graph knows nothing of allocations, so `--metric allocated` means the other. */
    bool means_art = query->heap && query->metric && is_named(query->heap, "java") &&
                     is_named(heap->name, HEAP_NAME_ART);
    return heap_matches(heap, query) || (means_art && process_matches(heap, query->process));
}

static void choose_dumped(const struct catalog *catalog, const struct heap_query *query,
                          struct heap_choice *choice)
{
    size_t fitting = 0, most = 0, dumps = 0;
    const struct heap *first_of_process = NULL;
    for (size_t i = 0; i < catalog->heaps.count; i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        if (!fits(heap, query))
            continue;
        fitting++;
        if (!first_of_process || first_of_process->upid != heap->upid) {
            first_of_process = heap;
            dumps = 0;
        }
        dumps += heap->dumps.count;
        if (dumps > most) {
            most = dumps;
            choice->heap = first_of_process;
        }
    }
    choice->had_others = fitting > 1;
}

/* "samples" also stands for the default type of a profile that has none of that name. */
static void choose_samples(const struct catalog *catalog, const char *type,
                           struct heap_choice *choice)
{
    size_t count = catalog->sample_types.count;
    for (size_t i = 0; i < count; i++) {
        const struct sample_type *each = &catalog->sample_types.at[i];
        if ((i == 0 && is_named(type, "samples")) || (type && is_named(type, each->name)))
            choice->samples = each;
    }
    choice->metric = METRIC_SAMPLES;
    choice->had_others =
        count > 1 && choice->samples && !(type && is_named(type, choice->samples->name));
}

static void add_listing(struct buf *out, const struct catalog *catalog)
{
    size_t count = catalog->heaps.count + catalog->sample_types.count;
    for (size_t i = 0; i < MIN_OF(catalog->heaps.count, MOST_LISTED); i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        buf_add_text(out, i ? "; " : "");
        buf_printf(out, "--process %" PRId64 " --heap %s (%s", heap->pid, heap->name,
                   heap->process);
        const char *separator = *heap->process ? ": " : "";
        for (enum metric metric = METRIC_LIVE; metric < METRIC_SAMPLES; metric++) {
            if (heap_has_metric(heap, metric)) {
                buf_printf(out, "%s%s", separator, metric_names[metric]);
                separator = ", ";
            }
        }
        buf_add_char(out, ')');
    }
    for (size_t i = catalog->heaps.count; i < MIN_OF(count, MOST_LISTED); i++)
        buf_printf(out, "%s--metric %s", i ? "; " : "",
                   /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `count` has them */
                   catalog->sample_types.at[i - catalog->heaps.count].name);
    if (count > MOST_LISTED)
        buf_add_text(out, "; and more, which 'heaplapse info' lists");
}

static bool any_fits(const struct catalog *catalog, const char *process, const char *heap)
{
    struct heap_choice choice = {0};
    choose_dumped(catalog, &(struct heap_query){process, heap, NULL}, &choice);
    return choice.heap != NULL;
}

static bool explain(const struct catalog *catalog, const struct heap_query *query,
                    struct error *err)
{
    if (catalog->heaps.count == 0 && catalog->sample_types.count == 0) {
        error_set(err, ERROR_NO_DATA, "the input has no heap dumps and no samples");
        return error_advise(err, "'heaplapse info' shows what it holds, and 'heaplapse doctor APP' "
                                 "why an app may not be profiled.");
    }
    const char *heap = query->heap, *metric = query->metric;
    if (metric && metric_of(metric) == METRIC_SAMPLES && !is_named(metric, "samples"))
        error_set(err, ERROR_USAGE, "there is no metric '%s'", metric);
    else if (query->process && !any_fits(catalog, query->process, NULL))
        error_set(err, ERROR_USAGE, "no process '%s' has a heap dump", query->process);
    else if (heap && !any_fits(catalog, query->process, heap))
        error_set(err,
                  is_named(heap, "native") || is_named(heap, "java") ? ERROR_NO_DATA : ERROR_USAGE,
                  "no %s heap was recorded", heap);
    else if (heap)
        error_set(err, ERROR_USAGE, "the %s heap has no metric '%s'", heap, metric);
    else
        error_set(err, ERROR_NO_DATA, "nothing was recorded that has the metric '%s'", metric);

    struct buf listing = {0};
    add_listing(&listing, catalog);
    error_advise(err, "Choose from: %s.", buf_text(&listing));
    buf_destroy(&listing);
    return false;
}

bool heap_choose(const struct catalog *catalog, const struct heap_query *query,
                 struct heap_choice *choice, struct error *err)
{
    *choice = (struct heap_choice){0};
    bool has_dumps = any_fits(catalog, NULL, NULL);
    if (query->metric ? metric_of(query->metric) == METRIC_SAMPLES : !has_dumps && !query->heap) {
        choose_dumped(catalog, &(struct heap_query){query->process, query->heap, NULL}, choice);
        choose_samples(catalog, query->metric, choice);
        return choice->samples || explain(catalog, query, err);
    }
    choose_dumped(catalog, query, choice);
    if (!choice->heap)
        return explain(catalog, query, err);

    if (query->metric)
        choice->metric = metric_of(query->metric);
    while (!heap_has_metric(choice->heap, choice->metric))
        choice->metric++;
    return true;
}
