/* A dump's graph is packed on a thread of its own, and then goes to the thread that writes. */
#include "ingest/java/summary.h"

#include "base/thread.h"
#include "heapgraph/packed_values.h"

struct packing {
    struct worker_job job;
    struct thread thread;
    const struct summary *summary; /* until the thread has ended */
    sqlite3 *db;
    struct heapgraph_blocks blocks;
    struct error failure;
};

static void pack(struct thread *thread)
{
    struct packing *packing = CONTAINER_OF(thread, struct packing, thread);
    const struct summary *summary = packing->summary;
    heapgraph_pack(&summary->graph, &summary->ids, summary->fields, &packing->blocks,
                   &packing->failure);
    heapgraph_pack_values(&summary->graph, summary->fields, &packing->blocks, &packing->failure);
}

static void save(struct worker_job *job, struct error *err)
{
    struct packing *packing = CONTAINER_OF(job, struct packing, job);
    heapgraph_blocks_save(&packing->blocks, packing->db, err);
}

static void destroy_job(struct worker_job *job)
{
    struct packing *packing = CONTAINER_OF(job, struct packing, job);
    heapgraph_blocks_destroy(&packing->blocks);
    free(packing);
}

struct packing *packing_start(const struct summary *summary, struct error *err)
{
    struct packing *packing = mem_new(1, sizeof *packing, err);
    if (!packing)
        return NULL;
    *packing = (struct packing){{save, destroy_job}, .summary = summary, .db = summary->store->db};
    thread_start(&packing->thread, pack, err);
    return packing;
}

bool packing_finish(struct packing *packing, struct error *err)
{
    thread_stop(&packing->thread);
    if (error_is_set(&packing->failure))
        error_copy(err, &packing->failure);
    worker_submit(&packing->summary->store->worker, &packing->job, err);
    return !error_is_set(err);
}
