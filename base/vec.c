#include "base/vec.h"

#include <string.h>

bool vec_grow(void *at, size_t *capacity, size_t count, size_t extra, size_t item_size,
              struct error *err)
{
    size_t needed;
    if (__builtin_add_overflow(count, extra, &needed))
        return error_out_of_memory(err);
    size_t grown = MAX_OF(needed, *capacity + *capacity / 2 + 8);

    void *items;
    memcpy(&items, at, sizeof items);
    items = mem_resize(items, grown, item_size, err);
    if (!items)
        return false;
    memcpy(at, &items, sizeof items);
    *capacity = grown;
    return true;
}

bool vec_set_count(void *at, size_t *capacity, size_t *count, size_t new_count, size_t item_size,
                   struct error *err)
{
    if (new_count > *capacity && !vec_grow(at, capacity, 0, new_count, item_size, err))
        return false;
    if (new_count > *count) {
        char *items;
        memcpy(&items, at, sizeof items);
        memset(items + *count * item_size, 0, (new_count - *count) * item_size);
    }
    *count = new_count;
    return true;
}
