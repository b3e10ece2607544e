#include "tracecfg/summary.h"

#include "base/bytes.h"
#include "base/map.h"
#include "base/units.h"

#define DEFAULT_TIMEOUT (5 * SECOND)

static int64_t clamp_signed(uint64_t value)
{
    return (int64_t)MIN_OF(value, (uint64_t)INT64_MAX);
}

uint32_t tracecfg_buffer_of(const Cfg__TraceConfig *config, const Cfg__SourceConfig *source)
{
    if (!source->target_buffer_name)
        return source->target_buffer < config->n_buffers ? source->target_buffer : NONE;
    for (uint32_t i = 0; i < config->n_buffers; i++) {
        const char *name = config->buffers[i]->name;
        if (name && strcmp(name, source->target_buffer_name) == 0)
            return i;
    }
    return NONE;
}

static bool add_targets(struct tracecfg_profiler *profiler, char *const *names, size_t name_count,
                        const uint64_t *pids, size_t pid_count, struct error *err)
{
    for (size_t i = 0; i < name_count; i++)
        if (!vec_push(&profiler->names, names[i], err))
            return false;
    for (size_t i = 0; i < pid_count; i++)
        if (!vec_push(&profiler->pids, (uint32_t)pids[i], err))
            return false;
    return true;
}

/* True the first time only. */
static bool turn_on(struct tracecfg_profiler *profiler, uint32_t buffer)
{
    if (profiler->on)
        return false;
    profiler->on = true;
    profiler->buffer = buffer;
    return true;
}

static bool add_heap(struct tracecfg_summary *summary, const Cfg__Heapprofd *native,
                     const char *heap, struct error *err)
{
    for (size_t i = 0; i < native->n_exclude_heaps; i++)
        if (strcmp(native->exclude_heaps[i], heap) == 0)
            return true;
    for (size_t i = 0; i < summary->heaps.count; i++)
        if (strcmp(summary->heaps.at[i], heap) == 0)
            return true;
    return vec_push(&summary->heaps, heap, err);
}

static bool add_native(struct tracecfg_summary *summary, const Cfg__Heapprofd *native,
                       uint32_t buffer, struct error *err)
{
    if (turn_on(&summary->native, buffer)) {
        if (native->continuous_dump_config) {
            summary->native.interval =
                native->continuous_dump_config->dump_interval_ms * MILLISECOND;
            summary->native.phase = native->continuous_dump_config->dump_phase_ms * MILLISECOND;
        }
        summary->only_running = native->no_startup;
        summary->sampling = clamp_signed(native->sampling_interval_bytes);
    }
    summary->native.all_processes |= native->all != 0;
    for (size_t i = 0; i < native->n_heaps; i++)
        if (!add_heap(summary, native, native->heaps[i], err))
            return false;
    return (native->n_heaps || add_heap(summary, native, HEAP_MALLOC, err)) &&
           add_targets(&summary->native, native->process_cmdline, native->n_process_cmdline,
                       native->pid, native->n_pid, err);
}

static bool add_java(struct tracecfg_profiler *profiler, const Cfg__JavaHprof *java,
                     uint32_t buffer, struct error *err)
{
    if (turn_on(profiler, buffer) && java->continuous_dump_config) {
        profiler->interval = java->continuous_dump_config->dump_interval_ms * MILLISECOND;
        profiler->phase = java->continuous_dump_config->dump_phase_ms * MILLISECOND;
    }
    return add_targets(profiler, java->process_cmdline, java->n_process_cmdline, java->pid,
                       java->n_pid, err);
}

/* The older form has all_cpus, always takes stacks, and has its targets at the top. */
static bool add_cpu(struct tracecfg_profiler *profiler, const Cfg__Perf *perf, uint32_t buffer,
                    struct error *err)
{
    if (!perf->callstack_sampling && !perf->all_cpus)
        return true;
    turn_on(profiler, buffer);
    Cfg__Scope older = {.n_target_pid = perf->n_target_pid,
                        .target_pid = perf->target_pid,
                        .n_target_cmdline = perf->n_target_cmdline,
                        .target_cmdline = perf->target_cmdline};
    const Cfg__Scope *scope = perf->callstack_sampling && perf->callstack_sampling->scope
                                  ? perf->callstack_sampling->scope
                                  : &older;
    if (scope->n_target_cmdline + scope->n_target_pid == 0) {
        profiler->all_processes = true;
        return true;
    }
    for (size_t i = 0; i < scope->n_target_pid; i++)
        if (!vec_push(&profiler->pids, (uint32_t)scope->target_pid[i], err))
            return false;
    return add_targets(profiler, scope->target_cmdline, scope->n_target_cmdline, NULL, 0, err);
}

static bool add_source(struct tracecfg_summary *summary, const Cfg__SourceConfig *source,
                       uint32_t buffer, struct error *err)
{
    struct bytes name = bytes_of_text(source->name);
    summary->buffers.at[buffer].source_count++;
    if (!summary->buffers.at[buffer].label) {
        const char *dot = strchr(source->name, '.');
        summary->buffers.at[buffer].label = dot ? dot + 1 : source->name;
    }
    if (bytes_is(name, SOURCE_HEAPPROFD) && source->heapprofd_config)
        return add_native(summary, source->heapprofd_config, buffer, err);
    if (bytes_is(name, SOURCE_JAVA) && source->java_hprof_config)
        return add_java(&summary->java, source->java_hprof_config, buffer, err);
    if (bytes_is(name, SOURCE_JAVA_OOM) && source->java_hprof_config)
        return add_java(&summary->oom, source->java_hprof_config, buffer, err);
    if (bytes_is(name, SOURCE_PERF) && source->perf_event_config)
        return add_cpu(&summary->cpu, source->perf_event_config, buffer, err);
    if (bytes_is(name, SOURCE_PROCESS_STATS) && source->process_stats_config &&
        !summary->counter_interval)
        summary->counter_interval = source->process_stats_config->proc_stats_poll_ms * MILLISECOND;
    return true;
}

static int64_t timeout_of(uint32_t ms)
{
    return ms ? ms * MILLISECOND : DEFAULT_TIMEOUT;
}

bool tracecfg_summarize(struct tracecfg_summary *summary, const Cfg__TraceConfig *config,
                        struct error *err)
{
    const Cfg__Triggers *triggers = config->trigger_config;
    *summary = (struct tracecfg_summary){
        .duration = config->duration_ms * MILLISECOND,
        .max_file_size = clamp_signed(config->max_file_size_bytes),
        .flush_timeout = timeout_of(config->flush_timeout_ms),
        .stop_timeout = timeout_of(config->data_source_stop_timeout_ms),
        .compressed = config->compression_type || config->compression,
        .deferred_start = config->deferred_start,
        .has_triggers = triggers && triggers->n_triggers,
        .writes_into_file = config->write_into_file,
    };
    if (triggers && triggers->n_triggers &&
        triggers->trigger_timeout_ms * MILLISECOND < MAX_DURATION)
        summary->duration = triggers->trigger_timeout_ms * MILLISECOND;
    if (!vec_resize(&summary->buffers, config->n_buffers, err))
        return false;
    for (size_t i = 0; i < config->n_buffers; i++) {
        const Cfg__Buffer *buffer = config->buffers[i];
        summary->buffers.at[i] = (struct tracecfg_buffer){buffer->name, buffer->size_kb * KIB,
                                                          .discards = buffer->fill_policy ==
                                                                      CFG__BUFFER__POLICY__DISCARD};
    }
    for (size_t i = 0; i < config->n_data_sources; i++) {
        const Cfg__SourceConfig *source = config->data_sources[i]->config;
        uint32_t buffer = source && source->name ? tracecfg_buffer_of(config, source) : NONE;
        if (buffer != NONE && !add_source(summary, source, buffer, err))
            return false;
    }
    for (size_t i = 0; i < config->n_buffers; i++)
        if (!summary->buffers.at[i].label)
            summary->buffers.at[i].label = "unused";
    return true;
}

void tracecfg_summary_destroy(struct tracecfg_summary *summary)
{
    struct tracecfg_profiler *profilers[] = {&summary->native, &summary->java, &summary->oom,
                                             &summary->cpu};
    for (size_t i = 0; i < COUNT_OF(profilers); i++) {
        vec_free(&profilers[i]->names);
        vec_free(&profilers[i]->pids);
    }
    vec_free(&summary->buffers);
    vec_free(&summary->heaps);
    *summary = (struct tracecfg_summary){0};
}

int64_t tracecfg_dumps_due(const struct tracecfg_profiler *profiler, int64_t elapsed)
{
    if (!profiler->interval || elapsed < profiler->phase)
        return 0;
    return 1 + (elapsed - profiler->phase) / profiler->interval;
}
