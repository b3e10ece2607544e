#include "record/monitor/roster.h"

#include <stdio.h>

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
