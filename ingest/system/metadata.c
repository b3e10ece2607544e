#include "ingest/system/metadata.h"

#include "base/prototext.h"
#include "base/text.h"
#include "base/wire.h"
#include "protos/config.pb-c.h"
#include "protos/trace.pb-c.h"

enum { CONFIG_SESSION_NAME = 22, CONFIG_UUID_HIGH = 27, CONFIG_UUID_LOW = 28 };

static void set(struct metadata *metadata, struct metadata_entry entry)
{
    for (size_t i = 0; i < metadata->singles.count; i++) {
        if (strcmp(metadata->singles.at[i].name, entry.name) == 0) {
            metadata->singles.at[i] = entry;
            return;
        }
    }
    (void)vec_push(&metadata->singles, entry, metadata->context->err);
}

void metadata_set_text(struct metadata *metadata, const char *name, const char *text)
{
    if (text)
        set(metadata, (struct metadata_entry){name, text, CELL_NULL});
}

void metadata_set_number(struct metadata *metadata, const char *name, int64_t number)
{
    set(metadata, (struct metadata_entry){name, NULL, number});
}

static void append(struct metadata *metadata, const char *name, const char *text, int64_t number)
{
    struct metadata_entry entry = {name, text, number};
    (void)vec_push(&metadata->multiples, entry, metadata->context->err);
}

static void read_kernel(struct metadata *metadata, const Trace__Kernel *kernel)
{
    metadata_set_text(metadata, "system_name", CONTEXT_FIELD(metadata->context, kernel, name));
    metadata_set_text(metadata, "system_version",
                      CONTEXT_FIELD(metadata->context, kernel, version));
    metadata_set_text(metadata, "system_release",
                      CONTEXT_FIELD(metadata->context, kernel, release));
    metadata_set_text(metadata, "system_machine",
                      CONTEXT_FIELD(metadata->context, kernel, machine));
}

/* A fingerprint reads BRAND/PRODUCT/DEVICE:RELEASE/ID/INCREMENTAL:TYPE/TAGS. For one of 92 bytes or
 * more, some versions of traced pass on the sentence that libc gives them in its place. */
static void read_fingerprint(struct metadata *metadata, const char *fingerprint)
{
    if (!fingerprint || text_starts_with(fingerprint, "Must use __system_property_read_callback"))
        return;
    metadata_set_text(metadata, "android_build_fingerprint", fingerprint);
    facts_add(metadata->facts, (struct fact){"android_fingerprint", fingerprint});
    struct bytes rest = bytes_of_text(fingerprint);
    for (int i = 0; i < 4; i++)
        bytes_cut(&rest, '/');
    if (rest.size)
        metadata_set_text(metadata, "android_incremental_build",
                          context_text(metadata->context, bytes_cut(&rest, ':')));
}

static void read_system(struct metadata *metadata, struct bytes payload)
{
    Trace__SystemInfo *info =
        context_unpack(metadata->context, &trace__system_info__descriptor, payload);
    if (!info)
        return;
    if (info->kernel)
        read_kernel(metadata, info->kernel);
    if (info->has_fingerprint)
        read_fingerprint(metadata, CONTEXT_FIELD(metadata->context, info, fingerprint));
    if (info->has_sdk) {
        metadata_set_number(metadata, "android_sdk_version", (uint32_t)info->sdk);
        facts_add(metadata->facts, (struct fact){"android_sdk", .number = (uint32_t)info->sdk});
    }
    if (info->has_timezone_minutes)
        metadata_set_number(metadata, "timezone_off_mins", info->timezone_minutes);
    if (info->has_ram_bytes) {
        metadata_set_number(metadata, "system_ram_bytes", info->ram_bytes);
        metadata_set_number(metadata, "system_ram_gb", (info->ram_bytes + 500000000) / 1000000000);
    }
    const struct metadata_entry texts[] = {
        {"tracing_service_version", CONTEXT_FIELD(metadata->context, info, service_version)},
        {"android_soc_model", CONTEXT_FIELD(metadata->context, info, soc_model)},
        {"android_hardware_revision", CONTEXT_FIELD(metadata->context, info, hardware_revision)},
        {"android_storage_model", CONTEXT_FIELD(metadata->context, info, storage_model)},
        {"android_ram_model", CONTEXT_FIELD(metadata->context, info, ram_model)},
        {"android_guest_soc_model", CONTEXT_FIELD(metadata->context, info, guest_soc_model)},
        {"android_device_manufacturer", CONTEXT_FIELD(metadata->context, info, manufacturer)},
        {"android_serial_console", CONTEXT_FIELD(metadata->context, info, serial_console)},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        metadata_set_text(metadata, texts[i].name, texts[i].text);
    metadata->page_size = info->page_size;
    proto_free(info);
}

static void read_event(struct metadata *metadata, struct bytes payload)
{
    Trace__ServiceEvent *event =
        context_unpack(metadata->context, &trace__service_event__descriptor, payload);
    if (!event)
        return;
    if (event->started)
        metadata_set_number(metadata, "tracing_started_ns", metadata->context->ts);
    if (event->all_started)
        metadata_set_number(metadata, "all_data_source_started_ns", metadata->context->ts);
    if (event->disabled)
        metadata_set_number(metadata, "tracing_disabled_ns", metadata->context->ts);
    if (event->all_flushed)
        append(metadata, "all_data_source_flushed_ns", NULL, metadata->context->ts);
    struct context *context = metadata->context;
    if (event->started && metadata->saw_start)
        context_add_gap(context, MAX_OF(context->span.end, context->bounds.end), context->ts,
                        "joined");
    if (event->started || event->disabled)
        time_range_add(&metadata->context->span, metadata->context->ts);
    metadata->saw_start |= event->started;

    for (size_t i = 0; event->slow_to_start && i < event->slow_to_start->n_sources; i++) {
        const Trace__SlowSource *source = event->slow_to_start->sources[i];
        append(metadata, "slow_start_data_source",
               context_format(metadata->context, "%s %s",
                              context_text(metadata->context, proto_bytes(source->producer)),
                              context_text(metadata->context, proto_bytes(source->name))),
               CELL_NULL);
    }
    proto_free(event);
}

static void set_uuid(struct metadata *metadata, unsigned long long high, unsigned long long low)
{
    if (high || low)
        metadata_set_text(metadata, "trace_uuid",
                          context_format(metadata->context, "%08llx-%04llx-%04llx-%04llx-%012llx",
                                         high >> 32, high >> 16 & 0xffff, high & 0xffff, low >> 48,
                                         low & 0xffffffffffff));
    metadata->has_uuid |= high || low;
}

static void read_uuid(struct metadata *metadata, struct bytes payload)
{
    Trace__Uuid *uuid = context_unpack(metadata->context, &trace__uuid__descriptor, payload);
    if (uuid)
        set_uuid(metadata, (uint64_t)uuid->high, (uint64_t)uuid->low);
    proto_free(uuid);
}

static void set_config_text(struct metadata *metadata, struct bytes payload)
{
    ProtobufCMessage *config =
        proto_unpack(&cfg__trace_config__descriptor, payload, metadata->context->err);
    if (!config)
        return;
    struct buf text = {0};
    prototext_write(&text, NULL, NULL, config);
    if (buf_check(&text, metadata->context->err))
        metadata_set_text(metadata, "trace_config_pbtxt",
                          context_text(metadata->context, text_trim(buf_bytes(&text))));
    buf_destroy(&text);
    proto_free(config);
}

/* Before Perfetto v32, the uuid had no packet of its own. */
static void read_config(struct metadata *metadata, struct bytes payload)
{
    uint64_t high = 0, low = 0;
    struct wire_field field;
    for (struct wire in = wire_open(payload); wire_next(&in, &field);) {
        if (field.number == CONFIG_SESSION_NAME)
            metadata_set_text(metadata, "unique_session_name",
                              context_text(metadata->context, field.bytes));
        else if (field.number == CONFIG_UUID_HIGH)
            high = field.value;
        else if (field.number == CONFIG_UUID_LOW)
            low = field.value;
    }
    if (!metadata->has_uuid)
        set_uuid(metadata, high, low);
    set_config_text(metadata, payload);
}

void metadata_read(struct metadata *metadata, const struct packet *packet)
{
    if (packet->kind == PACKET_SYSTEM_INFO)
        read_system(metadata, packet->payload);
    else if (packet->kind == PACKET_SERVICE_EVENT)
        read_event(metadata, packet->payload);
    else if (packet->kind == PACKET_TRACE_UUID)
        read_uuid(metadata, packet->payload);
    else if (packet->kind == PACKET_TRACE_CONFIG)
        read_config(metadata, packet->payload);
}

static void write_entries(struct rows *rows, const struct metadata_entry *entries, size_t count,
                          const char *key_type)
{
    for (size_t i = 0; i < count; i++)
        ROWS_ADD(rows, cell_text(entries[i].name), cell_text(key_type), entries[i].number,
                 cell_text(entries[i].text), 0, 0);
}

void metadata_finish(struct metadata *metadata)
{
    metadata_set_text(metadata, "trace_type", "proto");
    metadata_set_number(metadata, "trace_time_clock_id", clocks_trace_clock(metadata->clocks));

    struct rows rows = context_rows(metadata->context, "metadata", "#ttntnn");
    write_entries(&rows, metadata->singles.at, metadata->singles.count, "single");
    write_entries(&rows, metadata->multiples.at, metadata->multiples.count, "multi");
    rows_close(&rows);
    vec_free(&metadata->singles);
    vec_free(&metadata->multiples);
}
