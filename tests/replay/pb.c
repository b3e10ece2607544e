#include "pb.h"

#include "support.h"

enum { LENGTH_SIZE = 4 };

size_t pb_begin(struct buf *out, uint32_t number)
{
    wire_add_varint(out, (uint64_t)number << 3 | WIRE_BYTES);
    buf_add_repeated(out, 0, LENGTH_SIZE);
    return out->size;
}

void pb_end(struct buf *out, size_t start)
{
    must(buf_check(out, &fatal));
    size_t length = out->size - start;
    for (size_t i = 0; i < LENGTH_SIZE; i++, length >>= 7)
        out->data[start - LENGTH_SIZE + i] = (char)((length & 0x7f) | (i < 3 ? 0x80 : 0));
}

void pb_add(struct buf *out, uint32_t number, int64_t value)
{
    wire_add_number(out, number, (uint64_t)value);
}

void pb_add_text(struct buf *out, uint32_t number, const char *text)
{
    wire_add_bytes(out, number, bytes_of_text(text));
}

void pb_add_pair(struct buf *out, uint32_t number, int64_t first, int64_t second)
{
    size_t pair = pb_begin(out, number);
    pb_add(out, 1, first);
    pb_add(out, 2, second);
    pb_end(out, pair);
}

struct pb_each pb_each(struct bytes message, uint32_t number)
{
    return (struct pb_each){.in = wire_open(message), .number = number};
}

bool pb_next(struct pb_each *each)
{
    while (wire_next(&each->in, &each->field))
        if (each->field.number == each->number)
            return true;
    return false;
}

static struct wire_field last_of(struct bytes message, uint32_t number)
{
    struct wire_field last = {0};
    for (struct pb_each each = pb_each(message, number); pb_next(&each);)
        last = each.field;
    return last;
}

bool pb_has(struct bytes message, uint32_t number)
{
    return last_of(message, number).number != 0;
}

int64_t pb_number(struct bytes message, uint32_t number)
{
    return (int64_t)last_of(message, number).value;
}

struct bytes pb_bytes(struct bytes message, uint32_t number)
{
    return last_of(message, number).bytes;
}

size_t pb_count(struct bytes message, uint32_t number)
{
    size_t count = 0;
    for (struct pb_each each = pb_each(message, number); pb_next(&each);)
        count++;
    return count;
}

bool pb_lists(struct bytes message, uint32_t number, const char *text)
{
    for (struct pb_each each = pb_each(message, number); pb_next(&each);)
        if (bytes_is(each.field.bytes, text))
            return true;
    return false;
}

bool pb_lists_number(struct bytes message, uint32_t number, int64_t value)
{
    for (struct pb_each each = pb_each(message, number); pb_next(&each);)
        if (each.field.type == WIRE_VARINT && each.field.value == (uint64_t)value)
            return true;
    return false;
}

bool pb_is_sound(struct bytes message)
{
    struct pb_each each = pb_each(message, 0);
    return !pb_next(&each) && !each.in.failed;
}
