/* Looks ahead, so that nobody waits an hour for a recording that is empty or does not fit. */
#include "record/recorder.h"

#define OVERDUE_AFTER (10 * SECOND)
#define WORTH_PROJECTING (10 * MINUTE)

static int64_t first_seen(const struct recorder *recorder)
{
    for (size_t i = 0; i < recorder->lives.count; i++)
        if (!recorder->lives.at[i].end_ts)
            return recorder->lives.at[i].start_ts;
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
    if (account_dumps_received(recorder, heap) > 0)
        return;
    struct error finding = {0};
    error_set(&finding, ERROR_NO_DATA, "the first %s dump is overdue: none has come in %s", heap,
              duration_label(now - since).text);
    error_advise(&finding, "Keep the app in the foreground, and use it. 'heaplapse doctor APP' "
                           "checks whether it can be profiled.");
    news_warn(&recorder->news, &finding);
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
    news_warn(&recorder->news, &finding);
}

/* Java's dump at the start comes before any time has passed, so it is not part of the rate. */
static void project_size(struct recorder *recorder, int64_t elapsed, int64_t size)
{
    const struct tracecfg_summary *summary = recorder->summary;
    int64_t java = account_dumps_received(recorder, "java");
    int64_t all = account_dumps_received(recorder, NULL);
    if (recorder->outlook.projected || (summary->java.on && !java) ||
        (summary->native.interval && all == java) || !all)
        return;
    recorder->outlook.projected = true;
    int64_t covered = MAX_OF(elapsed, java * summary->java.interval);
    double per_ns = (double)size / (double)MAX_OF(covered, SECOND);
    int64_t horizon = summary->duration ? summary->duration : HOUR;
    int64_t projected = (int64_t)MIN_OF(per_ns * (double)horizon, 0x1p60);
    int64_t room = spool_free_space(&recorder->trace);
    struct amount limit = recorder->options->max_size;
    if (!summary->native.interval && !summary->java.interval)
        return;

    if (room >= 0 && MIN_OF(projected, amount_or(limit, INT64_MAX)) > room + size)
        warn_of_size(recorder, projected, "the free space", room);
    else if (summary->duration && projected > amount_or(limit, INT64_MAX))
        warn_of_size(recorder, projected, "--max-size", limit.value);
    else if (summary->duration >= WORTH_PROJECTING)
        news_note(&recorder->news, "the trace will grow to about %s; %s are free",
                  size_label(projected).text, size_label(MAX_OF(room, 0)).text);
}

void outlook_check_size(struct recorder *recorder, int64_t size)
{
    struct amount limit = recorder->options->max_size;
    int64_t elapsed = recorder_time(recorder) - recorder->start_ts;
    bool is_over = recorder->summary->duration && elapsed >= recorder->summary->duration;
    if (recorder->outlook.over_size || size < amount_or(limit, INT64_MAX) || is_over)
        return;
    recorder->outlook.over_size = true;
    news_note(&recorder->news, "the trace has reached --max-size");
    recorder_report(
        recorder,
        (struct problem){SEVERITY_NOTE, "max_size",
                         .remedy = "Give a larger --max-size, or a longer --dump-interval."},
        "the recording stopped after %s, at its --max-size of %s", duration_label(elapsed).text,
        size_label(limit.value).text);
}

void outlook_update(struct recorder *recorder)
{
    const struct tracecfg_summary *summary = recorder->summary;
    if (!recorder->main.thread.running)
        return;
    outlook_check_size(recorder, recorder->trace.size);

    /* Judge by a moment that the follower has caught up with, and then take the next one. */
    int64_t now = recorder->outlook.drained_ts, size = recorder->outlook.drained_size;
    if (!follower_has_read(&recorder->follower, size))
        return;
    int64_t read_ts = recorder->main.read_ts;
    recorder->outlook.drained_ts = read_ts ? read_ts : recorder_time(recorder);
    recorder->outlook.drained_size = recorder->trace.size;
    if (!now || summary->has_triggers)
        return;

    if (has_malloc(summary) && summary->native.interval)
        check_overdue(recorder, "native", MAX_OF(summary->native.phase, summary->native.interval),
                      now, &recorder->outlook.warned_native);
    if (summary->java.on && (summary->java.interval || first_seen(recorder) == recorder->start_ts))
        check_overdue(recorder, "java",
                      first_seen(recorder) == recorder->start_ts ? 0 : summary->java.interval, now,
                      &recorder->outlook.warned_java);
    project_size(recorder, now - recorder->start_ts, recorder->trace.size);
}
