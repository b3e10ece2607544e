#include "traced/config.h"

#include "events.h"
#include "pb.h"
#include "settings.h"

enum {
    CONFIG_BUFFERS = 1,
    CONFIG_SOURCES = 2,
    CONFIG_DURATION = 3,
    CONFIG_WRITE_INTO_FILE = 8,
    CONFIG_WRITE_PERIOD = 9,
    CONFIG_MAX_FILE_SIZE = 10,
    CONFIG_DEFERRED = 12,
    CONFIG_FLUSH_PERIOD = 13,
    CONFIG_FLUSH_TIMEOUT = 14,
    CONFIG_TRIGGERS = 17,
    CONFIG_INCREMENTAL = 21,
    CONFIG_NAME = 22,
    CONFIG_STOP_TIMEOUT = 23,
    CONFIG_COMPRESSION_TYPE = 24,
    CONFIG_OUTPUT_PATH = 29,
    CONFIG_SUSPEND_CLOCK = 36,
    CONFIG_COMPRESSION = 47,
};
enum { BUFFER_SIZE_KB = 1, BUFFER_POLICY = 4, BUFFER_NAME = 7, POLICY_DISCARD = 2 };
enum { SOURCE_CONFIG = 1, SOURCE_NAME = 1, SOURCE_BUFFER = 2, SOURCE_BUFFER_NAME = 11 };
enum { SOURCE_PRODUCER_FILTER = 2 };
enum { TRIGGERS_MODE = 1, TRIGGERS_LIST = 2, TRIGGERS_TIMEOUT = 3 };
enum { TRIGGER_NAME = 1, TRIGGER_STOP_DELAY = 3 };
enum { COMPRESSION_DEFLATE = 1, COMPRESSION_ZSTD = 2 };
enum { CLEAR_PERIOD = 1, BUFFER_LIMIT = 128 };

#define WEEK (7 * 24 * HOUR)
#define refuse(err, ...) error_set(err, ERROR_DEVICE, __VA_ARGS__)

/* A version that does not know a field skips it. */
static struct bytes since(int version, struct bytes message)
{
    return perfetto_version() >= version ? message : (struct bytes){0};
}

static int64_t time_or(struct bytes message, uint32_t number, int64_t fallback)
{
    uint32_t ms = (uint32_t)pb_number(message, number);
    return ms ? ms * MILLISECOND : fallback;
}

static bool decode_buffers(struct config *config, struct bytes bytes, struct error *err)
{
    for (struct pb_each each = pb_each(bytes, CONFIG_BUFFERS); pb_next(&each);) {
        struct bytes fields = each.field.bytes;
        struct config_buffer buffer = {
            .size = (uint32_t)pb_number(fields, BUFFER_SIZE_KB) * KIB,
            .discards = pb_number(fields, BUFFER_POLICY) == POLICY_DISCARD,
            .name = pb_bytes(since(54, fields), BUFFER_NAME),
        };
        if (buffer.size == 0 || buffer.size >= 4 * GIB)
            return refuse(err, "Failed to allocate tracing buffers: Invalid buffer sizes");
        if (buffer.size > settings.ram)
            return refuse(err, "Failed to allocate tracing buffers: OOM");
        if (buffer.size % (4 * KIB) && perfetto_version() <= 6) {
            event_add_violation("a buffer size that is no multiple of 4 KiB crashes this traced");
            return error_set(err, ERROR_GONE, "traced has crashed");
        }
        PUSH(&config->buffers, buffer);
    }
    return config->buffers.count <= BUFFER_LIMIT ||
           refuse(err, "Too many buffers configured (%zu)", config->buffers.count);
}

static bool decode_sources(struct config *config, struct bytes bytes, struct error *err)
{
    for (struct pb_each each = pb_each(bytes, CONFIG_SOURCES); pb_next(&each);) {
        struct bytes fields = pb_bytes(each.field.bytes, SOURCE_CONFIG);
        struct bytes buffer_name = pb_bytes(since(54, fields), SOURCE_BUFFER_NAME);
        struct config_source source = {pb_bytes(fields, SOURCE_NAME), fields,
                                       (uint32_t)pb_number(fields, SOURCE_BUFFER)};
        source.is_filtered_out =
            pb_has(each.field.bytes, SOURCE_PRODUCER_FILTER) &&
            !pb_lists(each.field.bytes, SOURCE_PRODUCER_FILTER, "perfetto.traced_probes");
        if (buffer_name.size)
            for (source.buffer = 0; source.buffer < config->buffers.count; source.buffer++)
                if (bytes_equal(config->buffers.at[source.buffer].name, buffer_name))
                    break;
        if (source.buffer >= config->buffers.count)
            return refuse(
                err, "Data source \"%.*s\" specified an out of bounds target_buffer (%zu >= %zu)",
                (int)source.name.size, source.name.size ? (const char *)source.name.data : "",
                source.buffer, config->buffers.count);
        PUSH(&config->sources, source);
    }
    return true;
}

static bool decode_triggers(struct config *config, struct bytes triggers, struct error *err)
{
    config->trigger_mode = (enum trigger_mode)pb_number(triggers, TRIGGERS_MODE);
    config->trigger_timeout = time_or(triggers, TRIGGERS_TIMEOUT, 0);
    for (struct pb_each each = pb_each(triggers, TRIGGERS_LIST); pb_next(&each);)
        if (bytes_is(pb_bytes(each.field.bytes, TRIGGER_NAME), OOM_TRIGGER))
            config->stop_delay_after_oom =
                (struct amount){true, time_or(each.field.bytes, TRIGGER_STOP_DELAY, 0)};
    if (config->trigger_mode == TRIGGER_NONE)
        return true;
    if (config->trigger_timeout == 0 || config->trigger_timeout > WEEK)
        return refuse(err, "Traces with START_TRACING triggers must provide a positive "
                           "trigger_timeout_ms < 7 days");
    return !config->duration || refuse(err, "duration_ms was set, this must not be set for "
                                            "traces with triggers.");
}

static enum codec decode_codec(struct bytes bytes)
{
    struct bytes choice = pb_bytes(since(58, bytes), CONFIG_COMPRESSION);
    if (!settings.compress || settings.flood)
        return CODEC_NONE;
    if (pb_has(choice, COMPRESSION_ZSTD))
        return CODEC_ZSTD;
    bool deflates =
        pb_has(choice, COMPRESSION_DEFLATE) || pb_number(bytes, CONFIG_COMPRESSION_TYPE);
    return deflates ? CODEC_DEFLATE : CODEC_NONE;
}

bool config_decode(struct config *config, struct bytes bytes, struct error *err)
{
    *config = (struct config){
        .name = pb_bytes(bytes, CONFIG_NAME),
        .output_path = pb_bytes(since(4, bytes), CONFIG_OUTPUT_PATH),
        .duration = time_or(bytes, CONFIG_DURATION, 0),
        .flush_timeout = time_or(bytes, CONFIG_FLUSH_TIMEOUT, 5 * SECOND),
        .stop_timeout = time_or(since(4, bytes), CONFIG_STOP_TIMEOUT, 5 * SECOND),
        .flush_period = time_or(bytes, CONFIG_FLUSH_PERIOD, 0),
        .clear_period = time_or(pb_bytes(since(3, bytes), CONFIG_INCREMENTAL), CLEAR_PERIOD, 0),
        .max_file_size = pb_number(bytes, CONFIG_MAX_FILE_SIZE),
        .counts_sleep = pb_number(since(33, bytes), CONFIG_SUSPEND_CLOCK),
        .deferred = pb_number(bytes, CONFIG_DEFERRED),
        .codec = decode_codec(bytes),
    };
    if (pb_number(bytes, CONFIG_WRITE_INTO_FILE))
        config->write_period =
            MAX_OF(time_or(bytes, CONFIG_WRITE_PERIOD, 5 * SECOND), 100 * MILLISECOND);
    if (config->duration > WEEK)
        return refuse(err, "Requested too long trace (%lldms  > 604800000 ms)",
                      (long long)(config->duration / MILLISECOND));
    return decode_triggers(config, pb_bytes(bytes, CONFIG_TRIGGERS), err) &&
           decode_buffers(config, bytes, err) && decode_sources(config, bytes, err);
}

void config_destroy(struct config *config)
{
    vec_free(&config->buffers);
    vec_free(&config->sources);
}
