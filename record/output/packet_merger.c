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

void packet_merger_destroy(struct packet_merger *merger)
{
    buf_destroy(&merger->batch);
    buf_destroy(&merger->expanded);
    buf_destroy(&merger->compressed);
    buf_destroy(&merger->record);
}

static bool write_packet(struct packet_merger *merger, struct bytes packet, struct error *err)
{
    merger->record.size = 0;
    wire_add_bytes(&merger->record, FIELD_PACKET, packet);
    return buf_check(&merger->record, err) &&
           trace_writer_append(merger->writer, buf_bytes(&merger->record), err);
}

static bool write_compressed(struct packet_merger *merger, struct bytes records, struct error *err)
{
    bool zstd = merger->writer->has_zstd;
    uLongf size = zstd ? ZSTD_compressBound(records.size) : compressBound(records.size);
    merger->record.size = merger->compressed.size = 0;
    uint8_t *room = (uint8_t *)buf_reserve(&merger->record, size);
    if (!room)
        return error_out_of_memory(err);
    if (zstd)
        size = ZSTD_compress(room, size, records.data, records.size, ZSTD_CLEVEL_DEFAULT);
    if (zstd ? ZSTD_isError(size) : compress2(room, &size, records.data, records.size, 2) != Z_OK)
        return error_out_of_memory(err);
    wire_add_bytes(&merger->compressed, zstd ? PACKET_ZSTD : PACKET_DEFLATED, bytes_of(room, size));
    return buf_check(&merger->compressed, err) &&
           write_packet(merger, buf_bytes(&merger->compressed), err);
}

bool packet_merger_flush(struct packet_merger *merger, struct error *err)
{
    if (!buf_check(&merger->batch, err))
        return false;
    struct bytes records = buf_bytes(&merger->batch);
    merger->batch.size = 0;
    int64_t start = clock_now();
    merger->credit = merger->credited_at
                         ? MIN_OF(merger->credit + (start - merger->credited_at) / 3, CREDIT_LIMIT)
                         : CREDIT_LIMIT;
    merger->credited_at = start;
    if (!merger->compresses || records.size < WORTH_COMPRESSING ||
        (merger->credit <= 0 && !merger->may_be_slow))
        return records.size == 0 || trace_writer_append(merger->writer, records, err);
    bool ok = write_compressed(merger, records, err);
    merger->credit -= clock_now() - start;
    return ok;
}

static bool is_window_event(struct packet_merger *merger, const struct packet *packet)
{
    struct wire in = wire_open(packet->payload);
    struct wire_field event;
    if (packet->kind != PACKET_SERVICE_EVENT || !wire_next(&in, &event))
        return false;
    if (event.number == EVENT_STARTED && packet->timestamp <= INT64_MAX)
        merger->first_ts = (int64_t)packet->timestamp;
    if (event.number == EVENT_READ && packet->timestamp <= INT64_MAX)
        merger->read_ts = (int64_t)packet->timestamp;
    merger->has_ended |= event.number == EVENT_DISABLED;
    return event.number == EVENT_READ || event.number == EVENT_FLUSHED ||
           event.number == EVENT_FLUSH_STARTED;
}

/* Adds a plain packet to the batch, unless it is left out. Tells whether it went in unchanged. */
static bool keep(struct packet_merger *merger, const struct packet *packet)
{
    if (is_window_event(merger, packet))
        return false;
    if (packet->has_timestamp && !packet->clock && packet->timestamp <= INT64_MAX)
        merger->last_ts = MAX_OF(merger->last_ts, (int64_t)packet->timestamp);
    bool is_service = packet->sequence <= SERVICE_SEQUENCE;
    if (merger->role == MERGE_MAIN ||
        (is_service && merger->role == MERGE_RESUMED && packet->kind == PACKET_CLOCK_SNAPSHOT)) {
        wire_add_bytes(&merger->batch, FIELD_PACKET, packet->bytes);
        return true;
    }
    if (is_service)
        return false;

    if (!merger->first_sequence)
        merger->first_sequence = ++merger->writer->merged_count * SEQUENCES_EACH;
    merger->record.size = 0;
    buf_add_bytes(&merger->record, packet->bytes);
    wire_add_number(&merger->record, FIELD_SEQUENCE, merger->first_sequence + packet->sequence);
    wire_add_bytes(&merger->batch, FIELD_PACKET, buf_bytes(&merger->record));
    merger->batch.failed |= merger->record.failed;
    return false;
}

static bool refuse_packet(struct error *err)
{
    error_set(err, ERROR_DEVICE, "the device sent a damaged packet");
    return error_advise(err, "Try another cable, or another route with --via.");
}

static bool take_compressed(struct packet_merger *merger, const struct packet *outer,
                            struct error *err)
{
    if (outer->kind == PACKET_ZSTD)
        merger->writer->has_zstd = true;
    merger->expanded.size = 0;
    struct error failure = {0};
    if (!packet_expand(outer, &merger->expanded, &failure))
        return failure.kind == ERROR_MEMORY ? error_copy(err, &failure) : refuse_packet(err);

    size_t held = merger->batch.size;
    bool unchanged = true;
    struct wire in = wire_open(buf_bytes(&merger->expanded));
    for (struct wire_field record; wire_next(&in, &record);) {
        struct packet packet;
        if (!packet_parse(&packet, record.bytes))
            return refuse_packet(err);
        unchanged &= keep(merger, &packet);
    }
    if (in.failed)
        return refuse_packet(err);
    if (!unchanged)
        return true;
    merger->batch.size = held;
    return packet_merger_flush(merger, err) && write_packet(merger, outer->bytes, err);
}

bool packet_merger_add_packet(struct packet_merger *merger, struct bytes bytes, struct error *err)
{
    struct packet packet;
    if (!packet_parse(&packet, bytes))
        return refuse_packet(err);
    if (!packet_is_compressed(&packet))
        keep(merger, &packet);
    else if (!take_compressed(merger, &packet, err))
        return false;
    return merger->batch.size < BATCH_SIZE || packet_merger_flush(merger, err);
}

bool packet_merger_add_records(struct packet_merger *merger, struct buf *records, struct error *err)
{
    struct wire in = wire_open(buf_bytes(records));
    size_t taken = 0;
    for (struct wire_field record; wire_next(&in, &record);) {
        if (record.number == FIELD_PACKET && !packet_merger_add_packet(merger, record.bytes, err))
            return false;
        taken = (size_t)(in.next - (const uint8_t *)records->data);
    }
    buf_consume(records, taken);
    return true;
}
