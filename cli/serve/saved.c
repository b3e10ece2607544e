/* The routes about the recordings in DIR. What they show is always made afresh from a database: an
 * HTML file in DIR could hold any script, so it is only ever a download. */
#include "cli/serve/dashboard.h"

#include "base/text.h"
#include "cli/graphs/comparison.h"
#include "cli/graphs/graph_output.h"
#include "report/overview.h"
#include "report/page/page.h"

void route_files(struct call *call, struct error *err)
{
    json_add_line(&call->reply->body, folder_list(call->dashboard->folder, err));
}

void route_download(struct call *call, struct error *err)
{
    (void)err;
    call->reply->type = "application/octet-stream";
    call->reply->file = folder_file_take(&call->file);
}

/* A database has its names already. The page shows problems itself. */
struct input_options dashboard_input_options(const struct dashboard *dashboard, const char *path)
{
    struct input_options options = dashboard->input;
    options.hide_problems = options.hide_names = true;
    if (text_ends_with(path, ".db"))
        options.symbols.count = options.mappings.count = 0;
    return options;
}

bool call_open_input(const struct call *call, const struct folder_file *file, struct input *input,
                     struct error *err)
{
    struct input_options options = dashboard_input_options(call->dashboard, file->path);
    bool is_open = input_open(input, file->path, &options, err);
    return folder_file_confirm(file, err) && is_open;
}

void route_info(struct call *call, struct error *err)
{
    struct input input;
    struct overview overview = {0};
    if (call_open_input(call, &call->file, &input, err) && overview_load(&overview, input.db, err))
        json_add_line(&call->reply->body, overview_to_json(&overview));
    overview_destroy(&overview);
    input_close(&input);
}

/* The name of a second recording, or NULL. */
static const char *other_file(const struct call *call, const char *parameter)
{
    return call->dashboard->only_file ? NULL : http_parameter(call->request, parameter);
}

void route_report(struct call *call, struct error *err)
{
    const char *base_name = other_file(call, "baseline");
    struct folder_file base_file = {0};
    struct input input, base = {0};
    call->reply->type = "text/html; charset=utf-8";
    call->reply->policy = PAGE_POLICY;
    if (call_open_input(call, &call->file, &input, err) &&
        (!base_name ||
         (folder_find_recording(&base_file, call->dashboard->folder, base_name, err) &&
          call_open_input(call, &base_file, &base, err)))) {
        struct page_options options = {.input = call->name,
                                       .baseline = base.db,
                                       .baseline_input = base_name,
                                       .home = "../#tab=recordings"};
        page_write(&call->reply->body, input.db, &options, &(struct page_outcome){0}, err);
    }
    input_close(&base);
    input_close(&input);
    folder_file_destroy(&base_file);
}

/* The parameters of a graph's URL are the options of `flame`. */
struct drawing {
    struct comparison_options sides;
    struct graph_options graph;
    struct arguments arguments;
};

static const struct option_group groups[] = {
    {"What to draw", view_option_table, offsetof(struct drawing, sides.view)},
    {"Filters", filter_option_table, offsetof(struct drawing, graph.filter)},
    {"Output", graph_option_table, offsetof(struct drawing, graph)},
    {0},
};

static bool drawing_parse(struct drawing *drawing, const struct call *call, struct error *err)
{
    static const char *const types[] = {
        [GRAPH_SVG] = "image/svg+xml",      [GRAPH_FOLDED] = "text/plain; charset=utf-8",
        [GRAPH_PPROF] = "application/gzip", [GRAPH_SPEEDSCOPE] = "application/json",
        [GRAPH_JSON] = "application/json",  [GRAPH_TABLE] = "text/plain; charset=utf-8",
    };
    struct graph_options *graph = &drawing->graph;
    struct buf lines = {0};
    *drawing =
        (struct drawing){.sides.input = dashboard_input_options(call->dashboard, call->file.path),
                         .graph = {.format = GRAPH_SVG, .buffer = &call->reply->body}};
    http_add_options(&lines, call->request, "base");
    bool ok = buf_check(&lines, err) &&
              options_parse_text(groups, buf_bytes(&lines), drawing, &drawing->arguments, err) &&
              (!graph->output || error_set(err, ERROR_USAGE, "a graph goes to no file from here"));
    buf_destroy(&lines);
    graph->filter.inverted &= graph->format != GRAPH_TABLE;
    call->reply->type = types[graph->format];
    call->reply->policy = PAGE_POLICY;
    return ok;
}

void route_flame(struct call *call, struct error *err)
{
    struct drawing drawing;
    const struct view_options *options = &drawing.sides.view;
    struct frame_table frames = {0};
    struct view view = {0};
    struct graph_side side;
    bool ok = drawing_parse(&drawing, call, err) &&
              view_open(&view, call->file.path, &drawing.sides.input, &options->query, NULL, err);
    if (folder_file_confirm(&call->file, err) && ok && view_select(&view, options, &side, err) &&
        view_load(&view, options, &frames, err)) {
        side.input = call->name;
        graph_output(&drawing.graph, &frames, &side, NULL, err);
    }
    view_close(&view);
    frame_table_destroy(&frames);
    options_release(groups, &drawing, &drawing.arguments);
}

void route_diff(struct call *call, struct error *err)
{
    const char *base_name = other_file(call, "base");
    struct drawing drawing;
    struct folder_file base = {0};
    struct comparison comparison = {0};
    bool ok = drawing_parse(&drawing, call, err) &&
              (!base_name || folder_find_recording(&base, call->dashboard->folder, base_name, err));
    bool has_base = ok && base_name;
    if (has_base)
        drawing.sides.base_input = dashboard_input_options(call->dashboard, base.path);
    ok = ok && comparison_open(&comparison, &drawing.sides, base.path, call->file.path, err);
    if (folder_file_confirm(&call->file, err) && (!has_base || folder_file_confirm(&base, err)) &&
        ok) {
        comparison.now.input = call->name;
        comparison.base.input = base_name ? base_name : call->name;
        graph_output(&drawing.graph, &comparison.frames, &comparison.now, &comparison.base, err);
    }
    comparison_close(&comparison);
    folder_file_destroy(&base);
    options_release(groups, &drawing, &drawing.arguments);
}
