#include "traced/profile.h"

#include "pb.h"
#include "phone/clock.h"
#include "settings.h"
#include "traced/fields.h"

enum {
    DUMP_FROM_STARTUP = 3,
    DUMP_REJECTED = 4,
    DUMP_STATS = 5,
    DUMP_TIME = 9,
    DUMP_INTERVAL = 12,
    DUMP_FIRST_INTERVAL = 13,
    DUMP_CLIENT_ERROR = 14,
};
enum {
    STATS_UNWINDING_ERRORS = 1,
    STATS_SAMPLES = 2,
    STATS_UNWINDING_US = 5,
    STATS_BLOCKED_US = 6
};
enum { PACKET_LIMIT = 400000, STATE_CLEARED = 1 };

static void free_everything(struct profile *profile)
{
    for (size_t i = 0; i < tape.stacks.count; i++) {
        struct totals *totals = &profile->stacks[i].totals;
        totals->freed = totals->allocated;
        totals->frees = totals->allocations;
    }
    profile->live = 0;
}

static void remember_peak(struct profile *profile)
{
    profile->peak = profile->live;
    for (size_t i = 0; i < tape.stacks.count; i++) {
        struct profile_stack *stack = &profile->stacks[i];
        stack->bytes_at_peak = stack->totals.allocated - stack->totals.freed;
        stack->count_at_peak = stack->totals.allocations - stack->totals.frees;
    }
}

void profile_play(struct profile *profile)
{
    size_t last = tape_seek(&tape.native, awake_time() - profile->attached);
    for (; profile->played <= last; profile->played++) {
        const struct tape_moment *dump = &tape.native.at[profile->played % tape.native.count];
        if (dump == tape.native.at)
            free_everything(profile);
        for (size_t i = 0; i < dump->changes.count; i++) {
            struct totals by = dump->changes.at[i].by;
            struct profile_stack *stack = &profile->stacks[dump->changes.at[i].stack];
            stack->totals.allocated += by.allocated;
            stack->totals.freed += by.freed;
            stack->totals.allocations += by.allocations;
            stack->totals.frees += by.frees;
            stack->retired = false;
            profile->live += by.allocated - by.freed;
            profile->sample_count += by.allocations;
        }
        if (profile->at_max && profile->live > profile->peak)
            remember_peak(profile);
    }
}

/* An open ProfilePacket, and the ProcessHeapSamples in it. */
struct part {
    struct buf *out;
    size_t packet, dump;
};

static struct part part_begin(struct profile_sequence *sequence, bool continued)
{
    struct part part = {
        writer_begin(sequence->stacks.writer, settings.android >= 11 ? boot_time() : 0)};
    part.packet = pb_begin(part.out, PACKET_PROFILE);
    pb_add(part.out, PROFILE_INDEX, sequence->index++);
    if (continued)
        pb_add(part.out, PROFILE_CONTINUED, true);
    return part;
}

static void part_end(struct profile_sequence *sequence, struct part part)
{
    if (part.dump)
        pb_end(part.out, part.dump);
    pb_end(part.out, part.packet);
    writer_end(sequence->stacks.writer);
}

static void add_header(struct buf *out, const struct profile *profile, struct profile_heap heap)
{
    pb_add(out, DUMP_PID, profile->pid);
    pb_add(out, DUMP_TIME, awake_time());
    pb_add(out, DUMP_FROM_STARTUP, profile->from_startup);
    if (profile->ending >= ENDING_DISCONNECTED)
        pb_add(out, profile->ending, true);
    else if (profile->ending != ENDING_NONE)
        pb_add(out, DUMP_CLIENT_ERROR, profile->ending);
    if (settings.android >= 12) {
        pb_add_text(out, DUMP_HEAP_NAME, heap.name);
        pb_add(out, DUMP_INTERVAL, heap.interval);
        pb_add(out, DUMP_FIRST_INTERVAL, heap.interval);
    }
    size_t stats = pb_begin(out, DUMP_STATS);
    pb_add(out, STATS_UNWINDING_ERRORS,
           settings.fault == FAULT_UNWIND ? profile->sample_count / 2 : 0);
    pb_add(out, STATS_SAMPLES, profile->sample_count);
    pb_add(out, STATS_UNWINDING_US, profile->sample_count * 40);
    if (settings.android >= 12)
        pb_add(out, STATS_BLOCKED_US, profile->dump_count * settings.blocked / 1000);
    pb_end(out, stats);
}

static void add_sample(struct buf *out, const struct profile *profile, size_t index,
                       enum heap_kind kind)
{
    bool frees = kind != HEAP_ART;
    const struct profile_stack *stack = &profile->stacks[index];
    size_t sample = pb_begin(out, DUMP_SAMPLES);
    pb_add(out, SAMPLE_STACK, stack_id_in(kind, tape.stacks.at[index].id));
    if (profile->at_max) {
        pb_add(out, SAMPLE_MAX, stack->bytes_at_peak);
        pb_add(out, SAMPLE_MAX_COUNT, stack->count_at_peak);
    } else {
        pb_add(out, SAMPLE_ALLOCATED, stack->totals.allocated);
        pb_add(out, SAMPLE_FREED, frees ? stack->totals.freed : 0);
        pb_add(out, SAMPLE_ALLOCATIONS, stack->totals.allocations);
        pb_add(out, SAMPLE_FREES, frees ? stack->totals.frees : 0);
    }
    pb_end(out, sample);
}

static void write_samples(const struct profile *profile, struct profile_heap heap,
                          struct profile_sequence *sequence)
{
    struct part part = {0};
    bool frees = heap.kind != HEAP_ART;
    for (size_t i = 0; i < tape.stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks[i];
        if (profile->at_max ? !stack->bytes_at_peak
                            : !stack->totals.allocated || (stack->retired && frees))
            continue;
        if (part.out && part.out->size > PACKET_LIMIT) {
            part_end(sequence, part);
            part.out = NULL;
        }
        if (!part.out) {
            part = part_begin(sequence, true);
            part.dump = pb_begin(part.out, PROFILE_DUMPS);
            add_header(part.out, profile, heap);
        }
        add_sample(part.out, profile, i, heap.kind);
    }
    if (part.out)
        part_end(sequence, part);
}

void profile_write(struct profile *profile, const struct profile_heap *heaps, size_t heap_count,
                   struct profile_sequence *sequence)
{
    size_t known = MIN_OF(profile->played, tape.native.count);
    profile->dump_count++;
    for (size_t i = 0; i < heap_count; i++) {
        write_samples(profile, heaps[i], sequence);
        if (settings.android >= 11)
            stacks_define(&sequence->stacks, heaps[i].kind, known);
        struct part last = part_begin(sequence, false);
        if (settings.android < 11)
            stacks_add_old_tables(last.out, known);
        part_end(sequence, last);
    }
    for (size_t i = 0; !settings.loop && i < tape.stacks.count; i++) {
        struct profile_stack *stack = &profile->stacks[i];
        stack->retired =
            stack->totals.allocated == stack->totals.freed && tape.stacks.at[i].last_dump < known;
    }
}

void profile_write_rejection(int pid, struct profile_sequence *sequence)
{
    struct part part = {writer_begin(sequence->stacks.writer, boot_time())};
    part.packet = pb_begin(part.out, PACKET_PROFILE);
    part.dump = pb_begin(part.out, PROFILE_DUMPS);
    pb_add(part.out, DUMP_PID, pid);
    pb_add(part.out, DUMP_REJECTED, true);
    part_end(sequence, part);
}

void profile_sequence_begin(struct profile_sequence *sequence)
{
    if (settings.android < 11)
        return;
    struct buf *out = writer_begin(sequence->stacks.writer, 0);
    if (settings.android >= 14)
        pb_add(out, PACKET_FIRST_ON_SEQUENCE, true);
    stacks_add_empty_strings(out);
    pb_add(out, settings.android == 11 ? PACKET_STATE_CLEARED : PACKET_SEQUENCE_FLAGS,
           STATE_CLEARED);
    writer_end(sequence->stacks.writer);
}
