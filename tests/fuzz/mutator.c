/* Changing bytes at random mostly breaks a length, and the reader stops at the outermost message.
 * This keeps the framing sound, so that odd values reach the code that gives them meaning. */
#include "engine.h"

#include "base/map.h"
#include "base/wire.h"

enum { MAX_DEPTH = 8, TEXT_GROWTH = 32, FIELD_NUMBERS = 20 };

static uint64_t roll(uint64_t *seed, uint64_t limit)
{
    *seed += 0x9e3779b97f4a7c15U;
    return hash_mix(*seed) % limit;
}

/* Ids are small, and sizes and times go wrong next to powers of two. */
static uint64_t odd_number(uint64_t *seed, uint64_t old)
{
    static const uint64_t edges[] = {
        0, INT32_MAX, UINT32_MAX, UINT64_C(1) << 40, UINT64_C(1) << 62, INT64_MAX,
    };
    uint64_t nudge = roll(seed, 3) - 1, kind = roll(seed, 4);
    if (kind < 2)
        return kind ? roll(seed, 16) : old + nudge;
    return edges[roll(seed, COUNT_OF(edges))] + nudge;
}

/* Zero if it is no message. */
static size_t count_fields(struct bytes message)
{
    size_t count = 0;
    struct wire in = wire_open(message);
    for (struct wire_field field; wire_next(&in, &field);)
        count++;
    return in.failed ? 0 : count;
}

static void add_mutated_bytes(struct buf *out, struct bytes bytes)
{
    char *room = buf_reserve(out, bytes.size + TEXT_GROWTH);
    if (!room)
        return;
    memcpy(room, bytes.data, bytes.size);
    out->size += LLVMFuzzerMutate((uint8_t *)room, bytes.size, bytes.size + TEXT_GROWTH);
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static void add_mutated(struct buf *out, struct bytes message, int depth, uint64_t *seed)
{
    size_t count = depth < MAX_DEPTH ? count_fields(message) : 0;
    if (count == 0) {
        add_mutated_bytes(out, message);
        return;
    }
    struct wire in = wire_open(message);
    struct wire_field field = {0};
    const uint8_t *start = in.next;
    for (uint64_t left = roll(seed, count); wire_next(&in, &field) && left; left--)
        start = in.next;
    struct bytes whole = bytes_of(start, (size_t)(in.next - start));
    buf_add(out, message.data, (size_t)(start - message.data));

    enum { DROP, REPEAT, MOVE_TO_END, ADD_NEIGHBOUR, CHOICES = 16 };
    uint64_t choice = roll(seed, CHOICES);
    for (uint64_t copies = choice == REPEAT ? 2 + roll(seed, 3) : choice == ADD_NEIGHBOUR;
         copies--;)
        buf_add_bytes(out, whole);
    if (choice == ADD_NEIGHBOUR) {
        wire_add_number(out, 1 + (uint32_t)roll(seed, FIELD_NUMBERS), odd_number(seed, 1));
    } else if (choice > ADD_NEIGHBOUR && field.type == WIRE_BYTES) {
        struct buf inner = {0};
        add_mutated(&inner, field.bytes, depth + 1, seed);
        wire_add_bytes(out, field.number, buf_bytes(&inner));
        buf_destroy(&inner);
    } else if (choice > ADD_NEIGHBOUR) {
        wire_add_number(out, field.number, odd_number(seed, field.value));
    }
    buf_add(out, in.next, (size_t)(in.end - in.next));
    if (choice == MOVE_TO_END)
        buf_add_bytes(out, whole);
}

size_t protobuf_mutate(uint8_t *data, size_t size, size_t limit, uint64_t seed)
{
    struct buf out = {0};
    add_mutated(&out, bytes_of(data, size), 0, &seed);
    if (out.size && out.size <= limit)
        memcpy(data, out.data, size = out.size);
    else
        size = LLVMFuzzerMutate(data, size, limit);
    buf_destroy(&out);
    return size;
}
