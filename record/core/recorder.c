#include "record/core/recorder.h"

#define RECONNECT_TIMEOUT (10 * MINUTE)
#define FLUSH_PERIOD (2 * SECOND)

int64_t recorder_time(const struct recorder *recorder)
{
    int64_t drained = recorder->main.read_ts;
    return MAX_OF(MAX_OF(drained, recorder->clock.boot), recorder->polled_ts);
}

bool recorder_tolerate(struct recorder *recorder, const struct error *failure)
{
    bool is_ours = failure->kind == ERROR_MEMORY || failure->kind == ERROR_OUTPUT ||
                   failure->kind == ERROR_CANCELLED;
    return !is_ours || error_copy(recorder->err, failure);
}

/* With no shell, the time comes with each read of the buffers. The one in flight may be stale. */
static bool await_fresh_read(struct recorder *recorder)
{
    const struct drain *drain = &recorder->main;
    uint64_t wanted = drain->read_count + 2;
    while (drain->read_count < wanted && !drain->has_ended && drain->thread.running)
        nap(5 * MILLISECOND, NULL);
    return drain->read_ts > 0;
}

bool recorder_ask_time(struct recorder *recorder)
{
    if (!device_has_shell(recorder->device))
        return await_fresh_read(recorder);
    struct error failure = {0};
    if (!android_read_clock(&recorder->clock, recorder->device, recorder->control.cancel,
                            &failure)) {
        recorder_tolerate(recorder, &failure);
        return false;
    }
    if (!recorder->end_ts)
        events_set_time(&recorder->events, recorder->clock.boot);
    return true;
}

bool recorder_commit(struct recorder *recorder)
{
    struct buf *notes = &recorder->notes;
    bool ok =
        buf_check(notes, recorder->err) &&
        (!notes->size || trace_writer_append(recorder->target, buf_bytes(notes), recorder->err));
    notes->size = 0;
    return ok;
}

void recorder_report(struct recorder *recorder, struct problem problem, const char *format, ...)
{
    struct buf cause = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&cause, format, args);
    va_end(args);
    problem.cause = buf_text(&cause);
    note_add_problem(&recorder->notes, &problem);
    recorder->notes.failed |= cause.failed;
    buf_destroy(&cause);
}

void recorder_announce_checks(struct recorder *recorder, size_t first)
{
    for (size_t i = first; i < recorder->preflight.checks.count; i++) {
        const struct check *check = &recorder->preflight.checks.at[i];
        if (check->status >= CHECK_WARNING)
            events_warn(&recorder->events, &check->finding);
    }
}

/* The clock of another boot must not date the end of this recording. */
static bool check_same_boot(struct recorder *recorder, const struct android_clock *before)
{
    const struct android_clock *after = &recorder->clock;
    if (after->boot >= before->boot && after->wall - after->boot <= before->wall)
        return true;
    recorder->clock = *before;
    error_set(recorder->err, ERROR_GONE, "the device rebooted during the recording");
    return error_advise(recorder->err, "What was recorded until then is kept. 'adb shell getprop "
                                       "sys.boot.reason' tells why it rebooted.");
}

bool recorder_reconnect(struct recorder *recorder, const struct error *loss)
{
    int64_t timeout = amount_or(recorder->options->reconnect_timeout, RECONNECT_TIMEOUT);
    events_state(&recorder->events, RECORDING_RECONNECTING, "%s; waiting up to %s for the device",
                 loss->cause, duration_label(timeout).text);
    struct android_clock before = recorder->clock;
    struct wait wait = wait_for(timeout, recorder->control.stop);
    struct error failure = {0};
    while (device_reopen(recorder->device, wait, &failure) && clock_now() < wait.deadline) {
        if (!device_has_shell(recorder->device))
            return true;
        if (recorder_ask_time(recorder))
            return check_same_boot(recorder, &before);
        nap(200 * MILLISECOND, wait.cancel);
    }
    if (!recorder_is_ok(recorder))
        return false;
    error_set(recorder->err, ERROR_GONE, "%s, and the device did not come back", loss->cause);
    return error_advise(
        recorder->err,
        "Check the cable or the network. --reconnect-timeout sets how long to wait.");
}

bool recorder_compresses(const struct recorder *recorder)
{
    const struct tracecfg_options *options = &recorder->options->config;
    return options->config_path ? recorder->summary->compressed
                                : options->compression != TRACECFG_PLAIN;
}

bool recorder_expects_launch(const struct recorder *recorder)
{
    const struct recording_options *options = recorder->options;
    return options->config.restart || options->command || options->waits;
}

struct drain_plan recorder_plan_drain(struct recorder *recorder, const struct tracecfg *config,
                                      enum merge_role role)
{
    /* On Android 10 every flush is a heap dump. */
    bool flushes =
        role != MERGE_SIDE && !config->summary.has_triggers &&
        !(recorder->preflight.android.api_level == ANDROID_10 && config->summary.native.on);
    /* Outside Android heapprofd lives inside the app, and so cannot come before it. */
    bool awaits_arming = role == MERGE_MAIN && recorder_expects_launch(recorder) &&
                         config->summary.native.on && !config->summary.has_triggers &&
                         device_has_shell(recorder->device);
    return (struct drain_plan){.device = recorder->device,
                               .config = config,
                               .writer = &recorder->trace,
                               .events = &recorder->events,
                               .role = role,
                               .compresses = recorder_compresses(recorder),
                               .awaits_arming = awaits_arming,
                               .flush_period = flushes ? FLUSH_PERIOD : 0,
                               .poll_period = recorder_poll_period(recorder),
                               .unshown_buffer = recorder->java.plan.session.gauge,
                               .cancel = recorder->control.cancel};
}

int64_t recorder_count_dumps(struct recorder *recorder, const char *heap)
{
    int64_t count = 0;
    const struct recording_progress *progress = events_lock(&recorder->events);
    for (size_t i = 0; i < progress->heap_count; i++)
        if (!heap || strcmp(progress->heaps[i].heap, heap) == 0)
            count += progress->heaps[i].dumps;
    events_unlock(&recorder->events);
    return count;
}

void recorder_check_size(struct recorder *recorder, int64_t size)
{
    struct amount limit = recorder->options->max_size;
    int64_t elapsed = recorder_time(recorder) - recorder->start_ts;
    bool is_over = recorder->summary->duration && elapsed >= recorder->summary->duration;
    if (recorder->ending.over_size || size < amount_or(limit, INT64_MAX) || is_over)
        return;
    recorder->ending.over_size = true;
    events_note(&recorder->events, "the trace has reached --max-size");
    recorder_report(
        recorder,
        (struct problem){SEVERITY_NOTE, "max_size",
                         .remedy = "Give a larger --max-size, or a longer --dump-interval."},
        "the recording stopped after %s, at its --max-size of %s", duration_label(elapsed).text,
        size_label(limit.value).text);
}

void recorder_destroy(struct recorder *recorder)
{
    java_dumps_destroy(&recorder->java);
    trace_writer_close(&recorder->trace);
    preflight_destroy(&recorder->preflight);
    buf_destroy(&recorder->notes);
    vec_free(&recorder->tracked);
    vec_free(&recorder->out_of_memory_pids);
    intern_destroy(&recorder->texts);
}
