#include "tracecfg/check.h"

#include "base/map.h"
#include "base/text.h"
#include "tracecfg/versions.h"

#include <inttypes.h>

enum {
    MAX_CONFIG_SIZE = 128 * 1024 - 64, /* traced's largest frame, less what wraps the config */
    MAX_BUFFERS = 128,
    MAX_HEAPS = 64,
    MAX_HEAP_NAME = 63,
    MAX_PROCESS_NAME = 511,
    FINE_SAMPLING = 256, /* below this, nearly every allocation is unwound */
};

/* A multiple of every page size, and the largest power of two under heapprofd's cap of 500 MiB. */
#define MIN_SHARED_MEMORY (16 * KIB)
#define MAX_SHARED_MEMORY (256 * MIB)

struct checker {
    const Cfg__TraceConfig *config;
    enum author author;
    const struct tracecfg_device *device;
    struct buf *notes;
    struct error *err;
};

#define REFUSE(checker, remedy, ...)                                                               \
    (error_set((checker)->err, ERROR_USAGE, __VA_ARGS__),                                          \
     error_advise((checker)->err, "%s", remedy))

/* The words for whoever wrote the config. */
static const char *say(const struct checker *c, const char *for_flags, const char *for_fields)
{
    return c->author == AUTHOR_FLAGS ? for_flags : for_fields;
}

static bool check_buffers(const struct checker *c)
{
    const Cfg__TraceConfig *config = c->config;
    if (config->n_buffers == 0 || config->n_buffers > MAX_BUFFERS)
        return REFUSE(c, "Give it from 1 to 128, such as: buffers { size_kb: 65536 }",
                      "the config has %zu buffers", config->n_buffers);
    for (size_t i = 0; i < config->n_buffers; i++) {
        uint32_t size_kb = config->buffers[i]->size_kb;
        if (size_kb == 0 || size_kb >= 4 * GIB / KIB)
            return REFUSE(c, "A size must be above 0 and below 4 GiB.",
                          "buffer %zu has size_kb %" PRIu32, i, size_kb);
        if (size_kb % 4 &&
            (!c->device->api_level || !device_knows(c->device, (struct since){ANDROID_12})))
            return REFUSE(c, "Make it a multiple of 4.",
                          "buffer %zu has size_kb %" PRIu32
                          ", which crashes traced on Android 10 and 11",
                          i, size_kb);
    }
    return true;
}

static bool check_timing(const struct checker *c)
{
    const Cfg__Triggers *triggers = c->config->trigger_config;
    if (c->config->duration_ms * MILLISECOND > MAX_DURATION)
        return REFUSE(c, "Leave it out to record until stopped.",
                      "duration_ms is over traced's limit of 7 days");
    if (!triggers || !triggers->n_triggers)
        return true;
    if (c->config->duration_ms)
        return REFUSE(c, "Use trigger_timeout_ms alone.", "duration_ms cannot go with triggers");
    if (!triggers->trigger_timeout_ms || triggers->trigger_timeout_ms * MILLISECOND > MAX_DURATION)
        return REFUSE(c, "Give one of at most 7 days.", "triggers need a trigger_timeout_ms");
    return true;
}

static bool refuse_no_target(const struct checker *c, const char *source)
{
    return REFUSE(c, "Give it a process_cmdline or a pid.",
                  "%s names no process, so it would record nothing", source);
}

static bool check_process_name(const struct checker *c, const char *name)
{
    const char *remedy = "Give the name as 'heaplapse ps' shows it.";
    if (strlen(name) > MAX_PROCESS_NAME)
        return REFUSE(c, remedy, "a process name is longer than %d bytes", MAX_PROCESS_NAME);
    const char *matched = text_base_name(name); /* the profilers also cut it at an '@' */
    if (!*matched || *name == '@')
        return REFUSE(c, remedy, "no process can have the name '%s'", name);
    if (strchr(name, '*') != strrchr(name, '*'))
        return REFUSE(c, "Use one '*' at most.", "'%s' would match no process", name);
    return true;
}

/* Names for Java dumps and CPU samples, which share their matching. */
static bool check_patterns(const struct checker *c, char *const *names, size_t count)
{
    struct since patterns = {ANDROID_13};
    for (size_t i = 0; i < count; i++) {
        if (!check_process_name(c, names[i]))
            return false;
        if (strchr(names[i], '*') && !device_knows(c->device, patterns))
            return REFUSE(c, "Name each process in full.",
                          "the '*' in '%s' needs Android 13, and the device has %s", names[i],
                          device_label(c->device, patterns).text);
    }
    return true;
}

static bool check_native_targets(const struct checker *c, const Cfg__Heapprofd *native)
{
    if (!native->all && native->n_process_cmdline + native->n_pid == 0)
        return refuse_no_target(c, SOURCE_HEAPPROFD);
    if (native->no_running && native->no_startup)
        return REFUSE(c, "Leave one out.", "%s together leave no process to profile",
                      say(c, "--only-new and --only-running", "no_running and no_startup"));
    if (native->no_running && native->n_pid)
        return REFUSE(c, "Give the process by name.", "a pid is a running process, which %s skips",
                      say(c, "--only-new", "no_running"));
    for (size_t i = 0; i < native->n_process_cmdline; i++) {
        const char *name = native->process_cmdline[i];
        if (!check_process_name(c, name))
            return false;
        if (strchr(name, '*') &&
            !(native->no_startup && device_knows(c->device, (struct since){0, 57})))
            return REFUSE(c,
                          say(c, "Name each process in full, or use --package.",
                              "Name each process in full."),
                          "heapprofd takes the '*' in '%s' only from Perfetto v57, and with %s",
                          name, say(c, "--only-running", "no_startup"));
    }
    if (native->all)
        buf_add_text(c->notes, "profiling every process slows the device, and on a userdebug build "
                               "can crash zygote\n");
    return true;
}

static bool check_heaps(const struct checker *c, const Cfg__Heapprofd *native)
{
    if (native->n_heaps + native->n_exclude_heaps > MAX_HEAPS)
        return REFUSE(c, "Name fewer.", "heapprofd drops all but the first %d heaps", MAX_HEAPS);
    for (size_t i = 0; i < native->n_heaps; i++)
        if (!*native->heaps[i] || strlen(native->heaps[i]) > MAX_HEAP_NAME)
            return REFUSE(c, "A name has from 1 to 63 bytes.", "no heap can have the name '%s'",
                          native->heaps[i]);

    size_t heap_count = native->n_heaps ? native->n_heaps : !native->all_heaps;
    if (native->n_heap_sampling_intervals && native->n_heap_sampling_intervals != heap_count)
        return REFUSE(c, "Give one for each heap, or none.",
                      "there are %zu heap_sampling_intervals for %zu heap%s",
                      native->n_heap_sampling_intervals, heap_count, plural((int64_t)heap_count));
    for (size_t i = 0; i < native->n_heap_sampling_intervals; i++)
        if (!native->heap_sampling_intervals[i])
            return REFUSE(c, "The least is one byte.",
                          "heapprofd records nothing when a heap's sampling interval is 0");
    return true;
}

static bool check_sampling(const struct checker *c, const Cfg__Heapprofd *native)
{
    const char *sampling_name = say(c, "--sampling", "sampling_interval_bytes");
    const char *shared_name = say(c, "--shared-memory", "shmem_size_bytes");
    bool is_old = !device_knows(c->device, (struct since){ANDROID_12});
    uint64_t sampling = native->sampling_interval_bytes, shared = native->shmem_size_bytes;
    if (!sampling && (is_old || native->all_heaps || !native->n_heap_sampling_intervals))
        return REFUSE(
            c,
            say(c, "Use 1B for every allocation, or leave it out.",
                "Set it to 32768, or to 1 for every allocation."),
            "%s of 0 crashes the app on Android 10 and 11, and records nothing on later ones",
            sampling_name);
    if (shared &&
        (shared & (shared - 1) || shared < MIN_SHARED_MEMORY || shared > MAX_SHARED_MEMORY))
        return REFUSE(c, "Use a power of two from 16 KiB to 256 MiB.",
                      "%s of %" PRIu64 " bytes gives an empty profile", shared_name, shared);
    if (native->block_client && sampling && sampling < FINE_SAMPLING) {
        if (is_old && shared && shared < MIB)
            return REFUSE(c, "Sample less often, or share at least 1 MiB.",
                          "so small a %s and %s can lock the app up on Android 10 and 11",
                          sampling_name, shared_name);
        buf_printf(c->notes,
                   "%s of %s unwinds nearly every allocation; the app will be very slow\n",
                   sampling_name, size_label((int64_t)sampling).text);
    }
    if (native->stream_allocations)
        return REFUSE(c, "Leave it out.", "stream_allocations records no stacks and no dumps");
    return true;
}

static bool check_java(const struct checker *c, const Cfg__SourceConfig *source)
{
    const Cfg__JavaHprof *java = source->java_hprof_config;
    if (!java || java->n_process_cmdline + java->n_pid == 0)
        return refuse_no_target(c, source->name);
    if (strcmp(source->name, SOURCE_JAVA_OOM) == 0 && java->n_pid)
        return REFUSE(c, "Give the process by name.", "%s ignores pids",
                      say(c, "--oom", source->name));
    if (java->n_pid && c->device->api_level == ANDROID_11)
        buf_add_text(c->notes, "Android 11 takes no Java dump by pid alone; 'record' adds the "
                               "process's name\n");
    const Cfg__JavaDumps *dumps = java->continuous_dump_config;
    if (dumps && dumps->dump_interval_ms && !dumps->dump_phase_ms)
        buf_add_text(c->notes,
                     "with no dump_phase_ms, a second Java dump follows the first at once\n");
    return check_patterns(c, java->process_cmdline, java->n_process_cmdline);
}

static bool check_perf(const struct checker *c, const Cfg__Perf *perf)
{
    if (perf->ring_buffer_pages & (perf->ring_buffer_pages - 1))
        return REFUSE(c, "Use a power of two.", "ring_buffer_pages of %" PRIu32 " gives no samples",
                      perf->ring_buffer_pages);
    const Cfg__Scope *scope = perf->callstack_sampling ? perf->callstack_sampling->scope : NULL;
    return !scope || check_patterns(c, scope->target_cmdline, scope->n_target_cmdline);
}

static bool check_sys_stats(const struct checker *c, const Cfg__SysStats *stats)
{
    uint32_t periods[] = {
        stats->meminfo_period_ms,  stats->vmstat_period_ms,  stats->stat_period_ms,
        stats->devfreq_period_ms,  stats->cpufreq_period_ms, stats->buddyinfo_period_ms,
        stats->diskstat_period_ms, stats->psi_period_ms,     stats->thermal_period_ms,
        stats->cpuidle_period_ms,  stats->gpufreq_period_ms, stats->slab_period_ms,
    };
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        if (periods[i]) {
            periods[i] = MAX_OF(periods[i], 10); /* as traced_probes does */
            least = MIN_OF(least, periods[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(periods); i++)
        if (periods[i] % least)
            return REFUSE(c, "Make each period a multiple of the shortest.",
                          "linux.sys_stats polls nothing with periods of %" PRIu32 " and %" PRIu32
                          " ms",
                          least, periods[i]);
    return true;
}

static bool check_source(const struct checker *c, const Cfg__SourceConfig *source)
{
    if (!source || !source->name)
        return REFUSE(c, "Write each as: data_sources { config { name: \"...\" } }",
                      "a data source has no name");
    uint32_t buffer = tracecfg_buffer_of(c->config, source);
    if (buffer == NONE || (source->target_buffer && source->target_buffer != buffer))
        return REFUSE(c, "target_buffer counts from 0, and must agree with any target_buffer_name.",
                      "%s writes to a buffer that the config does not have", source->name);

    struct bytes name = bytes_of_text(source->name);
    if (bytes_is(name, SOURCE_HEAPPROFD)) {
        const Cfg__Heapprofd *native = source->heapprofd_config;
        if (!native)
            return refuse_no_target(c, source->name);
        return check_native_targets(c, native) && check_heaps(c, native) &&
               check_sampling(c, native);
    }
    if (bytes_is(name, SOURCE_JAVA) || bytes_is(name, SOURCE_JAVA_OOM))
        return check_java(c, source);
    if (source->heapprofd_config || source->java_hprof_config)
        return REFUSE(
            c, "The profilers are " SOURCE_HEAPPROFD ", " SOURCE_JAVA " and " SOURCE_JAVA_OOM ".",
            "the data source '%s' has a profiler's settings but not its name", source->name);
    if (source->perf_event_config && !check_perf(c, source->perf_event_config))
        return false;
    return !source->sys_stats_config || check_sys_stats(c, source->sys_stats_config);
}

static void note_risks(const struct checker *c, const struct tracecfg_summary *summary)
{
    bool stop_waits = device_knows(c->device, (struct since){ANDROID_11});
    if (stop_waits && (summary->native.on || summary->java.on || summary->oom.on) &&
        summary->stop_timeout <= 5 * SECOND)
        buf_printf(c->notes, "the last dump is lost if it takes over %s; raise %s\n",
                   duration_label(summary->stop_timeout).text,
                   say(c, "--stop-timeout", "data_source_stop_timeout_ms"));
    if (!stop_waits && summary->native.on && c->config->flush_period_ms)
        buf_add_text(c->notes, "on Android 10 each flush_period_ms is also a heap dump\n");

    int64_t total = 0, ram = c->device->ram_bytes;
    for (size_t i = 0; i < summary->buffers.count; i++)
        total += summary->buffers.at[i].size;
    if (total >= (ram ? ram / 4 : GIB))
        buf_printf(
            c->notes,
            "the buffers take %s of the device's RAM, which adds to the pressure being measured\n",
            size_label(total).text);
}

bool tracecfg_check(struct tracecfg *config, enum author author,
                    const struct tracecfg_device *device, struct error *err)
{
    const Cfg__TraceConfig *message = config->message;
    const struct checker c = {message, author, device, &config->notes, err};
    if (config->bytes.size > MAX_CONFIG_SIZE)
        return REFUSE(&c, "traced takes at most 128 KiB.", "the config has %s",
                      size_label((int64_t)config->bytes.size).text);
    if (message->n_data_sources == 0)
        return REFUSE(&c, "'heaplapse config APP' shows a whole one.",
                      "the config has no data source, so it would record nothing");
    if (!check_buffers(&c) || !check_timing(&c))
        return false;
    for (size_t i = 0; i < message->n_data_sources; i++)
        if (!check_source(&c, message->data_sources[i]->config))
            return false;
    note_risks(&c, &config->summary);
    return versions_check_config(message, device, &config->notes, err) &&
           buf_check(&config->notes, err);
}
