/* Record, then ingest, report and judge: all that `record` and `collect` do. It may run on any
 * thread, and handles no signals. FILE.pftrace gets FILE.db and FILE.html beside it.
 *
 *     struct recording_outcome outcome;
 *     enum exit_code code = recording_job_run(device, &job, &observer, &control, &outcome, err);
 *     ... show the outcome, and then any error ...
 *     recording_outcome_destroy(&outcome);
 */
#pragma once

#include "analysis/overview.h"
#include "cli/budgets/budgets.h"
#include "record/recording.h"

struct recording_job {
    struct recording_options recording; /* a NULL path is made from the app's name and the time */
    const char *folder;                 /* where that one goes; NULL for the current one */
    named_file_vec named;               /* the files that the command line names; borrowed */
    bool trace_only;
    enum { ROWS_FOR_LAST, ROWS_FOR_ALL, ROWS_FOR_NONE } objects;
    struct input_options input;
    struct budget_options budgets;
};

/* -o, --trace-only and --objects; and the options about the course of a recording. Each fills a
 * `struct recording_job`. */
extern const struct option recording_output_options[], recording_course_options[];

/* Refuses what is wrong whatever the device, before anything is sent to one. */
bool recording_job_check(const struct recording_job *job, const struct route *route,
                         struct error *err);

/* The part of that which looks at no file. */
bool recording_job_check_options(const struct recording_job *job, const struct route *route,
                                 struct error *err);

struct recording_outcome {
    struct recording_result result;
    char *trace, *database, *report; /* each NULL unless it was written */
    bool is_whole;
    VEC(struct problem) problems; /* the verdict's, and those that only ingesting finds */
    struct buf budget_text;       /* empty if there were no budgets */
    json_t *budget_json;          /* or NULL */
    struct buf dead_text;         /* empty if the app leaks no dead objects */
    json_t *dead_json;            /* or NULL, without a database */
    struct overview stored;
};

/* Weigh the code against an error left in `err`. */
enum exit_code recording_job_run(struct device *device, const struct recording_job *job,
                                 const struct recording_observer *observer,
                                 const struct recording_control *control,
                                 struct recording_outcome *outcome, struct error *err);
void recording_outcome_destroy(struct recording_outcome *outcome);
