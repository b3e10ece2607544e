/* What it takes for Perfetto's trace processor to load the joined file with no error:
 *
 * - Every recording counts its sequences from 1, so later ones move to unused ids. A new field 10
 *   at the end of a packet does that, since the last value wins.
 * - Sequence 1 is traced's own. A later recording's would replace the trace's id and statistics.
 * - The events that mark flushes and reads let it close its sorting window, after which it drops
 *   marks and dumps that come late. They are left out.
 *
 * This runs on the drain path. A compressed packet that needs no change is written as it came, and
 * compressing gets a third of the time at most: a flood that outruns it is written plain. */
#include "record/output/packet_merger.h"

#include "base/mem.h"
#include "base/units.h"
#include "base/wait.h"
#include "base/wire.h"
#include "record/output/notes.h"

#include <zlib.h>
#include <zstd.h>

#define CREDIT_LIMIT SECOND

enum { BATCH_SIZE = 256 * 1024, WORTH_COMPRESSING = 256, SEQUENCES_EACH = 0x10000 };
enum {
    EVENT_STARTED = 2,
    EVENT_FLUSHED = 3,
    EVENT_READ = 4,
    EVENT_DISABLED = 5,
    EVENT_FLUSH_STARTED = 9
};

void splice_destroy(struct splice *splice)
{
    buf_destroy(&splice->batch);
    buf_destroy(&splice->expanded);
    buf_destroy(&splice->compressed);
    buf_destroy(&splice->record);
}

static bool write_packet(struct splice *splice, struct bytes packet, struct error *err)
{
    splice->record.size = 0;
    wire_add_bytes(&splice->record, FIELD_PACKET, packet);
    return buf_check(&splice->record, err) &&
           spool_append(splice->spool, buf_bytes(&splice->record), err);
}

static bool write_compressed(struct splice *splice, struct bytes records, struct error *err)
{
    bool zstd = splice->spool->has_zstd;
    uLongf size = zstd ? ZSTD_compressBound(records.size) : compressBound(records.size);
    splice->record.size = splice->compressed.size = 0;
    uint8_t *room = (uint8_t *)buf_reserve(&splice->record, size);
    if (!room)
        return error_out_of_memory(err);
    if (zstd)
        size = ZSTD_compress(room, size, records.data, records.size, ZSTD_CLEVEL_DEFAULT);
    if (zstd ? ZSTD_isError(size) : compress2(room, &size, records.data, records.size, 2) != Z_OK)
        return error_out_of_memory(err);
    wire_add_bytes(&splice->compressed, zstd ? PACKET_ZSTD : PACKET_DEFLATED, bytes_of(room, size));
    return buf_check(&splice->compressed, err) &&
           write_packet(splice, buf_bytes(&splice->compressed), err);
}

bool splice_flush(struct splice *splice, struct error *err)
{
    if (!buf_check(&splice->batch, err))
        return false;
    struct bytes records = buf_bytes(&splice->batch);
    splice->batch.size = 0;
    int64_t start = clock_now();
    splice->credit = splice->credited_at
                         ? MIN_OF(splice->credit + (start - splice->credited_at) / 3, CREDIT_LIMIT)
                         : CREDIT_LIMIT;
    splice->credited_at = start;
    if (!splice->compresses || records.size < WORTH_COMPRESSING ||
        (splice->credit <= 0 && !splice->may_be_slow))
        return records.size == 0 || spool_append(splice->spool, records, err);
    bool ok = write_compressed(splice, records, err);
    splice->credit -= clock_now() - start;
    return ok;
}

static bool is_window_event(struct splice *splice, const struct packet *packet)
{
    struct wire in = wire_open(packet->payload);
    struct wire_field event;
    if (packet->kind != PACKET_SERVICE_EVENT || !wire_next(&in, &event))
        return false;
    if (event.number == EVENT_STARTED && packet->timestamp <= INT64_MAX)
        splice->first_ts = (int64_t)packet->timestamp;
    if (event.number == EVENT_READ && packet->timestamp <= INT64_MAX)
        splice->read_ts = (int64_t)packet->timestamp;
    splice->has_ended |= event.number == EVENT_DISABLED;
    return event.number == EVENT_READ || event.number == EVENT_FLUSHED ||
           event.number == EVENT_FLUSH_STARTED;
}

/* Adds a plain packet to the batch, unless it is left out. Tells whether it went in unchanged. */
static bool keep(struct splice *splice, const struct packet *packet)
{
    if (is_window_event(splice, packet))
        return false;
    if (packet->has_timestamp && !packet->clock && packet->timestamp <= INT64_MAX)
        splice->last_ts = MAX_OF(splice->last_ts, (int64_t)packet->timestamp);
    bool is_service = packet->sequence <= SERVICE_SEQUENCE;
    if (splice->role == SPLICE_MAIN ||
        (is_service && splice->role == SPLICE_RESUMED && packet->kind == PACKET_CLOCK_SNAPSHOT)) {
        wire_add_bytes(&splice->batch, FIELD_PACKET, packet->bytes);
        return true;
    }
    if (is_service)
        return false;

    if (!splice->first_sequence)
        splice->first_sequence = ++splice->spool->splice_count * SEQUENCES_EACH;
    splice->record.size = 0;
    buf_add_bytes(&splice->record, packet->bytes);
    wire_add_number(&splice->record, FIELD_SEQUENCE, splice->first_sequence + packet->sequence);
    wire_add_bytes(&splice->batch, FIELD_PACKET, buf_bytes(&splice->record));
    splice->batch.failed |= splice->record.failed;
    return false;
}

static bool refuse_packet(struct error *err)
{
    error_set(err, ERROR_DEVICE, "the device sent a damaged packet");
    return error_advise(err, "Try another cable, or another route with --via.");
}

static bool take_compressed(struct splice *splice, const struct packet *outer, struct error *err)
{
    if (outer->kind == PACKET_ZSTD)
        splice->spool->has_zstd = true;
    splice->expanded.size = 0;
    struct error failure = {0};
    if (!packet_expand(outer, &splice->expanded, &failure))
        return failure.kind == ERROR_MEMORY ? error_copy(err, &failure) : refuse_packet(err);

    size_t held = splice->batch.size;
    bool unchanged = true;
    struct wire in = wire_open(buf_bytes(&splice->expanded));
    for (struct wire_field record; wire_next(&in, &record);) {
        struct packet packet;
        if (!packet_parse(&packet, record.bytes))
            return refuse_packet(err);
        unchanged &= keep(splice, &packet);
    }
    if (in.failed)
        return refuse_packet(err);
    if (!unchanged)
        return true;
    splice->batch.size = held;
    return splice_flush(splice, err) && write_packet(splice, outer->bytes, err);
}

bool splice_packet(struct splice *splice, struct bytes bytes, struct error *err)
{
    struct packet packet;
    if (!packet_parse(&packet, bytes))
        return refuse_packet(err);
    if (!packet_is_compressed(&packet))
        keep(splice, &packet);
    else if (!take_compressed(splice, &packet, err))
        return false;
    return splice->batch.size < BATCH_SIZE || splice_flush(splice, err);
}

bool splice_records(struct splice *splice, struct buf *records, struct error *err)
{
    struct wire in = wire_open(buf_bytes(records));
    size_t taken = 0;
    for (struct wire_field record; wire_next(&in, &record);) {
        if (record.number == FIELD_PACKET && !splice_packet(splice, record.bytes, err))
            return false;
        taken = (size_t)(in.next - (const uint8_t *)records->data);
    }
    buf_consume(records, taken);
    return true;
}
