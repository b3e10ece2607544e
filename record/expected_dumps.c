#include "record/expected_dumps.h"

/* A dump that falls due this close to the end may or may not be taken. */
#define DUE_MARGIN (200 * MILLISECOND)
/* A recording whose last packet comes this close to its duration has run its course. */
#define END_MARGIN (2 * SECOND)

static const char *heap_name(const char *configured)
{
    return (const char *)heap_name_of_profile(bytes_of_text(configured)).data;
}

static void request_heaps(struct recorder *recorder, int64_t native_dumps, int64_t java_dumps)
{
    const struct tracecfg_summary *summary = recorder->summary;
    for (size_t i = 0; summary->native.on && i < summary->heaps.count; i++) {
        events_add_dumps(&recorder->events, heap_name(summary->heaps.at[i]), 0);
        note_add_request(&recorder->notes, heap_name(summary->heaps.at[i]), native_dumps);
    }
    if (summary->java.on) {
        events_add_dumps(&recorder->events, "java", 0);
        note_add_request(&recorder->notes, "java", java_dumps);
    }
}

/* What coverage is judged against. */
static void note_schedule(struct recorder *recorder)
{
    const struct tracecfg_summary *summary = recorder->summary;
    const struct {
        const char *name;
        bool is_on;
        int64_t time;
    } facts[] = {
        {"duration_ns", summary->duration > 0, summary->duration},
        {"native_interval_ns", summary->native.on, summary->native.interval},
        {"java_interval_ns", summary->java.on, summary->java.interval},
        {"counter_interval_ns", summary->counter_interval > 0, summary->counter_interval},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].is_on)
            note_add_number_fact(&recorder->notes, facts[i].name, facts[i].time);
}

void expected_dumps_open(struct recorder *recorder)
{
    const struct android *android = &recorder->preflight.android;
    struct buf *notes = &recorder->notes;
    note_add_text_fact(notes, "heaplapse_version", HEAPLAPSE_VERSION);
    note_add_text_fact(notes, "app", targets_app(&recorder->preflight.targets));
    note_add_text_fact(notes, "device_serial", device_serial(recorder->device));
    note_add_text_fact(notes, "device_model", android->model);
    note_add_text_fact(notes, "android_fingerprint", android->fingerprint);
    note_add_text_fact(notes, "abi", android->abi);
    if (android->api_level)
        note_add_number_fact(notes, "android_sdk", android->api_level);
    note_schedule(recorder);
    request_heaps(recorder, 0, 0);

    /* traced's own names come only with a flush, and so may come after the first dumps. */
    const struct process_list *list = &recorder->preflight.processes;
    bool are_current = !recorder->options->config.restart && !recorder->options->collects;
    for (size_t i = 0; are_current && i < list->processes.count; i++)
        if (targets_include(&recorder->preflight.targets, &list->processes.at[i]) &&
            process_is_listed(list, &list->processes.at[i]))
            note_add_process(notes, &list->processes.at[i], recorder->clock.boot);
}

/* The repeated dumps that fell due while a process ran. */
static int64_t dumps_due(const struct recorder *recorder, const struct tracecfg_profiler *profiler,
                         const struct tracked_process *tracked)
{
    int64_t length = recorder->end_ts - recorder->start_ts - recorder->gap_time;
    if (recorder->summary->duration)
        length = MIN_OF(length, recorder->summary->duration);
    int64_t from = tracked->start_ts - recorder->start_ts;
    int64_t to = tracked->end_ts ? MIN_OF(tracked->end_ts - recorder->start_ts, length) : length;
    return MAX_OF(tracecfg_dumps_due(profiler, MAX_OF(to - DUE_MARGIN, 0)) -
                      tracecfg_dumps_due(profiler, MAX_OF(from, 0)),
                  0);
}

static void state_expectations(struct recorder *recorder)
{
    const struct tracecfg_summary *summary = recorder->summary;
    int64_t native = 0, java = recorder->java.asked;
    for (size_t i = 0; i < recorder->tracked.count; i++) {
        const struct tracked_process *tracked = &recorder->tracked.at[i];
        bool has_final = tracked->end_ts || !error_is_set(recorder->err);
        native += dumps_due(recorder, &summary->native, tracked) + has_final;
        java += dumps_due(recorder, &summary->java, tracked);
    }
    request_heaps(recorder, summary->native.all_processes ? 0 : native, java);
}

static const struct check *find_warning(const struct preflight *preflight, const char *name)
{
    for (size_t i = preflight->checks.count; i > 0; i--) {
        const struct check *check = &preflight->checks.at[i - 1];
        if (strcmp(check->name, name) == 0)
            return check->status >= CHECK_WARNING ? check : NULL;
    }
    return NULL;
}

static void report_empty(struct recorder *recorder, const char *heap, const char *code,
                         const char *cause, const char *remedy)
{
    recorder_report(recorder, (struct problem){SEVERITY_LOSS, code, .heap = heap, .remedy = remedy},
                    "no %s dump came: %s", heap, cause);
}

static void report_absence(struct recorder *recorder, const char *heap, const char *app)
{
    struct buf cause = {0}, remedy = {0}, near = {0};
    add_near_matches(&near, &recorder->preflight.processes, app);
    buf_printf(&cause, "%s never ran during the recording", app);
    if (near.size)
        buf_printf(&remedy, "Did you mean %s? ", buf_text(&near));
    buf_add_text(&remedy, "The name must be the process's, exactly; 'heaplapse ps' lists them.");
    report_empty(recorder, heap, "never_started", buf_text(&cause), buf_text(&remedy));
    buf_destroy(&cause);
    buf_destroy(&remedy);
    buf_destroy(&near);
}

/* Where this finds no cause, the audit has the word. */
static void explain_empty(struct recorder *recorder, const char *heap)
{
    static const struct {
        const char *check, *code;
        bool native, java;
    } causes[] = {
        {"profileable", "not_profileable", true, true},
        {"abi", "unsupported", true, false},
        {"runtime", "not_java", false, true},
        {"malloc_debug", "malloc_debug", true, false},
        {"foreground", "frozen", true, true},
    };
    const char *app = targets_app(&recorder->preflight.targets);
    bool is_java = strcmp(heap, "java") == 0;
    if (recorder_count_dumps(recorder, heap) > 0)
        return;
    bool was_watched = !recorder->options->collects;
    if (app && was_watched && !recorder->tracked.count && !recorder_count_dumps(recorder, NULL)) {
        report_absence(recorder, heap, app);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        const struct check *check = find_warning(&recorder->preflight, causes[i].check);
        if (check && (is_java ? causes[i].java : causes[i].native)) {
            report_empty(recorder, heap, causes[i].code, check->finding.cause,
                         check->finding.remedy);
            return;
        }
    }
    if (recorder->ending.not_profileable)
        report_empty(
            recorder, heap, "not_profileable", "the device logged that the app is not profileable",
            "Add <profileable android:shell=\"true\"/> to the <application> in its manifest.");
    else if (recorder->ending.malloc_debug && !is_java)
        report_empty(recorder, heap, "malloc_debug",
                     "the app runs with malloc debug or malloc hooks",
                     "Remove its wrap.sh, or clear the libc.debug properties, and restart it.");
}

static void explain_empty_heaps(struct recorder *recorder)
{
    const struct tracecfg_summary *summary = recorder->summary;
    for (size_t i = 0; summary->native.on && i < MIN_OF(summary->heaps.count, PROGRESS_OTHER_HEAPS);
         i++)
        explain_empty(recorder, heap_name(summary->heaps.at[i]));
    if (summary->java.on)
        explain_empty(recorder, "java");
    /* With no trigger traced hands over nothing, not even the config that the audit goes by. */
    if (summary->oom.on && !recorder->ending.has_device_data)
        recorder_report(recorder,
                        (struct problem){SEVERITY_NOTE, "no_out_of_memory", .heap = "java"},
                        "no OutOfMemoryError came, so no dump was taken for one");
}

static void explain_ending(struct recorder *recorder)
{
    const struct error *err = recorder->err;
    bool has_heaps = recorder->summary->native.on || recorder->summary->java.on;
    struct problem problem = {SEVERITY_LOSS, .remedy = "The whole dumps can be used."};
    if (error_is_set(err) && !recorder->ending.is_complete) {
        problem.code = err->kind == ERROR_CANCELLED ? "cancelled"
                       : err->kind == ERROR_GONE    ? "link_lost"
                                                    : "recording_failed";
        recorder_report(recorder, problem, "the recording was cut short: %s", err->cause);
    } else if (recorder->ending.stop_timed_out && has_heaps) {
        problem =
            (struct problem){SEVERITY_LOSS, "stop_timed_out",
                             .remedy = "Give a longer --stop-timeout, or a larger --sampling."};
        recorder_report(recorder, problem, "the final dump was not done within the %s allowed",
                        duration_label(recorder->summary->stop_timeout).text);
    }
}

/* A stop ends a recording in the normal way only if nothing else was to end it. */
static void explain_early_end(struct recorder *recorder)
{
    const struct tracecfg_summary *summary = recorder->summary;
    const struct recording_options *options = recorder->options;
    int64_t elapsed = MAX_OF(recorder->end_ts - recorder->start_ts, 0);
    struct problem problem = {SEVERITY_NOTE, "ended_early"};
    bool is_short = elapsed + END_MARGIN < summary->duration &&
                    (recorder->ending.was_interrupted || !summary->has_triggers);
    if (error_is_set(recorder->err) || recorder->ending.over_size ||
        recorder->ending.command_was_done)
        return;
    if (options->command && recorder->ending.was_interrupted) {
        recorder_report(recorder, problem, "the command was interrupted after %s",
                        duration_label(elapsed).text);
    } else if (options->collects && !recorder->ending.was_stopped) {
        problem.remedy = "It reached its --max-size, or the device filled up or rebooted.";
        if (is_short || (!summary->duration && !summary->has_triggers && recorder->start_ts))
            recorder_report(recorder, problem, "the recording ended by itself after only %s",
                            duration_label(elapsed).text);
    } else if (!options->collects && is_short) {
        recorder_report(recorder, problem, "the recording %s after %s of its %s",
                        recorder->ending.was_interrupted ? "was interrupted" : "ended",
                        duration_label(elapsed).text, duration_label(summary->duration).text);
    }
}

/* Nothing else in the trace tells that such a process was a target. */
static void name_undumped(struct recorder *recorder)
{
    const struct audit *audit = &recorder->result->verdict;
    for (size_t i = 0; audit->dumps.count && i < recorder->tracked.count; i++) {
        const struct tracked_process *tracked = &recorder->tracked.at[i];
        bool is_known = tracked->end_ts != 0;
        for (size_t j = 0; !is_known && j < audit->dumps.count; j++)
            is_known = audit->dumps.at[j].pid == tracked->process.pid;
        if (!is_known)
            recorder_report(
                recorder, (struct problem){SEVERITY_NOTE, "not_dumped", tracked->process.pid},
                "%s (pid %d) gave no dump", tracked->process.name, tracked->process.pid);
    }
}

/* A cut can come between a new process's first dump and its name. With one target it is known. */
static void name_untracked(struct recorder *recorder)
{
    const struct targets *targets = &recorder->preflight.targets;
    const struct audit *audit = &recorder->result->verdict;
    if (targets->names.count != 1 || targets->packages.count || targets->pids.count ||
        strchr(targets->names.at[0], '*') || recorder->summary->native.all_processes)
        return;
    for (size_t i = 0; i < audit->dumps.count; i++) {
        struct process process = {audit->dumps.at[i].pid, .name = targets->names.at[0]};
        if (!tracked_find(recorder, process.pid) &&
            !process_list_find(&recorder->preflight.processes, process.pid))
            tracked_add(recorder, &process, (int64_t)audit->dumps.at[i].ts);
    }
}

void expected_dumps_close(struct recorder *recorder)
{
    if (!recorder->end_ts)
        recorder->end_ts = recorder_time(recorder);
    explain_ending(recorder);
    explain_early_end(recorder);
    state_expectations(recorder);
    trace_tailer_catch_up(&recorder->tailer);
    if (error_is_set(recorder->err))
        name_untracked(recorder);
    else
        explain_empty_heaps(recorder);
    name_undumped(recorder);
    recorder_commit(recorder);
}
