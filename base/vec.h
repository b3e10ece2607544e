/* Growable arrays of any type. A zeroed one is empty.
 *
 *     VEC(struct dump) dumps = {0};
 *     if (!vec_push(&dumps, dump, err)) ...
 *     for (size_t i = 0; i < dumps.count; i++) use(&dumps.at[i]);
 *     vec_free(&dumps);
 *
 * The macros evaluate `vec` more than once. Those that take `err` yield false when memory runs
 * out, and leave the array as it was. */
#pragma once

#include "base/mem.h"

#include <stdint.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(int64_t) i64_vec;
typedef VEC(const char *) text_vec; /* borrows its texts */

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra, err)                                                               \
    ((vec)->capacity - (vec)->count >= (size_t)(extra) ||                                          \
     vec_grow(&(vec)->at, &(vec)->capacity, (vec)->count, extra, sizeof *(vec)->at, err))

/* Wrap a compound literal in parentheses: vec_push(&v, ((struct pair){1, 2}), err). */
#define vec_push(vec, item, err)                                                                   \
    (vec_reserve(vec, 1, err) && ((vec)->at[(vec)->count] = (item), (vec)->count++, true))

/* Sets the count. New items are zero. */
#define vec_resize(vec, new_count, err)                                                            \
    vec_set_count(&(vec)->at, &(vec)->capacity, &(vec)->count, new_count, sizeof *(vec)->at, err)

#define vec_last(vec) ((vec)->at[(vec)->count - 1])

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->at, (vec)->count, sizeof *(vec)->at, compare) : (void)0)

#define vec_free(vec)                                                                              \
    (free((void *)(vec)->at), (vec)->at = NULL, (vec)->count = (vec)->capacity = 0)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For the macros alone. `at` points at the array's pointer. */
bool vec_grow(void *at, size_t *capacity, size_t count, size_t extra, size_t item_size,
              struct error *err);
bool vec_set_count(void *at, size_t *capacity, size_t *count, size_t new_count, size_t item_size,
                   struct error *err);
