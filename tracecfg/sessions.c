/* Each function packs shallow copies of the config's parts end to end, which protobuf reads as one
 * message. */
#include "tracecfg/sessions.h"

#include "tracecfg/draft.h"

#define NO_PRODUCER "heaplapse.in_a_session_of_its_own"
#define LONGEST_LEAD (30 * SECOND)

enum { FILE_WRITE_PERIOD_MS = 2000, FILE_FLUSH_PERIOD_MS = 30000 };

static bool source_is(const Cfg__Source *source, const char *name)
{
    return strcmp(source->config->name, name) == 0;
}

bool tracecfg_without_java(struct tracecfg *out, const struct tracecfg *config, struct error *err)
{
    *out = (struct tracecfg){0};
    char *filter = (char *)NO_PRODUCER;
    Cfg__TraceConfig rest = *config->message;
    rest.n_data_sources = 0;
    proto_pack(&out->bytes, &rest.base);
    for (size_t i = 0; i < config->message->n_data_sources; i++) {
        Cfg__Source source = *config->message->data_sources[i];
        if (source_is(&source, SOURCE_JAVA)) {
            source.n_producer_name_filter = 1;
            source.producer_name_filter = &filter;
            source.base.n_unknown_fields = 0; /* a filter by regex would let producers in again */
        }
        proto_pack_field(&out->bytes, FIELD_DATA_SOURCES, &source.base);
    }
    return tracecfg_refresh(out, err);
}

static void set_java_targets(Cfg__JavaHprof *java, const struct java_targets *targets)
{
    java->n_process_cmdline = targets->names.count;
    java->process_cmdline = (char **)targets->names.at;
    java->n_pid = targets->pids.count;
    java->pid = targets->pids.at;
}

bool tracecfg_java_alone(struct tracecfg *out, const struct tracecfg *config,
                         const struct java_session_request *request,
                         const struct tracecfg_options *options,
                         const struct tracecfg_device *device, struct error *err)
{
    const Cfg__TraceConfig *message = config->message;
    const struct tracecfg_summary *summary = &config->summary;
    Cfg__Buffer buffer = CFG__BUFFER__INIT, *buffers = &buffer;
    Cfg__JavaHprof java = CFG__JAVA_HPROF__INIT;
    buffer.size_kb = buffer_size_kb(amount_or(options->java_buffer, JAVA_BUFFER));
    buffer.has_size_kb = true;
    java.n_ignored_types = options->ignored_classes.count;
    java.ignored_types = (char **)options->ignored_classes.at;
    if (summary->java.on)
        buffer = *message->buffers[summary->java.buffer];
    for (size_t i = message->n_data_sources; i-- > 0;)
        if (source_is(message->data_sources[i], SOURCE_JAVA))
            java = *message->data_sources[i]->config->java_hprof_config;

    Cfg__JavaDumps dumps = CFG__JAVA_DUMPS__INIT;
    if (java.continuous_dump_config)
        dumps = *java.continuous_dump_config;
    PROTO_SET(&dumps, dump_interval_ms, milliseconds(request->interval));
    PROTO_SET(&dumps, dump_phase_ms, milliseconds(request->phase));
    java.continuous_dump_config = request->interval ? &dumps : NULL;
    set_java_targets(&java, &request->targets);

    Cfg__SourceConfig settings = CFG__SOURCE_CONFIG__INIT;
    settings.name = (char *)SOURCE_JAVA;
    settings.java_hprof_config = &java;
    Cfg__Source source = CFG__SOURCE__INIT, *sources = &source;
    source.config = &settings;
    Cfg__TraceConfig whole = CFG__TRACE_CONFIG__INIT;
    whole.n_buffers = whole.n_data_sources = 1;
    whole.buffers = &buffers;
    whole.data_sources = &sources;
    PROTO_SET(&whole, flush_timeout_ms, milliseconds(summary->flush_timeout));
    PROTO_SET(&whole, data_source_stop_timeout_ms, milliseconds(summary->stop_timeout));
    PROTO_SET(&whole, duration_ms, milliseconds(request->duration));
    if (request->compresses && summary->compressed)
        PROTO_SET(&whole, compression_type,
                  CFG__TRACE_CONFIG__COMPRESSION_TYPE__COMPRESSION_TYPE_DEFLATE);

    *out = (struct tracecfg){0};
    proto_pack(&out->bytes, &whole.base);
    return tracecfg_refresh(out, err) && tracecfg_check(out, AUTHOR_FLAGS, device, err);
}

/* How long before the bound the last dump begins: as long as it can be without another beginning.
 * Dumps only ever come late, since each is timed from the one before. */
static int64_t lead_of(int64_t interval)
{
    return MIN_OF(interval / 10 * 9, LONGEST_LEAD);
}

static uint32_t phase_ms_for(uint32_t interval_ms, int64_t bound)
{
    int64_t last = bound - lead_of(interval_ms * MILLISECOND);
    uint32_t phase_ms = milliseconds(last) % interval_ms;
    return phase_ms ? phase_ms : interval_ms;
}

/* `bound` is zero where a trigger decides the end. */
static void add_detached_source(struct buf *out, const Cfg__Source *original,
                                const struct detached_request *request, int64_t duration,
                                int64_t bound)
{
    Cfg__Source source = *original;
    Cfg__SourceConfig settings = *source.config;
    Cfg__Heapprofd native;
    Cfg__NativeDumps native_dumps = CFG__NATIVE_DUMPS__INIT;
    Cfg__JavaHprof java;
    Cfg__JavaDumps java_dumps;
    if (source_is(&source, SOURCE_HEAPPROFD) && bound) {
        native = *settings.heapprofd_config;
        uint32_t interval_ms =
            native.continuous_dump_config ? native.continuous_dump_config->dump_interval_ms : 0;
        interval_ms = interval_ms ? interval_ms : milliseconds(duration);
        PROTO_SET(&native_dumps, dump_interval_ms, interval_ms);
        PROTO_SET(&native_dumps, dump_phase_ms, phase_ms_for(interval_ms, bound));
        native.continuous_dump_config = &native_dumps;
        settings.heapprofd_config = &native;
    } else if (source_is(&source, SOURCE_JAVA)) {
        java = *settings.java_hprof_config;
        if (request->java_targets)
            set_java_targets(&java, request->java_targets);
        if (bound && java.continuous_dump_config && java.continuous_dump_config->dump_interval_ms) {
            java_dumps = *java.continuous_dump_config;
            PROTO_SET(&java_dumps, dump_phase_ms, phase_ms_for(java_dumps.dump_interval_ms, bound));
            java.continuous_dump_config = &java_dumps;
        }
        settings.java_hprof_config = &java;
    }
    source.config = &settings;
    proto_pack_field(out, FIELD_DATA_SOURCES, &source.base);
}

/* Nor does traced wait for the dump at an OutOfMemoryError, so the delay must cover it. */
static void add_detached_triggers(struct buf *out, const struct tracecfg *config)
{
    Cfg__TraceConfig change = CFG__TRACE_CONFIG__INIT;
    Cfg__Triggers one = *config->message->trigger_config;
    change.trigger_config = &one;
    for (size_t i = 0; i < config->message->trigger_config->n_triggers; i++) {
        Cfg__Trigger trigger = *config->message->trigger_config->triggers[i], *list = &trigger;
        if (config->summary.oom.on)
            PROTO_SET(&trigger, stop_delay_ms,
                      MAX_OF(trigger.stop_delay_ms, milliseconds(config->summary.stop_timeout)));
        one.n_triggers = 1;
        one.triggers = &list;
        proto_pack(out, &change.base);
    }
}

bool tracecfg_detached(struct tracecfg *out, const struct tracecfg *config,
                       const struct detached_request *request, const struct tracecfg_device *device,
                       struct error *err)
{
    const Cfg__TraceConfig *message = config->message;
    const struct tracecfg_summary *summary = &config->summary;
    int64_t duration = summary->duration ? summary->duration : MAX_DURATION, bound = 0;
    Cfg__TraceConfig rest = *message;
    rest.n_buffers = rest.n_data_sources = 0;
    rest.trigger_config = NULL;
    rest.output_path = NULL; /* the perfetto command opens the file */
    if (!summary->has_triggers) {
        int64_t native = summary->native.interval ? summary->native.interval : duration;
        int64_t lead = lead_of(MAX_OF(summary->native.on ? native : 0, summary->java.interval));
        bound = MIN_OF(duration + lead, MAX_DURATION);
        PROTO_SET(&rest, duration_ms, milliseconds(bound));
    }
    PROTO_SET(&rest, write_into_file, true);
    if (request->max_size)
        PROTO_SET(&rest, max_file_size_bytes, (uint64_t)request->max_size);
    if (!rest.file_write_period_ms)
        PROTO_SET(&rest, file_write_period_ms, FILE_WRITE_PERIOD_MS);
    /* Process names stay with their producer until a flush. On Android 10 a flush is a dump. */
    if (!rest.flush_period_ms && device_knows(device, (struct since){ANDROID_11}))
        PROTO_SET(&rest, flush_period_ms, FILE_FLUSH_PERIOD_MS);

    *out = (struct tracecfg){0};
    proto_pack(&out->bytes, &rest.base);
    if (summary->has_triggers)
        add_detached_triggers(&out->bytes, config);
    for (size_t i = 0; i < message->n_buffers; i++) {
        Cfg__Buffer buffer = *message->buffers[i];
        if (request->makes_rings)
            PROTO_SET(&buffer, fill_policy, CFG__BUFFER__POLICY__RING_BUFFER);
        proto_pack_field(&out->bytes, FIELD_BUFFERS, &buffer.base);
    }
    for (size_t i = 0; i < message->n_data_sources; i++)
        add_detached_source(&out->bytes, message->data_sources[i], request, duration, bound);
    return tracecfg_refresh(out, err);
}
