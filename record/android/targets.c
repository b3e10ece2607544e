#include "record/android/targets.h"

#include "base/text.h"

enum { UIDS_PER_USER = 100000, FIRST_ISOLATED_UID = 90000 };

void targets_destroy(struct targets *targets)
{
    vec_free(&targets->names);
    vec_free(&targets->packages);
    vec_free(&targets->pids);
}

static bool has_text(const text_vec *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->at[i], text) == 0)
            return true;
    return false;
}

static bool has_pid(const u32_vec *pids, uint32_t pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->at[i] == pid)
            return true;
    return false;
}

static bool add_texts(text_vec *to, const text_vec *from, struct error *err)
{
    for (size_t i = 0; i < from->count; i++)
        if (!has_text(to, from->at[i]) && !vec_push(to, from->at[i], err))
            return false;
    return true;
}

static bool add_pid(struct targets *targets, uint32_t pid, struct error *err)
{
    return has_pid(&targets->pids, pid) || vec_push(&targets->pids, pid, err);
}

bool targets_add_options(struct targets *targets, const struct tracecfg_options *options,
                         struct error *err)
{
    for (size_t i = 0; i < options->pids.count; i++) {
        uint32_t pid;
        if (!tracecfg_parse_pid(options->pids.at[i], &pid, err) || !add_pid(targets, pid, err))
            return false;
    }
    return add_texts(&targets->names, &options->names, err) &&
           add_texts(&targets->packages, &options->packages, err);
}

bool targets_add_config(struct targets *targets, const struct tracecfg_summary *summary,
                        struct error *err)
{
    const struct tracecfg_profiler *profilers[] = {&summary->native, &summary->java, &summary->oom,
                                                   &summary->cpu};
    for (size_t i = 0; i < COUNT_OF(profilers); i++) {
        for (size_t j = 0; j < profilers[i]->pids.count; j++)
            if (!add_pid(targets, profilers[i]->pids.at[j], err))
                return false;
        if (!add_texts(&targets->names, &profilers[i]->names, err))
            return false;
    }
    return true;
}

static bool name_matches(const char *pattern, const char *name)
{
    pattern = text_base_name(pattern);
    size_t fixed = strcspn(pattern, "*@");
    if (strncmp(pattern, name, fixed) != 0)
        return false;
    return pattern[fixed] == '*' ? text_ends_with(name + fixed, pattern + fixed + 1) : !name[fixed];
}

static bool matches_any(const text_vec *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (name_matches(patterns->at[i], name))
            return true;
    return false;
}

bool profiler_names(const struct tracecfg_profiler *profiler, const char *name)
{
    return matches_any(&profiler->names, name);
}

bool targets_include(const struct targets *targets, const struct process *process)
{
    bool is_skipped = targets->skips_isolated && process->uid % UIDS_PER_USER >= FIRST_ISOLATED_UID;
    for (size_t i = 0; !is_skipped && i < targets->packages.count; i++)
        if (process_belongs_to(process->name, targets->packages.at[i]))
            return true;
    return matches_any(&targets->names, process->name) ||
           has_pid(&targets->pids, (uint32_t)process->pid);
}

bool targets_are_being_dumped(const struct targets *targets, const struct process_list *list)
{
    for (size_t i = 0; i < list->processes.count; i++)
        if (targets_include(targets, &list->processes.at[i]) &&
            process_is_being_dumped(list, list->processes.at[i].name))
            return true;
    return false;
}

bool targets_leave_out(const struct targets *targets, const struct process *process)
{
    for (size_t i = 0; i < targets->names.count; i++) {
        struct package_name package = package_of(targets->names.at[i]);
        if (*package.text && process_belongs_to(process->name, package.text))
            return !targets_include(targets, process);
    }
    return false;
}

/* An app may give a process any name, so the uid decides. The system's uids are shared by many. */
bool targets_list_packages(const struct targets *targets, const struct process_list *list,
                           text_vec *packages, struct error *err)
{
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        const struct package *named = process_list_package(list, process->name);
        for (size_t j = 0; targets_include(targets, process) && j < list->packages.count; j++) {
            const struct package *package = &list->packages.at[j];
            bool owns =
                named ? package == named
                      : process_is_app(process) && package->uid == process->uid % UIDS_PER_USER;
            if (owns && !vec_push(packages, package->name, err))
                return false;
        }
    }
    return true;
}

const char *targets_app(const struct targets *targets)
{
    if (targets->names.count)
        return targets->names.at[0];
    return targets->packages.count ? targets->packages.at[0] : NULL;
}

struct match {
    const char *name;
    size_t distance;
};

enum { MATCH_COUNT = 3 };

static void consider(struct match *best, const char *wanted, const char *name)
{
    size_t limit = 1 + strlen(wanted) / 5;
    struct match match = {name, text_distance(wanted, name)};
    if (match.distance > limit && !(strlen(wanted) >= 3 && strstr(name, wanted)))
        return;
    for (int i = 0; i < MATCH_COUNT; i++)
        if (best[i].name && strcmp(best[i].name, name) == 0)
            return;
    for (int i = 0; i < MATCH_COUNT && match.distance && match.name; i++) {
        if (!best[i].name || match.distance < best[i].distance) {
            struct match displaced = best[i];
            best[i] = match;
            match = displaced;
        }
    }
}

void add_near_matches(struct buf *out, const struct process_list *list, const char *name)
{
    struct match best[MATCH_COUNT] = {0};
    for (size_t i = 0; i < list->processes.count; i++)
        consider(best, name, list->processes.at[i].name);
    for (size_t i = 0; i < list->packages.count; i++)
        consider(best, name, list->packages.at[i].name);
    for (int i = 0; i < MATCH_COUNT && best[i].name; i++)
        buf_printf(out, "%s%s", i ? ", " : "", best[i].name);
}
