/* The dead objects of a recording, what keeps growing in it, by cause, and what only grew.
 *
 *     struct findings findings;
 *     bool ok = findings_search(&findings, db, &catalog, &(struct leak_query){0}, err);
 *     ...
 *     findings_destroy(&findings);
 */
#pragma once

#include "analysis/leaks/suspects.h"

struct leak_query {
    struct scope scope;
    struct amount floor; /* in place of each heap's own */
    bool heaps_alone;    /* leaves out the dead objects and the parts of the process */
};

/* Whether they are one heap of one process, perhaps in different lifetimes or recordings. */
static inline bool heap_is_like(const struct heap *a, const struct heap *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->process, b->process) == 0;
}

/* The catalog must outlive the findings. Having no heap to search is no error. */
bool findings_search(struct findings *findings, sqlite3 *db, const struct catalog *catalog,
                     const struct leak_query *query, struct error *err);
/* Call it after a failed search too. */
void findings_destroy(struct findings *findings);

/* Whether this heap was searched, in this lifetime of its process or in another. */
bool findings_cover(const struct findings *findings, const struct heap *heap);
/* Whether a heap was searched, and none had too few dumps. A short life of a process that also had
 * a long one does not spoil the answer. */
bool findings_are_conclusive(const struct findings *findings);
bool findings_cover_java(const struct findings *findings);

/* Of its heap, its name and its holder. */
struct signature suspect_signature(const struct suspect *suspect);

/* Appends a step as one text: "Cache::insert (cache.cc:12)", or "a.Bus.listeners -> a.List". */
void step_add_text(struct buf *out, const struct frame_table *frames, const struct step *step);
/* Appends the step `last` on one line, after the nearest few callers or fields that tell much. */
void path_add_chain(struct buf *out, const struct frame_table *frames, const step_vec *path,
                    size_t last, bool is_stack);
/* Appends "320 KiB/s", "2.00 KiB/min" or "48.0 KiB per 'scroll'". */
void suspect_add_rate(struct buf *out, const struct findings *findings,
                      const struct suspect *suspect);
/* Appends which heap it is, and what was judged or why nothing was. */
void search_add_text(struct buf *out, const struct findings *findings,
                     const struct heap_search *search);
/* Appends its name, and " held by" its holder if it has one. */
void suspect_add_title(struct buf *out, const struct suspect *suspect);
