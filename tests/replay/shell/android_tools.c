#include "shell/tools.h"

#include "base/file.h"
#include "base/text.h"
#include "events.h"
#include "phone/clock.h"
#include "phone/storage.h"
#include "phone/system.h"
#include "settings.h"

#include <inttypes.h>

#define ACTIVITY ".MainActivity"
#define LEAK_ACTIVITY "leakcanary.internal.activity.LeakLauncherActivity"
#define LEVELS "VDIWEFS"

enum { SHELL_PID = 3990, EXITS_KEPT = 16 };

static const char *last_argument(const struct invocation *call)
{
    return call->argv[call->argc - 1];
}

static int start_activity(struct invocation *call)
{
    const char *component = option_value(call, "-n");
    if (!component)
        return complain(call, "no component given");
    char *package = must_copy(bytes_of(component, strcspn(component, "/")));
    buf_printf(&call->out, "Starting: Intent { cmp=%s }\n", component);
    if (has_argument(call, "-S"))
        package_force_stop(package);
    bool started = settings.fault != FAULT_NO_LAUNCH && process_launch(package);
    if (!started)
        buf_printf(&call->errors, "Error type 3\nError: Activity class {%s} does not exist.\n",
                   component);
    free(package);
    return !started && settings.android >= 14;
}

static int throw_exception(struct invocation *call, const char *exception, const char *subject)
{
    buf_printf(&call->errors,
               "\nException occurred while executing 'dumpheap':\njava.lang.%s: %s\n"
               "\tat com.android.server.am.ActivityManagerService.dumpHeap(Unknown Source)\n",
               exception, subject);
    return 255;
}

/* A write that fails is only logged. */
static void write_hprof(struct buf *file)
{
    static const char empty_heap[40] = "JAVA PROFILE 1.0.3\0\0\0\0\4\0\0\0\0\0\0\0\0\x2c";
    size_t room = (size_t)storage_free_space();
    if (settings.hprof)
        must(file_load(settings.hprof, GIB, file, &fatal));
    else
        buf_add(file, empty_heap, sizeof empty_heap);
    file->size = MIN_OF(file->size, room);
}

/* The file is made before the checks, and only the app's answer ends the wait. */
static int dump_heap(struct invocation *call)
{
    const char *path = last_argument(call), *target = argument(call, call->argc - 2);
    const struct process *process = process_find((int)strtol(target, NULL, 10));
    if (!call->progress) {
        if (has_argument(call, "-b") && settings.android < 15)
            return complain(call, "Error: Unknown option: -b");
        if (!storage_is_writable(path))
            return complain(call, "Error: Unable to open file: %s", path);
        store_open(&files, path);
        buf_printf(&call->out, "File: %s\n", path);
        if (!process || process->kind != PROCESS_APP)
            return throw_exception(call, "IllegalArgumentException: Unknown process", target);
        const struct package *package = package_find(process->name);
        if (same(settings.build, "user") && !(package && package->debuggable))
            return throw_exception(call, "SecurityException: Process not debuggable",
                                   process->name);
        buf_add_text(&call->out, "Waiting for dump to finish...\n");
        event_add("hprof", "{si}", "pid", process->pid);
        call->progress = (size_t)(awake_time() + settings.java_time);
    }
    if (!process || !has_come((int64_t)call->progress))
        return STILL_RUNNING;
    write_hprof(store_open(&files, path));
    return 0;
}

int tool_am(struct invocation *call)
{
    const char *verb = argument(call, 1);
    const struct process *process = process_find_named(last_argument(call));
    if (same(verb, "start"))
        return start_activity(call);
    if (same(verb, "dumpheap"))
        return dump_heap(call);
    if (same(verb, "force-stop"))
        package_force_stop(last_argument(call));
    else if (!same(verb, "crash"))
        return complain(call, "Unknown command: %s", verb);
    else if (process)
        process_kill(process->pid, "crash");
    return 0;
}

static int run_package_manager(struct invocation *call, const char *verb)
{
    const struct package *package = package_find(last_argument(call));
    if (same(verb, "query-activities") && has_argument(call, "--components")) {
        if (package) /* as in a debug build with LeakCanary */
            buf_printf(&call->out, "%s/" LEAK_ACTIVITY "\n%s/" ACTIVITY "\n", package->name,
                       package->name);
        else
            buf_add_text(&call->out, "No activities found\n");
    } else if (same(verb, "path")) {
        if (!package)
            return 1;
        buf_printf(&call->out, "package:/data/app/~~a1==/%s-b2==/base.apk\n", package->name);
    } else if (same(verb, "list")) {
        for (size_t i = 0; i < android.packages.count; i++) {
            buf_printf(&call->out, "package:%s", android.packages.at[i].name);
            if (has_argument(call, "-U"))
                buf_printf(&call->out, " uid:%d", android.packages.at[i].uid);
            buf_add_char(&call->out, '\n');
        }
    } else {
        return complain(call, "Unknown command: %s", verb);
    }
    return 0;
}

int tool_pm(struct invocation *call)
{
    return run_package_manager(call, argument(call, 1));
}

int tool_cmd(struct invocation *call)
{
    if (!same(argument(call, 1), "package"))
        return complain(call, "Can't find service: %s", argument(call, 1));
    return run_package_manager(call, argument(call, 2));
}

static void print_exit(struct buf *out, const struct exit *exit, int number)
{
    const struct process *process = &exit->process;
    buf_printf(out, "        ApplicationExitInfo #%d:\n          timestamp=", number);
    /* Android writes it in the calendar of the user's language. */
    bool is_thai = same(property_get("persist.sys.locale"), "th-TH");
    time_format(out, is_thai ? "2569-%m-%d %T.%L" : "%F %T.%L", exit->time);
    buf_printf(out, " pid=%d realUid=%d packageUid=%d definingUid=%d user=0\n", process->pid,
               process->uid, process->uid, process->uid);
    buf_printf(out, "          process=%s reason=%s subreason=%s status=%d\n", process->name,
               exit->reason->reason, exit->reason->subreason, exit->reason->status);
    buf_printf(out, "          importance=100 pss=0.00 rss=%" PRId64 "MB description=%s",
               exit->rss_kb / KIB, exit->reason->description);
    buf_add_text(out, " state=empty trace=null\n");
}

int tool_dumpsys(struct invocation *call)
{
    if (same(argument(call, 1), "meminfo"))
        return dumpsys_meminfo(call);
    if (!same(argument(call, 1), "activity") || !same(argument(call, 2), "exit-info") ||
        settings.android < 11) {
        buf_printf(&call->out, "Bad activity command, or no activities match: %s\n",
                   argument(call, 2));
        return 0;
    }
    buf_add_text(&call->out, "ACTIVITY MANAGER PROCESS EXIT INFO (dumpsys activity exit-info)\n"
                             "Last Timestamp of Persistence Into Persistent Storage: ");
    time_format(&call->out, "%F %T.%L\n", HOUR);
    const struct package *package = package_find(argument(call, 3));
    int count = 0;
    for (size_t i = android.exits.count; package && count < EXITS_KEPT && i-- > 0;) {
        if (android.exits.at[i].process.uid != package->uid)
            continue;
        if (count == 0)
            buf_printf(&call->out, "  package: %s\n    Historical Process Exit for uid=%d\n",
                       package->name, package->uid);
        print_exit(&call->out, &android.exits.at[i], count++);
    }
    return 0;
}

int tool_log(struct invocation *call)
{
    const char *tag = option_value(call, "-t");
    struct buf text = {0};
    size_t first = 1;
    while (*argument(call, first) == '-')
        first += 2;
    for (size_t i = first; i < call->argc; i++)
        buf_printf(&text, "%s%s", i > first ? " " : "", call->argv[i]);
    log_add(SHELL_PID, 'I', tag ? tag : "log", "%s", buf_text(&text));
    buf_destroy(&text);
    return 0;
}

/* Filters read "TAG" or "TAG:LEVEL". */
static bool passes_filters(const struct invocation *call, const struct log_line *line)
{
    for (size_t i = 1; i < call->argc; i++) {
        struct bytes level = bytes_of_text(call->argv[i]);
        if (bytes_is(bytes_cut(&level, ':'), line->tag))
            return !level.size || strchr(LEVELS, line->level) >= strchr(LEVELS, level.data[0]);
    }
    return !has_argument(call, "-s") && !has_argument(call, "*:S");
}

/* "1766658306.123", as nanoseconds. */
static int64_t parse_epoch(const char *text)
{
    char *fraction;
    int64_t time = strtoll(text, &fraction, 10) * SECOND;
    for (int64_t unit = SECOND / 10; *fraction && *++fraction; unit /= 10)
        time += (*fraction - '0') * unit;
    return time;
}

static void print_line(struct invocation *call, const struct log_line *line)
{
    /* Each line of a message gets the prefix. */
    struct bytes rest = bytes_of_text(line->text);
    do {
        struct bytes text = bytes_cut(&rest, '\n');
        time_format(&call->out, has_argument(call, "epoch") ? "         %s.%L" : "%m-%d %T.%L",
                    line->time);
        buf_printf(&call->out, " %5d %5d %c %-8s: %.*s\n", line->pid, line->pid, line->level,
                   line->tag, (int)text.size, text.data);
    } while (rest.size);
}

int tool_logcat(struct invocation *call)
{
    const char *since = option_value(call, "-T");
    int64_t start = since ? parse_epoch(since) : 0;
    for (; call->progress < android.log.count; call->progress++) {
        const struct log_line *line = &android.log.at[call->progress];
        if (wall_time(line->time) < start || !passes_filters(call, line))
            continue;
        if (!call->out.size && has_argument(call, "-d"))
            buf_add_text(&call->out, "--------- beginning of main\n");
        print_line(call, line);
    }
    return has_argument(call, "-d") ? 0 : STILL_RUNNING;
}
