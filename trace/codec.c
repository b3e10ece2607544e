#include "trace/codec.h"

#include "base/mem.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { ZLIB_OR_GZIP = MAX_WBITS + 32 };

void codec_destroy(struct codec *codec)
{
    if (codec->zlib)
        inflateEnd(codec->zlib);
    free(codec->zlib);
    ZSTD_freeDCtx(codec->zstd);
    *codec = (struct codec){0};
}

static bool start_zlib(struct codec *codec, struct error *err)
{
    if (codec->zlib)
        return inflateReset(codec->zlib) == Z_OK || error_out_of_memory(err);
    z_stream *zlib = mem_new(1, sizeof *zlib, err);
    if (!zlib || inflateInit2(zlib, ZLIB_OR_GZIP) != Z_OK) {
        free(zlib);
        return error_out_of_memory(err);
    }
    codec->zlib = zlib;
    return true;
}

static bool start_zstd(struct codec *codec, struct error *err)
{
    if (!codec->zstd)
        codec->zstd = ZSTD_createDCtx();
    if (!codec->zstd)
        return error_out_of_memory(err);
    ZSTD_DCtx_reset(codec->zstd, ZSTD_reset_session_only);
    return true;
}

bool codec_start(struct codec *codec, enum codec_kind kind, struct error *err)
{
    codec->kind = kind;
    return kind == CODEC_DEFLATE ? start_zlib(codec, err) : start_zstd(codec, err);
}

static enum codec_status run_zlib(z_stream *zlib, struct bytes *input, void *output, size_t room,
                                  size_t *written)
{
    uInt offered = (uInt)MIN_OF(input->size, UINT_MAX), space = (uInt)MIN_OF(room, UINT_MAX);
    zlib->next_in = input->data;
    zlib->avail_in = offered;
    zlib->next_out = output;
    zlib->avail_out = space;
    int code = inflate(zlib, Z_NO_FLUSH);
    *input = bytes_after(*input, offered - zlib->avail_in);
    *written += space - zlib->avail_out;
    switch (code) {
    case Z_OK:
    case Z_BUF_ERROR:
        return CODEC_MORE;
    case Z_STREAM_END:
        return CODEC_END;
    default:
        return code == Z_MEM_ERROR ? CODEC_FAILED : CODEC_CORRUPT;
    }
}

static enum codec_status run_zstd(ZSTD_DCtx *zstd, struct bytes *input, void *output, size_t room,
                                  size_t *written)
{
    ZSTD_inBuffer in = {input->data, input->size, 0};
    ZSTD_outBuffer out = {output, room, 0};
    size_t code = ZSTD_decompressStream(zstd, &out, &in);
    *input = bytes_after(*input, in.pos);
    *written += out.pos;
    if (!ZSTD_isError(code))
        return code == 0 ? CODEC_END : CODEC_MORE;
    return ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation ? CODEC_FAILED : CODEC_CORRUPT;
}

enum codec_status codec_run(struct codec *codec, struct bytes *input, void *output, size_t room,
                            size_t *written, struct error *err)
{
    enum codec_status status = codec->kind == CODEC_DEFLATE
                                   ? run_zlib(codec->zlib, input, output, room, written)
                                   : run_zstd(codec->zstd, input, output, room, written);
    if (status == CODEC_FAILED)
        error_out_of_memory(err);
    return status;
}

enum codec_status codec_expand(struct codec *codec, enum codec_kind kind, struct bytes input,
                               size_t limit, struct buf *out, struct error *err)
{
    enum { LEAST_ROOM = 64 * 1024 };
    size_t start = out->size;
    for (enum codec_status status = CODEC_END;;) {
        if (status == CODEC_END && !codec_start(codec, kind, err))
            return CODEC_FAILED;
        char *room = buf_reserve(out, LEAST_ROOM);
        if (!buf_check(out, err))
            return CODEC_FAILED;
        size_t room_size = MAX_OF(out->capacity - out->size - 1, LEAST_ROOM), written = 0;
        room_size = MIN_OF(room_size, limit - (out->size - start) + 1);
        status = codec_run(codec, &input, room, room_size, &written, err);
        out->size += written;
        if (out->size - start > limit)
            return CODEC_CORRUPT;
        bool is_spent = input.size == 0 && (status == CODEC_END || written < room_size);
        if (is_spent || status == CODEC_CORRUPT || status == CODEC_FAILED)
            return status;
    }
}
