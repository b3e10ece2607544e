/* What a database holds that can be drawn: its heaps, their dumps, and the marks. */
#pragma once

#include "base/buf.h"
#include "base/intern.h"
#include "base/sql.h"

enum heap_kind {
    HEAP_NATIVE,      /* stacks, with allocations and frees */
    HEAP_ALLOCATIONS, /* stacks, with no frees: Java allocations */
    HEAP_PEAK,        /* stacks, as they were when the heap was largest (dump_at_max) */
    HEAP_JAVA,        /* object graphs */
    HEAP_SAMPLES,     /* weighted stacks, and no dumps: CPU samples and other tools' profiles */
};

struct dump {
    int64_t id; /* in heap_dump */
    int64_t ts;
    int64_t size; /* live bytes; for Java, reachable bytes */
    bool whole;   /* if not, its figures are too low by an unknown amount */
};

/* One heap of one lifetime of a process, or one type of that process's samples. */
struct heap {
    enum heap_kind kind;
    const char *name; /* "native", "java", a heap's own name, or the type of the samples */
    uint32_t upid;    /* NONE for samples of no process, or of all */
    int64_t pid;
    const char *process;       /* empty if it was never named */
    int64_t sampling_interval; /* in bytes; 0 if unknown or not sampled */
    VEC(struct dump) dumps;    /* in order; dump number N is at[N - 1] */

    /* For HEAP_SAMPLES. */
    int64_t sample_type_id;
    const char *unit; /* as pprof has it: "count", "bytes", "nanoseconds" */
};

struct mark {
    const char *name;
    int64_t ts;
};

struct catalog {
    VEC(struct heap) heaps; /* by process; within one, native first */
    VEC(struct mark) marks; /* by time */
    int64_t start_ts, end_ts;
    struct intern texts;
};

bool catalog_load(struct catalog *catalog, sqlite3 *db, struct error *err);
/* Call it after a failed load too. */
void catalog_destroy(struct catalog *catalog);

/* Appends "native heap of com.example.app (pid 4242)". */
void heap_add_title(struct buf *out, const struct heap *heap);
