#include "base/table.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/recording/recording_console.h"
#include "cli/terminal/console.h"
#include "record/android/remote.h"

struct collect_settings {
    struct connect_settings connect;
    struct recording_job job;
    enum recording_format format;
    bool lists, discards;
};

static const char *state_of(const struct remote *remote)
{
    return remote->is_recording ? "recording" : "finished";
}

static int64_t size_of(const struct remote *remote)
{
    return remote->size + remote->java_size;
}

static void add_table(struct buf *out, const remote_vec *remotes, const char *indent)
{
    struct table table = {0};
    table_add_column(&table, "NAME", ALIGN_LEFT);
    table_add_column(&table, "STATE", ALIGN_LEFT);
    table_add_column(&table, "SIZE", ALIGN_RIGHT);
    for (size_t i = 0; i < remotes->count; i++) {
        table_add_cell(&table, remotes->at[i].name);
        table_add_cell(&table, state_of(&remotes->at[i]));
        table_add_cell(&table, size_label(size_of(&remotes->at[i])).text);
    }
    table_write(&table, indent, out);
    table_destroy(&table);
}

static void print_list(const remote_vec *remotes, enum recording_format format, struct error *err)
{
    struct buf out = {0};
    if (format == RECORDING_FORMAT_JSON) {
        json_t *list = json_array();
        for (size_t i = 0; i < remotes->count; i++)
            list = json_push(list, json_pack("{ss ss sI}", "name", remotes->at[i].name, "state",
                                             state_of(&remotes->at[i]), "size_bytes",
                                             (json_int_t)size_of(&remotes->at[i])));
        json_add_document(&out, json_pack("{so}", "recordings", list));
    } else if (remotes->count) {
        add_table(&out, remotes, "");
    } else {
        console_note("The device has no recording of ours.");
    }
    console_print(&out, err);
}

static struct remote *choose(const remote_vec *remotes, const char *name, struct error *err)
{
    for (size_t i = 0; i < remotes->count; i++)
        if (name ? strcmp(remotes->at[i].name, name) == 0 : remotes->count == 1)
            return &remotes->at[i];
    if (!remotes->count) {
        error_set(err, ERROR_DEVICE, "the device has no recording to collect");
        error_advise(err, "'heaplapse record APP --detach' starts one.");
        return NULL;
    }
    struct buf table = {0};
    add_table(&table, remotes, "  ");
    if (name)
        error_set(err, ERROR_DEVICE, "the device has no recording named %s", name);
    else
        error_set(err, ERROR_USAGE, "the device has %zu recordings", remotes->count);
    error_advise(err, "Name one of these:\n%s", buf_text(&table));
    buf_destroy(&table);
    return NULL;
}

static void discard(struct remote *remote, struct device *device, struct error *err)
{
    if (remote_stop(remote, REMOTE_ALL, device, 3 * MINUTE, NULL, err) &&
        remote_delete(remote, device, NULL, err))
        console_note("Removed %s from the device.", remote->name);
}

static bool check_usage(const struct collect_settings *settings, const char *name,
                        struct error *err)
{
    struct route route;
    if (settings->discards && (!name || settings->lists)) {
        error_set(err, ERROR_USAGE, "--discard needs the recording's name, and no --list");
        return error_advise(err, "'heaplapse collect --list' shows the names.");
    }
    return connect_route(&settings->connect, &route, err) &&
           recording_options_check(&(struct recording_options){.collects = ""}, &route, err);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    struct collect_settings *settings = context;
    const char *name = arguments->operands.count ? arguments->operands.at[0] : NULL;
    struct device *device =
        check_usage(settings, name, err) ? connect_device(&settings->connect, NULL, err) : NULL;
    settings->job.named = arguments->files;
    remote_vec remotes = {0};
    enum exit_code code = EXIT_DONE;
    if (device && remote_list(device, NULL, &remotes, err)) {
        struct remote *remote = settings->lists ? NULL : choose(&remotes, name, err);
        settings->job.recording.collects = remote ? remote->name : NULL;
        if (settings->lists)
            print_list(&remotes, settings->format, err);
        else if (remote && settings->discards)
            discard(remote, device, err);
        else if (remote)
            code = recording_console_run(&settings->connect, device, &settings->job,
                                         settings->format, err);
    }
    vec_free(&remotes);
    device_close(device);
    return code;
}

static const struct option options[] = {
    {OPTION("list", FLAG, struct collect_settings, lists), NULL, "only show what the device has"},
    {OPTION("discard", FLAG, struct collect_settings, discards), NULL,
     "stop the named one and remove it, without fetching it"},
    {OPTION("format", CHOICE, struct collect_settings, format), NULL,
     "json gives progress and the verdict as JSON lines (text)",
     .choices = recording_format_choices},
    {0},
};

const struct command collect_command = {
    .name = "collect",
    .operands = "[NAME]",
    .summary = "Stop and fetch a recording that was left running on the device",
    .details = "It ends a recording from 'record --detach' or 'record --on-device' as 'record' "
               "would have: with the final dumps, a verdict, a database and a report. NAME is "
               "needed only when the device has several.\n"
               "The device's copy is removed only after its checksum has matched what came.",
    .examples = "heaplapse collect --list\n"
                "heaplapse collect -o night.pftrace --no-leaks",
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Output", recording_output_options, offsetof(struct collect_settings, job)},
            {"Device", connect_options, offsetof(struct collect_settings, connect)},
            {"Names", NAMES_OPTION_TABLE, offsetof(struct collect_settings, job.input)},
            {"Budgets", budget_option_table, offsetof(struct collect_settings, job.budgets)},
            {0},
        },
    .settings_size = sizeof(struct collect_settings),
    .run = run,
};
