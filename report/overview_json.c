/* json_pack() and json_push() take over a NULL and fail, so running out of memory
 * anywhere makes the whole document NULL. */
#include "report/breakdown/readings.h"
#include "report/overview.h"

static json_t *number_if(bool is_known, int64_t number)
{
    return is_known ? json_integer(number) : json_null();
}

static json_t *heap_to_json(const struct heap *heap)
{
    static const char *const kinds[] = {
        [HEAP_NATIVE] = "stacks",
        [HEAP_ALLOCATIONS] = "allocations",
        [HEAP_PEAK] = "peak",
        [HEAP_JAVA] = "graph",
    };
    json_t *dumps = json_array();
    for (size_t i = 0; i < heap->dumps.count; i++) {
        const struct dump *dump = &heap->dumps.at[i];
        dumps = json_push(dumps, json_pack("{sI sI sb so}", "dump", (json_int_t)i + 1, "ts",
                                           (json_int_t)dump->ts, "whole", dump->whole, "size_bytes",
                                           number_if(dump->whole, dump->size)));
    }
    return json_pack(
        "{so ss so so so}", "heap", json_of_text(heap->name), "kind", kinds[heap->kind],
        "sampling_interval_bytes", number_if(heap->sampling_interval != 0, heap->sampling_interval),
        "from_startup", heap->kind == HEAP_JAVA ? json_null() : json_boolean(heap->from_startup),
        "dumps", dumps);
}

static json_t *exit_to_json(const struct overview_process *process)
{
    if (!process->end_ts.given)
        return json_null();
    return json_pack("{sI so so}", "ts", (json_int_t)process->end_ts.value, "reason",
                     json_of_optional_text(process->exit_reason), "detail",
                     json_of_optional_text(process->exit_detail));
}

static json_t *cost_to_json(const struct overview_process *process)
{
    const struct profiler_cost *cost = &process->cost;
    if (!process->has_cost)
        return json_null();
    return json_pack("{sI sI sI sI}", "samples", (json_int_t)cost->samples, "unwinding_errors",
                     (json_int_t)cost->unwinding_errors, "unwinding_ns",
                     (json_int_t)cost->unwinding_ns, "blocked_ns", (json_int_t)cost->blocked_ns);
}

static json_t *process_to_json(const struct overview_process *process,
                               const struct catalog *catalog)
{
    json_t *heaps = json_array();
    const struct heap *end, *heap = catalog_process_heaps(catalog, process->upid, &end);
    for (; heap != end; heap++)
        heaps = json_push(heaps, heap_to_json(heap));
    return json_pack("{sI sI so so so so so so}", "upid", (json_int_t)process->upid, "pid",
                     (json_int_t)process->pid, "name", json_of_optional_text(process->name),
                     "start_ts", json_of_amount(process->start_ts), "exit", exit_to_json(process),
                     "peak_rss_bytes", json_of_amount(process->peak_rss), "profiler_cost",
                     cost_to_json(process), "heaps", heaps);
}

static json_t *device_to_json(const struct overview_device *device)
{
    return json_pack("{so so so so so}", "model", json_of_optional_text(device->model), "serial",
                     json_of_optional_text(device->serial), "android_sdk",
                     number_if(device->android_sdk != 0, device->android_sdk), "fingerprint",
                     json_of_optional_text(device->fingerprint), "abi",
                     json_of_optional_text(device->abi));
}

static json_t *metric_to_json(const struct overview_metric *metric)
{
    return json_pack("{so so sI sb}", "name", json_of_text(metric->name), "unit",
                     json_of_text(metric->unit), "total", (json_int_t)metric->total, "has_times",
                     metric->has_times);
}

static json_t *gap_to_json(const struct overview_gap *gap)
{
    return json_pack("{sI sI ss}", "ts", (json_int_t)gap->ts, "duration_ns",
                     (json_int_t)gap->duration, "reason", gap_reason_names[gap->reason]);
}

static json_t *library_to_json(const struct overview_library *library)
{
    return json_pack("{so so sI sI sI sI}", "path", json_of_text(library->path), "build_id",
                     json_of_optional_text(library->build_id), "frames",
                     (json_int_t)library->frames, "live_bytes", (json_int_t)library->live_bytes,
                     "allocated_bytes", (json_int_t)library->allocated_bytes, "samples",
                     (json_int_t)library->samples);
}

static json_t *problem_to_json(const struct overview_problem *problem)
{
    return json_pack("{ss so so so so so}", "severity", overview_severity_names[problem->severity],
                     "code", json_of_text(problem->code), "upid",
                     number_if(problem->upid != NONE, problem->upid), "heap",
                     json_of_optional_text(problem->heap), "cause", json_of_text(problem->cause),
                     "remedy", json_of_optional_text(problem->remedy));
}

json_t *overview_to_json(const struct overview *overview)
{
    const struct catalog *catalog = &overview->catalog;
    json_t *processes = json_array(), *metrics = json_array(), *marks = json_array();
    json_t *gaps = json_array(), *unnamed = json_array(), *problems = json_array();
    for (size_t i = 0; i < overview->processes.count; i++)
        processes = json_push(processes, process_to_json(&overview->processes.at[i], catalog));
    for (size_t i = 0; i < overview->metrics.count; i++)
        metrics = json_push(metrics, metric_to_json(&overview->metrics.at[i]));
    for (size_t i = 0; i < catalog->marks.count; i++)
        marks =
            json_push(marks, json_pack("{so sI}", "name", json_of_text(catalog->marks.at[i].name),
                                       "ts", (json_int_t)catalog->marks.at[i].ts));
    for (size_t i = 0; i < overview->gaps.count; i++)
        gaps = json_push(gaps, gap_to_json(&overview->gaps.at[i]));
    for (size_t i = 0; i < overview->unnamed.count; i++)
        unnamed = json_push(unnamed, library_to_json(&overview->unnamed.at[i]));
    for (size_t i = 0; i < overview->problems.count; i++)
        problems = json_push(problems, problem_to_json(&overview->problems.at[i]));

    return json_pack(
        "{sb so so so sI sI sI so sI so so so so so so}", "whole", overview->whole, "input_format",
        json_of_optional_text(overview->input_format), "app", json_of_optional_text(overview->app),
        "device", device_to_json(&overview->device), "start_ts", (json_int_t)catalog->start_ts,
        "end_ts", (json_int_t)catalog->end_ts, "suspended_ns", (json_int_t)overview->suspended,
        "processes", processes, "other_process_count", (json_int_t)overview->other_processes,
        "sample_metrics", metrics, "marks", marks, "gaps", gaps, "unnamed_libraries", unnamed,
        "problems", problems, "breakdown", breakdown_to_json(&overview->breakdown, catalog, 0));
}
