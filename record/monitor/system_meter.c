#include "record/monitor/system_meter.h"

#include "base/mem.h"
#include "base/proto.h"
#include "protos/config.pb-c.h"
#include "protos/trace.pb-c.h"

#define MEMINFO(name) CFG__SYS_STATS__MEMINFO__MEMINFO_##name

enum { PSI_MEMORY_SOME = 5 };

static struct amount find_value(Trace__KeyedValue *const *values, size_t count, uint32_t key)
{
    for (size_t i = 0; i < count; i++)
        if (values[i]->key == key)
            return (struct amount){true, (int64_t)MIN_OF(values[i]->value, INT64_MAX)};
    return (struct amount){0};
}

static void take_size(struct amount *size, const Trace__SysStats *stats, uint32_t key)
{
    struct amount kib = find_value(stats->meminfo, stats->n_meminfo, key);
    if (kib.given)
        *size = (struct amount){true, MIN_OF(kib.value, INT64_MAX / KIB) * KIB};
}

/* How much a total has grown in a second. */
static struct amount take_rate(struct amount *last, struct amount total, uint64_t elapsed)
{
    struct amount rate = {last->given && total.given && elapsed && total.value >= last->value};
    if (rate.given) {
        double exact = (double)(total.value - last->value) * SECOND / (double)elapsed;
        rate.value = (int64_t)MIN_OF(exact, 1e15);
    }
    *last = total;
    return rate;
}

bool system_meter_add_packet(struct system_meter *meter, const struct packet *packet,
                             struct error *err)
{
    if (packet->kind != PACKET_SYS_STATS)
        return true;
    Trace__SysStats *stats = proto_unpack(&trace__sys_stats__descriptor, packet->payload, err);
    if (!stats)
        return !error_is_set(err);

    struct system_sample *sample = &meter->latest;
    take_size(&sample->total, stats, MEMINFO(MEM_TOTAL));
    take_size(&sample->available, stats, MEMINFO(MEM_AVAILABLE));
    take_size(&sample->anonymous, stats, MEMINFO(ANON_PAGES));
    take_size(&sample->cached, stats, MEMINFO(CACHED));
    take_size(&meter->swap_total, stats, MEMINFO(SWAP_TOTAL));
    take_size(&meter->swap_free, stats, MEMINFO(SWAP_FREE));
    sample->swap_used = (struct amount){meter->swap_total.given && meter->swap_free.given,
                                        meter->swap_total.value - meter->swap_free.value};

    uint64_t elapsed = packet->timestamp > meter->ts ? packet->timestamp - meter->ts : 0;
    struct amount stall = find_value(stats->psi, stats->n_psi, PSI_MEMORY_SOME);
    struct amount faults =
        find_value(stats->vmstat, stats->n_vmstat, CFG__SYS_STATS__VMSTAT__VMSTAT_PGMAJFAULT);
    sample->stall_rate = take_rate(&meter->stall_total, stall, elapsed);
    sample->fault_rate = take_rate(&meter->fault_total, faults, elapsed);
    meter->ts = packet->timestamp;
    meter->is_fresh = true;
    proto_free(stats);
    return true;
}
