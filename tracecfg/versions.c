#include "tracecfg/versions.h"

#include "tracecfg/summary.h"

#include <assert.h>
#include <stdio.h>

/* Each release, with the oldest Perfetto that it shipped. */
static const struct {
    int api_level, release, perfetto_version;
} releases[] = {
    {ANDROID_9, 9, 1},    {ANDROID_10, 10, 2},      {ANDROID_11, 11, 4},
    {ANDROID_12, 12, 15}, {ANDROID_12 + 1, 12, 15}, {ANDROID_13, 13, 25},
    {ANDROID_14, 14, 34}, {ANDROID_15, 15, 45},     {ANDROID_16, 16, 49},
};

enum { RELEASE_TO_API_LEVEL = 20 }; /* the gap between the two, from Android 13 on */

bool tracecfg_parse_android(const char *text, int *api_level, struct error *err)
{
    int64_t number;
    if (!integer_parse(text, &number, err))
        return false;
    if (number < releases[0].release || number > 99)
        return error_set(err, ERROR_USAGE, "%s is neither a release with Perfetto nor an API level",
                         text);
    *api_level = (int)number + (number < 21 ? RELEASE_TO_API_LEVEL : 0);
    for (size_t i = COUNT_OF(releases); i-- > 0;)
        if (releases[i].release == number)
            *api_level = releases[i].api_level;
    return true;
}

/* Zero if it is unknown, or newer than all that we know. */
static int perfetto_version_of(const struct tracecfg_device *device)
{
    for (size_t i = 0; !device->perfetto_version && i < COUNT_OF(releases); i++)
        if (releases[i].api_level == device->api_level)
            return releases[i].perfetto_version;
    return device->perfetto_version;
}

bool device_knows(const struct tracecfg_device *device, struct since since)
{
    int version = perfetto_version_of(device);
    return (!device->api_level || device->api_level >= since.api_level) &&
           (!version || version >= since.perfetto_version);
}

/* "Android 12" or "Perfetto v58" */
static struct label since_label(struct since since)
{
    struct label label;
    if (!since.api_level)
        snprintf(label.text, sizeof label.text, "Perfetto v%d", since.perfetto_version);
    else
        snprintf(label.text, sizeof label.text, "API level %d", since.api_level);
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i].api_level == since.api_level)
            snprintf(label.text, sizeof label.text, "Android %d", releases[i].release);
    return label;
}

struct label device_label(const struct tracecfg_device *device, struct since since)
{
    if (!since.api_level && device->perfetto_version)
        return since_label((struct since){0, device->perfetto_version});
    return since_label((struct since){device->api_level, 0});
}

enum lack { HARMLESS, MISLEADING };

static bool report_lack(const char *what, struct since since, enum lack lack, const char *outcome,
                        const struct tracecfg_device *device, struct buf *notes, struct error *err)
{
    if (lack == HARMLESS) {
        buf_printf(notes, "%s %s: it needs %s, and the device has %s\n", what, outcome,
                   since_label(since).text, device_label(device, since).text);
        return true;
    }
    error_set(err, ERROR_USAGE, "%s needs %s, and the device has %s", what, since_label(since).text,
              device_label(device, since).text);
    return error_advise(err, "Leave it out, or use a newer device.");
}

/* Options */

/* A member is a list, or starts with the bool that tells whether it was given. */
#define MEMBER(name)                                                                               \
    offsetof(struct tracecfg_options, name), sizeof((struct tracecfg_options){0}.name)

static const struct option_age {
    const char *flag;
    size_t offset, size;
    struct since since;
    enum lack lack;
} option_ages[] = {
    {"--java", MEMBER(java), {ANDROID_11}, MISLEADING},
    {"--peak", MEMBER(peak), {ANDROID_11}, MISLEADING},
    {"--only-new", MEMBER(only_new), {ANDROID_11}, MISLEADING},
    {"--only-running", MEMBER(only_running), {ANDROID_11}, MISLEADING},
    {"--java-allocations", MEMBER(java_allocations), {ANDROID_12}, MISLEADING},
    {"--custom-heap", MEMBER(custom_heaps), {ANDROID_12}, MISLEADING},
    {"--all-heaps", MEMBER(all_heaps), {ANDROID_12}, MISLEADING},
    {"--installed-by", MEMBER(installed_by), {ANDROID_12}, MISLEADING},
    {"--cpu", MEMBER(cpu), {ANDROID_12}, MISLEADING},
    {"--oom", MEMBER(oom), {ANDROID_14}, MISLEADING},
    {"--block-timeout", MEMBER(block_timeout), {ANDROID_11}, HARMLESS},
    {"--min-memory", MEMBER(min_memory), {ANDROID_11}, HARMLESS},
    {"--max-profiler-memory", MEMBER(max_profiler_memory), {ANDROID_11}, HARMLESS},
    {"--max-profiler-cpu", MEMBER(max_profiler_cpu), {ANDROID_11}, HARMLESS},
    {"--no-fork-teardown", MEMBER(no_fork_teardown), {ANDROID_11}, HARMLESS},
    {"--no-vfork-detection", MEMBER(no_vfork_detection), {ANDROID_11}, HARMLESS},
    {"--stop-timeout", MEMBER(stop_timeout), {ANDROID_11}, HARMLESS},
    {"--smaps", MEMBER(smaps), {ANDROID_11}, HARMLESS},
    {"--adaptive-sampling", MEMBER(adaptive_sampling), {ANDROID_12}, HARMLESS},
    {"--ignore-class", MEMBER(ignored_classes), {ANDROID_12}, HARMLESS},
    {"--smaps-rollup", MEMBER(smaps_rollup), {0, 35}, HARMLESS},
    {"--dmabuf", MEMBER(dmabuf), {0, 52}, HARMLESS},
    {"--min-java-heap", MEMBER(min_java_heap), {0, 57}, HARMLESS},
};

bool versions_fit_options(struct tracecfg_options *options, const struct tracecfg_device *device,
                          struct buf *notes, struct error *err)
{
    struct since oldest = {ANDROID_10}, zstd = {0, 58};
    if (!device_knows(device, oldest)) {
        error_set(err, ERROR_USAGE, "recording memory needs Android 10, and the device has %s",
                  device_label(device, oldest).text);
        return error_advise(err, "Use a newer device or an emulator.");
    }
    for (const struct option_age *age = option_ages; age < option_ages + COUNT_OF(option_ages);
         age++) {
        void *member = (char *)options + age->offset;
        bool given =
            age->size == sizeof(text_vec) ? ((text_vec *)member)->count > 0 : *(bool *)member;
        if (!given || device_knows(device, age->since))
            continue;
        if (!report_lack(age->flag, age->since, age->lack, "is left out", device, notes, err))
            return false;
        memset(member, 0, age->size);
    }
    if (options->compression == TRACECFG_ZSTD && !device_knows(device, zstd)) {
        options->compression = TRACECFG_DEFLATE;
        report_lack("--compression zstd", zstd, HARMLESS, "becomes deflate", device, notes, err);
    }
    return true;
}

/* Configs */

static const struct field_age {
    const ProtobufCMessageDescriptor *type;
    const char *name;
    struct since since;
    enum lack lack;
} field_ages[] = {
    {&cfg__trace_config__descriptor, "data_source_stop_timeout_ms", {ANDROID_11}, HARMLESS},
    {&cfg__trace_config__descriptor, "output_path", {ANDROID_11}, MISLEADING},
    {&cfg__trace_config__descriptor, "prefer_suspend_clock_for_duration", {ANDROID_14}, HARMLESS},
    {&cfg__trace_config__descriptor, "compression", {0, 58}, HARMLESS},
    {&cfg__heapprofd__descriptor, "no_startup", {ANDROID_11}, HARMLESS},
    {&cfg__heapprofd__descriptor, "no_running", {ANDROID_11}, HARMLESS},
    {&cfg__heapprofd__descriptor, "dump_at_max", {ANDROID_11}, MISLEADING},
    {&cfg__heapprofd__descriptor, "block_client_timeout_us", {ANDROID_11}, HARMLESS},
    {&cfg__heapprofd__descriptor, "min_anonymous_memory_kb", {ANDROID_11}, HARMLESS},
    {&cfg__heapprofd__descriptor, "max_heapprofd_memory_kb", {ANDROID_11}, HARMLESS},
    {&cfg__heapprofd__descriptor, "max_heapprofd_cpu_secs", {ANDROID_11}, HARMLESS},
    {&cfg__heapprofd__descriptor, "heaps", {ANDROID_12}, MISLEADING},
    {&cfg__heapprofd__descriptor, "all_heaps", {ANDROID_12}, MISLEADING},
    {&cfg__heapprofd__descriptor, "adaptive_sampling_shmem_threshold", {ANDROID_12}, HARMLESS},
    {&cfg__heapprofd__descriptor, "target_installed_by", {ANDROID_12}, HARMLESS},
    {&cfg__java_hprof__descriptor, "ignored_types", {ANDROID_12}, HARMLESS},
    {&cfg__java_hprof__descriptor, "target_installed_by", {ANDROID_12}, HARMLESS},
    {&cfg__java_hprof__descriptor, "smaps_config", {0, 57}, HARMLESS},
    {&cfg__java_hprof__descriptor, "min_java_heap_size_kb", {0, 57}, HARMLESS},
    {&cfg__java_hprof__descriptor, "dump_oome_callstack", {0, 57}, HARMLESS},
    {&cfg__process_stats__descriptor, "scan_smaps_rollup", {0, 35}, HARMLESS},
    {&cfg__process_stats__descriptor, "record_process_age", {0, 43}, HARMLESS},
    {&cfg__process_stats__descriptor, "record_process_runtime", {0, 43}, HARMLESS},
    {&cfg__process_stats__descriptor, "record_process_dmabuf_rss", {0, 52}, HARMLESS},
    {&cfg__sys_stats__descriptor, "psi_period_ms", {0, 41}, HARMLESS},
    {&cfg__packages__descriptor, "package_name_regex_filter", {0, 55}, HARMLESS},
};

static const struct {
    const char *name;
    struct since since;
} source_ages[] = {
    {SOURCE_HEAPPROFD, {ANDROID_10}},
    {SOURCE_JAVA, {ANDROID_11}},
    {SOURCE_PERF, {ANDROID_12}},
    {SOURCE_JAVA_OOM, {ANDROID_14}},
};

/* Whether the field is there, and for a bool whether it is true. */
static bool field_is_set(const ProtobufCMessage *message, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    assert(field);
    const void *value = (const char *)message + field->offset;
    const void *quantifier = (const char *)message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return *(const size_t *)quantifier > 0;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING)
        return *(const void *const *)value != NULL;
    return *(const protobuf_c_boolean *)(field->type == PROTOBUF_C_TYPE_BOOL ? value : quantifier);
}

/* `any` is any message, or NULL. */
static bool check_fields(const void *any, const struct tracecfg_device *device, struct buf *notes,
                         struct error *err)
{
    const ProtobufCMessage *message = any;
    for (size_t i = 0; message && i < COUNT_OF(field_ages); i++) {
        const struct field_age *age = &field_ages[i];
        if (age->type == message->descriptor && !device_knows(device, age->since) &&
            field_is_set(message, age->name) &&
            !report_lack(age->name, age->since, age->lack, "will be ignored", device, notes, err))
            return false;
    }
    return true;
}

static bool check_source(const Cfg__SourceConfig *source, size_t buffer_count,
                         const struct tracecfg_device *device, struct buf *notes, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(source_ages); i++)
        if (strcmp(source->name, source_ages[i].name) == 0 &&
            !device_knows(device, source_ages[i].since))
            return report_lack(source->name, source_ages[i].since, MISLEADING, NULL, device, notes,
                               err);

    struct since buffer_names = {0, 54};
    if (source->target_buffer_name && !source->has_target_buffer && buffer_count > 1 &&
        !device_knows(device, buffer_names)) {
        error_set(err, ERROR_USAGE,
                  "%s would put all data in the first buffer: target_buffer_name needs %s",
                  device_label(device, buffer_names).text, since_label(buffer_names).text);
        return error_advise(err, "Give each data source a target_buffer, counting from 0.");
    }
    return check_fields(source->heapprofd_config, device, notes, err) &&
           check_fields(source->java_hprof_config, device, notes, err) &&
           check_fields(source->process_stats_config, device, notes, err) &&
           check_fields(source->sys_stats_config, device, notes, err) &&
           check_fields(source->packages_list_config, device, notes, err);
}

bool versions_check_config(const Cfg__TraceConfig *config, const struct tracecfg_device *device,
                           struct buf *notes, struct error *err)
{
    for (size_t i = 0; i < config->n_data_sources; i++)
        if (!check_source(config->data_sources[i]->config, config->n_buffers, device, notes, err))
            return false;
    return check_fields(config, device, notes, err);
}
