#include "base/child.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/devices/connect.h"
#include "cli/serve/dashboard.h"
#include "cli/terminal/console.h"
#include "cli/terminal/signals.h"

#include <stdio.h>
#include <unistd.h>

#ifdef __APPLE__
#define OPENER "open"
#else
#define OPENER "xdg-open"
#endif

enum serve_format { FORMAT_TEXT, FORMAT_JSON };

struct serve_settings {
    struct connect_settings connect;
    struct input_options input;
    struct amount port, interval, query_timeout, query_rows;
    bool opens, never_opens;
    enum serve_format format;
};

static bool check_settings(const struct serve_settings *settings, struct error *err)
{
    if (settings->port.value > UINT16_MAX)
        return error_set(err, ERROR_USAGE, "--port must be at most %d", UINT16_MAX);
    if (!amount_or(settings->query_timeout, 1) || !amount_or(settings->query_rows, 1))
        return error_set(err, ERROR_USAGE, "--query-timeout and --query-rows must be more than 0");
    return input_check_options(&settings->input, err);
}

struct url {
    char text[80];
};

static struct url url_of(const struct http_server *server, const char *secret)
{
    struct url url;
    snprintf(url.text, sizeof url.text, "http://127.0.0.1:%d/%s/", server->port, secret);
    return url;
}

static bool announce(const struct dashboard *dashboard, enum serve_format format, struct error *err)
{
    const struct http_server *server = &dashboard->server;
    struct url url = url_of(server, server->token);
    struct buf out = {0};
    if (format == FORMAT_JSON)
        json_add_line(&out, json_pack("{ss si so}", "url", url.text, "port", server->port, "folder",
                                      json_of_text(dashboard->folder)));
    else
        buf_printf(&out, "%s\n", url.text);
    if (dashboard->only_file)
        console_note("Ctrl-C ends the view of %s, which is at:", dashboard->only_file);
    else
        console_note("Recordings go to %s. Ctrl-C ends the dashboard, which is at:",
                     strcmp(dashboard->folder, ".") == 0 ? "this folder" : dashboard->folder);
    return console_print(&out, err);
}

/* With no desktop, the opener would start a text browser in this terminal. */
static bool wants_browser(const struct serve_settings *settings)
{
    bool has_desktop =
        strcmp(OPENER, "open") == 0 || getenv("DISPLAY") || getenv("WAYLAND_DISPLAY");
    return !settings->never_opens && (settings->opens || (isatty(STDOUT_FILENO) && has_desktop));
}

/* The opener may turn into the browser, so it is left to run. */
static void open_browser(struct http_server *server)
{
    struct url url = url_of(server, server->ticket);
    struct child_options options = {(const char *const[]){OPENER, url.text, NULL}, NULL, CHILD_NULL,
                                    CHILD_NULL, CHILD_NULL};
    struct child opener;
    struct error failure = {0};
    server->has_ticket = true;
    if (!child_start(&opener, &options, &failure))
        console_note("Open that address in a browser: %s.", failure.cause);
}

static enum exit_code serve(struct dashboard *dashboard, const struct serve_settings *settings,
                            struct error *err)
{
    struct recording_control control;
    struct route route;
    bool has_device = !dashboard->only_file;
    if ((has_device && !connect_route(&settings->connect, &route, err)) ||
        !directory_create(dashboard->folder, err) || !routes_install(dashboard, err))
        return EXIT_DONE;
    int64_t time_limit = MIN_OF(amount_or(settings->query_timeout, 10 * SECOND), 24 * HOUR);
    if (!sql_box_start(dashboard, time_limit, err) || !recording_signals_install(&control, err) ||
        (has_device && !monitor_start(&dashboard->monitor, &route, settings->interval, err))) {
        bounded_process_stop(&dashboard->sql_box);
        return EXIT_DONE;
    }
    dashboard->input.cancel = control.stop;
    job_init(&dashboard->job, &dashboard->monitor);

    if (http_start(&dashboard->server, err) && announce(dashboard, settings->format, err)) {
        if (wants_browser(settings))
            open_browser(&dashboard->server);
        while (nap(HOUR, control.stop))
            continue;
    }
    http_stop(&dashboard->server);
    bounded_process_stop(&dashboard->sql_box);
    job_finish(&dashboard->job, control.cancel);
    if (has_device)
        monitor_stop(&dashboard->monitor);
    open_dump_destroy(&dashboard->open_dump);
    return cancel_is_requested(control.cancel) ? EXIT_CANCELLED : EXIT_DONE;
}

/* Splits `path`, which the dashboard then borrows. What is wrong with the file is told here. */
static bool choose_file(struct dashboard *dashboard, char *path, struct error *err)
{
    struct input input;
    struct folder_file file = {0};
    input_open(&input, path, &dashboard->input, err);
    input_close(&input);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    dashboard->folder = slash == path ? "/" : path;
    dashboard->only_file = slash + 1;
    if (!error_is_set(err) &&
        !folder_find(&file, dashboard->folder, dashboard->only_file, &(struct error){0})) {
        error_set(err, ERROR_USAGE, "%s does not have the name of a recording",
                  dashboard->only_file);
        error_advise(err, "End it in .pftrace, .hprof or .db, as suits it.");
    }
    folder_file_destroy(&file);
    return !error_is_set(err);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct serve_settings *settings = context;
    struct dashboard dashboard = {
        .server.port = (int)MIN_OF(settings->port.value, UINT16_MAX),
        .folder = arguments->operands.count ? arguments->operands.at[0] : ".",
        .input = settings->input,
        .query_row_limit = amount_or(settings->query_rows, 1000),
        .open_dump.lock = PTHREAD_MUTEX_INITIALIZER,
    };
    struct stat status;
    bool is_file = stat(dashboard.folder, &status) == 0 && S_ISREG(status.st_mode);
    char *path = is_file ? realpath(dashboard.folder, NULL) : NULL;
    enum exit_code code = EXIT_DONE;
    if (check_settings(settings, err) && (!path || choose_file(&dashboard, path, err)))
        code = serve(&dashboard, settings, err);
    free(path);
    return code;
}

#define ROW(name, type, field) OPTION(name, type, struct serve_settings, field)

static const struct option options[] = {
    {ROW("port", NUMBER, port), "N", "where to listen on 127.0.0.1 (any free port)"},
    {ROW("open", FLAG, opens), NULL, "open the page in a browser (at a desktop's terminal)"},
    {ROW("no-open", FLAG, never_opens), NULL, "only print its address"},
    {ROW("interval", DURATION, interval), "TIME", "between updates of the process list (1s)"},
    {ROW("query-timeout", DURATION, query_timeout), "TIME", "the SQL box's time limit (10s)"},
    {ROW("query-rows", NUMBER, query_rows), "N", "the SQL box's row limit (1000)"},
    {ROW("format", CHOICE, format), NULL, "how to print the address (text)",
     .choices = (const char *const[]){"text", "json", NULL}},
    {0},
};

const struct command serve_command = {
    .name = "serve",
    .operands = "[DIR | FILE]",
    .summary = "Watch the device's memory in a browser, and profile a process with a click",
    .details = "The page lists every process live, records the one that you pick, and opens, "
               "compares and queries the recordings in DIR (the current folder). Given a FILE, it "
               "opens that recording alone, with no device.\n"
               "It listens on loopback only, and answers only at the address that it prints, which "
               "holds a random token. Ctrl-C first stops a recording in order.",
    .examples = "heaplapse serve\n"
                "heaplapse serve app.hprof\n"
                "heaplapse serve recordings --port 8040 --symbols build/intermediates",
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Device", connect_options, offsetof(struct serve_settings, connect)},
            {"Names", NAMES_OPTION_TABLE, offsetof(struct serve_settings, input)},
            {0},
        },
    .settings_size = sizeof(struct serve_settings),
    .run = run,
};
