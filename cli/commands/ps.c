#include "base/table.h"
#include "cli/command.h"
#include "cli/devices/connect.h"
#include "cli/devices/device_json.h"
#include "cli/devices/watch.h"
#include "cli/terminal/console.h"
#include "record/preflight/preflight.h"

enum ps_format { FORMAT_TABLE, FORMAT_JSON };
enum ps_order { ORDER_RSS, ORDER_NAME, ORDER_PID };

struct ps_settings {
    struct connect_settings connect;
    enum ps_format format;
    enum ps_order order;
    bool only_profileable, watches;
    struct amount interval;
    const char *text;
};

struct row {
    const struct process *process;
    enum eligibility eligibility;
    int64_t change; /* of its RSS, lately */
};

typedef VEC(struct row) row_vec;

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct row *)a)->process->pid, ((const struct row *)b)->process->pid);
}

static int compare_names(const void *a, const void *b)
{
    int order =
        strcmp(((const struct row *)a)->process->name, ((const struct row *)b)->process->name);
    return order ? order : compare_pids(a, b);
}

static int compare_sizes(const void *a, const void *b)
{
    int order = COMPARE(((const struct row *)b)->process->rss.value,
                        ((const struct row *)a)->process->rss.value);
    return order ? order : compare_pids(a, b);
}

static bool offer_row(row_vec *rows, struct row row, const struct ps_settings *settings,
                      struct error *err)
{
    bool is_wanted = strstr(row.process->name, settings->text) &&
                     !(settings->only_profileable && eligibility_forbids(row.eligibility));
    return !is_wanted || vec_push(rows, row, err);
}

static void sort_rows(row_vec *rows, enum ps_order order)
{
    static int (*const orders[])(const void *, const void *) = {
        [ORDER_RSS] = compare_sizes, [ORDER_NAME] = compare_names, [ORDER_PID] = compare_pids};
    vec_sort(rows, orders[order]);
}

static json_t *json_of_rows(const row_vec *rows)
{
    json_t *list = json_array();
    for (size_t i = 0; i < rows->count; i++)
        list = json_push(list, json_of_process(rows->at[i].process, rows->at[i].eligibility));
    return json_pack("{so}", "processes", list);
}

static void add_size_cell(struct table *table, struct amount size)
{
    table_add_cell(table, size.given ? size_label(size.value).text : "-");
}

static void add_table(struct buf *out, const row_vec *rows, bool is_watched)
{
    static const char *const answers[] = {
        [ELIGIBILITY_UNKNOWN] = "?",    [ELIGIBLE_DEBUGGABLE] = "yes (debuggable)",
        [ELIGIBLE_PROFILEABLE] = "yes", [ELIGIBLE_BUILD] = "yes (debug build)",
        [INELIGIBLE_APP] = "no",        [INELIGIBLE_SYSTEM] = "no (system)",
    };
    struct table table = {0};
    table_add_column(&table, "PID", ALIGN_RIGHT);
    table_add_column(&table, "RSS", ALIGN_RIGHT);
    if (is_watched)
        table_add_column(&table, "CHANGE", ALIGN_RIGHT);
    table_add_column(&table, "SWAP", ALIGN_RIGHT);
    if (is_watched)
        table_add_column(&table, "OOM", ALIGN_RIGHT);
    table_add_column(&table, "PROFILEABLE", ALIGN_LEFT);
    table_add_column(&table, "NAME", ALIGN_LEFT);
    for (size_t i = 0; i < rows->count; i++) {
        const struct process *process = rows->at[i].process;
        table_printf(&table, "%d", process->pid);
        add_size_cell(&table, process->rss);
        if (is_watched)
            table_add_cell(&table,
                           rows->at[i].change ? size_change_label(rows->at[i].change).text : "");
        add_size_cell(&table, process->swap);
        if (is_watched && process->oom_score.given)
            table_printf(&table, "%d", (int)process->oom_score.value);
        else if (is_watched)
            table_add_cell(&table, "-");
        table_add_cell(&table, answers[rows->at[i].eligibility]);
        table_add_cell(&table, process->name);
    }
    table_write(&table, "", out);
    table_destroy(&table);
}

static void list_once(const struct ps_settings *settings, struct error *err)
{
    struct preflight preflight = {0};
    const struct process_list *list = &preflight.processes;
    row_vec rows = {0};
    struct device *device = connect_device(&settings->connect, NULL, err);
    /* What would stop a recording matters here only if it left the list empty. */
    bool ok = device && preflight_run(&preflight, device, &(struct preflight_request){0}, err) &&
              (list->processes.count || preflight_require(&preflight, err));
    for (size_t i = 0; ok && i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        struct row row = {process,
                          process_eligibility(list, process->uid, preflight.android.build_type)};
        ok = !process_is_listed(list, process) || offer_row(&rows, row, settings, err);
    }
    if (ok) {
        struct buf out = {0};
        sort_rows(&rows, settings->order);
        if (settings->format == FORMAT_JSON)
            json_add_document(&out, json_of_rows(&rows));
        else if (rows.count)
            add_table(&out, &rows, false);
        else
            console_note("No process matches.");
        console_print(&out, err);
    }
    vec_free(&rows);
    preflight_destroy(&preflight);
    device_close(device);
}

static void add_roster(struct buf *out, const struct roster *roster, const void *context)
{
    const struct ps_settings *settings = context;
    struct error failure = {0};
    row_vec rows = {0};
    for (size_t i = 0; i < roster->members.count; i++) {
        const struct member *member = &roster->members.at[i];
        struct row row = {&member->process, member->eligibility, member_change(member)};
        out->failed |= !offer_row(&rows, row, settings, &failure);
    }
    sort_rows(&rows, settings->order);
    if (settings->format == FORMAT_JSON)
        json_add_line(out, json_of_rows(&rows));
    else
        add_table(out, &rows, true);
    vec_free(&rows);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    struct ps_settings *settings = context;
    settings->text = arguments->operands.count ? arguments->operands.at[0] : "";
    struct watch watch = {add_roster, settings, settings->interval,
                          settings->format == FORMAT_JSON};
    struct route route;
    if (settings->interval.given && !settings->watches)
        error_set(err, ERROR_USAGE, "--interval needs --watch");
    else if (!settings->watches)
        list_once(settings, err);
    else if (connect_route(&settings->connect, &route, err))
        watch_run(&watch, &route, err);
    return EXIT_DONE;
}

static const struct option options[] = {
    {OPTION("profileable", FLAG, struct ps_settings, only_profileable), NULL,
     "leave out those that cannot be profiled"},
    {OPTION("sort", CHOICE, struct ps_settings, order), NULL, "the order (rss)",
     .choices = (const char *const[]){"rss", "name", "pid", NULL}},
    {OPTION("watch", FLAG, struct ps_settings, watches), NULL,
     "keep the list up to date until Ctrl-C; as JSON, a line each time"},
    {OPTION("interval", DURATION, struct ps_settings, interval), "TIME", "between updates (1s)"},
    {OPTION("format", CHOICE, struct ps_settings, format), NULL, "how to print the list (table)",
     .choices = (const char *const[]){"table", "json", NULL}},
    {0},
};

const struct command ps_command = {
    .name = "ps",
    .operands = "[TEXT]",
    .summary = "List the device's processes, and whether each can be profiled",
    .details = "With TEXT, only those whose name holds it. NAME is what 'record' takes as APP.\n"
               "On a user build, only a profileable or debuggable app can be profiled. A '?' means "
               "that the device does not tell.",
    .examples = "heaplapse ps --profileable\n"
                "heaplapse ps --watch\n"
                "heaplapse ps example --format json",
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Device", connect_options, offsetof(struct ps_settings, connect)},
            {0},
        },
    .settings_size = sizeof(struct ps_settings),
    .run = run,
};
