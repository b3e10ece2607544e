/* Follows the targets as they start and end. The trace alone will not do for that: it names a
 * process once, often while it is still a nameless child of zygote, and never says that one ended.
 */
#include "record/sources/source.h"

#include <stdio.h>

struct process_tracker {
    struct intern checked_names;
    struct intern siblings; /* of a target's package, and yet no targets */
};

/* The app may have been installed since the pre-flight checks, so this looks afresh. */
static void check_new_process(struct process_tracker *tracker, struct recorder *recorder,
                              const struct process *process)
{
    struct preflight *preflight = &recorder->preflight;
    uint32_t known = intern_count(&tracker->checked_names);
    if (!preflight->android.api_level || preflight->socket_refused ||
        intern_add_text(&tracker->checked_names, process->name, recorder->err) != known)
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

static void note_start(struct process_tracker *tracker, struct recorder *recorder,
                       const struct process *process, bool is_first)
{
    int64_t ts = recorder_time(recorder);
    const struct process *before = process_list_find(&recorder->preflight.processes, process->pid);
    bool was_checked = before && strcmp(before->name, process->name) == 0;
    struct tracked_process *tracked =
        tracked_add(recorder, process, was_checked ? recorder->start_ts : ts);
    if (!tracked)
        return;
    if (was_checked && is_first)
        return;
    struct recording_event event = {EVENT_START, .ts = ts, .pid = process->pid};
    snprintf(event.name, sizeof event.name, "%s", process->name);
    events_post(&recorder->events, &event, "%s started, as pid %d", process->name, process->pid);
    check_new_process(tracker, recorder, process);
}

static bool still_runs(const struct tracked_process *tracked, const struct process_list *list)
{
    const struct process *now = process_list_find(list, tracked->process.pid);
    return now && strcmp(now->name, tracked->process.name) == 0;
}

static void note_ends(struct recorder *recorder, const struct process_list *list)
{
    for (size_t i = 0; i < recorder->tracked.count; i++) {
        struct tracked_process *tracked = &recorder->tracked.at[i];
        if (!tracked->end_ts && !still_runs(tracked, list))
            tracked->end_ts = MAX_OF(recorder_time(recorder), 1);
    }
}

static void note_running(struct process_tracker *tracker, struct recorder *recorder,
                         const struct process_list *list, bool is_first)
{
    const struct targets *targets = &recorder->preflight.targets;
    int64_t rss = 0;
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        if (targets_leave_out(targets, process))
            intern_add_text(&tracker->siblings, process->name, recorder->err);
        /* ps shows a process that has died, but not been reaped, as [name]. */
        if (!targets_include(targets, process) || !process_is_listed(list, process) ||
            *process->name == '[')
            continue;
        struct tracked_process *tracked = tracked_find(recorder, process->pid);
        if (!tracked || tracked->end_ts)
            note_start(tracker, recorder, process, is_first);
        rss += MIN_OF(process->rss.value, INT64_C(1) << 40);
    }
    struct recording_progress *progress = events_lock(&recorder->events);
    progress->process_count = (int64_t)tracked_running(recorder);
    progress->rss = rss;
    events_unlock(&recorder->events);
}

/* A profile that ended although its process did not is a loss, and an exit is not. */
static void note_survivors(struct recorder *recorder, const struct process_list *list)
{
    for (size_t i = 0; i < recorder->tracked.count; i++) {
        const struct tracked_process *tracked = &recorder->tracked.at[i];
        if (!tracked->end_ts && still_runs(tracked, list))
            note_add_survivor(&recorder->notes, tracked->process.pid);
    }
}

static bool list_processes(struct recorder *recorder, enum poll_moment moment,
                           struct process_list *list, struct error *failure)
{
    const struct cancel *cancel = recorder->control.cancel;
    if (!targets_exist(&recorder->preflight.targets))
        return false;
    if (device_has_shell(recorder->device))
        return process_list_ask(list, recorder->device, cancel, failure);
    return moment != POLL_LAST && process_list_scan(list, recorder->device, cancel, failure);
}

static void poll_processes(void *state, struct recorder *recorder, enum poll_moment moment)
{
    struct process_list list = {0};
    struct error failure = {0};
    bool has_list = list_processes(recorder, moment, &list, &failure);
    recorder->is_reachable = recorder_tolerate(recorder, &failure) &&
                             !error_is_link_loss(&failure) &&
                             (!device_has_shell(recorder->device) || recorder_ask_time(recorder));
    recorder->polled_ts = recorder_time(recorder);
    recorder->is_dumping = targets_are_being_dumped(&recorder->preflight.targets, &list);
    if (has_list && moment == POLL_LAST) {
        note_survivors(recorder, &list);
    } else if (has_list) {
        note_ends(recorder, &list);
        note_running(state, recorder, &list, moment == POLL_FIRST);
    }
    process_list_destroy(&list);
}

static void close_processes(void *state, struct recorder *recorder)
{
    struct process_tracker *tracker = state;
    struct buf names = {0};
    uint32_t count = intern_count(&tracker->siblings);
    for (uint32_t i = 0; i < count; i++)
        buf_printf(&names, "%s%s", i ? ", " : "", intern_text(&tracker->siblings, i));
    if (count && !recorder->summary->native.all_processes)
        recorder_report(recorder,
                        (struct problem){SEVERITY_NOTE, "siblings_unprofiled",
                                         .remedy = "--package covers all of an app's processes."},
                        "%s ran too, and %s not profiled", buf_text(&names),
                        count == 1 ? "was" : "were");
    buf_destroy(&names);
    intern_destroy(&tracker->siblings);
    intern_destroy(&tracker->checked_names);
}

const struct polled_source process_source = {POLL_WITH_PROCESSES, poll_processes,
                                             sizeof(struct process_tracker), close_processes};
