/* Processes of a --package that the config could not name, since they did not run
 * when it was sent. heapprofd takes no patterns for those, and a running config cannot change, so
 * they get a recording of their own, which also covers their later runs. */
#pragma once

#include "record/core/recorder.h"

/* traced allows five recordings in all, and Java dumps need one. */
enum { LATE_RECORDINGS = 3 };

struct late_recording {
    text_vec names; /* borrowed from the tracked processes; empty while it is unused */
    struct tracecfg config;
    struct drain drain;
};

/* A zeroed one has none. */
struct late_processes {
    struct late_recording recordings[LATE_RECORDINGS];
    struct intern names;
};

/* Starts to profile those that have appeared. */
void late_cover(struct late_processes *all, struct recorder *recorder);
/* Asks those recordings to stop; then waits for that, and reports what they lost. */
void late_stop(struct late_processes *all);
void late_join(struct late_processes *all, struct recorder *recorder);
/* In place of all that, where there is no live link. */
void late_report_uncovered(struct recorder *recorder);
