#include "base/proto.h"

#include "base/mem.h"
#include "base/wire.h"

static void *allocate(void *err, size_t size)
{
    return mem_resize(NULL, size, 1, err);
}

static void release(void *err, void *memory)
{
    (void)err;
    free(memory);
}

void *proto_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct error *err)
{
    ProtobufCAllocator allocator = {allocate, release, err};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
}

void proto_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

void proto_pack(struct buf *out, const ProtobufCMessage *message)
{
    char *room = buf_reserve(out, protobuf_c_message_get_packed_size(message));
    if (room)
        out->size += protobuf_c_message_pack(message, (uint8_t *)room);
}

void proto_pack_field(struct buf *out, uint32_t field_number, const ProtobufCMessage *message)
{
    wire_add_varint(out, (uint64_t)field_number << 3 | WIRE_BYTES);
    wire_add_varint(out, protobuf_c_message_get_packed_size(message));
    proto_pack(out, message);
}
