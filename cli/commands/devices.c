#include "base/table.h"
#include "cli/command.h"
#include "cli/devices/connect.h"
#include "cli/devices/device_json.h"
#include "cli/terminal/console.h"

enum devices_format { FORMAT_TABLE, FORMAT_JSON };

struct devices_settings {
    struct connect_settings connect;
    enum devices_format format;
};

static void add_table(struct buf *out, const device_vec *devices)
{
    static const char *const headings[] = {"SERIAL", "STATE", "MODEL", "PRODUCT", "USB"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], ALIGN_LEFT);
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_info *info = &devices->at[i];
        const char *cells[] = {info->serial, info->state, info->model, info->product, info->usb};
        for (size_t j = 0; j < COUNT_OF(cells); j++)
            table_add_cell(&table, *cells[j] ? cells[j] : "-");
    }
    table_write(&table, "", out);
    table_destroy(&table);
}

static void explain_troubles(const device_vec *devices)
{
    if (!devices->count)
        console_note("No device is attached. " DEVICE_ATTACH_ADVICE);
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_info *info = &devices->at[i];
        struct error trouble = {0};
        if (device_check_ready(info, &trouble))
            continue;
        /* With no adb server on the way, nothing has raised the dialog yet. */
        bool unasked = !info->transport_id && strcmp(info->state, "unauthorized") == 0;
        console_warn("%s. %s", trouble.cause,
                     unasked
                         ? "Run 'heaplapse doctor' on this route, and accept the dialog that it "
                           "raises. For wireless debugging, run 'adb pair' instead."
                         : trouble.remedy);
    }
}

static int compare_serials(const void *a, const void *b)
{
    const struct device_info *left = a, *right = b;
    int order = strcmp(left->serial, right->serial);
    return order ? order : strcmp(left->usb, right->usb);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    (void)arguments;
    const struct devices_settings *settings = context;
    struct route route;
    device_vec devices = {0};
    if (connect_route(&settings->connect, &route, err) &&
        device_list(&route, wait_for(DEVICE_PATIENCE, NULL), &devices, err)) {
        vec_sort(&devices, compare_serials);
        struct buf out = {0};
        if (settings->format == FORMAT_JSON)
            json_add_document(&out, json_of_devices(&devices));
        else if (devices.count)
            add_table(&out, &devices);
        if (console_print(&out, err))
            explain_troubles(&devices);
    }
    vec_free(&devices);
    return EXIT_DONE;
}

static const struct option options[] = {
    {OPTION("format", CHOICE, struct devices_settings, format), NULL,
     "how to print the list (table)", .choices = (const char *const[]){"table", "json", NULL}},
    {0},
};

const struct command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the attached devices",
    .details = "Lists every device on the route, whatever -s says, as 'adb devices' does. Only one "
               "in the state 'device' can be recorded; for any other, this says what to do.",
    .examples = "heaplapse devices\n"
                "heaplapse devices --via usb --format json",
    .groups =
        (const struct option_group[]){
            {"Output", options, 0},
            {"Device", connect_options, offsetof(struct devices_settings, connect)},
            {0},
        },
    .settings_size = sizeof(struct devices_settings),
    .run = run,
};
