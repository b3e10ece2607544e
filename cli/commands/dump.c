#include "base/out_file.h"
#include "cli/command.h"
#include "cli/devices/connect.h"
#include "cli/terminal/console.h"
#include "cli/terminal/signals.h"
#include "record/java/hprof_dump.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT (5 * MINUTE)

struct dump_settings {
    struct connect_settings connect;
    const char *output;
    struct amount pid, timeout;
    bool has_bitmaps;
};

static bool check_usage(const struct dump_settings *settings, const char *app, struct error *err)
{
    struct route route;
    if (!app == !settings->pid.given) {
        error_set(err, ERROR_USAGE, "give either an app or --pid");
        return error_advise(err, "'heaplapse ps' lists what runs.");
    }
    if (settings->timeout.given && !settings->timeout.value) {
        error_set(err, ERROR_USAGE, "--timeout must be more than 0");
        return error_advise(err, "Leave it out for 5m.");
    }
    if (settings->output && strcmp(settings->output, "-") == 0 && isatty(STDOUT_FILENO)) {
        error_set(err, ERROR_USAGE, "a heap dump is no text for a terminal");
        return error_advise(err, "Name a file with -o, or pipe it to a program.");
    }
    if (!connect_route(&settings->connect, &route, err) || route_has_shell(&route))
        return !error_is_set(err);
    error_set(err, ERROR_USAGE, "an HPROF dump needs a shell, which this route lacks");
    return error_advise(err, "Use a route to an Android device, such as --via adb.");
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct dump_settings *settings = context;
    const char *app = arguments->operands.count ? arguments->operands.at[0] : NULL;
    struct recording_control control;
    if (!check_usage(settings, app, err) || !recording_signals_install(&control, err))
        return EXIT_DONE;

    char date[32] = "", name[80];
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof date, "%Y%m%d-%H%M%S", &now);
    snprintf(name, sizeof name, "heap-%s-%ld.hprof", date, (long)getpid());
    struct hprof_request request = {app, settings->pid.value, settings->has_bitmaps,
                                    amount_or(settings->timeout, DEFAULT_TIMEOUT), control.stop};
    struct hprof_result result = {0};
    struct out_file file;
    mode_t mask = umask(077); /* a heap holds passwords and tokens */
    bool is_open = out_file_open(&file, settings->output ? settings->output : name, err);
    umask(mask);
    struct device *device = is_open ? connect_device(&settings->connect, control.stop, err) : NULL;
    if (device && hprof_dump_take(device, &request, &file.buf, &result, err) &&
        out_file_commit(&file, err))
        console_note("Wrote the heap of %s (pid %d), %s, to %s.", result.name, result.pid,
                     size_label(result.size).text, file.path);
    if (error_is_set(&result.leftover))
        console_warn("%s. %s", result.leftover.cause, result.leftover.remedy);
    device_close(device);
    out_file_destroy(&file);
    return EXIT_DONE;
}

static const struct option options[] = {
    {OPTION("output", TEXT, struct dump_settings, output), "FILE",
     "where to write it (heap-DATE-TIME-N.hprof)", .letter = 'o', .writes = true},
    {OPTION("pid", NUMBER, struct dump_settings, pid), "PID", "the process, in place of APP"},
    {OPTION("bitmaps", FLAG, struct dump_settings, has_bitmaps), NULL,
     "include the pixels of bitmaps, from Android 15"},
    {OPTION("timeout", DURATION, struct dump_settings, timeout), "TIME",
     "how long the app may take to write it (5m)"},
    {0},
};

const struct command dump_command = {
    .name = "dump",
    .operands = "[APP]",
    .summary = "Take one HPROF heap dump of a debuggable app",
    .details = "Unlike the Java dumps of 'record', it holds the values of fields and the contents "
               "of strings and arrays, so it may hold passwords. Only you can read a new file, and "
               "nothing is left on the device.\n"
               "Android collects garbage first, and pauses the app while it writes the dump. For "
               "an app that is only profileable, use 'record'.",
    .examples = "heaplapse dump com.example.app -o app.hprof\n"
                "heaplapse dump com.example.app:sync --bitmaps",
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Device", connect_options, offsetof(struct dump_settings, connect)},
            {0},
        },
    .settings_size = sizeof(struct dump_settings),
    .run = run,
};
