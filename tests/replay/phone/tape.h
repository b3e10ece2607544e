/* The recorded trace, taken apart so that it can be played at any pace, for any pid, and with any
 * dumps left out. It keeps one process and one native heap: the first that the trace names. */
#pragma once

#include "support.h"

struct totals {
    int64_t allocated, freed, allocations, frees;
};

struct tape_change {
    uint32_t stack;
    struct totals by;
};

struct tape_stack {
    int64_t id;
    size_t last_dump; /* the last that changes it */
};

/* One native dump, Java dump or reading of counters. */
struct tape_moment {
    int64_t time; /* since the tape's start */
    /* Repeated field 1: InternedData; HeapGraph with no pid; ProcessStats.Process with no pid. */
    struct buf parts;
    VEC(struct tape_change) changes; /* native only: since the dump before */
};

typedef VEC(struct tape_moment) tape_track;

struct tape {
    char *app; /* or NULL */
    int64_t length;
    VEC(struct tape_stack) stacks;
    tape_track native, java, counters;
};

extern struct tape tape;

bool tape_load(const char *path, struct error *err);
void tape_destroy(void);

/* The moment nearest to `age` in a track that is not empty. When the tape loops, the count goes
 * on past the track's end. */
size_t tape_seek(const tape_track *track, int64_t age);
const struct tape_moment *tape_at(const tape_track *track, int64_t age);
