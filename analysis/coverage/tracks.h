/* Each lifetime of a profiled process has a track for each heap, one for its counters, and one for
 * its breakdown. A track divides the time in which the process ran into stretches that were
 * observed or not. Time in which the device slept, or between two joined recordings, was not asked
 * for. */
#pragma once

#include "analysis/coverage/run.h"
#include "analysis/leaks/window.h"

enum stretch_kind {
    STRETCH_OBSERVED,    /* it ends with a dump or a reading that came in time */
    STRETCH_BEFORE_STOP, /* from the last of those to an orderly end, which came soon enough */
    /* The rest were not observed. */
    STRETCH_SILENT, /* nothing came when it was due */
    STRETCH_FROZEN, /* the same, while the process was cached */
    STRETCH_LINK_DOWN,
    STRETCH_RESTARTED, /* heapprofd started again from nothing */
    STRETCH_DIED,      /* up to a crash, a kill, or an exit that nobody can explain */
    STRETCH_CUT_SHORT, /* up to where the recording should have ended, if that is known */
};

struct stretch {
    enum stretch_kind kind;
    int64_t from_ts, to_ts;
    int64_t length; /* less the time that was not asked for */
};

struct coverage_track {
    const struct lifetime *lifetime;
    const char *heap;  /* its name, also if no dump of it came; NULL for the counters */
    bool is_breakdown; /* with no heap: it is of the readings of meminfo, not the counters */
    int64_t interval;  /* at which it is due; 0 if it is not repeated */
    VEC(struct stretch) stretches; /* in order, and within the scope */
    bool is_excused;               /* it has holes, and coverage.h holds none against it */
};

typedef VEC(struct coverage_track) track_vec;

/* Adds the run's tracks, which point into it. */
bool tracks_load(track_vec *tracks, sqlite3 *db, const struct overview *overview,
                 const struct run *run, const struct scope *scope, struct error *err);
void tracks_destroy(track_vec *tracks);

/* Whether a window of the track's heap spans no more time than may pass unobserved before a stop.
 */
bool track_finds_brief(const struct coverage_track *track, const struct window *window);
