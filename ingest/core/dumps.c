#include "ingest/core/dumps.h"

uint32_t dumps_find(struct dumps *dumps, const struct packet *packet, size_t position,
                    enum dump_kind kind)
{
    uint32_t id = audit_current_dump(dumps->audit, position);
    if (id == NONE ||
        (id >= dumps->list.count && !vec_resize(&dumps->list, id + 1, dumps->context->err)))
        return NONE;
    if (!dumps->list.at[id].is_known) {
        dumps->list.at[id] = (struct dump_row){
            .is_known = true,
            .kind = kind,
            .upid = processes_get(dumps->processes, dumps->audit->dumps.at[id].pid),
            .writer = packet_writer(packet),
            .ts = dumps->context->ts,
        };
    }
    return error_is_set(dumps->context->err) ? NONE : id;
}

uint32_t dumps_add_graph(struct dumps *dumps, uint32_t upid, int64_t ts, bool is_whole)
{
    struct error *err = dumps->context->err;
    struct dump_row row = {.is_known = true, .kind = DUMP_GRAPH, .upid = upid, .ts = ts};
    bool ok = audit_add_java_dump(dumps->audit, is_whole, err) && vec_push(&dumps->list, row, err);
    return ok ? (uint32_t)dumps->list.count - 1 : NONE;
}

void dumps_damage(struct dumps *dumps, uint32_t id, enum dump_damage damage)
{
    if (id != NONE && !error_is_set(dumps->context->err))
        audit_damage_dump(dumps->audit, id, damage, dumps->context->err);
}

static int compare_by_process_and_time(const void *a, const void *b)
{
    const struct dump_row *one = *(struct dump_row *const *)a,
                          *other = *(struct dump_row *const *)b;
    if (one->upid != other->upid)
        return COMPARE(one->upid, other->upid);
    return one->ts != other->ts ? COMPARE(one->ts, other->ts) : COMPARE(one, other);
}

/* Each graph has its own writer, so they can arrive out of order. */
static void number_graphs(struct dumps *dumps, struct error *err)
{
    VEC(struct dump_row *) graphs = {0};
    for (size_t i = 0; i < dumps->list.count; i++)
        if (dumps->list.at[i].kind == DUMP_GRAPH && !vec_push(&graphs, &dumps->list.at[i], err))
            break;
    vec_sort(&graphs, compare_by_process_and_time);
    for (size_t i = 0; i < graphs.count; i++) {
        bool follows = i > 0 && graphs.at[i - 1]->upid == graphs.at[i]->upid;
        graphs.at[i]->number = follows ? graphs.at[i - 1]->number + 1 : 1;
    }
    vec_free(&graphs);
}

static void write_dumps(struct dumps *dumps)
{
    static const char *const kinds[] = {"stacks", "graph", "peak", "allocations"};
    struct rows rows = context_rows(dumps->context, "_dump", "nnttnnnnnnnnnn");
    for (uint32_t id = 0; id < dumps->list.count; id++) {
        const struct dump_row *dump = &dumps->list.at[id];
        const struct audit_dump *audited = &dumps->audit->dumps.at[id];
        if (!dump->is_known)
            continue;
        bool sampled = dump->kind != DUMP_GRAPH;
        bool has_totals = sampled && audited->whole;
        bool has_live = has_totals && dump->kind != DUMP_ALLOCATIONS;
        ROWS_ADD(&rows, id, dump->upid, cell_text(audited->heap), cell_text(kinds[dump->kind]),
                 dump->number, dump->ts, audited->whole, cell_if(has_live, dump->live_bytes),
                 cell_if(has_live, dump->live_count), cell_if(has_totals, dump->allocated_bytes),
                 cell_if(has_totals, dump->allocated_count),
                 cell_if(dump->sampling_interval > 0, dump->sampling_interval),
                 cell_if(sampled, dump->from_startup), CELL_NULL);
        time_range_add(&dumps->context->span, dump->ts);
    }
    rows_close(&rows);
}

static void write_problems(struct dumps *dumps)
{
    static const char *const severities[] = {
        [SEVERITY_NOTE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_LOSS] = "loss"};
    struct rows rows = context_rows(dumps->context, "problem", "#ttnttt");
    for (size_t i = 0; i < dumps->audit->problems.count; i++) {
        const struct problem *problem = &dumps->audit->problems.at[i];
        const char *remedy = problem->remedy && *problem->remedy
                                 ? context_text(dumps->context, bytes_of_text(problem->remedy))
                                 : NULL;
        ROWS_ADD(&rows, cell_text(severities[problem->severity]), cell_text(problem->code),
                 cell_index(0, problem->pid ? processes_get(dumps->processes, problem->pid) : NONE),
                 cell_text(problem->heap),
                 cell_text(context_text(dumps->context, bytes_of_text(problem->cause))),
                 cell_text(remedy));
    }
    rows_close(&rows);
}

void dumps_finish(struct dumps *dumps)
{
    if (!error_is_set(dumps->context->err) && audit_finish(dumps->audit, dumps->context->err)) {
        number_graphs(dumps, dumps->context->err);
        write_dumps(dumps);
        write_problems(dumps);
    }
    vec_free(&dumps->list);
}
