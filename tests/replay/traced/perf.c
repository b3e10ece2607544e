/* linux.perf. The tape has no CPU samples, so the app is said to be wherever it allocates. */
#include "traced/recording.h"

#include "pb.h"
#include "phone/clock.h"
#include "phone/tape.h"
#include "settings.h"
#include "traced/fields.h"
#include "traced/stacks.h"

enum { PERF_TIMEBASE = 15, PERF_STACKS = 16, TIMEBASE_FREQUENCY = 2, TIMEBASE_CLOCK = 11 };
enum { STACKS_SCOPE = 1, SCOPE_PIDS = 1, SCOPE_NAMES = 2 };
enum { PACKET_DEFAULTS = 59, PACKET_PERF_SAMPLE = 66, DEFAULTS_PERF = 12, DEFAULTS_CLOCK = 58 };
enum { PERF_CPU = 1, PERF_PID, PERF_TID, PERF_STACK, PERF_MODE, MODE_USER = 2 };
enum { PERF_MONOTONIC = 2, MONOTONIC = 3, MONOTONIC_RAW = 5, STATE_CLEARED = 1, NEEDS_STATE = 2 };

struct perf {
    int64_t period, next;
    struct stacks stacks;
};

static void start(struct source *source)
{
    struct perf *perf = source->state;
    struct bytes timebase = pb_bytes(source->config, PERF_TIMEBASE);
    int64_t frequency = pb_number(timebase, TIMEBASE_FREQUENCY);
    perf->period = SECOND / (frequency > 0 ? MIN_OF(frequency, 100000) : 10);
    perf->next = tape.native.count ? awake_time() + perf->period : NEVER;
    perf->stacks.writer = &source->writer;

    struct buf *out = writer_begin(&source->writer, 0);
    pb_add(out, PACKET_SEQUENCE_FLAGS, STATE_CLEARED);
    stacks_add_empty_strings(out);
    size_t defaults = pb_begin(out, PACKET_DEFAULTS);
    pb_add(out, DEFAULTS_CLOCK,
           pb_number(timebase, TIMEBASE_CLOCK) == PERF_MONOTONIC ? MONOTONIC : MONOTONIC_RAW);
    size_t of_samples = pb_begin(out, DEFAULTS_PERF);
    wire_add_bytes(out, 1, timebase);
    pb_end(out, of_samples);
    pb_end(out, defaults);
    writer_end(&source->writer);
}

/* Weighted by the number of allocations. NULL if there were none. */
static const struct tape_stack *pick_stack(const struct tape_moment *dump)
{
    const struct tape_stack *picked = NULL;
    uint64_t total = 0;
    for (size_t i = 0; i < dump->changes.count; i++) {
        uint64_t weight = (uint64_t)MAX_OF(dump->changes.at[i].by.allocations, 0);
        if (weight && random_below(total += weight) < weight)
            picked = &tape.stacks.at[dump->changes.at[i].stack];
    }
    return picked;
}

static void sample(struct source *source, struct process *process)
{
    struct perf *perf = source->state;
    process_start_tape(process);
    const struct tape_moment *dump = tape_at(&tape.native, process_tape_age(process));
    const struct tape_stack *stack = pick_stack(dump);
    if (!stack)
        return;
    stacks_define(&perf->stacks, HEAP_MALLOC, (size_t)(dump - tape.native.at) + 1);
    struct buf *out = writer_begin(&source->writer, awake_time());
    pb_add(out, PACKET_SEQUENCE_FLAGS, NEEDS_STATE);
    size_t fields = pb_begin(out, PACKET_PERF_SAMPLE);
    pb_add(out, PERF_CPU, process->pid % 8);
    pb_add(out, PERF_PID, process->pid);
    pb_add(out, PERF_TID, process->pid);
    pb_add(out, PERF_STACK, stack->id);
    pb_add(out, PERF_MODE, MODE_USER);
    pb_end(out, fields);
    writer_end(&source->writer);
    writer_commit(&source->writer);
}

static bool run(struct source *source)
{
    struct perf *perf = source->state;
    if (source->recording->state != RECORDING_STARTED || !is_due(&perf->next, perf->period))
        return false;
    struct bytes scope = pb_bytes(pb_bytes(source->config, PERF_STACKS), STACKS_SCOPE);
    for (size_t i = 0; i < android.processes.count; i++) {
        struct process *process = &android.processes.at[i];
        if ((!scope.size || pb_lists_number(scope, SCOPE_PIDS, process->pid) ||
             source_names(scope, SCOPE_NAMES, process, settings.android >= 13)) &&
            process_is_profileable(process))
            sample(source, process);
    }
    return false;
}

const struct source_type perf_source = {
    .name = "linux.perf",
    .producer = "traced",
    .config_field = 111,
    .since_android = 12,
    .state_size = sizeof(struct perf),
    .start = start,
    .run = run,
};
