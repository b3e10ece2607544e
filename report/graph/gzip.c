#include "report/graph/gzip.h"

#include "base/mem.h"

enum { GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8, CHUNK_SIZE = 32 * 1024 };

static void *allocate(void *unused, uInt count, uInt size)
{
    (void)unused;
    struct error ignored = {0};
    return mem_resize(NULL, count, size, &ignored);
}

static void release(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

static void compress_buffer(struct gzip *gzip, int flush)
{
    z_stream *stream = &gzip->stream;
    stream->next_in = (Bytef *)gzip->buf.data;
    stream->avail_in = (uInt)gzip->buf.size;
    do {
        stream->next_out = (Bytef *)buf_reserve(gzip->out, CHUNK_SIZE);
        if (!stream->next_out)
            break;
        stream->avail_out = CHUNK_SIZE;
        deflate(stream, flush);
        gzip->out->size += CHUNK_SIZE - stream->avail_out;
    } while (stream->avail_out == 0);
    gzip->buf.size = 0;
}

static void spill(struct buf *buf)
{
    compress_buffer(CONTAINER_OF(buf, struct gzip, buf), Z_NO_FLUSH);
}

bool gzip_open(struct gzip *gzip, struct buf *out, struct error *err)
{
    *gzip = (struct gzip){
        .buf.spill = spill, .out = out, .stream = {.zalloc = allocate, .zfree = release}};
    /* Stacks repeat so much that slower levels gain little. */
    gzip->buf.failed = deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                                    MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK;
    return buf_check(&gzip->buf, err);
}

bool gzip_close(struct gzip *gzip, struct error *err)
{
    bool ok = buf_check(&gzip->buf, err);
    if (ok)
        compress_buffer(gzip, Z_FINISH);
    deflateEnd(&gzip->stream);
    buf_destroy(&gzip->buf);
    return ok;
}
