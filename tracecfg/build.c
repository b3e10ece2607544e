/* The configs that heaplapse sends: which data sources each has, and in which buffers. */
#include "base/file.h"
#include "tracecfg/draft.h"

/* Upper bounds, which cost nothing when the last dump is quick. traced's own are 5 s. */
#define FLUSH_TIMEOUT (30 * SECOND)
#define STOP_TIMEOUT (100 * SECOND)

#define OOM_TRIGGER "com.android.telemetry.art-outofmemory"
enum { OOM_STOP_DELAY_MS = 500 };

static bool refuse(struct error *err, const char *cause, const char *remedy)
{
    error_set(err, ERROR_USAGE, "%s", cause);
    return error_advise(err, "%s", remedy);
}

static bool has_other_heaps(const struct tracecfg_options *options)
{
    return options->java_allocations || options->all_heaps || options->custom_heaps.count;
}

static bool check_contradictions(const struct tracecfg_options *o, struct error *err)
{
    const struct {
        bool holds;
        const char *cause, *remedy;
    } rules[] = {
        {o->no_java && (o->java || (o->smaps && !o->oom)),
         "--no-java leaves no Java dump for --java or --smaps", "Leave one out."},
        {o->peak && o->no_native && !has_other_heaps(o), "--no-native leaves no heap for --peak",
         "Leave one out."},
        {o->excluded_heaps.count && !o->all_heaps, "--exclude-heap needs --all-heaps",
         "Without it, only the heaps that you name are recorded."},
        {o->no_block && o->block_timeout.given,
         "--no-block leaves nothing for --block-timeout to limit", "Leave one out."},
        {(o->cpu_kernel || o->cpu_rate.given) && !o->cpu, "--cpu-rate and --cpu-kernel need --cpu",
         "Add --cpu."},
        {o->zstd_level.given && o->compression != TRACECFG_ZSTD, "--zstd-level needs zstd",
         "Add --compression zstd."},
        {o->system_memory && o->counter_interval.given && !o->counter_interval.value,
         "--system-memory records nothing with a --counter-interval of 0", "Leave one out."},
        {o->restart && (o->pids.count || o->names.count + o->packages.count == 0),
         "--restart needs the app by name, since its pid will change", "Give APP or --package."},
        {o->restart && o->only_running, "--only-running would skip the app that --restart launches",
         "Leave one out."},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].holds)
            return refuse(err, rules[i].cause, rules[i].remedy);
    return true;
}

/* Java dumps are on unless they are turned off, or could not work. */
static bool choose_java(struct draft *draft, bool has_target)
{
    const struct tracecfg_options *options = &draft->options;
    struct buf *notes = &draft->config->notes;
    bool is_asked = options->java || options->smaps || options->java_interval.given;
    if (options->no_java)
        return true;
    if (!draft_knows(draft, ANDROID_11, 0)) {
        buf_add_text(
            notes,
            "Java dumps are left out: they need Android 11, and the device has Android 10\n");
        return draft->native ||
               refuse(draft->err, "Android 10 has no Java dumps, so --no-native leaves no heap",
                      "Use a newer device, or add --no-java to record counters alone.");
    }
    if (options->all_processes && !has_target)
        buf_add_text(notes,
                     "Java dumps are left out: they are taken only of processes that you name\n");
    else if (draft->device->java_is_opt_in && !is_asked)
        buf_add_text(
            notes,
            "Java dumps are left out, since this may not be Android; --java asks for them\n");
    else
        draft->java = true;
    return true;
}

static bool choose_profilers(struct draft *draft)
{
    const struct tracecfg_options *options = &draft->options;
    bool has_target = draft->names.count + draft->pids.count > 0;
    draft->native = !options->no_native || has_other_heaps(options);
    if (!choose_java(draft, has_target))
        return false;
    bool profiles = draft->native || draft->java || options->cpu;
    if ((profiles || options->oom) && !has_target && !options->all_processes)
        return refuse(draft->err, "no process is named, so there would be nothing to record",
                      "Give APP, --package or --pid; 'heaplapse ps' lists what runs. "
                      "For memory counters alone, give --no-native --no-java.");
    draft->awaits_trigger = options->oom && !profiles;
    if (draft->awaits_trigger)
        buf_printf(
            &draft->config->notes,
            "--oom waits up to %s for an OutOfMemoryError, takes one Java dump then, and "
            "records nothing before it\n",
            duration_label(options->duration.value ? options->duration.value : MAX_DURATION).text);
    return true;
}

static void set_timeouts(const struct draft *draft, Cfg__TraceConfig *whole)
{
    PROTO_SET(whole, flush_timeout_ms,
              milliseconds(amount_or(draft->options.flush_timeout, FLUSH_TIMEOUT)));
    if (draft_knows(draft, ANDROID_11, 0))
        PROTO_SET(whole, data_source_stop_timeout_ms,
                  milliseconds(amount_or(draft->options.stop_timeout, STOP_TIMEOUT)));
}

static void add_sources(struct draft *draft)
{
    const struct tracecfg_options *options = &draft->options;
    /* Each process's name is written once, so this buffer must keep its oldest data. */
    uint32_t counters = draft_add_buffer(draft, options->counter_buffer.value, TRACECFG_DISCARD);
    enum tracecfg_policy policy = draft->awaits_trigger ? TRACECFG_DISCARD : options->buffer_policy;
    draft_add_process_stats(draft, counters);
    if (!draft->device->lacks_packages)
        draft_add_target_packages(draft, counters);
    if (options->system_memory)
        draft_add_system_memory(draft, counters);
    if (draft->native)
        draft_add_native(draft, draft_add_buffer(draft, options->native_buffer.value, policy));
    if (draft->java || options->oom) {
        uint32_t graphs = draft_add_buffer(draft, options->java_buffer.value, policy);
        if (draft->java)
            draft_add_java(draft, SOURCE_JAVA, graphs);
        if (options->oom)
            draft_add_java(draft, SOURCE_JAVA_OOM, graphs);
    }
    if (options->cpu)
        draft_add_cpu(draft, draft_add_buffer(draft, options->cpu_buffer.value, policy));
}

static bool finish_main(struct draft *draft)
{
    const struct tracecfg_options *options = &draft->options;
    Cfg__TraceConfig whole = CFG__TRACE_CONFIG__INIT;
    set_timeouts(draft, &whole);

    /* Deflate is asked for beside zstd, for a traced that was built without it. */
    Cfg__Zstd zstd = CFG__ZSTD__INIT;
    Cfg__Compression compression = CFG__COMPRESSION__INIT;
    if (options->zstd_level.given)
        PROTO_SET(&zstd, level, (int32_t)options->zstd_level.value);
    compression.zstd = &zstd;
    if (options->compression == TRACECFG_ZSTD)
        whole.compression = &compression;
    if (options->compression != TRACECFG_PLAIN && draft_knows(draft, ANDROID_11, 0))
        PROTO_SET(&whole, compression_type,
                  CFG__TRACE_CONFIG__COMPRESSION_TYPE__COMPRESSION_TYPE_DEFLATE);

    int64_t duration = options->duration.value;
    Cfg__Trigger trigger = CFG__TRIGGER__INIT, *trigger_list = &trigger;
    Cfg__Triggers triggers = CFG__TRIGGERS__INIT;
    if (draft->awaits_trigger) {
        trigger.name = (char *)OOM_TRIGGER;
        PROTO_SET(&trigger, stop_delay_ms, OOM_STOP_DELAY_MS);
        triggers.triggers = &trigger_list;
        triggers.n_triggers = 1;
        PROTO_SET(&triggers, trigger_mode, CFG__TRIGGERS__MODE__START_TRACING);
        PROTO_SET(&triggers, trigger_timeout_ms, milliseconds(duration ? duration : MAX_DURATION));
        whole.trigger_config = &triggers;
    } else if (duration) {
        PROTO_SET(&whole, duration_ms, milliseconds(duration));
    }
    return draft_finish(draft, &whole);
}

static bool load(struct tracecfg *config, const struct tracecfg_options *options,
                 const struct tracecfg_device *device, struct error *err)
{
    struct buf content = {0};
    bool ok = file_load(options->config_path, MIB, &content, err) &&
              (tracecfg_read(config, buf_bytes(&content), device, err) ||
               error_prefix(err, "%s", options->config_path));
    buf_destroy(&content);
    return ok && (!options->duration.given ||
                  tracecfg_set_duration(config, options->duration.value, err));
}

bool tracecfg_build(struct tracecfg *config, const struct tracecfg_options *options,
                    const struct tracecfg_device *device, struct error *err)
{
    *config = (struct tracecfg){0};
    if (!check_contradictions(options, err))
        return false;
    if (options->config_path)
        return load(config, options, device, err);
    struct draft draft;
    if (draft_start(&draft, config, options, device, err) && choose_profilers(&draft)) {
        draft_fill_defaults(&draft);
        add_sources(&draft);
    }
    return finish_main(&draft);
}

/* Side configs */

/* A process is named once, or else again after each `naming_period`. */
static bool build_counters(struct tracecfg *config, const struct tracecfg_options *options,
                           int64_t naming_period, const struct tracecfg_device *device,
                           struct error *err)
{
    Cfg__TraceConfig whole = CFG__TRACE_CONFIG__INIT;
    Cfg__IncrementalState incremental = CFG__INCREMENTAL_STATE__INIT;
    PROTO_SET(&incremental, clear_period_ms, milliseconds(naming_period));
    whole.incremental_state_config = naming_period ? &incremental : NULL;
    struct draft draft;
    if (draft_start(&draft, config, options, device, err)) {
        uint32_t buffer = draft_add_buffer(&draft, 4 * MIB, options->buffer_policy);
        draft_add_process_stats(&draft, buffer);
        draft_add_packages(&draft, buffer);
        if (options->system_memory)
            draft_add_system_memory(&draft, buffer);
    }
    return draft_finish(&draft, &whole);
}

bool tracecfg_build_scan(struct tracecfg *config, const struct tracecfg_device *device,
                         struct error *err)
{
    struct tracecfg_options options = {.counter_interval = {true, 100 * MILLISECOND},
                                       .buffer_policy = TRACECFG_DISCARD};
    return build_counters(config, &options, 0, device, err);
}

bool tracecfg_build_monitor(struct tracecfg *config, int64_t interval,
                            const struct tracecfg_device *device, struct error *err)
{
    struct tracecfg_options options = {.counter_interval = {true, interval}, .system_memory = true};
    /* An app gets its name a moment after its pid, and a pid may be used again. */
    return build_counters(config, &options, 5 * interval, device, err);
}

bool tracecfg_build_native(struct tracecfg *config, const struct tracecfg_options *options,
                           const struct tracecfg_device *device, struct error *err)
{
    Cfg__TraceConfig whole = CFG__TRACE_CONFIG__INIT;
    struct draft draft;
    if (draft_start(&draft, config, options, device, err)) {
        draft.native = true;
        set_timeouts(&draft, &whole);
        draft_fill_defaults(&draft);
        draft_add_native(&draft, draft_add_buffer(&draft, draft.options.native_buffer.value,
                                                  options->buffer_policy));
    }
    return draft_finish(&draft, &whole);
}
