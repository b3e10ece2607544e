#include "traced/codec.h"

#include "pb.h"
#include "traced/fields.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { STEP = 256 * 1024 };

static uint8_t *room_for(struct buf *out, size_t size)
{
    char *room = buf_reserve(out, size);
    must(room);
    return (uint8_t *)room;
}

/* The fastest levels, since the phone shares its processor with the program under test. */
static void pack(enum codec codec, struct bytes records, struct buf *out)
{
    if (codec == CODEC_ZSTD) {
        size_t bound = ZSTD_compressBound(records.size);
        size_t size = ZSTD_compress(room_for(out, bound), bound, records.data, records.size, 1);
        must(!ZSTD_isError(size));
        out->size += size;
    } else {
        uLong size = compressBound(records.size);
        uint8_t *room = room_for(out, size);
        must(compress2(room, &size, records.data, records.size, Z_BEST_SPEED) == Z_OK);
        out->size += size;
    }
}

void codec_compress(enum codec codec, struct bytes records, struct buf *out)
{
    if (codec == CODEC_NONE || !records.size) {
        buf_add_bytes(out, records);
        return;
    }
    size_t record = pb_begin(out, TRACE_PACKET);
    size_t field = pb_begin(out, codec == CODEC_ZSTD ? PACKET_ZSTD : PACKET_DEFLATED);
    pack(codec, records, out);
    pb_end(out, field);
    pb_end(out, record);
}

static bool expand_deflate(struct bytes packed, struct buf *out)
{
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit(&stream);
    while (status == Z_OK) {
        stream.next_out = room_for(out, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool expand_zstd(struct bytes packed, struct buf *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    size_t left;
    do {
        ZSTD_outBuffer to = {room_for(out, STEP), STEP, 0};
        left = ZSTD_decompressStream(stream, &to, &in);
        out->size += to.pos;
    } while (left && !ZSTD_isError(left));
    ZSTD_freeDStream(stream);
    return left == 0;
}

bool codec_expand(struct bytes packet, struct buf *out)
{
    if (pb_has(packet, PACKET_DEFLATED))
        return expand_deflate(pb_bytes(packet, PACKET_DEFLATED), out);
    if (pb_has(packet, PACKET_ZSTD))
        return expand_zstd(pb_bytes(packet, PACKET_ZSTD), out);
    wire_add_bytes(out, TRACE_PACKET, packet);
    return true;
}
