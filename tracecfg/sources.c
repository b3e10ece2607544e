/* From options to the settings of each data source. A field that was not asked for stays unset,
 * since an old `perfetto --txt` refuses any that it does not know. */
#include "tracecfg/draft.h"

#define SAMPLING (32 * KIB)
#define SHARED_MEMORY (16 * MIB)

enum { CPU_RATE = 100 };

#define SET_IF(message, field, condition) ((message)->has_##field = (message)->field = (condition))
#define SET_GIVEN(message, field, amount, unit)                                                    \
    ((message)->has_##field = (amount).given,                                                      \
     (message)->field = (uint32_t)((amount).value / (unit)))
#define SET_TEXTS(message, field, texts)                                                           \
    ((message)->n_##field = (texts).count, (message)->field = (char **)(texts).at)
#define SET_NUMBERS(message, field, numbers)                                                       \
    ((message)->n_##field = (numbers).count, (message)->field = (numbers).at)

void draft_add_process_stats(struct draft *draft, uint32_t buffer)
{
    const struct tracecfg_options *options = &draft->options;
    Cfg__ProcessStats stats = CFG__PROCESS_STATS__INIT;
    PROTO_SET(&stats, scan_all_processes_on_start, true);
    if (options->counter_interval.value)
        PROTO_SET(&stats, proc_stats_poll_ms, milliseconds(options->counter_interval.value));
    SET_IF(&stats, record_thread_names, options->thread_names || options->cpu);
    SET_IF(&stats, scan_smaps_rollup, options->smaps_rollup);
    SET_IF(&stats, record_process_dmabuf_rss, options->dmabuf);

    Cfg__SourceConfig source = CFG__SOURCE_CONFIG__INIT;
    source.process_stats_config = &stats;
    draft_add_source(draft, SOURCE_PROCESS_STATS, buffer, &source);
}

void draft_add_packages(struct draft *draft, uint32_t buffer)
{
    Cfg__SourceConfig source = CFG__SOURCE_CONFIG__INIT;
    draft_add_source(draft, SOURCE_PACKAGES, buffer, &source);
}

static void add_package(struct draft *draft, text_vec *packages, const char *process_name)
{
    struct package_name package = package_of(process_name);
    const char *name = draft_keep(draft, bytes_of_text(package.text));
    for (size_t i = 0; i < packages->count; i++)
        if (packages->at[i] == name)
            return;
    if (*name)
        (void)vec_push(packages, name, draft->err);
}

/* Traces get shared, and which apps someone has installed is private. An empty filter means all. */
void draft_add_target_packages(struct draft *draft, uint32_t buffer)
{
    if (draft->options.all_processes) {
        draft_add_packages(draft, buffer);
        return;
    }
    text_vec names = {0};
    for (size_t i = 0; i < draft->names.count; i++)
        add_package(draft, &names, draft->names.at[i]);
    for (size_t i = 0; i < draft->device->target_packages.count; i++)
        add_package(draft, &names, draft->device->target_packages.at[i]);
    Cfg__Packages packages = CFG__PACKAGES__INIT;
    SET_TEXTS(&packages, package_name_filter, names);
    Cfg__SourceConfig source = CFG__SOURCE_CONFIG__INIT;
    source.packages_list_config = &packages;
    if (names.count)
        draft_add_source(draft, SOURCE_PACKAGES, buffer, &source);
    vec_free(&names);
}

void draft_add_system_memory(struct draft *draft, uint32_t buffer)
{
#define MEMINFO(name) CFG__SYS_STATS__MEMINFO__MEMINFO_##name
#define VMSTAT(name) CFG__SYS_STATS__VMSTAT__VMSTAT_##name
    Cfg__SysStats__Meminfo meminfo[] = {
        MEMINFO(MEM_TOTAL),     MEMINFO(MEM_FREE),      MEMINFO(MEM_AVAILABLE),
        MEMINFO(BUFFERS),       MEMINFO(CACHED),        MEMINFO(SWAP_CACHED),
        MEMINFO(ACTIVE_ANON),   MEMINFO(INACTIVE_ANON), MEMINFO(ACTIVE_FILE),
        MEMINFO(INACTIVE_FILE), MEMINFO(SWAP_TOTAL),    MEMINFO(SWAP_FREE),
        MEMINFO(DIRTY),         MEMINFO(ANON_PAGES),    MEMINFO(MAPPED),
        MEMINFO(SHMEM),         MEMINFO(SLAB),          MEMINFO(KERNEL_STACK),
        MEMINFO(PAGE_TABLES),
    };
    Cfg__SysStats__Vmstat vmstat[] = {VMSTAT(PSWPIN), VMSTAT(PSWPOUT), VMSTAT(PGFAULT),
                                      VMSTAT(PGMAJFAULT)};
    uint32_t period = milliseconds(draft->options.counter_interval.value);

    Cfg__SysStats stats = CFG__SYS_STATS__INIT;
    PROTO_SET(&stats, meminfo_period_ms, period);
    stats.meminfo_counters = meminfo;
    stats.n_meminfo_counters = COUNT_OF(meminfo);
    PROTO_SET(&stats, vmstat_period_ms, period);
    stats.vmstat_counters = vmstat;
    stats.n_vmstat_counters = COUNT_OF(vmstat);
    if (draft_knows(draft, 0, 41))
        PROTO_SET(&stats, psi_period_ms, period);

    Cfg__SourceConfig source = CFG__SOURCE_CONFIG__INIT;
    source.sys_stats_config = &stats;
    draft_add_source(draft, SOURCE_SYS_STATS, buffer, &source);
}

struct heaps {
    text_vec names, excluded;
    u64_vec samplings;
    bool samplings_differ;
};

/* `heap` is "NAME" or "NAME=SAMPLING". */
static bool add_heap(struct draft *draft, struct heaps *heaps, const char *heap, int64_t sampling)
{
    const char *equals = strchr(heap, '=');
    if (equals) {
        if (!size_parse(equals + 1, &sampling, draft->err))
            return error_prefix(draft->err, "--custom-heap %s", heap);
        heap = draft_keep(draft, bytes_of(heap, (size_t)(equals - heap)));
        heaps->samplings_differ = true;
    }
    for (size_t i = 0; i < heaps->names.count; i++) {
        if (strcmp(heaps->names.at[i], heap) == 0) {
            heaps->samplings.at[i] = (uint64_t)sampling;
            return true;
        }
    }
    return vec_push(&heaps->names, heap, draft->err) &&
           vec_push(&heaps->samplings, (uint64_t)sampling, draft->err);
}

/* Naming any heap drops the default one, so malloc is then named too. */
static bool gather_heaps(struct draft *draft, struct heaps *heaps, int64_t sampling)
{
    const struct tracecfg_options *options = &draft->options;
    bool ok = true;
    if (!options->no_native && (options->java_allocations || options->custom_heaps.count))
        ok = add_heap(draft, heaps, HEAP_MALLOC, sampling);
    if (options->java_allocations)
        ok = ok && add_heap(draft, heaps, HEAP_ART, sampling);
    for (size_t i = 0; ok && i < options->custom_heaps.count; i++)
        ok = add_heap(draft, heaps, options->custom_heaps.at[i], sampling);
    if (options->all_heaps && options->no_native)
        ok = ok && vec_push(&heaps->excluded, HEAP_MALLOC, draft->err);
    for (size_t i = 0; ok && i < options->excluded_heaps.count; i++)
        ok = vec_push(&heaps->excluded, options->excluded_heaps.at[i], draft->err);
    return ok;
}

static void set_native_sampling(struct draft *draft, Cfg__Heapprofd *native, int64_t sampling)
{
    const struct tracecfg_options *options = &draft->options;
    uint64_t shared_memory = (uint64_t)amount_or(options->shared_memory, SHARED_MEMORY);
    PROTO_SET(native, sampling_interval_bytes, (uint64_t)sampling);
    PROTO_SET(native, shmem_size_bytes, shared_memory);
    SET_IF(native, block_client, !options->no_block);
    SET_GIVEN(native, block_client_timeout_us, options->block_timeout, MILLISECOND / 1000);
    if (!options->adaptive_sampling.given)
        return;
    if (options->adaptive_sampling.value <= sampling)
        error_set(draft->err, ERROR_USAGE,
                  "--adaptive-sampling must be above the sampling interval of %s",
                  size_label(sampling).text);
    PROTO_SET(native, adaptive_sampling_shmem_threshold, shared_memory / 4);
    PROTO_SET(native, adaptive_sampling_max_sampling_interval_bytes,
              (uint64_t)options->adaptive_sampling.value);
}

void draft_add_native(struct draft *draft, uint32_t buffer)
{
    const struct tracecfg_options *options = &draft->options;
    Cfg__Heapprofd native = CFG__HEAPPROFD__INIT;
    SET_IF(&native, all, options->all_processes);
    if (!options->all_processes) {
        SET_TEXTS(&native, process_cmdline, draft->names);
        SET_NUMBERS(&native, pid, draft->pids);
    }
    SET_TEXTS(&native, target_installed_by, options->installed_by);
    SET_GIVEN(&native, min_anonymous_memory_kb, options->min_memory, KIB);
    SET_IF(&native, no_running, options->only_new);
    SET_IF(&native, no_startup, options->only_running);

    int64_t sampling = amount_or(options->sampling, SAMPLING);
    set_native_sampling(draft, &native, sampling);
    SET_IF(&native, dump_at_max, options->peak);
    SET_TEXTS(&native, skip_symbol_prefix, options->unnamed_prefixes);
    SET_GIVEN(&native, max_heapprofd_memory_kb, options->max_profiler_memory, KIB);
    SET_GIVEN(&native, max_heapprofd_cpu_secs, options->max_profiler_cpu, SECOND);
    SET_IF(&native, disable_fork_teardown, options->no_fork_teardown);
    SET_IF(&native, disable_vfork_detection, options->no_vfork_detection);

    Cfg__NativeDumps dumps = CFG__NATIVE_DUMPS__INIT;
    PROTO_SET(&dumps, dump_interval_ms, milliseconds(options->native_interval.value));
    PROTO_SET(&dumps, dump_phase_ms,
              dumps.dump_interval_ms); /* at the start there is nothing yet */
    if (dumps.dump_interval_ms)
        native.continuous_dump_config = &dumps;

    struct heaps heaps = {0};
    if (gather_heaps(draft, &heaps, sampling)) {
        SET_IF(&native, all_heaps, options->all_heaps);
        SET_TEXTS(&native, heaps, heaps.names);
        SET_TEXTS(&native, exclude_heaps, heaps.excluded);
        if (heaps.samplings_differ)
            SET_NUMBERS(&native, heap_sampling_intervals, heaps.samplings);
        Cfg__SourceConfig source = CFG__SOURCE_CONFIG__INIT;
        source.heapprofd_config = &native;
        draft_add_source(draft, SOURCE_HEAPPROFD, buffer, &source);
    }
    vec_free(&heaps.names);
    vec_free(&heaps.excluded);
    vec_free(&heaps.samplings);
}

void draft_add_java(struct draft *draft, const char *source_name, uint32_t buffer)
{
    const struct tracecfg_options *options = &draft->options;
    bool is_oom = strcmp(source_name, SOURCE_JAVA_OOM) == 0;
    const char *any = "*";
    text_vec patterns = is_oom && options->all_processes ? (text_vec){&any, 1} : draft->patterns;
    Cfg__JavaHprof java = CFG__JAVA_HPROF__INIT;
    SET_TEXTS(&java, process_cmdline, patterns);
    SET_NUMBERS(&java, pid, draft->pids);
    SET_TEXTS(&java, target_installed_by, options->installed_by);
    SET_GIVEN(&java, min_anonymous_memory_kb, options->min_memory, KIB);
    SET_GIVEN(&java, min_java_heap_size_kb, options->min_java_heap, KIB);
    SET_TEXTS(&java, ignored_types, options->ignored_classes);
    SET_IF(&java, dump_oome_callstack, is_oom && draft_knows(draft, 0, 57));

    /* ART is updated apart from traced, so the old field goes along with the new. */
    Cfg__Smaps smaps = CFG__SMAPS__INIT;
    SET_IF(&java, dump_smaps, options->smaps);
    if (options->smaps && draft_knows(draft, 0, 57))
        java.smaps_config = &smaps;

    /* One dump is always taken at the start. With no phase a second would follow it at once. */
    Cfg__JavaDumps dumps = CFG__JAVA_DUMPS__INIT;
    PROTO_SET(&dumps, dump_interval_ms, milliseconds(options->java_interval.value));
    PROTO_SET(&dumps, dump_phase_ms, dumps.dump_interval_ms);
    if (dumps.dump_interval_ms && !is_oom)
        java.continuous_dump_config = &dumps;

    Cfg__SourceConfig source = CFG__SOURCE_CONFIG__INIT;
    source.java_hprof_config = &java;
    draft_add_source(draft, source_name, buffer, &source);
}

void draft_add_cpu(struct draft *draft, uint32_t buffer)
{
    const struct tracecfg_options *options = &draft->options;
    Cfg__Timebase timebase = CFG__TIMEBASE__INIT;
    PROTO_SET(&timebase, frequency, (uint64_t)amount_or(options->cpu_rate, CPU_RATE));
    PROTO_SET(&timebase, counter, CFG__TIMEBASE__COUNTER__SW_CPU_CLOCK); /* emulators have it too */
    if (draft_knows(draft, ANDROID_13, 0))
        PROTO_SET(&timebase, timestamp_clock, CFG__TIMEBASE__CLOCK__PERF_CLOCK_MONOTONIC);

    Cfg__Scope scope = CFG__SCOPE__INIT;
    SET_TEXTS(&scope, target_cmdline, draft->patterns);
    scope.target_pid = mem_new(draft->pids.count, sizeof *scope.target_pid, draft->err);
    for (size_t i = 0; scope.target_pid && i < draft->pids.count; i++)
        scope.target_pid[scope.n_target_pid++] = (int32_t)draft->pids.at[i];

    Cfg__Callstacks stacks = CFG__CALLSTACKS__INIT;
    stacks.scope = options->all_processes ? NULL : &scope;
    SET_IF(&stacks, kernel_frames, options->cpu_kernel);

    Cfg__Perf perf = CFG__PERF__INIT;
    perf.timebase = &timebase;
    perf.callstack_sampling = &stacks;
    SET_TEXTS(&perf, target_installed_by, options->installed_by);

    Cfg__SourceConfig source = CFG__SOURCE_CONFIG__INIT;
    source.perf_event_config = &perf;
    draft_add_source(draft, SOURCE_PERF, buffer, &source);
    free(scope.target_pid);
}
