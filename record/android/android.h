/* What Android's shell tells and does. The parsers at the end do no I/O, and take any bytes. */
#pragma once

#include "adb/shell.h"

/* shell_run(), under the bridge's lock. */
bool android_call(struct device *device, const char *command, struct bytes input, struct wait wait,
                  struct shell_result *result, struct error *err);
/* Appends a command's standard output, whatever its exit status. */
bool android_run(struct device *device, const char *command, const struct cancel *cancel,
                 struct buf *output, struct error *err);
/* The same for `prefix`, a space, and `word` quoted. */
bool android_run_on(struct device *device, const char *prefix, const char *word,
                    const struct cancel *cancel, struct buf *output, struct error *err);

/* Zeroed where the route has no shell. */
struct android {
    int api_level;
    int64_t ram_bytes;
    char build_type[32], model[96], abi[32], fingerprint[256];
    struct buf properties; /* all of them, for android_property() */
};

bool android_describe(struct android *android, struct device *device, const struct cancel *cancel,
                      struct error *err);
void android_destroy(struct android *android);
/* "Android 14" */
struct label android_release_label(int api_level);

/* One moment on the device's clocks, in nanoseconds. */
struct android_clock {
    int64_t boot; /* the clock of a trace, to 10 ms */
    int64_t wall; /* since 1970 */
    int64_t zone; /* what local time is ahead of that */
};

bool android_read_clock(struct android_clock *clock, struct device *device,
                        const struct cancel *cancel, struct error *err);

static inline int64_t android_boot_time(const struct android_clock *clock, int64_t wall)
{
    return wall - clock->wall + clock->boot;
}

/* A test on the device names a moment by logging a line with this tag. */
#define MARK_LOG_TAG "heaplapse"
#define TEST_LOG_TAG "TestRunner"

/* Appends what logcat has from `wall` on: marks, tests, exits and the profilers' complaints. */
bool android_read_log(struct device *device, int64_t wall, const struct cancel *cancel,
                      struct buf *output, struct error *err);

bool android_stop_app(struct device *device, const char *package, const struct cancel *cancel,
                      struct error *err);
/* Appends the activity that the launcher would start. */
bool android_find_activity(struct device *device, const char *package, const struct cancel *cancel,
                           struct buf *activity, struct error *err);
bool android_start_activity(struct device *device, const char *activity,
                            const struct cancel *cancel, struct error *err);

/* Skips spaces, and takes up to 15 decimal digits. */
bool android_take_number(struct bytes *rest, int64_t *number);
/* From getprop's output. Empty if it is not set. */
struct bytes android_property(struct bytes properties, const char *name);
bool android_parse_clock(struct android_clock *clock, struct bytes output);

struct log_line {
    int64_t wall;
    int32_t pid;
    struct bytes tag, text;
};

/* Takes the next line of `logcat -v epoch`. False at the end. */
bool android_next_log_line(struct bytes *rest, struct log_line *line);

struct android_exit {
    int64_t local_time; /* nanoseconds since 1970, in the device's time zone; or 0 */
    int32_t pid, uid;
    struct bytes process;
    const char *reason;       /* as in the table process_exit */
    struct bytes label;       /* Android's name for the reason */
    struct bytes description; /* may be empty */
};

/* Takes the next entry of `dumpsys activity exit-info`. False at the end. */
bool android_next_exit(struct bytes *rest, struct android_exit *exit);
/* Whether the line tells that a process has ended. It gives no time, uid or label, and perhaps no
 * name. */
bool android_parse_logged_exit(const struct log_line *line, struct android_exit *exit);

struct android_test_event {
    bool has_finished;          /* or else it has started */
    struct bytes class, method; /* either may be empty */
};

/* Whether the line is AndroidJUnitRunner's, about a test's start or end. */
bool android_parse_test_event(const struct log_line *line, struct android_test_event *event);
