#include "cli/options/config_options.h"

#include "cli/terminal/console.h"

#define ROW(name, type, member) OPTION(name, type, struct tracecfg_options, member)

const struct option config_target_options[] = {
    {ROW("pid", LIST, pids), "N", "a running process; repeatable"},
    {ROW("package", LIST, packages), "NAME", "all of a package's processes; repeatable"},
    {ROW("all-processes", FLAG, all_processes), NULL, "every process that can be profiled; slow"},
    {ROW("restart", FLAG, restart), NULL, "stop the app, then launch it, to record from start-up"},
    {ROW("only-new", FLAG, only_new), NULL, "sample the heaps only of processes that start later"},
    {ROW("only-running", FLAG, only_running), NULL,
     "sample the heaps only of processes that run now"},
    {ROW("min-memory", SIZE, min_memory), "SIZE", "skip processes with less anonymous memory"},
    {ROW("installed-by", LIST, installed_by), "NAME",
     "only apps from this installer, or @system, @product or @null; repeatable"},
    {0},
};

const struct option config_content_options[] = {
    {ROW("no-native", FLAG, no_native), NULL, "leave out the native heap"},
    {ROW("no-java", FLAG, no_java), NULL, "leave out Java dumps"},
    {ROW("java", FLAG, java), NULL, "insist on Java dumps; routes with no shell need it"},
    {ROW("cpu", FLAG, cpu), NULL, "also sample what the CPU runs (Android 12)"},
    {ROW("cpu-rate", NUMBER, cpu_rate), "N", "CPU samples a second, on each core (100)"},
    {ROW("cpu-kernel", FLAG, cpu_kernel), NULL,
     "with the kernel's frames; needs a userdebug build"},
    {ROW("system-memory", FLAG, system_memory), NULL,
     "also the whole device's memory, swap and pressure"},
    {ROW("thread-names", FLAG, thread_names), NULL, "also the names of threads"},
    {ROW("dmabuf", FLAG, dmabuf), NULL, "also each process's graphics buffers, on some kernels"},
    {ROW("smaps-rollup", FLAG, smaps_rollup), NULL, "also each process's PSS; needs root"},
    {ROW("config", TEXT, config_path), "FILE", "use your own TraceConfig, text or binary"},
    {0},
};

const struct option config_time_options[] = {
    {ROW("duration", DURATION, duration), "TIME", "how long to record (until stopped)"},
    {ROW("dump-interval", DURATION, dump_interval), "TIME",
     "between dumps; 0 for just one (10s, or more for a long --duration)"},
    {ROW("native-interval", DURATION, native_interval), "TIME", "the same, for native dumps alone"},
    {ROW("java-interval", DURATION, java_interval), "TIME", "the same, for Java dumps alone"},
    {ROW("counter-interval", DURATION, counter_interval), "TIME",
     "between polls of RSS and other counters; 0 for none (1s)"},
    {ROW("flush-timeout", DURATION, flush_timeout), "TIME", "the longest wait for a flush (30s)"},
    {ROW("stop-timeout", DURATION, stop_timeout), "TIME",
     "the longest wait for the last dumps (100s)"},
    {0},
};

const struct option config_native_options[] = {
    {ROW("sampling", SIZE, sampling), "SIZE", "bytes allocated per sample; 1B for all (32KiB)"},
    {ROW("adaptive-sampling", SIZE, adaptive_sampling), "SIZE",
     "let that grow up to SIZE when the profiler falls behind (Android 12)"},
    {ROW("peak", FLAG, peak), NULL,
     "dump the heap at its largest, instead of over time (Android 11)"},
    {ROW("java-allocations", FLAG, java_allocations), NULL,
     "also the stacks that allocate Java objects (Android 12)"},
    {ROW("custom-heap", LIST, custom_heaps), "NAME[=SIZE]",
     "also a heap that the app registers, with its own sampling; repeatable (Android 12)"},
    {ROW("all-heaps", FLAG, all_heaps), NULL, "every registered heap (Android 12)"},
    {ROW("exclude-heap", LIST, excluded_heaps), "NAME", "but not this one; repeatable"},
    {ROW("shared-memory", SIZE, shared_memory), "SIZE",
     "between each process and the profiler; a power of two (16MiB)"},
    {ROW("no-block", FLAG, no_block), NULL,
     "when that is full, end the profile instead of holding the app up"},
    {ROW("block-timeout", DURATION, block_timeout), "TIME",
     "or end it after holding the app this long"},
    {ROW("skip-symbols", LIST, unnamed_prefixes), "PATH",
     "leave functions unnamed in libraries under PATH; repeatable"},
    {ROW("max-profiler-memory", SIZE, max_profiler_memory), "SIZE",
     "end the profile if heapprofd grows past this"},
    {ROW("max-profiler-cpu", DURATION, max_profiler_cpu), "TIME",
     "end the profile once heapprofd has used this much CPU time"},
    {ROW("no-fork-teardown", FLAG, no_fork_teardown), NULL,
     "do not clean up in a forked child, for apps that crash there"},
    {ROW("no-vfork-detection", FLAG, no_vfork_detection), NULL,
     "save a system call per sample, for apps that never vfork"},
    {0},
};

const struct option config_java_options[] = {
    {ROW("smaps", FLAG, smaps), NULL, "with each dump, the process's memory by mapping"},
    {ROW("oom", FLAG, oom), NULL, "also take a dump at an OutOfMemoryError (Android 14)"},
    {ROW("ignore-class", LIST, ignored_classes), "NAME",
     "leave a class's objects out of dumps; repeatable (Android 12)"},
    {ROW("min-java-heap", SIZE, min_java_heap), "SIZE", "skip dumps of a smaller Java heap"},
    {0},
};

const struct option config_buffer_options[] = {
    {ROW("native-buffer", SIZE, native_buffer), "SIZE",
     "for native dumps (128MiB, less with little RAM)"},
    {ROW("java-buffer", SIZE, java_buffer), "SIZE",
     "for Java dumps (256MiB, less with little RAM)"},
    {ROW("cpu-buffer", SIZE, cpu_buffer), "SIZE", "for CPU samples (32MiB, less with little RAM)"},
    {ROW("counter-buffer", SIZE, counter_buffer), "SIZE", "for process names and counters (4MiB)"},
    {ROW("buffer-policy", CHOICE, buffer_policy), NULL,
     "a full dump buffer loses its oldest data, or all that follows (ring)",
     .choices = (const char *const[]){"ring", "discard", NULL}},
    {ROW("compression", CHOICE, compression), NULL, "of the trace's packets (deflate)",
     .choices = (const char *const[]){"deflate", "zstd", "none", NULL}},
    {ROW("zstd-level", NUMBER, zstd_level), "N", "from 1 to 22 (3)"},
    {0},
};

bool config_options_check(const struct tracecfg_options *options, struct error *err)
{
    static const struct option_group groups[] = {CONFIG_OPTION_GROUPS(0), {0}};
    if (!options->config_path)
        return true;
    struct tracecfg_options rest = *options;
    rest.config_path = NULL;
    rest.duration.given = rest.restart = false;
    rest.pids.count = rest.packages.count = 0;
    for (const struct option_group *group = groups; group->options; group++) {
        for (const struct option *option = group->options; option->name; option++) {
            if (option_is_given(option, &rest)) {
                error_set(err, ERROR_USAGE, "--%s would have no effect on %s", option->name,
                          options->config_path);
                return error_advise(err, "Leave it out, and edit that file instead.");
            }
        }
    }
    return true;
}

void config_print_notes(const struct tracecfg *config)
{
    for (struct bytes rest = buf_bytes(&config->notes); rest.size;) {
        struct bytes note = bytes_cut(&rest, '\n');
        console_note("%.*s", (int)note.size, note.data);
    }
}
