/* What the shell can learn of one process: `dumpsys meminfo`, and its files in /proc. */
#include "shell/tools.h"

#include "base/text.h"
#include "events.h"
#include "phone/clock.h"
#include "phone/memory.h"
#include "settings.h"

#include <inttypes.h>

/* How much has leaked at a rate a minute. Only the app leaks, once it is profiled. */
static int64_t leaked(const struct process *process, int64_t rate)
{
    int64_t age = same(process->name, settings.app) ? process_tape_age(process) : 0;
    return age / MILLISECOND * rate / 60000;
}

static bool has_dumper(const struct process *process)
{
    for (size_t i = 0; i < android.processes.count; i++)
        if (android.processes.at[i].kind == PROCESS_DUMPER &&
            same(android.processes.at[i].name, process->name))
            return true;
    return false;
}

static void print_summary(struct buf *out, const struct process *process)
{
    struct memory memory = memory_of(process);
    /* A fork shares the app's private pages, which then count half, and as System. */
    int64_t shared = has_dumper(process) ? memory.anon_kb : 0, anon = memory.anon_kb - shared;
    int64_t graphics = (settings.graphics + leaked(process, settings.graphics_leak)) / KIB;
    const struct {
        const char *label;
        int64_t kb;
    } parts[] = {
        {"Java Heap:", anon ? 9 * KIB : 0},
        {"Native Heap:", anon},
        {"Code:", 22 * KIB},
        {"Stack:", 1200 + 32 * leaked(process, settings.thread_leak)},
        {"Graphics:", graphics},
        {"Private Other:", 5 * KIB},
        {"System:", 11 * KIB + shared / 2 + memory.swap_kb},
    };
    bool has_rss = settings.android >= 11;
    int64_t total = 0;
    buf_printf(out, " \n App Summary\n%30s%31s\n", "Pss(KB)", has_rss ? "Rss(KB)" : "");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buf_printf(out, "%21s %8" PRId64, parts[i].label, parts[i].kb);
        if (has_rss && i < 5)
            buf_printf(out, "%31" PRId64, parts[i].kb + 4 * KIB);
        buf_add_char(out, '\n');
        total += parts[i].kb;
    }
    buf_printf(out, " \n%21s %8" PRId64, has_rss ? "TOTAL PSS:" : "TOTAL:", total);
    if (has_rss)
        buf_printf(out, " %21s %8" PRId64, "TOTAL RSS:", total + 20 * KIB);
    buf_printf(out, " %21s %8" PRId64 "\n", "TOTAL SWAP PSS:", memory.swap_kb);
}

int dumpsys_meminfo(struct invocation *call)
{
    const char *target = argument(call, call->argc - 1);
    const struct process *process = process_find((int)strtol(target, NULL, 10));
    if (!has_argument(call, "--local"))
        event_add_violation("dumpsys meminfo made the app collect its garbage");
    if (settings.meminfo) {
        buf_add_text(&call->out, settings.meminfo);
    } else if (process) {
        buf_printf(&call->out,
                   "Applications Memory Usage (in Kilobytes):\n\n** MEMINFO in pid %d [%s] **\n"
                   "                   Pss  Private\n  Native Heap        1        2\n"
                   "        TOTAL        3        4\n",
                   process->pid, process->name);
        print_summary(&call->out, process);
    } else {
        buf_printf(&call->out, "No process found for: %s\n", target);
    }
    return 0;
}

/* The process whose file of this name the path is; or NULL. */
static const struct process *process_of_path(const char *path, const char *name)
{
    char *rest = NULL;
    long pid = text_starts_with(path, "/proc/") ? strtol(path + strlen("/proc/"), &rest, 10) : 0;
    return pid && same(rest, name) ? process_find((int)pid) : NULL;
}

bool print_process_status(struct buf *out, const char *path)
{
    const struct process *process = process_of_path(path, "/status");
    if (process)
        buf_printf(out, "Name:\t%.15s\nPid:\t%d\nFDSize:\t256\nThreads:\t%" PRId64 "\nSigQ:\t0/1\n",
                   process->name, process->pid, 40 + leaked(process, settings.thread_leak));
    return process != NULL;
}

/* It runs only `ls`, on the descriptors of the package's own processes. */
int tool_run_as(struct invocation *call)
{
    const struct package *package = package_find(argument(call, 1));
    const struct process *process = process_of_path(argument(call, 3), "/fd");
    if (!package || !package->debuggable)
        return complain(call, "package not debuggable: %s", argument(call, 1));
    if (!same(argument(call, 2), "ls") || !process || process->uid != package->uid)
        return complain(call, "Permission denied");
    for (int64_t fd = 0; fd < 90 + leaked(process, settings.fd_leak); fd++)
        buf_printf(&call->out, "%" PRId64 "\n", fd);
    return 0;
}
