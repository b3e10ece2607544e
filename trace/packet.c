#include "trace/packet.h"

#include "base/wire.h"
#include "trace/codec.h"

enum {
    FIELD_TIMESTAMP = 8,
    FIELD_SEQUENCE = 10,
    FIELD_INTERNED = 12,
    FIELD_FLAGS = 13,
    FIELD_STATE_CLEARED = 41,
    FIELD_PREVIOUS_DROPPED = 42,
    FIELD_CLOCK = 58,
    FIELD_DEFAULTS = 59,
};
enum { FLAG_CLEARS_STATE = 1 };

static void take_number(struct packet *packet, const struct wire_field *field)
{
    switch (field->number) {
    case FIELD_TIMESTAMP:
        packet->has_timestamp = true;
        packet->timestamp = field->value;
        break;
    case FIELD_SEQUENCE:
        packet->sequence = (uint32_t)field->value;
        break;
    case FIELD_FLAGS:
        packet->clears_state |= (field->value & FLAG_CLEARS_STATE) != 0;
        break;
    case FIELD_STATE_CLEARED:
        packet->clears_state |= field->value != 0;
        break;
    case FIELD_PREVIOUS_DROPPED:
        packet->follows_loss = field->value != 0;
        break;
    case FIELD_CLOCK:
        packet->clock = (uint32_t)field->value;
        break;
    default:
        break;
    }
}

static void take_message(struct packet *packet, const struct wire_field *field)
{
    switch (field->number) {
    case FIELD_INTERNED:
        packet->interned = field->bytes;
        break;
    case FIELD_DEFAULTS:
        packet->defaults = field->bytes;
        break;
    case PACKET_PROCESS_TREE:
    case PACKET_CLOCK_SNAPSHOT:
    case PACKET_SYS_STATS:
    case PACKET_PROCESS_STATS:
    case PACKET_TRACE_CONFIG:
    case PACKET_TRACE_STATS:
    case PACKET_PROFILE:
    case PACKET_SYSTEM_INFO:
    case PACKET_TRIGGER:
    case PACKET_PACKAGES:
    case PACKET_DEFLATED:
    case PACKET_HEAP_GRAPH:
    case PACKET_MODULE_SYMBOLS:
    case PACKET_DEOBFUSCATION:
    case PACKET_PERF_SAMPLE:
    case PACKET_SMAPS:
    case PACKET_SERVICE_EVENT:
    case PACKET_TRACE_UUID:
    case PACKET_CLONE_TRIGGER:
    case PACKET_ART_METADATA:
    case PACKET_ZSTD:
    case PACKET_NOTE:
        packet->kind = (enum packet_kind)field->number;
        packet->payload = field->bytes;
        break;
    default:
        break;
    }
}

bool packet_parse(struct packet *packet, struct bytes bytes)
{
    *packet = (struct packet){.bytes = bytes};
    struct wire in = wire_open(bytes);
    int count = 0;
    for (struct wire_field field; wire_next(&in, &field);) {
        if (++count > PACKET_FIELD_LIMIT)
            return false;
        if (field.type == WIRE_BYTES)
            take_message(packet, &field);
        else
            take_number(packet, &field);
    }
    return !in.failed;
}

bool packet_expand(const struct packet *packet, struct buf *out, struct error *err)
{
    struct codec codec = {0};
    enum codec_kind kind = packet->kind == PACKET_ZSTD ? CODEC_ZSTD : CODEC_DEFLATE;
    size_t size = out->size;
    bool ok =
        codec_expand(&codec, kind, packet->payload, PACKET_EXPANSION_LIMIT, out, err) == CODEC_END;
    codec_destroy(&codec);
    if (!ok)
        out->size = size;
    return ok || error_set(err, ERROR_INPUT, "a compressed packet is damaged");
}
