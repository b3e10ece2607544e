#include "ingest/import.h"

uint32_t dumps_find(struct import *import, const struct packet *packet, size_t position,
                    enum dump_kind kind)
{
    struct dumps *dumps = &import->dumps;
    uint32_t id = audit_current_dump(&import->audit, position);
    if (id == NONE || (id >= dumps->list.count && !vec_resize(&dumps->list, id + 1, import->err)))
        return NONE;
    if (!dumps->list.at[id].is_known) {
        dumps->list.at[id] = (struct dump){
            .is_known = true,
            .kind = kind,
            .upid = processes_get(import, import->audit.dumps.at[id].pid),
            .writer = packet_writer(packet),
            .ts = import->ts,
        };
    }
    return error_is_set(import->err) ? NONE : id;
}

void dumps_damage(struct import *import, uint32_t id, enum dump_damage damage)
{
    if (id != NONE && !error_is_set(import->err))
        audit_damage_dump(&import->audit, id, damage, import->err);
}

static int compare_by_process_and_time(const void *a, const void *b)
{
    const struct dump *one = *(struct dump *const *)a, *other = *(struct dump *const *)b;
    if (one->upid != other->upid)
        return COMPARE(one->upid, other->upid);
    return one->ts != other->ts ? COMPARE(one->ts, other->ts) : COMPARE(one, other);
}

/* Each graph has its own writer, so they can arrive out of order. */
static void number_graphs(struct dumps *dumps, struct error *err)
{
    VEC(struct dump *) graphs = {0};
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

static void write_dumps(struct import *import)
{
    static const char *const kinds[] = {"stacks", "graph", "peak", "allocations"};
    struct rows rows = import_rows(import, "_dump", "nnttnnnnnnnnnn");
    for (uint32_t id = 0; id < import->dumps.list.count; id++) {
        const struct dump *dump = &import->dumps.list.at[id];
        const struct audit_dump *audited = &import->audit.dumps.at[id];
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
        time_range_add(&import->notes.span, dump->ts);
    }
    rows_close(&rows);
}

static void write_problems(struct import *import)
{
    static const char *const severities[] = {
        [SEVERITY_NOTE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_LOSS] = "loss"};
    struct rows rows = import_rows(import, "problem", "#ttnttt");
    for (size_t i = 0; i < import->audit.problems.count; i++) {
        const struct problem *problem = &import->audit.problems.at[i];
        const char *remedy = problem->remedy && *problem->remedy
                                 ? import_text(import, bytes_of_text(problem->remedy))
                                 : NULL;
        ROWS_ADD(&rows, cell_text(severities[problem->severity]), cell_text(problem->code),
                 cell_index(0, problem->pid ? processes_get(import, problem->pid) : NONE),
                 cell_text(problem->heap),
                 cell_text(import_text(import, bytes_of_text(problem->cause))), cell_text(remedy));
    }
    rows_close(&rows);
}

void dumps_finish(struct import *import)
{
    if (!error_is_set(import->err) && audit_finish(&import->audit, import->err)) {
        number_graphs(&import->dumps, import->err);
        write_dumps(import);
        write_problems(import);
    }
    vec_free(&import->dumps.list);
}
