#include "record/late_processes.h"

#define LATE_BUFFER (32 * MIB)

static void report(struct recorder *recorder, const char *name, const char *what, const char *why)
{
    recorder_report(recorder,
                    (struct problem){SEVERITY_LOSS, "late_process", .heap = "native",
                                     .remedy = "Give its name as another APP."},
                    "%s started late, and %s%s", name, what, why);
}

/* True once for each name. */
static bool take_if_late(struct intern *seen, struct recorder *recorder,
                         const struct tracked_process *tracked)
{
    const struct tracecfg_options *options = &recorder->options->config;
    const struct tracecfg_profiler *native = &recorder->summary->native;
    const struct targets packages = {.packages = recorder->preflight.targets.packages};
    uint32_t known = intern_count(seen);
    return native->on && !native->all_processes && !recorder->summary->only_running &&
           !options->config_path && targets_include(&packages, &tracked->process) &&
           !profiler_names(native, tracked->process.name) &&
           intern_add_text(seen, tracked->process.name, recorder->err) == known;
}

static void start(struct recorder *recorder, struct late_recording *late)
{
    struct tracecfg_options options = recorder->options->config;
    options.names = late->names;
    options.pids = options.packages = (text_vec){0};
    options.only_new = options.only_running = options.restart = false;
    options.native_interval = (struct amount){true, recorder->summary->native.interval};
    options.native_buffer = (struct amount){true, amount_or(options.native_buffer, LATE_BUFFER)};
    struct drain_plan plan = recorder_plan_drain(recorder, &late->config, MERGE_SIDE);
    if (tracecfg_build_native(&late->config, &options, &recorder->preflight.traits, recorder->err))
        drain_start(&late->drain, &plan, recorder->err);
}

static void join(struct recorder *recorder, struct late_recording *late)
{
    struct drain *drain = &late->drain;
    const char *name = drain->thread.running ? late->names.at[0] : NULL;
    bool link_is_lost = recorder->main.has_ended && error_is_link_loss(&recorder->main.failure);
    if (name && !drain_join(drain) && recorder_tolerate(recorder, &drain->failure) && !link_is_lost)
        report(recorder, name, "profiling it failed: ", drain->failure.cause);
    else if (name && drain->lost_chunks)
        report(recorder, name, "its buffer lost data", "");
    tracecfg_destroy(&late->config);
}

static bool is_idle(const struct recorder *recorder, const struct late_recording *late)
{
    for (size_t i = 0; i < recorder->tracked.count; i++) {
        const struct tracked_process *tracked = &recorder->tracked.at[i];
        if (!tracked->end_ts && profiler_names(&late->config.summary.native, tracked->process.name))
            return false;
    }
    return true;
}

/* One whose processes have all ended loses nothing by starting again with more names. */
static struct late_recording *find_room(struct late_processes *all, struct recorder *recorder)
{
    for (size_t i = 0; i < LATE_RECORDINGS; i++)
        if (!all->recordings[i].names.count)
            return &all->recordings[i];
    for (size_t i = 0; i < LATE_RECORDINGS; i++) {
        if (is_idle(recorder, &all->recordings[i])) {
            join(recorder, &all->recordings[i]);
            return &all->recordings[i];
        }
    }
    return NULL;
}

void late_cover(struct late_processes *all, struct recorder *recorder)
{
    struct late_recording *late = NULL;
    for (size_t i = 0; i < recorder->tracked.count; i++) {
        const struct tracked_process *tracked = &recorder->tracked.at[i];
        if (!take_if_late(&all->names, recorder, tracked))
            continue;
        late = late ? late : find_room(all, recorder);
        if (late)
            (void)vec_push(&late->names, tracked->process.name, recorder->err);
        else
            report(recorder, tracked->process.name, "traced allows no more recordings to cover it",
                   "");
    }
    if (late && late->names.count)
        start(recorder, late);
}

void late_stop(struct late_processes *all)
{
    for (size_t i = 0; i < LATE_RECORDINGS; i++)
        drain_stop(&all->recordings[i].drain);
}

void late_join(struct late_processes *all, struct recorder *recorder)
{
    for (size_t i = 0; i < LATE_RECORDINGS; i++) {
        join(recorder, &all->recordings[i]);
        vec_free(&all->recordings[i].names);
    }
    intern_destroy(&all->names);
}

void late_report_uncovered(struct recorder *recorder)
{
    struct intern seen = {0};
    for (size_t i = 0; i < recorder->tracked.count; i++)
        if (take_if_late(&seen, recorder, &recorder->tracked.at[i]))
            report(recorder, recorder->tracked.at[i].process.name,
                   "a recording on the device cannot take in its native heap", "");
    intern_destroy(&seen);
}
