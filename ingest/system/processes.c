#include "base/units.h"
#include "ingest/import.h"
#include "protos/trace.pb-c.h"

enum { KTHREADD_PID = 2 };

static uint32_t add_thread(struct import *import, int32_t tid, uint32_t upid)
{
    struct processes *all = &import->processes;
    uint32_t utid = (uint32_t)all->threads.count;
    bool ok = vec_push(&all->threads, ((struct thread){tid, upid}), import->err) &&
              map_set(&all->by_tid, (uint32_t)tid, utid, import->err);
    return ok ? utid : 0;
}

static uint32_t add_process(struct import *import, int32_t pid)
{
    struct processes *all = &import->processes;
    struct process process = {
        .pid = pid, .parent = NONE, .uid = CELL_NULL, .start_ts = CELL_NULL, .end_ts = CELL_NULL};
    uint32_t upid = (uint32_t)all->list.count;
    if (!vec_push(&all->list, process, import->err) ||
        !map_set(&all->by_pid, (uint32_t)pid, upid, import->err))
        return 0;
    add_thread(import, pid, upid);
    return upid;
}

void processes_start(struct import *import)
{
    add_process(import, 0);
    if (!error_is_set(import->err))
        import->processes.threads.at[0].name = "swapper";
}

uint32_t processes_get(struct import *import, int32_t pid)
{
    uint32_t upid = map_get(&import->processes.by_pid, (uint32_t)pid);
    return upid != NONE ? upid : add_process(import, pid);
}

uint32_t processes_get_thread(struct import *import, int32_t tid, int32_t pid)
{
    struct processes *all = &import->processes;
    uint32_t upid = processes_get(import, pid);
    uint32_t utid = map_get(&all->by_tid, (uint32_t)tid);
    return utid != NONE && all->threads.at[utid].upid == upid ? utid
                                                              : add_thread(import, tid, upid);
}

static struct process *find(struct import *import, int32_t pid)
{
    uint32_t upid = processes_get(import, pid);
    return &import->processes.list.at[upid];
}

void processes_describe(struct import *import, int32_t pid, const char *name, int64_t uid)
{
    struct process *process = find(import, pid);
    if (name && !process->cmdline)
        process->name = name;
    if (uid != CELL_NULL)
        process->uid = uid;
}

void processes_end(struct import *import, int32_t pid, int64_t ts, const char *reason,
                   const char *detail)
{
    struct process *process = find(import, pid);
    process->end_ts = ts;
    process->exit_reason = reason;
    process->exit_detail = detail;
}

static void name_thread(struct import *import, int32_t tid, int32_t pid, const char *name)
{
    uint32_t utid = processes_get_thread(import, tid, pid);
    if (name)
        import->processes.threads.at[utid].name = name;
}

/* A kernel worker's name ends in its job of the moment. */
static struct bytes without_kworker_job(struct bytes name)
{
    for (size_t i = 0; bytes_start_with(name, "kworker/") && i < name.size; i++)
        if (name.data[i] == '+' || name.data[i] == '-')
            name.size = i;
    return name;
}

static void name_process(struct import *import, struct process *process,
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
    buf_check(&cmdline, import->err);
    process->cmdline = import_text(import, buf_bytes(&cmdline));
    process->name = import_text(import, entry->n_cmdline == 1 ? bytes_cut(&first, ' ') : first);
    process->named_at = import->ts;
    buf_destroy(&cmdline);
}

/* Whether the entry is about a later process that got the same pid. */
static bool is_successor(const struct process *process, int64_t seen_at, int64_t start_ts)
{
    if (start_ts != CELL_NULL && process->start_ts != CELL_NULL)
        return start_ts - process->start_ts > SECOND;
    return process->end_ts != CELL_NULL && seen_at > process->end_ts;
}

static void read_process(struct import *import, const struct packet *packet,
                         const Trace__Process *entry)
{
    int64_t start_ts =
        cell_if(entry->has_start_ts, clocks_from_boot(import, packet, entry->start_ts));
    uint32_t parent = processes_get(import, entry->ppid);
    if (is_successor(find(import, entry->pid), import->ts, start_ts))
        add_process(import, entry->pid);

    struct process *process = find(import, entry->pid);
    if (process->parent == NONE)
        process->parent = parent;
    if (process->start_ts == CELL_NULL)
        process->start_ts = start_ts;
    if (import->ts < process->named_at)
        return;
    name_process(import, process, entry);
    if (entry->has_uid)
        process->uid = (uint32_t)entry->uid;
    if (entry->cmdline_is_comm)
        name_thread(import, entry->pid, entry->pid, process->cmdline);
}

void processes_read_tree(struct import *import, const struct packet *packet)
{
    Trace__ProcessTree *tree =
        import_unpack(import, &trace__process_tree__descriptor, packet->payload);
    if (!tree)
        return;
    for (size_t i = 0; i < tree->n_processes; i++)
        if (tree->processes[i]->n_cmdline)
            read_process(import, packet, tree->processes[i]);
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Trace__Thread *thread = tree->threads[i];
        name_thread(import, thread->tid, thread->tgid, IMPORT_FIELD(import, thread, name));
    }
    proto_free(tree);
}

void processes_add_art_package(struct import *import, const char *name, int64_t uid)
{
    (void)vec_push(&import->processes.art_packages, ((struct package){name, uid}), import->err);
}

/* The first entry for a name stays. */
static void add_package(struct import *import, struct package package)
{
    struct processes *all = &import->processes;
    uint32_t next = (uint32_t)all->packages.count;
    if (map_get_or_add(&all->package_by_name, (uintptr_t)package.name, next, import->err) == next)
        (void)vec_push(&all->packages, package, import->err);
}

void processes_read_packages(struct import *import, const struct packet *packet)
{
    Trace__PackagesList *list =
        import_unpack(import, &trace__packages_list__descriptor, packet->payload);
    if (!list)
        return;
    stats_add(import, STAT_PACKAGES_READ_ERRORS, STAT_NO_INDEX, list->read_error);
    stats_add(import, STAT_PACKAGES_PARSE_ERRORS, STAT_NO_INDEX, list->parse_error);
    for (size_t i = 0; i < list->n_packages; i++) {
        const Trace__Package *entry = list->packages[i];
        add_package(import, (struct package){
                                .name = import_text(import, proto_bytes(entry->name)),
                                .uid = (int64_t)(entry->uid & INT64_MAX),
                                .version_code = MAX_OF(entry->version_code, -INT64_MAX),
                                .debuggable = entry->debuggable,
                                .profileable = entry->profileable_from_shell,
                            });
    }
    proto_free(list);
}

void processes_finish(struct import *import)
{
    struct processes *all = &import->processes;
    struct rows rows = import_rows(import, "_process", "#ntnnnnttt");
    for (size_t i = 0; i < all->list.count; i++) {
        const struct process *p = &all->list.at[i];
        ROWS_ADD(&rows, p->pid, cell_text(p->name), p->start_ts, p->end_ts,
                 cell_index(0, p->parent), p->uid, cell_text(p->cmdline), cell_text(p->exit_reason),
                 cell_text(p->exit_detail));
    }
    rows_close(&rows);

    rows = import_rows(import, "_thread", "#ntn");
    for (size_t i = 0; i < all->threads.count; i++) {
        const struct thread *t = &all->threads.at[i];
        ROWS_ADD(&rows, t->tid, cell_text(t->name), t->upid);
    }
    rows_close(&rows);

    for (size_t i = 0; i < all->art_packages.count; i++)
        (void)vec_push(&all->packages, all->art_packages.at[i], import->err);
    rows = import_rows(import, "package_list", "#tnnnn");
    for (size_t i = 0; i < all->packages.count; i++) {
        const struct package *p = &all->packages.at[i];
        ROWS_ADD(&rows, cell_text(p->name), p->uid, p->debuggable, p->profileable, p->version_code);
    }
    rows_close(&rows);

    vec_free(&all->list);
    vec_free(&all->threads);
    vec_free(&all->packages);
    vec_free(&all->art_packages);
    map_destroy(&all->by_pid);
    map_destroy(&all->by_tid);
    map_destroy(&all->package_by_name);
}
