/* A growing run of bytes, with a sticky failure: append freely, then call buf_check() once.
 * A zeroed one is empty. Writers take a `struct buf *` and so serve memory and files alike
 * (see out_file.h). */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <stdarg.h>

struct buf {
    char *data;
    size_t size, capacity;
    bool failed;
    /* If set, is asked to write the contents out, instead of the buffer growing large. */
    void (*spill)(struct buf *buf);
};

void buf_destroy(struct buf *buf);

void buf_add(struct buf *buf, const void *data, size_t size);
void buf_add_bytes(struct buf *buf, struct bytes bytes);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
void buf_add_repeated(struct buf *buf, char c, size_t count);
void buf_add_hex(struct buf *buf, struct bytes bytes);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
void buf_vprintf(struct buf *buf, const char *format, va_list args);

/* Room for `size` more bytes, or NULL. Fill some of it, then add that much to `buf->size`. */
char *buf_reserve(struct buf *buf, size_t size);
/* Drops the first `size` bytes. */
void buf_consume(struct buf *buf, size_t size);

/* The contents with a NUL after them, valid until the next change. Never NULL. */
const char *buf_text(struct buf *buf);
/* Whether every append has succeeded. */
bool buf_check(const struct buf *buf, struct error *err);

static inline struct bytes buf_bytes(const struct buf *buf)
{
    return bytes_of(buf->data, buf->size);
}
