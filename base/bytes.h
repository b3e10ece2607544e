/* A borrowed run of bytes. It need not be text, and need not end in NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline struct bytes bytes_of(const void *data, size_t size)
{
    return (struct bytes){data, size};
}

static inline struct bytes bytes_of_text(const char *text)
{
    return bytes_of(text, strlen(text));
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_is(struct bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of_text(text));
}

static inline bool bytes_start_with(struct bytes bytes, const char *prefix)
{
    size_t size = strlen(prefix);
    return bytes.size >= size && bytes_is(bytes_of(bytes.data, size), prefix);
}

/* What follows the first `count` bytes, which must exist. */
static inline struct bytes bytes_after(struct bytes bytes, size_t count)
{
    return count ? bytes_of(bytes.data + count, bytes.size - count) : bytes;
}

/* Takes from `rest` what comes before `separator`, and drops the separator. With no separator
 * left it takes everything. */
static inline struct bytes bytes_cut(struct bytes *rest, char separator)
{
    const uint8_t *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    struct bytes head = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = found ? bytes_of(found + 1, rest->size - head.size - 1) : bytes_after(head, head.size);
    return head;
}

static inline uint32_t le32_load(const uint8_t *from)
{
    return from[0] | (uint32_t)from[1] << 8 | (uint32_t)from[2] << 16 | (uint32_t)from[3] << 24;
}

static inline void le32_store(uint8_t *to, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        to[i] = (uint8_t)(value >> (8 * i));
}

/* A big-endian number of 1, 2, 4 or 8 bytes. */
static inline uint64_t be_load(const uint8_t *from, size_t width)
{
    if (width < 4)
        return width == 1 ? from[0] : (uint64_t)from[0] << 8 | from[1];
    uint64_t high = __builtin_bswap32(le32_load(from));
    return width == 4 ? high : high << 32 | __builtin_bswap32(le32_load(from + 4));
}
