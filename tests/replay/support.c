#include "support.h"

#include "base/map.h"
#include "settings.h"

#include <stdio.h>

struct error fatal;

void give_up(void)
{
    fprintf(stderr, "replay-device: %s\n", error_is_set(&fatal) ? fatal.cause : "a call failed");
    _Exit(1);
}

void *must_new(size_t count, size_t item_size)
{
    void *items = mem_new(count, item_size, &fatal);
    must(items);
    return items;
}

char *must_copy(struct bytes text)
{
    char *copy = mem_copy(text.size ? (const void *)text.data : "", text.size, &fatal);
    must(copy);
    return copy;
}

void buf_move(struct buf *to, struct buf *from)
{
    buf_add_bytes(to, buf_bytes(from));
    from->size = 0;
}

uint64_t random_below(uint64_t limit)
{
    static uint64_t count;
    return hash_mix(((uint64_t)settings.seed << 40) + ++count) % limit;
}
