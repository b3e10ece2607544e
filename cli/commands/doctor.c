#include "base/json.h"
#include "base/out_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/devices/connect.h"
#include "cli/doctor/self_test.h"
#include "cli/options/config_options.h"
#include "cli/terminal/console.h"
#include "cli/terminal/signals.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SELF_TEST_DURATION (10 * SECOND)

enum doctor_format { FORMAT_TEXT, FORMAT_JSON };

struct doctor_settings {
    struct connect_settings connect;
    struct tracecfg_options config;
    bool waits, self_test;
    const char *output;
    enum doctor_format format;
};

static const struct {
    const char *word, *label, *colour;
} statuses[] = {
    [CHECK_PASSED] = {"passed", "ok", "32"},
    [CHECK_SKIPPED] = {"skipped", "note", "2"},
    [CHECK_WARNING] = {"warning", "warn", "33"},
    [CHECK_FAILED] = {"failed", "FAIL", "31"},
};

static void add_checks(struct buf *out, const struct preflight *preflight, bool in_colour)
{
    for (size_t i = 0; i < preflight->checks.count; i++) {
        const struct check *check = &preflight->checks.at[i];
        const char *label = statuses[check->status].label;
        if (in_colour)
            buf_printf(out, "\033[%sm%-4s\033[0m", statuses[check->status].colour, label);
        else
            buf_printf(out, "%-4s", label);
        buf_printf(out, "  %-12s  ", check->name);
        text_add_printable(out, bytes_of_text(check->finding.cause));
        for (struct bytes rest = bytes_of_text(check->finding.remedy); rest.size;) {
            buf_printf(out, "\n%20s", "");
            text_add_printable(out, bytes_cut(&rest, '\n'));
        }
        buf_add_char(out, '\n');
    }
}

/* `file` is the self-test's, or NULL. */
static void add_text(struct buf *out, const struct preflight *preflight, bool passed,
                     const char *file)
{
    add_checks(out, preflight, console_is_live(STDOUT_FILENO));
    if (file) {
        buf_printf(out, "\nThe self-test %s. Each command and its reply is in ",
                   passed ? "passed" : "failed");
        text_add_printable(out, bytes_of_text(file));
        buf_add_text(out,
                     ",\nless serials and other apps' names. Look it over before you share it.\n");
    } else if (!passed) {
        buf_add_text(out, "\nA recording would not work.\n");
    } else if (preflight->config.message) {
        buf_add_text(out, "\nReady to record.\n");
    } else {
        buf_add_text(out, "\nThe device is ready. 'heaplapse doctor APP' checks an app too.\n");
    }
}

static void add_json(struct buf *out, const struct preflight *preflight, bool passed,
                     const char *file)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < preflight->checks.count; i++) {
        const struct check *check = &preflight->checks.at[i];
        checks = json_push(checks, json_pack("{ss ss so so}", "name", check->name, "status",
                                             statuses[check->status].word, "message",
                                             json_of_text(check->finding.cause), "remedy",
                                             json_of_optional_text(check->finding.remedy)));
    }
    json_add_document(out, json_pack("{sb so so}", "ready", passed, "checks", checks, "file",
                                     json_of_optional_text(file ? file : "")));
}

static bool names_something(const struct tracecfg_options *config)
{
    return config->names.count || config->packages.count || config->pids.count ||
           config->all_processes || config->config_path;
}

/* A device that cannot be opened is the first finding, and the only one. */
static struct device *open_device(struct preflight *preflight, const struct route *route,
                                  const struct cancel *cancel)
{
    struct error failure = {0};
    struct device *device = device_open(route, wait_for(DEVICE_PATIENCE, cancel), &failure);
    if (!device) {
        preflight_add_failure(preflight, "device", &failure);
        return NULL;
    }
    const struct device_info *info = device_info(device);
    preflight_add(preflight, "device", CHECK_PASSED, "%s%s%s, via %s", info->model,
                  *info->model ? ", " : "", info->serial, route_label(device_route(device)).text);
    return device;
}

static bool examine(struct preflight *preflight, struct device *device,
                    const struct doctor_settings *settings, const struct cancel *cancel,
                    struct error *err)
{
    struct preflight_request request = {names_something(&settings->config) ? &settings->config
                                                                           : NULL,
                                        settings->waits, .cancel = cancel};
    bool ok = preflight_run(preflight, device, &request, err);
    for (struct bytes rest = buf_bytes(&preflight->config.notes); rest.size;) {
        struct bytes note = bytes_cut(&rest, '\n');
        preflight_add(preflight, "config", CHECK_SKIPPED, "%.*s", (int)note.size,
                      (const char *)note.data);
    }
    return ok;
}

static bool run_checks(struct preflight *preflight, const struct route *route,
                       const struct doctor_settings *settings, struct error *err)
{
    struct device *device = open_device(preflight, route, NULL);
    bool ok = !device || examine(preflight, device, settings, NULL, err);
    device_close(device);
    return ok;
}

/* Whatever goes wrong with the device is a finding, so that the file tells of it. */
static bool run_self_test(struct preflight *preflight, struct route *route,
                          const struct doctor_settings *settings, struct buf *out,
                          struct error *err)
{
    struct recording_options options = {settings->config, .waits = settings->waits};
    struct recording_control control;
    if (!recording_options_check(&options, route, err) || !recording_signals_install(&control, err))
        return false;

    struct self_test test;
    struct error failure = {0};
    self_test_init(&test, route);
    struct device *device = open_device(preflight, route, control.stop);
    self_test_note_device(&test, device);
    if (device && !examine(preflight, device, settings, control.stop, &failure))
        preflight_add_failure(preflight, "checks", &failure);
    if (preflight_require(preflight, &failure))
        self_test_record(&test, device, &options, &control, preflight);
    device_close(device);

    struct buf steps = {0};
    add_checks(&steps, preflight, false);
    bool ok = buf_check(&steps, err) &&
              self_test_write(&test, &settings->config, preflight, buf_bytes(&steps), out, err);
    buf_destroy(&steps);
    self_test_destroy(&test);
    return ok;
}

static bool write_self_test(const char *path, struct preflight *preflight, struct route *route,
                            const struct doctor_settings *settings, struct error *err)
{
    struct out_file file;
    bool ok = out_file_open(&file, path, err) &&
              run_self_test(preflight, route, settings, &file.buf, err) &&
              out_file_commit(&file, err);
    out_file_destroy(&file);
    return ok;
}

static bool check_usage(const struct doctor_settings *settings, struct error *err)
{
    if (settings->output && !settings->self_test) {
        error_set(err, ERROR_USAGE, "-o names the file of --self-test");
        return error_advise(err, "Add --self-test, or leave -o out.");
    }
    if (settings->self_test && !settings->config.names.count && !settings->config.packages.count) {
        error_set(err, ERROR_USAGE, "--self-test needs an app to record");
        return error_advise(err, "Name one; 'heaplapse ps --profileable' lists them.");
    }
    return config_options_check(&settings->config, err);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    struct doctor_settings *settings = context;
    settings->config.names = arguments->operands;
    struct route route;
    if (!check_usage(settings, err) || !connect_route(&settings->connect, &route, err))
        return EXIT_DONE;

    char date[32] = "", name[80];
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof date, "%Y%m%d-%H%M%S", &now);
    snprintf(name, sizeof name, "heaplapse-self-test-%s-%ld.txt", date, (long)getpid());
    const char *file = settings->self_test && !settings->output ? name : settings->output;
    if (settings->self_test && !settings->config.duration.given)
        settings->config.duration = (struct amount){true, SELF_TEST_DURATION};

    struct preflight preflight = {0};
    struct error finding = {0};
    if (file ? write_self_test(file, &preflight, &route, settings, err)
             : run_checks(&preflight, &route, settings, err)) {
        struct buf out = {0};
        bool passed = preflight_require(&preflight, &finding);
        (settings->format == FORMAT_JSON ? add_json : add_text)(&out, &preflight, passed, file);
        console_print(&out, err);
    }
    if (error_is_set(&preflight.failure))
        error_copy(err, &preflight.failure);
    preflight_destroy(&preflight);
    return exit_code_of(&finding);
}

static const struct option options[] = {
    {OPTION("format", CHOICE, struct doctor_settings, format), NULL,
     "how to print the findings (text)", .choices = (const char *const[]){"text", "json", NULL}},
    {OPTION("wait", FLAG, struct doctor_settings, waits), NULL, "the app need not run yet"},
    {OPTION("self-test", FLAG, struct doctor_settings, self_test), NULL,
     "also record APP briefly, and write a file to send with a bug report"},
    {OPTION("output", TEXT, struct doctor_settings, output), "FILE",
     "that file (heaplapse-self-test-DATE-TIME-PID.txt)", .letter = 'o', .writes = true},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .operands = "[APP...]",
    .summary = "Check whether a recording would work, and say what to do if not",
    .details =
        "It runs the checks that 'record' starts with, and changes nothing on the device: "
        "Android's version, traced, other recordings, and with APP whether that runs and "
        "may be profiled. It takes the options of 'record' that say what to record.\n"
        "With --self-test it then records for 10s, or --duration, and checks each step up to "
        "the report. It keeps only a text file with the versions, each command and its reply, "
        "less serials and other apps' names.\n"
        "It exits with 4 if a recording would not work.",
    .examples = "heaplapse doctor\n"
                "heaplapse doctor com.example.app --java-allocations\n"
                "heaplapse doctor com.example.app --self-test",
    .max_operands = SIZE_MAX,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Device", connect_options, offsetof(struct doctor_settings, connect)},
            CONFIG_OPTION_GROUPS(offsetof(struct doctor_settings, config)),
            {0},
        },
    .settings_size = sizeof(struct doctor_settings),
    .run = run,
};
