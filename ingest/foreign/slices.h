/* Stretches of time that nest into stacks, thread by thread. */
#pragma once

#include "ingest/foreign/profile.h"

/* Times are nanoseconds. A slice is given whole, or as its beginning and its end. */
struct slice_event {
    enum { SLICE_WHOLE, SLICE_BEGIN, SLICE_END } kind;
    uint32_t thread, frame;
    int64_t start, end; /* `end` is for a whole one */
    size_t position;    /* in the file, which breaks ties */
};

typedef VEC(struct slice_event) slice_events;

/* Adds the time of each stack, less that of its children, to the metric "time". The events may be
 * in any order. A slice that never ends lasts to the last event; an end with no beginning is left
 * out; a slice that outlasts its parent is cut to it. */
void slices_add(struct profile *profile, slice_events *events);
