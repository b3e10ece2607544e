#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/devices/connect.h"
#include "cli/options/config_options.h"
#include "cli/terminal/console.h"
#include "record/preflight.h"

#include <unistd.h>

enum format { FORMAT_TEXT, FORMAT_JSON };

struct settings {
    struct connect_settings connect;
    struct tracecfg_options config;
    bool waits;
    enum format format;
};

static const struct {
    const char *word, *label, *colour;
} statuses[] = {
    [CHECK_PASSED] = {"passed", "ok", "32"},
    [CHECK_SKIPPED] = {"skipped", "note", "2"},
    [CHECK_WARNING] = {"warning", "warn", "33"},
    [CHECK_FAILED] = {"failed", "FAIL", "31"},
};

static void add_text(struct buf *out, const struct preflight *preflight, bool passed)
{
    for (size_t i = 0; i < preflight->checks.count; i++) {
        const struct check *check = &preflight->checks.at[i];
        const char *label = statuses[check->status].label;
        if (console_is_live(STDOUT_FILENO))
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
    if (!passed)
        buf_add_text(out, "\nA recording would not work.\n");
    else if (preflight->config.message)
        buf_add_text(out, "\nReady to record.\n");
    else
        buf_add_text(out, "\nThe device is ready. 'heaplapse doctor APP' checks an app too.\n");
}

static void add_json(struct buf *out, const struct preflight *preflight, bool passed)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < preflight->checks.count; i++) {
        const struct check *check = &preflight->checks.at[i];
        checks = json_push(checks, json_pack("{ss ss so so}", "name", check->name, "status",
                                             statuses[check->status].word, "message",
                                             json_of_text(check->finding.cause), "remedy",
                                             json_of_optional_text(check->finding.remedy)));
    }
    json_add_document(out, json_pack("{sb so}", "ready", passed, "checks", checks));
}

static bool names_something(const struct tracecfg_options *config)
{
    return config->names.count || config->packages.count || config->pids.count ||
           config->all_processes || config->config_path;
}

/* A device that cannot be opened is the first finding, and the only one. */
static bool examine(struct preflight *preflight, const struct settings *settings, struct error *err)
{
    struct error failure = {0};
    struct device *device = connect_device(&settings->connect, NULL, &failure);
    if (!device && failure.kind == ERROR_USAGE)
        return error_copy(err, &failure);
    if (!device) {
        *preflight_add(preflight, "device", CHECK_FAILED, "%s", "") = failure;
        return true;
    }
    struct preflight_request request = {
        names_something(&settings->config) ? &settings->config : NULL, settings->waits};
    const struct device_info *info = device_info(device);
    preflight_add(preflight, "device", CHECK_PASSED, "%s%s%s, via %s", info->model,
                  *info->model ? ", " : "", info->serial, route_label(device_route(device)).text);
    bool ok = preflight_run(preflight, device, &request, err);
    device_close(device);
    for (struct bytes rest = buf_bytes(&preflight->config.notes); rest.size;) {
        struct bytes note = bytes_cut(&rest, '\n');
        preflight_add(preflight, "config", CHECK_SKIPPED, "%.*s", (int)note.size,
                      (const char *)note.data);
    }
    return ok;
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    struct settings *settings = context;
    settings->config.names = arguments->operands;
    struct preflight preflight = {0};
    struct error finding = {0};
    if (config_options_check(&settings->config, err) && examine(&preflight, settings, err)) {
        struct buf out = {0};
        bool passed = preflight_require(&preflight, &finding);
        (settings->format == FORMAT_JSON ? add_json : add_text)(&out, &preflight, passed);
        console_print(&out, err);
    }
    preflight_destroy(&preflight);
    return exit_code_of(&finding);
}

static const struct option options[] = {
    {OPTION("format", CHOICE, struct settings, format), NULL, "how to print the findings (text)",
     .choices = (const char *const[]){"text", "json", NULL}},
    {OPTION("wait", FLAG, struct settings, waits), NULL, "the app need not run yet"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .operands = "[APP...]",
    .summary = "Check whether a recording would work, and say what to do if not",
    .details = "It runs the checks that 'record' starts with, and changes nothing on the device: "
               "Android's version, traced, other recordings, and with APP whether that runs and "
               "may be profiled. It takes the options of 'record' that say what to record.\n"
               "It exits with 4 if a recording would not work.",
    .examples = "heaplapse doctor\n"
                "heaplapse doctor com.example.app --java-allocations",
    .max_operands = SIZE_MAX,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Device", connect_options, offsetof(struct settings, connect)},
            CONFIG_OPTION_GROUPS(offsetof(struct settings, config)),
            {0},
        },
    .settings_size = sizeof(struct settings),
    .run = run,
};
