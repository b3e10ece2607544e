/* Turns the evidence into problems. A loss means that heap data is missing, and makes the trace
 * inconclusive. Trouble that left the heaps whole is a warning, and the rest are notes. */
#include "base/units.h"
#include "trace/evidence.h"

#include <stdio.h>

#define NUMBER(count) count_label((int64_t)MIN_OF(count, INT64_MAX)).text
#define SIZE(bytes) size_label((int64_t)MIN_OF(bytes, INT64_MAX)).text
#define TIME(ns) duration_label((int64_t)MIN_OF(ns, INT64_MAX)).text

#define COPY_AGAIN "If it was copied or downloaded, fetch it again. The whole dumps can be used."

bool verdict_add(struct audit *audit, struct problem problem, struct error *err, const char *format,
                 ...)
{
    struct buf cause = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&cause, format, args);
    va_end(args);
    if (buf_check(&cause, err))
        problem.cause = evidence_text(audit->evidence, buf_bytes(&cause), err);
    buf_destroy(&cause);
    problem.remedy = problem.remedy ? problem.remedy : "";
    return !error_is_set(err) && vec_push(&audit->problems, problem, err);
}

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

static void judge_file(struct audit *audit, struct error *err)
{
    const struct evidence *evidence = audit->evidence;
    const struct file_loss *cut = &evidence->file[FILE_CUT], *bad = &evidence->file[FILE_CORRUPT];
    struct problem cut_off = {SEVERITY_LOSS, "file_cut_off", .remedy = COPY_AGAIN};
    struct problem damaged = {SEVERITY_LOSS, "file_damaged", .remedy = COPY_AGAIN};
    if (evidence->file[FILE_WRAPPING_CUT].count)
        verdict_add(audit, cut_off, err, "the archive or compressed file is cut off");
    else if (cut->count)
        verdict_add(audit, cut_off, err, "the trace is cut off, inside the packet at byte %s",
                    NUMBER(cut->first_offset));
    if (evidence->file[FILE_WRAPPING_CORRUPT].count)
        verdict_add(audit, damaged, err, "the archive or compressed file is damaged");
    if (bad->count)
        verdict_add(audit, damaged, err,
                    "the trace is damaged in %s place%s, from byte %s: %s could not be read",
                    NUMBER(bad->count), plural((int64_t)bad->count), NUMBER(bad->first_offset),
                    SIZE(bad->size));

    const struct file_loss *foreign = &evidence->file[FILE_FOREIGN];
    if (foreign->count)
        verdict_add(audit, (struct problem){SEVERITY_WARNING, "foreign_records"}, err,
                    "%s of the trace, from byte %s, hold no packets and were skipped",
                    SIZE(foreign->size), NUMBER(foreign->first_offset));
    if (evidence->malformed_packets)
        verdict_add(audit, (struct problem){SEVERITY_WARNING, "malformed_packets"}, err,
                    "%s packet%s about the system could not be decoded",
                    NUMBER(evidence->malformed_packets),
                    plural((int64_t)evidence->malformed_packets));

    struct problem unended = {
        evidence->unended_heap_parts ? SEVERITY_LOSS : SEVERITY_WARNING, "recording_unfinished",
        .remedy = "The recorder was killed, or the file was copied too early. The whole dumps can "
                  "be used."};
    if (evidence->unended_parts && !cut->count && !evidence->file[FILE_WRAPPING_CUT].count)
        verdict_add(audit, unended, err, "the trace ends before its recording did");
}

static void judge_buffer(struct audit *audit, const struct buffer_loss *buffer, struct error *err)
{
    bool holds_heap =
        buffer->is_described ? buffer->holds_native || buffer->holds_java : audit->heaps.count > 0;
    struct problem problem = {holds_heap ? SEVERITY_LOSS : SEVERITY_WARNING};
    const char *contents = holds_heap ? "heap data" : "no heap data";
    problem.remedy =
        "Counters or process names may be missing. Record with a larger --counter-buffer.";
    if (holds_heap)
        problem.remedy = "Record with 'heaplapse record', which drains the buffers as they fill, "
                         "with a larger --native-buffer or --java-buffer, or with a longer "
                         "--dump-interval.";
    if (buffer->holds_native != buffer->holds_java)
        contents = buffer->holds_java ? "Java dumps" : "native dumps";
    char name[96];
    snprintf(name, sizeof name, "buffer %u (%s%s%s)", buffer->index,
             buffer->size ? SIZE(buffer->size) : "", buffer->size ? ", " : "", contents);

    problem.code = "buffer_overwritten";
    if (buffer->overwritten)
        verdict_add(audit, problem, err, "ring %s wrapped: its oldest %s chunk%s overwritten", name,
                    NUMBER(buffer->overwritten), buffer->overwritten == 1 ? " was" : "s were");
    problem.code = "buffer_full";
    if (buffer->discarded)
        verdict_add(audit, problem, err, "%s filled up: %s later chunk%s discarded", name,
                    NUMBER(buffer->discarded), buffer->discarded == 1 ? " was" : "s were");
    problem.code = "packets_dropped";
    problem.remedy = "traced could not keep up. Record with a longer --dump-interval, or on a "
                     "device that is less busy.";
    if (buffer->dropped)
        verdict_add(audit, problem, err, "packets were dropped %s time%s on their way to %s",
                    NUMBER(buffer->dropped), plural((int64_t)buffer->dropped), name);
    /* If these cost heap packets, their numbers show it. */
    if (buffer->broken && holds_heap && !buffer->overwritten && !buffer->discarded)
        verdict_add(audit, (struct problem){SEVERITY_WARNING, "chunks_rejected"}, err,
                    "traced rejected %s chunk%s of %s", NUMBER(buffer->broken),
                    plural((int64_t)buffer->broken), name);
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
         "app "
         "block: leave out --no-block."},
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
    /* Android 10 counts the harmless way in which every 32-bit stack ends. */
    if (process->unwinding_errors > process->samples / 10 && !audit->evidence->is_android_10)
        verdict_add(audit, problem, err, "%s of the %s sampled stacks of %s were not fully unwound",
                    NUMBER(process->unwinding_errors), NUMBER(process->samples), title.text);

    problem.code = "sampling_widened";
    problem.remedy = "Later sizes are coarser estimates. A larger --shared-memory avoids it.";
    if (process->widest_interval)
        verdict_add(audit, problem, err, "the sampling interval of %s was raised from %s to %s",
                    title.text, SIZE(process->first_interval), SIZE(process->widest_interval));
}

static bool has_gone(const struct process_evidence *process)
{
    unsigned dropped = PROFILE_OVERRAN | PROFILE_CORRUPTED | PROFILE_BAD_STACK;
    return process->exit_reason ||
           (process->flags & PROFILE_DISCONNECTED && !(process->flags & dropped));
}

static void judge_exit(struct audit *audit, const struct process_evidence *process,
                       struct error *err)
{
    static const struct {
        const char *reason, *phrase;
        enum severity severity;
    } exits[] = {
        {"stopped", "was stopped on request", SEVERITY_NOTE},
        {"crash", "crashed", SEVERITY_WARNING},
        {"low_memory", "was killed for lack of memory", SEVERITY_WARNING},
        {"out_of_memory", "died of an OutOfMemoryError", SEVERITY_WARNING},
        {NULL, "exited", SEVERITY_NOTE},
    };
    size_t i = 0;
    while (exits[i].reason &&
           !(process->exit_reason && strcmp(process->exit_reason, exits[i].reason) == 0))
        i++;
    char age[96] = "";
    if (process->last_java_ts && process->exit_ts > process->last_java_ts)
        snprintf(age, sizeof age, ", %s after its last whole Java dump",
                 TIME(process->exit_ts - process->last_java_ts));
    verdict_add(audit, (struct problem){exits[i].severity, "process_exited", process->pid}, err,
                "%s %s during the recording%s", title_of(audit->evidence, process->pid).text,
                exits[i].phrase, age);
}

/* Puts the partial dumps of one process, heap and cause side by side. */
static int compare_partial(const void *left, const void *right)
{
    const struct audit_dump *a = left, *b = right;
    int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : strcmp(a->heap, b->heap);
    return order ? order : COMPARE(a->damage, b->damage);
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
    verdict_add(audit, problem, err, "%s %s dump%s of %s %s partial: %s", NUMBER(count), dump->heap,
                plural((int64_t)count), title_of(audit->evidence, dump->pid).text,
                count == 1 ? "is" : "are", damages[dump->damage].cause);
}

static void judge_dumps(struct audit *audit, struct error *err)
{
    VEC(struct audit_dump) partial = {0};
    for (size_t i = 0; i < audit->dumps.count; i++)
        if (!audit->dumps.at[i].whole && !vec_push(&partial, audit->dumps.at[i], err))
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

static void judge_heap(struct audit *audit, const struct audit_heap *heap, bool any_has_gone,
                       struct error *err)
{
    uint32_t received = heap->whole_dumps + heap->partial_dumps;
    if (received == 0) {
        verdict_explain_empty(audit, heap, err);
        return;
    }
    /* One either way is a matter of timing. */
    struct problem problem = {SEVERITY_NOTE, "dump_count", .heap = heap->name};
    if (received + 1 < heap->expected_dumps && !any_has_gone) {
        problem.severity = SEVERITY_WARNING;
        problem.remedy = "A dump can take longer than the --dump-interval, and an app that is "
                         "frozen in the background gives none.";
    }
    if (heap->expected_dumps &&
        (received + 1 < heap->expected_dumps || received - 1 > heap->expected_dumps))
        verdict_add(audit, problem, err, "%u %s dump%s came, where %u %s expected", received,
                    heap->name, plural(received), heap->expected_dumps,
                    heap->expected_dumps == 1 ? "was" : "were");
}

static void judge_time(struct audit *audit, struct error *err)
{
    const struct evidence *evidence = audit->evidence;
    struct problem gap = {SEVERITY_WARNING, "link_gap",
                          .remedy = "Native heaps start again from nothing after a gap. "
                                    "--on-device records without the link."};
    if (evidence->gap_count)
        verdict_add(audit, gap, err, "the link was down %s time%s, for %s in all",
                    NUMBER(evidence->gap_count), plural((int64_t)evidence->gap_count),
                    TIME(evidence->gap_time));
    struct problem suspend = {SEVERITY_NOTE, "device_suspended",
                              .remedy = "No dumps are taken then. 'adb shell svc power stayon "
                                        "true' keeps it awake."};
    if (evidence->suspended >= SECOND)
        verdict_add(audit, suspend, err, "the device was suspended for %s",
                    duration_label(evidence->suspended).text);
}

/* The worst first, and otherwise in the order found, which puts causes before their effects. */
static bool sort_problems(struct audit *audit, struct error *err)
{
    size_t count = audit->problems.count, sorted = 0;
    struct problem *problems = mem_new(count, sizeof *problems, err);
    if (!problems)
        return false;
    for (int severity = SEVERITY_LOSS; severity >= SEVERITY_NOTE; severity--)
        for (size_t i = 0; i < count; i++)
            if ((int)audit->problems.at[i].severity == severity)
                problems[sorted++] = audit->problems.at[i];
    free(audit->problems.at);
    audit->problems.at = problems;
    audit->problems.capacity = count;
    return true;
}

bool verdict_judge(struct audit *audit, struct error *err)
{
    struct evidence *evidence = audit->evidence;
    evidence->recorder_problems = audit->problems.count;
    judge_file(audit, err);
    for (size_t i = 0; i < evidence->buffers.count; i++)
        judge_buffer(audit, &evidence->buffers.at[i], err);
    bool any_has_gone = false;
    for (size_t i = 0; i < evidence->processes.count; i++) {
        const struct process_evidence *process = &evidence->processes.at[i];
        judge_profile_flags(audit, process, err);
        judge_cost(audit, process, err);
        if (has_gone(process))
            judge_exit(audit, process, err);
        any_has_gone |= has_gone(process);
    }
    for (size_t i = 0; i < audit->problems.count; i++)
        evidence->lost_data |=
            audit->problems.at[i].severity == SEVERITY_LOSS && !audit->problems.at[i].heap;
    judge_dumps(audit, err);
    for (size_t i = 0; i < audit->heaps.count; i++)
        judge_heap(audit, &audit->heaps.at[i], any_has_gone, err);
    if (evidence->awaits_oom && audit->dumps.count == 0)
        verdict_add(audit, (struct problem){SEVERITY_NOTE, "no_out_of_memory", .heap = "java"}, err,
                    "no OutOfMemoryError came, so no dump was taken for one");
    judge_time(audit, err);
    return !error_is_set(err) && sort_problems(audit, err);
}
