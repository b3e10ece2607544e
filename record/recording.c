#include "record/recording.h"

#include "record/recorder.h"

#define NEWS_PERIOD (50 * MILLISECOND)

const char *recording_state_name(enum recording_state state)
{
    static const char *const names[] = {
        [RECORDING_STARTING] = "starting",         [RECORDING_RUNNING] = "recording",
        [RECORDING_RECONNECTING] = "reconnecting", [RECORDING_STOPPING] = "stopping",
        [RECORDING_FINISHED] = "finished",         [RECORDING_DETACHED] = "detached",
        [RECORDING_CANCELLED] = "cancelled",       [RECORDING_FAILED] = "error",
    };
    return names[state];
}

bool recording_options_check(const struct recording_options *o, const struct route *route,
                             struct error *err)
{
    const char *shell = "Use a route to an Android device, such as --via adb.";
    bool no_shell = !route_has_shell(route);
    const struct {
        bool holds;
        const char *cause, *remedy;
    } rules[] = {
        {no_shell && o->config.restart, "--restart needs a shell, which this route lacks", shell},
        {no_shell && (o->on_device || o->detaches || o->collects),
         "recording on the device needs a shell, which this route lacks", shell},
        {o->detaches && o->command, "--detach returns at once, so it cannot wrap a command",
         "Run the command afterwards, and then 'heaplapse collect'."},
        {o->poll.given && o->poll.value < 10 * MILLISECOND, "--poll must be at least 10ms",
         "Leave it out for 3s."},
        {o->max_size.given && !o->max_size.value, "--max-size must be more than 0",
         "Leave it out for no limit."},
        {o->reconnect_timeout.given && !o->reconnects && !o->on_device,
         "--reconnect-timeout needs --reconnect or --on-device", "Add one, or leave it out."},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].holds) {
            error_set(err, ERROR_USAGE, "%s", rules[i].cause);
            return error_advise(err, "%s", rules[i].remedy);
        }
    }
    return true;
}

static bool run_preflight(struct recorder *recorder)
{
    const struct recording_options *options = recorder->options;
    struct preflight *preflight = &recorder->preflight;
    struct preflight_request request = {
        .options = options->collects ? NULL : &options->config,
        .app_may_come_later = options->waits || options->command,
        .is_monitored = options->is_monitored,
        .cancel = recorder->control.stop,
    };
    if (!preflight_run(preflight, recorder->device, &request, recorder->err))
        return false;
    preflight->targets.skips_isolated = strcmp(preflight->android.build_type, "user") == 0;
    if (options->collects)
        return true;
    if (!preflight_require(preflight, recorder->err))
        return false;
    recorder_announce_checks(recorder, 0);
    for (struct bytes rest = buf_bytes(&preflight->config.notes); rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        news_note(&recorder->news, "%.*s", (int)line.size, (const char *)line.data);
    }
    return cancel_check(recorder->control.stop, recorder->err);
}

static enum recording_state final_state(const struct recorder *recorder)
{
    if (error_is_set(recorder->err))
        return recorder->err->kind == ERROR_CANCELLED ? RECORDING_CANCELLED : RECORDING_FAILED;
    return recorder->result->has_trace ? RECORDING_FINISHED : RECORDING_DETACHED;
}

static void conduct(struct thread *thread)
{
    struct recorder *recorder = CONTAINER_OF(thread, struct recorder, conductor);
    const struct recording_options *options = recorder->options;
    struct recording_result *result = recorder->result;
    bool is_open = options->file ? spool_take(&recorder->trace, options->file, recorder->err)
                                 : spool_open(&recorder->trace, options->path, recorder->err);
    if (is_open && run_preflight(recorder)) {
        if (options->collects)
            collect_from_device(recorder);
        else if (options->on_device || options->detaches || recorder->preflight.socket_refused)
            record_on_device(recorder);
        else
            record_live(recorder);
    }
    if (error_is_link_loss(recorder->err))
        error_advise(recorder->err, "Check the link to the device, and try again.");
    mailbox_close(&recorder->mailbox);
    result->has_trace = recorder->trace.is_published;
    if (result->has_trace)
        account_close(recorder);
    attend_command_end(recorder);
    result->has_verdict = follower_finish(&recorder->follower, recorder->err);
    result->trace_size = recorder->trace.size;
    result->elapsed = MAX_OF(recorder->end_ts - recorder->start_ts, 0);

    result->state = final_state(recorder);
    news_state(&recorder->news, result->state, "%s", recording_state_name(result->state));
    cancel_request(&recorder->done);
}

static void recorder_destroy(struct recorder *recorder)
{
    java_dumps_destroy(&recorder->java);
    spool_close(&recorder->trace);
    preflight_destroy(&recorder->preflight);
    tracecfg_destroy(&recorder->adapted);
    buf_destroy(&recorder->notes);
    buf_destroy(&recorder->activity);
    vec_free(&recorder->lives);
    vec_free(&recorder->out_of_memory_pids);
    intern_destroy(&recorder->names);
    intern_destroy(&recorder->siblings);
    intern_destroy(&recorder->checked_names);
    intern_destroy(&recorder->late_names);
}

bool recording_run(struct device *device, const struct recording_options *options,
                   const struct recording_observer *observer,
                   const struct recording_control *control, struct recording_result *result,
                   struct error *err)
{
    *result = (struct recording_result){.state = RECORDING_FAILED};
    struct recorder recorder = {
        .device = device, .options = options, .control = *control, .result = result, .err = err};
    recorder.summary = &recorder.preflight.config.summary;
    recorder.target = &recorder.trace;
    if (!recording_options_check(options, device_route(device), err) ||
        !cancel_init(&recorder.done, err))
        return false;

    news_init(&recorder.news);
    if (thread_start(&recorder.conductor, conduct, err)) {
        for (bool goes_on = true; goes_on;) {
            goes_on = nap(NEWS_PERIOD, &recorder.done);
            news_deliver(&recorder.news, observer);
        }
        thread_stop(&recorder.conductor);
        recorder_destroy(&recorder);
    }
    news_destroy(&recorder.news);
    cancel_destroy(&recorder.done);
    return !error_is_set(err);
}
