#include "phone/system.h"

#include "events.h"
#include "phone/clock.h"
#include "phone/memory.h"
#include "settings.h"
#include "traced/recording.h"

#include <stdio.h>

enum { LMKD_PID = 413, SYSTEM_SERVER_PID = 1204 };
enum { ZYGOTE_PID = 742, ZYGOTE32_PID = 743, FIRST_APP_UID = 10000 };

struct system android;

static int last_pid, last_uid = 10100;

static const struct resident {
    int pid, uid;
    enum process_kind kind;
    const char *name;
    int rss_mib, oom_score;
    bool profileable;
} residents[] = {
    {1, 0, PROCESS_DAEMON, "/system/bin/init", 12, -1000},
    {2, 0, PROCESS_KERNEL, "kthreadd"},
    {91, 0, PROCESS_KERNEL, "kswapd0"},
    {412, 1036, PROCESS_DAEMON, "/system/bin/logd", 21, -1000},
    {LMKD_PID, 1069, PROCESS_DAEMON, "/system/bin/lmkd", 4, -1000},
    {415, 1000, PROCESS_DAEMON, "/system/bin/servicemanager", 6, -1000},
    {603, 1000, PROCESS_DAEMON, "/system/bin/surfaceflinger", 88, -1000},
    {ZYGOTE_PID, 0, PROCESS_DAEMON, "zygote64", 164, -1000},
    {ZYGOTE32_PID, 0, PROCESS_DAEMON, "zygote", 92, -1000},
    {815, 1041, PROCESS_DAEMON, "/system/bin/audioserver", 31, -1000},
    {902, 9999, PROCESS_DAEMON, "/system/bin/traced_probes", 7, -1000},
    {905, 9999, PROCESS_DAEMON, "/system/bin/traced", 6, -1000},
    {931, 1047, PROCESS_DAEMON, "/system/bin/cameraserver", 43, -1000},
    {SYSTEM_SERVER_PID, 1000, PROCESS_APP, "system_server", 492, -900},
    {1388, 2000, PROCESS_DAEMON, "/apex/com.android.adbd/bin/adbd", 9, -1000},
    {1611, FIRST_APP_UID, PROCESS_APP, "com.android.systemui", 371, -800},
    {1790, 1001, PROCESS_APP, "com.android.phone", 138, -800},
    {2043, FIRST_APP_UID, PROCESS_APP, "com.android.launcher3", 246, 100},
    {2260, FIRST_APP_UID, PROCESS_APP, "com.android.inputmethod.latin", 157, 200},
    {2517, FIRST_APP_UID, PROCESS_APP, "com.android.providers.media.module", 119, -700},
    {2904, 1000, PROCESS_APP, "com.android.settings", 172, 905},
    {3172, FIRST_APP_UID, PROCESS_APP, "org.sample.maps", 318, 700, true},
    {3355, FIRST_APP_UID, PROCESS_APP, "org.sample.music", 204, 200},
    {3391, FIRST_APP_UID, PROCESS_APP, "org.sample.music:player", 96, 200},
    {3628, FIRST_APP_UID, PROCESS_APP, "com.android.deskclock", 84, 935},
};

static const struct exit_reason exit_reasons[] = {
    {"stop", "10 (USER REQUESTED)", "21 (FORCE STOP)", 0, "stop due to from pid 5258",
     "stop due to from pid 5258"},
    {"crash", "4 (APP CRASH(EXCEPTION))", "0 (UNKNOWN)", 0, "crash", "crash"},
    {"oom", "4 (APP CRASH(EXCEPTION))", "0 (UNKNOWN)", 0, "crash", "crash"},
    {"native_crash", "5 (APP CRASH(NATIVE))", "0 (UNKNOWN)", 11, "crash"},
    {"lmk", "3 (LOW_MEMORY)", "0 (UNKNOWN)", 0, "null"},
    {"lmk_as_signal", "2 (SIGNALED)", "0 (UNKNOWN)", 9, "null"},
    {"anr", "6 (ANR)", "0 (UNKNOWN)", 0, "user request after error: Input dispatching timed out",
     "user request after error"},
    {"signal", "2 (SIGNALED)", "0 (UNKNOWN)", 9, "null"},
    {"cpu", "9 (EXCESSIVE RESOURCE USAGE)", "7 (EXCESSIVE CPU USAGE)", 0, "excessive cpu",
     "excessive cpu"},
    {"reap", "13 (OTHER KILLS BY SYSTEM)", "3 (TOO MANY EMPTY PROCS)", 0, "empty #17", "empty #17"},
    {"test_end", "13 (OTHER KILLS BY SYSTEM)", "0 (UNKNOWN)", 0, "finished inst", "finished inst"},
    {"freezer", "14 (FREEZER)", "20 (FREEZER BINDER TRANSACTION)", 0,
     "Sync transaction while frozen", "Sync transaction while frozen"},
    {"exit", "1 (EXIT_SELF)", "0 (UNKNOWN)", 0, "null"},
};

static void add_resident(const struct resident *resident)
{
    int uid = resident->uid, ppid = resident->pid <= 2 ? 0 : 1;
    if (uid == FIRST_APP_UID) {
        if (!package_find(resident->name))
            package_install(resident->name, resident->profileable, false);
        uid = last_uid;
    }
    if (ppid && resident->kind != PROCESS_DAEMON)
        ppid = resident->kind == PROCESS_APP ? ZYGOTE_PID : 2;
    struct process *process = process_start(resident->kind, resident->name, ppid, uid);
    process->pid = last_pid = resident->pid;
    process->born = resident->pid * 9 * MILLISECOND;
    process->usual_rss_kb = resident->rss_mib * KIB;
    process->oom_score = resident->oom_score;
}

void system_boot(void)
{
    for (size_t i = 0; i < COUNT_OF(residents); i++)
        add_resident(&residents[i]);
    last_pid = 4200;
    if (settings.installed)
        package_install(settings.app, settings.profileable, settings.debuggable);
    if (settings.running)
        process_launch(settings.app);
    for (size_t i = 0; i < android.processes.count; i++)
        android.processes.at[i].born = MIN_OF(android.processes.at[i].born, boot_time() - MINUTE);
}

void system_destroy(void)
{
    for (size_t i = 0; i < android.log.count; i++) {
        free(android.log.at[i].tag);
        free(android.log.at[i].text);
    }
    vec_free(&android.log);
    vec_free(&android.exits);
    vec_free(&android.processes);
    vec_free(&android.packages);
}

void package_install(const char *name, bool profileable, bool debuggable)
{
    const struct package *old = package_find(name);
    struct package package = {"", old ? old->uid : ++last_uid, profileable, debuggable};
    snprintf(package.name, sizeof package.name, "%s", name);
    package_uninstall(name);
    PUSH(&android.packages, package);
}

void package_uninstall(const char *name)
{
    const struct package *package = package_find(name);
    if (package) {
        size_t index = (size_t)(package - android.packages.at);
        package_force_stop(name);
        REMOVE(&android.packages, index);
    }
}

const struct package *package_find(const char *name)
{
    struct bytes stem = bytes_of(name, strcspn(name, ":"));
    for (size_t i = 0; i < android.packages.count; i++)
        if (bytes_is(stem, android.packages.at[i].name))
            return &android.packages.at[i];
    return NULL;
}

void package_force_stop(const char *name)
{
    const struct package *package = package_find(name);
    for (size_t i = android.processes.count; package && i-- > 0;) {
        const struct process *process = &android.processes.at[i];
        if (process->kind == PROCESS_APP && process->uid == package->uid)
            process_kill(process->pid, "stop");
    }
}

struct process *process_start(enum process_kind kind, const char *name, int ppid, int uid)
{
    last_pid += 7;
    struct process process = {last_pid, ppid, uid, kind, .born = boot_time(), .tape_start = NEVER};
    snprintf(process.name, sizeof process.name, "%s", name);
    PUSH(&android.processes, process);
    return &vec_last(&android.processes);
}

struct process *process_launch(const char *name)
{
    const struct package *package = package_find(name);
    struct process *process = process_find_named(name);
    if (process || !package)
        return process;
    int parent = settings.fault == FAULT_ABI32 ? ZYGOTE32_PID : ZYGOTE_PID;
    process = process_start(PROCESS_APP, name, parent, package->uid);
    process->oom_score = strstr(name, ":cached") ? 900 : 0;
    event_add("launched", "{sosi}", "name", json_of_text(name), "pid", process->pid);
    return process;
}

struct process *process_find(int pid)
{
    for (size_t i = 0; i < android.processes.count; i++)
        if (android.processes.at[i].pid == pid)
            return &android.processes.at[i];
    return NULL;
}

struct process *process_find_named(const char *name)
{
    for (size_t i = 0; i < android.processes.count; i++) {
        struct process *process = &android.processes.at[i];
        if (process->kind != PROCESS_DUMPER && same(process->name, name))
            return process;
    }
    return NULL;
}

void process_end(int pid)
{
    const struct process *process = process_find(pid);
    if (process) {
        size_t index = (size_t)(process - android.processes.at);
        REMOVE(&android.processes, index);
    }
}

static void log_crash(const struct process *process, const char *exception)
{
    log_add(process->pid, 'E', "AndroidRuntime", "FATAL EXCEPTION: main");
    log_add(process->pid, 'E', "AndroidRuntime", "Process: %s, PID: %d", process->name,
            process->pid);
    log_add(process->pid, 'E', "AndroidRuntime", "%s", exception);
    log_add(process->pid, 'E', "AndroidRuntime", "\tat android.os.Looper.loop(Looper.java:294)");
}

static void log_end(const struct exit *exit)
{
    const struct process *process = &exit->process;
    if (strncmp(exit->reason->word, "lmk", 3) == 0)
        log_add(LMKD_PID, 'I', "lowmemorykiller", "Kill '%s' (%d), uid %d, %s %d to free %lldkB",
                process->name, process->pid, process->uid,
                settings.android < 12 ? "oom_adj" : "oom_score_adj", process->oom_score,
                (long long)exit->rss_kb);
    if (exit->reason->logged)
        log_add(SYSTEM_SERVER_PID, 'I', "ActivityManager", "Killing %d:%s/u0a%d (adj %d): %s",
                process->pid, process->name, process->uid - FIRST_APP_UID, process->oom_score,
                exit->reason->logged);
    log_add(ZYGOTE_PID, 'I', "Zygote", "Process %d exited %s", process->pid,
            same(exit->reason->word, "exit") ? "cleanly (0)" : "due to signal 9 (Killed)");
}

bool process_kill(int pid, const char *reason)
{
    struct exit exit = {*process_find(pid), exit_reasons, boot_time()};
    while (!same(exit.reason->word, reason))
        if (++exit.reason == exit_reasons + COUNT_OF(exit_reasons))
            return false;
    exit.rss_kb = memory_of(&exit.process).rss_kb;
    if (same(reason, "oom")) {
        recordings_trigger_out_of_memory(pid);
        log_crash(&exit.process,
                  "java.lang.OutOfMemoryError: Failed to allocate a 1048592 byte allocation with "
                  "524288 free bytes and 512KB until OOM, target footprint 268435456, growth "
                  "limit 268435456");
    } else if (same(reason, "crash")) {
        log_crash(&exit.process, "java.lang.IllegalStateException: the list is not attached");
    } else if (same(reason, "native_crash")) {
        log_add(pid, 'F', "libc",
                "Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0 in tid %d", pid);
    }
    log_end(&exit);
    PUSH(&android.exits, exit);
    process_end(pid);
    event_add("killed", "{sosiss}", "name", json_of_text(exit.process.name), "pid", pid, "reason",
              reason);
    return true;
}

bool process_is_running(const struct process *process)
{
    return settings.traced || !strstr(process->name, "/traced");
}

bool process_is_profileable(const struct process *process)
{
    if (process->kind == PROCESS_KERNEL || process->kind == PROCESS_DUMPER)
        return false;
    if (!same(settings.build, "user"))
        return process->uid != 0;
    const struct package *package = package_find(process->name);
    return package && process->uid < FIRST_ISOLATED_UID &&
           (package->profileable || package->debuggable);
}

int64_t process_tape_age(const struct process *process)
{
    return process->tape_start == NEVER ? 0 : awake_time() - process->tape_start;
}

void process_start_tape(struct process *process)
{
    process->tape_start = MIN_OF(process->tape_start, awake_time());
}

void log_add(int pid, char level, const char *tag, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    struct log_line line = {boot_time(), pid, level, must_copy(bytes_of_text(tag)),
                            must_copy(buf_bytes(&text))};
    PUSH(&android.log, line);
    buf_destroy(&text);
}
