/* A second thread that runs jobs in order. The queue is bounded, so memory is too. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stddef.h>

struct worker_job {
    void (*run)(struct worker_job *job, struct error *err);
    void (*destroy)(struct worker_job *job); /* called whether or not it ran */
    bool heavy;                              /* holds a whole heap graph: one at a time */
    struct worker_job *next;
};

/* Runs a job on this thread, unless `err` is set, and destroys it. */
void job_run(struct worker_job *job, struct error *err);

struct worker {
    bool started, stopping;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct worker_job *first, *last; /* `first` stays queued while it runs */
    size_t count, heavy_count;
    size_t room;          /* for jobs; the thread that submits them may raise it */
    struct error failure; /* after the first, no more jobs run */
};

bool worker_start(struct worker *worker, struct error *err);
/* Takes the job over, and waits if the queue is full. On the worker's own thread it runs at once.
 * An earlier job's failure comes back in `err`. */
void worker_submit(struct worker *worker, struct worker_job *job, struct error *err);
/* Waits for the queue to empty. The caller may then touch what the jobs touch. */
bool worker_drain(struct worker *worker, struct error *err);
/* Drops the jobs that have not begun, and ends the thread. Harmless if it never started. */
void worker_stop(struct worker *worker);
