#include "base/prototext.h"
#include "base/text.h"
#include "base/wire.h"
#include "ingest/import.h"
#include "protos/config.pb-c.h"
#include "protos/trace.pb-c.h"

enum { CONFIG_SESSION_NAME = 22, CONFIG_UUID_HIGH = 27, CONFIG_UUID_LOW = 28 };

static void set(struct import *import, struct metadata_entry entry)
{
    struct metadata *metadata = &import->metadata;
    for (size_t i = 0; i < metadata->singles.count; i++) {
        if (strcmp(metadata->singles.at[i].name, entry.name) == 0) {
            metadata->singles.at[i] = entry;
            return;
        }
    }
    (void)vec_push(&metadata->singles, entry, import->err);
}

void metadata_set_text(struct import *import, const char *name, const char *text)
{
    if (text)
        set(import, (struct metadata_entry){name, text, CELL_NULL});
}

void metadata_set_number(struct import *import, const char *name, int64_t number)
{
    set(import, (struct metadata_entry){name, NULL, number});
}

static void append(struct import *import, const char *name, const char *text, int64_t number)
{
    struct metadata_entry entry = {name, text, number};
    (void)vec_push(&import->metadata.multiples, entry, import->err);
}

static void read_kernel(struct import *import, const Trace__Kernel *kernel)
{
    metadata_set_text(import, "system_name", IMPORT_FIELD(import, kernel, name));
    metadata_set_text(import, "system_version", IMPORT_FIELD(import, kernel, version));
    metadata_set_text(import, "system_release", IMPORT_FIELD(import, kernel, release));
    metadata_set_text(import, "system_machine", IMPORT_FIELD(import, kernel, machine));
}

/* A fingerprint reads BRAND/PRODUCT/DEVICE:RELEASE/ID/INCREMENTAL:TYPE/TAGS. */
static void read_fingerprint(struct import *import, const char *fingerprint)
{
    metadata_set_text(import, "android_build_fingerprint", fingerprint);
    notes_add_fact(import, (struct fact){"android_fingerprint", fingerprint});
    struct bytes rest = bytes_of_text(fingerprint);
    for (int i = 0; i < 4; i++)
        bytes_cut(&rest, '/');
    if (rest.size)
        metadata_set_text(import, "android_incremental_build",
                          import_text(import, bytes_cut(&rest, ':')));
}

static void read_system(struct import *import, struct bytes payload)
{
    Trace__SystemInfo *info = import_unpack(import, &trace__system_info__descriptor, payload);
    if (!info)
        return;
    if (info->kernel)
        read_kernel(import, info->kernel);
    if (info->has_fingerprint)
        read_fingerprint(import, IMPORT_FIELD(import, info, fingerprint));
    if (info->has_sdk) {
        metadata_set_number(import, "android_sdk_version", (uint32_t)info->sdk);
        notes_add_fact(import, (struct fact){"android_sdk", .number = (uint32_t)info->sdk});
    }
    if (info->has_timezone_minutes)
        metadata_set_number(import, "timezone_off_mins", info->timezone_minutes);
    if (info->has_ram_bytes) {
        metadata_set_number(import, "system_ram_bytes", info->ram_bytes);
        metadata_set_number(import, "system_ram_gb", (info->ram_bytes + 500000000) / 1000000000);
    }
    const struct metadata_entry texts[] = {
        {"tracing_service_version", IMPORT_FIELD(import, info, service_version)},
        {"android_soc_model", IMPORT_FIELD(import, info, soc_model)},
        {"android_hardware_revision", IMPORT_FIELD(import, info, hardware_revision)},
        {"android_storage_model", IMPORT_FIELD(import, info, storage_model)},
        {"android_ram_model", IMPORT_FIELD(import, info, ram_model)},
        {"android_guest_soc_model", IMPORT_FIELD(import, info, guest_soc_model)},
        {"android_device_manufacturer", IMPORT_FIELD(import, info, manufacturer)},
        {"android_serial_console", IMPORT_FIELD(import, info, serial_console)},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        metadata_set_text(import, texts[i].name, texts[i].text);
    import->metadata.page_size = info->page_size;
    proto_free(info);
}

static void read_event(struct import *import, struct bytes payload)
{
    Trace__ServiceEvent *event = import_unpack(import, &trace__service_event__descriptor, payload);
    if (!event)
        return;
    if (event->started)
        metadata_set_number(import, "tracing_started_ns", import->ts);
    if (event->all_started)
        metadata_set_number(import, "all_data_source_started_ns", import->ts);
    if (event->disabled)
        metadata_set_number(import, "tracing_disabled_ns", import->ts);
    if (event->all_flushed)
        append(import, "all_data_source_flushed_ns", NULL, import->ts);
    if (event->started || event->disabled)
        time_range_add(&import->notes.span, import->ts);
    import->metadata.saw_start |= event->started;

    for (size_t i = 0; event->slow_to_start && i < event->slow_to_start->n_sources; i++) {
        const Trace__SlowSource *source = event->slow_to_start->sources[i];
        append(import, "slow_start_data_source",
               import_format(import, "%s %s", import_text(import, proto_bytes(source->producer)),
                             import_text(import, proto_bytes(source->name))),
               CELL_NULL);
    }
    proto_free(event);
}

static void set_uuid(struct import *import, unsigned long long high, unsigned long long low)
{
    if (high || low)
        metadata_set_text(import, "trace_uuid",
                          import_format(import, "%08llx-%04llx-%04llx-%04llx-%012llx", high >> 32,
                                        high >> 16 & 0xffff, high & 0xffff, low >> 48,
                                        low & 0xffffffffffff));
    import->metadata.has_uuid |= high || low;
}

static void read_uuid(struct import *import, struct bytes payload)
{
    Trace__Uuid *uuid = import_unpack(import, &trace__uuid__descriptor, payload);
    if (uuid)
        set_uuid(import, (uint64_t)uuid->high, (uint64_t)uuid->low);
    proto_free(uuid);
}

static void set_config_text(struct import *import, struct bytes payload)
{
    ProtobufCMessage *config = proto_unpack(&cfg__trace_config__descriptor, payload, import->err);
    if (!config)
        return;
    struct buf text = {0};
    prototext_write(&text, NULL, NULL, config);
    if (buf_check(&text, import->err))
        metadata_set_text(import, "trace_config_pbtxt",
                          import_text(import, text_trim(buf_bytes(&text))));
    buf_destroy(&text);
    proto_free(config);
}

/* Before Perfetto v32, the uuid had no packet of its own. */
static void read_config(struct import *import, struct bytes payload)
{
    uint64_t high = 0, low = 0;
    struct wire_field field;
    for (struct wire in = wire_open(payload); wire_next(&in, &field);) {
        if (field.number == CONFIG_SESSION_NAME)
            metadata_set_text(import, "unique_session_name", import_text(import, field.bytes));
        else if (field.number == CONFIG_UUID_HIGH)
            high = field.value;
        else if (field.number == CONFIG_UUID_LOW)
            low = field.value;
    }
    if (!import->metadata.has_uuid)
        set_uuid(import, high, low);
    set_config_text(import, payload);
}

void metadata_read(struct import *import, const struct packet *packet)
{
    if (packet->kind == PACKET_SYSTEM_INFO)
        read_system(import, packet->payload);
    else if (packet->kind == PACKET_SERVICE_EVENT)
        read_event(import, packet->payload);
    else if (packet->kind == PACKET_TRACE_UUID)
        read_uuid(import, packet->payload);
    else if (packet->kind == PACKET_TRACE_CONFIG)
        read_config(import, packet->payload);
}

static void write_entries(struct rows *rows, const struct metadata_entry *entries, size_t count,
                          const char *key_type)
{
    for (size_t i = 0; i < count; i++)
        ROWS_ADD(rows, cell_text(entries[i].name), cell_text(key_type), entries[i].number,
                 cell_text(entries[i].text), 0, 0);
}

void metadata_finish(struct import *import)
{
    struct metadata *metadata = &import->metadata;
    metadata_set_text(import, "trace_type", "proto");
    metadata_set_number(import, "trace_time_clock_id", clocks_trace_clock(&import->clocks));

    struct rows rows = import_rows(import, "metadata", "#ttntnn");
    write_entries(&rows, metadata->singles.at, metadata->singles.count, "single");
    write_entries(&rows, metadata->multiples.at, metadata->multiples.count, "multi");
    rows_close(&rows);
    vec_free(&metadata->singles);
    vec_free(&metadata->multiples);
}
