#include "base/stream.h"

ssize_t stream_read(struct stream *stream, void *data, size_t size, struct wait wait,
                    struct error *err)
{
    return stream->ops->read(stream, data, size, wait, err);
}

bool stream_read_all(struct stream *stream, void *data, size_t size, struct wait wait,
                     struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = stream_read(stream, (char *)data + done, size - done, wait, err);
        if (got < 0)
            return false;
        if (got == 0)
            return error_set(err, ERROR_GONE, "the connection was closed");
        done += (size_t)got;
    }
    return true;
}

bool stream_write(struct stream *stream, struct bytes bytes, struct wait wait, struct error *err)
{
    return stream->ops->write(stream, bytes, wait, err);
}

void stream_close(struct stream *stream)
{
    if (stream)
        stream->ops->close(stream);
}
