/* A trace is a run of records: the byte 0x0A, a length, and a packet. Nothing is copied here but
 * what the codec writes.
 *
 * There is no index to recover by, so after damage the splitter tries each later 0x0A until it
 * finds a record that chance would not make. Each try takes constant time. What the skipped bytes
 * held shows up in the audit as gaps in the dumps' packet numbers. */
#include "trace/splitter.h"

#include "base/units.h"
#include "base/wire.h"

enum {
    RECORD_TAG = 1 << 3 | WIRE_BYTES,
    HEADER_SIZE_LIMIT = 20,      /* two varints */
    SEARCH_SIZE_LIMIT = 4 << 20, /* a longer record is not believed after damage */
    REPAIR_LIMIT = 1000,
};

struct record {
    enum { RECORD_PACKET, RECORD_OTHER, RECORD_SHORT, RECORD_HUGE, RECORD_BAD } status;
    size_t size;       /* with its header; for a short one, the least that it can be */
    struct bytes body; /* for a short one, as much as there is */
};

static struct record record_parse(struct bytes bytes)
{
    struct wire in = wire_open(bytes);
    struct wire_field field;
    if (wire_next(&in, &field)) {
        bool is_packet = field.number == 1 && field.type == WIRE_BYTES;
        return (struct record){is_packet ? RECORD_PACKET : RECORD_OTHER,
                               (size_t)(in.next - bytes.data), field.bytes};
    }

    in = wire_open(bytes);
    uint64_t tag = RECORD_TAG, size;
    bool has_size = wire_next_varint(&in, &tag) && wire_next_varint(&in, &size);
    if (tag < 8 || tag > UINT32_MAX)
        return (struct record){RECORD_BAD};
    if (!has_size || (tag & 7) != WIRE_BYTES)
        return (struct record){bytes.size < HEADER_SIZE_LIMIT ? RECORD_SHORT : RECORD_BAD,
                               bytes.size + 1};
    size_t header_size = (size_t)(in.next - bytes.data);
    if (size > PACKET_SIZE_LIMIT)
        return (struct record){tag == RECORD_TAG ? RECORD_HUGE : RECORD_BAD, size};
    return (struct record){RECORD_SHORT, header_size + size, bytes_after(bytes, header_size)};
}

/* The record that lies ahead. It is short only if the source ends, or if it is over `limit`. */
static bool record_peek(struct source *source, size_t limit, struct record *record,
                        struct error *err)
{
    for (;;) {
        *record = record_parse(source_bytes(source));
        if (record->status != RECORD_SHORT || source->ended || record->size > limit)
            return true;
        if (!source_fill(source, record->size, err))
            return false;
    }
}

static bool refuse(const struct splitter *splitter, const char *what, int64_t limit,
                   struct error *err)
{
    error_set(err, ERROR_INPUT, "%s has %s more than %s", splitter->source->name, what,
              size_label(limit).text);
    return error_advise(err, TRACE_LIMIT_ADVICE);
}

static enum codec_status expand(struct splitter *splitter, enum packet_kind kind,
                                struct bytes payload, struct error *err)
{
    splitter->batch.size = 0;
    enum codec_status status =
        codec_expand(&splitter->codec, kind == PACKET_ZSTD ? CODEC_ZSTD : CODEC_DEFLATE, payload,
                     PACKET_EXPANSION_LIMIT, &splitter->batch, err);
    if (splitter->batch.size > PACKET_EXPANSION_LIMIT)
        refuse(splitter, "a compressed packet that holds", PACKET_EXPANSION_LIMIT, err);
    source_count_unpacked(splitter->source, splitter->batch.size, err);
    return error_is_set(err) ? CODEC_FAILED : status;
}

/* Expands into the batch as much as there is of a compressed packet that is cut short. */
static bool salvage(struct splitter *splitter, struct bytes body, struct error *err)
{
    struct wire in = wire_open(body);
    uint64_t tag, size;
    if (!wire_next_varint(&in, &tag) || !wire_next_varint(&in, &size) ||
        (tag != (PACKET_DEFLATED << 3 | WIRE_BYTES) && tag != (PACKET_ZSTD << 3 | WIRE_BYTES)))
        return false;
    struct bytes payload = bytes_of(in.next, MIN_OF(size, (size_t)(in.end - in.next)));
    enum codec_status status = expand(splitter, (enum packet_kind)(tag >> 3), payload, err);
    return status == CODEC_MORE || status == CODEC_END;
}

static bool is_believable(const struct record *record)
{
    struct packet packet;
    if (record->status != RECORD_PACKET || !packet_parse(&packet, record->body))
        return false;
    return packet_is_compressed(&packet) ||
           (packet.sequence && (packet.kind != PACKET_OTHER || packet.interned.size));
}

/* Skips at least one byte, and on to a believable record. False at the end. */
static bool search(struct source *source, struct error *err)
{
    for (source_skip(source, 1); source_fill(source, 1, err) && source_bytes(source).size;) {
        struct bytes ahead = source_bytes(source);
        const uint8_t *tag = memchr(ahead.data, RECORD_TAG, ahead.size);
        source_skip(source, tag ? (size_t)(tag - ahead.data) : ahead.size);
        struct record record;
        if (!tag || !record_peek(source, SEARCH_SIZE_LIMIT, &record, err))
            continue;
        if (is_believable(&record))
            return true;
        source_skip(source, 1);
    }
    return false;
}

static bool report(struct splitter *splitter, enum file_damage damage, uint64_t offset,
                   struct error *err)
{
    return audit_damage_file(splitter->audit, damage, offset, splitter->source->offset - offset,
                             err);
}

/* Gets past the record ahead, which cannot be read. */
static bool repair(struct splitter *splitter, const struct record *record, struct error *err)
{
    struct source *source = splitter->source;
    uint64_t offset = source->offset;
    bool is_cut = record->status == RECORD_SHORT;
    bool salvaged = is_cut && salvage(splitter, record->body, err);
    splitter->is_trace |= salvaged && splitter->batch.size;
    splitter->gave_up = !splitter->is_trace || ++splitter->repairs > REPAIR_LIMIT;
    if (error_is_set(err) || !splitter->is_trace)
        return false;
    if (splitter->gave_up)
        return report(splitter, FILE_CUT, offset, err);

    bool goes_on = search(source, err);
    splitter->batch_is_cut = salvaged && !goes_on;
    if (splitter->batch_is_cut)
        splitter->rest = buf_bytes(&splitter->batch);
    return !error_is_set(err) &&
           report(splitter, is_cut && !goes_on ? FILE_CUT : FILE_CORRUPT, offset, err);
}

static bool next_in_batch(struct splitter *splitter, struct packet *packet, struct error *err)
{
    while (splitter->rest.size) {
        struct record record = record_parse(splitter->rest);
        bool is_framed = record.status == RECORD_PACKET || record.status == RECORD_OTHER;
        splitter->rest = bytes_after(splitter->rest, is_framed ? record.size : splitter->rest.size);
        if (record.status == RECORD_PACKET && packet_parse(packet, record.body) &&
            !packet_is_compressed(packet))
            return true;
        if (!splitter->batch_is_cut &&
            !audit_damage_file(splitter->audit, FILE_CORRUPT, splitter->batch_offset,
                               is_framed ? record.size : 1, err))
            return false;
    }
    return false;
}

static bool tells_of_trace(const struct packet *packet)
{
    return packet->kind != PACKET_OTHER || packet->sequence || packet->has_timestamp ||
           packet->interned.size;
}

/* Deals with the record ahead. True if it is a packet to hand out. */
static bool take_record(struct splitter *splitter, const struct record *record,
                        struct packet *packet, struct error *err)
{
    struct source *source = splitter->source;
    uint64_t offset = source->offset;
    if (record->status == RECORD_OTHER) {
        source_skip(source, record->size);
        if (splitter->is_trace)
            report(splitter, FILE_FOREIGN, offset, err);
        return false;
    }
    /* Unless the file is seen to have room for it, such a length is more likely damage. */
    if (record->status == RECORD_HUGE && source->size > offset &&
        record->size < source->size - offset)
        return refuse(splitter, "a packet of", PACKET_SIZE_LIMIT, err);
    bool is_sound = record->status == RECORD_PACKET && packet_parse(packet, record->body);
    splitter->is_trace |= is_sound && tells_of_trace(packet);
    if (!is_sound || (packet_is_compressed(packet) &&
                      expand(splitter, packet->kind, packet->payload, err) != CODEC_END)) {
        repair(splitter, record, err);
        return false;
    }
    source_skip(source, record->size);
    if (!packet_is_compressed(packet))
        return splitter->is_trace && record->body.size;
    splitter->rest = buf_bytes(&splitter->batch);
    splitter->batch_offset = offset;
    return false;
}

bool splitter_next(struct splitter *splitter, struct packet *packet, struct error *err)
{
    struct source *source = splitter->source;
    while (!error_is_set(err)) {
        if (next_in_batch(splitter, packet, err))
            return true;
        struct record record;
        if (splitter->gave_up || error_is_set(err) ||
            !record_peek(source, SIZE_MAX, &record, err) || source_bytes(source).size == 0)
            return false;
        if (take_record(splitter, &record, packet, err))
            return true;
    }
    return false;
}

void splitter_start(struct splitter *splitter, struct source *source, struct audit *audit)
{
    *splitter = (struct splitter){
        .source = source, .audit = audit, .codec = splitter->codec, .batch = splitter->batch};
}

void splitter_destroy(struct splitter *splitter)
{
    codec_destroy(&splitter->codec);
    buf_destroy(&splitter->batch);
}
