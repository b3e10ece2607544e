/* What a database holds that can be drawn: its heaps and their dumps, its samples, and the marks.
 */
#pragma once

#include "base/buf.h"
#include "base/intern.h"
#include "base/sql.h"

enum heap_kind {
    HEAP_NATIVE,      /* stacks, with allocations and frees */
    HEAP_ALLOCATIONS, /* stacks, with no frees: Java allocations */
    HEAP_PEAK,        /* stacks, as they were when the heap was largest (dump_at_max) */
    HEAP_JAVA,        /* object graphs */
};

/* heapprofd's name for Java allocations. */
#define HEAP_NAME_ART "com.android.art"

struct dump {
    int64_t id; /* in heap_dump */
    int64_t ts;
    int64_t size;        /* bytes: live, or reachable, or else allocated so far. 0 unless whole */
    int64_t allocated;   /* bytes: so far; for Java, all objects with the garbage */
    bool whole;          /* if not, its stacks weigh too little by an unknown amount */
    int64_t native_size; /* bytes outside the Java heap that are registered to reachable objects */
};

/* For sizes from a database. No heap is near the limit, and sums below it do not overflow. */
static inline int64_t size_within_reason(int64_t size)
{
    return MAX_OF(0, MIN_OF(size, INT64_C(1) << 38));
}

/* The size that is drawn and judged. The pixels of bitmaps are in `native_size`. */
static inline int64_t dump_full_size(const struct dump *dump)
{
    return size_within_reason(dump->size) + dump->native_size;
}

/* One heap of one lifetime of a process. */
struct heap {
    enum heap_kind kind;
    const char *name; /* "native", "java", or a heap's own name */
    uint32_t upid;
    int64_t pid;
    const char *process;       /* empty if it was never named */
    int64_t sampling_interval; /* in bytes; 0 if unknown or not sampled */
    bool from_startup;         /* of stacks: profiled since the process began */
    VEC(struct dump) dumps;    /* in order; dump number N is at[N - 1] */
};

static inline bool heap_records_frees(const struct heap *heap)
{
    return heap->kind == HEAP_NATIVE || heap->kind == HEAP_JAVA;
}

/* The heap's own, or heapprofd's default if the trace does not tell. Zero for Java. */
int64_t heap_sampling_interval(const struct heap *heap);

/* Weighted stacks from all processes, with no dumps: CPU samples, or another tool's profile. */
struct sample_type {
    int64_t id; /* in sample_metric */
    const char *name;
    const char *unit; /* as pprof has it: "count", "bytes", "nanoseconds" */
    bool has_times;
    /* It compares two profiles: the first one's weights are negative. */
    bool is_difference;
    int sign; /* of one part of a difference: 1 for the stacks that grew, -1 for those that shrank
               */
};

struct mark {
    const char *name;
    int64_t ts;
};

struct catalog {
    VEC(struct heap) heaps;               /* by process, native first and Java next */
    VEC(struct sample_type) sample_types; /* the default first */
    VEC(struct mark) marks;               /* by time */
    int64_t start_ts, end_ts;
    struct intern texts;
};

bool catalog_load(struct catalog *catalog, sqlite3 *db, struct error *err);
/* Call it after a failed load too. */
void catalog_destroy(struct catalog *catalog);

/* For a view that cannot draw a difference: puts its two parts in its place. */
bool catalog_split_differences(struct catalog *catalog, struct error *err);

/* The first heap of a process. Sets `end` past its last. */
const struct heap *catalog_process_heaps(const struct catalog *catalog, uint32_t upid,
                                         const struct heap **end);

/* A heap's name as a sentence has it: "Java" for "java". */
const char *heap_name_in_prose(const char *name);

/* Appends "com.example.app (pid 4242)", as far as those are known. An HPROF file has no pid. */
void process_add_title(struct buf *out, const char *name, int64_t pid);
/* Appends "native heap of com.example.app (pid 4242)". */
void heap_add_title(struct buf *out, const struct heap *heap);
/* Appends "profile (cpu)". */
void sample_type_add_title(struct buf *out, const struct sample_type *type);

/* Fails with ERROR_INPUT, for a row of this table that refers to one that is not there. */
bool database_damaged(const char *table, struct error *err);
