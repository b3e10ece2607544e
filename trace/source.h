/* Bytes that are read once, in order, with a look ahead: a file, what a gzip or zstd stream holds,
 * or a member of an archive. Sources stack, so a pipe serves as well as a file.
 *
 *     while (source_fill(source, 1, err) && source_bytes(source).size)
 *         source_skip(source, use(source_bytes(source)));
 */
#pragma once

#include "base/buf.h"
#include "trace/format.h"

#include <sys/types.h>

struct source;

struct source_ops {
    /* Up to `size` bytes: 0 at the end, -1 on failure. */
    ssize_t (*read)(struct source *source, void *data, size_t size, struct error *err);
    void (*close)(struct source *source);
};

enum source_damage { SOURCE_SOUND, SOURCE_CUT, SOURCE_CORRUPT };

struct source {
    const struct source_ops *ops;
    const char *name;          /* of the file at the bottom, for messages */
    uint64_t offset;           /* how much has been skipped */
    uint64_t size;             /* of the whole, or 0 if that is unknown */
    enum source_damage damage; /* why it ended early, if it did; that is no failure */

    struct source *outer;   /* what it is unpacked from, or NULL at the bottom */
    uint64_t unpacked_size; /* at the bottom: all that has come out of compression and archives */

    bool ended;
    struct buf window; /* read from `start` on, but not yet skipped */
    size_t start;
};

/* `path` may be "-". */
struct source *source_open_file(const char *path, struct error *err);
/* A file that is still growing: at its end, reads again for as long as `await_more` says to. */
struct source *source_follow_file(const char *path, bool (*await_more)(void *context),
                                  void *context, struct error *err);
/* Borrows `bytes`. */
struct source *source_open_memory(struct bytes bytes, const char *name, struct error *err);
/* What `packed` holds, which is in TRACE_FORMAT_GZIP or TRACE_FORMAT_ZSTD. It borrows `packed`. */
struct source *source_open_compressed(struct source *packed, enum trace_format format,
                                      struct error *err);
/* NULL is allowed. */
void source_close(struct source *source);

/* Reads until `size` bytes lie ahead or the source ends. It moves those that were there. */
bool source_fill(struct source *source, size_t size, struct error *err);
/* Counts bytes that were unpacked from it. Fails once they are out of all proportion to the file.
 */
bool source_count_unpacked(struct source *source, size_t size, struct error *err);
/* What the bytes ahead are. On failure the error is set. */
enum trace_format source_format(struct source *source, struct error *err);

/* Hands over the bytes that lie ahead, to be destroyed, and skips them. */
struct buf source_take(struct source *source);
/* Whether it, or anything that it is unpacked from, has shown damage so far. */
bool source_is_damaged(const struct source *source);

static inline struct bytes source_bytes(const struct source *source)
{
    return bytes_after(buf_bytes(&source->window), source->start);
}

/* The bytes stay where they are until the next fill. */
static inline void source_skip(struct source *source, size_t count)
{
    source->start += count;
    source->offset += count;
}
