#include "cli/recording/recording_job.h"

#include "base/text.h"
#include "cli/options/config_options.h"
#include "cli/recording/recording_files.h"
#include "cli/terminal/problems.h"
#include "report/page/page.h"

#include "cli/recording/dead_objects.h"
#include <ctype.h>
#include <fcntl.h>
#include <time.h>

#define JOB(name, type, field) OPTION(name, type, struct recording_job, field)

const struct option recording_output_options[] = {
    {JOB("output", TEXT, recording.path), "FILE",
     "the trace; the .db and the .html go beside it (APP-DATE-TIME.pftrace)", .letter = 'o',
     .writes = true},
    {JOB("trace-only", FLAG, trace_only), NULL, "write no database and no report"},
    {JOB("objects", CHOICE, objects), NULL,
     "which Java dumps get a row for each object, for sqlite3 (last)",
     .choices = (const char *const[]){"last", "all", "none", NULL}},
    {0},
};

const struct option recording_course_options[] = {
    {JOB("wait", FLAG, recording.waits), NULL,
     "the app need not run yet: profile it when it starts"},
    {JOB("poll", DURATION, recording.poll), "TIME", "between looks at the device's buffers (3s)"},
    {JOB("meminfo-interval", DURATION, recording.meminfo_interval), "TIME",
     "between readings of 'dumpsys meminfo'; 0 for none (10s)"},
    {JOB("max-size", SIZE, recording.max_size), "SIZE",
     "stop in order when the trace is this large"},
    {JOB("reconnect", FLAG, recording.reconnects), NULL,
     "when the link drops, wait for the device and go on in the same file"},
    {JOB("reconnect-timeout", DURATION, recording.reconnect_timeout), "TIME",
     "how long to wait for it (10m)"},
    {JOB("on-device", FLAG, recording.on_device), NULL,
     "record to a file on the device, and pull it at the end"},
    {JOB("detach", FLAG, recording.detaches), NULL,
     "the same, but return at once; 'heaplapse collect' fetches it"},
    {0},
};

static void add_default_stem(struct buf *out, const struct recording_job *job)
{
    if (job->folder)
        buf_printf(out, "%s/", job->folder);
    size_t start = out->size;
    const struct recording_options *options = &job->recording;
    const struct tracecfg_options *config = &options->config;
    const text_vec *apps = config->names.count ? &config->names : &config->packages;
    const char *name = options->collects ? options->collects : apps->count ? apps->at[0] : "memory";
    for (const char *c = text_base_name(name); *c && out->size < start + 100; c++) {
        bool is_safe =
            isalnum((unsigned char)*c) || (out->size > start && (*c == '.' || *c == '-'));
        buf_add_char(out, (char)(is_safe ? *c : '_'));
    }
    char date[32] = "";
    struct tm parts;
    if (!options->collects && localtime_r(&(time_t){time(NULL)}, &parts))
        strftime(date, sizeof date, "-%Y%m%d-%H%M%S", &parts);
    buf_add_text(out, date);
}

static bool claim_files(struct recording_files *files, const struct recording_job *job,
                        struct error *err)
{
    struct buf stem = {0};
    add_default_stem(&stem, job);
    *files = (struct recording_files){.fd = -1};
    struct recording_names names = {job->recording.path, buf_text(&stem), job->trace_only,
                                    &job->named};
    bool ok = buf_check(&stem, err) && recording_files_claim(files, &names, err);
    buf_destroy(&stem);
    return ok;
}

static bool check_config(const struct recording_options *options, const struct route *route,
                         struct error *err)
{
    if (options->collects)
        return true;
    /* A config file is read only once, since it may be a pipe. */
    struct tracecfg config = {0};
    struct tracecfg_device device = {.java_is_opt_in = !route_has_shell(route)};
    bool ok =
        config_options_check(&options->config, err) &&
        (options->config.config_path || tracecfg_build(&config, &options->config, &device, err));
    tracecfg_destroy(&config);
    return ok;
}

bool recording_job_check_options(const struct recording_job *job, const struct route *route,
                                 struct error *err)
{
    return recording_options_check(&job->recording, route, err) &&
           check_config(&job->recording, route, err);
}

bool recording_job_check(const struct recording_job *job, const struct route *route,
                         struct error *err)
{
    bool has_names = job->input.symbols.count || job->input.mappings.count;
    if (job->trace_only && (budget_options_given(&job->budgets) || has_names)) {
        error_set(err, ERROR_USAGE, "budgets and names need the database that --trace-only omits");
        return error_advise(err, "Leave it out, or give them to a later command.");
    }
    if (job->recording.detaches &&
        (budget_options_given(&job->budgets) || has_names || job->recording.path)) {
        error_set(err, ERROR_USAGE, "--detach writes nothing here");
        return error_advise(err, "Give -o, budgets and names to 'heaplapse collect'.");
    }
    struct recording_files files = {.fd = -1};
    bool ok = recording_job_check_options(job, route, err) &&
              budget_options_check(&job->budgets, err) && input_check_options(&job->input, err) &&
              (job->recording.detaches || claim_files(&files, job, err));
    recording_files_destroy(&files);
    return ok;
}

static bool is_in_verdict(const struct audit *verdict, const char *code)
{
    for (size_t i = 0; i < verdict->problems.count; i++)
        if (strcmp(verdict->problems.at[i].code, code) == 0)
            return true;
    return false;
}

/* Only decoding every sample shows that a stack is missing, or that a graph makes no sense. */
static bool add_stored_losses(struct recording_outcome *outcome, sqlite3 *db, struct error *err)
{
    if (!overview_load_problems(&outcome->stored, db, err))
        return false;
    outcome->is_whole &= outcome->stored.whole;
    for (size_t i = 0; i < outcome->stored.problems.count; i++) {
        const struct overview_problem *row = &outcome->stored.problems.at[i];
        struct problem problem = {SEVERITY_LOSS, row->code,  0, *row->heap ? row->heap : NULL,
                                  row->cause,    row->remedy};
        if (row->severity == OVERVIEW_LOSS && !is_in_verdict(&outcome->result.verdict, row->code) &&
            !vec_push(&outcome->problems, problem, err))
            return false;
    }
    return true;
}

/* The database is opened under its temporary name, so what is judged is what was written. */
static bool write_database(const struct recording_job *job, const struct recording_files *files,
                           const struct cancel *cancel, struct input *input, struct error *err)
{
    static const enum ingest_objects objects[] = {
        [ROWS_FOR_LAST] = INGEST_OBJECTS_LAST,
        [ROWS_FOR_ALL] = INGEST_OBJECTS_ALL,
        [ROWS_FOR_NONE] = INGEST_OBJECTS_NONE,
    };
    struct input_options options = job->input;
    options.cancel = cancel;
    options.hide_problems = true;
    struct out_file out;
    const char *trace = files->paths[RECORDING_TRACE];
    bool ok =
        recording_files_open(files, RECORDING_DATABASE, &out, err) &&
        input_ingest(input, &(struct input_job){trace, out.temporary, objects[job->objects], true},
                     &options, err);
    if (ok && !recording_files_have_trace(files)) {
        error_set(err, ERROR_INPUT, "%s was deleted or replaced while it was read", trace);
        ok = error_advise(err, "Record again, to a place that nothing else writes to.");
    }
    if (ok) /* it is not older than its trace, which has just been given the names */
        utimensat(AT_FDCWD, out.temporary, NULL, 0);
    ok = ok && out_file_commit(&out, err);
    out_file_destroy(&out);
    return ok;
}

/* A baseline that cannot be read is for the budgets to tell of, and costs no report. */
static bool write_report(const struct recording_files *files, sqlite3 *db, const char *baseline,
                         struct error *err)
{
    struct input base = {0};
    struct page_options options = {.input = text_base_name(files->paths[RECORDING_DATABASE])};
    struct stat status;
    if (baseline && stat(baseline, &status) == 0 && S_ISREG(status.st_mode) &&
        input_open(&base, baseline,
                   &(struct input_options){.hide_problems = true, .hide_names = true},
                   &(struct error){0})) {
        options.baseline = base.db;
        options.baseline_input = text_base_name(baseline);
    }
    struct out_file out;
    bool ok = recording_files_open(files, RECORDING_REPORT, &out, err) &&
              page_write(&out.buf, db, &options, &(struct page_outcome){0}, err) &&
              out_file_commit(&out, err);
    out_file_destroy(&out);
    input_close(&base);
    return ok;
}

static enum exit_code digest(const struct recording_job *job, const struct recording_files *files,
                             const struct cancel *cancel, struct recording_outcome *outcome,
                             struct error *err)
{
    struct input input = {0};
    enum exit_code code = EXIT_DONE;
    if (write_database(job, files, cancel, &input, err) &&
        add_stored_losses(outcome, input.db, err)) {
        outcome->database = mem_copy_text(files->paths[RECORDING_DATABASE], err);
        struct error failure = {0}; /* apart, or it would keep the budgets from being judged */
        if (write_report(files, input.db, job->budgets.baseline, &failure))
            outcome->report = mem_copy_text(files->paths[RECORDING_REPORT], &failure);
        outcome->dead_json = dead_objects_summarize(&outcome->dead_text, input.db, &failure);
        struct budget_outputs outputs = {.text = &outcome->budget_text,
                                         .json = &outcome->budget_json};
        if (budget_options_given(&job->budgets))
            code = budgets_judge(&job->budgets, &input, &outputs, err);
        if (error_is_set(&failure))
            error_copy(err, &failure);
    }
    input_close(&input);
    return code;
}

/* Stands before the caller's observer, to remove earlier results as soon as the trace is there. */
struct relay {
    const struct recording_observer *observer;
    struct recording_files *files;
};

static void relay_event(void *context, const struct recording_event *event)
{
    struct relay *relay = context;
    recording_files_clear_earlier(relay->files);
    relay->observer->event(relay->observer->context, event);
}

static void relay_progress(void *context, const struct recording_progress *progress)
{
    struct relay *relay = context;
    relay->observer->progress(relay->observer->context, progress);
}

static void take_verdict(struct recording_outcome *outcome, struct error *err)
{
    const struct audit *verdict = &outcome->result.verdict;
    outcome->is_whole = audit_is_whole(verdict);
    for (size_t i = 0; i < verdict->problems.count; i++)
        (void)vec_push(&outcome->problems, verdict->problems.at[i], err);
}

enum exit_code recording_job_run(struct device *device, const struct recording_job *job,
                                 const struct recording_observer *observer,
                                 const struct recording_control *control,
                                 struct recording_outcome *outcome, struct error *err)
{
    struct recording_result *result = &outcome->result;
    struct recording_options options = job->recording;
    struct recording_files files;
    struct input_options peek = {.mappings = job->input.mappings, .cancel = control->cancel};
    options.doubts_final_dump = final_dump_is_unconfirmed;
    options.context = &peek;
    *outcome = (struct recording_outcome){.result.state = RECORDING_FAILED};
    if (claim_files(&files, job, err)) {
        options.path = files.paths[RECORDING_TRACE];
        options.file = &files.trace;
        struct recording_observer relay = {&(struct relay){observer, &files}, relay_event,
                                           relay_progress};
        recording_run(device, &options, &relay, control, result, err);
    }
    enum exit_code code = result->command_failed ? EXIT_COMMAND_FAILED : EXIT_DONE;
    struct error later = {0};
    if (result->has_trace && recording_files_rescue_trace(&files, &later))
        outcome->trace = mem_copy_text(files.paths[RECORDING_TRACE], &later);

    /* What came before a lost link is still worth its database. A full disk has no room for one. */
    if (result->has_verdict)
        take_verdict(outcome, &later);
    if (result->has_verdict && outcome->trace && !job->trace_only && err->kind != ERROR_OUTPUT &&
        err->kind != ERROR_CANCELLED)
        code = exit_code_worse(code, digest(job, &files, control->cancel, outcome, &later));
    if (result->has_verdict && !outcome->is_whole)
        code = exit_code_worse(code, EXIT_INCONCLUSIVE);
    if (error_is_set(&later))
        error_copy(err, &later);
    recording_files_destroy(&files);
    return exit_code_worse(code, exit_code_of(&later));
}

void recording_outcome_destroy(struct recording_outcome *outcome)
{
    audit_destroy(&outcome->result.verdict);
    free(outcome->trace);
    free(outcome->database);
    free(outcome->report);
    vec_free(&outcome->problems);
    buf_destroy(&outcome->budget_text);
    json_decref(outcome->budget_json);
    buf_destroy(&outcome->dead_text);
    json_decref(outcome->dead_json);
    overview_destroy(&outcome->stored);
}
