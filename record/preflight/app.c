/* The checks of the app. Android reports none of these: the recording just comes back empty. */
#include "base/text.h"
#include "record/preflight/preflight.h"

#include <stdio.h>

enum { CACHED_APP_SCORE = 900 };

static bool wants_heaps(const struct tracecfg_summary *summary)
{
    return summary->native.on || summary->java.on || summary->oom.on || summary->cpu.on;
}

static void check_eligibility(struct preflight *preflight, const struct process_list *list,
                              const char *name, int64_t uid, enum check_status if_forbidden)
{
    enum eligibility eligibility = process_eligibility(list, uid, preflight->android.build_type);
    if (eligibility == INELIGIBLE_APP)
        error_advise(preflight_add(preflight, "profileable", if_forbidden,
                                   "%s is neither profileable nor debuggable", name),
                     "Add <profileable android:shell=\"true\"/> to the <application> in its "
                     "manifest, or install a debug build.");
    else if (eligibility == INELIGIBLE_SYSTEM)
        error_advise(preflight_add(preflight, "profileable", if_forbidden,
                                   "%s is a system or isolated process, and so not profileable on "
                                   "a user build",
                                   name),
                     "Use a userdebug build, such as an emulator image without Google Play.");
    else if (eligibility == ELIGIBILITY_UNKNOWN)
        preflight_add(preflight, "profileable", CHECK_SKIPPED,
                      "the device does not tell whether %s may be profiled", name);
    else if (eligibility == ELIGIBLE_BUILD)
        preflight_add(preflight, "profileable", CHECK_PASSED, "a %s build allows any process",
                      preflight->android.build_type);
    else
        preflight_add(preflight, "profileable", CHECK_PASSED, "%s is %s", name,
                      eligibility_name(eligibility));
}

static void check_abi(struct preflight *preflight, const char *name, const char *parent)
{
    const struct android *android = &preflight->android;
    const char *remedy = "Use Android 12 or later, or give --no-native.";
    if (android->api_level == ANDROID_10 && text_starts_with(android->abi, "x86"))
        error_advise(preflight_add(preflight, "abi", CHECK_FAILED,
                                   "Android 10 cannot profile native heaps on %s", android->abi),
                     "Use an emulator image of Android 11 or later.");
    else if (android->api_level < ANDROID_12 && strstr(android->abi, "64") &&
             strcmp(parent, "zygote") == 0)
        error_advise(preflight_add(preflight, "abi", CHECK_FAILED,
                                   "%s is a 32-bit app, which %s cannot profile on a 64-bit device",
                                   name, android_release_label(android->api_level).text),
                     "Install its 64-bit build. %s", remedy);
}

static void check_malloc_debug(struct preflight *preflight, const char *name)
{
    struct bytes properties = buf_bytes(&preflight->android.properties);
    struct bytes program = android_property(properties, "libc.debug.malloc.program");
    bool applies =
        !program.size || bytes_start_with(program, "app_process") || bytes_is(program, name);
    if (applies && android_property(properties, "libc.debug.malloc.options").size)
        error_advise(preflight_add(preflight, "malloc_debug", CHECK_WARNING,
                                   "malloc debug is on, which keeps heapprofd out of %s", name),
                     "Clear the property libc.debug.malloc.options, and restart the app.");
}

static void check_running(struct preflight *preflight, const struct process_list *list,
                          const struct process *process, enum check_status if_forbidden)
{
    const struct tracecfg_summary *summary = &preflight->config.summary;
    if (!wants_heaps(summary) || !preflight->android.api_level)
        return;
    const struct process *parent = process_list_find(list, process->ppid);
    check_eligibility(preflight, list, process->name, process->uid, if_forbidden);
    if (summary->native.on) {
        check_abi(preflight, process->name, parent ? parent->name : "");
        check_malloc_debug(preflight, process->name);
    }
    if (summary->java.on && !process_is_app(process) && parent && !strstr(parent->name, "zygote"))
        error_advise(preflight_add(preflight, "runtime", CHECK_WARNING,
                                   "%s is no Java process, so it has no Java heap", process->name),
                     "Give --no-java.");
    if (process->oom_score.value >= CACHED_APP_SCORE && !preflight->restarts_app)
        error_advise(preflight_add(preflight, "foreground", CHECK_WARNING,
                                   "%s is in the background, where Android may have frozen it",
                                   process->name),
                     "Bring it to the foreground, or give --restart.");
}

void preflight_check_process(struct preflight *preflight, const struct process_list *list,
                             const struct process *process)
{
    check_running(preflight, list, process, CHECK_WARNING);
}

/* `one` holds a single target. Returns how many processes it has. */
static size_t check_processes(struct preflight *preflight, const struct targets *one)
{
    const struct process_list *list = &preflight->processes;
    size_t count = 0;
    bool any_may_work = false;
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        any_may_work |= targets_include(one, process) &&
                        !eligibility_forbids(
                            process_eligibility(list, process->uid, preflight->android.build_type));
    }
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        if (!targets_include(one, process) || !process_is_listed(list, process))
            continue;
        count++;
        preflight_add(preflight, "process", CHECK_PASSED, "%s runs as pid %d", process->name,
                      process->pid);
        check_running(preflight, list, process, any_may_work ? CHECK_WARNING : CHECK_FAILED);
    }
    return count;
}

static void report_absent(struct preflight *preflight, const char *name)
{
    const struct process_list *list = &preflight->processes;
    const struct package *package = process_list_package(list, name);
    struct buf near = {0};
    add_near_matches(&near, list, name);
    if (package && strcmp(package->name, name) == 0)
        error_advise(preflight_add(preflight, "process", CHECK_FAILED,
                                   "%s is installed, but not running", name),
                     "Start it, or give --restart to launch it, or --wait to wait for it.");
    else
        error_advise(
            preflight_add(preflight, "process", CHECK_FAILED, "no process is named %s", name),
            "%s%s%s'heaplapse ps' lists what runs; --wait waits for an app that starts later.",
            near.size ? "Did you mean " : "", buf_text(&near), near.size ? "?\n" : "");
    buf_destroy(&near);
}

static void check_name(struct preflight *preflight, const struct targets *one, bool may_come_later)
{
    const char *name = targets_app(one);
    if (check_processes(preflight, one) > 0)
        return;
    if (may_come_later)
        preflight_add(preflight, "process", CHECK_SKIPPED, "%s is checked when it starts", name);
    else
        report_absent(preflight, name);
    const struct package *package = process_list_package(&preflight->processes, name);
    if (package && wants_heaps(&preflight->config.summary))
        check_eligibility(preflight, &preflight->processes, name, package->uid, CHECK_FAILED);
}

/* Another build of the app may yet be installed. */
static void put_off_failures(struct preflight *preflight, size_t first)
{
    for (size_t i = first; i < preflight->checks.count; i++)
        if (preflight->checks.at[i].status == CHECK_FAILED)
            preflight->checks.at[i].status = CHECK_WARNING;
}

static void check_siblings(struct preflight *preflight)
{
    const struct process_list *list = &preflight->processes;
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        if (targets_leave_out(&preflight->targets, process) && process_is_listed(list, process))
            preflight_add(preflight, "siblings", CHECK_SKIPPED,
                          "%s runs too, and is not profiled without --package", process->name);
    }
}

void preflight_check_targets(struct preflight *preflight, const struct preflight_request *request)
{
    const struct tracecfg_options *options = request->options;
    bool may_come_later = request->app_may_come_later || options->only_new || options->restart;
    const struct targets *all = &preflight->targets;
    size_t first = preflight->checks.count;
    preflight->restarts_app = options->restart;
    for (size_t i = 0; i < all->names.count; i++)
        check_name(preflight, &(struct targets){.names = {&all->names.at[i], 1}}, may_come_later);
    for (size_t i = 0; i < all->packages.count; i++)
        check_name(preflight, &(struct targets){.packages = {&all->packages.at[i], 1}},
                   may_come_later);
    if (request->app_may_come_later)
        put_off_failures(preflight, first);
    for (size_t i = 0; i < all->pids.count; i++)
        if (check_processes(preflight, &(struct targets){.pids = {&all->pids.at[i], 1}}) == 0)
            error_advise(preflight_add(preflight, "process", CHECK_FAILED, "no process has pid %u",
                                       all->pids.at[i]),
                         "A pid changes at every start. Give the app's name; 'heaplapse ps' lists "
                         "what runs.");
    check_siblings(preflight);
}
