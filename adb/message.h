/* The messages of adbd's wire protocol: a header of six 32-bit words, and a payload. */
#pragma once

#include "adb/receive_queue.h"

enum { MESSAGE_HEADER_SIZE = 24, MESSAGE_PAYLOAD_LIMIT = 1 << 20 };

/* Each is its own name, read as a little-endian word. */
enum message_command {
    MESSAGE_CNXN = 0x4e584e43,
    MESSAGE_AUTH = 0x48545541,
    MESSAGE_STLS = 0x534c5453,
    MESSAGE_OPEN = 0x4e45504f,
    MESSAGE_OKAY = 0x59414b4f,
    MESSAGE_WRTE = 0x45545257,
    MESSAGE_CLSE = 0x45534c43,
};

struct message {
    uint32_t command, arg0, arg1;
};

/* The header and the payload, ready for message_send(). */
struct chunk *message_pack(struct message message, struct bytes payload, struct error *err);
bool message_send(struct stream *link, const struct chunk *packed, struct wait wait,
                  struct error *err);
/* Returns the payload, which may be empty; or NULL, after which the link is of no more use. */
struct chunk *message_receive(struct stream *link, struct message *message, struct wait wait,
                              struct error *err);
