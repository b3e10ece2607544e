#include "record/poll_loop.h"

#include "record/expected_dumps.h"

#define LIST_SOURCE(name) &(name),
static const struct polled_source *const sources[] = {POLLED_SOURCES(LIST_SOURCE)};

bool poll_loop_init(struct poll_loop *loop, struct recorder *recorder)
{
    *loop = (struct poll_loop){recorder};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->state_size &&
            !(loop->states[i] = mem_new(1, sources[i]->state_size, recorder->err)))
            return false;
    return true;
}

void poll_loop_poll(struct poll_loop *loop, enum poll_moment moment)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->moments & moment)
            sources[i]->poll(loop->states[i], loop->recorder, moment);
}

void poll_loop_close(struct poll_loop *loop)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (loop->states[i] && sources[i]->close)
            sources[i]->close(loop->states[i], loop->recorder);
        free(loop->states[i]);
    }
    buf_destroy(&loop->activity);
}

/* Looking costs the device a little, so it is done more often only while the app is awaited. */
static int64_t poll_period(const struct recorder *recorder)
{
    return tracked_running(recorder) ? 2 * SECOND : SECOND / 2;
}

static struct package_name restarted_package(const struct recorder *recorder)
{
    const char *app = targets_app(&recorder->preflight.targets);
    return package_of(app ? app : "");
}

bool poll_loop_prepare(struct poll_loop *loop)
{
    struct recorder *recorder = loop->recorder;
    struct device *device = recorder->device;
    const struct cancel *stop = recorder->control.stop;
    if (recorder->options->config.restart) {
        struct package_name package = restarted_package(recorder);
        if (!*package.text) {
            error_set(recorder->err, ERROR_USAGE, "--restart needs the name of an app");
            return error_advise(recorder->err, "Give one such as com.example.app first.");
        }
        if (!android_find_activity(device, package.text, stop, &loop->activity, recorder->err) ||
            !android_stop_app(device, package.text, stop, recorder->err))
            return false;
    }
    if (device_has_shell(device) &&
        !android_read_clock(&recorder->clock, device, stop, recorder->err))
        return false;
    recorder->start_wall = recorder->clock.wall;
    expected_dumps_open(recorder);
    return recorder_commit(recorder) && cancel_check(stop, recorder->err);
}

static void announce_start(struct recorder *recorder)
{
    const struct tracecfg_summary *summary = recorder->summary;
    const char *app = targets_app(&recorder->preflight.targets),
               *model = recorder->preflight.android.model;
    struct buf until = {0};
    if (summary->duration)
        buf_printf(&until, "for %s", duration_label(summary->duration).text);
    else
        buf_printf(&until, "until %s", recorder->options->command ? "the command ends" : "stopped");
    events_lock(&recorder->events)->duration = summary->duration;
    events_unlock(&recorder->events);
    events_start_clock(&recorder->events, recorder->start_ts);
    events_state(&recorder->events, RECORDING_RUNNING, "recording %s%son %s, %s", app ? app : "",
                 app ? " " : "", *model ? model : device_serial(recorder->device),
                 buf_text(&until));
    buf_destroy(&until);
}

bool poll_loop_begin(struct poll_loop *loop)
{
    struct recorder *recorder = loop->recorder;
    const struct recording_options *options = recorder->options;
    poll_loop_poll(loop, POLL_FIRST);
    announce_start(recorder);
    if (!recorder_commit(recorder) || cancel_is_requested(recorder->control.stop))
        return false;

    if (options->config.restart &&
        !android_start_activity(recorder->device, buf_text(&loop->activity),
                                recorder->control.cancel, recorder->err))
        return false;
    if (options->waits && !options->config.restart && !tracked_running(recorder))
        events_note(&recorder->events, "waiting for the app to start");
    return !options->command || wrapped_command_start(&loop->command, recorder);
}

static bool should_stop(struct poll_loop *loop)
{
    struct recorder *recorder = loop->recorder;
    return !recorder_is_ok(recorder) || wrapped_command_is_done(&loop->command, recorder) ||
           cancel_is_requested(recorder->control.stop) || recorder->ending.over_size;
}

void poll_loop_run(struct poll_loop *loop, bool (*goes_on)(void *context), void *context)
{
    struct recorder *recorder = loop->recorder;
    while (!should_stop(loop) && goes_on(context)) {
        if (clock_now() >= recorder->next_poll ||
            recorder_time(recorder) >= recorder->polled_ts + poll_period(recorder)) {
            poll_loop_poll(loop, POLL_ROUTINE);
            recorder->next_poll = clock_now() + poll_period(recorder);
            recorder_commit(recorder);
        }
        poll_loop_poll(loop, POLL_ROUND);
        recorder_commit(recorder);
    }
}

void poll_loop_stop(struct poll_loop *loop)
{
    struct recorder *recorder = loop->recorder;
    events_state(&recorder->events, RECORDING_STOPPING,
                 "stopping, and waiting for the final dumps");
    recorder->ending.was_stopped = true;
    recorder->ending.was_interrupted =
        !recorder->end_ts && cancel_is_requested(recorder->control.stop);
    poll_loop_poll(loop, POLL_STOP);
    note_add_number_fact(&recorder->notes, "stop_ts", recorder_time(recorder));
    recorder_commit(recorder);
}
