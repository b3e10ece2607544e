/* Allocation with checked sizes. Release everything from here with free(). */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer) - (offsetof(type, member))))

/* For a function that only prefetches. GCC takes one for useless, unless it is inlined at once. */
#define PREFETCHER static inline __attribute__((always_inline)) void

/* Zeroed room for `count` items. A count of zero succeeds. */
void *mem_new(size_t count, size_t item_size, struct error *err);
/* As realloc(): on failure `old` stays valid. */
void *mem_resize(void *old, size_t count, size_t item_size, struct error *err);
/* A copy of `size` bytes, followed by a NUL. */
char *mem_copy(const void *data, size_t size, struct error *err);
char *mem_copy_text(const char *text, struct error *err);
char *mem_format(struct error *err, const char *format, ...) PRINTF_LIKE(2);
