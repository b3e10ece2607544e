/* What the device's log tells: marks from a test, crashes and kills, and the profilers' complaints.
 */
#include "base/text.h"
#include "record/recorder.h"

#include <stdio.h>

/* The line is the name, or "NAME --dump". */
static void take_logged_mark(struct recorder *recorder, struct bytes text, int64_t ts)
{
    char name[MARK_NAME_LIMIT + 1];
    size_t size = MIN_OF(text.size, MARK_NAME_LIMIT);
    while (size > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--; /* a long line is cut between characters */
    snprintf(name, sizeof name, "%.*s", (int)size, text.data);
    bool dumps = text_ends_with(name, " --dump");
    if (dumps)
        name[strlen(name) - strlen(" --dump")] = '\0';

    struct mark_request request;
    struct mark_receipt receipt;
    struct error failure = {0};
    dumps &= !recorder->end_ts && !recorder->options->collects;
    if (mark_request_init(&request, name, dumps, &failure))
        attend_mark(recorder, &request, ts, &receipt, &failure);
    if (error_is_set(&failure))
        news_warn(&recorder->news, &failure);
}

static void take_log_line(struct recorder *recorder, const struct log_line *line)
{
    int64_t ts = android_boot_time(&recorder->clock, line->wall);
    struct life *life = lives_find(recorder, line->pid);
    struct android_exit exit;
    if (android_parse_logged_exit(line, &exit)) {
        exits_take_logged(recorder, &exit, ts);
    } else if (bytes_is(line->tag, MARK_LOG_TAG)) {
        if (line->text.size && (!recorder->end_ts || ts <= recorder->end_ts + SECOND))
            take_logged_mark(recorder, line->text, MAX_OF(ts, recorder->start_ts));
    } else if (bytes_is(line->tag, "AndroidRuntime")) {
        if (life && text_contains(line->text, "java.lang.OutOfMemoryError"))
            life->logged_end = "out_of_memory";
        else if (life && !life->logged_end)
            life->logged_end = "crash";
        else if (!life && text_contains(line->text, "java.lang.OutOfMemoryError"))
            (void)vec_push(&recorder->out_of_memory_pids, (uint32_t)line->pid, recorder->err);
    } else {
        recorder->logged.not_profileable |= text_contains(line->text, "not profileable");
        recorder->logged.malloc_debug |= text_contains(line->text, "not enabling heapprofd");
        recorder->logged.stop_timed_out |= text_contains(line->text, "Final dump timed out");
    }
}

/* logcat's times are in milliseconds, so lines of the last one read are told apart by count. */
void logcat_read(struct recorder *recorder)
{
    struct buf output = {0};
    struct error failure = {0};
    recorder->log_wall -= recorder->log_wall % MILLISECOND;
    if (!android_read_log(recorder->device, recorder->log_wall, recorder->control.cancel, &output,
                          &failure))
        output.size = 0;
    recorder_tolerate(recorder, &failure);

    int64_t since = recorder->log_wall, repeats = recorder->log_count;
    struct log_line line;
    for (struct bytes rest = buf_bytes(&output); android_next_log_line(&rest, &line);) {
        if (line.wall < since || (line.wall == since && repeats-- > 0))
            continue;
        if (line.wall >= recorder->log_wall) {
            recorder->log_count = line.wall == recorder->log_wall ? recorder->log_count + 1 : 1;
            recorder->log_wall = line.wall;
        }
        take_log_line(recorder, &line);
    }
    buf_destroy(&output);
}
