#include "record/core/recorder.h"

#include <stdio.h>

size_t tracked_running(const struct recorder *recorder)
{
    size_t count = 0;
    for (size_t i = 0; i < recorder->tracked.count; i++)
        count += !recorder->tracked.at[i].end_ts;
    return count;
}

struct tracked_process *tracked_find(struct recorder *recorder, int32_t pid)
{
    for (size_t i = recorder->tracked.count; i > 0; i--)
        if (recorder->tracked.at[i - 1].process.pid == pid)
            return &recorder->tracked.at[i - 1];
    return NULL;
}

struct tracked_process *tracked_add(struct recorder *recorder, const struct process *process,
                                    int64_t ts)
{
    struct tracked_process tracked = {*process, .start_ts = ts};
    uint32_t name = intern_add_text(&recorder->texts, process->name, recorder->err);
    if (name == NONE)
        return NULL;
    tracked.process.name = intern_text(&recorder->texts, name);
    if (!vec_push(&recorder->tracked, tracked, recorder->err))
        return NULL;
    note_add_process(&recorder->notes, process, ts);
    return &vec_last(&recorder->tracked);
}

struct tracked_process *tracked_add_unseen(struct recorder *recorder,
                                           const struct android_exit *exit, int64_t ts)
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
    struct tracked_process *tracked = tracked_add(recorder, &process, ts);
    for (size_t i = 0; tracked && i < recorder->out_of_memory_pids.count; i++)
        if (recorder->out_of_memory_pids.at[i] == (uint32_t)exit->pid)
            tracked->logged_end = "out_of_memory";
    return tracked;
}
