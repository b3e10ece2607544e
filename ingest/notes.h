/* What is known about the recording itself: marks, gaps, exits and facts. */
#pragma once

#include "ingest/store/rows.h"
#include "ingest/system/clocks.h"

struct fact {
    const char *name, *text; /* with no text, it is a number */
    int64_t number;
};

struct notes {
    struct rows marks, gaps;
    VEC(struct fact) facts;
    struct time_range span; /* of the recording, which is wider than that of its data */
};

void notes_start(struct import *import);
void notes_read(struct import *import, const struct packet *packet);
void notes_read_trigger(struct import *import, const struct packet *packet);
/* The first value of a name stays, unless the recorder's notes give another. */
void notes_add_fact(struct import *import, struct fact fact);
void notes_add_gap(struct import *import, int64_t start, int64_t end, const char *reason);
void notes_finish(struct import *import);
