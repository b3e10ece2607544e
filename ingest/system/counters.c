#include "ingest/system/counters.h"

#include "base/wire.h"
#include "ingest/system/counter_names.h"
#include "protos/trace.pb-c.h"

enum { FIELD_PROCESS = 1, FIELD_PID = 1, LAST_OTHER_FIELD = 15 };

/* By field number in a process's entry. */
static const struct process_counter {
    const char *name, *type;
    uint64_t scale;
} process_counters[] = {
    [2] = {"mem.virt", "process_memory", 1024},
    [3] = {"mem.rss", "process_memory", 1024},
    [4] = {"mem.rss.anon", "process_memory", 1024},
    [5] = {"mem.rss.file", "process_memory", 1024},
    [6] = {"mem.rss.shmem", "process_memory", 1024},
    [7] = {"mem.swap", "process_memory", 1024},
    [8] = {"mem.locked", "process_memory", 1024},
    [9] = {"mem.rss.watermark", "process_memory", 1024},
    [10] = {"oom_score_adj", "oom_score_adj", 1},
    [16] = {"mem.smaps.rss", "smaps", 1024},
    [17] = {"mem.smaps.pss", "smaps", 1024},
    [18] = {"mem.smaps.pss.anon", "smaps", 1024},
    [19] = {"mem.smaps.pss.file", "smaps", 1024},
    [20] = {"mem.smaps.pss.smem", "smaps", 1024},
    [21] = {"runtime.user_ns", "proc_stat_runtime", 1},
    [22] = {"runtime.kernel_ns", "proc_stat_runtime", 1},
    [23] = {"mem.smaps.swap.pss", "smaps", 1024},
    [24] = {"mem.dmabuf_rss", "process_memory", 1024},
};

struct track {
    const char *name, *type, *unit;
    uint32_t upid;
};

void counters_start(struct counters *counters)
{
    counters->tracks = context_rows(counters->context, "_track", "#tttn");
    counters->values = context_rows(counters->context, "_counter", "#nnn");
}

static void add_value(struct counters *counters, struct map *tracks, uint64_t key,
                      struct track track, uint64_t value)
{
    uint32_t next = (uint32_t)counters->tracks.next_id;
    uint32_t id = map_get_or_add(tracks, key, next, counters->context->err);
    if (id == next)
        ROWS_ADD(&counters->tracks, cell_text(track.name), cell_text(track.type),
                 cell_text(track.unit), cell_index(0, track.upid));
    ROWS_ADD(&counters->values, counters->context->ts, id, MAX_OF((int64_t)value, -INT64_MAX));
    time_range_add(&counters->context->bounds, counters->context->ts);
}

/* Read in place: a long recording has millions of these. */
static void read_process(struct counters *counters, struct bytes entry)
{
    struct wire_field field;
    int32_t pid = 0;
    for (struct wire in = wire_open(entry); !pid && wire_next(&in, &field);)
        pid = field.number == FIELD_PID ? (int32_t)field.value : 0;

    uint32_t upid = NONE;
    for (struct wire in = wire_open(entry); wire_next(&in, &field);) {
        uint32_t number = field.number;
        if (number < COUNT_OF(process_counters) && process_counters[number].name) {
            const struct process_counter *counter = &process_counters[number];
            upid = upid == NONE ? processes_get(counters->processes, pid) : upid;
            add_value(counters, &counters->by_process, map_pair(upid, number),
                      (struct track){counter->name, counter->type, NULL, upid},
                      field.value * counter->scale);
        } else if (number > LAST_OTHER_FIELD) {
            stats_add(&counters->context->stats, STAT_UNKNOWN_PROCESS_COUNTERS, STAT_NO_INDEX, 1);
        }
    }
}

void counters_read_processes(struct counters *counters, const struct packet *packet)
{
    struct wire_field field;
    for (struct wire in = wire_open(packet->payload); wire_next(&in, &field);)
        if (field.number == FIELD_PROCESS)
            read_process(counters, field.bytes);
}

static void add_system_value(struct counters *counters, const char *name, const char *type,
                             const char *unit, uint64_t value)
{
    add_value(counters, &counters->by_name, (uintptr_t)name, (struct track){name, type, unit, NONE},
              value);
}

static void add_keyed(struct counters *counters, Trace__KeyedValue **values, size_t count,
                      const struct counter_family *family, enum stat_id unknown)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i]->key < family->name_count)
            add_system_value(counters, family->names[values[i]->key], family->type, family->unit,
                             values[i]->value * family->scale);
        else
            stats_add(&counters->context->stats, unknown, STAT_NO_INDEX, 1);
    }
}

static void add_page_allocators(struct counters *counters, const Trace__SysStats *stats)
{
    enum { MAX_ORDERS = 32 };
    uint64_t page_size = counters->metadata->page_size ? counters->metadata->page_size : 4096;
    for (size_t i = 0; i < stats->n_buddy_info; i++) {
        const Trace__BuddyInfo *info = stats->buddy_info[i];
        for (size_t order = 0; order < MIN_OF(info->n_pages_by_order, MAX_ORDERS); order++) {
            const char *name =
                context_format(counters->context, "mem.buddyinfo[%s][%s][%llu kB]",
                               context_text(counters->context, proto_bytes(info->node)),
                               context_text(counters->context, proto_bytes(info->zone)),
                               (unsigned long long)(page_size / 1024) << order);
            add_system_value(counters, name, "buddyinfo", NULL, info->pages_by_order[order]);
        }
    }
    for (size_t i = 0; i < stats->n_slab_info; i++) {
        const Trace__SlabInfo *info = stats->slab_info[i];
        const char *name = context_format(counters->context, "mem.slab.%s",
                                          context_text(counters->context, proto_bytes(info->name)));
        add_system_value(counters, name, "slabinfo", "bytes",
                         page_size * info->pages_per_slab * info->slab_count);
    }
}

void counters_read_system(struct counters *counters, const struct packet *packet)
{
    Trace__SysStats *stats =
        context_unpack(counters->context, &trace__sys_stats__descriptor, packet->payload);
    if (!stats)
        return;
    add_keyed(counters, stats->meminfo, stats->n_meminfo, &meminfo_counters, STAT_UNKNOWN_MEMINFO);
    add_keyed(counters, stats->vmstat, stats->n_vmstat, &vmstat_counters, STAT_UNKNOWN_VMSTAT);
    add_keyed(counters, stats->psi, stats->n_psi, &psi_counters, STAT_UNKNOWN_PSI);
    add_page_allocators(counters, stats);
    proto_free(stats);
}

void counters_finish(struct counters *counters)
{
    rows_close(&counters->tracks);
    rows_close(&counters->values);
    map_destroy(&counters->by_process);
    map_destroy(&counters->by_name);
}
