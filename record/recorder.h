/* The inside of recording_run(). One thread, the conductor, owns this state and runs every function
 * here, one after another. It may block for seconds, on a shell command or a Java dump, because
 * the work that may not is elsewhere:
 *
 *     drains (drain.h)        traced -> the trace file
 *     follower (follower.h)   the trace file -> dump counts and the verdict
 *     the caller (news.h)     everything -> the observer
 *
 * A failure that ends the recording goes to `err`. A poll that fails is skipped: the drain is the
 * one that tells whether the link is lost. */
#pragma once

#include "base/child.h"
#include "record/output/notes.h"
#include "record/output/trace_tailer.h"
#include "record/preflight.h"
#include "record/sources/java_dumps.h"
#include "record/sources/mark_socket.h"
#include "record/traced/drain.h"

/* One lifetime of one target process. Times are the device's. */
struct life {
    struct process process;
    int64_t start_ts; /* when it was first seen */
    int64_t end_ts;   /* or 0 */
    bool exit_is_noted;
    int polls_since_end;
    const char *logged_end; /* the reason that logcat gives; or NULL */
    const char *logged_detail;
    int64_t logged_ts; /* when it ended, by logcat; or 0 */
};

/* traced allows five recordings in all, and Java dumps need one. */
enum { LATE_RECORDINGS = 3 };

struct late_recording {
    text_vec names; /* borrowed from the lives; empty while it is unused */
    struct tracecfg config;
    struct drain drain;
};

struct recorder {
    struct device *device;
    const struct recording_options *options;
    struct recording_control control;
    struct recording_result *result;
    struct error *err;

    struct thread conductor;
    struct cancel done;
    struct news news;
    struct preflight preflight;
    const struct tracecfg_summary *summary;

    struct spool trace;
    struct spool *target; /* where notes and Java dumps go: the trace, or a file to add to it */
    struct buf notes;     /* written by recorder_commit() */
    struct follower follower;

    struct drain main;
    struct tracecfg adapted; /* of the main session, where it is not the recording's as it stands */
    struct late_recording late[LATE_RECORDINGS];
    struct intern late_names;

    struct android_clock clock; /* the last reading; zero with no shell */
    int64_t start_ts, end_ts;   /* of the recording; `end_ts` is 0 until it is known */
    int64_t gap_time;
    bool is_complete;     /* its last packet is in the trace */
    bool has_device_data; /* false after a trigger that never fired */
    int64_t next_poll, polled_ts;

    VEC(struct life) lives;
    struct intern names, siblings, checked_names;
    int64_t log_wall, log_count; /* logcat has been read up to this many lines of this time */
    u32_vec out_of_memory_pids;  /* of processes that were not known as targets then */
    struct {
        bool not_profileable, malloc_debug, stop_timed_out;
    } logged;
    struct java_dumps java;

    struct mailbox mailbox;
    struct buf activity; /* for --restart */
    struct child command;
    bool command_has_started;
    bool command_was_done; /* before any stop was requested */
    bool was_interrupted;  /* a stop was requested while it recorded */
    bool was_stopped;      /* by us, if it had not ended by itself */
    struct {
        bool warned_native, warned_java, projected, over_size;
        int64_t drained_ts, drained_size;
    } outlook;
};

/* recorder.c */

static inline bool recorder_is_sound(const struct recorder *recorder)
{
    return !error_is_set(recorder->err) && cancel_check(recorder->control.cancel, recorder->err);
}

static inline int64_t recorder_poll_period(const struct recorder *recorder)
{
    return amount_or(recorder->options->poll, 3 * SECOND);
}

/* The latest time that the device is known to have reached. */
int64_t recorder_time(const struct recorder *recorder);
/* Asks the device for its time. False if it does not answer. */
bool recorder_ask_time(struct recorder *recorder);
/* Whether a failure is only the device's. Any other one ends the recording. */
bool recorder_tolerate(struct recorder *recorder, const struct error *failure);
bool recorder_commit(struct recorder *recorder);
/* Puts a problem into the verdict. */
void recorder_report(struct recorder *recorder, struct problem problem, const char *format, ...)
    PRINTF_LIKE(3);
/* Tells the observer the findings from number `first` on. */
void recorder_announce_checks(struct recorder *recorder, size_t first);
/* After a lost link, waits for the device. False if it stays away, or has rebooted. */
bool recorder_reconnect(struct recorder *recorder, const struct error *loss);
/* Whether what traced leaves plain is compressed here. */
bool recorder_compresses(const struct recorder *recorder);

/* attend.c: what goes on beside the recording, wherever that is written */

/* Whether the app is yet to be started, by us or by another. */
bool attend_expects_launch(const struct recorder *recorder);
/* All that comes before the config is sent. */
bool attend_prepare(struct recorder *recorder);
/* The config has been taken: launches the app and the command. */
bool attend_begin(struct recorder *recorder, void (*await_armed)(struct recorder *));
/* One short round. False when it is time to stop. */
bool attend(struct recorder *recorder);
/* The last look at the app before the final dumps. */
void attend_end(struct recorder *recorder);
void attend_mark(struct recorder *recorder, const struct mark_request *request, int64_t ts,
                 struct mark_receipt *receipt, struct error *failure);
/* Waits for the command if it still runs, and fills in its result. */
void attend_command_end(struct recorder *recorder);

/* lives.c and exits.c */

enum poll_kind { POLL_FIRST, POLL_ROUTINE, POLL_LAST };
/* Looks for targets that have started or ended, and reads the log. */
void lives_poll(struct recorder *recorder, enum poll_kind kind);
size_t lives_running(const struct recorder *recorder);
/* Adds a life that has just been seen, or returns NULL. */
struct life *lives_add(struct recorder *recorder, const struct process *process, int64_t ts);
/* The latest life with this pid, or NULL. */
struct life *lives_find(struct recorder *recorder, int32_t pid);
/* Notes the lives that have ended, once the device has told why or had its time to. */
void exits_note(struct recorder *recorder, bool is_last);
/* Keeps what the log says of an exit, for when Android has no record of it. */
void exits_take_logged(struct recorder *recorder, const struct android_exit *exit, int64_t ts);

/* logcat.c */

/* Acts on the lines that are new since the last call. It needs a shell. */
void logcat_read(struct recorder *recorder);

/* recorder_java.c: tells java_dumps.h of the targets and the time */

/* `on_device` may be NULL. */
void recorder_java_init(struct recorder *recorder, bool in_main_session,
                        const struct java_on_device *on_device);
/* The targets that ran at the pre-flight checks, and still do. Free the list. */
process_vec recorder_first_targets(struct recorder *recorder);
bool recorder_java_start(struct recorder *recorder);
void recorder_java_poll(struct recorder *recorder);
/* Dumps every target that runs, and returns how many dumps came whole. */
int64_t recorder_java_take(struct recorder *recorder, bool is_last, struct error *failure);
/* Takes the final dump, if there is to be one. `failure` is why it is missing. */
void recorder_java_take_final(struct recorder *recorder, struct error *failure);
/* Stops the dumps for good, and reports what they lost. */
void recorder_java_finish(struct recorder *recorder);

/* late.c */

/* Starts to profile the processes of a package that have appeared since the config was sent. */
void late_cover(struct recorder *recorder);
/* Asks those recordings to stop; then waits for that, and reports what they lost. */
void late_stop(struct recorder *recorder);
void late_join(struct recorder *recorder);
/* In place of all that, where there is no live link. */
void late_report_uncovered(struct recorder *recorder);

/* outlook.c: early warnings, and the limit on size */

void outlook_update(struct recorder *recorder);
void outlook_check_size(struct recorder *recorder, int64_t size);

/* account.c: what the trace says of its own recording */

void account_open(struct recorder *recorder);
void account_close(struct recorder *recorder);
/* Of one heap, or of all for NULL. */
int64_t account_dumps_received(struct recorder *recorder, const char *heap);

/* live.c and on_device.c: each runs a recording from its start to its last packet */

void record_live(struct recorder *recorder);
struct drain_plan live_plan(struct recorder *recorder, const struct tracecfg *config,
                            enum splice_role role);
void record_on_device(struct recorder *recorder);
void collect_from_device(struct recorder *recorder);
