/* What an ingest can be asked. */
#pragma once

#include "base/wait.h"
#include "ingest/names/names.h"

/* What is kept of Java objects. Summaries are always complete. */
enum ingest_objects {
    INGEST_OBJECTS_ALL,    /* every dump's packed graph, and its plain rows */
    INGEST_OBJECTS_LAST,   /* every packed graph, and rows for each process's last dump */
    INGEST_OBJECTS_NONE,   /* neither */
    INGEST_OBJECTS_PACKED, /* every packed graph, and no rows */
};

/* What a file holds: a Perfetto trace, or another tool's profile. */
enum input_format {
    INPUT_FORMAT_AUTO, /* told by content */
    INPUT_FORMAT_PERFETTO,
    INPUT_FORMAT_FOLDED,
    INPUT_FORMAT_PPROF,
    INPUT_FORMAT_PERF,
    INPUT_FORMAT_CPUPROFILE,
    INPUT_FORMAT_TRACE_EVENTS,
    INPUT_FORMAT_NFLXPROFILE,
    INPUT_FORMAT_LUAU,
    INPUT_FORMAT_SPEEDSCOPE,
    INPUT_FORMAT_FOLDED_DIFF,
    INPUT_FORMAT_HPROF,
};

/* As people write them. Ends with NULL. */
extern const char *const input_format_names[];

struct ingest_options {
    const char *trace;    /* a path, or "-" */
    const char *database; /* appears whole or not at all */
    enum ingest_objects objects;
    struct names_options names;
    enum input_format format;
    text_vec more_dumps; /* HPROF files that form one recording with `trace`, which is one too */
    uint64_t offset;     /* where to begin in the trace, which must be at a packet */

    /* Optional. Called often, on the caller's thread. `total` is 0 when unknown. */
    void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
    const struct cancel *cancel;
};
