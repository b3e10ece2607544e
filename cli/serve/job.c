#include "cli/serve/job.h"

#include "cli/recording/recording_json.h"
#include "cli/terminal/console.h"

#include <unistd.h>

/* Livelier than on the command line, since the curve and the gauges are what the page is for. */
#define POLL_PERIOD SECOND

void job_init(struct job *job, struct monitor *monitor)
{
    *job = (struct job){.control = PTHREAD_MUTEX_INITIALIZER,
                        .monitor = monitor,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void on_event(void *context, const struct recording_event *event)
{
    struct job *job = context;
    json_t *entry = json_of_recording_event(event);
    pthread_mutex_lock(&job->lock);
    json_object_set_new(entry, "elapsed_ns", json_integer(job->progress.elapsed));
    if (json_array_size(job->log) == LOG_LIMIT)
        json_array_remove(job->log, 0);
    json_array_append_new(job->log, entry);
    job->progress.state = event->state;
    pthread_mutex_unlock(&job->lock);
}

static void extend_curve(struct job *job, int64_t elapsed, int64_t rss)
{
    if (job->curve_count && elapsed < job->curve[job->curve_count - 1].elapsed + job->curve_step)
        return;
    if (job->curve_count == CURVE_LIMIT) {
        job->curve_count /= 2;
        job->curve_step = MAX_OF(2 * job->curve_step, elapsed / (int64_t)job->curve_count);
        for (size_t i = 0; i < job->curve_count; i++)
            job->curve[i] = job->curve[2 * i];
    }
    job->curve[job->curve_count].elapsed = elapsed;
    job->curve[job->curve_count++].rss = rss;
}

static void on_progress(void *context, const struct recording_progress *progress)
{
    struct job *job = context;
    pthread_mutex_lock(&job->lock);
    job->progress = *progress;
    if (progress->state == RECORDING_RUNNING)
        extend_curve(job, progress->elapsed, progress->rss);
    pthread_mutex_unlock(&job->lock);
}

static void remove_file(char **path)
{
    if (*path)
        unlink(*path);
    free(*path);
    *path = NULL;
}

static void discard(struct recording_outcome *outcome, struct error *failure)
{
    remove_file(&outcome->trace);
    remove_file(&outcome->database);
    remove_file(&outcome->report);
    outcome->result.state = RECORDING_CANCELLED;
    outcome->problems.count = 0;
    error_clear(failure);
}

static void run(struct thread *thread)
{
    struct job *job = CONTAINER_OF(thread, struct job, thread);
    struct recording_observer observer = {job, on_event, on_progress};
    struct recording_control control = {&thread->stop, &job->cancel};
    struct recording_outcome outcome;
    struct error failure = {0};
    enum exit_code code =
        recording_job_run(job->device, &job->request.job, &observer, &control, &outcome, &failure);
    monitor_give_back(job->monitor);

    pthread_mutex_lock(&job->lock);
    if (job->is_discarded)
        discard(&outcome, &failure);
    code = job->is_discarded ? EXIT_CANCELLED : exit_code_worse(code, exit_code_of(&failure));
    job->verdict = json_of_recording_outcome(&outcome, code, &failure);
    job->is_running = false;
    pthread_mutex_unlock(&job->lock);

    if (outcome.trace)
        console_note("Recorded %s", outcome.trace);
    if (error_is_set(&failure))
        console_error(&failure);
    recording_outcome_destroy(&outcome);
}

static bool is_running(struct job *job)
{
    pthread_mutex_lock(&job->lock);
    bool running = job->is_running;
    pthread_mutex_unlock(&job->lock);
    return running;
}

/* With `control` held, and no recording running. */
static void clear(struct job *job)
{
    if (!job->device)
        return;
    thread_stop(&job->thread);
    cancel_destroy(&job->cancel);
    record_request_destroy(&job->request);
    job->device = NULL;
    pthread_mutex_lock(&job->lock);
    json_decref(job->settings);
    json_decref(job->log);
    json_decref(job->verdict);
    job->settings = job->log = job->verdict = NULL;
    job->is_running = false;
    pthread_mutex_unlock(&job->lock);
}

static bool launch(struct job *job, struct device *device, struct record_request *request,
                   struct error *err)
{
    if (!cancel_init(&job->cancel, err))
        return false;
    struct route route = monitor_route(job->monitor);
    job->device = device;
    job->request = *request;
    *request = (struct record_request){0};

    pthread_mutex_lock(&job->lock);
    job->number++;
    job->is_running = true;
    job->is_discarded = false;
    job->settings = json_of_record_request(&job->request, &route);
    job->log = json_array();
    job->progress = (struct recording_progress){0};
    job->curve_count = 0;
    job->curve_step = POLL_PERIOD;
    bool ok = (job->settings && job->log) || error_out_of_memory(err);
    pthread_mutex_unlock(&job->lock);

    struct amount *poll = &job->request.job.recording.poll;
    *poll = (struct amount){true, amount_or(*poll, POLL_PERIOD)};
    ok = ok && thread_start(&job->thread, run, err);
    if (!ok)
        clear(job);
    return ok;
}

bool job_start(struct job *job, struct record_request *request, struct error *err)
{
    pthread_mutex_lock(&job->control);
    struct device *device = NULL;
    if (is_running(job)) {
        error_set(err, ERROR_BUSY, "a recording is running already");
        error_advise(err, "Stop it or cancel it first.");
    } else if ((device = monitor_borrow(job->monitor, err))) {
        clear(job);
        if (!launch(job, device, request, err))
            monitor_give_back(job->monitor);
    }
    pthread_mutex_unlock(&job->control);
    return !error_is_set(err);
}

static void request_end(struct job *job, bool at_once, bool discards)
{
    pthread_mutex_lock(&job->control);
    pthread_mutex_lock(&job->lock);
    if (job->is_running) {
        job->is_discarded |= discards;
        if (at_once)
            cancel_request(&job->cancel);
        cancel_request(&job->thread.stop);
    }
    pthread_mutex_unlock(&job->lock);
    pthread_mutex_unlock(&job->control);
}

void job_stop(struct job *job)
{
    request_end(job, false, false);
}

void job_discard(struct job *job)
{
    request_end(job, true, true);
}

void job_dismiss(struct job *job)
{
    pthread_mutex_lock(&job->control);
    if (!is_running(job))
        clear(job);
    pthread_mutex_unlock(&job->control);
}

void job_finish(struct job *job, const struct cancel *impatience)
{
    if (is_running(job))
        console_note("Stopping the recording. Ctrl-C again cancels, and keeps what has come.");
    while (is_running(job)) {
        request_end(job, cancel_is_requested(impatience), false);
        nap(20 * MILLISECOND, NULL);
    }
    job_dismiss(job);
}

static json_t *json_of_job(const struct job *job)
{
    json_t *times = json_array(), *sizes = json_array();
    for (size_t i = 0; i < job->curve_count; i++) {
        int64_t rss = job->curve[i].rss;
        times = json_push(times, json_integer(job->curve[i].elapsed));
        sizes = json_push(sizes, json_of_amount((struct amount){rss != 0, rss}));
    }
    // clang-format off
    return json_pack("{sI sb sO so s{so so} sO sO?}",
        "number", (json_int_t)job->number,
        "running", job->is_running,
        "settings", job->settings,
        "progress", json_of_recording_progress(&job->progress),
        "curve", "elapsed_ns", times, "rss_bytes", sizes,
        "log", job->log,
        "verdict", job->verdict);
    // clang-format on
}

void job_describe(struct job *job, struct buf *out)
{
    pthread_mutex_lock(&job->lock);
    json_add_line(out, json_pack("{so}", "job", job->settings ? json_of_job(job) : json_null()));
    pthread_mutex_unlock(&job->lock);
}
