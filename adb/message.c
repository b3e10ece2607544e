/* Header and payload are always written apart and read apart, each at its exact size. Over USB,
 * that makes them the separate transfers that adbd insists on. */
#include "adb/message.h"

#include "base/mem.h"

struct chunk *message_pack(struct message message, struct bytes payload, struct error *err)
{
    struct chunk *packed = chunk_new(MESSAGE_HEADER_SIZE + payload.size, err);
    if (!packed)
        return NULL;
    uint32_t sum = 0; /* an old adbd checks it, and a new one ignores it */
    for (size_t i = 0; i < payload.size; i++)
        sum += packed->data[MESSAGE_HEADER_SIZE + i] = payload.data[i];
    const uint32_t words[] = {
        message.command, message.arg0, message.arg1, (uint32_t)payload.size, sum, ~message.command,
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        le32_store(packed->data + 4 * i, words[i]);
    return packed;
}

bool message_send(struct stream *link, const struct chunk *packed, struct wait wait,
                  struct error *err)
{
    struct bytes payload = bytes_after(bytes_of(packed->data, packed->size), MESSAGE_HEADER_SIZE);
    return stream_write(link, bytes_of(packed->data, MESSAGE_HEADER_SIZE), wait, err) &&
           (!payload.size || stream_write(link, payload, wait, err));
}

struct chunk *message_receive(struct stream *link, struct message *message, struct wait wait,
                              struct error *err)
{
    uint8_t header[MESSAGE_HEADER_SIZE];
    if (!stream_read_all(link, header, sizeof header, wait, err))
        return NULL;
    *message = (struct message){le32_load(header), le32_load(header + 4), le32_load(header + 8)};
    uint32_t size = le32_load(header + 12); /* the sum that follows is 0 from a new adbd */
    if (le32_load(header + 20) != ~message->command || size > MESSAGE_PAYLOAD_LIMIT) {
        error_set(err, ERROR_DEVICE, "what came is not adbd's protocol");
        return NULL;
    }
    struct chunk *payload = chunk_new(size, err);
    if (payload && stream_read_all(link, payload->data, size, wait, err))
        return payload;
    free(payload);
    return NULL;
}
