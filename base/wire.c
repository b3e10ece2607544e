#include "base/wire.h"

void wire_add_varint(struct buf *out, uint64_t value)
{
    uint8_t encoded[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        encoded[size++] = (uint8_t)(value | 0x80);
    encoded[size++] = (uint8_t)value;
    buf_add(out, encoded, size);
}

void wire_add_number(struct buf *out, uint32_t field_number, uint64_t value)
{
    wire_add_varint(out, (uint64_t)field_number << 3 | WIRE_VARINT);
    wire_add_varint(out, value);
}

void wire_add_bytes(struct buf *out, uint32_t field_number, struct bytes bytes)
{
    wire_add_varint(out, (uint64_t)field_number << 3 | WIRE_BYTES);
    wire_add_varint(out, bytes.size);
    buf_add_bytes(out, bytes);
}
