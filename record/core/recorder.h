/* What all parts of one recording share. One thread owns it, and runs them one after another. That
 * thread may block for seconds, on a shell command or a Java dump, because the work that may not is
 * elsewhere:
 *
 *     drains (drain.h)               traced -> the trace file
 *     the tailer (trace_tailer.h)    the trace file -> dump counts and the verdict
 *     the caller (event_queue.h)     everything -> the observer
 *
 * A failure that ends the recording goes to `err`. A poll that fails is skipped: the drain is the
 * one that tells whether the link is lost. */
#pragma once

#include "record/core/options.h"
#include "record/java/java_dumps.h"
#include "record/output/notes.h"
#include "record/output/trace_tailer.h"
#include "record/preflight/preflight.h"

/* One lifetime of one target process. Times are the device's. */
struct tracked_process {
    struct process process;
    int64_t start_ts;       /* when it was first seen */
    int64_t end_ts;         /* or 0 */
    bool has_finished_test; /* as its test runner logged */
    bool exit_is_noted;
    int polls_since_end;
    const char *logged_end; /* the reason that logcat gives; or NULL */
    const char *logged_detail;
    int64_t logged_ts; /* when it ended, by logcat; or 0 */
};

/* What explains, at the end, a recording that is short or empty. */
struct recording_ending {
    bool is_complete;      /* its last packet is in the trace */
    bool has_device_data;  /* false after a trigger that never fired */
    bool command_was_done; /* before any stop was requested */
    bool was_interrupted;  /* a stop was requested while it recorded */
    bool was_stopped;      /* by us, if it had not ended by itself */
    bool over_size;
    bool not_profileable, malloc_debug, stop_timed_out; /* as the profilers logged */
};

struct recorder {
    struct device *device;
    const struct recording_options *options;
    struct recording_control control;
    struct recording_result *result;
    struct error *err;
    struct event_queue events;
    struct preflight preflight;
    const struct tracecfg_summary *summary;

    struct trace_writer trace;
    struct trace_writer *target; /* for notes and Java dumps: the trace, or a file to add to it */
    struct buf notes;            /* written by recorder_commit() */
    struct trace_tailer tailer;
    struct drain main; /* never starts for a recording on the device */
    struct java_dumps java;

    struct android_clock clock; /* the last reading; zero with no shell */
    int64_t start_wall;         /* of the recording, since 1970 */
    int64_t start_ts, end_ts;   /* `end_ts` is 0 until it is known */
    int64_t gap_time;
    int64_t polled_ts; /* of the last look at the processes */
    bool is_reachable; /* at that look */
    bool is_dumping;   /* at that look, a target's Java dump was being written */
    int64_t next_poll; /* on our clock; 0 asks for a look now */

    VEC(struct tracked_process) tracked;
    u32_vec out_of_memory_pids; /* of processes that were not tracked then */
    const char *mark_socket;    /* its path; or NULL */
    struct intern texts;
    struct recording_ending ending;
};

void recorder_destroy(struct recorder *recorder);

static inline bool recorder_is_ok(const struct recorder *recorder)
{
    return !error_is_set(recorder->err) && cancel_check(recorder->control.cancel, recorder->err);
}

static inline int64_t recorder_poll_period(const struct recorder *recorder)
{
    return amount_or(recorder->options->poll, 3 * SECOND);
}

/* Whether the app is yet to be started, by us or by another. */
bool recorder_expects_launch(const struct recorder *recorder);
/* Whether what traced leaves plain is compressed here. */
bool recorder_compresses(const struct recorder *recorder);
struct drain_plan recorder_plan_drain(struct recorder *recorder, const struct tracecfg *config,
                                      enum merge_role role);

/* The latest time that the device is known to have reached. */
int64_t recorder_time(const struct recorder *recorder);
/* Asks the device for its time. False if it does not answer. */
bool recorder_ask_time(struct recorder *recorder);
/* After a lost link, waits for the device. False if it stays away, or has rebooted. */
bool recorder_reconnect(struct recorder *recorder, const struct error *loss);

/* Whether a failure is only the device's. Any other one ends the recording. */
bool recorder_tolerate(struct recorder *recorder, const struct error *failure);
bool recorder_commit(struct recorder *recorder);
/* Puts a problem into the verdict. */
void recorder_report(struct recorder *recorder, struct problem problem, const char *format, ...)
    PRINTF_LIKE(3);
/* Tells the observer the findings from number `first` on. */
void recorder_announce_checks(struct recorder *recorder, size_t first);
/* Those received so far, of one heap, or of all for NULL. */
int64_t recorder_count_dumps(struct recorder *recorder, const char *heap);
/* Sets `ending.over_size` once the trace has reached --max-size. */
void recorder_check_size(struct recorder *recorder, int64_t size);

size_t tracked_running(const struct recorder *recorder);
/* The latest one with this pid, or NULL. */
struct tracked_process *tracked_find(struct recorder *recorder, int32_t pid);
/* Adds a process that has just been seen, or returns NULL. */
struct tracked_process *tracked_add(struct recorder *recorder, const struct process *process,
                                    int64_t ts);
/* Adds one that began and ended between two polls, or returns NULL if it is no target. */
struct tracked_process *tracked_add_unseen(struct recorder *recorder,
                                           const struct android_exit *exit, int64_t ts);
