#include "tracecfg/draft.h"

#define MIN_BUFFER (4 * KIB)
#define MAX_BUFFER (4 * GIB - MIN_BUFFER)
#define MAX_KILOBYTES (UINT32_MAX * KIB)
#define AT(member) offsetof(struct tracecfg_options, member)

/* What fits the config's fields and means something to the device. */
static const struct limit {
    const char *flag;
    size_t offset; /* of a struct amount */
    struct label (*label)(int64_t);
    int64_t least, most;
    bool takes_zero;
} limits[] = {
    {"--duration", AT(duration), duration_label, MILLISECOND, MAX_DURATION, true},
    {"--dump-interval", AT(dump_interval), duration_label, MILLISECOND, MAX_DURATION, true},
    {"--native-interval", AT(native_interval), duration_label, MILLISECOND, MAX_DURATION, true},
    {"--java-interval", AT(java_interval), duration_label, MILLISECOND, MAX_DURATION, true},
    {"--counter-interval", AT(counter_interval), duration_label, 100 * MILLISECOND, MAX_DURATION,
     true},
    {"--block-timeout", AT(block_timeout), duration_label, MILLISECOND, HOUR},
    {"--max-profiler-cpu", AT(max_profiler_cpu), duration_label, SECOND, MAX_DURATION},
    {"--flush-timeout", AT(flush_timeout), duration_label, MILLISECOND, HOUR},
    {"--stop-timeout", AT(stop_timeout), duration_label, MILLISECOND, HOUR},
    {"--sampling", AT(sampling), size_label, 1, GIB, true}, /* check.c explains zero */
    {"--adaptive-sampling", AT(adaptive_sampling), size_label, 1, GIB},
    {"--shared-memory", AT(shared_memory), size_label, 16 * KIB, 256 * MIB},
    {"--min-memory", AT(min_memory), size_label, KIB, MAX_KILOBYTES},
    {"--min-java-heap", AT(min_java_heap), size_label, KIB, MAX_KILOBYTES},
    {"--max-profiler-memory", AT(max_profiler_memory), size_label, KIB, MAX_KILOBYTES},
    {"--counter-buffer", AT(counter_buffer), size_label, MIN_BUFFER, MAX_BUFFER},
    {"--native-buffer", AT(native_buffer), size_label, MIN_BUFFER, MAX_BUFFER},
    {"--java-buffer", AT(java_buffer), size_label, MIN_BUFFER, MAX_BUFFER},
    {"--cpu-buffer", AT(cpu_buffer), size_label, MIN_BUFFER, MAX_BUFFER},
    {"--cpu-rate", AT(cpu_rate), count_label, 1, 10000},
    {"--zstd-level", AT(zstd_level), count_label, 1, 22},
};

static bool check_limits(const struct tracecfg_options *options, struct error *err)
{
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++) {
        const struct amount *amount = (const void *)((const char *)options + limit->offset);
        if (amount->given && (amount->value < limit->least || amount->value > limit->most) &&
            !(amount->value == 0 && limit->takes_zero))
            return error_set(err, ERROR_USAGE, "%s must be from %s to %s", limit->flag,
                             limit->label(limit->least).text, limit->label(limit->most).text);
    }
    return true;
}

bool tracecfg_parse_pid(const char *text, uint32_t *pid, struct error *err)
{
    int64_t number;
    struct error ignored = {0};
    if (!integer_parse(text, &number, &ignored) || number < 1 || number > INT32_MAX) {
        error_set(err, ERROR_USAGE, "'%s' is not a pid", text);
        return error_advise(err, "Give a process's name without --pid.");
    }
    *pid = (uint32_t)number;
    return true;
}

struct package_name package_of(const char *process_name)
{
    struct package_name package = {0};
    size_t size = strcspn(process_name, ":");
    if (size < sizeof package.text && memchr(process_name, '.', size) && *process_name != '-' &&
        !memchr(process_name, '*', size))
        memcpy(package.text, process_name, size);
    return package;
}

const char *draft_keep(struct draft *draft, struct bytes text)
{
    uint32_t index = intern_add(&draft->texts, text, draft->err);
    return index == NONE ? "" : intern_text(&draft->texts, index);
}

static bool add_names(struct draft *draft, const text_vec *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->at[i];
        if (*name && !name[strspn(name, "0123456789")]) {
            error_set(draft->err, ERROR_USAGE, "'%s' is a number, not a process's name", name);
            return error_advise(draft->err, "Use --pid %s.", name);
        }
        if (intern_find(&draft->texts, bytes_of_text(name)) != NONE)
            continue;
        name = draft_keep(draft, bytes_of_text(name));
        if (!vec_push(&draft->names, name, draft->err) ||
            !vec_push(&draft->patterns, name, draft->err))
            return false;
    }
    return true;
}

static bool gather_targets(struct draft *draft)
{
    const struct tracecfg_options *options = &draft->options;
    if (!add_names(draft, &options->names) || !add_names(draft, &options->packages) ||
        (options->packages.count && !add_names(draft, &draft->device->package_processes)))
        return false;
    for (size_t i = 0; i < options->packages.count && draft_knows(draft, ANDROID_13, 0); i++) {
        char *pattern = mem_format(draft->err, "%s:*", options->packages.at[i]);
        const char *kept = pattern ? draft_keep(draft, bytes_of_text(pattern)) : NULL;
        free(pattern);
        if (!kept || !vec_push(&draft->patterns, kept, draft->err))
            return false;
    }
    for (size_t i = 0; i < options->pids.count; i++) {
        uint32_t pid = 0;
        if (!tracecfg_parse_pid(options->pids.at[i], &pid, draft->err) ||
            !vec_push(&draft->pids, pid, draft->err))
            return false;
    }
    return !error_is_set(draft->err);
}

bool draft_start(struct draft *draft, struct tracecfg *config,
                 const struct tracecfg_options *options, const struct tracecfg_device *device,
                 struct error *err)
{
    *config = (struct tracecfg){0};
    *draft = (struct draft){.config = config, .device = device, .err = err, .options = *options};
    return check_limits(options, err) &&
           versions_fit_options(&draft->options, device, &config->notes, err) &&
           gather_targets(draft);
}

/* traced crashes on Android 10 and 11 unless it is whole pages. */
uint32_t buffer_size_kb(int64_t size)
{
    return (uint32_t)((size + MIN_BUFFER - 1) / MIN_BUFFER * (MIN_BUFFER / KIB));
}

uint32_t draft_add_buffer(struct draft *draft, int64_t size, enum tracecfg_policy policy)
{
    Cfg__Buffer buffer = CFG__BUFFER__INIT;
    PROTO_SET(&buffer, size_kb, buffer_size_kb(size));
    PROTO_SET(&buffer, fill_policy,
              policy == TRACECFG_RING ? CFG__BUFFER__POLICY__RING_BUFFER
                                      : CFG__BUFFER__POLICY__DISCARD);
    proto_pack_field(&draft->config->bytes, FIELD_BUFFERS, &buffer.base);
    return draft->buffer_count++;
}

void draft_add_source(struct draft *draft, const char *name, uint32_t buffer,
                      Cfg__SourceConfig *settings)
{
    settings->name = (char *)name;
    PROTO_SET(settings, target_buffer, buffer); /* by index: names work only from Perfetto v54 */
    Cfg__Source source = CFG__SOURCE__INIT;
    source.config = settings;
    proto_pack_field(&draft->config->bytes, FIELD_DATA_SOURCES, &source.base);
}

bool draft_finish(struct draft *draft, const Cfg__TraceConfig *whole)
{
    proto_pack(&draft->config->bytes, &whole->base);
    vec_free(&draft->names);
    vec_free(&draft->patterns);
    vec_free(&draft->pids);
    intern_destroy(&draft->texts);
    return !error_is_set(draft->err) && tracecfg_refresh(draft->config, draft->err) &&
           tracecfg_check(draft->config, AUTHOR_FLAGS, draft->device, draft->err);
}
