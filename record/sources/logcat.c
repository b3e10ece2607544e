/* What the device's log tells: marks, tests, crashes and kills, and the profilers' complaints. */
#include "base/text.h"
#include "record/sources/marks.h"
#include "record/sources/source.h"

#include <stdio.h>

/* It has been read up to `count` lines of the time `wall`. */
struct log_position {
    int64_t wall, count;
};

/* A long name is cut between characters. */
static bool make_mark(struct mark_request *request, struct bytes text, bool dumps,
                      struct error *failure)
{
    char name[MARK_NAME_LIMIT + 1];
    size_t size = MIN_OF(text.size, MARK_NAME_LIMIT);
    while (size > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    snprintf(name, sizeof name, "%.*s", (int)size, text.data);
    return mark_request_init(request, name, dumps, failure);
}

/* The line is the name, or "NAME --dump". */
static void take_logged_mark(struct recorder *recorder, struct bytes text, int64_t ts)
{
    static const char flag[] = " --dump";
    bool dumps =
        text.size > strlen(flag) && bytes_is(bytes_after(text, text.size - strlen(flag)), flag);
    text.size -= dumps ? strlen(flag) : 0;

    struct mark_request request;
    struct mark_receipt receipt;
    struct error failure = {0};
    if (make_mark(&request, text, dumps && !recorder->end_ts && !recorder->options->collects,
                  &failure))
        marks_add(recorder, &request, ts, &receipt, &failure);
    if (error_is_set(&failure))
        events_warn(&recorder->events, &failure);
}

/* These marks are not announced, since the test run prints its own progress. */
static void take_test_event(struct recorder *recorder, const struct android_test_event *event,
                            int64_t ts)
{
    struct buf name = {0};
    struct mark_request request;
    buf_add_text(&name, event->has_finished ? "test finished: " : "test started: ");
    buf_add_bytes(&name, event->class);
    buf_add_text(&name, event->class.size && event->method.size ? "#" : "");
    buf_add_bytes(&name, event->method);
    if (buf_check(&name, recorder->err) &&
        make_mark(&request, buf_bytes(&name), false, &(struct error){0}))
        note_add_mark(&recorder->notes, request.name, ts);
    buf_destroy(&name);
}

/* For when Android has no record of it. */
static void take_logged_exit(struct recorder *recorder, const struct android_exit *exit, int64_t ts)
{
    struct tracked_process *tracked = tracked_find(recorder, exit->pid);
    if (!tracked && exit->process.size && (tracked = tracked_add_unseen(recorder, exit, ts)))
        tracked->end_ts = ts;
    if (!tracked || tracked->exit_is_noted || tracked->logged_ts ||
        (exit->process.size && !bytes_is(exit->process, tracked->process.name)))
        return;
    tracked->logged_ts = MAX_OF(ts, tracked->start_ts);
    /* A kill that follows a crash only clears up. */
    if (tracked->logged_end && strcmp(exit->reason, "low_memory") != 0)
        return;
    tracked->logged_end = exit->reason;
    uint32_t detail = exit->description.size
                          ? intern_add(&recorder->texts, exit->description, recorder->err)
                          : NONE;
    tracked->logged_detail = detail == NONE ? NULL : intern_text(&recorder->texts, detail);
}

static void take_log_line(struct recorder *recorder, const struct log_line *line)
{
    int64_t ts = android_boot_time(&recorder->clock, line->wall);
    struct tracked_process *tracked = tracked_find(recorder, line->pid);
    struct android_exit exit;
    struct android_test_event test;
    bool is_in_time = !recorder->end_ts || ts <= recorder->end_ts + SECOND;
    if (android_parse_logged_exit(line, &exit)) {
        take_logged_exit(recorder, &exit, ts);
    } else if (android_parse_test_event(line, &test)) {
        if (is_in_time)
            take_test_event(recorder, &test, MAX_OF(ts, recorder->start_ts));
        if (tracked)
            tracked->has_finished_test |= test.has_finished;
    } else if (bytes_is(line->tag, MARK_LOG_TAG)) {
        if (line->text.size && is_in_time)
            take_logged_mark(recorder, line->text, MAX_OF(ts, recorder->start_ts));
    } else if (bytes_is(line->tag, "AndroidRuntime")) {
        if (tracked && text_contains(line->text, "java.lang.OutOfMemoryError"))
            tracked->logged_end = "out_of_memory";
        else if (tracked && !tracked->logged_end)
            tracked->logged_end = "crash";
        else if (!tracked && text_contains(line->text, "java.lang.OutOfMemoryError"))
            (void)vec_push(&recorder->out_of_memory_pids, (uint32_t)line->pid, recorder->err);
    } else if (!bytes_is(line->tag, TEST_LOG_TAG)) {
        recorder->ending.not_profileable |= text_contains(line->text, "not profileable");
        recorder->ending.malloc_debug |= text_contains(line->text, "not enabling heapprofd");
        recorder->ending.stop_timed_out |= text_contains(line->text, "Final dump timed out");
    }
}

/* logcat's times are in milliseconds, so lines of the last one read are told apart by count. */
static void poll_log(void *state, struct recorder *recorder, enum poll_moment moment)
{
    (void)moment;
    struct log_position *position = state;
    if (!recorder->is_reachable || !device_has_shell(recorder->device))
        return;
    struct buf output = {0};
    struct error failure = {0};
    if (!position->wall)
        position->wall = recorder->start_wall - recorder->start_wall % MILLISECOND;
    if (!android_read_log(recorder->device, position->wall, recorder->control.cancel, &output,
                          &failure))
        output.size = 0;
    recorder_tolerate(recorder, &failure);

    int64_t since = position->wall, repeats = position->count;
    struct log_line line;
    for (struct bytes rest = buf_bytes(&output); android_next_log_line(&rest, &line);) {
        if (line.wall < since || (line.wall == since && repeats-- > 0))
            continue;
        if (line.wall >= position->wall) {
            position->count = line.wall == position->wall ? position->count + 1 : 1;
            position->wall = line.wall;
        }
        take_log_line(recorder, &line);
    }
    buf_destroy(&output);
}

const struct polled_source logcat_source = {POLL_WITH_PROCESSES, poll_log,
                                            sizeof(struct log_position)};
