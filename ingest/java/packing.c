/* A dump's packed graph, on its way to the thread that writes. */
#include "ingest/java/summary.h"

#include "heapgraph/packed_values.h"

struct save_job {
    struct worker_job job;
    sqlite3 *db;
    struct heapgraph_blocks blocks;
};

static void save(struct worker_job *base, struct error *err)
{
    struct save_job *job = CONTAINER_OF(base, struct save_job, job);
    heapgraph_blocks_save(&job->blocks, job->db, err);
}

static void destroy_job(struct worker_job *base)
{
    struct save_job *job = CONTAINER_OF(base, struct save_job, job);
    heapgraph_blocks_destroy(&job->blocks);
    free(job);
}

bool summary_write_packed(const struct summary *summary, struct error *err)
{
    struct save_job *job = mem_new(1, sizeof *job, err);
    if (!job)
        return false;
    *job = (struct save_job){{save, destroy_job}, summary->store->db};
    heapgraph_pack(&summary->graph, &summary->ids, summary->fields, &job->blocks, err);
    heapgraph_pack_values(&summary->graph, summary->fields, &job->blocks, err);
    worker_submit(&summary->store->worker, &job->job, err);
    return !error_is_set(err);
}
