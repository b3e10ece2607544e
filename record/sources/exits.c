/* Why and when each target ended. Android keeps a record of that from version 11 on, for apps, and
 * forgets it when the app is uninstalled. The log fills in. */
#include "record/recorder.h"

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

static void note_exit(struct recorder *recorder, struct life *life, const char *reason,
                      const char *detail)
{
    reason = better_reason(reason, life->logged_end);
    life->exit_is_noted = true;
    if (recorder->end_ts && life->end_ts > recorder->end_ts && recorder->options->collects)
        return;
    note_add_exit(&recorder->notes, life->process.pid, life->end_ts, reason, detail);

    struct recording_event event = {EVENT_EXIT, .ts = life->end_ts, .pid = life->process.pid,
                                    .reason = reason};
    snprintf(event.name, sizeof event.name, "%s", life->process.name);
    news_post(&recorder->news, &event, "%s (pid %d) %s", life->process.name, life->process.pid,
              exit_reason_phrase(reason));
}

/* A life that began and ended between two polls, or while nobody was polling. */
static struct life *add_unseen(struct recorder *recorder, const struct android_exit *exit,
                               int64_t ts)
{
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)MIN_OF(exit->process.size, sizeof name),
             exit->process.size ? (const char *)exit->process.data : "");
    struct process process = {exit->pid, .uid = exit->uid, .name = name};
    bool was_restarted = recorder->options->config.restart &&
                         process_list_find(&recorder->preflight.processes, exit->pid);
    if (was_restarted || ts < recorder->start_ts || (recorder->end_ts && ts > recorder->end_ts) ||
        !targets_include(&recorder->preflight.targets, &process))
        return NULL;
    struct life *life = lives_add(recorder, &process, ts);
    for (size_t i = 0; life && i < recorder->out_of_memory_pids.count; i++)
        if (recorder->out_of_memory_pids.at[i] == (uint32_t)exit->pid)
            life->logged_end = "out_of_memory";
    return life;
}

static void take_record(struct recorder *recorder, const struct android_exit *exit)
{
    int64_t ts = android_boot_time(&recorder->clock, exit->local_time - recorder->clock.zone);
    struct life *life = lives_find(recorder, exit->pid);
    if (!life)
        life = add_unseen(recorder, exit, ts);
    else if (!exit->local_time && life->end_ts)
        ts = life->end_ts;
    /* An earlier record with the same pid is another process's. */
    if (!life || life->exit_is_noted || ts < recorder->start_ts - SECOND ||
        ts < life->start_ts - MINUTE ||
        (!life->end_ts && recorder->end_ts && ts > recorder->end_ts))
        return;
    life->end_ts = MAX_OF(life->end_ts ? MIN_OF(ts, life->end_ts) : ts, life->start_ts);

    struct buf detail = {0};
    buf_add_bytes(&detail, exit->label);
    if (exit->label.size && exit->description.size)
        buf_add_text(&detail, ": ");
    buf_add_bytes(&detail, exit->description);
    note_exit(recorder, life, exit->reason, buf_text(&detail));
    buf_destroy(&detail);
}

void exits_take_logged(struct recorder *recorder, const struct android_exit *exit, int64_t ts)
{
    struct life *life = lives_find(recorder, exit->pid);
    if (!life && exit->process.size && (life = add_unseen(recorder, exit, ts)))
        life->end_ts = ts;
    if (!life || life->exit_is_noted || life->logged_ts ||
        (exit->process.size && !bytes_is(exit->process, life->process.name)))
        return;
    life->logged_ts = MAX_OF(ts, life->start_ts);
    /* A kill that follows a crash only clears up. */
    if (life->logged_end && strcmp(exit->reason, "low_memory") != 0)
        return;
    life->logged_end = exit->reason;
    uint32_t detail = exit->description.size
                          ? intern_add(&recorder->names, exit->description, recorder->err)
                          : NONE;
    life->logged_detail = detail == NONE ? NULL : intern_text(&recorder->names, detail);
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

static bool is_unexplained(const struct life *life)
{
    return life->end_ts && !life->exit_is_noted;
}

static void ask_android(struct recorder *recorder, bool is_last)
{
    const struct targets *targets = &recorder->preflight.targets;
    struct intern asked = {0};
    for (size_t i = 0; i < recorder->lives.count; i++)
        if (is_unexplained(&recorder->lives.at[i]))
            ask_about(recorder, &asked, recorder->lives.at[i].process.name);
    for (size_t i = 0; is_last && i < targets->names.count; i++)
        ask_about(recorder, &asked, targets->names.at[i]);
    for (size_t i = 0; is_last && i < targets->packages.count; i++)
        ask_about(recorder, &asked, targets->packages.at[i]);
    intern_destroy(&asked);
}

void exits_note(struct recorder *recorder, bool is_last)
{
    bool android_tells = recorder->preflight.android.api_level >= ANDROID_11;
    if (android_tells)
        ask_android(recorder, is_last);
    for (size_t i = 0; i < recorder->lives.count; i++) {
        struct life *life = &recorder->lives.at[i];
        /* The last look at the list of processes may have come just before the exit. */
        bool has_gone = life->end_ts || (is_last && life->logged_ts <= recorder->end_ts);
        if (life->logged_ts && has_gone && !life->exit_is_noted)
            life->end_ts = life->logged_ts;
        bool may_yet_hear =
            android_tells || (device_has_shell(recorder->device) && !life->logged_ts);
        if (is_unexplained(life) &&
            (is_last || !may_yet_hear || ++life->polls_since_end > POLLS_TO_WAIT))
            note_exit(recorder, life, "unknown", life->logged_detail);
    }
}
