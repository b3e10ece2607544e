#include "record/streaming.h"

#include "record/late_processes.h"
#include "record/sources/java.h"

#define ARMING_TIME (10 * SECOND)

struct streaming {
    struct poll_loop *loop;
    struct tracecfg adapted; /* of the main session, where it is not the recording's as it stands */
    struct late_processes late;
};

/* The config itself, unless its Java dumps get a session of their own. NULL on failure. */
static const struct tracecfg *make_main_config(struct streaming *streaming)
{
    struct recorder *recorder = streaming->loop->recorder;
    const struct tracecfg *config = &recorder->preflight.config;
    if (!config->summary.java.on || recorder->java.plan.in_main_session)
        return config;
    return tracecfg_without_java(&streaming->adapted, config, recorder->err) ? &streaming->adapted
                                                                             : NULL;
}

/* Returns once the first read is in the file, or the drain has ended. Tells whether it started. */
static bool start_main(struct recorder *recorder, const struct tracecfg *config,
                       enum merge_role role)
{
    struct drain *drain = &recorder->main;
    struct drain_plan plan = recorder_plan_drain(recorder, config, role);
    if (!drain_start(drain, &plan, recorder->err))
        return false;
    while (!drain->read_count && !drain->has_ended)
        nap(2 * MILLISECOND, NULL);
    return drain->has_started;
}

static void await_armed(struct recorder *recorder)
{
    const struct drain *drain = &recorder->main;
    int64_t deadline = clock_now() + ARMING_TIME;
    if (!drain->plan.awaits_arming)
        return;
    while (!drain->is_armed && !drain->has_ended && nap(2 * MILLISECOND, recorder->control.stop)) {
        if (clock_now() > deadline) {
            events_post(&recorder->events, &(struct recording_event){EVENT_WARNING},
                        "heapprofd has not started after %s, so the app's first allocations may be "
                        "missed",
                        duration_label(ARMING_TIME).text);
            return;
        }
    }
}

/* Tells whether the main recording ended well. */
static bool stop_drains(struct streaming *streaming)
{
    struct recorder *recorder = streaming->loop->recorder;
    late_stop(&streaming->late);
    drain_stop(&recorder->main);
    java_dumps_stop(&recorder->java, recorder->err);
    bool ok = drain_join(&recorder->main);
    late_join(&streaming->late, recorder);
    return ok;
}

/* A lost link */

static bool make_resumed_config(struct streaming *streaming, int64_t left)
{
    struct recorder *recorder = streaming->loop->recorder;
    tracecfg_destroy(&streaming->adapted);
    const struct tracecfg *config = make_main_config(streaming);
    return config &&
           (config == &streaming->adapted ||
            tracecfg_read(&streaming->adapted, buf_bytes(&config->bytes),
                          &recorder->preflight.traits, recorder->err)) &&
           (!recorder->summary->duration ||
            tracecfg_set_duration(&streaming->adapted, MAX_OF(left, SECOND), recorder->err));
}

/* traced freed the recording when the link went, so a new one goes on in the same file. The time
 * in between counts towards the duration. */
static bool resume(struct streaming *streaming)
{
    struct recorder *recorder = streaming->loop->recorder;
    struct error loss = recorder->main.failure;
    int64_t lost_ts = recorder->main.read_ts ? recorder->main.read_ts : recorder_time(recorder);
    recorder->polled_ts = recorder_time(recorder);
    for (bool started = false; !started;) {
        if (!recorder_reconnect(recorder, &loss) ||
            !make_resumed_config(streaming, recorder->start_ts + recorder->summary->duration -
                                                recorder_time(recorder)))
            return false;
        started = start_main(recorder, &streaming->adapted, MERGE_RESUMED);
        if (!started && !drain_join(&recorder->main) &&
            !error_is_link_loss(&recorder->main.failure))
            return error_copy(recorder->err, &recorder->main.failure);
        if (!started)
            nap(200 * MILLISECOND, recorder->control.stop);
    }
    /* The gap must end before the first new dump, whose packets may already be in the file. */
    int64_t back_ts = recorder->main.first_ts ? recorder->main.first_ts : recorder->clock.boot;
    back_ts = MAX_OF(back_ts, lost_ts);
    recorder->gap_time += back_ts - lost_ts;
    note_add_gap(&recorder->notes, lost_ts, back_ts);
    events_state(&recorder->events, RECORDING_RUNNING, "recording again, after a gap of %s",
                 duration_label(back_ts - lost_ts).text);
    poll_loop_poll(streaming->loop, POLL_FIRST);
    return java_source_start(recorder) && recorder_commit(recorder);
}

static void fail(struct recorder *recorder, const struct error *failure)
{
    if (!error_is_link_loss(failure) || !recorder->trace.is_published) {
        error_copy(recorder->err, failure);
        return;
    }
    error_set(recorder->err, ERROR_GONE, "lost the link to the device: %s", failure->cause);
    error_advise(recorder->err, "Check the cable and the adb server. --reconnect goes on after a "
                                "lost link, and --on-device does without one.");
}

static bool goes_on(void *context)
{
    struct streaming *streaming = context;
    struct recorder *recorder = streaming->loop->recorder;
    if (!recorder->main.has_ended) {
        late_cover(&streaming->late, recorder);
        return true;
    }
    if (!error_is_link_loss(&recorder->main.failure) || !recorder->options->reconnects)
        return false;
    stop_drains(streaming);
    return resume(streaming);
}

static void run(struct streaming *streaming)
{
    struct poll_loop *loop = streaming->loop;
    struct recorder *recorder = loop->recorder;
    struct drain *drain = &recorder->main;
    struct error final_dump = {0};
    if (recorder->summary->writes_into_file) {
        error_set(recorder->err, ERROR_USAGE,
                  "the config has write_into_file, so nothing would "
                  "come over the link");
        error_advise(recorder->err, "Remove that line, or give --on-device.");
        return;
    }
    /* Java dumps that wait for a trigger must be in the session that has it. */
    java_source_init(recorder, recorder->summary->java.on && recorder->summary->has_triggers, NULL);
    const struct tracecfg *config = make_main_config(streaming);
    if (!config || !poll_loop_prepare(loop))
        return;
    if (start_main(recorder, config, MERGE_MAIN)) {
        recorder->start_ts = drain->first_ts ? drain->first_ts : recorder->clock.boot;
        if (java_source_start(recorder) &&
            trace_tailer_start(&recorder->tailer, &recorder->trace, &recorder->events,
                               &recorder->result->verdict, recorder->control.cancel,
                               recorder->err)) {
            await_armed(recorder);
            if (poll_loop_begin(loop))
                poll_loop_run(loop, goes_on, streaming);
        }
        if (drain->has_ended)
            recorder->end_ts = MAX_OF(drain->merger.last_ts, recorder->start_ts);
        if (recorder_is_ok(recorder) && !(drain->has_ended && error_is_set(&drain->failure))) {
            poll_loop_stop(loop);
            if (!recorder->java.plan.in_main_session || drain_join(drain))
                java_source_take_final(recorder, &final_dump);
        }
    }
    if (!recorder->end_ts)
        recorder->end_ts = recorder_time(recorder);
    if (!stop_drains(streaming))
        fail(recorder, &drain->failure);
    else if (error_is_link_loss(&final_dump))
        fail(recorder, &final_dump);
    java_source_finish(recorder);
    recorder->ending.is_complete =
        drain->has_started && !error_is_set(&drain->failure) && !error_is_set(recorder->err);
    recorder->ending.has_device_data = drain->merger.first_ts > 0;
    recorder->ending.stop_timed_out |= drain->result.stop_timed_out;
    if (recorder_is_ok(recorder))
        poll_loop_poll(loop, POLL_LAST);
}

void record_streamed(struct poll_loop *loop)
{
    struct streaming streaming = {loop};
    run(&streaming);
    tracecfg_destroy(&streaming.adapted);
}
