/* The object browser's route. It keeps the dump that was asked for last, so only the first step in
 * a dump takes time. */
#include "cli/serve/dashboard.h"

#include "analysis/selection.h"
#include "heapgraph/values.h"
#include "report/objects/browser.h"

void open_dump_destroy(struct open_dump *open)
{
    object_browser_close(&open->browser);
    json_decref(open->about);
    free(open->key);
    open->about = NULL;
    open->key = NULL;
}

static json_t *about_json(const struct open_dump *open, const struct catalog *catalog,
                          const struct heap *heap, uint32_t number)
{
    json_t *processes = json_array();
    for (size_t i = 0; i < catalog->heaps.count; i++)
        if (catalog->heaps.at[i].kind == HEAP_JAVA)
            processes =
                json_push(processes, json_pack("{so sI}", "name",
                                               json_of_optional_text(catalog->heaps.at[i].process),
                                               "pid", (json_int_t)catalog->heaps.at[i].pid));
    return json_pack("{so sI sI sI sb sb}", "processes", processes, "pid", (json_int_t)heap->pid,
                     "dump", (json_int_t)number, "dump_count", (json_int_t)heap->dumps.count,
                     "whole", heap->dumps.at[number - 1].whole, "has_values",
                     heapgraph_has_values(&open->browser.loaded.graph));
}

static bool load_dump(struct open_dump *open, const struct call *call, const char *process,
                      const char *dump, struct error *err)
{
    struct input input;
    struct catalog catalog = {0};
    struct heap_choice choice;
    struct span span;
    if (call_open_input(call, &call->file, &input, err) && catalog_load(&catalog, input.db, err) &&
        heap_choose(&catalog, &(struct heap_query){process, "java"}, &choice, err) &&
        span_of_dump(&catalog, choice.heap, dump, &span, err) &&
        object_browser_open(&open->browser, input.db,
                            (uint32_t)choice.heap->dumps.at[span.to - 1].id, err))
        open->about = about_json(open, &catalog, choice.heap, span.to);
    catalog_destroy(&catalog);
    input_close(&input);
    return open->about || error_out_of_memory(err);
}

static bool open_dump(struct open_dump *open, const struct call *call, struct error *err)
{
    const char *process = http_parameter(call->request, "process"),
               *dump = http_parameter(call->request, "dump");
    const struct stat *file = &call->file.found;
    char *key = mem_format(err, "%llu %lld.%ld/%s/%s", (unsigned long long)file->st_ino,
                           (long long)file->st_ctime, (long)file->st_ctim.tv_nsec,
                           process ? process : "", dump ? dump : "");
    if (key && (!open->key || strcmp(key, open->key) != 0)) {
        open_dump_destroy(open);
        if (load_dump(open, call, process, dump, err)) {
            open->key = key;
            return true;
        }
    }
    free(key);
    return !error_is_set(err);
}

/* The parameter less `first`, which must then be below `count`; NONE if it is not given. */
static uint32_t read_index(const struct call *call, const char *name, int64_t first, size_t count,
                           struct error *err)
{
    const char *text = http_parameter(call->request, name);
    int64_t number;
    if (!text || !integer_parse(text, &number, err))
        return NONE;
    if (number >= first && (uint64_t)(number - first) < count)
        return (uint32_t)(number - first);
    error_set(err, ERROR_USAGE, "this dump has no %s %s", name, text);
    error_advise(err, "Each dump has its own. Start again from its classes.");
    return NONE;
}

static json_t *answer(const struct object_browser *browser, const struct call *call,
                      struct error *err)
{
    const struct heapgraph *graph = &browser->loaded.graph;
    uint32_t object =
        read_index(call, "object", browser->loaded.ids.first_object, graph->objects.count, err);
    uint32_t class = read_index(call, "class", 0, graph->classes.count, err);
    uint32_t page = read_index(call, "page", 1, NONE, err);
    uint32_t referrer_page = read_index(call, "referrer_page", 1, NONE, err);
    page = page == NONE ? 0 : page;
    if (error_is_set(err))
        return NULL;
    if (http_parameter(call->request, "tree"))
        return json_pack("{so}", "tree", browser_tree_json(browser, object, class, err));
    if (object != NONE)
        return json_pack("{so}", "object",
                         browser_object_json(browser, object, page,
                                             referrer_page == NONE ? 0 : referrer_page, err));
    if (class != NONE)
        return json_pack("{so}", "instances", browser_instances_json(browser, class, page, err));
    return json_pack("{so so}", "classes", browser_classes_json(browser), "owners",
                     browser_owners_json(browser));
}

void route_objects(struct call *call, struct error *err)
{
    struct open_dump *open = &call->dashboard->open_dump;
    pthread_mutex_lock(&open->lock);
    if (open_dump(open, call, err))
        json_add_line(&call->reply->body, json_with(answer(&open->browser, call, err), "about",
                                                    json_incref(open->about)));
    pthread_mutex_unlock(&open->lock);
}
