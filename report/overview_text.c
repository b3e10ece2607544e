#include "report/overview.h"

#include "base/table.h"
#include "base/text.h"
#include "report/breakdown/readings.h"
#include "report/graph/caption.h"

enum { DUMPS_AT_EACH_END = 12, LIBRARIES_SHOWN = 8 };

static void add_safe(struct buf *out, const char *text)
{
    text_add_printable(out, bytes_of_text(text));
}

/* Wraps around where a database's numbers would overflow. */
static int64_t difference(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static struct label time_label(const struct overview *overview, int64_t ts)
{
    return duration_label(MAX_OF(difference(ts, overview->catalog.start_ts), 0));
}

static struct table list_new(enum alignment first_column)
{
    struct table table = {0};
    table_add_column(&table, "", first_column);
    table_add_column(&table, "", ALIGN_LEFT);
    return table;
}

static void finish_table(struct buf *out, struct table *table, const char *indent)
{
    table_write(table, indent, out);
    table_destroy(table);
}

static void add_fact(struct table *table, const char *heading, const char *value)
{
    if (*value) {
        table_add_cell(table, heading);
        table_add_cell(table, value);
    }
}

static bool is_foreign(const struct overview *overview)
{
    return *overview->input_format && strcmp(overview->input_format, "perfetto") != 0;
}

static void write_facts(struct buf *out, const struct overview *overview, const char *name)
{
    const struct overview_device *device = &overview->device;
    struct table table = list_new(ALIGN_LEFT);
    add_fact(&table, "Input", name);
    if (is_foreign(overview))
        add_fact(&table, "Format", overview->input_format);
    add_fact(&table, "App", overview->app);
    add_fact(&table, "Device", device->model);
    add_fact(&table, "Serial", device->serial);
    if (device->android_sdk) {
        table_add_cell(&table, "Android");
        table_printf(&table, "API level %lld", (long long)device->android_sdk);
    }
    add_fact(&table, "Build", device->fingerprint);
    add_fact(&table, "ABI", device->abi);
    if (!is_foreign(overview) || overview->catalog.end_ts > overview->catalog.start_ts)
        add_fact(&table, "Duration", time_label(overview, overview->catalog.end_ts).text);
    if (overview->suspended)
        add_fact(&table, "Suspended", duration_label(overview->suspended).text);
    const char *data = "whole";
    for (size_t i = 0; i < overview->problems.count; i++)
        if (strcmp(overview->problems.at[i].code, "samples_dropped") == 0)
            data = "CPU samples were lost: see the problems below";
    add_fact(&table, "Data", overview->whole ? data : "NOT WHOLE: see the problems below");
    finish_table(out, &table, "");
}

static void add_dump(struct table *table, const struct overview *overview, const struct heap *heap,
                     size_t index)
{
    const struct dump *dump = &heap->dumps.at[index], *before = index ? dump - 1 : NULL;
    table_printf(table, "%zu", index + 1);
    table_add_cell(table, time_label(overview, dump->ts).text);
    table_add_cell(table, dump->whole ? size_label(dump->size).text : "partial");
    if (dump->whole && before && before->whole)
        table_add_cell(table, size_change_label(difference(dump->size, before->size)).text);
    else
        table_add_cell(table, "");
}

static void write_dumps(struct buf *out, const struct overview *overview, const struct heap *heap,
                        bool all)
{
    static const char *const measures[] = {
        [HEAP_NATIVE] = "live",
        [HEAP_ALLOCATIONS] = "allocated",
        [HEAP_PEAK] = "at peak",
        [HEAP_JAVA] = "reachable",
    };
    struct table table = {0};
    table_add_column(&table, "dump", ALIGN_RIGHT);
    table_add_column(&table, "time", ALIGN_RIGHT);
    table_add_column(&table, measures[heap->kind], ALIGN_RIGHT);
    table_add_column(&table, "change", ALIGN_RIGHT);
    size_t count = heap->dumps.count;
    bool is_cut = !all && count > 2 * DUMPS_AT_EACH_END + 1;
    for (size_t i = 0; i < count; i++) {
        if (is_cut && i == DUMPS_AT_EACH_END) {
            for (size_t column = 0; column < table.columns.count; column++)
                table_add_cell(&table, column ? "" : "...");
            i = count - DUMPS_AT_EACH_END;
        }
        add_dump(&table, overview, heap, i);
    }
    finish_table(out, &table, "    ");
    if (is_cut)
        buf_add_text(out, "    --all-dumps lists the rest.\n");
}

static void write_heap(struct buf *out, const struct overview *overview, const struct heap *heap,
                       bool all_dumps)
{
    size_t partial = 0, count = heap->dumps.count;
    for (size_t i = 0; i < count; i++)
        partial += !heap->dumps.at[i].whole;
    buf_add_text(out, "\n  ");
    add_safe(out, heap->name);
    buf_printf(out, " heap: %zu dump%s", count, plural((int64_t)count));
    if (partial)
        buf_printf(out, ", %zu partial", partial);
    if (heap->sampling_interval)
        buf_printf(out, ", sampled every %s", size_label(heap->sampling_interval).text);
    buf_add_char(out, '\n');
    if (heap->kind == HEAP_ALLOCATIONS)
        buf_add_text(out, "    It records no frees, so it only grows.\n");
    else if (heap->kind != HEAP_JAVA && !heap->from_startup)
        buf_add_text(out,
                     "    What the process had allocated before the recording is not counted.\n");
    write_dumps(out, overview, heap, all_dumps);
}

static const char *exit_phrase(const char *reason)
{
    static const char *const phrases[][2] = {
        {"stopped", "Stopped on request"},
        {"crash", "Crashed"},
        {"low_memory", "Killed for lack of memory"},
        {"out_of_memory", "Died of an OutOfMemoryError"},
    };
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strcmp(reason, phrases[i][0]) == 0)
            return phrases[i][1];
    return "Exited";
}

static void write_lifetime(struct buf *out, const struct overview *overview,
                           const struct overview_process *process)
{
    buf_add_char(out, '\n');
    add_safe(out, *process->name ? process->name : "Unnamed process");
    if (process->pid)
        buf_printf(out, " (pid %lld)", (long long)process->pid);
    buf_add_char(out, '\n');
    if (process->start_ts.given && process->start_ts.value > overview->catalog.start_ts)
        buf_printf(out, "  Started at %s\n", time_label(overview, process->start_ts.value).text);
    if (process->end_ts.given) {
        buf_printf(out, "  %s at %s%s", exit_phrase(process->exit_reason),
                   time_label(overview, process->end_ts.value).text,
                   *process->exit_detail ? ": " : "");
        add_safe(out, process->exit_detail);
        buf_add_char(out, '\n');
    }
    if (process->peak_rss.given)
        buf_printf(out, "  Peak RSS: %s\n", size_label(process->peak_rss.value).text);
    const struct profiler_cost *cost = &process->cost;
    if (process->has_cost && cost->samples)
        buf_printf(out,
                   "  Profiler's cost: %s sample%s, unwound in %s; the app was blocked for %s\n",
                   count_label(cost->samples).text, plural(cost->samples),
                   duration_label(cost->unwinding_ns).text, duration_label(cost->blocked_ns).text);
}

static void write_processes(struct buf *out, const struct overview *overview, bool all_dumps)
{
    const struct catalog *catalog = &overview->catalog;
    for (size_t i = 0; i < overview->processes.count; i++) {
        const struct overview_process *process = &overview->processes.at[i];
        write_lifetime(out, overview, process);
        const struct heap *end, *heap = catalog_process_heaps(catalog, process->upid, &end);
        for (; heap != end; heap++)
            write_heap(out, overview, heap, all_dumps);
    }
    if (catalog->heaps.count == 0 && catalog->sample_types.count == 0)
        buf_add_text(out, is_foreign(overview) ? "\nNo samples.\n" : "\nNo heap dumps.\n");
    int64_t others = overview->other_processes;
    if (others)
        buf_printf(out, "\n%s %sprocess%s%s: see the table 'process'.\n", count_label(others).text,
                   overview->processes.count ? "other " : "", others == 1 ? "" : "es",
                   is_foreign(overview) ? "" : " with no dumps");
}

static void write_metrics(struct buf *out, const struct overview *overview)
{
    if (overview->metrics.count == 0)
        return;
    struct table table = {0};
    table_add_column(&table, "metric", ALIGN_LEFT);
    table_add_column(&table, "total", ALIGN_RIGHT);
    table_add_column(&table, "times", ALIGN_LEFT);
    for (size_t i = 0; i < overview->metrics.count; i++) {
        const struct overview_metric *metric = &overview->metrics.at[i];
        enum unit unit = unit_of_name(metric->unit);
        table_add_cell(&table, metric->name);
        table_printf(&table, "%s%s%s", weight_label(unit, metric->total).text,
                     unit == UNIT_OTHER ? " " : "", unit == UNIT_OTHER ? metric->unit : "");
        table_add_cell(&table, metric->has_times ? "yes" : "no");
    }
    buf_add_text(out, "\nSampled stacks (--metric NAME chooses)\n");
    finish_table(out, &table, "  ");
}

static void write_marks(struct buf *out, const struct overview *overview)
{
    struct table table = list_new(ALIGN_RIGHT);
    for (size_t i = 0; i < overview->catalog.marks.count; i++) {
        table_add_cell(&table, time_label(overview, overview->catalog.marks.at[i].ts).text);
        table_add_cell(&table, overview->catalog.marks.at[i].name);
    }
    buf_add_text(out, overview->catalog.marks.count ? "\nMarks\n" : "");
    finish_table(out, &table, "  ");
}

static void write_gaps(struct buf *out, const struct overview *overview)
{
    static const char *const phrases[] = {[GAP_LINK] = "the link was down",
                                          [GAP_SUSPEND] = "the device was suspended",
                                          [GAP_JOINED] = "between two recordings",
                                          [GAP_RESTART] = "the profiler started again"};
    struct table table = list_new(ALIGN_RIGHT);
    for (size_t i = 0; i < overview->gaps.count; i++) {
        const struct overview_gap *gap = &overview->gaps.at[i];
        table_add_cell(&table, time_label(overview, gap->ts).text);
        table_printf(&table, "%s for %s", phrases[gap->reason], duration_label(gap->duration).text);
    }
    buf_add_text(out, overview->gaps.count ? "\nGaps\n" : "");
    finish_table(out, &table, "  ");
}

static void write_unnamed(struct buf *out, const struct overview *overview)
{
    size_t count = overview->unnamed.count;
    if (count == 0)
        return;
    struct table table = {0};
    bool has_bytes = overview->unnamed.at[0].allocated_bytes, has_samples = overview->metrics.count;
    if (has_bytes) {
        table_add_column(&table, "live", ALIGN_RIGHT);
        table_add_column(&table, "allocated", ALIGN_RIGHT);
    }
    if (has_samples)
        table_add_column(&table, "samples", ALIGN_RIGHT);
    table_add_column(&table, "library", ALIGN_LEFT);
    table_add_column(&table, "build id", ALIGN_LEFT);
    for (size_t i = 0; i < MIN_OF(count, LIBRARIES_SHOWN); i++) {
        const struct overview_library *library = &overview->unnamed.at[i];
        if (has_bytes) {
            table_add_cell(&table, size_label(library->live_bytes).text);
            table_add_cell(&table, size_label(library->allocated_bytes).text);
        }
        if (has_samples)
            table_add_cell(&table, count_label(library->samples).text);
        table_add_cell(&table, text_base_name(library->path));
        table_add_cell(&table, library->build_id);
    }
    buf_add_text(out, "\nLibraries with unnamed frames (--symbols DIR names them)\n");
    finish_table(out, &table, "  ");
    if (count > LIBRARIES_SHOWN)
        buf_printf(out, "  and %zu more in the table 'unnamed_library'\n", count - LIBRARIES_SHOWN);
}

static bool is_shown_above(const struct overview_problem *problem)
{
    return problem->severity == OVERVIEW_NOTE && (strcmp(problem->code, "libraries_unnamed") == 0 ||
                                                  strcmp(problem->code, "app_blocked") == 0);
}

static void write_problems(struct buf *out, const struct overview *overview)
{
    const char *heading = NULL;
    for (size_t i = 0; i < overview->problems.count; i++) {
        const struct overview_problem *problem = &overview->problems.at[i];
        if (is_shown_above(problem))
            continue;
        if (!heading) {
            heading = problem->severity == OVERVIEW_NOTE ? "Notes" : "Problems";
            buf_printf(out, "\n%s\n", heading);
        }
        buf_printf(out, "  %s: ", overview_severity_names[problem->severity]);
        add_safe(out, problem->cause);
        for (struct bytes rest = bytes_of_text(problem->remedy); rest.size;) {
            buf_add_text(out, "\n    ");
            text_add_printable(out, bytes_cut(&rest, '\n'));
        }
        buf_add_char(out, '\n');
    }
}

void overview_write_text(struct buf *out, const struct overview *overview, const char *name,
                         bool all_dumps)
{
    write_facts(out, overview, name);
    write_processes(out, overview, all_dumps);
    breakdown_write_text(out, &overview->breakdown, &overview->catalog);
    write_metrics(out, overview);
    write_marks(out, overview);
    write_gaps(out, overview);
    write_unnamed(out, overview);
    write_problems(out, overview);
}
