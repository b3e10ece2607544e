#include "base/buf.h"

#include "base/vec.h"

#include <stdio.h>

enum { SPILL_SIZE = 64 * 1024 };

void buf_destroy(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

static bool grow(struct buf *buf, size_t size)
{
    struct error ignored = {0};
    return size < SIZE_MAX &&
           vec_grow(&buf->data, &buf->capacity, buf->size, size + 1, 1, &ignored);
}

/* One byte beyond the contents is always kept free, for buf_text(). */
char *buf_reserve(struct buf *buf, size_t size)
{
    if (buf->spill && buf->size >= SPILL_SIZE)
        buf->spill(buf);
    if (!buf->failed && buf->capacity - buf->size <= size && !grow(buf, size))
        buf->failed = true;
    return buf->failed ? NULL : buf->data + buf->size;
}

void buf_add(struct buf *buf, const void *data, size_t size)
{
    char *room = size ? buf_reserve(buf, size) : NULL;
    if (room) {
        memcpy(room, data, size);
        buf->size += size;
    }
}

void buf_add_bytes(struct buf *buf, struct bytes bytes)
{
    buf_add(buf, bytes.data, bytes.size);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

void buf_add_repeated(struct buf *buf, char c, size_t count)
{
    char *room = buf_reserve(buf, count);
    if (room) {
        memset(room, c, count);
        buf->size += count;
    }
}

void buf_add_hex(struct buf *buf, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        buf_printf(buf, "%02x", bytes.data[i]);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    /* Most texts are short, so guess a size and format again only if it was too small. */
    for (size_t room_size = 128;;) {
        char *room = buf_reserve(buf, room_size);
        if (!room)
            return;
        va_list copy;
        va_copy(copy, args);
        int length = vsnprintf(room, room_size + 1, format, copy);
        va_end(copy);
        if (length < 0) {
            buf->failed = true;
            return;
        }
        if ((size_t)length <= room_size) {
            buf->size += (size_t)length;
            return;
        }
        room_size = (size_t)length;
    }
}

void buf_consume(struct buf *buf, size_t size)
{
    if (size && size < buf->size)
        memmove(buf->data, buf->data + size, buf->size - size);
    buf->size -= MIN_OF(size, buf->size);
}

const char *buf_text(struct buf *buf)
{
    if (!buf->data)
        return "";
    buf->data[buf->size] = '\0';
    return buf->data;
}

bool buf_check(const struct buf *buf, struct error *err)
{
    return !buf->failed || error_out_of_memory(err);
}
