#include "cli/recording/recording_json.h"

static json_t *number_or_null(int64_t number)
{
    return json_of_amount((struct amount){number != 0, number});
}

json_t *json_of_recording_event(const struct recording_event *event)
{
    static const char *const types[] = {
        [EVENT_STATE] = "state",       [EVENT_NOTE] = "note", [EVENT_WARNING] = "warning",
        [EVENT_DUMP] = "dump",         [EVENT_MARK] = "mark", [EVENT_START] = "process_start",
        [EVENT_EXIT] = "process_exit",
    };
    bool is_dump = event->kind == EVENT_DUMP;
    // clang-format off
    return json_pack("{ss ss so so so so so so}",
        "type", types[event->kind],
        "state", recording_state_name(event->state),
        "ts", number_or_null(event->ts),
        "pid", number_or_null(event->pid),
        is_dump ? "heap" : "name", json_of_optional_text(event->name),
        "reason", json_of_text(event->reason),
        "message", json_of_text(event->text),
        "remedy", json_of_optional_text(event->remedy));
    // clang-format on
}

json_t *json_of_recording_progress(const struct recording_progress *progress)
{
    json_t *buffers = json_array(), *heaps = json_array();
    for (size_t i = 0; i < progress->buffer_count; i++) {
        const struct buffer_usage *usage = &progress->buffers[i];
        buffers = json_push(buffers, json_pack("{so sI sI sI}", "label", json_of_text(usage->label),
                                               "size_bytes", (json_int_t)usage->size, "used_bytes",
                                               (json_int_t)usage->used, "lost_chunks",
                                               (json_int_t)usage->lost_chunks));
    }
    for (size_t i = 0; i < progress->heap_count; i++)
        heaps = json_push(heaps, json_pack("{so sI}", "heap", json_of_text(progress->heaps[i].heap),
                                           "dumps", (json_int_t)progress->heaps[i].dumps));
    // clang-format off
    return json_pack("{ss ss sI so sI sI sI so so}",
        "type", "progress",
        "state", recording_state_name(progress->state),
        "elapsed_ns", (json_int_t)progress->elapsed,
        "duration_ns", number_or_null(progress->duration),
        "trace_bytes", (json_int_t)progress->trace_size,
        "process_count", (json_int_t)progress->process_count,
        "rss_bytes", (json_int_t)progress->rss,
        "heaps", heaps,
        "buffers", buffers);
    // clang-format on
}

static json_t *json_of_heaps(const struct audit *verdict)
{
    json_t *heaps = json_array();
    for (size_t i = 0; i < verdict->heaps.count; i++) {
        const struct audit_heap *heap = &verdict->heaps.at[i];
        heaps = json_push(heaps, json_pack("{so so sI sI}", "heap", json_of_text(heap->name),
                                           "expected_dumps", number_or_null(heap->expected_dumps),
                                           "whole_dumps", (json_int_t)heap->whole_dumps,
                                           "partial_dumps", (json_int_t)heap->partial_dumps));
    }
    return heaps;
}

static json_t *json_of_problems(const struct recording_outcome *outcome)
{
    static const char *const severities[] = {
        [SEVERITY_NOTE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_LOSS] = "loss"};
    json_t *problems = json_array();
    for (size_t i = 0; i < outcome->problems.count; i++) {
        const struct problem *problem = &outcome->problems.at[i];
        // clang-format off
        problems = json_push(problems, json_pack("{ss so so so so so}",
            "severity", severities[problem->severity],
            "code", json_of_text(problem->code),
            "pid", number_or_null(problem->pid),
            "heap", json_of_text(problem->heap),
            "cause", json_of_text(problem->cause),
            "remedy", json_of_optional_text(problem->remedy)));
        // clang-format on
    }
    return problems;
}

json_t *json_of_failure(const struct error *failure)
{
    if (!error_is_set(failure))
        return json_null();
    return json_pack("{so so}", "cause", json_of_text(failure->cause), "remedy",
                     json_of_optional_text(failure->remedy));
}

json_t *json_of_recording_outcome(const struct recording_outcome *outcome, enum exit_code code,
                                  const struct error *failure)
{
    const struct recording_result *result = &outcome->result;
    // clang-format off
    return json_pack("{ss ss si sb sI so sI so so so so so so sO sO so}",
        "type", "verdict",
        "state", recording_state_name(result->state),
        "exit_code", (int)code,
        "whole", outcome->is_whole,
        "elapsed_ns", (json_int_t)result->elapsed,
        "trace", json_of_text(outcome->trace),
        "trace_bytes", (json_int_t)(result->has_trace ? result->trace_size : 0),
        "database", json_of_text(outcome->database),
        "report", json_of_text(outcome->report),
        "on_device", json_of_optional_text(result->name_on_device),
        "heaps", json_of_heaps(&result->verdict),
        "problems", json_of_problems(outcome),
        "command_status", json_of_amount(result->command_status),
        "dead", outcome->dead_json ? outcome->dead_json : json_null(),
        "budgets", outcome->budget_json ? outcome->budget_json : json_null(),
        "error", json_of_failure(failure));
    // clang-format on
}
