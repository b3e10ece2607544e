#include "ingest/options/options.h"

const char *const input_format_names[] = {
    [INPUT_FORMAT_AUTO] = "auto",
    [INPUT_FORMAT_PERFETTO] = "perfetto",
    [INPUT_FORMAT_FOLDED] = "folded",
    [INPUT_FORMAT_PPROF] = "pprof",
    [INPUT_FORMAT_PERF] = "perf",
    [INPUT_FORMAT_CPUPROFILE] = "cpuprofile",
    [INPUT_FORMAT_TRACE_EVENTS] = "trace-events",
    [INPUT_FORMAT_NFLXPROFILE] = "nflxprofile",
    [INPUT_FORMAT_LUAU] = "luau",
    [INPUT_FORMAT_SPEEDSCOPE] = "speedscope",
    [INPUT_FORMAT_FOLDED_DIFF] = "folded-diff",
    [INPUT_FORMAT_HPROF] = "hprof",
    NULL,
};
