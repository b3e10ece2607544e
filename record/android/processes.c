#include "record/android/processes.h"

#include "base/proto.h"
#include "base/text.h"
#include "protos/trace.pb-c.h"
#include "record/android/android.h"
#include "record/output/notes.h"
#include "record/traced/session.h"

#define SCAN_TIME_LIMIT (3 * SECOND)

enum { UIDS_PER_USER = 100000, FIRST_APP_UID = 10000, FIRST_SANDBOX_UID = 20000 };
enum { INIT_PID = 1 };

void process_list_destroy(struct process_list *list)
{
    vec_free(&list->processes);
    vec_free(&list->packages);
    map_destroy(&list->by_pid);
    intern_destroy(&list->texts);
    list->poll_count = 0;
}

static const char *keep_text(struct process_list *list, struct bytes text, struct error *err)
{
    uint32_t index = intern_add(&list->texts, text, err);
    return index == NONE ? NULL : intern_text(&list->texts, index);
}

static struct bytes normal_name(struct bytes argv0)
{
    struct bytes rest = bytes_cut(&argv0, '@'), name;
    do
        name = bytes_cut(&rest, '/');
    while (rest.size);
    return name;
}

/* The entry for a pid, which is made if need be. */
static struct process *entry_of(struct process_list *list, int32_t pid, struct error *err)
{
    uint32_t next = (uint32_t)list->processes.count;
    if (!vec_reserve(&list->processes, 1, err))
        return NULL;
    uint32_t index = map_get_or_add(&list->by_pid, (uint32_t)pid, next, err);
    if (index == next)
        list->processes.at[list->processes.count++] = (struct process){.pid = pid, .name = ""};
    return index == NONE ? NULL : &list->processes.at[index];
}

static struct process *add_process(struct process_list *list, int32_t pid, int32_t ppid,
                                   int32_t uid, struct bytes argv0, struct error *err)
{
    const char *name = keep_text(list, normal_name(argv0), err);
    struct process *process = name ? entry_of(list, pid, err) : NULL;
    if (process) {
        process->ppid = ppid;
        process->uid = uid;
        process->name = name;
    }
    return process;
}

static struct amount from_kib(uint64_t kib)
{
    return (struct amount){true, (int64_t)MIN_OF(kib, INT64_MAX / KIB) * KIB};
}

static void add_tree(struct process_list *list, struct bytes payload, struct error *err)
{
    Trace__ProcessTree *tree = proto_unpack(&trace__process_tree__descriptor, payload, err);
    for (size_t i = 0; tree && i < tree->n_processes; i++) {
        const Trace__Process *entry = tree->processes[i];
        if (entry->n_cmdline)
            add_process(list, entry->pid, entry->ppid, entry->uid, proto_bytes(entry->cmdline[0]),
                        err);
    }
    proto_free(tree);
}

void note_add_process(struct buf *out, const struct process *process, int64_t ts)
{
    ProtobufCBinaryData name = proto_borrow(bytes_of_text(process->name));
    Trace__Process entry = TRACE__PROCESS__INIT, *entries = &entry;
    PROTO_SET(&entry, pid, process->pid);
    entry.has_ppid = (entry.ppid = process->ppid) != 0;
    entry.has_uid = (entry.uid = process->uid) != 0;
    entry.n_cmdline = 1;
    entry.cmdline = &name;
    Trace__ProcessTree tree = TRACE__PROCESS_TREE__INIT;
    tree.n_processes = 1;
    tree.processes = &entries;
    note_add_packet(out, PACKET_PROCESS_TREE, &tree.base, ts);
}

static void add_counters(struct process_list *list, struct bytes payload, struct error *err)
{
    Trace__ProcessStats *stats = proto_unpack(&trace__process_stats__descriptor, payload, err);
    list->poll_count += stats && stats->n_processes;
    for (size_t i = 0; stats && i < stats->n_processes; i++) {
        const Trace__ProcessCounters *counters = stats->processes[i];
        struct process *process = entry_of(list, counters->pid, err);
        if (!process)
            break;
        if (counters->has_rss_kb)
            process->rss = from_kib(counters->rss_kb);
        if (counters->has_swap_kb)
            process->swap = from_kib(counters->swap_kb);
        if (counters->has_oom_score_adj)
            process->oom_score = (struct amount){true, counters->oom_score_adj};
        process->last_poll = list->poll_count;
    }
    proto_free(stats);
}

static void add_packages(struct process_list *list, struct bytes payload, struct error *err)
{
    Trace__PackagesList *all = proto_unpack(&trace__packages_list__descriptor, payload, err);
    for (size_t i = 0; all && i < all->n_packages; i++) {
        const Trace__Package *entry = all->packages[i];
        struct package package = {keep_text(list, proto_bytes(entry->name), err),
                                  (int64_t)(entry->uid % UIDS_PER_USER), entry->debuggable,
                                  entry->profileable_from_shell};
        if (!package.name || !vec_push(&list->packages, package, err))
            break;
    }
    proto_free(all);
}

bool process_list_add_packet(struct process_list *list, const struct packet *packet,
                             struct error *err)
{
    if (packet->kind == PACKET_PROCESS_TREE)
        add_tree(list, packet->payload, err);
    else if (packet->kind == PACKET_PROCESS_STATS)
        add_counters(list, packet->payload, err);
    else if (packet->kind == PACKET_PACKAGES)
        add_packages(list, packet->payload, err);
    return !error_is_set(err);
}

bool process_list_add_ps(struct process_list *list, struct bytes output, struct error *err)
{
    while (output.size) {
        struct bytes line = bytes_cut(&output, '\n');
        int64_t pid, ppid, uid, rss;
        if (!android_take_number(&line, &pid) || !android_take_number(&line, &ppid) ||
            !android_take_number(&line, &uid) || !android_take_number(&line, &rss) ||
            (pid | ppid | uid) > INT32_MAX)
            continue;
        struct process *process =
            add_process(list, (int32_t)pid, (int32_t)ppid, (int32_t)uid, text_trim(line), err);
        if (!process)
            return false;
        process->rss = from_kib((uint64_t)rss);
    }
    return true;
}

bool process_list_ask(struct process_list *list, struct device *device, const struct cancel *cancel,
                      struct error *err)
{
    struct buf output = {0};
    bool ok = android_run(device, "ps -A -w -o PID,PPID,UID,RSS,NAME", cancel, &output, err) &&
              process_list_add_ps(list, buf_bytes(&output), err) &&
              (list->processes.count || error_set(err, ERROR_DEVICE, "the device's ps is silent"));
    buf_destroy(&output);
    return ok;
}

struct scan {
    struct process_list *list;
    int64_t deadline;
};

static bool scan_packet(void *context, struct bytes bytes, struct error *err)
{
    struct scan *scan = context;
    struct packet packet;
    return !packet_parse(&packet, bytes) || process_list_add_packet(scan->list, &packet, err);
}

static bool scan_drained(void *context, bool *enough, struct error *err)
{
    (void)err;
    struct scan *scan = context;
    *enough = scan->list->poll_count || clock_now() > scan->deadline;
    return true;
}

bool process_list_scan(struct process_list *list, struct device *device,
                       const struct cancel *cancel, struct error *err)
{
    struct tracecfg config;
    struct scan scan = {list, clock_now() + SCAN_TIME_LIMIT};
    struct session_plan plan = {.config = &config,
                                .read_period = 10 * MILLISECOND,
                                .flush_period = 10 * MILLISECOND,
                                .patience = DEVICE_PATIENCE,
                                .cancel = cancel};
    struct session_listener listener = {&scan, .packet = scan_packet, .drained = scan_drained};
    struct session_result result;
    bool ok = tracecfg_build_scan(&config, &(struct tracecfg_device){0}, err) &&
              session_run(device, &plan, &listener, &result, err);
    tracecfg_destroy(&config);
    if (!ok || list->processes.count)
        return ok;
    error_set(err, ERROR_NO_DATA, "traced lists no processes");
    return error_advise(err, "Start traced_probes beside traced.");
}

const struct process *process_list_find(const struct process_list *list, int32_t pid)
{
    uint32_t index = map_get(&list->by_pid, (uint32_t)pid);
    return index == NONE ? NULL : &list->processes.at[index];
}

const struct package *process_list_package(const struct process_list *list, const char *name)
{
    for (size_t i = 0; i < list->packages.count; i++)
        if (process_belongs_to(name, list->packages.at[i].name))
            return &list->packages.at[i];
    return NULL;
}

bool process_belongs_to(const char *name, const char *package)
{
    size_t size = strlen(package);
    return strncmp(name, package, size) == 0 && (name[size] == '\0' || name[size] == ':');
}

bool process_is_app(const struct process *process)
{
    return process->uid % UIDS_PER_USER >= FIRST_APP_UID;
}

static const char *parent_name(const struct process_list *list, const struct process *process)
{
    uint32_t index = map_get(&list->by_pid, (uint32_t)process->ppid);
    return index == NONE ? "" : list->processes.at[index].name;
}

/* ART forks twice, so the copy is first the app's child and then init's. Real apps come from a
 * zygote. */
static bool writes_java_dump(const struct process_list *list, const struct process *process)
{
    if (process->ppid != INIT_PID)
        return process_is_app(process) && strcmp(parent_name(list, process), process->name) == 0;
    bool is_android = false;
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *other = &list->processes.at[i];
        if (strcmp(other->name, process->name) == 0 &&
            text_starts_with(parent_name(list, other), "zygote"))
            return true;
        is_android |= text_starts_with(other->name, "zygote");
    }
    return is_android && process_is_app(process) && strchr(process->name, '.'); /* it has died */
}

bool process_is_listed(const struct process_list *list, const struct process *process)
{
    bool is_kernel =
        strstr(process->name, "kthreadd") || strstr(parent_name(list, process), "kthreadd");
    return *process->name && !is_kernel && !writes_java_dump(list, process);
}

bool process_is_being_dumped(const struct process_list *list, const char *name)
{
    for (size_t i = 0; i < list->processes.count; i++)
        if (strcmp(list->processes.at[i].name, name) == 0 &&
            writes_java_dump(list, &list->processes.at[i]))
            return true;
    return false;
}

enum eligibility process_eligibility(const struct process_list *list, int64_t uid,
                                     const char *build_type)
{
    if (!*build_type)
        return ELIGIBILITY_UNKNOWN;
    bool is_user_build = strcmp(build_type, "user") == 0;
    uid %= UIDS_PER_USER;
    if (uid >= FIRST_SANDBOX_UID && uid < FIRST_SANDBOX_UID + FIRST_APP_UID)
        uid -= FIRST_APP_UID; /* an SDK sandbox counts as the app that owns it */
    if (uid < FIRST_APP_UID || uid >= FIRST_SANDBOX_UID)
        return is_user_build ? INELIGIBLE_SYSTEM : ELIGIBLE_BUILD;

    enum eligibility found = ELIGIBILITY_UNKNOWN;
    for (size_t i = 0; i < list->packages.count; i++) {
        const struct package *package = &list->packages.at[i];
        if (package->uid != uid)
            continue;
        if (package->debuggable || package->profileable)
            return package->debuggable ? ELIGIBLE_DEBUGGABLE : ELIGIBLE_PROFILEABLE;
        found = INELIGIBLE_APP;
    }
    return is_user_build ? found : ELIGIBLE_BUILD;
}

const char *eligibility_name(enum eligibility eligibility)
{
    static const char *const names[] = {
        [ELIGIBILITY_UNKNOWN] = "unknown",      [ELIGIBLE_DEBUGGABLE] = "debuggable",
        [ELIGIBLE_PROFILEABLE] = "profileable", [ELIGIBLE_BUILD] = "debug_build",
        [INELIGIBLE_APP] = "not_profileable",   [INELIGIBLE_SYSTEM] = "system",
    };
    return names[eligibility];
}
