#include "cli/serve/dashboard.h"

#include "base/text.h"

#include <stdio.h>

enum { NOT_FOUND = 404, WRONG_METHOD = 405 };

static const struct route_row {
    const char *method;
    const char *path; /* one that ends in a slash is followed by a name */
    void (*serve)(struct call *call, struct error *err);
    /* For a name that is a file's. */
    bool (*find)(struct folder_file *file, const char *folder, const char *name, struct error *err);
} routes[] = {
    {"GET", "", route_page},
    {"GET", "assets/", route_asset},

    {"GET", "api/monitor", route_monitor},
    {"GET", "api/breakdown", route_breakdown},
    {"GET", "api/devices", route_devices},
    {"POST", "api/device", route_choose_device},
    {"POST", "api/settings", route_settings},
    {"GET", "api/job", route_job},
    {"POST", "api/job", route_job_start},
    {"POST", "api/job/", route_job_end},

    {"GET", "api/files", route_files},
    {"GET", "files/", route_download, folder_find},
    {"GET", "api/info/", route_info, folder_find_recording},
    {"GET", "report/", route_report, folder_find_recording},
    {"GET", "flame/", route_flame, folder_find_recording},
    {"GET", "diff/", route_diff, folder_find_recording},
    {"GET", "api/objects/", route_objects, folder_find_recording},
    {"POST", "api/query/", route_query, folder_find_recording},
};

static bool row_matches(const struct route_row *row, const char *path)
{
    return text_ends_with(row->path, "/") ? text_starts_with(path, row->path)
                                          : strcmp(path, row->path) == 0;
}

static void follow(const struct route_row *row, struct call *call, struct error *err)
{
    call->name = call->request->path + strlen(row->path);
    const char *only = call->dashboard->only_file;
    if (only && (row->find ? strcmp(call->name, only) != 0 : text_starts_with(row->path, "api/")))
        error_set(err, ERROR_USAGE, "only %s is served", only);
    if (!error_is_set(err) &&
        (!row->find || row->find(&call->file, call->dashboard->folder, call->name, err)))
        row->serve(call, err);
    else if (err->kind != ERROR_BUSY)
        call->reply->status = NOT_FOUND;
    folder_file_destroy(&call->file);
}

static void handle(struct http_server *server, struct http_request *request,
                   struct http_reply *reply, struct error *err)
{
    struct call call = {CONTAINER_OF(server, struct dashboard, server), request, reply};
    bool path_exists = false;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (!row_matches(&routes[i], request->path))
            continue;
        path_exists = true;
        if (strcmp(routes[i].method, request->method) == 0) {
            follow(&routes[i], &call, err);
            return;
        }
    }
    reply->status = path_exists ? WRONG_METHOD : NOT_FOUND;
    error_set(err, ERROR_USAGE, "there is no route %s %s", request->method, request->path);
}

bool routes_install(struct dashboard *dashboard, struct error *err)
{
    dashboard->server.handle = handle;
    if (!secret_make(dashboard->nonce, err))
        return false;
    snprintf(dashboard->page_policy, sizeof dashboard->page_policy,
             "default-src 'self'; script-src 'self' 'nonce-%s'; style-src 'self' 'unsafe-inline'; "
             "img-src data:; base-uri 'none'; form-action 'none'",
             dashboard->nonce);
    return true;
}
