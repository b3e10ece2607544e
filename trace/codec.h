/* Streaming decompression, with one interface for zlib and zstd. It does no I/O. */
#pragma once

#include "base/buf.h"

enum codec_kind {
    CODEC_DEFLATE, /* inside a zlib or a gzip wrapper */
    CODEC_ZSTD,
};

enum codec_status {
    CODEC_MORE,    /* the input or the room ran out */
    CODEC_END,     /* one stream or frame ended, and its checksum held */
    CODEC_CORRUPT, /* what came out of this stream may be wrong */
    CODEC_FAILED,  /* memory ran out; the error is set */
};

/* A zeroed one is ready to start. It keeps its tables from one stream to the next. */
struct codec {
    enum codec_kind kind;
    struct z_stream_s *zlib;
    struct ZSTD_DCtx_s *zstd;
};

void codec_destroy(struct codec *codec);
/* Begins a stream, abandoning any other. */
bool codec_start(struct codec *codec, enum codec_kind kind, struct error *err);
/* Takes from `input` and writes up to `room` bytes, adding their number to `*written`. */
enum codec_status codec_run(struct codec *codec, struct bytes *input, void *output, size_t room,
                            size_t *written, struct error *err);
/* Appends all that `input` holds, in one stream or several. CODEC_MORE means that it is cut short,
 * and more than `limit` bytes count as CODEC_CORRUPT. */
enum codec_status codec_expand(struct codec *codec, enum codec_kind kind, struct bytes input,
                               size_t limit, struct buf *out, struct error *err);
