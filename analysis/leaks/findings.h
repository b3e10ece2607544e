/* What keeps growing in a recording, by cause, and what only grew.
 *
 *     struct findings findings;
 *     bool ok = findings_search(&findings, db, &catalog, &(struct leak_query){0}, err);
 *     ...
 *     findings_destroy(&findings);
 */
#pragma once

#include "analysis/frame.h"
#include "analysis/leaks/window.h"
#include "base/units.h"

/* A function of a stack, or a class on the path from a root. */
struct step {
    uint32_t frame;    /* in the findings' frame table; flame graphs have one of the same name */
    uint32_t site;     /* in the same table, or NONE */
    const char *field; /* Java: the previous step's field that leads here, or empty */
};

typedef VEC(struct step) step_vec;

struct suspect {
    const struct heap *heap;
    const char
        *name; /* a function or a class; or the holder, if no class of the app's accumulates */
    const char *holder;    /* Java: the field whose collection grows. Otherwise empty */
    text_vec also_held_by; /* Java: other fields that grow with the same objects */
    const char *root;      /* Java: the kind of root where the path starts. Otherwise empty */
    step_vec
        path; /* outermost first, and without the profiler's frames; empty if it has no one place */
    size_t named;         /* the step whose flame graph node shows the growth */
    uint32_t stack_count; /* native: how many stacks grow; the path is that of the largest */

    int64_t growth;              /* bytes; for Java, with what the objects hold */
    double bytes_per_second;     /* while it grew */
    double bytes_per_repetition; /* if the scope has `per` */
    int64_t instance_growth;     /* Java */
    u32_vec dumps;               /* the numbers of the dumps that were judged */
    i64_vec sizes;               /* at each of those */
    size_t from, to;             /* the two of those between which it grew */
};

typedef VEC(struct suspect) suspect_vec;

enum search_state {
    SEARCH_DONE,
    SEARCH_TOO_FEW_DUMPS, /* fewer than TREND_MIN_POINTS */
    SEARCH_NO_FREES,      /* the heap records allocations or peaks alone */
};

struct heap_search {
    struct window window;
    enum search_state state;
    int64_t floor; /* the least growth that counts */
};

struct findings {
    VEC(struct heap_search) searches; /* one for each heap with dumps that the query fits */
    /* Each of these is largest first. */
    suspect_vec suspects;
    suspect_vec levelled;    /* large things that grew and stopped */
    suspect_vec unexplained; /* growth of anonymous RSS and swap beyond the heaps'; no path */
    const char *per;
    struct frame_table frames; /* also owns the texts */
};

struct leak_query {
    struct scope scope;
    struct amount floor; /* in place of each heap's own */
};

static inline bool heap_records_frees(const struct heap *heap)
{
    return heap->kind == HEAP_NATIVE || heap->kind == HEAP_JAVA;
}

/* Whether they are one heap of one process, perhaps in different lifetimes or recordings. */
static inline bool heap_is_like(const struct heap *a, const struct heap *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->process, b->process) == 0;
}

/* The heap's own, or heapprofd's default if the trace does not tell. Zero for Java. */
int64_t heap_sampling_interval(const struct heap *heap);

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
