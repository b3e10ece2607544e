/* One process under heapprofd: its totals as the tape plays, and the packets of a dump. */
#pragma once

#include "phone/tape.h"
#include "traced/stacks.h"

#define MALLOC_HEAP "libc.malloc"
#define ART_HEAP "com.android.art"

/* Why a dump is a process's last. Those from DISCONNECTED on are flags of ProcessHeapSamples. */
enum ending {
    ENDING_NONE,
    ENDING_TIMEOUT,
    ENDING_STACK_BOUNDS,
    ENDING_DISCONNECTED = 6,
    ENDING_OVERRAN = 7,
    ENDING_CORRUPTED = 8,
    ENDING_GUARDRAIL = 10,
};

struct profile_stack {
    struct totals totals;
    int64_t bytes_at_peak, count_at_peak;
    bool retired; /* listed with nothing live, and never to change again */
};

struct profile {
    int pid;
    bool from_startup, at_max;
    enum ending ending;
    int64_t attached; /* awake time */
    int64_t live, peak, sample_count, dump_count;
    size_t played; /* dumps of the tape */
    struct profile_stack *stacks;
};

/* heapprofd's one sequence, which all its processes and heaps share. */
struct profile_sequence {
    struct stacks stacks;
    int64_t index;
};

struct profile_heap {
    enum heap_kind kind;
    const char *name;
    int64_t interval;
};

/* Plays the tape up to now. */
void profile_play(struct profile *profile);
/* Writes a dump of each heap, and commits nothing. */
void profile_write(struct profile *profile, const struct profile_heap *heaps, size_t heap_count,
                   struct profile_sequence *sequence);
void profile_write_rejection(int pid, struct profile_sequence *sequence);
void profile_sequence_begin(struct profile_sequence *sequence);
