#include "record/recording.h"

#include "record/expected_dumps.h"
#include "record/on_device.h"
#include "record/streaming.h"

#define DELIVERY_PERIOD (50 * MILLISECOND)

struct recording_thread {
    struct recorder recorder;
    struct thread thread;
    struct cancel done;
};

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
        {o->meminfo_interval.value && o->meminfo_interval.value < 2 * SECOND,
         "--meminfo-interval must be at least 2s, or 0", "Leave it out for 10s."},
        {o->meminfo_interval.value && (no_shell || o->detaches),
         "--meminfo-interval needs a shell for as long as it records",
         "Leave it out, or use a route such as --via adb without --detach."},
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
        events_note(&recorder->events, "%.*s", (int)line.size, (const char *)line.data);
    }
    return cancel_check(recorder->control.stop, recorder->err);
}

static enum recording_state final_state(const struct recorder *recorder)
{
    if (error_is_set(recorder->err))
        return recorder->err->kind == ERROR_CANCELLED ? RECORDING_CANCELLED : RECORDING_FAILED;
    return recorder->result->has_trace ? RECORDING_FINISHED : RECORDING_DETACHED;
}

static void run_recorder(struct thread *thread)
{
    struct recording_thread *run = CONTAINER_OF(thread, struct recording_thread, thread);
    struct recorder *recorder = &run->recorder;
    struct poll_loop loop;
    const struct recording_options *options = recorder->options;
    struct recording_result *result = recorder->result;
    bool is_open = options->file
                       ? trace_writer_take(&recorder->trace, options->file, recorder->err)
                       : trace_writer_open(&recorder->trace, options->path, recorder->err);
    if (poll_loop_init(&loop, recorder) && is_open && run_preflight(recorder)) {
        if (options->collects)
            collect_from_device(&loop);
        else if (options->on_device || options->detaches || recorder->preflight.socket_refused)
            record_on_device(&loop);
        else
            record_streamed(&loop);
    }
    if (error_is_link_loss(recorder->err))
        error_advise(recorder->err, "Check the link to the device, and try again.");
    poll_loop_close(&loop);
    result->has_trace = recorder->trace.is_published;
    if (result->has_trace)
        expected_dumps_close(recorder);
    wrapped_command_finish(&loop.command, recorder);
    result->has_verdict = trace_tailer_finish(&recorder->tailer, recorder->err);
    result->trace_size = recorder->trace.size;
    result->elapsed = MAX_OF(recorder->end_ts - recorder->start_ts, 0);

    result->state = final_state(recorder);
    events_state(&recorder->events, result->state, "%s", recording_state_name(result->state));
    cancel_request(&run->done);
}

bool recording_run(struct device *device, const struct recording_options *options,
                   const struct recording_observer *observer,
                   const struct recording_control *control, struct recording_result *result,
                   struct error *err)
{
    *result = (struct recording_result){.state = RECORDING_FAILED};
    struct recording_thread run = {
        {.device = device, .options = options, .control = *control, .result = result, .err = err}};
    struct recorder *recorder = &run.recorder;
    recorder->summary = &recorder->preflight.config.summary;
    recorder->target = &recorder->trace;
    if (!recording_options_check(options, device_route(device), err) ||
        !cancel_init(&run.done, err))
        return false;

    events_init(&recorder->events);
    if (thread_start(&run.thread, run_recorder, err)) {
        for (bool goes_on = true; goes_on;) {
            goes_on = nap(DELIVERY_PERIOD, &run.done);
            events_deliver(&recorder->events, observer);
        }
        thread_stop(&run.thread);
        recorder_destroy(recorder);
    }
    events_destroy(&recorder->events);
    cancel_destroy(&run.done);
    return !error_is_set(err);
}
