#include "cli/recording/recording_console.h"

#include "base/table.h"
#include "base/text.h"
#include "cli/recording/recording_json.h"
#include "cli/terminal/console.h"
#include "cli/terminal/problems.h"
#include "cli/terminal/signals.h"

#include <unistd.h>

enum { GAUGE_WIDTH = 20 };

const char *const recording_format_choices[] = {"text", "json", NULL};

struct console_view {
    enum recording_format format;
    bool is_live;
    uint64_t poll_count;
    struct buf shown; /* the status, as last drawn */
};

static void print_json(json_t *value, struct error *err)
{
    struct buf line = {0};
    json_add_line(&line, value);
    console_print(&line, err);
}

static void on_event(void *context, const struct recording_event *event)
{
    struct console_view *view = context;
    bool is_final = event->kind == EVENT_STATE && event->state >= RECORDING_FINISHED;
    if (is_final)
        recording_signals_hasten();
    if (view->format == RECORDING_FORMAT_JSON)
        print_json(json_of_recording_event(event), &(struct error){0});
    else if (event->kind == EVENT_WARNING)
        problem_print(
            &(struct problem){SEVERITY_WARNING, .cause = event->text, .remedy = event->remedy});
    else if (event->kind != EVENT_DUMP && !is_final)
        console_note("%s", event->text);
}

/* "12 s of 1m 00s, 1.20 MiB, dumps: 3 native, 2 java" */
static void add_summary(struct buf *out, const struct recording_progress *progress)
{
    int64_t elapsed = progress->elapsed;
    if (progress->duration)
        elapsed = MIN_OF(elapsed, progress->duration);
    buf_printf(out, "%s %s", recording_state_name(progress->state),
               duration_label(elapsed - elapsed % SECOND).text);
    if (progress->duration)
        buf_printf(out, " of %s", duration_label(progress->duration).text);
    buf_printf(out, ", %s", size_label(progress->trace_size).text);
    for (size_t i = 0; progress->buffer_count && i < progress->heap_count; i++)
        buf_printf(out, "%s %s %s",
                   i ? "," : ", dumps:", count_label(progress->heaps[i].dumps).text,
                   progress->heaps[i].heap);
}

static double share_of(const struct buffer_usage *usage)
{
    return usage->size ? (double)usage->used / (double)usage->size : 0;
}

static void add_loss(struct buf *out, const char *before, const struct buffer_usage *usage)
{
    buf_printf(out, "%s%s chunk%s lost", before, count_label(usage->lost_chunks).text,
               plural(usage->lost_chunks));
}

static void log_progress(const struct recording_progress *progress)
{
    struct buf line = {0};
    bool any_lost = false;
    add_summary(&line, progress);
    for (size_t i = 0; i < progress->buffer_count; i++) {
        const struct buffer_usage *usage = &progress->buffers[i];
        buf_printf(&line, "%s %s %.0f%%", i ? "," : "; buffers:", usage->label,
                   100 * share_of(usage));
        if (usage->lost_chunks)
            add_loss(&line, " with ", usage);
        any_lost |= usage->lost_chunks > 0;
    }
    console_note("%s%s", buf_text(&line), progress->buffer_count && !any_lost ? "; none lost" : "");
    buf_destroy(&line);
}

static void add_gauges(struct buf *out, const struct recording_progress *progress)
{
    int width = 0;
    for (size_t i = 0; i < progress->buffer_count; i++)
        width = MAX_OF(width, (int)strlen(progress->buffers[i].label));
    add_summary(out, progress);
    if (progress->process_count)
        buf_printf(out, "; RSS %s", size_label(progress->rss).text);
    for (size_t i = 0; i < progress->buffer_count; i++) {
        const struct buffer_usage *usage = &progress->buffers[i];
        buf_printf(out, "\n  %-*s ", width, usage->label);
        console_add_gauge(out, share_of(usage), GAUGE_WIDTH);
        buf_printf(out, " %3.0f%% of %8s", 100 * share_of(usage), size_label(usage->size).text);
        if (usage->lost_chunks)
            add_loss(out, ", ", usage);
        else
            buf_add_text(out, ", none lost");
    }
    buf_add_text(out, progress->state == RECORDING_STOPPING
                          ? "\nCtrl-C again gives up the final dumps."
                          : "\nCtrl-C stops, and keeps the final dumps.");
}

static void draw_progress(struct console_view *view, const struct recording_progress *progress)
{
    struct buf status = {0};
    if (progress->state > RECORDING_STARTING && progress->state < RECORDING_FINISHED)
        add_gauges(&status, progress);
    if (!bytes_equal(buf_bytes(&status), buf_bytes(&view->shown)))
        console_status(buf_text(&status));
    buf_destroy(&view->shown);
    view->shown = status;
}

static void on_progress(void *context, const struct recording_progress *progress)
{
    struct console_view *view = context;
    bool is_new = progress->poll_count != view->poll_count && progress->state > RECORDING_STARTING;
    if (is_new)
        view->poll_count = progress->poll_count;
    if (view->is_live)
        draw_progress(view, progress);
    else if (is_new && view->format == RECORDING_FORMAT_JSON)
        print_json(json_of_recording_progress(progress), &(struct error){0});
    else if (is_new)
        log_progress(progress);
}

static void add_heaps(struct buf *out, const struct audit *verdict)
{
    struct table table = {0};
    table_add_column(&table, "HEAP", ALIGN_LEFT);
    table_add_column(&table, "EXPECTED", ALIGN_RIGHT);
    table_add_column(&table, "WHOLE", ALIGN_RIGHT);
    table_add_column(&table, "PARTIAL", ALIGN_RIGHT);
    for (size_t i = 0; i < verdict->heaps.count; i++) {
        const struct audit_heap *heap = &verdict->heaps.at[i];
        table_add_cell(&table, heap->name);
        table_add_cell(&table, heap->expected_dumps ? count_label(heap->expected_dumps).text : "-");
        table_add_cell(&table, count_label(heap->whole_dumps).text);
        table_add_cell(&table, count_label(heap->partial_dumps).text);
    }
    if (verdict->heaps.count)
        table_write(&table, "  ", out);
    table_destroy(&table);
}

static void add_file(struct buf *out, const char *label, const char *path)
{
    if (!path)
        return;
    buf_printf(out, "%-10s", label);
    text_add_printable(out, bytes_of_text(path));
    buf_add_char(out, '\n');
}

static void print_outcome(const struct recording_outcome *outcome, struct error *err)
{
    const struct recording_result *result = &outcome->result;
    struct buf out = {0};
    if (result->has_verdict) {
        buf_printf(&out, "Recorded %s, %s: %s\n", duration_label(result->elapsed).text,
                   size_label(result->trace_size).text,
                   outcome->is_whole ? "nothing was lost" : "inconclusive");
        add_heaps(&out, &result->verdict);
    }
    console_print(&out, err);
    for (size_t i = 0; i < outcome->problems.count; i++)
        problem_print(&outcome->problems.at[i]);

    buf_add_bytes(&out, buf_bytes(&outcome->dead_text));
    add_file(&out, "Trace", outcome->trace);
    add_file(&out, "Database", outcome->database);
    add_file(&out, "Report", outcome->report);
    if (result->state == RECORDING_DETACHED)
        buf_printf(&out, "%s\n", result->name_on_device);
    if (outcome->budget_text.size)
        buf_add_char(&out, '\n');
    buf_add_bytes(&out, buf_bytes(&outcome->budget_text));
    console_print(&out, err);
    if (result->command_failed)
        console_warn("the command failed, with status %d", (int)result->command_status.value);
    if (*result->name_on_device)
        console_note("The recording is on the device: 'heaplapse collect %s' fetches it.",
                     result->name_on_device);
    else if (outcome->trace && !result->has_verdict)
        console_note("The trace has what had come; 'heaplapse ingest' reads its whole dumps.");
}

enum exit_code recording_console_run(const struct connect_settings *connect, struct device *device,
                                     const struct recording_job *job, enum recording_format format,
                                     struct error *err)
{
    struct recording_control control;
    struct route route;
    if (!connect_route(connect, &route, err) || !recording_job_check(job, &route, err) ||
        !recording_signals_install(&control, err))
        return EXIT_DONE;

    /* A gauge would draw over the command's output. */
    struct console_view view = {format, format == RECORDING_FORMAT_TEXT &&
                                            !job->recording.command &&
                                            console_is_live(STDERR_FILENO)};
    struct recording_observer observer = {&view, on_event, on_progress};
    struct recording_outcome outcome = {.result.state = RECORDING_FAILED};
    enum exit_code code = EXIT_DONE;
    struct device *opened = device ? NULL : connect_device(connect, control.stop, err);
    if (device || opened)
        code = recording_job_run(device ? device : opened, job, &observer, &control, &outcome, err);
    device_close(opened);

    struct error unprinted = {0};
    if (format == RECORDING_FORMAT_JSON)
        print_json(
            json_of_recording_outcome(&outcome, exit_code_worse(code, exit_code_of(err)), err),
            &unprinted);
    else
        print_outcome(&outcome, &unprinted);
    if (error_is_set(&unprinted))
        error_copy(err, &unprinted);
    recording_outcome_destroy(&outcome);
    buf_destroy(&view.shown);
    return code;
}
