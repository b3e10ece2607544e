#include "trace/source.h"

#include "base/file.h"
#include "base/mem.h"
#include "trace/codec.h"

#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_SIZE = 256 * 1024 };

void source_close(struct source *source)
{
    if (!source)
        return;
    buf_destroy(&source->window);
    source->ops->close(source);
}

bool source_count_unpacked(struct source *source, size_t size, struct error *err)
{
    enum { FREE_SIZE = 1 << 30, RATIO_LIMIT = 500 }; /* real traces shrink some ten times */
    while (source->outer)
        source = source->outer;
    source->unpacked_size += size;
    uint64_t packed_size = source->offset + source_bytes(source).size;
    if (source->unpacked_size <= FREE_SIZE + RATIO_LIMIT * packed_size)
        return true;
    error_set(err, ERROR_INPUT, "%s unpacks to more than %d times its size", source->name,
              RATIO_LIMIT);
    return error_advise(err, TRACE_LIMIT_ADVICE);
}

bool source_fill(struct source *source, size_t size, struct error *err)
{
    struct buf *window = &source->window;
    while (window->size - source->start < size && !source->ended) {
        if (source->start)
            buf_consume(window, source->start);
        source->start = 0;
        char *room = buf_reserve(window, CHUNK_SIZE);
        ssize_t got =
            buf_check(window, err) ? source->ops->read(source, room, CHUNK_SIZE, err) : -1;
        if (got < 0 || (source->outer && !source_count_unpacked(source, (size_t)got, err)))
            return false;
        window->size += (size_t)got;
        source->ended = got == 0;
    }
    return true;
}

enum trace_format source_format(struct source *source, struct error *err)
{
    return source_fill(source, TRACE_FORMAT_HEAD_SIZE, err) ? trace_format_of(source_bytes(source))
                                                            : TRACE_FORMAT_UNKNOWN;
}

struct buf source_take(struct source *source)
{
    struct buf taken = source->window;
    if (source->start)
        buf_consume(&taken, source->start);
    source->window = (struct buf){0};
    source->start = 0;
    source->offset += taken.size;
    return taken;
}

bool source_is_damaged(const struct source *source)
{
    while (source && source->damage == SOURCE_SOUND)
        source = source->outer;
    return source;
}

struct file_source {
    struct source source;
    int fd;
    bool (*await_more)(void *context);
    void *context;
    char name[];
};

static ssize_t file_source_read(struct source *source, void *data, size_t size, struct error *err)
{
    struct file_source *file = CONTAINER_OF(source, struct file_source, source);
    ssize_t got;
    while ((got = file_read(file->fd, data, size, file->name, err)) == 0 && file->await_more)
        if (!file->await_more(file->context))
            file->await_more = NULL; /* one more read takes what came last */
    return got;
}

static void file_source_close(struct source *source)
{
    struct file_source *file = CONTAINER_OF(source, struct file_source, source);
    close(file->fd);
    free(file);
}

struct source *source_follow_file(const char *path, bool (*await_more)(void *context),
                                  void *context, struct error *err)
{
    static const struct source_ops ops = {file_source_read, file_source_close};
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    size_t name_size = strlen(name) + 1;
    struct file_source *file = mem_new(1, sizeof *file + name_size, err);
    int fd = file ? file_open(path, err) : -1;
    if (fd < 0) {
        free(file);
        return NULL;
    }
    *file = (struct file_source){{.ops = &ops, .name = file->name}, fd, await_more, context};
    memcpy(file->name, name, name_size);
    struct stat status;
    if (!await_more && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        file->source.size = (uint64_t)status.st_size;
    return &file->source;
}

struct source *source_open_file(const char *path, struct error *err)
{
    return source_follow_file(path, NULL, NULL, err);
}

struct memory_source {
    struct source source;
    struct bytes rest;
};

static ssize_t memory_read(struct source *source, void *data, size_t size, struct error *err)
{
    (void)err;
    struct memory_source *memory = CONTAINER_OF(source, struct memory_source, source);
    size = MIN_OF(size, memory->rest.size);
    if (size)
        memcpy(data, memory->rest.data, size);
    memory->rest = bytes_after(memory->rest, size);
    return (ssize_t)size;
}

static void memory_close(struct source *source)
{
    free(CONTAINER_OF(source, struct memory_source, source));
}

struct source *source_open_memory(struct bytes bytes, const char *name, struct error *err)
{
    static const struct source_ops ops = {memory_read, memory_close};
    struct memory_source *memory = mem_new(1, sizeof *memory, err);
    if (!memory)
        return NULL;
    *memory = (struct memory_source){{.ops = &ops, .name = name, .size = bytes.size}, bytes};
    return &memory->source;
}

struct compressed_source {
    struct source source;
    struct codec codec;
    bool between_streams;
};

/* Skips the zeros that block devices and tar add, and starts the next stream if there is one. */
static bool start_next_stream(struct compressed_source *stream, struct error *err)
{
    struct source *packed = stream->source.outer;
    while (source_fill(packed, 1, err) && source_bytes(packed).size) {
        if (source_bytes(packed).data[0] != 0) {
            stream->between_streams = false;
            return codec_start(&stream->codec, stream->codec.kind, err);
        }
        source_skip(packed, 1);
    }
    return false;
}

static ssize_t compressed_read(struct source *source, void *data, size_t size, struct error *err)
{
    struct compressed_source *stream = CONTAINER_OF(source, struct compressed_source, source);
    struct source *packed = source->outer;
    size_t written = 0;
    while (written == 0 && source->damage == SOURCE_SOUND) {
        if ((stream->between_streams && !start_next_stream(stream, err)) ||
            !source_fill(packed, 1, err))
            break;
        struct bytes offered = source_bytes(packed), rest = offered;
        enum codec_status status = codec_run(&stream->codec, &rest, data, size, &written, err);
        source_skip(packed, offered.size - rest.size);
        stream->between_streams = status == CODEC_END;
        if (status == CODEC_FAILED)
            break;
        if (status == CODEC_CORRUPT)
            source->damage = SOURCE_CORRUPT;
        else if (status == CODEC_MORE && offered.size == 0 && written == 0)
            source->damage = SOURCE_CUT;
    }
    return error_is_set(err) ? -1 : (ssize_t)written;
}

static void compressed_close(struct source *source)
{
    struct compressed_source *stream = CONTAINER_OF(source, struct compressed_source, source);
    codec_destroy(&stream->codec);
    free(stream);
}

struct source *source_open_compressed(struct source *packed, enum trace_format format,
                                      struct error *err)
{
    static const struct source_ops ops = {compressed_read, compressed_close};
    struct compressed_source *stream = mem_new(1, sizeof *stream, err);
    if (!stream)
        return NULL;
    *stream = (struct compressed_source){
        .source = {.ops = &ops, .name = packed->name, .outer = packed},
        .codec.kind = format == TRACE_FORMAT_ZSTD ? CODEC_ZSTD : CODEC_DEFLATE,
        .between_streams = true,
    };
    return &stream->source;
}
