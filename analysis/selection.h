/* From what users type (--process, --heap, --metric, --dump, --range) to what it means in one
 * catalog. A text that is NULL means the default. Asking for what cannot exist is ERROR_USAGE;
 * finding no heap data at all is ERROR_NO_DATA. Either error lists what there is. */
#pragma once

#include "analysis/catalog.h"

enum metric {
    METRIC_LIVE,      /* not yet freed; for Java, by shortest path from a root */
    METRIC_ALLOCATED, /* freed or not */
    METRIC_RETAINED,  /* Java, by dominator */
    METRIC_SAMPLES,   /* the weight of samples, of one type */
};

/* "live", "allocated", "retained" or "samples". */
const char *metric_name(enum metric metric);
bool heap_has_metric(const struct heap *heap, enum metric metric);

struct heap_query {
    const char *process; /* a name or a pid */
    const char *heap;    /* "native", "java" or a heap's own name */
    const char *metric;  /* a metric's name, or a sample type's */
};

/* For commands that judge every heap that fits. It ignores `metric`. */
bool heap_matches(const struct heap *heap, const struct heap_query *query);

struct heap_choice {
    const struct heap *heap;           /* for samples, the one whose dumps tell the time, or NULL */
    const struct sample_type *samples; /* NULL if the heap itself is chosen */
    enum metric metric;
    bool had_others; /* the query fits other heaps too, so say which was picked */
};

/* Of the heaps that fit, takes the process with the most dumps, and its native heap if it has
 * one. */
bool heap_choose(const struct catalog *catalog, const struct heap_query *query,
                 struct heap_choice *choice, struct error *err);

/* A part of a heap's history. Dumps count from 1, and 0 stands for the start, before any. */
struct span {
    uint32_t from, to;      /* what changed after dump `from`, up to and including dump `to` */
    bool is_range;          /* if not, it is the heap at dump `to`, and `from` is 0 */
    int64_t from_ts, to_ts; /* their times; samples are those with from_ts <= ts < to_ts */
};

/* `dump` is N, "first", "last" (the default), "peak", a mark or a time. The three words pass over
 * partial dumps while there is a whole one. A mark or a time means the next whole dump. */
bool span_of_dump(const struct catalog *catalog, const struct heap *heap, const char *dump,
                  struct span *span, struct error *err);
/* `range` is "A..B", where each is as above or left out. Times count from the start of the
 * recording, and widen to the dumps around them. */
bool span_of_range(const struct catalog *catalog, const struct heap *heap, const char *range,
                   struct span *span, struct error *err);
/* The times that a `dump`, or else a `range`, asks about, before they are fitted to dumps. "last"
 * asks about the end, and "peak" about all. False if a word means nothing for this heap, which may
 * be NULL. */
bool span_times(const struct catalog *catalog, const struct heap *heap, const char *dump,
                const char *range, int64_t *from_ts, int64_t *to_ts);
/* For samples, of which it takes all unless there is a `range`, or a `dump` to take those since
 * the dump before. Times and marks are exact. */
bool span_of_samples(const struct catalog *catalog, const struct heap_choice *choice,
                     const char *dump, const char *range, struct span *span, struct error *err);
/* The heap at a dump that exists. */
struct span span_at(const struct heap *heap, uint32_t number);
/* Whether the dumps at its ends are whole. */
bool span_is_whole(const struct heap *heap, struct span span);

/* The heap is NULL for samples. Appends "dump 3 of 21, at 4.5 s" or "dumps 3 to 9, 4.5 s to 12 s".
 */
void span_add_title(struct buf *out, const struct catalog *catalog, const struct heap *heap,
                    struct span span);
