/* What each target's memory consists of: at first sight, at an interval, and at the stop. */
#include "protos/note.pb-c.h"
#include "record/android/meminfo.h"
#include "record/sources/source.h"

#define DEFAULT_INTERVAL (10 * SECOND)

struct breakdown_schedule {
    int64_t due_ts;
    bool hides_descriptors;
};

struct breakdown_poller {
    VEC(struct breakdown_schedule) schedules; /* of each tracked process */
    bool has_begun, has_reported;
};

static void add_note(struct buf *out, int32_t pid, int64_t ts, const struct meminfo *meminfo)
{
    Note__Memory memory = NOTE__MEMORY__INIT;
    PROTO_SET(&memory, pid, pid);
    PROTO_SET(&memory, ts, (uint64_t)ts);
#define COPY(field, figure)                                                                        \
    (memory.has_##field = meminfo->figures[figure].given,                                          \
     memory.field = (uint64_t)meminfo->figures[figure].value)
    COPY(java, MEMINFO_JAVA);
    COPY(native, MEMINFO_NATIVE);
    COPY(code, MEMINFO_CODE);
    COPY(stack, MEMINFO_STACK);
    COPY(graphics, MEMINFO_GRAPHICS);
    COPY(other, MEMINFO_OTHER);
    COPY(system, MEMINFO_SYSTEM);
    COPY(pss, MEMINFO_PSS);
    COPY(swap, MEMINFO_SWAP);
    COPY(threads, MEMINFO_THREADS);
    COPY(descriptors, MEMINFO_DESCRIPTORS);
    Note__Note note = NOTE__NOTE__INIT;
    note.memory = &memory;
    note_add_packet(out, PACKET_NOTE, &note.base, 0);
}

static void report_unread(struct recorder *recorder, const struct process *process,
                          const char *label)
{
    recorder_report(
        recorder,
        (struct problem){SEVERITY_NOTE, "meminfo_unread", process->pid,
                         .remedy = "To report this, send what 'heaplapse doctor APP --self-test' "
                                   "writes."},
        "'dumpsys meminfo' gave no readable '%.*s' for %s, so the breakdown lacks it",
        (int)strcspn(label, ":"), label, process->name);
}

/* A reading that a Java dump is in the way of stays due. */
static bool take_reading(struct breakdown_poller *poller, struct breakdown_schedule *schedule,
                         struct recorder *recorder, const struct process *process)
{
    struct meminfo meminfo;
    struct error failure = {0};
    const struct cancel *cancel = recorder->control.cancel;
    int64_t ts = recorder_time(recorder);
    if (!meminfo_read(&meminfo, recorder->device, process, cancel, &failure)) {
        recorder_tolerate(recorder, &failure);
        return failure.kind != ERROR_BUSY;
    }
    if (!schedule->hides_descriptors &&
        meminfo_count_descriptors(&meminfo, recorder->device, process, cancel, &failure))
        schedule->hides_descriptors = !meminfo.figures[MEMINFO_DESCRIPTORS].given;
    recorder_tolerate(recorder, &failure);
    add_note(&recorder->notes, process->pid, ts, &meminfo);
    if (meminfo.unread && !poller->has_reported)
        report_unread(recorder, process, meminfo.unread);
    poller->has_reported |= meminfo.unread != NULL;
    return true;
}

static void poll_breakdown(void *state, struct recorder *recorder, enum poll_moment moment)
{
    struct breakdown_poller *poller = state;
    const struct recording_options *options = recorder->options;
    int64_t interval = amount_or(options->meminfo_interval, DEFAULT_INTERVAL);
    if (!interval || options->collects || !recorder->is_reachable ||
        !device_has_shell(recorder->device) ||
        !vec_resize(&poller->schedules, recorder->tracked.count, recorder->err))
        return;
    if (!poller->has_begun)
        note_add_number_fact(&recorder->notes, "meminfo_interval_ns", interval);
    poller->has_begun = true;
    for (size_t i = 0; i < recorder->tracked.count; i++) {
        struct breakdown_schedule *schedule = &poller->schedules.at[i];
        int64_t now = recorder_time(recorder);
        if (!recorder->tracked.at[i].end_ts && (now >= schedule->due_ts || moment == POLL_STOP) &&
            take_reading(poller, schedule, recorder, &recorder->tracked.at[i].process))
            schedule->due_ts = now + interval - (now - recorder->start_ts) % interval;
    }
}

static void close_breakdown(void *state, struct recorder *recorder)
{
    (void)recorder;
    vec_free(&((struct breakdown_poller *)state)->schedules);
}

const struct polled_source breakdown_source = {POLL_ROUTINE | POLL_STOP, poll_breakdown,
                                               sizeof(struct breakdown_poller), close_breakdown};
