/* protobuf-c, on our buffers and allocator. */
#pragma once

#include "base/buf.h"

#include <protobuf-c/protobuf-c.h>

/* Gives an optional number or bytes field a value. */
#define PROTO_SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* A message to give to proto_free(). NULL with `err` unset means that the bytes are malformed,
 * which only the caller can explain. */
void *proto_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct error *err);
/* NULL is allowed. */
void proto_free(void *message);

void proto_pack(struct buf *out, const ProtobufCMessage *message);
/* Appends it as a field of an enclosing message. Field 1 of a trace is a packet. */
void proto_pack_field(struct buf *out, uint32_t field_number, const ProtobufCMessage *message);

static inline struct bytes proto_bytes(ProtobufCBinaryData data)
{
    return bytes_of(data.data, data.len);
}

/* For a message that is only packed, never freed. */
static inline ProtobufCBinaryData proto_borrow(struct bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}
