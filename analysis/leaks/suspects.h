/* What a search for leaks yields. findings.h runs one. */
#pragma once

#include "analysis/breakdown/growth.h"
#include "analysis/dead/dead.h"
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
    u32_vec stacks; /* native: all that were judged together, as nodes of the heap's history */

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
    int64_t floor;        /* the least growth that counts */
    u32_vec named_frames; /* those of its suspects */
};

struct findings {
    struct dead_findings dead;
    VEC(struct heap_search) searches; /* one for each stretch of each heap that the query fits */
    /* Each of these is largest first. */
    suspect_vec suspects;
    suspect_vec levelled;       /* large things that grew and stopped */
    suspect_vec unexplained;    /* growth of anonymous RSS and swap beyond the heaps'; no path */
    struct growing_parts parts; /* of the whole process, by meminfo */
    const char *per;
    struct frame_table frames; /* also owns the texts */
};
