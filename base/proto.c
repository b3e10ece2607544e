#include "base/proto.h"

#include "base/mem.h"
#include "base/wire.h"

/* Two bytes can stand for a whole struct, and protobuf-c copies a message again for each of the
 * parts that it comes in. This bounds the memory of the one and the time of the other. */
enum { PROTO_UNPACKED_LIMIT = 1 << 30 };

struct unpacking {
    uint64_t allocated;
    struct error *err;
};

static void *allocate(void *context, size_t size)
{
    struct unpacking *unpacking = context;
    unpacking->allocated += size;
    if (unpacking->allocated <= PROTO_UNPACKED_LIMIT)
        return mem_resize(NULL, size, 1, unpacking->err);
    error_set(unpacking->err, ERROR_INPUT, "a message needs more than 1 GiB to be decoded");
    error_advise(unpacking->err, "It is probably damaged. Record or copy it again.");
    return NULL;
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

void *proto_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct error *err)
{
    ProtobufCAllocator allocator = {allocate, release, &(struct unpacking){0, err}};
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
