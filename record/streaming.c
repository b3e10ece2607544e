/* A recording that is drained over the link as it runs. */
#include "record/recorder.h"

#define FLUSH_PERIOD (2 * SECOND)
#define ARMING_TIME (10 * SECOND)

struct drain_plan live_plan(struct recorder *recorder, const struct tracecfg *config,
                            enum splice_role role)
{
    /* On Android 10 every flush is a heap dump. */
    bool flushes =
        role != SPLICE_SIDE && !config->summary.has_triggers &&
        !(recorder->preflight.android.api_level == ANDROID_10 && config->summary.native.on);
    /* Outside Android heapprofd lives inside the app, and so cannot come before it. */
    bool awaits_arming = role == SPLICE_MAIN && attend_expects_launch(recorder) &&
                         config->summary.native.on && !config->summary.has_triggers &&
                         device_has_shell(recorder->device);
    return (struct drain_plan){.device = recorder->device,
                               .config = config,
                               .spool = &recorder->trace,
                               .news = &recorder->news,
                               .role = role,
                               .compresses = recorder_compresses(recorder),
                               .awaits_arming = awaits_arming,
                               .flush_period = flushes ? FLUSH_PERIOD : 0,
                               .poll_period = recorder_poll_period(recorder),
                               .unshown_buffer = recorder->java.plan.session.gauge,
                               .cancel = recorder->control.cancel};
}

/* The config itself, unless its Java dumps get a session of their own. NULL on failure. */
static const struct tracecfg *make_main_config(struct recorder *recorder)
{
    const struct tracecfg *config = &recorder->preflight.config;
    if (!config->summary.java.on || recorder->java.plan.in_main_session)
        return config;
    return tracecfg_without_java(&recorder->adapted, config, recorder->err) ? &recorder->adapted
                                                                            : NULL;
}

/* Returns once the first read is in the file, or the drain has ended. Tells whether it started. */
static bool start_main(struct recorder *recorder, const struct tracecfg *config,
                       enum splice_role role)
{
    struct drain *drain = &recorder->main;
    struct drain_plan plan = live_plan(recorder, config, role);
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
            news_post(&recorder->news, &(struct recording_event){EVENT_WARNING},
                      "heapprofd has not started after %s, so the app's first allocations may be "
                      "missed",
                      duration_label(ARMING_TIME).text);
            return;
        }
    }
}

/* Tells whether the main recording ended well. */
static bool stop_drains(struct recorder *recorder)
{
    late_stop(recorder);
    drain_stop(&recorder->main);
    java_dumps_stop(&recorder->java, recorder->err);
    bool ok = drain_join(&recorder->main);
    late_join(recorder);
    return ok;
}

/* A lost link */

static bool make_resumed_config(struct recorder *recorder, int64_t left)
{
    tracecfg_destroy(&recorder->adapted);
    const struct tracecfg *config = make_main_config(recorder);
    return config &&
           (config == &recorder->adapted ||
            tracecfg_read(&recorder->adapted, buf_bytes(&config->bytes),
                          &recorder->preflight.traits, recorder->err)) &&
           (!recorder->summary->duration ||
            tracecfg_set_duration(&recorder->adapted, MAX_OF(left, SECOND), recorder->err));
}

/* traced freed the recording when the link went, so a new one goes on in the same file. The time
 * in between counts towards the duration. */
static bool resume(struct recorder *recorder)
{
    struct error loss = recorder->main.failure;
    int64_t lost_ts = recorder->main.read_ts ? recorder->main.read_ts : recorder_time(recorder);
    recorder->polled_ts = recorder_time(recorder);
    for (bool started = false; !started;) {
        if (!recorder_reconnect(recorder, &loss) ||
            !make_resumed_config(recorder, recorder->start_ts + recorder->summary->duration -
                                               recorder_time(recorder)))
            return false;
        started = start_main(recorder, &recorder->adapted, SPLICE_RESUMED);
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
    news_state(&recorder->news, RECORDING_RUNNING, "recording again, after a gap of %s",
               duration_label(back_ts - lost_ts).text);
    lives_poll(recorder, POLL_FIRST);
    return recorder_java_start(recorder) && recorder_commit(recorder);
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

/* Runs until it is time to stop, or the recording has ended. */
static void supervise(struct recorder *recorder)
{
    const struct drain *drain = &recorder->main;
    for (;;) {
        while (!drain->has_ended) {
            late_cover(recorder);
            if (!attend(recorder))
                return;
        }
        if (!error_is_link_loss(&drain->failure) || !recorder->options->reconnects)
            return;
        stop_drains(recorder);
        if (!resume(recorder))
            return;
    }
}

void record_live(struct recorder *recorder)
{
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
    recorder_java_init(recorder, recorder->summary->java.on && recorder->summary->has_triggers,
                       NULL);
    const struct tracecfg *config = make_main_config(recorder);
    if (!config || !attend_prepare(recorder))
        return;
    if (start_main(recorder, config, SPLICE_MAIN)) {
        recorder->start_ts = drain->first_ts ? drain->first_ts : recorder->clock.boot;
        if (recorder_java_start(recorder) &&
            follower_start(&recorder->follower, &recorder->trace, &recorder->news,
                           &recorder->result->verdict, recorder->control.cancel, recorder->err) &&
            attend_begin(recorder, await_armed))
            supervise(recorder);
        if (drain->has_ended)
            recorder->end_ts = MAX_OF(drain->splice.last_ts, recorder->start_ts);
        if (recorder_is_sound(recorder) && !(drain->has_ended && error_is_set(&drain->failure))) {
            attend_end(recorder);
            if (!recorder->java.plan.in_main_session || drain_join(drain))
                recorder_java_take_final(recorder, &final_dump);
        }
    }
    if (!recorder->end_ts)
        recorder->end_ts = recorder_time(recorder);
    if (!stop_drains(recorder))
        fail(recorder, &drain->failure);
    else if (error_is_link_loss(&final_dump))
        fail(recorder, &final_dump);
    recorder_java_finish(recorder);
    recorder->is_complete =
        drain->has_started && !error_is_set(&drain->failure) && !error_is_set(recorder->err);
    recorder->has_device_data = drain->splice.first_ts > 0;
    recorder->logged.stop_timed_out |= drain->result.stop_timed_out;
    if (recorder_is_sound(recorder))
        lives_poll(recorder, POLL_LAST);
}
