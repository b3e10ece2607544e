#include "base/json.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/workflow/connect.h"
#include "cli/workflow/console.h"
#include "record/preflight.h"

enum format { FORMAT_TABLE, FORMAT_JSON };
enum order { ORDER_RSS, ORDER_NAME, ORDER_PID };

struct settings {
    struct connect_settings connect;
    enum format format;
    enum order order;
    bool only_profileable;
};

struct row {
    const struct process *process;
    enum eligibility eligibility;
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

static bool choose_rows(row_vec *rows, const struct preflight *preflight,
                        const struct settings *settings, const char *text, struct error *err)
{
    static int (*const orders[])(const void *, const void *) = {
        [ORDER_RSS] = compare_sizes, [ORDER_NAME] = compare_names, [ORDER_PID] = compare_pids};
    const struct process_list *list = &preflight->processes;
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        struct row row = {process,
                          process_eligibility(list, process->uid, preflight->android.build_type)};
        if (strstr(process->name, text) && process_is_listed(list, process) &&
            !(settings->only_profileable && eligibility_forbids(row.eligibility)) &&
            !vec_push(rows, row, err))
            return false;
    }
    vec_sort(rows, orders[settings->order]);
    return true;
}

static void add_json(struct buf *out, const row_vec *rows)
{
    json_t *list = json_array();
    for (size_t i = 0; i < rows->count; i++) {
        const struct process *process = rows->at[i].process;
        enum eligibility eligibility = rows->at[i].eligibility;
        // clang-format off
        list = json_push(list, json_pack("{si so si so so so so ss}",
            "pid", process->pid,
            "name", json_of_text(process->name),
            "uid", process->uid,
            "rss_bytes", json_of_amount(process->rss),
            "swap_bytes", json_of_amount(process->swap),
            "oom_score_adj", json_of_amount(process->oom_score),
            "profileable", eligibility ? json_boolean(!eligibility_forbids(eligibility)) : json_null(),
            "reason", eligibility_name(eligibility)));
        // clang-format on
    }
    json_add_document(out, json_pack("{so}", "processes", list));
}

static void add_size_cell(struct table *table, struct amount size)
{
    table_add_cell(table, size.given ? size_label(size.value).text : "-");
}

static void add_table(struct buf *out, const row_vec *rows)
{
    static const char *const answers[] = {
        [ELIGIBILITY_UNKNOWN] = "?",    [ELIGIBLE_DEBUGGABLE] = "yes (debuggable)",
        [ELIGIBLE_PROFILEABLE] = "yes", [ELIGIBLE_BUILD] = "yes (debug build)",
        [INELIGIBLE_APP] = "no",        [INELIGIBLE_SYSTEM] = "no (system)",
    };
    struct table table = {0};
    table_add_column(&table, "PID", ALIGN_RIGHT);
    table_add_column(&table, "RSS", ALIGN_RIGHT);
    table_add_column(&table, "SWAP", ALIGN_RIGHT);
    table_add_column(&table, "PROFILEABLE", ALIGN_LEFT);
    table_add_column(&table, "NAME", ALIGN_LEFT);
    for (size_t i = 0; i < rows->count; i++) {
        const struct process *process = rows->at[i].process;
        table_printf(&table, "%d", process->pid);
        add_size_cell(&table, process->rss);
        add_size_cell(&table, process->swap);
        table_add_cell(&table, answers[rows->at[i].eligibility]);
        table_add_cell(&table, process->name);
    }
    table_write(&table, "", out);
    table_destroy(&table);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct settings *settings = context;
    const char *text = arguments->operands.count ? arguments->operands.at[0] : "";
    struct preflight preflight = {0};
    row_vec rows = {0};
    struct device *device = connect_device(&settings->connect, NULL, err);
    /* What would stop a recording matters here only if it left the list empty. */
    if (device && preflight_run(&preflight, device, &(struct preflight_request){0}, err) &&
        (preflight.processes.processes.count || preflight_require(&preflight, err)) &&
        choose_rows(&rows, &preflight, settings, text, err)) {
        struct buf out = {0};
        if (settings->format == FORMAT_JSON)
            add_json(&out, &rows);
        else if (rows.count)
            add_table(&out, &rows);
        else
            console_note("No process matches.");
        console_print(&out, err);
    }
    vec_free(&rows);
    preflight_destroy(&preflight);
    device_close(device);
    return EXIT_DONE;
}

static const struct option options[] = {
    {OPTION("profileable", FLAG, struct settings, only_profileable), NULL,
     "leave out those that cannot be profiled"},
    {OPTION("sort", CHOICE, struct settings, order), NULL, "the order (rss)",
     .choices = (const char *const[]){"rss", "name", "pid", NULL}},
    {OPTION("format", CHOICE, struct settings, format), NULL, "how to print the list (table)",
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
                "heaplapse ps example --format json",
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Device", connect_options, offsetof(struct settings, connect)},
            {0},
        },
    .settings_size = sizeof(struct settings),
    .run = run,
};
