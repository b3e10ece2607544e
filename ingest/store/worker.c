#include "ingest/store/worker.h"

enum { DEFAULT_ROOM = 16 };

void job_run(struct worker_job *job, struct error *err)
{
    if (!error_is_set(err))
        job->run(job, err);
    job->destroy(job);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct error err = {0};
    pthread_mutex_lock(&worker->lock);
    for (;;) {
        while (!worker->first && !worker->stopping)
            pthread_cond_wait(&worker->changed, &worker->lock);
        struct worker_job *job = worker->first;
        if (!job)
            break;
        if (!worker->stopping && !error_is_set(&err)) {
            pthread_mutex_unlock(&worker->lock);
            job->run(job, &err);
            pthread_mutex_lock(&worker->lock);
            if (error_is_set(&err))
                worker->failure = err;
        }
        worker->first = job->next;
        worker->count--;
        worker->heavy_count -= job->heavy;
        job->destroy(job);
        pthread_cond_broadcast(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

bool worker_start(struct worker *worker, struct error *err)
{
    *worker = (struct worker){.room = DEFAULT_ROOM};
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    worker->started = pthread_create(&worker->thread, NULL, work, worker) == 0;
    return worker->started || error_out_of_memory(err);
}

static bool check(const struct worker *worker, struct error *err)
{
    return !error_is_set(&worker->failure) || error_copy(err, &worker->failure);
}

void worker_submit(struct worker *worker, struct worker_job *job, struct error *err)
{
    if (error_is_set(err) || pthread_equal(pthread_self(), worker->thread)) {
        job_run(job, err);
        return;
    }
    pthread_mutex_lock(&worker->lock);
    while (worker->count >= worker->room || (job->heavy && worker->heavy_count))
        pthread_cond_wait(&worker->changed, &worker->lock);
    job->next = NULL;
    *(worker->first ? &worker->last->next : &worker->first) = job;
    worker->last = job;
    worker->count++;
    worker->heavy_count += job->heavy;
    check(worker, err);
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

bool worker_drain(struct worker *worker, struct error *err)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->first)
        pthread_cond_wait(&worker->changed, &worker->lock);
    check(worker, err);
    pthread_mutex_unlock(&worker->lock);
    return !error_is_set(err);
}

void worker_stop(struct worker *worker)
{
    if (!worker->started)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    worker->started = false;
}
