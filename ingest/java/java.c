/* At most two graphs of a process are in memory: the one being read, and the one that is with the
 * worker. When every dump gets rows, SQLite alone keeps the worker busy, so this thread does the
 * rest. */
#include "ingest/java/java.h"

#include "heapgraph/measure.h"
#include "ingest/java/conclusions.h"
#include "ingest/java/objects.h"

/* More dumps than this at once, each from its own writer, and the oldest is given up. */
enum { MAX_OPEN_GRAPHS = 256 };

enum { REFERENCES_PER_QUEUED_BATCH = 10000, MAX_QUEUED_BATCHES = 320 /* 80 MB */ };

struct summary_job {
    struct worker_job job;
    enum ingest_objects objects;
    struct summary summary;
};

void java_start(struct java *java)
{
    if (java->objects == INGEST_OBJECTS_NONE)
        conclusions_borrow_graphs(java->context->store, java->context->err);
    java->errors = context_rows(java->context, "android_heap_graph_java_oome_details", "#nnnnt");
    java->error_stacks = context_rows(java->context, "heap_graph_thread_callsite", "#nnn");
}

static bool write_summaries(const struct summary *summary, struct error *err)
{
    return summary_write_classes(summary, err) && summary_write_bitmaps(summary, err) &&
           summary_write_tree(summary, false, err) && summary_write_tree(summary, true, err) &&
           summary_write_paths(summary, err) &&
           conclusions_write(summary->store, &summary->graph, &summary->ids,
                             &summary->catalog->texts, err);
}

static void summarize(struct worker_job *base, struct error *err)
{
    struct summary_job *job = CONTAINER_OF(base, struct summary_job, job);
    struct summary *summary = &job->summary;

    struct packing *packing =
        summary_write_names(summary, err) ? packing_start(summary, err) : NULL;
    if (!packing)
        return;
    write_summaries(summary, err);
    if (packing_finish(packing, err) && job->objects == INGEST_OBJECTS_ALL)
        objects_write(summary->store, &summary->graph, &summary->ids, summary->fields, err);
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

static void count_damage(struct java *java, uint32_t id, const struct perfetto_reader *reader)
{
    struct stats *stats = &java->context->stats;
    uint32_t upid = java->dumps->list.at[id].upid;
    stats_add(stats, STAT_GRAPH_UNFINISHED, STAT_NO_INDEX, !reader->has_ended);
    stats_add(stats, STAT_GRAPH_MISSING_PACKET, upid, reader->missing_packets);
    stats_add(stats, STAT_GRAPH_MALFORMED, upid, reader->is_damaged + reader->types.unnamed_fields);
    stats_add(stats, STAT_GRAPH_INVALID_STRING, upid, reader->types.unknown_locations);
    if (reader->is_damaged && !reader->missing_packets)
        dumps_damage(java->dumps, id, DUMP_MALFORMED);
}

/* A process's last dump is its latest whole one, or else its first. */
static void choose_last(struct java *java, struct graph_record *record, bool is_whole)
{
    uint32_t last = map_get(&java->last_by_upid, record->upid);
    if (last != NONE && (!is_whole || java->records.at[last].ts > record->ts))
        return;
    if (last != NONE)
        java->records.at[last].has_rows = false;
    record->has_rows = true;
    map_set(&java->last_by_upid, record->upid, (uint32_t)(record - java->records.at),
            java->context->err);
}

static void record_graph(struct java *java, const struct summary *summary, struct graph_state state)
{
    const struct dump_row *dump = &java->dumps->list.at[summary->ids.dump];
    if (summary->graph.objects.count)
        time_range_add(&java->context->bounds, dump->ts);
    struct graph_record *record = java_find_record(java, dump->upid, dump->ts);
    if (!record)
        return;
    record->dump = summary->ids.dump;
    record->heap_size = state.heap_size;
    record->truncated = state.is_truncated;
    record->first_object = summary->ids.first_object;
    record->end_object = record->first_object + (int64_t)summary->graph.objects.count;
    record->has_rows = java->objects == INGEST_OBJECTS_ALL;
    if (java->objects == INGEST_OBJECTS_LAST)
        choose_last(java, record, state.is_whole);
}

/* Gives a graph its place among the others. */
static void number_graph(struct java *java, uint32_t dump, struct summary *summary)
{
    struct heapgraph *graph = &summary->graph;
    summary->upid = java->dumps->list.at[dump].upid;
    summary->ids = java->next_ids;
    summary->ids.dump = dump;
    java->next_ids.first_class += heapgraph_stand_in(graph);
    java->next_ids.first_object += (int64_t)graph->objects.count;
    java->next_ids.first_reference += (int64_t)graph->targets.count;

    /* Perfetto files the objects that were never defined under the trace's first class. */
    if (!java->first_class.name)
        java->first_class = graph->classes.at[0];
    vec_last(&graph->classes).name = java->first_class.name;
    vec_last(&graph->classes).location = java->first_class.location;
    vec_last(&graph->classes).kind = java->first_class.kind;
}

static void dispatch(struct java *java, struct summary_job *job)
{
    struct worker *worker = &java->context->store->worker;
    struct error *err = java->context->err;
    /* On this thread, since that evens out the two threads' work. */
    if (!error_is_set(err) && heapgraph_find_paths(&job->summary.graph, err))
        heapgraph_find_dominators(&job->summary.graph, err);
    if (java->objects == INGEST_OBJECTS_ALL) {
        /* Queue enough rows to keep SQLite busy while the next graph is read. */
        size_t batches = job->summary.graph.targets.count / REFERENCES_PER_QUEUED_BATCH;
        worker->room = MAX_OF(worker->room, MIN_OF(batches, (size_t)MAX_QUEUED_BATCHES));
        job_run(&job->job, err);
    } else {
        worker_submit(worker, &job->job, err);
    }
}

void java_add_graph(struct java *java, uint32_t dump, struct heapgraph *graph, bitmap_vec *bitmaps,
                    struct graph_state state)
{
    struct error *err = java->context->err;
    struct summary summary = {java->context->store, &java->catalog, *graph, *bitmaps};
    *graph = (struct heapgraph){0};
    *bitmaps = (bitmap_vec){0};
    struct summary_job *job = error_is_set(err) ? NULL : mem_new(1, sizeof *job, err);
    if (!job) {
        summary_destroy(&summary);
        return;
    }
    if (state.is_whole)
        heapgraph_find_omissions(&summary.graph, &java->omissions, err);
    number_graph(java, dump, &summary);
    record_graph(java, &summary, state);
    *job = (struct summary_job){{summarize, destroy_job, .heavy = true}, java->objects, summary};
    dispatch(java, job);
}

/* Dumps are much alike. Growing arrays from nothing costs a quarter of the time, and leaves holes
 * in the heap. */
static void reuse_builder(struct java *java, struct heapgraph_builder *builder)
{
    *builder = java->spare_builder;
    builder->err = java->context->err;
    if (vec_reserve(&builder->graph.objects, java->last_object_count / 8 * 9, builder->err))
        heapgraph_builder_reserve(builder, java->last_reference_count / 8 * 9);
    java->spare_builder = (struct heapgraph_builder){0};
    java->last_object_count = java->last_reference_count = 0;
}

static void keep_builder(struct java *java, struct heapgraph_builder *builder,
                         const struct heapgraph *graph)
{
    heapgraph_builder_destroy(&java->spare_builder);
    java->spare_builder = *builder;
    java->last_object_count = graph->objects.count;
    java->last_reference_count = graph->targets.count;
    *builder = (struct heapgraph_builder){0};
}

static void close_graph(struct java *java, size_t index)
{
    struct open_graph open = java->open.at[index];
    java->open.count--;
    memmove(java->open.at + index, java->open.at + index + 1,
            (java->open.count - index) * sizeof open);
    java->dumps->list.at[open.dump].is_closed = true;

    struct perfetto_reader *reader = &open.reader;
    struct heapgraph graph = {0};
    if (perfetto_reader_finish(reader, &graph)) {
        count_damage(java, open.dump, reader);
        keep_builder(java, &reader->builder, &graph);
    }
    struct graph_state state = {
        reader->has_ended && !reader->missing_packets && !reader->is_damaged,
        reader->missing_packets > 0, cell_if(reader->has_heap_size, reader->heap_size)};
    bitmap_vec bitmaps = reader->bitmaps;
    reader->bitmaps = (bitmap_vec){0};
    perfetto_reader_destroy(reader);
    java_add_graph(java, open.dump, &graph, &bitmaps, state);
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
    if (!vec_push(&java->open, ((struct open_graph){writer, dump, {java->context}}),
                  java->context->err))
        return NULL;
    reuse_builder(java, &vec_last(&java->open).reader.builder);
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
    perfetto_reader_add(&open->reader, packet->payload);
    if (open->reader.has_ended)
        close_graph(java, (size_t)(open - java->open.at));
}

static int compare_by_first_object(const void *a, const void *b)
{
    const struct graph_record *one = a, *other = b;
    return COMPARE(one->first_object, other->first_object);
}

/* Which dumps are last is known only at the end, so their rows come from the packed graphs. */
static void write_last_rows(struct java *java)
{
    struct store *store = java->context->store;
    struct error *err = java->context->err;
    VEC(struct graph_record) last = {0};
    for (size_t i = 0; i < java->records.count; i++)
        if (java->records.at[i].has_rows)
            (void)vec_push(&last, java->records.at[i], err);
    vec_sort(&last, compare_by_first_object);
    for (size_t i = 0; i < last.count && store_drain(store, err); i++) {
        struct heapgraph_packed packed;
        struct heapgraph graph = {0};
        if (heapgraph_packed_find(&packed, store->db, last.at[i].dump, err) &&
            heapgraph_unpack(&packed, &graph, err))
            objects_write(store, &graph, &packed.ids, NULL, err);
        heapgraph_destroy(&graph);
    }
    vec_free(&last);
}

static void note_omissions(struct java *java)
{
    static const struct problem soft_referents = {
        SEVERITY_NOTE,
        "java_omits_soft_referents",
        0,
        "java",
        "this device's Java dumps leave out what soft references point at",
        "What only they hold, such as a cache, counts as garbage: it is in no size and on no "
        "path."};
    static const struct problem native_sizes = {
        SEVERITY_NOTE,
        "java_omits_native_sizes",
        0,
        "java",
        "this device's Java dumps leave out the native sizes of objects",
        "A Bitmap counts without its pixels, so a leak of them looks tiny. Go by the number of "
        "instances and by the native heap, or use Android 13 or later."};
    struct audit *audit = java->dumps->audit;
    if (java->omissions.soft_referents)
        (void)vec_push(&audit->problems, soft_referents, java->context->err);
    if (java->omissions.native_sizes)
        (void)vec_push(&audit->problems, native_sizes, java->context->err);
}

void java_finish(struct java *java)
{
    while (java->open.count)
        close_graph(java, 0);
    heapgraph_builder_destroy(&java->spare_builder);
    note_omissions(java);
    if (java->objects == INGEST_OBJECTS_LAST)
        write_last_rows(java);
    store_drain(java->context->store, java->context->err);

    struct rows rows = context_rows(java->context, "_java_dump", "#nnntnnnn");
    for (size_t i = 0; i < java->records.count; i++) {
        const struct graph_record *record = &java->records.at[i];
        ROWS_ADD(&rows, cell_index(0, record->dump), record->upid, record->ts,
                 cell_text(record->reason), record->heap_size, record->truncated,
                 cell_if(record->has_rows, record->first_object),
                 cell_if(record->has_rows, record->end_object));
    }
    rows_close(&rows);
    rows_close(&java->errors);
    rows_close(&java->error_stacks);

    map_destroy(&java->last_by_upid);
    vec_free(&java->open);
    vec_free(&java->records);
    java_catalog_destroy(&java->catalog);
}
