/* The perfetto command, with a binary config. */
#include "shell/tools.h"

#include "base/text.h"
#include "events.h"
#include "pb.h"
#include "phone/storage.h"
#include "settings.h"
#include "traced/recording.h"
#include "traced/service_state.h"

#include <stdio.h>

/* Where a trace waits that is bound for standard output. */
#define SPOOL "/proc/perfetto/stdout"

enum { SHELL_UID = 2000, CONFIG_WRITE_INTO_FILE = 8, NOT_DETACHED = 2 };

static int start_process(const struct invocation *call)
{
    struct process *process = process_start(PROCESS_DAEMON, "perfetto", 1, SHELL_UID);
    process->usual_rss_kb = 5 * KIB;
    for (size_t i = 1; i < call->argc; i++) {
        size_t used = strlen(process->arguments);
        snprintf(process->arguments + used, sizeof process->arguments - used, " %s", call->argv[i]);
    }
    return process->pid;
}

/* Of an argument such as --name=value; or NULL. */
static const char *value_after(const struct invocation *call, const char *prefix)
{
    for (size_t i = 1; i < call->argc; i++)
        if (text_starts_with(call->argv[i], prefix))
            return call->argv[i] + strlen(prefix);
    return NULL;
}

static bool is_in_background(const struct invocation *call)
{
    return has_argument(call, "-d") || has_argument(call, "--background") ||
           has_argument(call, "-D") || has_argument(call, "--background-wait");
}

static int start_detached(struct invocation *call, struct bytes config, const char *path)
{
    struct error refusal = {0};
    if (is_in_background(call))
        return complain(call, "--detach and --background are mutually exclusive");
    if (!pb_number(config, CONFIG_WRITE_INTO_FILE))
        return complain(call, "TraceConfig's write_into_file must be true when using --detach");
    store_open(&files, path);
    struct recording *recording = recording_enable(config, OWNER_NOBODY, path, &refusal);
    if (!recording)
        return complain(call, "Service error: %s", refusal.cause);
    recording->key = must_copy(bytes_of_text(value_after(call, "--detach=")));
    if (!recording->config.duration && !recording->config.trigger_timeout)
        event_add_violation("a detached session has no bound on its duration");
    return 0;
}

static int attach(struct invocation *call, const char *key)
{
    struct recording *recording = recording_detached_as(bytes_of_text(key));
    if (!recording) {
        complain(call, "Session re-attach failed. Check service logs for details");
        return is_in_background(call) ? 0 : NOT_DETACHED;
    }
    recording->owner = OWNER_TOOL;
    recording->tool_pid = start_process(call);
    recording->tool_hangs = recording->state == RECORDING_STOPPED;
    if (has_argument(call, "--stop") && settings.fault != FAULT_DEAF) {
        recording_flush(recording);
        recording_disable(recording);
    }
    if (is_in_background(call)) {
        buf_printf(&call->out, "%d\n", recording->tool_pid);
        return 0;
    }
    call->pid = recording->tool_pid;
    return STILL_RUNNING;
}

static int start(struct invocation *call, struct bytes config)
{
    const char *path = option_value(call, "-o");
    struct error refusal = {0};
    if (!config.size || !pb_is_sound(config) || has_argument(call, "--txt"))
        return complain(call, "The trace config is invalid, bailing out.");
    if (!path || !(same(path, "-") || text_starts_with(path, TRACE_FOLDER)))
        return complain(call, "Failed to open %s (errno: 13, Permission denied)", path ? path : "");
    if (!settings.traced)
        return complain(call,
                        "Could not connect to the traced socket /dev/socket/traced_consumer.");

    if (value_after(call, "--detach="))
        return start_detached(call, config, path);

    int pid = start_process(call);
    struct recording *recording =
        recording_enable(config, OWNER_TOOL, same(path, "-") ? SPOOL : path, &refusal);
    if (recording) {
        recording->tool_pid = pid;
    } else {
        process_end(pid);
        log_add(pid, 'E', "perfetto", "Service error: %s", refusal.cause);
    }
    if (is_in_background(call)) { /* it has forked before it hears of a refusal */
        buf_printf(&call->out, "%d\n", pid);
        return 0;
    }
    call->pid = recording ? pid : 0;
    return recording ? STILL_RUNNING : complain(call, "Service error: %s", refusal.cause);
}

static int await_end(struct invocation *call)
{
    if (recording_of_tool(call->pid))
        return STILL_RUNNING;
    call->pid = 0;
    buf_move(&call->out, store_open(&files, SPOOL));
    store_remove(&files, SPOOL);
    return 0;
}

int tool_perfetto(struct invocation *call)
{
    const char *source = option_value(call, "-c");
    if (call->pid)
        return await_end(call);
    if (has_argument(call, "--query-raw") && settings.android >= 11) {
        service_state_add_producers(&call->out);
        service_state_add_recordings(&call->out);
        return 0;
    }
    if (value_after(call, "--attach="))
        return attach(call, value_after(call, "--attach="));
    if (value_after(call, "--is_detached="))
        return recording_detached_as(bytes_of_text(value_after(call, "--is_detached=")))
                   ? 0
                   : NOT_DETACHED;
    if (!source)
        return complain(call, "The TraceConfig is empty");
    if (same(source, "-"))
        return call->input_ended ? start(call, buf_bytes(&call->in)) : STILL_RUNNING;
    const struct buf *file = store_find(&files, source);
    if (!file || !text_starts_with(source, CONFIG_FOLDER))
        return complain(call, "Could not open %s (errno: 13, Permission denied)", source);
    return start(call, buf_bytes(file));
}
