/* How much of the run that was asked for was observed. It goes by the database alone, so that a
 * later `check` reaches the verdict that `record` did.
 *
 * A trace from another recorder does not say what was asked for. Its intervals are then those of
 * its config or its dumps, and a process is taken to have ended with the last sign of it. */
#pragma once

#include "analysis/coverage/tracks.h"

/* A reason why the run was not observed whole. */
struct shortfall {
    const struct coverage_track *track; /* NULL if it bears on everything that is measured */
    const char *cause;                  /* lower case, no full stop */
    const char *remedy;                 /* whole sentences, or empty */
    bool is_excused;                    /* it is only a note */
};

struct coverage {
    struct run run;
    track_vec tracks;
    VEC(struct shortfall) shortfalls; /* the run's end, then exits, then tracks */
    struct intern texts;
};

/* What a budget rests on. */
struct measured {
    bool heaps, counters;
    const char *heap;        /* one of the heaps alone, or NULL */
    bool spares_short_lives; /* what is missing of those is no shortfall */
    bool breakdown;
};

#define MEASURED_ALL ((struct measured){true, true})

/* It takes the scope's process, range, dump and warm-up. The overview must outlive it. */
bool coverage_load(struct coverage *coverage, sqlite3 *db, const struct overview *overview,
                   const struct scope *scope, struct error *err);
/* Call it after a failed load too. */
void coverage_destroy(struct coverage *coverage);

/* Whether it is a reason to doubt a figure of this kind. */
bool shortfall_spoils(const struct shortfall *shortfall, struct measured measured);
/* The first such reason, or NULL if all that is measured was observed. */
const struct shortfall *coverage_shortfall(const struct coverage *coverage,
                                           struct measured measured);
/* The share of the running time that is covered, from 0 to 1, leaving out expendable processes. */
double coverage_share(const struct coverage *coverage, struct measured measured);

/* The same for dead objects, which stay once they are there: a lifetime is covered up to its last
 * Java dump. A first dump comes before any onDestroy(), so only after a second does the time up to
 * an orderly end count too. */
double coverage_share_for_dead(const struct coverage *coverage);
/* How many lifetimes that matter have too few Java dumps for their growth to be judged. */
size_t coverage_count_short_lives(const struct coverage *coverage);

/* NULL if the scope leaves out its process. */
const struct coverage_track *coverage_track_of(const struct coverage *coverage,
                                               const struct heap *heap);
