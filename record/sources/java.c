#include "record/sources/java.h"

#include "record/sources/source.h"

/* A new app needs a moment before it can answer. */
#define NEW_PROCESS_DELAY (2 * SECOND)
#define SHORT_LIFETIME (20 * SECOND)
/* For what an Activity left in the main thread's queue to have run. */
#define SETTLING_TIME (4 * SECOND)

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
static bool may_dump(const struct recorder *recorder, const struct process *process)
{
    const struct preflight *preflight = &recorder->preflight;
    return process_eligibility(&preflight->processes, process->uid,
                               preflight->android.build_type) != INELIGIBLE_SYSTEM;
}

process_vec java_source_first_targets(struct recorder *recorder)
{
    const struct process_list *list = &recorder->preflight.processes;
    process_vec running = {0};
    for (size_t i = 0; !recorder->options->config.restart && i < list->processes.count; i++)
        if (targets_include(&recorder->preflight.targets, &list->processes.at[i]) &&
            process_is_listed(list, &list->processes.at[i]) &&
            may_dump(recorder, &list->processes.at[i]))
            (void)vec_push(&running, list->processes.at[i], recorder->err);
    return running;
}

static process_vec list_running(struct recorder *recorder)
{
    process_vec running = {0};
    for (size_t i = 0; i < recorder->tracked.count; i++)
        if (!recorder->tracked.at[i].end_ts && may_dump(recorder, &recorder->tracked.at[i].process))
            (void)vec_push(&running, recorder->tracked.at[i].process, recorder->err);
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

/* How long the last process of the same name ran, if both its ends are known; or else -1. */
static int64_t previous_lifetime(const struct recorder *recorder,
                                 const struct tracked_process *tracked)
{
    for (const struct tracked_process *other = tracked; other-- != recorder->tracked.at;)
        if (other->end_ts && strcmp(other->process.name, tracked->process.name) == 0)
            return other->start_ts > recorder->start_ts ? other->end_ts - other->start_ts : -1;
    return -1;
}

/* A new process gets a dump if the repeated ones cannot find it, or have not and may never: when it
 * runs tests, or the one before it was short-lived. The later that comes, the more it can show. */
static bool needs_dump(const struct recorder *recorder, const struct tracked_process *tracked,
                       int64_t short_lifetime)
{
    const struct java_dumps *java = &recorder->java;
    const struct tracecfg_profiler *profiler = &recorder->summary->java;
    int64_t now = recorder_time(recorder), age = now - tracked->start_ts;
    int64_t previous = previous_lifetime(recorder, tracked);
    bool follows_short = previous >= 0 && previous < short_lifetime;
    bool is_time = tracked->has_finished_test ||
                   age >= MAX_OF(NEW_PROCESS_DELAY, follows_short ? previous / 2 : 0);
    if (!java_dumps_find_later(java, &tracked->process))
        return is_time;
    return is_time && (follows_short || tracked->has_finished_test) &&
           tracecfg_dumps_due(profiler, now - java->start_ts) ==
               tracecfg_dumps_due(profiler, MAX_OF(tracked->start_ts - java->start_ts, 0));
}

/* Android can only dump all targets at once. So one that is still young, and has had its added
 * dump, makes the others wait. */
static bool adds_dump(const struct recorder *recorder)
{
    int64_t short_lifetime = MIN_OF(SHORT_LIFETIME, 2 * recorder->summary->java.interval);
    bool is_needed = false;
    for (size_t i = 0; short_lifetime && i < recorder->tracked.count; i++) {
        const struct tracked_process *tracked = &recorder->tracked.at[i];
        if (tracked->end_ts || !may_dump(recorder, &tracked->process))
            continue;
        if (!java_dumps_began_with(&recorder->java, &tracked->process))
            is_needed |= needs_dump(recorder, tracked, short_lifetime);
        else if (tracked->start_ts > recorder->start_ts &&
                 recorder_time(recorder) < tracked->start_ts + short_lifetime)
            return false;
    }
    return is_needed && !recorder->is_dumping;
}

static void poll_java(void *state, struct recorder *recorder, enum poll_moment moment)
{
    (void)state;
    (void)moment;
    process_vec running = list_running(recorder);
    java_dumps_poll(&recorder->java, &running, recorder_time(recorder), adds_dump(recorder),
                    recorder->err);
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

/* By the device's clock or by ours, whichever is faster. */
static bool let_app_settle(struct recorder *recorder)
{
    int64_t deadline = clock_now() + SETTLING_TIME,
            end_ts = recorder_time(recorder) + SETTLING_TIME;
    while (clock_now() < deadline && recorder_ask_time(recorder) &&
           recorder_time(recorder) < end_ts)
        if (!nap(SECOND / 10, recorder->control.cancel))
            return false;
    return recorder_is_ok(recorder);
}

/* It adds to a recording that is complete without it, so its failure is no loss. */
static void confirm_final(struct recorder *recorder, int64_t offset)
{
    const struct recording_options *options = recorder->options;
    if (!options->doubts_final_dump ||
        !options->doubts_final_dump(options->context, trace_writer_path(recorder->target), offset))
        return;
    events_note(&recorder->events,
                "the final dump has a dead object; taking another, to see whether it stays");
    if (let_app_settle(recorder))
        java_source_take(recorder, true, &(struct error){0});
}

/* Android takes no Java dump at the stop, yet the state at the end is the one that matters. */
void java_source_take_final(struct recorder *recorder, struct error *failure)
{
    int64_t offset = recorder->target->size;
    if (recorder->summary->java.on && java_source_take(recorder, true, failure) > 0 &&
        !error_is_set(failure))
        confirm_final(recorder, offset);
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
