/* A block of integers, compressed. This is part of the database's format.
 *
 * Each value becomes a code, and -1, which stands for none, becomes 0. All codes take as many bytes
 * as the largest. Their lowest bytes come first, then all their second bytes, and so on, which puts
 * like with like. The whole is one zstd frame with a checksum. */
#pragma once

#include "base/buf.h"

enum { BLOCK_LENGTH = 16384 };

enum block_coding {
    BLOCK_PLAIN,       /* the value + 1 */
    BLOCK_DIFFERENCES, /* 1 + the zigzag form of its difference from the last value */
    /* For objects, which are numbered at first mention: 2 * the rise - 1 for a value above 0 and
     * all before it, or else 2 * the value + 2. */
    BLOCK_MENTIONS,
};

/* Room to work in, which serves any number of blocks. */
struct block_codec {
    int64_t values[BLOCK_LENGTH];
    uint8_t bytes[BLOCK_LENGTH * sizeof(int64_t)];
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
};

struct block_codec *block_codec_new(struct error *err);
void block_codec_free(struct block_codec *codec);

/* Appends a block of the first `count` of the codec's values, and spoils those. */
bool block_encode(struct block_codec *codec, size_t count, enum block_coding coding,
                  struct buf *out, struct error *err);
/* Fills the first `count` of the codec's values. False, with `err` unset, if the block is damaged.
 */
bool block_decode(struct block_codec *codec, struct bytes block, size_t count,
                  enum block_coding coding, struct error *err);
