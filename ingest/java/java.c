/* At most two graphs of a process are in memory: the one being read, and the one that is with the
 * worker or is held as the last. When every object is kept, SQLite alone keeps the worker busy, so
 * this thread does the rest. */
#include "ingest/java/java.h"

/* More dumps than this at once, each from its own writer, and the oldest is given up. */
enum { MAX_OPEN_GRAPHS = 256 };

enum { REFERENCES_PER_QUEUED_BATCH = 10000, MAX_QUEUED_BATCHES = 320 /* 80 MB */ };

struct summary_job {
    struct worker_job job;
    struct java *java;
    struct summary summary;
    bool is_whole, is_last;
};

void java_start(struct java *java)
{
    java->errors = context_rows(java->context, "android_heap_graph_java_oome_details", "#nnnnt");
    java->error_stacks = context_rows(java->context, "heap_graph_thread_callsite", "#nnn");
}

/* Lets go of the process's last dump if this one is to take its place, and tells whether it is. */
static bool make_room(struct java *java, const struct summary_job *job)
{
    for (size_t i = 0; i < java->held.count; i++) {
        struct summary *held = &java->held.at[i];
        if (held->upid != job->summary.upid)
            continue;
        if (!job->is_whole || held->ts > job->summary.ts)
            return false;
        summary_destroy(held);
        java->held.count--;
        memmove(held, held + 1, (java->held.count - i) * sizeof *held);
        break;
    }
    return true;
}

static void summarize(struct worker_job *base, struct error *err)
{
    struct summary_job *job = CONTAINER_OF(base, struct summary_job, job);
    struct java *java = job->java;
    struct summary *summary = &job->summary;

    bool ok = graph_measure(&summary->graph, err) && summary_write_names(summary, err) &&
              summary_write_classes(summary, err) && summary_write_bitmaps(summary, err) &&
              summary_write_tree(summary, false, err) && summary_write_tree(summary, true, err) &&
              summary_write_paths(summary, err);
    if (ok && java->objects == INGEST_OBJECTS_ALL)
        summary_write_objects(summary, err);
    if (ok && job->is_last && vec_push(&java->held, *summary, err))
        *summary = (struct summary){0};
}

static void destroy_job(struct worker_job *base)
{
    struct summary_job *job = CONTAINER_OF(base, struct summary_job, job);
    summary_destroy(&job->summary);
    free(job);
}

struct graph_record *java_find_record(struct java *java, uint32_t upid, int64_t ts)
{
    for (size_t i = java->records.count; i-- > 0 && java->records.count - i < MAX_OPEN_GRAPHS;)
        if (java->records.at[i].dump == NONE && java->records.at[i].upid == upid &&
            java->records.at[i].ts == ts)
            return &java->records.at[i];
    struct graph_record record = {NONE, upid, ts, CELL_NULL};
    return vec_push(&java->records, record, java->context->err) ? &vec_last(&java->records) : NULL;
}

static void record_graph(struct java *java, uint32_t id, const struct graph_reader *reader)
{
    const struct dump_row *dump = &java->dumps->list.at[id];
    stats_add(&java->context->stats, STAT_GRAPH_UNFINISHED, STAT_NO_INDEX, !reader->has_ended);
    stats_add(&java->context->stats, STAT_GRAPH_MISSING_PACKET, dump->upid,
              reader->missing_packets);
    stats_add(&java->context->stats, STAT_GRAPH_MALFORMED, dump->upid,
              reader->is_unsound + reader->unnamed_fields);
    stats_add(&java->context->stats, STAT_GRAPH_INVALID_STRING, dump->upid,
              reader->unknown_locations);
    if (reader->is_unsound && !reader->missing_packets)
        dumps_damage(java->dumps, id, DUMP_MALFORMED);
    if (reader->graph.objects.count)
        time_range_add(&java->context->bounds, dump->ts);

    struct graph_record *record = java_find_record(java, dump->upid, dump->ts);
    if (record) {
        record->dump = id;
        record->heap_size = cell_if(reader->has_heap_size, reader->heap_size);
        record->truncated = reader->missing_packets > 0;
        record->first_object = java->object_count;
        record->end_object = record->first_object + (int64_t)reader->graph.objects.count;
        record->has_objects = java->objects == INGEST_OBJECTS_ALL;
    }
}

/* Takes the graph out of its reader. */
static struct summary_job *make_job(struct java *java, uint32_t id, struct graph_reader *reader)
{
    struct summary_job *job = mem_new(1, sizeof *job, java->context->err);
    if (!job)
        return NULL;
    *job = (struct summary_job){
        .job = {summarize, destroy_job, .heavy = true},
        .java = java,
        .is_whole = reader->has_ended && !reader->missing_packets && !reader->is_unsound,
        .summary = {.store = java->context->store,
                    .catalog = &java->catalog,
                    .graph = reader->graph,
                    .dump_id = id,
                    .upid = java->dumps->list.at[id].upid,
                    .ts = java->dumps->list.at[id].ts,
                    .first_class = java->class_count,
                    .first_object = java->object_count},
    };
    java->class_count += graph_stand_in(&reader->graph);
    java->object_count += (int64_t)reader->graph.objects.count;
    reader->graph = (struct graph){0};
    return job;
}

static void dispatch(struct java *java, struct summary_job *job)
{
    struct worker *worker = &java->context->store->worker;
    if (java->objects == INGEST_OBJECTS_ALL) {
        /* Queue enough rows to keep SQLite busy while the next graph is read. */
        size_t batches = job->summary.graph.targets.count / REFERENCES_PER_QUEUED_BATCH;
        worker->room = MAX_OF(worker->room, MIN_OF(batches, (size_t)MAX_QUEUED_BATCHES));
        job_run(&job->job, java->context->err);
        return;
    }
    bool holds = java->objects == INGEST_OBJECTS_LAST;
    job->is_last = holds && worker_drain(worker, java->context->err) && make_room(java, job);
    bool is_beside_held = holds && !job->is_last;
    worker_submit(worker, &job->job, java->context->err);
    if (is_beside_held) /* reading on would make three */
        worker_drain(worker, java->context->err);
}

static void close_graph(struct java *java, size_t index)
{
    struct open_graph open = java->open.at[index];
    java->open.count--;
    memmove(java->open.at + index, java->open.at + index + 1,
            (java->open.count - index) * sizeof open);

    java->dumps->list.at[open.dump].is_closed = true;
    graph_reader_finish(java->context, &open.reader, &java->first_class);
    record_graph(java, open.dump, &open.reader);
    graph_reader_bequeath(&open.reader, &java->leftovers);
    struct summary_job *job =
        error_is_set(java->context->err) ? NULL : make_job(java, open.dump, &open.reader);
    graph_reader_destroy(&open.reader);
    if (job)
        dispatch(java, job);
}

static struct open_graph *find_open(struct java *java, uint64_t writer, uint32_t dump)
{
    for (size_t i = 0; i < java->open.count; i++) {
        if (java->open.at[i].dump == dump)
            return &java->open.at[i];
        if (java->open.at[i].writer == writer) { /* it began another without ending this one */
            close_graph(java, i);
            break;
        }
    }
    if (java->open.count == MAX_OPEN_GRAPHS) {
        dumps_damage(java->dumps, java->open.at[0].dump, DUMP_MALFORMED);
        close_graph(java, 0);
    }
    if (!vec_push(&java->open, ((struct open_graph){writer, dump}), java->context->err))
        return NULL;
    graph_reader_inherit(&vec_last(&java->open).reader, &java->leftovers, java->context->err);
    return &vec_last(&java->open);
}

void java_read_graph(struct java *java, const struct packet *packet)
{
    uint32_t id = dumps_find(java->dumps, packet, 0, DUMP_GRAPH);
    if (id == NONE || java->dumps->list.at[id].is_closed)
        return;
    struct open_graph *open = find_open(java, packet_writer(packet), id);
    if (!open)
        return;
    graph_reader_add(java->context, &open->reader, packet->payload);
    if (open->reader.has_ended)
        close_graph(java, (size_t)(open - java->open.at));
}

static void write_held(struct java *java)
{
    for (size_t i = 0; i < java->held.count && !error_is_set(java->context->err); i++) {
        summary_write_objects(&java->held.at[i], java->context->err);
        for (size_t k = 0; k < java->records.count; k++)
            java->records.at[k].has_objects |= java->records.at[k].dump == java->held.at[i].dump_id;
    }
}

void java_finish(struct java *java)
{
    while (java->open.count)
        close_graph(java, 0);
    map_destroy(&java->leftovers.object_by_id);
    store_drain(java->context->store, java->context->err);
    write_held(java);

    struct rows rows = context_rows(java->context, "_java_dump", "#nnntnnnn");
    for (size_t i = 0; i < java->records.count; i++) {
        const struct graph_record *record = &java->records.at[i];
        ROWS_ADD(&rows, cell_index(0, record->dump), record->upid, record->ts,
                 cell_text(record->reason), record->heap_size, record->truncated,
                 cell_if(record->has_objects, record->first_object),
                 cell_if(record->has_objects, record->end_object));
    }
    rows_close(&rows);
    rows_close(&java->errors);
    rows_close(&java->error_stacks);

    for (size_t i = 0; i < java->held.count; i++)
        summary_destroy(&java->held.at[i]);
    vec_free(&java->held);
    vec_free(&java->open);
    vec_free(&java->records);
    java_catalog_destroy(&java->catalog);
}
