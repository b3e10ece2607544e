#include "base/wire.h"
#include "ingest/import.h"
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

void counters_start(struct import *import)
{
    import->counters.tracks = import_rows(import, "_track", "#tttn");
    import->counters.values = import_rows(import, "_counter", "#nnn");
}

static void add_value(struct import *import, struct map *tracks, uint64_t key, struct track track,
                      uint64_t value)
{
    struct counters *counters = &import->counters;
    uint32_t next = (uint32_t)counters->tracks.next_id;
    uint32_t id = map_get_or_add(tracks, key, next, import->err);
    if (id == next)
        ROWS_ADD(&counters->tracks, cell_text(track.name), cell_text(track.type),
                 cell_text(track.unit), cell_index(0, track.upid));
    ROWS_ADD(&counters->values, import->ts, id, MAX_OF((int64_t)value, -INT64_MAX));
    time_range_add(&import->bounds, import->ts);
}

/* Read in place: a long recording has millions of these. */
static void read_process(struct import *import, struct bytes entry)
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
            upid = upid == NONE ? processes_get(import, pid) : upid;
            add_value(import, &import->counters.by_process, map_pair(upid, number),
                      (struct track){counter->name, counter->type, NULL, upid},
                      field.value * counter->scale);
        } else if (number > LAST_OTHER_FIELD) {
            stats_add(import, STAT_UNKNOWN_PROCESS_COUNTERS, STAT_NO_INDEX, 1);
        }
    }
}

void counters_read_processes(struct import *import, const struct packet *packet)
{
    struct wire_field field;
    for (struct wire in = wire_open(packet->payload); wire_next(&in, &field);)
        if (field.number == FIELD_PROCESS)
            read_process(import, field.bytes);
}

static void add_system_value(struct import *import, const char *name, const char *type,
                             const char *unit, uint64_t value)
{
    add_value(import, &import->counters.by_name, (uintptr_t)name,
              (struct track){name, type, unit, NONE}, value);
}

static void add_keyed(struct import *import, Trace__KeyedValue **values, size_t count,
                      const struct counter_family *family, enum stat_id unknown)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i]->key < family->name_count)
            add_system_value(import, family->names[values[i]->key], family->type, family->unit,
                             values[i]->value * family->scale);
        else
            stats_add(import, unknown, STAT_NO_INDEX, 1);
    }
}

static void add_page_allocators(struct import *import, const Trace__SysStats *stats)
{
    enum { MAX_ORDERS = 32 };
    uint64_t page_size = import->metadata.page_size ? import->metadata.page_size : 4096;
    for (size_t i = 0; i < stats->n_buddy_info; i++) {
        const Trace__BuddyInfo *info = stats->buddy_info[i];
        for (size_t order = 0; order < MIN_OF(info->n_pages_by_order, MAX_ORDERS); order++) {
            const char *name = import_format(import, "mem.buddyinfo[%s][%s][%llu kB]",
                                             import_text(import, proto_bytes(info->node)),
                                             import_text(import, proto_bytes(info->zone)),
                                             (unsigned long long)(page_size / 1024) << order);
            add_system_value(import, name, "buddyinfo", NULL, info->pages_by_order[order]);
        }
    }
    for (size_t i = 0; i < stats->n_slab_info; i++) {
        const Trace__SlabInfo *info = stats->slab_info[i];
        const char *name =
            import_format(import, "mem.slab.%s", import_text(import, proto_bytes(info->name)));
        add_system_value(import, name, "slabinfo", "bytes",
                         page_size * info->pages_per_slab * info->slab_count);
    }
}

void counters_read_system(struct import *import, const struct packet *packet)
{
    Trace__SysStats *stats = import_unpack(import, &trace__sys_stats__descriptor, packet->payload);
    if (!stats)
        return;
    add_keyed(import, stats->meminfo, stats->n_meminfo, &meminfo_counters, STAT_UNKNOWN_MEMINFO);
    add_keyed(import, stats->vmstat, stats->n_vmstat, &vmstat_counters, STAT_UNKNOWN_VMSTAT);
    add_keyed(import, stats->psi, stats->n_psi, &psi_counters, STAT_UNKNOWN_PSI);
    add_page_allocators(import, stats);
    proto_free(stats);
}

void counters_finish(struct import *import)
{
    struct counters *counters = &import->counters;
    rows_close(&counters->tracks);
    rows_close(&counters->values);
    map_destroy(&counters->by_process);
    map_destroy(&counters->by_name);
}
