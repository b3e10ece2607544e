/* What a finished config asks for, whoever wrote it. Times are in nanoseconds, sizes in bytes, and
 * traced's defaults are filled in. Texts point into the config. */
#pragma once

#include "base/vec.h"
#include "protos/config.pb-c.h"

#define SOURCE_HEAPPROFD "android.heapprofd"
#define SOURCE_JAVA "android.java_hprof"
#define SOURCE_JAVA_OOM "android.java_hprof.oom"
#define SOURCE_PERF "linux.perf"
#define SOURCE_PROCESS_STATS "linux.process_stats"
#define SOURCE_SYS_STATS "linux.sys_stats"
#define SOURCE_PACKAGES "android.packages_list"

#define MAX_DURATION (7 * 24 * HOUR) /* traced takes no longer one */

#define HEAP_MALLOC "libc.malloc"
#define HEAP_ART "com.android.art" /* Java allocations, as heapprofd samples them */

struct tracecfg_buffer {
    const char *label; /* its name, or else one from what writes to it: "heapprofd" */
    int64_t size;
    int source_count;
    bool discards; /* once full it takes nothing more; otherwise it is a ring */
};

/* One profiler. If a config has it twice, the targets are those of both and the rest the first's.
 */
struct tracecfg_profiler {
    bool on;
    uint32_t buffer; /* an index into `buffers` */
    text_vec names;  /* a name may hold a '*' */
    u32_vec pids;
    bool all_processes;
    int64_t interval; /* between dumps; zero if there are no repeated dumps */
    int64_t phase;    /* before the first of the repeated dumps */
};

struct tracecfg_summary {
    VEC(struct tracecfg_buffer) buffers;

    struct tracecfg_profiler native; /* heapprofd: dumps at each interval and at the stop */
    struct tracecfg_profiler java; /* dumps at the start and at each interval, never at the stop */
    struct tracecfg_profiler oom, cpu;

    text_vec heaps; /* those that heapprofd is asked for by name or by default */
    bool only_running;
    int64_t sampling;

    int64_t counter_interval; /* between polls of each process's memory; zero if there are none */
    int64_t duration;         /* zero: until stopped. With triggers, the wait for one */
    int64_t max_file_size;    /* or zero */
    int64_t flush_timeout, stop_timeout;
    bool compressed;       /* asked for; traced up to Android 14 does not do it */
    bool deferred_start;   /* nothing starts before StartTracing */
    bool has_triggers;     /* ReadBuffers gives nothing until one fires */
    bool writes_into_file; /* ReadBuffers gives nothing at all */
};

bool tracecfg_summarize(struct tracecfg_summary *summary, const Cfg__TraceConfig *config,
                        struct error *err);
void tracecfg_summary_destroy(struct tracecfg_summary *summary);

/* How many of the repeated dumps fall due in the first `elapsed` of a recording. Java's dump at the
 * start and heapprofd's at the stop come on top. */
int64_t tracecfg_dumps_due(const struct tracecfg_profiler *profiler, int64_t elapsed);

/* The index of the buffer that a data source writes to, or NONE if the config has no such buffer.
 */
uint32_t tracecfg_buffer_of(const Cfg__TraceConfig *config, const Cfg__SourceConfig *source);
