/* Protobuf's wire format, read in place. It is for framing and for the hot heap messages; all
 * others go through protobuf-c (see proto.h).
 *
 *     struct wire in = wire_open(message);
 *     for (struct wire_field field; wire_next(&in, &field);) ...
 *     if (in.failed) ...
 */
#pragma once

#include "base/buf.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

struct wire {
    const uint8_t *next, *end;
    bool failed; /* the bytes were malformed or cut short; nothing more is read */
};

/* Asking a field for the wrong type is harmless: the other member is zero or empty. */
struct wire_field {
    uint32_t number;
    enum wire_type type;
    uint64_t value;
    struct bytes bytes;
};

static inline struct wire wire_open(struct bytes bytes)
{
    return (struct wire){bytes.data, bytes_after(bytes, bytes.size).data, false};
}

static inline bool wire_fail(struct wire *in)
{
    in->failed = true;
    in->next = in->end;
    return false;
}

/* The next varint, as in a packed field. False at the end. */
static inline bool wire_next_varint(struct wire *in, uint64_t *value)
{
    if (in->next == in->end)
        return false;
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && in->next != in->end; shift += 7) {
        uint8_t byte = *in->next++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    return wire_fail(in);
}

static inline bool wire_take(struct wire *in, uint64_t size, struct bytes *bytes)
{
    if (size > (uint64_t)(in->end - in->next))
        return wire_fail(in);
    *bytes = bytes_of(in->next, (size_t)size);
    in->next += size;
    return true;
}

/* The next field. False at the end. */
static inline bool wire_next(struct wire *in, struct wire_field *field)
{
    uint64_t tag, size;
    struct bytes fixed;
    if (!wire_next_varint(in, &tag))
        return false;
    if (tag < 8 || tag > UINT32_MAX)
        return wire_fail(in);
    *field = (struct wire_field){.number = (uint32_t)(tag >> 3), .type = (enum wire_type)(tag & 7)};
    switch (field->type) {
    case WIRE_VARINT:
        return wire_next_varint(in, &field->value) || wire_fail(in);
    case WIRE_BYTES:
        return (wire_next_varint(in, &size) || wire_fail(in)) && wire_take(in, size, &field->bytes);
    case WIRE_FIXED32:
    case WIRE_FIXED64:
        if (!wire_take(in, field->type == WIRE_FIXED32 ? 4 : 8, &fixed))
            return false;
        while (fixed.size)
            field->value = field->value << 8 | fixed.data[--fixed.size];
        return true;
    }
    return wire_fail(in);
}

/* The numbers of one repeated field of a message, packed or not. */
struct wire_list {
    struct wire message, packed;
    uint32_t number;
};

static inline struct wire_list wire_list_open(struct bytes message, uint32_t field_number)
{
    return (struct wire_list){.message = wire_open(message), .number = field_number};
}

static inline bool wire_list_next(struct wire_list *list, uint64_t *value)
{
    struct wire_field field;
    while (!wire_next_varint(&list->packed, value)) {
        do {
            if (!wire_next(&list->message, &field))
                return false;
        } while (field.number != list->number);
        if (field.type != WIRE_BYTES) {
            *value = field.value;
            break;
        }
        list->packed = wire_open(field.bytes);
    }
    return true;
}

void wire_add_varint(struct buf *out, uint64_t value);
void wire_add_number(struct buf *out, uint32_t field_number, uint64_t value);
void wire_add_bytes(struct buf *out, uint32_t field_number, struct bytes bytes);
