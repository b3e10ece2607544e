/* The data sources of traced_probes: processes, system memory and packages. */
#include "traced/recording.h"

#include "pb.h"
#include "phone/clock.h"
#include "phone/memory.h"
#include "settings.h"
#include "traced/fields.h"

#define PRODUCER "perfetto.traced_probes"
/* What a producer gathers before it commits unasked. */
#define HOLD_LIMIT (64 * KIB)

enum { SCAN_ON_START = 2, POLL_PERIOD = 4, RECORD_AGE = 11 };
enum { MEMINFO_PERIOD = 1, MEMINFO_KEYS, VMSTAT_PERIOD, VMSTAT_KEYS, PSI_PERIOD = 11 };
enum { SYS_MEMINFO = 1, SYS_VMSTAT = 2, SYS_PSI = 14, PSI_RESOURCE_COUNT = 6 };
enum { NAME_FILTER = 1, PACKAGE_LIST = 1 };
enum { PACKAGE_NAME = 1, PACKAGE_UID, PACKAGE_DEBUGGABLE, PACKAGE_PROFILEABLE, PACKAGE_VERSION };

struct poller {
    int64_t period, next, next_clear, count;
    int named; /* processes up to this pid have been */
};

static void end_packet(struct source *source, size_t payload)
{
    pb_end(&source->writer.packet, payload);
    writer_end(&source->writer);
    if (source->writer.held.size > HOLD_LIMIT)
        writer_commit(&source->writer);
}

static void add_names(struct buf *out, const struct process *process)
{
    pb_add_text(out, PROCESS_CMDLINE, process->name);
    for (struct bytes rest = bytes_of_text(process->arguments); rest.size;) {
        struct bytes word = bytes_cut(&rest, ' ');
        if (word.size)
            wire_add_bytes(out, PROCESS_CMDLINE, word);
    }
}

static void name_new_processes(struct source *source)
{
    struct poller *poller = source->state;
    if (vec_last(&android.processes).pid <= poller->named)
        return;
    struct buf *out = writer_begin(&source->writer, boot_time());
    size_t tree = pb_begin(out, PACKET_PROCESS_TREE);
    for (size_t i = 0; i < android.processes.count; i++) {
        const struct process *process = &android.processes.at[i];
        if (process->pid <= poller->named)
            continue;
        size_t entry = pb_begin(out, PROCESSES);
        pb_add(out, PROCESS_PID, process->pid);
        pb_add(out, PROCESS_PPID, process->ppid);
        add_names(out, process);
        if (settings.android >= 11)
            pb_add(out, PROCESS_UID, process->uid);
        if (pb_number(source->config, RECORD_AGE) && perfetto_version() >= 43)
            pb_add(out, PROCESS_START, process->born);
        pb_end(out, entry);
        poller->named = process->pid;
    }
    end_packet(source, tree);
}

static void write_counters(struct source *source)
{
    struct buf *out = writer_begin(&source->writer, boot_time());
    size_t stats = pb_begin(out, PACKET_PROCESS_STATS);
    for (size_t i = 0; i < android.processes.count; i++) {
        const struct process *process = &android.processes.at[i];
        if (process->kind == PROCESS_KERNEL)
            continue;
        struct memory memory = memory_of(process);
        bool frozen = settings.fault == FAULT_FROZEN && !process->usual_rss_kb;
        size_t entry = pb_begin(out, PROCESSES);
        pb_add(out, PROCESS_PID, process->pid);
        pb_add(out, COUNTER_VIRTUAL, memory.virtual_kb);
        pb_add(out, COUNTER_PEAK, memory.peak_kb);
        pb_add(out, COUNTER_RSS, memory.rss_kb);
        pb_add(out, COUNTER_ANON, memory.anon_kb);
        pb_add(out, COUNTER_FILE, memory.file_kb);
        pb_add(out, COUNTER_SHMEM, memory.shmem_kb);
        pb_add(out, COUNTER_SWAP, memory.swap_kb);
        pb_add(out, COUNTER_OOM_SCORE, frozen ? 900 : process->oom_score);
        pb_end(out, entry);
    }
    end_packet(source, stats);
}

static void processes_start(struct source *source)
{
    struct poller *poller = source->state;
    int64_t period = source_time(source->config, POLL_PERIOD);
    int64_t clear_period = source->recording->config.clear_period;
    poller->period = MAX_OF(period, 100 * MILLISECOND);
    poller->next = period && settings.android >= 10 ? awake_time() : NEVER;
    poller->next_clear = clear_period ? awake_time() + clear_period : NEVER;
    if (pb_number(source->config, SCAN_ON_START))
        name_new_processes(source);
}

static bool processes_run(struct source *source)
{
    struct poller *poller = source->state;
    if (source->recording->state != RECORDING_STARTED)
        return false;
    if (is_due(&poller->next_clear, source->recording->config.clear_period))
        poller->named = 0;
    if (is_due(&poller->next, poller->period)) {
        write_counters(source);
        name_new_processes(source);
    }
    return false;
}

const struct source_type process_stats_source = {
    .name = "linux.process_stats",
    .producer = PRODUCER,
    .config_field = 103,
    .state_size = sizeof(struct poller),
    .start = processes_start,
    .run = processes_run,
};

static const uint32_t system_periods[] = {MEMINFO_PERIOD, VMSTAT_PERIOD, PSI_PERIOD};

static void system_start(struct source *source)
{
    struct poller *poller = source->state;
    poller->period = NEVER;
    for (size_t i = 0; i < COUNT_OF(system_periods); i++) {
        int64_t period = source_time(source->config, system_periods[i]);
        if (period)
            poller->period = MIN_OF(poller->period, period);
    }
    poller->next = poller->period == NEVER ? NEVER : awake_time();
    for (size_t i = 0; i < COUNT_OF(system_periods); i++)
        if (source_time(source->config, system_periods[i]) % poller->period)
            poller->next = NEVER; /* each must be a multiple of the smallest */
}

static bool is_polled(const struct source *source, uint32_t period_field)
{
    const struct poller *poller = source->state;
    int64_t period = source_time(source->config, period_field);
    return period && poller->count * poller->period % period == 0;
}

static bool is_wanted(const struct source *source, uint32_t keys_field, int key)
{
    return !pb_has(source->config, keys_field) || pb_lists_number(source->config, keys_field, key);
}

/* A total that only grows, by about `rate` a second and in bursts. */
static int64_t running_total(int64_t rate)
{
    int64_t ms = awake_time() / MILLISECOND;
    return rate * (ms / 2 + ms / 11000 * 5500) / 1000;
}

static bool system_run(struct source *source)
{
    static const struct {
        int key, rate;
    } vmstat[] = {{41, 12}, {42, 30}, {49, 9000}, {50, 14}, {150, 700}, {154, 610}, {186, 45}};
    struct poller *poller = source->state;
    if (source->recording->state != RECORDING_STARTED || !is_due(&poller->next, poller->period))
        return false;
    struct buf *out = writer_begin(&source->writer, boot_time());
    size_t stats = pb_begin(out, PACKET_SYS_STATS);
    struct meminfo meminfo = meminfo_read();
    for (size_t i = 0; i < COUNT_OF(meminfo.rows); i++)
        if (is_polled(source, MEMINFO_PERIOD) &&
            is_wanted(source, MEMINFO_KEYS, meminfo.rows[i].key))
            pb_add_pair(out, SYS_MEMINFO, meminfo.rows[i].key, meminfo.rows[i].kb);
    for (size_t i = 0; i < COUNT_OF(vmstat); i++)
        if (is_polled(source, VMSTAT_PERIOD) && is_wanted(source, VMSTAT_KEYS, vmstat[i].key))
            pb_add_pair(out, SYS_VMSTAT, vmstat[i].key, running_total(vmstat[i].rate));
    if (is_polled(source, PSI_PERIOD) && perfetto_version() >= 41)
        for (int resource = 1; resource <= PSI_RESOURCE_COUNT; resource++)
            pb_add_pair(out, SYS_PSI, resource, running_total(30 * MILLISECOND / resource));
    poller->count++;
    end_packet(source, stats);
    return false;
}

const struct source_type sys_stats_source = {
    .name = "linux.sys_stats",
    .producer = PRODUCER,
    .config_field = 104,
    .since_android = 10,
    .state_size = sizeof(struct poller),
    .start = system_start,
    .run = system_run,
};

static void packages_start(struct source *source)
{
    struct buf *out = writer_begin(&source->writer, 0);
    size_t list = pb_begin(out, PACKET_PACKAGES);
    for (size_t i = 0; i < android.packages.count; i++) {
        const struct package *package = &android.packages.at[i];
        if (pb_has(source->config, NAME_FILTER) &&
            !pb_lists(source->config, NAME_FILTER, package->name))
            continue;
        size_t entry = pb_begin(out, PACKAGE_LIST);
        pb_add_text(out, PACKAGE_NAME, package->name);
        pb_add(out, PACKAGE_UID, package->uid);
        pb_add(out, PACKAGE_DEBUGGABLE, package->debuggable);
        pb_add(out, PACKAGE_PROFILEABLE, package->profileable);
        pb_add(out, PACKAGE_VERSION, 1);
        pb_end(out, entry);
    }
    end_packet(source, list);
    writer_commit(&source->writer);
}

const struct source_type packages_source = {
    .name = "android.packages_list",
    .producer = PRODUCER,
    .config_field = 109,
    .since_android = 11,
    .start = packages_start,
};
