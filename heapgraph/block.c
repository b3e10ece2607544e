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

static size_t in_whole_groups(size_t count)
{
    return (count + GROUP - 1) / GROUP * GROUP;
}

/* All ones or all zeros. Branches on these values would mispredict. */
static uint64_t mask(bool condition)
{
    return -(uint64_t)condition;
}

static void make_codes(uint64_t *values, size_t count, enum block_coding coding)
{
    uint64_t last = 0;
    for (size_t i = 0, end = in_whole_groups(count); coding == BLOCK_PLAIN && i < end; i++)
        values[i]++;
    for (size_t i = 0; coding == BLOCK_DIFFERENCES && i < count; i++) {
        uint64_t step = values[i] - last, is_some = mask(values[i] != UINT64_MAX);
        values[i] = ((step << 1 ^ -(step >> 63)) + 1) & is_some;
        last += step & is_some;
    }
    for (size_t i = 0; coding == BLOCK_MENTIONS && i < count; i++) {
        uint64_t rise = values[i] - last, is_new = mask((int64_t)rise > 0);
        values[i] = ((2 * rise - 1) & is_new) | ((2 * values[i] + 2) & ~is_new);
        last += rise & is_new;
    }
}

static void read_codes(uint64_t *codes, size_t count, enum block_coding coding)
{
    uint64_t last = 0;
    for (size_t i = 0, end = in_whole_groups(count); coding == BLOCK_PLAIN && i < end; i++)
        codes[i]--;
    for (size_t i = 0; coding == BLOCK_DIFFERENCES && i < count; i++) {
        uint64_t zigzag = codes[i] - 1, is_some = mask(codes[i] != 0);
        last += (zigzag >> 1 ^ -(zigzag & 1)) & is_some;
        codes[i] = last | ~is_some;
    }
    for (size_t i = 0; coding == BLOCK_MENTIONS && i < count; i++) {
        uint64_t half = codes[i] >> 1, is_new = mask(codes[i] & 1);
        last += (half + 1) & is_new;
        codes[i] = (last & is_new) | ((half - 1) & ~is_new);
    }
}

/* Clears the codes that fill up the last group. */
static size_t widest(uint64_t *codes, size_t count)
{
    uint64_t bits = 0;
    size_t end = in_whole_groups(count), width = 0;
    memset(codes + count, 0, (end - count) * sizeof *codes);
    for (size_t i = 0; i < end; i++)
        bits |= codes[i];
    for (; bits; bits >>= 8)
        width++;
    return width;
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

bool block_encode(struct block_codec *codec, size_t count, enum block_coding coding,
                  struct buf *out, struct error *err)
{
    if (!codec->compressor && (codec->compressor = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_checksumFlag, 1);
    }
    make_codes((uint64_t *)codec->values, count, coding);
    size_t width = widest((uint64_t *)codec->values, count);
    for (size_t i = 0; i < width; i++)
        take_bytes(codec->bytes + i * count, codec->values, count, i * 8);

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

bool block_decode(struct block_codec *codec, struct bytes block, size_t count,
                  enum block_coding coding, struct error *err)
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
    read_codes((uint64_t *)codec->values, count, coding);
    return true;
}
