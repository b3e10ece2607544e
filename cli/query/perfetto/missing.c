#include "cli/query/perfetto/missing.h"

#include "base/mem.h"

#include <ctype.h>
#include <sqlite3.h>

#define USE_PERFETTO "Run this query in Perfetto's trace processor, on the trace."

/* Each list holds GLOB patterns in lower case, and ends with NULL. */
static const char *const built_in_modules[] = {
    "android.memory.heap_graph.*",
    "android.memory.heap_profile.*",
    "android.memory.process",
    "android.memory.memory_breakdown",
    "linux.memory.general",
    "linux.memory.process",
    "linux.memory.high_watermark",
    "graphs.hierarchy",
    "graphs.scan",
    "graphs.search",
    "callstacks.stack_profile",
    "time.conversion",
    "android.memory.[*]",
    "graphs.[*]",
    "linux.memory.[*]",
    "android.[*]",
    "linux.[*]",
    "[*]",
    NULL,
};
static const char *const ftrace_modules[] = {
    "android.memory.lmk", "android.memory.dmabuf*", "android.oom_adjuster", "sched.*", "slices.*",
    "linux.cpu.*",        "android.binder*",        "android.startup.*",    NULL,
};
static const char *const ftrace_tables[] = {
    "slice",        "slices",       "instant",       "sched",
    "sched_slice",  "thread_state", "ftrace_event",  "raw",
    "flow",         "args",         "process_track", "thread_track",
    "android_lmk*", "android_dma*", "android_logs",  "cpu_counter_track",
    NULL,
};
static const char *const perfetto_functions[] = {
    "experimental_*",
    "extract_arg",
    "run_metric",
    "import",
    "to_*time*",
    "to_monotonic",
    "regexp_*",
    "hash",
    "span_*join*",
    "ancestor_slice*",
    "descendant_slice*",
    "graph_*",
    "tree_*",
    "interval_*",
    "counter_*",
    "_*",
    NULL,
};

static bool matches(const char *const *patterns, struct bytes name)
{
    char lower[128] = "";
    for (size_t i = 0; i < MIN_OF(name.size, sizeof lower - 1); i++)
        lower[i] = (char)tolower(name.data[i]);
    for (; *patterns; patterns++)
        if (sqlite3_strglob(*patterns, lower) == 0)
            return true;
    return false;
}

bool perfetto_check_module(struct bytes module, struct error *err)
{
    if (matches(built_in_modules, module))
        return true;
    error_set(err, ERROR_USAGE,
              matches(ftrace_modules, module)
                  ? "module %.*s needs ftrace events, which heaplapse does not ingest"
                  : "module %.*s is not one of Perfetto's memory modules, which are built in",
              (int)module.size, (const char *)module.data);
    return error_advise(err, USE_PERFETTO);
}

void perfetto_advise_on_table(const char *name, struct error *err)
{
    if (matches(ftrace_tables, bytes_of_text(name)))
        error_advise(err, "That table needs ftrace or track events, which heaplapse does not "
                          "ingest. " USE_PERFETTO);
}

void perfetto_advise_on_function(const char *name, struct error *err)
{
    if (matches(perfetto_functions, bytes_of_text(name)))
        error_advise(err, "If that is one of Perfetto's own functions, heaplapse lacks it: "
                          "docs/sql.md lists those that it has. " USE_PERFETTO);
}
