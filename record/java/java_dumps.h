/* A recording's Java dumps: the first, the repeated ones, and those on demand.
 *
 * Android takes a dump when a session starts, and then at its interval; there is no other way to
 * ask. Two such sessions must never be open at once: from ART 14 the dumper may wake for the older
 * one and skip the dump, and Android 11 writes each dump to both. So the dumps have one session to
 * themselves, and a dump on demand is that session started again. The device keeps the time, and a
 * repeated dump holds nothing up here.
 *
 * One thread calls these. `running` is the targets that run now, and times are the device's. */
#pragma once

#include "record/android/targets.h"
#include "record/java/java_session.h"
#include "tracecfg/sessions.h"

/* For repeated dumps that must go on without the link. */
struct java_on_device {
    void *context;
    bool (*start)(void *context, const struct tracecfg *config, struct error *err);
    bool (*stop)(void *context, struct error *err); /* of any that runs */
};

/* It borrows everything. */
struct java_dumps_plan {
    struct java_session_plan session;
    const struct tracecfg *config; /* of the recording */
    const struct tracecfg_options *options;
    const struct tracecfg_device *traits;
    bool in_main_session;            /* so the only dump on demand is the last, after that one */
    struct java_on_device on_device; /* or zeroed */
};

typedef VEC(struct process) process_vec;

/* A zeroed one may be stopped and destroyed. */
struct java_dumps {
    struct java_dumps_plan plan;
    struct java_session session;
    int64_t start_ts;
    int64_t restart_ts; /* when the session is to start again; or 0 */
    bool may_retry;     /* the session's first dumps have not been looked at */
    bool has_warned;
    u32_vec dumped, silent; /* the pids that the session began with; those that failed last time */

    int64_t asked;      /* dumps beside the repeated ones */
    bool has_lost_data; /* a session's buffer was too small; complete after a stop */
};

void java_dumps_init(struct java_dumps *java, const struct java_dumps_plan *plan);
void java_dumps_destroy(struct java_dumps *java);

/* The device's failures are warned of and tried again. These three fail only on one of ours. */
/* Begins the config's dumps, or goes on with them after a stop. */
bool java_dumps_start(struct java_dumps *java, const process_vec *running, int64_t now,
                      struct error *err);
/* Asks again for missing dumps. `adds_dump` starts the session again once its first dumps have
 * come, which dumps all that runs. */
bool java_dumps_poll(struct java_dumps *java, const process_vec *running, int64_t now,
                     bool adds_dump, struct error *err);
/* Ends the session over the link, once its dumps are whole. */
bool java_dumps_stop(struct java_dumps *java, struct error *err);

/* Dumps each process now, and returns how many dumps came whole. None follows the last. */
int64_t java_dumps_take(struct java_dumps *java, const process_vec *running, int64_t now,
                        bool is_last, struct error *failure);

/* Whether the process ran when the session last started, and so was dumped then. */
bool java_dumps_began_with(const struct java_dumps *java, const struct process *process);
/* Whether the repeated dumps take in such a process although it started later. */
bool java_dumps_find_later(const struct java_dumps *java, const struct process *process);

/* The config's targets, and what it takes to reach `running` too. Free both lists. */
bool java_dumps_list_targets(const struct java_dumps *java, const process_vec *running,
                             struct java_targets *targets, struct error *err);
