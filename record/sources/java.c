#include "record/sources/java.h"

#include "record/sources/source.h"

void java_source_init(struct recorder *recorder, bool in_main_session,
                      const struct java_on_device *on_device)
{
    const struct tracecfg_summary *summary = recorder->summary;
    bool is_streamed = recorder->target == &recorder->trace;
    bool has_gauge = is_streamed && summary->java.on && !in_main_session &&
                     summary->buffers.at[summary->java.buffer].source_count == 1;
    struct java_dumps_plan plan = {
        .session = {.device = recorder->device,
                    .writer = recorder->target,
                    .events = &recorder->events,
                    .gauge = has_gauge ? summary->java.buffer : NONE,
                    .compresses = is_streamed && recorder_compresses(recorder),
                    .poll_period = recorder_poll_period(recorder),
                    .cancel = recorder->control.cancel},
        .config = &recorder->preflight.config,
        .options = &recorder->options->config,
        .traits = &recorder->preflight.traits,
        .in_main_session = in_main_session,
        .on_device = on_device ? *on_device : (struct java_on_device){0}};
    java_dumps_init(&recorder->java, &plan);
}

/* Android signals no process that it may not profile, so there would be nothing to wait for. */
static void add_if_allowed(struct recorder *recorder, const struct process *process,
                           process_vec *running)
{
    const struct preflight *preflight = &recorder->preflight;
    if (process_eligibility(&preflight->processes, process->uid, preflight->android.build_type) !=
        INELIGIBLE_SYSTEM)
        (void)vec_push(running, *process, recorder->err);
}

process_vec java_source_first_targets(struct recorder *recorder)
{
    const struct process_list *list = &recorder->preflight.processes;
    process_vec running = {0};
    for (size_t i = 0; !recorder->options->config.restart && i < list->processes.count; i++)
        if (targets_include(&recorder->preflight.targets, &list->processes.at[i]) &&
            process_is_listed(list, &list->processes.at[i]))
            add_if_allowed(recorder, &list->processes.at[i], &running);
    return running;
}

static process_vec list_running(struct recorder *recorder)
{
    process_vec running = {0};
    for (size_t i = 0; i < recorder->tracked.count; i++)
        if (!recorder->tracked.at[i].end_ts)
            add_if_allowed(recorder, &recorder->tracked.at[i].process, &running);
    return running;
}

bool java_source_start(struct recorder *recorder)
{
    process_vec running =
        recorder->tracked.count ? list_running(recorder) : java_source_first_targets(recorder);
    java_dumps_start(&recorder->java, &running, MAX_OF(recorder_time(recorder), 1), recorder->err);
    vec_free(&running);
    return !error_is_set(recorder->err);
}

static void poll_java(void *state, struct recorder *recorder, enum poll_moment moment)
{
    (void)state;
    (void)moment;
    process_vec running = list_running(recorder);
    java_dumps_poll(&recorder->java, &running, recorder_time(recorder), recorder->err);
    vec_free(&running);
}

int64_t java_source_take(struct recorder *recorder, bool is_last, struct error *failure)
{
    process_vec running = list_running(recorder);
    int64_t whole =
        is_last && !running.count
            ? 0
            : java_dumps_take(&recorder->java, &running, recorder_time(recorder), is_last, failure);
    vec_free(&running);
    recorder_tolerate(recorder, failure);
    return whole;
}

/* Android takes no Java dump at the stop, yet the state at the end is the one that matters. */
void java_source_take_final(struct recorder *recorder, struct error *failure)
{
    if (recorder->summary->java.on)
        java_source_take(recorder, true, failure);
    if (error_is_set(failure) && recorder_is_ok(recorder))
        recorder_report(recorder,
                        (struct problem){SEVERITY_WARNING, "no_final_dump", .heap = "java",
                                         .remedy = failure->remedy},
                        "the final Java dump is missing: %s", failure->cause);
    recorder_commit(recorder);
}

void java_source_finish(struct recorder *recorder)
{
    java_dumps_stop(&recorder->java, recorder->err);
    if (recorder->java.has_lost_data)
        recorder_report(recorder,
                        (struct problem){SEVERITY_LOSS, "buffer_full", .heap = "java",
                                         .remedy = "Give a larger --java-buffer."},
                        "a Java dump did not fit its buffer");
}

const struct polled_source java_source = {POLL_ROUTINE, poll_java};
