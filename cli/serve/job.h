/* The dashboard's one recording at a time. It runs on a thread of its own and keeps all that the
 * page shows of it, so it needs no page to be open. Any thread may call these. */
#pragma once

#include "cli/serve/record_request.h"
#include "record/monitor/monitor.h"

enum { CURVE_LIMIT = 512, LOG_LIMIT = 500 };

struct job {
    pthread_mutex_t control; /* for starting and ending; taken before `lock` */
    struct monitor *monitor;
    struct device *device;
    struct record_request request;
    struct thread thread; /* its `stop` ends the recording in order */
    struct cancel cancel;

    pthread_mutex_t lock; /* for all below */
    int64_t number;       /* counts the recordings, from 1 */
    bool is_running, is_discarded;
    json_t *settings, *log, *verdict; /* all NULL while there is none to show */
    struct recording_progress progress;
    size_t curve_count;
    int64_t curve_step; /* doubles each time that the curve is thinned */
    struct {
        int64_t elapsed, rss;
    } curve[CURVE_LIMIT];
};

void job_init(struct job *job, struct monitor *monitor);
/* Stops a recording in order, and waits for its files unless `impatience` is requested. */
void job_finish(struct job *job, const struct cancel *impatience);

/* Takes over the request. ERROR_BUSY while one runs. */
bool job_start(struct job *job, struct record_request *request, struct error *err);
/* These do nothing unless one runs. */
void job_stop(struct job *job);
void job_discard(struct job *job);
/* Forgets one that has ended. Its files stay. */
void job_dismiss(struct job *job);

/* Appends its state as JSON. */
void job_describe(struct job *job, struct buf *out);
