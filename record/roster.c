#include "record/roster.h"

#include "base/proto.h"
#include "protos/config.pb-c.h"
#include "protos/trace.pb-c.h"

#include <stdio.h>

#define MEMINFO(name) CFG__SYS_STATS__MEMINFO__MEMINFO_##name

enum { PSI_MEMORY_SOME = 5 };

/* No packet tells of an exit. traced_probes leaves out counters that have not changed, but only
 * for as long as it caches them, which is one poll. So a process that misses this many has ended.
 */
enum { POLLS_UNTIL_GONE = 2 };

int64_t member_change(const struct member *member)
{
    const uint32_t *history = member->history_kib;
    return member->history_count ? ((int64_t)history[member->history_count - 1] - history[0]) * KIB
                                 : 0;
}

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

void roster_destroy(struct roster *roster)
{
    vec_free(&roster->members);
    vec_free(&roster->system);
}

static void point_at_names(struct roster *roster)
{
    for (size_t i = 0; i < roster->members.count; i++)
        roster->members.at[i].process.name = roster->members.at[i].name;
}

bool roster_copy(struct roster *to, const struct roster *from, struct error *err)
{
    to->members.count = to->system.count = 0;
    to->update_count = from->update_count;
    if (!vec_reserve(&to->members, from->members.count, err) ||
        !vec_reserve(&to->system, from->system.count, err))
        return false;
    for (size_t i = 0; i < from->members.count; i++)
        to->members.at[to->members.count++] = from->members.at[i];
    for (size_t i = 0; i < from->system.count; i++)
        to->system.at[to->system.count++] = from->system.at[i];
    point_at_names(to);
    return true;
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct member *)a)->process.pid,
                   ((const struct member *)b)->process.pid);
}

/* A pid that has another name by now is another process, and starts afresh. */
static void continue_history(struct member *member, const struct roster *before)
{
    const struct member *old =
        before->members.count
            ? bsearch(member, before->members.at, before->members.count, sizeof *old, compare_pids)
            : NULL;
    if (old && strcmp(old->name, member->name) == 0) {
        size_t kept = MIN_OF(old->history_count, MEMBER_HISTORY - 1);
        memcpy(member->history_kib, old->history_kib + (old->history_count - kept),
               kept * sizeof *old->history_kib);
        member->history_count = kept;
    }
    member->history_kib[member->history_count++] =
        (uint32_t)MIN_OF(member->process.rss.value / KIB, UINT32_MAX);
}

/* A list from `ps` has had no polls, and holds only what runs. */
static bool is_running(const struct process_list *list, const struct process *process)
{
    return process->rss.given && list->poll_count - process->last_poll < POLLS_UNTIL_GONE;
}

bool roster_update(struct roster *roster, const struct process_list *list,
                   const struct process_list *uids, const char *build_type, struct error *err)
{
    struct roster next = {0};
    if (!vec_reserve(&next.members, list->processes.count, err))
        return false;
    for (size_t i = 0; i < list->processes.count; i++) {
        struct member member = {list->processes.at[i]};
        const struct process *owned =
            uids ? process_list_find(uids, member.process.pid) : &list->processes.at[i];
        if (owned) {
            member.process.uid = owned->uid;
            member.eligibility = process_eligibility(list, owned->uid, build_type);
        }
        if (!is_running(list, &member.process) || !process_is_listed(list, &list->processes.at[i]))
            continue;
        snprintf(member.name, sizeof member.name, "%s", member.process.name);
        continue_history(&member, roster);
        next.members.at[next.members.count++] = member;
    }
    vec_sort(&next.members, compare_pids);
    vec_free(&roster->members);
    roster->members = next.members;
    roster->update_count++;
    point_at_names(roster);
    return true;
}

bool roster_add_system(struct roster *roster, struct system_sample sample, struct error *err)
{
    if (roster->system.count == SYSTEM_HISTORY)
        memmove(roster->system.at, roster->system.at + 1, --roster->system.count * sizeof sample);
    return vec_push(&roster->system, sample, err);
}
