/* One host's connection to adbd. adbd.c does the handshake, and streams.c what follows it. */
#pragma once

#include "adbd/keys.h"
#include "adbd/tls.h"

enum command {
    CNXN = 0x4e584e43,
    AUTH = 0x48545541,
    OPEN = 0x4e45504f,
    OKAY = 0x59414b4f,
    WRTE = 0x45545257,
    CLSE = 0x45534c43,
    STLS = 0x534c5453,
};

struct message {
    uint32_t command, arg0, arg1;
    struct bytes payload;
};

struct link_stream {
    uint32_t id, host_id;
    struct peer *service;
    bool awaits_okay, owes_okay;
};

struct link {
    struct peer *peer;
    struct tls tls;
    bool online;
    uint32_t version, max_payload, last_id;
    uint8_t token[TOKEN_SIZE];
    struct buf offered_key; /* while its dialog shows */
    int64_t dialog_shown;   /* real time */
    VEC(struct link_stream) streams;
};

void link_send(struct link *link, struct message message);

void streams_handle(struct link *link, struct message message);
/* Passes on what the services have written. */
void streams_run(struct link *link);
void streams_close(struct link *link);
