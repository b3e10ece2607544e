/* Why and when each target ended. Android keeps a record of that from version 11 on, for apps, and
 * forgets it when the app is uninstalled. The log fills in. */
#include "record/sources/source.h"

#include <stdio.h>

/* Android writes its record a moment after the process has gone. */
enum { POLLS_TO_WAIT = 2 };

/* Android's record has an OutOfMemoryError as a crash like any other, and on some devices a kill
 * for low memory as a mere signal. */
static const char *better_reason(const char *recorded, const char *logged)
{
    bool is_vague = strcmp(recorded, "unknown") == 0 || strcmp(recorded, "killed") == 0;
    bool is_memory = logged && strstr(logged, "memory");
    return (is_vague && logged) || (is_memory && strcmp(recorded, "crash") == 0) ? logged
                                                                                 : recorded;
}

static void note_exit(struct recorder *recorder, struct tracked_process *tracked,
                      const char *reason, const char *detail)
{
    reason = better_reason(reason, tracked->logged_end);
    tracked->exit_is_noted = true;
    if (recorder->end_ts && tracked->end_ts > recorder->end_ts && recorder->options->collects)
        return;
    note_add_exit(&recorder->notes, tracked->process.pid, tracked->end_ts, reason, detail);

    struct recording_event event = {EVENT_EXIT, .ts = tracked->end_ts, .pid = tracked->process.pid,
                                    .reason = reason};
    snprintf(event.name, sizeof event.name, "%s", tracked->process.name);
    events_post(&recorder->events, &event, "%s (pid %d) %s", tracked->process.name,
                tracked->process.pid, exit_reason_phrase(reason));
}

static void take_record(struct recorder *recorder, const struct android_exit *exit)
{
    int64_t ts = android_boot_time(&recorder->clock, exit->local_time - recorder->clock.zone);
    struct tracked_process *tracked = tracked_find(recorder, exit->pid);
    if (!tracked)
        tracked = tracked_add_unseen(recorder, exit, ts);
    else if (!exit->local_time && tracked->end_ts)
        ts = tracked->end_ts;
    /* An earlier record with the same pid is another process's. */
    if (!tracked || tracked->exit_is_noted || ts < recorder->start_ts - SECOND ||
        ts < tracked->start_ts - MINUTE ||
        (!tracked->end_ts && recorder->end_ts && ts > recorder->end_ts))
        return;
    tracked->end_ts = MAX_OF(tracked->end_ts ? MIN_OF(ts, tracked->end_ts) : ts, tracked->start_ts);

    struct buf detail = {0};
    buf_add_bytes(&detail, exit->label);
    if (exit->label.size && exit->description.size)
        buf_add_text(&detail, ": ");
    buf_add_bytes(&detail, exit->description);
    note_exit(recorder, tracked, exit->reason, buf_text(&detail));
    buf_destroy(&detail);
}

static void ask_about(struct recorder *recorder, struct intern *asked, const char *name)
{
    struct package_name package = package_of(name);
    uint32_t count = intern_count(asked);
    if (!*package.text || intern_add_text(asked, package.text, recorder->err) != count)
        return;
    struct buf output = {0};
    struct error failure = {0};
    if (android_run_on(recorder->device, "dumpsys activity exit-info", package.text,
                       recorder->control.cancel, &output, &failure)) {
        struct android_exit exit;
        for (struct bytes rest = buf_bytes(&output); android_next_exit(&rest, &exit);)
            take_record(recorder, &exit);
    }
    recorder_tolerate(recorder, &failure);
    buf_destroy(&output);
}

static bool is_unexplained(const struct tracked_process *tracked)
{
    return tracked->end_ts && !tracked->exit_is_noted;
}

static void ask_android(struct recorder *recorder, bool is_last)
{
    const struct targets *targets = &recorder->preflight.targets;
    struct intern asked = {0};
    for (size_t i = 0; i < recorder->tracked.count; i++)
        if (is_unexplained(&recorder->tracked.at[i]))
            ask_about(recorder, &asked, recorder->tracked.at[i].process.name);
    for (size_t i = 0; is_last && i < targets->names.count; i++)
        ask_about(recorder, &asked, targets->names.at[i]);
    for (size_t i = 0; is_last && i < targets->packages.count; i++)
        ask_about(recorder, &asked, targets->packages.at[i]);
    intern_destroy(&asked);
}

static void poll_exits(void *state, struct recorder *recorder, enum poll_moment moment)
{
    (void)state;
    if (!recorder->is_reachable)
        return;
    bool is_last = moment == POLL_LAST;
    bool android_tells = recorder->preflight.android.api_level >= ANDROID_11;
    if (android_tells)
        ask_android(recorder, is_last);
    for (size_t i = 0; i < recorder->tracked.count; i++) {
        struct tracked_process *tracked = &recorder->tracked.at[i];
        /* The last look at the list of processes may have come just before the exit. */
        bool has_gone = tracked->end_ts || (is_last && tracked->logged_ts <= recorder->end_ts);
        if (tracked->logged_ts && has_gone && !tracked->exit_is_noted)
            tracked->end_ts = tracked->logged_ts;
        bool may_yet_hear =
            android_tells || (device_has_shell(recorder->device) && !tracked->logged_ts);
        if (is_unexplained(tracked) &&
            (is_last || !may_yet_hear || ++tracked->polls_since_end > POLLS_TO_WAIT))
            note_exit(recorder, tracked, "unknown", tracked->logged_detail);
    }
}

const struct polled_source exit_source = {POLL_WITH_PROCESSES, poll_exits};
