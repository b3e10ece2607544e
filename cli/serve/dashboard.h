/* What `serve` serves. routes.c has the table of routes, and docs/dashboard.md describes them. */
#pragma once

#include "analysis/objects/browser.h"
#include "cli/serve/bounded_process.h"
#include "cli/serve/folder.h"
#include "cli/serve/http.h"
#include "cli/serve/job.h"

/* The Java dump that the object browser is in. */
struct open_dump {
    pthread_mutex_t lock;
    char *key; /* of the file and the choice of a dump; NULL if none is open */
    json_t *about;
    struct object_browser browser;
};

struct dashboard {
    struct http_server server;
    const char *folder;
    const char *only_file;      /* if set, it serves this file of the folder, and no device */
    struct input_options input; /* its `cancel` is requested when the program is to end */
    struct bounded_process sql_box;
    int64_t query_row_limit;
    struct monitor monitor;
    struct job job;
    struct open_dump open_dump;
    char nonce[SECRET_SIZE]; /* lets the page's own inline script run, and no other */
    char page_policy[256];
};

/* One request, on its way through a route. */
struct call {
    struct dashboard *dashboard;
    struct http_request *request;
    struct http_reply *reply;
    const char *name;        /* what follows the route's prefix */
    struct folder_file file; /* of that name, for a route about a recording */
};

/* Readies the server's handler and the page. */
bool routes_install(struct dashboard *dashboard, struct error *err);

/* Each fills the reply, or sets `err`. */

/* page.c */
void route_page(struct call *call, struct error *err);
void route_asset(struct call *call, struct error *err);

/* live.c */
void route_monitor(struct call *call, struct error *err);
void route_breakdown(struct call *call, struct error *err);
void route_devices(struct call *call, struct error *err);
void route_choose_device(struct call *call, struct error *err);
void route_settings(struct call *call, struct error *err);
void route_job(struct call *call, struct error *err);
void route_job_start(struct call *call, struct error *err);
void route_job_end(struct call *call, struct error *err);

/* objects.c */
void route_objects(struct call *call, struct error *err);
void open_dump_destroy(struct open_dump *open);
/* saved.c and sql_box.c */
void route_files(struct call *call, struct error *err);
void route_info(struct call *call, struct error *err);
void route_download(struct call *call, struct error *err);
void route_report(struct call *call, struct error *err);
void route_flame(struct call *call, struct error *err);
void route_diff(struct call *call, struct error *err);
void route_query(struct call *call, struct error *err);

/* Call it while the program has one thread, and bounded_process_stop() at the end whatever the
 * result. */
bool sql_box_start(struct dashboard *dashboard, int64_t time_limit, struct error *err);

/* How a file of the folder is opened. */
struct input_options dashboard_input_options(const struct dashboard *dashboard, const char *path);
/* Close the input after a failure too. */
bool call_open_input(const struct call *call, const struct folder_file *file, struct input *input,
                     struct error *err);
