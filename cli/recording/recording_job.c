#include "cli/recording/recording_job.h"

#include "base/file.h"
#include "base/out_file.h"
#include "base/text.h"
#include "cli/graphs/report_file.h"
#include "cli/options/config_options.h"
#include "cli/terminal/problems.h"

#include <ctype.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define JOB(name, type, field) OPTION(name, type, struct recording_job, field)

const struct option recording_output_options[] = {
    {JOB("output", TEXT, recording.path), "FILE",
     "the trace; the .db and the .html go beside it (APP-DATE-TIME.pftrace)", .letter = 'o'},
    {JOB("trace-only", FLAG, trace_only), NULL, "write no database and no report"},
    {JOB("objects", CHOICE, objects), NULL, "which Java dumps keep a row for each object (all)",
     .choices = input_objects_choices},
    {0},
};

const struct option recording_course_options[] = {
    {JOB("wait", FLAG, recording.waits), NULL,
     "the app need not run yet: profile it when it starts"},
    {JOB("poll", DURATION, recording.poll), "TIME", "between looks at the device's buffers (3s)"},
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

struct paths {
    char *trace, *database, *report;
};

static void paths_destroy(struct paths *paths)
{
    free(paths->trace);
    free(paths->database);
    free(paths->report);
}

static void add_default_stem(struct buf *out, const struct recording_options *options)
{
    const struct tracecfg_options *config = &options->config;
    const text_vec *apps = config->names.count ? &config->names : &config->packages;
    const char *name = options->collects ? options->collects : apps->count ? apps->at[0] : "memory";
    for (const char *c = text_base_name(name); *c && out->size < 100; c++) {
        bool is_safe = isalnum((unsigned char)*c) || (out->size && (*c == '.' || *c == '-'));
        buf_add_char(out, (char)(is_safe ? *c : '_'));
    }
    char date[32] = "";
    struct tm parts;
    if (!options->collects && localtime_r(&(time_t){time(NULL)}, &parts))
        strftime(date, sizeof date, "-%Y%m%d-%H%M%S", &parts);
    buf_add_text(out, date);
}

static char *make_default_path(const struct recording_job *job, struct error *err)
{
    struct buf name = {0}, stem = {0};
    add_default_stem(&name, &job->recording);
    if (job->folder)
        buf_printf(&stem, "%s/", job->folder);
    buf_add_bytes(&stem, buf_bytes(&name));
    stem.failed |= name.failed;
    buf_destroy(&name);
    char *path = buf_check(&stem, err) ? mem_format(err, "%s.pftrace", buf_text(&stem)) : NULL;
    struct stat status; /* a link to nothing takes its name too, or it would be written through */
    for (int copy = 2; path && lstat(path, &status) == 0; copy++) {
        free(path);
        path = mem_format(err, "%s-%d.pftrace", buf_text(&stem), copy);
    }
    buf_destroy(&stem);
    return path;
}

static size_t stem_size(const char *path)
{
    static const char *const endings[] = {
        ".pftrace", ".perfetto-trace", ".perfetto", ".trace", ".pb", ".db", ".html"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return strlen(path) - strlen(endings[i]);
    return strlen(path);
}

static bool paths_init(struct paths *paths, const struct recording_job *job, struct error *err)
{
    const char *given = job->recording.path;
    *paths = (struct paths){given ? mem_copy_text(given, err) : make_default_path(job, err)};
    if (!paths->trace || job->trace_only)
        return paths->trace != NULL;
    int stem = (int)stem_size(paths->trace);
    paths->database = mem_format(err, "%.*s.db", stem, paths->trace);
    paths->report = mem_format(err, "%.*s.html", stem, paths->trace);
    if (error_is_set(err))
        return false;
    if (strcmp(paths->trace, paths->database) != 0 && strcmp(paths->trace, paths->report) != 0)
        return true;
    error_set(err, ERROR_USAGE, "-o names the trace, and %s would then replace it", paths->trace);
    return error_advise(err, "Give -o %.*s.pftrace.", stem, paths->trace);
}

/* Finds out now, and not after an hour of recording. */
static bool check_output(const char *path, const struct recording_job *job, struct error *err)
{
    struct out_file probe = {0};
    bool ok = !path || (out_file_spare_input(path, job->recording.config.config_path, err) &&
                        out_file_spare_input(path, job->budgets.baseline, err) &&
                        out_file_spare_input(path, job->budgets.history, err) &&
                        out_file_open(&probe, path, err));
    out_file_destroy(&probe);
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
    struct paths paths = {0};
    bool ok = recording_job_check_options(job, route, err) &&
              budget_options_check(&job->budgets, err) && input_check_options(&job->input, err) &&
              paths_init(&paths, job, err) &&
              (job->recording.detaches ||
               (check_output(paths.trace, job, err) && check_output(paths.database, job, err) &&
                check_output(paths.report, job, err)));
    paths_destroy(&paths);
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

static char *take(char **path)
{
    char *taken = *path;
    *path = NULL;
    return taken;
}

static enum exit_code digest(const struct recording_job *job, struct paths *paths,
                             const struct cancel *cancel, struct recording_outcome *outcome,
                             struct error *err)
{
    struct input_options options = job->input;
    options.cancel = cancel;
    options.hide_problems = true;
    struct input_job ingestion = {outcome->trace, paths->database, job->objects, true};
    struct input input;
    enum exit_code code = EXIT_DONE;
    if (input_ingest(&input, &ingestion, &options, err) &&
        add_stored_losses(outcome, input.db, err)) {
        outcome->database = take(&paths->database);
        struct error failure = {0}; /* apart, or it would keep the budgets from being judged */
        if (report_file_write(outcome->database, paths->report, &failure))
            outcome->report = take(&paths->report);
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
    struct paths paths;
    *outcome = (struct recording_outcome){.result.state = RECORDING_FAILED};
    if (paths_init(&paths, job, err)) {
        options.path = paths.trace;
        recording_run(device, &options, observer, control, result, err);
    }
    enum exit_code code = result->command_failed ? EXIT_COMMAND_FAILED : EXIT_DONE;
    if (result->has_trace) {
        outcome->trace = take(&paths.trace);
        /* An earlier run's would pass for this one's, should ours not be written. */
        if (paths.database && paths.report) {
            unlink(paths.database);
            unlink(paths.report);
        }
    }

    /* What came before a lost link is still worth its database. A full disk has no room for one. */
    struct error later = {0};
    if (result->has_verdict)
        take_verdict(outcome, &later);
    if (result->has_verdict && !job->trace_only && err->kind != ERROR_OUTPUT &&
        err->kind != ERROR_CANCELLED)
        code = exit_code_worse(code, digest(job, &paths, control->cancel, outcome, &later));
    if (result->has_verdict && !outcome->is_whole)
        code = exit_code_worse(code, EXIT_INCONCLUSIVE);
    if (error_is_set(&later))
        error_copy(err, &later);
    paths_destroy(&paths);
    return exit_code_worse(code, exit_code_of(&later));
}

void recording_outcome_destroy(struct recording_outcome *outcome)
{
    audit_destroy(&outcome->result.verdict);
    paths_destroy(&(struct paths){outcome->trace, outcome->database, outcome->report});
    vec_free(&outcome->problems);
    buf_destroy(&outcome->budget_text);
    json_decref(outcome->budget_json);
    overview_destroy(&outcome->stored);
}
