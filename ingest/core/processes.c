#include "ingest/core/processes.h"

#include "base/units.h"
#include "protos/trace.pb-c.h"

enum { KTHREADD_PID = 2 };

static uint32_t add_thread(struct processes *processes, int32_t tid, uint32_t upid)
{
    uint32_t utid = (uint32_t)processes->threads.count;
    bool ok =
        vec_push(&processes->threads, ((struct thread_row){tid, upid}), processes->context->err) &&
        map_set(&processes->by_tid, (uint32_t)tid, utid, processes->context->err);
    return ok ? utid : 0;
}

static uint32_t add_process(struct processes *processes, int32_t pid)
{
    struct process_row process = {
        .pid = pid, .parent = NONE, .uid = CELL_NULL, .start_ts = CELL_NULL, .end_ts = CELL_NULL};
    uint32_t upid = (uint32_t)processes->list.count;
    if (!vec_push(&processes->list, process, processes->context->err) ||
        !map_set(&processes->by_pid, (uint32_t)pid, upid, processes->context->err))
        return 0;
    add_thread(processes, pid, upid);
    return upid;
}

void processes_start(struct processes *processes)
{
    add_process(processes, 0);
    if (!error_is_set(processes->context->err))
        processes->threads.at[0].name = "swapper";
}

uint32_t processes_get(struct processes *processes, int32_t pid)
{
    uint32_t upid = map_get(&processes->by_pid, (uint32_t)pid);
    return upid != NONE ? upid : add_process(processes, pid);
}

uint32_t processes_add_without_pid(struct processes *processes, const char *name)
{
    uint32_t upid = add_process(processes, 0);
    if (upid)
        processes->list.at[upid].name = name;
    return upid;
}

uint32_t processes_get_thread(struct processes *processes, int32_t tid, int32_t pid)
{
    uint32_t upid = processes_get(processes, pid);
    uint32_t utid = map_get(&processes->by_tid, (uint32_t)tid);
    return utid != NONE && processes->threads.at[utid].upid == upid
               ? utid
               : add_thread(processes, tid, upid);
}

static struct process_row *find(struct processes *processes, int32_t pid)
{
    uint32_t upid = processes_get(processes, pid);
    return &processes->list.at[upid];
}

void processes_describe(struct processes *processes, int32_t pid, const char *name, int64_t uid)
{
    struct process_row *process = find(processes, pid);
    if (name && !process->cmdline)
        process->name = name;
    if (uid != CELL_NULL)
        process->uid = uid;
}

void processes_end(struct processes *processes, int32_t pid, int64_t ts, const char *reason,
                   const char *detail)
{
    struct process_row *process = find(processes, pid);
    process->end_ts = ts;
    process->exit_reason = reason;
    process->exit_detail = detail;
}

static void name_thread(struct processes *processes, int32_t tid, int32_t pid, const char *name)
{
    uint32_t utid = processes_get_thread(processes, tid, pid);
    if (name)
        processes->threads.at[utid].name = name;
}

/* A kernel worker's name ends in its job of the moment. */
static struct bytes without_kworker_job(struct bytes name)
{
    for (size_t i = 0; bytes_start_with(name, "kworker/") && i < name.size; i++)
        if (name.data[i] == '+' || name.data[i] == '-')
            name.size = i;
    return name;
}

static void name_process(struct processes *processes, struct process_row *process,
                         const Trace__Process *entry)
{
    struct bytes first = proto_bytes(entry->cmdline[0]);
    if (entry->ppid == KTHREADD_PID)
        first = without_kworker_job(first);

    struct buf cmdline = {0};
    buf_add_bytes(&cmdline, first);
    for (size_t i = 1; i < entry->n_cmdline; i++) {
        buf_add_char(&cmdline, ' ');
        buf_add_bytes(&cmdline, proto_bytes(entry->cmdline[i]));
    }
    buf_check(&cmdline, processes->context->err);
    process->cmdline = context_text(processes->context, buf_bytes(&cmdline));
    process->name =
        context_text(processes->context, entry->n_cmdline == 1 ? bytes_cut(&first, ' ') : first);
    process->named_at = processes->context->ts;
    buf_destroy(&cmdline);
}

/* Whether the entry is about a later process that got the same pid. */
static bool is_successor(const struct process_row *process, int64_t seen_at, int64_t start_ts)
{
    if (start_ts != CELL_NULL && process->start_ts != CELL_NULL)
        return start_ts - process->start_ts > SECOND;
    return process->end_ts != CELL_NULL && seen_at > process->end_ts;
}

static void read_process(struct processes *processes, const struct packet *packet,
                         const Trace__Process *entry)
{
    int64_t start_ts =
        cell_if(entry->has_start_ts, clocks_from_boot(processes->clocks, packet, entry->start_ts));
    uint32_t parent = processes_get(processes, entry->ppid);
    if (is_successor(find(processes, entry->pid), processes->context->ts, start_ts))
        add_process(processes, entry->pid);

    struct process_row *process = find(processes, entry->pid);
    if (process->parent == NONE)
        process->parent = parent;
    if (process->start_ts == CELL_NULL)
        process->start_ts = start_ts;
    if (processes->context->ts < process->named_at)
        return;
    name_process(processes, process, entry);
    if (entry->has_uid)
        process->uid = (uint32_t)entry->uid;
    if (entry->cmdline_is_comm)
        name_thread(processes, entry->pid, entry->pid, process->cmdline);
}

void processes_read_tree(struct processes *processes, const struct packet *packet)
{
    Trace__ProcessTree *tree =
        context_unpack(processes->context, &trace__process_tree__descriptor, packet->payload);
    if (!tree)
        return;
    for (size_t i = 0; i < tree->n_processes; i++)
        if (tree->processes[i]->n_cmdline)
            read_process(processes, packet, tree->processes[i]);
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Trace__Thread *thread = tree->threads[i];
        name_thread(processes, thread->tid, thread->tgid,
                    CONTEXT_FIELD(processes->context, thread, name));
    }
    proto_free(tree);
}

void processes_add_art_package(struct processes *processes, const char *name, int64_t uid)
{
    (void)vec_push(&processes->art_packages, ((struct package_row){name, uid}),
                   processes->context->err);
}

/* The first entry for a name stays. */
static void add_package(struct processes *processes, struct package_row package)
{
    uint32_t next = (uint32_t)processes->packages.count;
    if (map_get_or_add(&processes->package_by_name, (uintptr_t)package.name, next,
                       processes->context->err) == next)
        (void)vec_push(&processes->packages, package, processes->context->err);
}

void processes_read_packages(struct processes *processes, const struct packet *packet)
{
    Trace__PackagesList *list =
        context_unpack(processes->context, &trace__packages_list__descriptor, packet->payload);
    if (!list)
        return;
    stats_add(&processes->context->stats, STAT_PACKAGES_READ_ERRORS, STAT_NO_INDEX,
              list->read_error);
    stats_add(&processes->context->stats, STAT_PACKAGES_PARSE_ERRORS, STAT_NO_INDEX,
              list->parse_error);
    for (size_t i = 0; i < list->n_packages; i++) {
        const Trace__Package *entry = list->packages[i];
        add_package(processes,
                    (struct package_row){
                        .name = context_text(processes->context, proto_bytes(entry->name)),
                        .uid = (int64_t)(entry->uid & INT64_MAX),
                        .version_code = MAX_OF(entry->version_code, -INT64_MAX),
                        .debuggable = entry->debuggable,
                        .profileable = entry->profileable_from_shell,
                    });
    }
    proto_free(list);
}

void processes_finish(struct processes *processes)
{
    struct rows rows = context_rows(processes->context, "_process", "#ntnnnnttt");
    for (size_t i = 0; i < processes->list.count; i++) {
        const struct process_row *p = &processes->list.at[i];
        ROWS_ADD(&rows, p->pid, cell_text(p->name), p->start_ts, p->end_ts,
                 cell_index(0, p->parent), p->uid, cell_text(p->cmdline), cell_text(p->exit_reason),
                 cell_text(p->exit_detail));
    }
    rows_close(&rows);

    rows = context_rows(processes->context, "_thread", "#ntn");
    for (size_t i = 0; i < processes->threads.count; i++) {
        const struct thread_row *t = &processes->threads.at[i];
        ROWS_ADD(&rows, t->tid, cell_text(t->name), t->upid);
    }
    rows_close(&rows);

    for (size_t i = 0; i < processes->art_packages.count; i++)
        (void)vec_push(&processes->packages, processes->art_packages.at[i],
                       processes->context->err);
    rows = context_rows(processes->context, "package_list", "#tnnnn");
    for (size_t i = 0; i < processes->packages.count; i++) {
        const struct package_row *p = &processes->packages.at[i];
        ROWS_ADD(&rows, cell_text(p->name), p->uid, p->debuggable, p->profileable, p->version_code);
    }
    rows_close(&rows);

    vec_free(&processes->list);
    vec_free(&processes->threads);
    vec_free(&processes->packages);
    vec_free(&processes->art_packages);
    map_destroy(&processes->by_pid);
    map_destroy(&processes->by_tid);
    map_destroy(&processes->package_by_name);
}
