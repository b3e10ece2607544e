/* Looks ahead, so that nobody waits an hour for a recording that is empty or does not fit. */
#include "record/sources/source.h"

#define OVERDUE_AFTER (10 * SECOND)
#define WORTH_PROJECTING (10 * MINUTE)

struct early_warnings {
    bool warned_native, warned_java, projected;
    int64_t drained_ts, drained_size;
};

static int64_t first_seen(const struct recorder *recorder)
{
    for (size_t i = 0; i < recorder->tracked.count; i++)
        if (!recorder->tracked.at[i].end_ts)
            return recorder->tracked.at[i].start_ts;
    return 0;
}

/* `now` is a time up to which every dump has been counted. */
static void check_overdue(struct recorder *recorder, const char *heap, int64_t due, int64_t now,
                          bool *warned)
{
    int64_t since = first_seen(recorder);
    if (*warned || !since || now - since < due + OVERDUE_AFTER)
        return;
    *warned = true;
    if (recorder_count_dumps(recorder, heap) > 0)
        return;
    struct error finding = {0};
    error_set(&finding, ERROR_NO_DATA, "the first %s dump is overdue: none has come in %s", heap,
              duration_label(now - since).text);
    error_advise(&finding, "Keep the app in the foreground, and use it. 'heaplapse doctor APP' "
                           "checks whether it can be profiled.");
    events_warn(&recorder->events, &finding);
}

static bool has_malloc(const struct tracecfg_summary *summary)
{
    for (size_t i = 0; summary->native.on && i < summary->heaps.count; i++)
        if (strcmp(summary->heaps.at[i], HEAP_MALLOC) == 0)
            return true;
    return false;
}

static void warn_of_size(struct recorder *recorder, int64_t projected, const char *limit_name,
                         int64_t limit)
{
    struct error finding = {0};
    error_set(&finding, ERROR_OUTPUT, "the trace may grow to about %s, and %s is %s",
              size_label(projected).text, limit_name, size_label(limit).text);
    error_advise(&finding, "A longer --dump-interval or --java-interval makes it smaller.");
    events_warn(&recorder->events, &finding);
}

/* Java's dump at the start comes before any time has passed, so it is not part of the rate. */
static void project_size(struct early_warnings *warnings, struct recorder *recorder,
                         int64_t elapsed, int64_t size)
{
    const struct tracecfg_summary *summary = recorder->summary;
    int64_t java = recorder_count_dumps(recorder, "java");
    int64_t all = recorder_count_dumps(recorder, NULL);
    if (warnings->projected || (summary->java.on && !java) ||
        (summary->native.interval && all == java) || !all)
        return;
    warnings->projected = true;
    int64_t covered = MAX_OF(elapsed, java * summary->java.interval);
    double per_ns = (double)size / (double)MAX_OF(covered, SECOND);
    int64_t horizon = summary->duration ? summary->duration : HOUR;
    int64_t projected = (int64_t)MIN_OF(per_ns * (double)horizon, 0x1p60);
    int64_t room = trace_writer_free_space(&recorder->trace);
    struct amount limit = recorder->options->max_size;
    if (!summary->native.interval && !summary->java.interval)
        return;

    if (room >= 0 && MIN_OF(projected, amount_or(limit, INT64_MAX)) > room + size)
        warn_of_size(recorder, projected, "the free space", room);
    else if (summary->duration && projected > amount_or(limit, INT64_MAX))
        warn_of_size(recorder, projected, "--max-size", limit.value);
    else if (summary->duration >= WORTH_PROJECTING)
        events_note(&recorder->events, "the trace will grow to about %s; %s are free",
                    size_label(projected).text, size_label(MAX_OF(room, 0)).text);
}

static void poll_warnings(void *state, struct recorder *recorder, enum poll_moment moment)
{
    (void)moment;
    struct early_warnings *warnings = state;
    const struct tracecfg_summary *summary = recorder->summary;
    if (!recorder->main.thread.running)
        return;
    recorder_check_size(recorder, recorder->trace.size);

    /* Judge by a moment that the tailer has caught up with, and then take the next one. */
    int64_t now = warnings->drained_ts, size = warnings->drained_size;
    if (!trace_tailer_has_read(&recorder->tailer, size))
        return;
    int64_t read_ts = recorder->main.read_ts;
    warnings->drained_ts = read_ts ? read_ts : recorder_time(recorder);
    warnings->drained_size = recorder->trace.size;
    if (!now || summary->has_triggers)
        return;

    if (has_malloc(summary) && summary->native.interval)
        check_overdue(recorder, "native", MAX_OF(summary->native.phase, summary->native.interval),
                      now, &warnings->warned_native);
    if (summary->java.on && (summary->java.interval || first_seen(recorder) == recorder->start_ts))
        check_overdue(recorder, "java",
                      first_seen(recorder) == recorder->start_ts ? 0 : summary->java.interval, now,
                      &warnings->warned_java);
    project_size(warnings, recorder, now - recorder->start_ts, recorder->trace.size);
}

const struct polled_source early_warning_source = {POLL_ROUND, poll_warnings,
                                                   sizeof(struct early_warnings)};
