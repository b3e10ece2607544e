/* The loops over bytes run in whole groups, into spare room, so that compilers vectorize them. */
#include "heapgraph/block.h"

#include "base/mem.h"

#include <zstd.h>

enum { COMPRESSION_LEVEL = 1, GROUP = 16 };

struct block_codec *block_codec_new(struct error *err)
{
    return mem_new(1, sizeof(struct block_codec), err);
}

void block_codec_free(struct block_codec *codec)
{
    if (!codec)
        return;
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    free(codec);
}

/* Returns the bits that any code has. */
static uint64_t make_codes(int64_t *values, size_t count, bool as_differences)
{
    uint64_t last = 0, bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (uint64_t)values[i], step = value - last;
        uint64_t is_some = -(uint64_t)(values[i] != -1); /* a mask, since branches mispredict */
        uint64_t code = ((step << 1 ^ -(step >> 63)) + 1) & is_some;
        last += as_differences ? step & is_some : 0;
        values[i] = (int64_t)code;
        bits |= code;
    }
    return bits;
}

static void read_codes(int64_t *values, size_t count, bool as_differences)
{
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t zigzag = (uint64_t)values[i] - 1, is_some = -(uint64_t)(values[i] != 0);
        uint64_t step = (zigzag >> 1 ^ -(zigzag & 1)) & is_some;
        values[i] = (int64_t)((last + step) | ~is_some);
        last += as_differences ? step : 0;
    }
}

static size_t in_whole_groups(size_t count)
{
    return (count + GROUP - 1) / GROUP * GROUP;
}

static void take_bytes(uint8_t *restrict bytes, const int64_t *restrict codes, size_t count,
                       size_t shift)
{
    for (size_t i = 0, end = in_whole_groups(count); i < end; i++)
        bytes[i] = (uint8_t)((uint64_t)codes[i] >> shift);
}

static void put_bytes(int64_t *restrict codes, const uint8_t *restrict bytes, size_t count)
{
    for (size_t i = 0, end = in_whole_groups(count); i < end; i++)
        codes[i] = (int64_t)((uint64_t)codes[i] << 8 | bytes[i]);
}

bool block_encode(struct block_codec *codec, size_t count, bool as_differences, struct buf *out,
                  struct error *err)
{
    if (!codec->compressor && (codec->compressor = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_checksumFlag, 1);
    }
    size_t width = 0;
    for (uint64_t bits = make_codes(codec->values, count, as_differences); bits;
         bits >>= 8, width++)
        take_bytes(codec->bytes + width * count, codec->values, count, width * 8);

    size_t room = ZSTD_compressBound(width * count);
    char *frame = buf_reserve(out, room);
    if (!frame || !codec->compressor)
        return error_out_of_memory(err);
    size_t size = ZSTD_compress2(codec->compressor, frame, room, codec->bytes, width * count);
    if (ZSTD_isError(size))
        return error_out_of_memory(err);
    out->size += size;
    return true;
}

bool block_decode(struct block_codec *codec, struct bytes block, size_t count, bool as_differences,
                  struct error *err)
{
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
        return error_out_of_memory(err);
    size_t size = ZSTD_decompressDCtx(codec->decompressor, codec->bytes, count * sizeof(int64_t),
                                      block.data, block.size);
    if (!block.size || ZSTD_isError(size) || size % count)
        return false;
    memset(codec->values, 0, count * sizeof *codec->values);
    for (size_t width = size / count; width-- > 0;)
        put_bytes(codec->values, codec->bytes + width * count, count);
    read_codes(codec->values, count, as_differences);
    return true;
}
