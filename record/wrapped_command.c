#include "record/wrapped_command.h"

#include "record/sources/mark_socket.h"

#include <signal.h>

#define WAIT_STEP (25 * MILLISECOND)
#define COMMAND_GRACE (10 * SECOND)

bool wrapped_command_start(struct wrapped_command *command, struct recorder *recorder)
{
    struct buf serial = {0}, socket = {0};
    buf_printf(&serial, "ANDROID_SERIAL=%s", device_serial(recorder->device));
    buf_printf(&socket, MARK_SOCKET_VARIABLE "=%s",
               recorder->mark_socket ? recorder->mark_socket : "");
    const char *env[] = {buf_text(&socket),
                         device_has_shell(recorder->device) ? buf_text(&serial) : NULL, NULL};
    struct child_options options = {.argv = recorder->options->command,
                                    .env = env,
                                    .output = recorder->options->command_to_stderr ? CHILD_STDERR
                                                                                   : CHILD_INHERIT};

    struct error failure = {0};
    if (buf_check(&serial, recorder->err) && buf_check(&socket, recorder->err)) {
        command->has_started = true;
        if (!child_start(&command->child, &options, &failure) &&
            recorder_tolerate(recorder, &failure)) {
            command->child.status = failure.kind == ERROR_GONE ? 127 : 126; /* as a shell's */
            error_advise(&failure, "What follows -- is run with no shell, from this folder.");
            events_warn(&recorder->events, &failure);
        }
    }
    buf_destroy(&serial);
    buf_destroy(&socket);
    return recorder_is_ok(recorder);
}

/* Ctrl-C reaches the command too, which may then exit with any status. */
bool wrapped_command_is_done(struct wrapped_command *command, struct recorder *recorder)
{
    recorder->ending.command_was_done |= command->has_started && child_has_ended(&command->child) &&
                                         !cancel_is_requested(recorder->control.stop);
    return recorder->ending.command_was_done;
}

void wrapped_command_finish(struct wrapped_command *command, struct recorder *recorder)
{
    struct child *child = &command->child;
    const struct cancel *stop = recorder->control.stop;
    if (!command->has_started)
        return;
    /* A test run is not spoilt just because its recording is over. */
    if (!child_has_ended(child) && !cancel_is_requested(stop))
        events_note(&recorder->events, "the recording has ended; waiting for the command");
    while (!wrapped_command_is_done(command, recorder) && nap(WAIT_STEP, stop))
        continue;

    recorder->result->command_failed = child->status != 0 && recorder->ending.command_was_done;
    if (!recorder->ending.command_was_done && !recorder->ending.was_interrupted &&
        recorder_is_ok(recorder)) {
        recorder_report(recorder, (struct problem){SEVERITY_NOTE, "ended_early"},
                        "the command was interrupted, after the recording had ended");
        recorder_commit(recorder);
    }
    if (!child_has_ended(child)) {
        struct error ignored = {0};
        kill(child->pid, SIGTERM);
        child_wait(child, wait_for(COMMAND_GRACE, recorder->control.cancel), &ignored);
    }
    child_destroy(child);
    recorder->result->command_status = (struct amount){true, child->status};
}
