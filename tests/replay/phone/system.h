/* Android, as far as a profiler sees it: packages, processes, their exits, and the log. */
#pragma once

#include "support.h"

#define NAME_SIZE 256

enum { FIRST_ISOLATED_UID = 99000 };

struct package {
    char name[NAME_SIZE];
    int uid;
    bool profileable, debuggable;
};

enum process_kind {
    PROCESS_KERNEL,
    PROCESS_DAEMON,
    PROCESS_APP,    /* runs on ART */
    PROCESS_DUMPER, /* an app's fork, which writes its Java heap */
};

struct process {
    int pid, ppid, uid;
    enum process_kind kind;
    char name[NAME_SIZE];
    char arguments[NAME_SIZE]; /* after the name, each with a space before it */
    int64_t born;              /* BOOTTIME */
    int64_t usual_rss_kb;      /* or 0 to follow the tape */
    int oom_score;
    int64_t tape_start; /* awake time; NEVER until it is profiled */
    bool has_profiler;  /* one heapprofd recording at a time */
};

struct exit_reason {
    const char *word; /* as the `kill` command takes it */
    const char *reason, *subreason;
    int status;
    const char *description;
    const char *logged; /* why the activity manager says that it kills; NULL if it does not */
};

struct exit {
    struct process process;
    const struct exit_reason *reason;
    int64_t time, rss_kb;
};

struct log_line {
    int64_t time;
    int pid;
    char level;
    char *tag, *text;
};

struct system {
    VEC(struct package) packages;
    VEC(struct process) processes; /* by pid. A pointer lasts until one starts or ends */
    VEC(struct exit) exits;
    VEC(struct log_line) log;
};

extern struct system android;

/* Fills the phone with what every phone runs, and with the app as the settings say. */
void system_boot(void);
void system_destroy(void);

void package_install(const char *name, bool profileable, bool debuggable);
void package_uninstall(const char *name);
/* The package of this name, or of a process named "PACKAGE:anything"; or NULL. */
const struct package *package_find(const char *name);
void package_force_stop(const char *name);

struct process *process_start(enum process_kind kind, const char *name, int ppid, int uid);
/* NULL if the package is not installed. An app that runs already is left as it is. */
struct process *process_launch(const char *name);
struct process *process_find(int pid);
/* Never a dumper, although that has its app's name. */
struct process *process_find_named(const char *name);
/* Ends a process of which Android keeps no record. */
void process_end(int pid);
/* False if there is no such reason. */
bool process_kill(int pid, const char *reason);

/* traced's daemons are not, while it is turned off. */
bool process_is_running(const struct process *process);
/* Whether the build, or the app's manifest, lets the shell profile it. */
bool process_is_profileable(const struct process *process);
/* How far it is into the tape. */
int64_t process_tape_age(const struct process *process);
void process_start_tape(struct process *process);

void log_add(int pid, char level, const char *tag, const char *format, ...) PRINTF_LIKE(4);
