#include "cli/doctor/self_test.h"

#include "adb/shell.h"
#include "cli/doctor/redaction.h"
#include "cli/recording/recording_job.h"
#include "cli/terminal/console.h"
#include "cli/terminal/signals.h"

#include <stdio.h>
#include <sys/utsname.h>

#define LIST_TIMEOUT (5 * SECOND)

/* A command with its reply, or an event of the recording. */
struct log_entry {
    int64_t time;
    struct buf command, output, errors, outcome;
};

static void entry_destroy(struct log_entry *entry)
{
    buf_destroy(&entry->command);
    buf_destroy(&entry->output);
    buf_destroy(&entry->errors);
    buf_destroy(&entry->outcome);
}

/* Takes the entry over. */
static void log_add(struct self_test *test, struct log_entry entry)
{
    pthread_mutex_lock(&test->lock);
    entry.time = clock_now() - test->start;
    if (!buf_check(&entry.command, &test->failure) || !buf_check(&entry.output, &test->failure) ||
        !buf_check(&entry.errors, &test->failure) || !buf_check(&entry.outcome, &test->failure) ||
        !vec_push(&test->log, entry, &test->failure))
        entry_destroy(&entry);
    pthread_mutex_unlock(&test->lock);
}

static void on_command(void *context, const char *command, const struct shell_result *result,
                       const struct error *failure)
{
    struct log_entry entry = {0};
    buf_add_text(&entry.command, command);
    buf_add_bytes(&entry.output, buf_bytes(&result->output));
    buf_add_bytes(&entry.errors, buf_bytes(&result->errors));
    if (failure)
        buf_printf(&entry.outcome, "failed: %s", failure->cause);
    else
        buf_printf(&entry.outcome, "status %d", result->status);
    log_add(context, entry);
}

static void on_event(void *context, const struct recording_event *event)
{
    struct log_entry entry = {0};
    buf_printf(&entry.outcome, "%s%s\n%s", event->kind == EVENT_WARNING ? "warning: " : "",
               event->text, event->remedy);
    log_add(context, entry);
    if (event->kind == EVENT_STATE && event->state >= RECORDING_FINISHED)
        recording_signals_hasten();
    else if (event->kind == EVENT_STATE)
        console_note("%s", event->text);
}

static void on_progress(void *context, const struct recording_progress *progress)
{
    (void)context;
    (void)progress;
}

void self_test_init(struct self_test *test, struct route *route)
{
    *test = (struct self_test){*route, clock_now()};
    pthread_mutex_init(&test->lock, NULL);
    test->route.notify = NULL;
    route->on_command = on_command;
    route->context = test;
}

void self_test_destroy(struct self_test *test)
{
    for (size_t i = 0; i < test->log.count; i++)
        entry_destroy(&test->log.at[i]);
    vec_free(&test->log);
    vec_free(&test->devices);
    pthread_mutex_destroy(&test->lock);
}

void self_test_note_device(struct self_test *test, const struct device *device)
{
    struct error failure = {0};
    if (device)
        (void)vec_push(&test->devices, *device_info(device), &failure);
    else if (test->route.kind != ROUTE_TCP && route_has_shell(&test->route))
        device_list(&test->route, wait_for(LIST_TIMEOUT, NULL), &test->devices, &failure);
    if (failure.kind == ERROR_MEMORY)
        error_copy(&test->failure, &failure);
}

static void check_outcome(struct preflight *preflight, const struct recording_outcome *outcome)
{
    static const enum check_status status_of[] = {[SEVERITY_NOTE] = CHECK_SKIPPED,
                                                  [SEVERITY_WARNING] = CHECK_WARNING,
                                                  [SEVERITY_LOSS] = CHECK_FAILED};
    const struct recording_result *result = &outcome->result;
    if (result->has_trace)
        preflight_add(preflight, "recording", CHECK_PASSED, "%s came in %s",
                      size_label(result->trace_size).text, duration_label(result->elapsed).text);
    for (size_t i = 0; result->has_verdict && i < result->verdict.heaps.count; i++) {
        const struct audit_heap *heap = &result->verdict.heaps.at[i];
        preflight_add(preflight, "dumps", heap->whole_dumps ? CHECK_PASSED : CHECK_FAILED,
                      "%s: %u complete, %u partial", heap->name, heap->whole_dumps,
                      heap->partial_dumps);
    }
    for (size_t i = 0; i < outcome->problems.count; i++) {
        const struct problem *problem = &outcome->problems.at[i];
        error_advise(preflight_add(preflight, "trace", status_of[problem->severity], "%s (%s)",
                                   problem->cause, problem->code),
                     "%s", problem->remedy);
    }
    if (outcome->database)
        preflight_add(preflight, "database", CHECK_PASSED, "the trace was read");
    if (outcome->report)
        preflight_add(preflight, "report", CHECK_PASSED, "the page was written");
}

void self_test_record(struct self_test *test, struct device *device,
                      const struct recording_options *options,
                      const struct recording_control *control, struct preflight *preflight)
{
    struct error failure = {0};
    struct recording_outcome outcome = {0};
    const char *parent = getenv("TMPDIR");
    char *folder = mem_format(&failure, "%s/heaplapse-XXXXXX", parent && *parent ? parent : "/tmp");
    if (folder && !mkdtemp(folder))
        error_set_errno(&failure, ERROR_OUTPUT, "cannot create a temporary folder");
    else if (folder)
        recording_job_run(device, &(struct recording_job){*options, .folder = folder},
                          &(struct recording_observer){test, on_event, on_progress}, control,
                          &outcome, &failure);
    check_outcome(preflight, &outcome);
    if (error_is_set(&failure))
        preflight_add_failure(preflight, "recording", &failure);

    const char *files[] = {outcome.trace, outcome.database, outcome.report, folder};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i])
            remove(files[i]);
    recording_outcome_destroy(&outcome);
    free(folder);
}

static void prepare_redaction(struct redaction *redaction, const struct self_test *test,
                              const struct tracecfg_options *options,
                              const struct preflight *preflight)
{
    for (size_t i = 0; i < options->names.count; i++)
        redaction_keep_app(redaction, options->names.at[i]);
    for (size_t i = 0; i < options->packages.count; i++)
        redaction_keep_app(redaction, options->packages.at[i]);
    redaction_learn_processes(redaction, &preflight->processes);

    struct bytes properties = buf_bytes(&preflight->android.properties);
    const char *home = getenv("HOME");
    redaction_hide(redaction, android_property(properties, "ro.serialno"));
    redaction_hide(redaction, android_property(properties, "ro.boot.serialno"));
    redaction_hide(redaction, bytes_of_text(test->route.serial));
    redaction_hide(redaction, bytes_of_text(test->route.address.name));
    redaction_hide(redaction, bytes_of_text(home && strlen(home) > 1 ? home : ""));
    for (size_t i = 0; i < test->devices.count; i++)
        redaction_hide(redaction, bytes_of_text(test->devices.at[i].serial));
}

static void add_entry(struct buf *out, struct redaction *redaction, struct log_entry *entry)
{
    buf_printf(out, "\nAt %.3f s\n", (double)entry->time / (double)SECOND);
    redact_text(redaction, buf_bytes(&entry->command), "$ ", out);
    redact_reply(redaction, buf_text(&entry->command), buf_bytes(&entry->output), "| ", out);
    redact_text(redaction, buf_bytes(&entry->errors), "! ", out);
    redact_text(redaction, buf_bytes(&entry->outcome), "", out);
}

static void add_sections(struct buf *out, struct redaction *redaction, struct self_test *test,
                         const struct tracecfg *config, struct bytes steps)
{
    struct utsname host = {0};
    uname(&host);
    buf_printf(out,
               "Self-test of heaplapse " HEAPLAPSE_VERSION " on %s %s, with SQLite %s\n"
               "Serials and other apps' names are left out, and read <hidden>.\n\n== Steps\n\n",
               host.sysname, host.machine, sqlite3_libversion());
    redact_text(redaction, steps, "", out);
    if (config->message) {
        struct buf text = {0};
        tracecfg_add_text(&text, config);
        buf_add_text(out, "\n== Config\n\n");
        redact_text(redaction, buf_bytes(&text), "", out);
        out->failed |= text.failed;
        buf_destroy(&text);
    }
    buf_add_text(out, "\n== Log ($ a command, | its output, ! its errors)\n");
    for (size_t i = 0; i < test->log.count; i++)
        add_entry(out, redaction, &test->log.at[i]);
}

bool self_test_write(struct self_test *test, const struct tracecfg_options *options,
                     const struct preflight *preflight, struct bytes steps, struct buf *out,
                     struct error *err)
{
    struct redaction redaction = {.failure = test->failure};
    prepare_redaction(&redaction, test, options, preflight);
    if (!error_is_set(&redaction.failure)) /* or it may not know every secret */
        add_sections(out, &redaction, test, &preflight->config, steps);
    redaction_destroy(&redaction);
    return !error_is_set(&redaction.failure) || error_copy(err, &redaction.failure);
}
