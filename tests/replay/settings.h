/* What kind of phone this is, and what is wrong with it. README.md describes each setting. */
#pragma once

#include "support.h"

enum auth { AUTH_NONE, AUTH_RSA, AUTH_TLS };

enum fault {
    FAULT_NONE,
    FAULT_OVERRUN,
    FAULT_TIMEOUT,
    FAULT_GUARDRAIL,
    FAULT_CORRUPT,
    FAULT_STACK_BOUNDS,
    FAULT_VFORK,
    FAULT_IDLE,
    FAULT_MALLOC_DEBUG,
    FAULT_FROZEN,
    FAULT_STUCK,
    FAULT_NO_JAVA,
    FAULT_JAVA_CUT,
    FAULT_UNWIND,
    FAULT_ABI32,
    FAULT_NO_LAUNCH,
    FAULT_CHECKSUM,
    FAULT_DEAF,
};

struct settings {
    const char *trace, *socket, *app, *build, *abi, *model, *refuse, *custom_heap, *hprof, *meminfo;
    int64_t installed, running, profileable, debuggable;
    int64_t android, perfetto, ram, free_space;
    int64_t speed, loop, patient, flood;
    int64_t auth, dialog, shell_v2, max_payload, adb_server;
    int64_t traced, socket_refused, compress, slice, seed, stall;
    int64_t stop_time, java_time, java_skips, blocked, fault;
    int64_t graphics, graphics_leak, thread_leak, fd_leak;
    int64_t cut_at, back_after;
};

extern struct settings settings;

/* Takes "NAME=VALUE". */
bool settings_assign(const char *assignment, struct error *err);
void settings_destroy(void);

int android_api_level(void);
/* traced's version; Android 10's, which is older than any tag, counts as 2. */
int perfetto_version(void);
