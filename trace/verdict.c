/* Turns the evidence into problems. A loss means that heap data is missing, and makes the trace
 * inconclusive. Trouble that left the heaps whole is a warning, and the rest are notes. */
#include "trace/evidence.h"

#include <stdio.h>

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
        .remedy = "The recorder was killed, the trace reached its size limit, or the file was "
                  "copied too early. The whole dumps can be used."};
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
    bool any_has_gone = verdict_judge_processes(audit, err);
    for (size_t i = 0; i < audit->problems.count; i++)
        evidence->lost_data |=
            audit->problems.at[i].severity == SEVERITY_LOSS && !audit->problems.at[i].heap;
    verdict_judge_dumps(audit, err);
    for (size_t i = 0; i < audit->heaps.count; i++)
        judge_heap(audit, &audit->heaps.at[i], any_has_gone, err);
    if (evidence->awaits_oom && audit->dumps.count == 0)
        verdict_add(audit, (struct problem){SEVERITY_NOTE, "no_out_of_memory", .heap = "java"}, err,
                    "no OutOfMemoryError came, so no dump was taken for one");
    judge_time(audit, err);
    return !error_is_set(err) && sort_problems(audit, err);
}
