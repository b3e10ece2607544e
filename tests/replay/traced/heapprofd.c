/* android.heapprofd: which processes it takes, and when it dumps them. */
#include "traced/recording.h"

#include "base/wait.h"
#include "events.h"
#include "loop.h"
#include "pb.h"
#include "phone/clock.h"
#include "phone/memory.h"
#include "settings.h"
#include "traced/profile.h"

#define PRODUCER "android.heapprofd"
/* heapprofd is started on demand, and a process needs a moment to attach. */
#define LAUNCH_TIME (50 * MILLISECOND)
#define ATTACH_TIME (50 * MILLISECOND)

enum {
    SAMPLING = 1,
    NAMES = 2,
    PIDS = 4,
    ALL = 5,
    CONTINUOUS = 6,
    SHMEM_SIZE = 8,
    NO_STARTUP = 10,
    NO_RUNNING = 11,
    DUMP_AT_MAX = 13,
    MIN_ANON_KB = 15,
    HEAPS = 20,
    ALL_HEAPS = 21,
    HEAP_INTERVALS = 22,
    EXCLUDED_HEAPS = 27,
};
enum { CONTINUOUS_PHASE = 5, CONTINUOUS_INTERVAL = 6 };
enum { HEAPPROFD_PID = 3977 };

struct heapprofd {
    int64_t armed, next_dump; /* awake times */
    int64_t stopped;          /* the real time when the final dump is done */
    bool is_armed;
    int considered; /* processes up to this pid have been */
    struct profile_heap heaps[HEAP_KIND_COUNT];
    size_t heap_count;
    struct profile_sequence sequence;
    VEC(struct profile) profiles;
    VEC(int) rejected;
};

/* A field that this version does not know reads as zero. */
static int64_t option(const struct source *source, uint32_t number, int since_android)
{
    return settings.android >= since_android ? pb_number(source->config, number) : 0;
}

static void consider_heap(struct source *source, enum heap_kind kind, const char *name)
{
    struct heapprofd *state = source->state;
    struct bytes config = settings.android >= 12 ? source->config : (struct bytes){0};
    struct profile_heap heap = {kind, name, pb_number(source->config, SAMPLING)};
    bool wanted = pb_number(config, ALL_HEAPS) ? !pb_lists(config, EXCLUDED_HEAPS, name)
                                               : !pb_has(config, HEAPS) && kind == HEAP_MALLOC;
    struct pb_each intervals = pb_each(config, HEAP_INTERVALS);
    for (struct pb_each names = pb_each(config, HEAPS); pb_next(&names);) {
        bool has_interval = pb_next(&intervals);
        if (bytes_is(names.field.bytes, name)) {
            wanted = true;
            heap.interval = has_interval ? (int64_t)intervals.field.value : heap.interval;
        }
    }
    if (wanted)
        state->heaps[state->heap_count++] = heap;
}

/* What makes heapprofd record nothing, with no more than a line in the log; or NULL. */
static const char *find_mistake(const struct source *source)
{
    int64_t shmem = pb_number(source->config, SHMEM_SIZE);
    size_t interval_count = settings.android >= 12 ? pb_count(source->config, HEAP_INTERVALS) : 0;
    if (!interval_count && !pb_number(source->config, SAMPLING) && settings.android >= 12)
        return "Cannot set sampling_interval_bytes to 0.";
    if (interval_count && (interval_count != pb_count(source->config, HEAPS) ||
                           pb_lists_number(source->config, HEAP_INTERVALS, 0)))
        return "heap_sampling_intervals and heaps length mismatch, or an interval of 0.";
    if (shmem && (shmem < 8 * KIB || shmem > 256 * MIB || (shmem & (shmem - 1))))
        return "Failed to create shared memory.";
    if (option(source, NO_STARTUP, 11) && option(source, NO_RUNNING, 11))
        return "Cannot set both no_startup and no_running.";
    return NULL;
}

static void start(struct source *source)
{
    struct heapprofd *state = source->state;
    const char *mistake = find_mistake(source);
    state->sequence.stacks.writer = &source->writer;
    state->armed = mistake ? NEVER : awake_time() + LAUNCH_TIME;
    state->next_dump = NEVER;
    if (mistake) {
        log_add(HEAPPROFD_PID, 'E', "perfetto", "%s", mistake);
        event_add_violation("heapprofd: %s", mistake);
    }
    consider_heap(source, HEAP_MALLOC, MALLOC_HEAP);
    consider_heap(source, HEAP_ART, ART_HEAP);
    if (settings.custom_heap)
        consider_heap(source, HEAP_CUSTOM, settings.custom_heap);
}

static bool is_target(const struct source *source, const struct process *process, bool starting)
{
    struct memory memory = memory_of(process);
    bool wildcards = perfetto_version() >= 57 && option(source, NO_STARTUP, 11);
    if (process->kind == PROCESS_KERNEL || process->kind == PROCESS_DUMPER ||
        option(source, starting ? NO_STARTUP : NO_RUNNING, 11) ||
        memory.anon_kb + memory.swap_kb < option(source, MIN_ANON_KB, 11))
        return false;
    return pb_number(source->config, ALL) || pb_lists_number(source->config, PIDS, process->pid) ||
           source_names(source->config, NAMES, process, wildcards);
}

static bool can_attach(const struct process *process)
{
    if (!process_is_profileable(process)) {
        log_add(HEAPPROFD_PID, 'E', "perfetto", "%d (UID %d) not profileable.", process->pid,
                process->uid);
        return false;
    }
    if (settings.fault == FAULT_MALLOC_DEBUG) {
        log_add(process->pid, 'E', "libc", "%s: not enabling heapprofd, malloc_debug is enabled.",
                process->name);
        return false;
    }
    return tape.native.count && settings.fault != FAULT_IDLE && settings.fault != FAULT_FROZEN &&
           !(settings.fault == FAULT_ABI32 && settings.android <= 11) &&
           !(settings.android == 10 && strstr(settings.abi, "x86"));
}

static void attach(struct source *source, struct process *process, bool starting)
{
    struct heapprofd *state = source->state;
    if (process->has_profiler) {
        PUSH(&state->rejected, process->pid);
        return;
    }
    struct profile profile = {
        .pid = process->pid,
        .from_startup = starting,
        .at_max = option(source, DUMP_AT_MAX, 11),
        .attached = awake_time(),
        .stacks = must_new(tape.stacks.count, sizeof *profile.stacks),
    };
    PUSH(&state->profiles, profile);
    process->has_profiler = true;
    if (source->recording->owner != OWNER_RIVAL)
        process_start_tape(process);
    event_add("attached", "{sisb}", "pid", process->pid, "from_startup", starting);
}

static void attach_new_processes(struct source *source, bool starting)
{
    struct heapprofd *state = source->state;
    for (size_t i = 0; i < android.processes.count; i++) {
        struct process *process = &android.processes.at[i];
        if (process->pid <= state->considered)
            continue;
        state->considered = process->pid;
        if (!is_target(source, process, starting) || !can_attach(process))
            continue;
        if (settings.android >= 12 || pb_number(source->config, SAMPLING)) {
            attach(source, process, starting);
        } else {
            event_add_violation("a sampling interval of 0 crashes the app");
            process_kill(process->pid, "native_crash");
            i--;
        }
    }
}

static void detach(struct heapprofd *state, size_t index)
{
    struct process *process = process_find(state->profiles.at[index].pid);
    if (process)
        process->has_profiler = false;
    free(state->profiles.at[index].stacks);
    REMOVE(&state->profiles, index);
}

static enum ending ending_by_fault(void)
{
    switch (settings.fault) {
    case FAULT_OVERRUN:
        return ENDING_OVERRAN;
    case FAULT_TIMEOUT:
        return ENDING_TIMEOUT;
    case FAULT_GUARDRAIL:
        return ENDING_GUARDRAIL;
    case FAULT_CORRUPT:
        return ENDING_CORRUPTED;
    case FAULT_STACK_BOUNDS:
        return ENDING_STACK_BOUNDS;
    case FAULT_VFORK:
        return ENDING_DISCONNECTED;
    default:
        return ENDING_NONE;
    }
}

static bool write_dump(struct heapprofd *state, struct profile *profile)
{
    if (awake_time() < profile->attached + ATTACH_TIME || !state->heap_count)
        return false;
    profile_play(profile);
    profile_write(profile, state->heaps, state->heap_count, &state->sequence);
    return true;
}

/* With `gone_only`, dumps just the processes that have exited. */
static void dump(struct source *source, bool gone_only)
{
    struct heapprofd *state = source->state;
    for (size_t i = 0; i < state->profiles.count; i++) {
        struct profile *profile = &state->profiles.at[i];
        if (!process_find(profile->pid))
            profile->ending = ENDING_DISCONNECTED;
        else if (gone_only)
            continue;
        else if (profile->dump_count > 0)
            profile->ending = ending_by_fault();
        if (write_dump(state, profile))
            event_add("dump", "{sisssi}", "pid", profile->pid, "heap", "native", "id",
                      source->recording->id);
        if (profile->ending != ENDING_NONE)
            detach(state, i--);
    }
}

static void arm(struct source *source)
{
    struct heapprofd *state = source->state;
    struct bytes continuous = pb_bytes(source->config, CONTINUOUS);
    state->is_armed = true;
    if (source_time(continuous, CONTINUOUS_INTERVAL))
        state->next_dump = awake_time() + source_time(continuous, CONTINUOUS_PHASE);
    recording_announce(source, PRODUCER, false);
    recording_announce(source, PRODUCER, true);
    profile_sequence_begin(&state->sequence);
    attach_new_processes(source, false);
}

static bool finish_stop(struct source *source)
{
    struct heapprofd *state = source->state;
    if (settings.fault == FAULT_STUCK) {
        writer_commit_most(&source->writer);
        return true;
    }
    if (!loop_has_reached(state->stopped))
        return true;
    writer_commit(&source->writer);
    return false;
}

static bool run(struct source *source)
{
    struct heapprofd *state = source->state;
    if (source->recording->state != RECORDING_STARTED)
        return finish_stop(source);
    if (!has_come(state->armed))
        return false;
    if (!state->is_armed)
        arm(source);
    attach_new_processes(source, true);
    int64_t interval = source_time(pb_bytes(source->config, CONTINUOUS), CONTINUOUS_INTERVAL);
    dump(source, !is_due(&state->next_dump, interval));
    writer_commit(&source->writer);
    return false;
}

static bool flush(struct source *source)
{
    if (settings.fault == FAULT_STUCK)
        return false;
    if (settings.android == 10)
        dump(source, false);
    writer_commit(&source->writer);
    return true;
}

static void stop(struct source *source)
{
    struct heapprofd *state = source->state;
    state->stopped = clock_now() + settings.stop_time;
    for (size_t i = 0; i < state->rejected.count; i++)
        profile_write_rejection(state->rejected.at[i], &state->sequence);
    if (settings.android >= 11)
        dump(source, false);
    if (settings.fault == FAULT_STUCK)
        log_add(HEAPPROFD_PID, 'E', "perfetto", "Final dump timed out.");
    while (state->profiles.count)
        detach(state, 0);
}

static bool flood(struct source *source)
{
    struct heapprofd *state = source->state;
    bool written = state->profiles.count && write_dump(state, &state->profiles.at[0]);
    writer_commit(&source->writer);
    return written;
}

static void release(struct source *source)
{
    struct heapprofd *state = source->state;
    while (state->profiles.count)
        detach(state, 0);
    vec_free(&state->profiles);
    vec_free(&state->rejected);
}

const struct source_type heapprofd_source = {
    .name = "android.heapprofd",
    .producer = "traced",
    .config_field = 105,
    .since_android = 10,
    .profiles_heap = true,
    .state_size = sizeof(struct heapprofd),
    .start = start,
    .run = run,
    .flush = flush,
    .stop = stop,
    .flood = flood,
    .release = release,
};
