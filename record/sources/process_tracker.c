/* Follows the targets as they start and end. The trace alone will not do for that: it names a
 * process once, often while it is still a nameless child of zygote, and never says that one ended.
 */
#include "record/recorder.h"

#include <stdio.h>

size_t lives_running(const struct recorder *recorder)
{
    size_t count = 0;
    for (size_t i = 0; i < recorder->lives.count; i++)
        count += !recorder->lives.at[i].end_ts;
    return count;
}

struct life *lives_find(struct recorder *recorder, int32_t pid)
{
    for (size_t i = recorder->lives.count; i > 0; i--)
        if (recorder->lives.at[i - 1].process.pid == pid)
            return &recorder->lives.at[i - 1];
    return NULL;
}

struct life *lives_add(struct recorder *recorder, const struct process *process, int64_t ts)
{
    struct life life = {*process, .start_ts = ts};
    uint32_t name = intern_add_text(&recorder->names, process->name, recorder->err);
    if (name == NONE)
        return NULL;
    life.process.name = intern_text(&recorder->names, name);
    if (!vec_push(&recorder->lives, life, recorder->err))
        return NULL;
    note_add_process(&recorder->notes, process, ts);
    return &vec_last(&recorder->lives);
}

/* The app may have been installed since the pre-flight checks, so this looks afresh. */
static void check_newcomer(struct recorder *recorder, const struct process *process)
{
    struct preflight *preflight = &recorder->preflight;
    uint32_t known = intern_count(&recorder->checked_names);
    if (!preflight->android.api_level || preflight->socket_refused ||
        intern_add_text(&recorder->checked_names, process->name, recorder->err) != known)
        return;
    struct process_list list = {0};
    struct error failure = {0};
    size_t first = preflight->checks.count;
    if (process_list_scan(&list, recorder->device, recorder->control.cancel, &failure))
        preflight_check_process(preflight, &list, process);
    recorder_tolerate(recorder, &failure);
    recorder_announce_checks(recorder, first);
    process_list_destroy(&list);
}

static void note_start(struct recorder *recorder, const struct process *process, bool is_first)
{
    int64_t ts = recorder_time(recorder);
    const struct process *before = process_list_find(&recorder->preflight.processes, process->pid);
    bool was_checked = before && strcmp(before->name, process->name) == 0;
    struct life *life = lives_add(recorder, process, was_checked ? recorder->start_ts : ts);
    if (!life)
        return;
    if (was_checked && is_first)
        return;
    struct recording_event event = {EVENT_START, .ts = ts, .pid = process->pid};
    snprintf(event.name, sizeof event.name, "%s", process->name);
    news_post(&recorder->news, &event, "%s started, as pid %d", process->name, process->pid);
    check_newcomer(recorder, process);
}

static bool still_runs(const struct life *life, const struct process_list *list)
{
    const struct process *now = process_list_find(list, life->process.pid);
    return now && strcmp(now->name, life->process.name) == 0;
}

static void note_ends(struct recorder *recorder, const struct process_list *list)
{
    for (size_t i = 0; i < recorder->lives.count; i++) {
        struct life *life = &recorder->lives.at[i];
        if (!life->end_ts && !still_runs(life, list))
            life->end_ts = MAX_OF(recorder_time(recorder), 1);
    }
}

static void note_running(struct recorder *recorder, const struct process_list *list, bool is_first)
{
    const struct targets *targets = &recorder->preflight.targets;
    int64_t rss = 0;
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        if (targets_leave_out(targets, process))
            intern_add_text(&recorder->siblings, process->name, recorder->err);
        /* ps shows a process that has died, but not been reaped, as [name]. */
        if (!targets_include(targets, process) || !process_is_listed(list, process) ||
            *process->name == '[')
            continue;
        struct life *life = lives_find(recorder, process->pid);
        if (!life || life->end_ts)
            note_start(recorder, process, is_first);
        rss += MIN_OF(process->rss.value, INT64_C(1) << 40);
    }
    struct recording_progress *progress = news_lock(&recorder->news);
    progress->process_count = (int64_t)lives_running(recorder);
    progress->rss = rss;
    news_unlock(&recorder->news);
}

/* A profile that ended although its process did not is a loss, and an exit is not. */
static void note_survivors(struct recorder *recorder, const struct process_list *list)
{
    for (size_t i = 0; i < recorder->lives.count; i++) {
        const struct life *life = &recorder->lives.at[i];
        if (!life->end_ts && still_runs(life, list))
            note_add_survivor(&recorder->notes, life->process.pid);
    }
}

static bool list_processes(struct recorder *recorder, enum poll_kind kind,
                           struct process_list *list, struct error *failure)
{
    const struct cancel *cancel = recorder->control.cancel;
    if (!targets_exist(&recorder->preflight.targets))
        return false;
    if (device_has_shell(recorder->device))
        return process_list_ask(list, recorder->device, cancel, failure);
    return kind != POLL_LAST && process_list_scan(list, recorder->device, cancel, failure);
}

void lives_poll(struct recorder *recorder, enum poll_kind kind)
{
    bool has_shell = device_has_shell(recorder->device);
    struct process_list list = {0};
    struct error failure = {0};
    bool has_list = list_processes(recorder, kind, &list, &failure);
    bool is_up = recorder_tolerate(recorder, &failure) && !error_is_link_loss(&failure) &&
                 (!has_shell || recorder_ask_time(recorder));
    recorder->polled_ts = recorder_time(recorder);
    if (has_list && kind == POLL_LAST) {
        note_survivors(recorder, &list);
    } else if (has_list) {
        note_ends(recorder, &list);
        note_running(recorder, &list, kind == POLL_FIRST);
    }
    process_list_destroy(&list);
    if (is_up && has_shell)
        logcat_read(recorder);
    if (is_up)
        exits_note(recorder, kind == POLL_LAST);
}
