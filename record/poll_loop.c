#include "record/recorder.h"

#include <signal.h>
#include <stdio.h>

#define ROUND_TIME (25 * MILLISECOND)
#define COMMAND_GRACE (10 * SECOND)

/* Looking costs the device a little, so it is done more often only while the app is awaited. */
static int64_t poll_period(const struct recorder *recorder)
{
    return lives_running(recorder) ? 2 * SECOND : SECOND / 2;
}

static struct package_name restarted_package(const struct recorder *recorder)
{
    const char *app = targets_app(&recorder->preflight.targets);
    return package_of(app ? app : "");
}

bool attend_expects_launch(const struct recorder *recorder)
{
    const struct recording_options *options = recorder->options;
    return options->config.restart || options->command || options->waits;
}

bool attend_prepare(struct recorder *recorder)
{
    struct device *device = recorder->device;
    const struct cancel *stop = recorder->control.stop;
    if (recorder->options->config.restart) {
        struct package_name package = restarted_package(recorder);
        if (!*package.text) {
            error_set(recorder->err, ERROR_USAGE, "--restart needs the name of an app");
            return error_advise(recorder->err, "Give one such as com.example.app first.");
        }
        if (!android_find_activity(device, package.text, stop, &recorder->activity,
                                   recorder->err) ||
            !android_stop_app(device, package.text, stop, recorder->err))
            return false;
    }
    if (device_has_shell(device) &&
        !android_read_clock(&recorder->clock, device, stop, recorder->err))
        return false;
    recorder->log_wall = recorder->clock.wall;
    account_open(recorder);
    return recorder_commit(recorder) && cancel_check(stop, recorder->err);
}

static void open_mailbox(struct recorder *recorder)
{
    struct error failure = {0};
    if (recorder->options->detaches ||
        mailbox_open(&recorder->mailbox, recorder->options->path, &failure))
        return;
    error_prefix(&failure, "'heaplapse mark' will not work");
    news_warn(&recorder->news, &failure);
}

static bool start_command(struct recorder *recorder)
{
    struct buf serial = {0}, mailbox = {0};
    buf_printf(&serial, "ANDROID_SERIAL=%s", device_serial(recorder->device));
    buf_printf(&mailbox, MAILBOX_VARIABLE "=%s",
               recorder->mailbox.path ? recorder->mailbox.path : "");
    const char *env[] = {buf_text(&mailbox),
                         device_has_shell(recorder->device) ? buf_text(&serial) : NULL, NULL};
    struct child_options options = {.argv = recorder->options->command,
                                    .env = env,
                                    .output = recorder->options->command_to_stderr ? CHILD_STDERR
                                                                                   : CHILD_INHERIT};

    struct error failure = {0};
    if (buf_check(&serial, recorder->err) && buf_check(&mailbox, recorder->err)) {
        recorder->command_has_started = true;
        if (!child_start(&recorder->command, &options, &failure) &&
            recorder_tolerate(recorder, &failure)) {
            recorder->command.status = failure.kind == ERROR_GONE ? 127 : 126; /* as a shell's */
            error_advise(&failure, "What follows -- is run with no shell, from this folder.");
            news_warn(&recorder->news, &failure);
        }
    }
    buf_destroy(&serial);
    buf_destroy(&mailbox);
    return recorder_is_sound(recorder);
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
    news_lock(&recorder->news)->duration = summary->duration;
    news_unlock(&recorder->news);
    news_start_clock(&recorder->news, recorder->start_ts);
    news_state(&recorder->news, RECORDING_RUNNING, "recording %s%son %s, %s", app ? app : "",
               app ? " " : "", *model ? model : device_serial(recorder->device), buf_text(&until));
    buf_destroy(&until);
}

bool attend_begin(struct recorder *recorder, void (*await_armed)(struct recorder *))
{
    const struct recording_options *options = recorder->options;
    open_mailbox(recorder);
    if (attend_expects_launch(recorder))
        await_armed(recorder);
    lives_poll(recorder, POLL_FIRST);
    announce_start(recorder);
    if (!recorder_commit(recorder) || cancel_is_requested(recorder->control.stop))
        return false;

    if (options->config.restart &&
        !android_start_activity(recorder->device, buf_text(&recorder->activity),
                                recorder->control.cancel, recorder->err))
        return false;
    if (options->waits && !options->config.restart && !lives_running(recorder))
        news_note(&recorder->news, "waiting for the app to start");
    return !options->command || start_command(recorder);
}

void attend_mark(struct recorder *recorder, const struct mark_request *request, int64_t ts,
                 struct mark_receipt *receipt, struct error *failure)
{
    note_add_mark(&recorder->notes, request->name, ts);
    if (!recorder_commit(recorder)) {
        error_copy(failure, recorder->err);
        return;
    }
    *receipt = (struct mark_receipt){ts, MAX_OF(ts - recorder->start_ts, 0)};
    struct recording_event event = {EVENT_MARK, .ts = ts};
    snprintf(event.name, sizeof event.name, "%s", request->name);
    news_post(&recorder->news, &event, "mark '%s' at %s", request->name,
              duration_label(receipt->elapsed).text);
    if (request->dumps)
        receipt->java_dumps = recorder_java_take(recorder, false, failure);
}

static void serve_mark(struct recorder *recorder, int64_t patience)
{
    struct mark_request request;
    struct stream *sender =
        mailbox_receive(&recorder->mailbox, wait_for(patience, recorder->control.stop), &request);
    if (!sender)
        return;
    struct mark_receipt receipt = {0};
    struct error failure = {0};
    if (request.dumps) /* the app may have started since the last look */
        lives_poll(recorder, POLL_ROUTINE);
    if (recorder_ask_time(recorder))
        attend_mark(recorder, &request, recorder_time(recorder), &receipt, &failure);
    else
        error_set(&failure, ERROR_GONE,
                  "the mark was not stored: the device does not tell its time");
    mailbox_answer(sender, &receipt, &failure);
}

/* Ctrl-C reaches the command too, which may then exit with any status. */
static bool command_is_done(struct recorder *recorder)
{
    recorder->command_was_done |= recorder->command_has_started &&
                                  child_has_ended(&recorder->command) &&
                                  !cancel_is_requested(recorder->control.stop);
    return recorder->command_was_done;
}

static bool should_stop(struct recorder *recorder)
{
    return !recorder_is_sound(recorder) || command_is_done(recorder) ||
           cancel_is_requested(recorder->control.stop) || recorder->outlook.over_size;
}

bool attend(struct recorder *recorder)
{
    serve_mark(recorder, ROUND_TIME);
    if (should_stop(recorder))
        return false;
    if (clock_now() >= recorder->next_poll ||
        recorder_time(recorder) >= recorder->polled_ts + poll_period(recorder)) {
        lives_poll(recorder, POLL_ROUTINE);
        recorder_java_poll(recorder);
        recorder->next_poll = clock_now() + poll_period(recorder);
    }
    outlook_update(recorder);
    return recorder_commit(recorder) && !should_stop(recorder);
}

void attend_end(struct recorder *recorder)
{
    news_state(&recorder->news, RECORDING_STOPPING, "stopping, and waiting for the final dumps");
    mailbox_close(&recorder->mailbox);
    recorder->was_stopped = true;
    recorder->was_interrupted = !recorder->end_ts && cancel_is_requested(recorder->control.stop);
    lives_poll(recorder, POLL_ROUTINE);
    note_add_number_fact(&recorder->notes, "stop_ts", recorder_time(recorder));
    recorder_commit(recorder);
}

void attend_command_end(struct recorder *recorder)
{
    struct child *command = &recorder->command;
    const struct cancel *stop = recorder->control.stop;
    if (!recorder->command_has_started)
        return;
    /* A test run is not spoilt just because its recording is over. */
    if (!child_has_ended(command) && !cancel_is_requested(stop))
        news_note(&recorder->news, "the recording has ended; waiting for the command");
    while (!command_is_done(recorder) && nap(ROUND_TIME, stop))
        continue;

    recorder->result->command_failed = command->status != 0 && recorder->command_was_done;
    if (!recorder->command_was_done && !recorder->was_interrupted && recorder_is_sound(recorder)) {
        recorder_report(recorder, (struct problem){SEVERITY_NOTE, "ended_early"},
                        "the command was interrupted, after the recording had ended");
        recorder_commit(recorder);
    }
    if (!child_has_ended(command)) {
        struct error ignored = {0};
        kill(command->pid, SIGTERM);
        child_wait(command, wait_for(COMMAND_GRACE, recorder->control.cancel), &ignored);
    }
    child_destroy(command);
    recorder->result->command_status = (struct amount){true, command->status};
}
