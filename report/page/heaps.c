/* Each heap's whole history, so that the page can filter and search it exactly. Like numbers stand
 * together in a column, and those that mostly rise are stored as differences: both help deflate. */
#include "report/page/data.h"

#include "analysis/history_load.h"
#include "analysis/leaks/behaviours.h"

static const char *const kind_names[] = {
    [HEAP_NATIVE] = "native",
    [HEAP_ALLOCATIONS] = "allocations",
    [HEAP_PEAK] = "peak",
    [HEAP_JAVA] = "java",
};

enum field {
    PARENT_DISTANCE,
    FRAME,
    SITE,
    NODE, /* this and the rest are of changes */
    SIZE,
    COUNT,
    ALLOCATED_SIZE,
    ALLOCATED_COUNT,
    TIME,
    THREAD,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {
    "parent_distance", "frame",           "site", "node",   "size", "count",
    "allocated_size",  "allocated_count", "time", "thread",
};

static bool has_field(const struct history *history, enum field field)
{
    if (field == ALLOCATED_SIZE || field == ALLOCATED_COUNT)
        return history->heap && heap_has_metric(history->heap, METRIC_ALLOCATED);
    if (field == TIME)
        return history->samples && history->samples->has_times;
    if (field == THREAD)
        return history->samples != NULL;
    return field != COUNT || history->heap;
}

static int64_t field_value(const struct page_data *data, const struct history *history,
                           enum field field, size_t i)
{
    switch (field) {
    case PARENT_DISTANCE:
        return (int64_t)i - signed_index(history->nodes.at[i].parent);
    case FRAME:
        return signed_index(history->nodes.at[i].frame);
    case SITE:
        return signed_index(history->nodes.at[i].site);
    case NODE:
        return history->changes.at[i].node;
    case SIZE:
        return history->changes.at[i].size;
    case COUNT:
        return history->changes.at[i].count;
    case ALLOCATED_SIZE:
        return history->changes.at[i].allocated_size;
    case ALLOCATED_COUNT:
        return history->changes.at[i].allocated_count;
    case TIME:
        return page_time(data, history->times.at[i]);
    default:
        return signed_index(history->threads.at[i]);
    }
}

static json_t *field_column(struct page_data *data, const struct history *history, enum field field)
{
    size_t count = field < NODE ? history->nodes.count : history->changes.count;
    struct column column = column_open(data, field == NODE || field == TIME);
    for (size_t i = 0; i < count; i++)
        column_add(&column, field_value(data, history, field, i));
    return column_json(&column);
}

/* The search of a native heap that had enough dumps to judge, or NULL. */
static const struct heap_search *find_search(const struct findings *findings,
                                             const struct heap *heap)
{
    for (size_t i = 0; heap && heap->kind == HEAP_NATIVE && i < findings->searches.count; i++) {
        const struct heap_search *search = &findings->searches.at[i];
        if (search->window.heap == heap && search->state == SEARCH_DONE)
            return search;
    }
    return NULL;
}

static json_t *behaviour_column(struct page_data *data, const struct heap_search *search,
                                const struct history *history, struct error *err)
{
    uint8_t *behaviours = behaviours_judge(&data->findings, search, history, err);
    if (!behaviours)
        return NULL;
    struct column column = column_open(data, false);
    for (size_t i = 0; i < history->nodes.count; i++)
        column_add(&column, behaviours[i]);
    free(behaviours);
    return column_json(&column);
}

static json_t *history_json(struct page_data *data, const struct history *history,
                            struct error *err)
{
    json_t *ends = json_array();
    for (size_t i = 0; i < history->dump_ends.count; i++)
        ends = json_push(ends, json_integer(history->dump_ends.at[i]));
    json_t *object = json_pack("{so}", "dump_ends", ends);

    int failed = 0;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (has_field(history, field))
            failed |=
                json_object_set_new(object, field_names[field], field_column(data, history, field));
    const struct heap_search *search = find_search(&data->findings, history->heap);
    if (search)
        failed |=
            json_object_set_new(object, "behaviour", behaviour_column(data, search, history, err));
    if (!failed)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *load_history_json(struct page_data *data, struct history_query query,
                                 struct error *err)
{
    struct history history;
    json_t *json = NULL;
    if (history_load(&history, data->db, &query, data->frames, err))
        json = history_json(data, &history, err);
    history_destroy(&history);
    return json;
}

static json_t *heap_json(struct page_data *data, const struct heap *heap, struct error *err)
{
    json_t *dumps = json_array();
    for (size_t i = 0; i < heap->dumps.count; i++) {
        const struct dump *dump = &heap->dumps.at[i];
        dumps = json_push(dumps, json_pack("{sI sI sb}", "time", page_time(data, dump->ts), "size",
                                           (json_int_t)dump->size, "whole", dump->whole));
    }
    json_t *metrics = json_array();
    for (enum metric metric = METRIC_LIVE; metric < METRIC_SAMPLES; metric++)
        if (heap_has_metric(heap, metric))
            metrics = json_push(metrics, json_string(metric_name(metric)));
    json_t *history = load_history_json(data, (struct history_query){heap}, err);
    json_t *retained =
        history && heap_has_metric(heap, METRIC_RETAINED)
            ? load_history_json(data, (struct history_query){heap, METRIC_RETAINED}, err)
            : json_null();
    return json_pack("{ss so ss sI sI so so so so}", "kind", kind_names[heap->kind], "name",
                     json_of_text(heap->name), "unit", "bytes", "upid", signed_index(heap->upid),
                     "sampling_interval", (json_int_t)heap->sampling_interval, "metrics", metrics,
                     "dumps", dumps, "history", history, "retained", retained);
}

/* The page chooses among heaps and samples in one list, so these have a heap's members. */
static json_t *samples_json(struct page_data *data, const struct sample_type *type,
                            struct error *err)
{
    return json_pack(
        "{ss so so si si s[s] s[] so sn}", "kind", "samples", "name", json_of_text(type->name),
        "unit", json_of_text(type->unit), "upid", -1, "sampling_interval", 0, "metrics",
        metric_name(METRIC_SAMPLES), "dumps", "history",
        load_history_json(data, (struct history_query){.samples = type}, err), "retained");
}

json_t *page_heaps(struct page_data *data, struct error *err)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < data->catalog.heaps.count; i++)
        list = json_push(list, heap_json(data, &data->catalog.heaps.at[i], err));
    for (size_t i = 0; list && i < data->catalog.sample_types.count; i++)
        list = json_push(list, samples_json(data, &data->catalog.sample_types.at[i], err));
    return list;
}
