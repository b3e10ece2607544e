/* A two-way stream of bytes with no message boundaries: what every route to a device ends as.
 * A back end puts a `struct stream` in its own state. One thread uses a stream at a time. */
#pragma once

#include "base/bytes.h"
#include "base/wait.h"

#include <sys/types.h>

struct stream;

struct stream_ops {
    ssize_t (*read)(struct stream *stream, void *data, size_t size, struct wait wait,
                    struct error *err);
    bool (*write)(struct stream *stream, struct bytes bytes, struct wait wait, struct error *err);
    void (*close)(struct stream *stream);
};

struct stream {
    const struct stream_ops *ops;
};

/* At least one byte and at most `size`; 0 when the peer has closed; -1 on failure. After
 * ERROR_TIMEOUT or ERROR_CANCELLED nothing is lost, and the caller may read again. */
ssize_t stream_read(struct stream *stream, void *data, size_t size, struct wait wait,
                    struct error *err);
/* Exactly `size` bytes. An early end is ERROR_GONE. After any failure, only close the stream. */
bool stream_read_all(struct stream *stream, void *data, size_t size, struct wait wait,
                     struct error *err);
/* All of it. After a failure, only close the stream. */
bool stream_write(struct stream *stream, struct bytes bytes, struct wait wait, struct error *err);
/* Closes and frees. NULL is allowed. */
void stream_close(struct stream *stream);
