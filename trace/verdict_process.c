/* The part of the verdict that is about one process: its profile, its exit and its partial dumps.
 */
#include "trace/evidence.h"

#include <stdio.h>

struct title {
    char text[160];
};

static struct title title_of(const struct evidence *evidence, int32_t pid)
{
    uint32_t index = map_get(&evidence->process_by_pid, (uint32_t)pid);
    const char *name = index == NONE ? NULL : evidence->processes.at[index].name;
    struct title title;
    if (name && *name)
        snprintf(title.text, sizeof title.text, "%.128s (pid %d)", name, pid);
    else
        snprintf(title.text, sizeof title.text, "pid %d", pid);
    return title;
}

static void judge_profile_flags(struct audit *audit, const struct process_evidence *process,
                                struct error *err)
{
    static const struct {
        enum profile_flag flag;
        const char *code, *cause, *remedy;
    } endings[] = {
        {PROFILE_REJECTED, "profiled_elsewhere",
         "was already being profiled by another recording, which kept it",
         "Stop the other recording, such as Android Studio's profiler, and record again."},
        {PROFILE_OVERRAN, "shared_memory_overrun",
         "allocated faster than heapprofd could read: the memory that they share overran, and the "
         "profile ends there",
         "Earlier dumps are whole. Record with a larger --shared-memory or --sampling, and let the "
         "app block: leave out --no-block."},
        {PROFILE_CORRUPTED, "shared_memory_corrupt",
         "corrupted the memory that it shares with heapprofd, and the profile ends there",
         "Earlier dumps are whole. The app may be writing out of bounds: try it under HWASan."},
        {PROFILE_HIT_GUARDRAIL, "guardrail_hit",
         "was profiled only until heapprofd reached its limit on memory or CPU time",
         "Raise --max-profiler-memory and --max-profiler-cpu, or record with a larger --sampling."},
        {PROFILE_BAD_STACK, "invalid_stack_bounds",
         "ran on a stack whose bounds heapprofd could not find, and the profile ends there",
         "Earlier dumps are whole. Fibers and coroutines with their own stacks cause this."},
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (process->flags & endings[i].flag)
            verdict_add(audit,
                        (struct problem){SEVERITY_LOSS, endings[i].code, process->pid,
                                         .remedy = endings[i].remedy},
                        err, "%s %s", title_of(audit->evidence, process->pid).text,
                        endings[i].cause);

    struct problem early = {SEVERITY_LOSS, "profile_ended_early", process->pid,
                            .remedy = "Earlier dumps are whole. On Android 10, Runtime.exec() and "
                                      "vfork() end a profile: use a later release."};
    if (process->flags == (PROFILE_DISCONNECTED | PROFILE_SURVIVED) && !process->exit_reason)
        verdict_add(audit, early, err,
                    "%s ran on, but heapprofd lost it, and the profile ends there",
                    title_of(audit->evidence, process->pid).text);
}

static void judge_cost(struct audit *audit, const struct process_evidence *process,
                       struct error *err)
{
    struct title title = title_of(audit->evidence, process->pid);
    struct problem problem = {SEVERITY_NOTE, "app_blocked", process->pid};
    if (process->blocked_us >= 1000000)
        problem.remedy = "A larger --sampling costs the app less.";
    if (process->blocked_us >= 1000)
        verdict_add(audit, problem, err, "the profiler blocked %s for %s in all", title.text,
                    TIME(MIN_OF(process->blocked_us, INT64_MAX / 1000) * 1000));

    problem.code = "not_unwound";
    problem.remedy = "Such stacks start at an ERROR frame. Symbols do not mend them: build with "
                     "unwind tables (-funwind-tables).";
    if (audit->evidence->is_android_10)
        problem.remedy =
            "Such stacks start at an ERROR frame, and may lack their outer callers. On "
            "Android 10, 'ERROR 2' is also how a whole stack of a 32-bit app ends.";
    problem.severity =
        process->unwinding_errors > process->samples / 2 ? SEVERITY_WARNING : SEVERITY_NOTE;
    if (process->unwinding_errors > process->samples / 10)
        verdict_add(audit, problem, err, "%s of the %s sampled stacks of %s had unwinding errors",
                    NUMBER(process->unwinding_errors), NUMBER(process->samples), title.text);

    problem.severity = SEVERITY_NOTE;
    problem.code = "sampling_widened";
    problem.remedy = "Later sizes are coarser estimates. A larger --shared-memory avoids it.";
    if (process->widest_interval)
        verdict_add(audit, problem, err, "the sampling interval of %s was raised from %s to %s",
                    title.text, SIZE(process->first_interval), SIZE(process->widest_interval));
}

static bool has_gone(const struct process_evidence *process)
{
    unsigned dropped = PROFILE_OVERRAN | PROFILE_CORRUPTED | PROFILE_BAD_STACK | PROFILE_SURVIVED;
    return process->exit_reason ||
           (process->flags & PROFILE_DISCONNECTED && !(process->flags & dropped));
}

static const struct exit_kind {
    const char *reason, *phrase;
    enum severity severity;
} exit_kinds[] = {
    {"stopped", "was stopped on request", SEVERITY_NOTE},
    {"crash", "crashed", SEVERITY_WARNING},
    {"killed", "was killed", SEVERITY_WARNING},
    {"low_memory", "was killed for lack of memory", SEVERITY_WARNING},
    {"out_of_memory", "died of an OutOfMemoryError", SEVERITY_WARNING},
    {NULL, "exited", SEVERITY_NOTE},
};

/* `reason` may be NULL. */
static const struct exit_kind *exit_kind_of(const char *reason)
{
    const struct exit_kind *kind = exit_kinds;
    while (kind->reason && !(reason && strcmp(reason, kind->reason) == 0))
        kind++;
    return kind;
}

const char *exit_reason_phrase(const char *reason)
{
    return exit_kind_of(reason)->phrase;
}

static void judge_exit(struct audit *audit, const struct process_evidence *process,
                       struct error *err)
{
    const struct exit_kind *kind = exit_kind_of(process->exit_reason);
    char age[96] = "";
    if (process->last_java_ts && process->exit_ts > process->last_java_ts)
        snprintf(age, sizeof age, ", %s after its last whole Java dump",
                 TIME(process->exit_ts - process->last_java_ts));
    bool has_detail =
        kind->severity != SEVERITY_NOTE && process->exit_detail && *process->exit_detail;
    verdict_add(audit, (struct problem){kind->severity, "process_exited", process->pid}, err,
                "%s %s during the recording%s%s%s", title_of(audit->evidence, process->pid).text,
                kind->phrase, age, has_detail ? "; Android says " : "",
                has_detail ? process->exit_detail : "");
}

bool verdict_judge_processes(struct audit *audit, struct error *err)
{
    const struct evidence *evidence = audit->evidence;
    bool any_has_gone = false;
    for (size_t i = 0; i < evidence->processes.count; i++) {
        const struct process_evidence *process = &evidence->processes.at[i];
        judge_profile_flags(audit, process, err);
        judge_cost(audit, process, err);
        if (has_gone(process))
            judge_exit(audit, process, err);
        any_has_gone |= has_gone(process);
    }
    return any_has_gone;
}

/* Puts the partial dumps of one process, heap and cause side by side. */
static int compare_partial(const void *left, const void *right)
{
    const struct audit_dump *a = left, *b = right;
    int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : strcmp(a->heap, b->heap);
    return order ? order : COMPARE(a->damage, b->damage);
}

/* Stopping an app also kills the copy of it that may be writing a Java dump. */
static bool was_stopped_on_request(const struct evidence *evidence, const struct audit_dump *dump)
{
    uint32_t index = map_get(&evidence->process_by_pid, (uint32_t)dump->pid);
    const char *reason = index == NONE ? NULL : evidence->processes.at[index].exit_reason;
    return dump->damage == DUMP_UNFINISHED && strcmp(dump->heap, "java") == 0 && reason &&
           strcmp(reason, "stopped") == 0 && evidence->has_whole_java_dump && !evidence->lost_data;
}

static void judge_partial(struct audit *audit, const struct audit_dump *dump, size_t count,
                          struct error *err)
{
    static const struct {
        const char *code, *cause, *remedy;
    } damages[] = {
        [DUMP_STACKS_MISSING] = {"stacks_missing", "the definitions of call stacks are lost",
                                 "heapprofd writes each stack only once, so a ring buffer that is "
                                 "overwritten spoils all later dumps. Record again."},
        [DUMP_MALFORMED] = {"dump_malformed", "some of the data makes no sense",
                            "Use the whole dumps, or record again."},
        [DUMP_PACKETS_MISSING] = {"packets_missing", "packets are missing",
                                  "Use the whole dumps, or record again with larger buffers."},
        [DUMP_UNFINISHED] = {"dump_unfinished", "the last packet never came",
                             "Unless the file is cut off, the recording stopped or the writer died "
                             "in mid-dump. A longer --stop-timeout gives it time."},
        [DUMP_PROFILE_BROKEN] = {"dump_outdated", "heapprofd had lost track of the process", ""},
    };
    struct problem problem = {SEVERITY_LOSS, damages[dump->damage].code, dump->pid, dump->heap,
                              .remedy = damages[dump->damage].remedy};
    if (count == 1 && was_stopped_on_request(audit->evidence, dump)) {
        problem.severity = SEVERITY_WARNING;
        problem.remedy = "The app was stopped while the dump was being written.";
    }
    verdict_add(audit, problem, err, "%s %s dump%s of %s %s partial: %s", NUMBER(count), dump->heap,
                plural((int64_t)count), title_of(audit->evidence, dump->pid).text,
                count == 1 ? "is" : "are", damages[dump->damage].cause);
}

void verdict_judge_dumps(struct audit *audit, struct error *err)
{
    VEC(struct audit_dump) partial = {0};
    for (size_t i = 0; i < audit->dumps.count; i++)
        if (!audit->dumps.at[i].whole && audit->dumps.at[i].damage != DUMP_OWN_FILE &&
            !vec_push(&partial, audit->dumps.at[i], err))
            break;
    vec_sort(&partial, compare_partial);
    for (size_t first = 0, end = 1; end <= partial.count; end++) {
        if (end < partial.count && compare_partial(&partial.at[first], &partial.at[end]) == 0)
            continue;
        judge_partial(audit, &partial.at[first], end - first, err);
        first = end;
    }
    struct problem lost = {SEVERITY_LOSS, "dumps_lost",
                           .remedy = "Use the whole dumps, or record again with larger buffers."};
    if (audit->evidence->lost_chains && partial.count == 0)
        verdict_add(audit, lost, err, "heapprofd's packets have a gap: at least one dump is gone");
    vec_free(&partial);
}
