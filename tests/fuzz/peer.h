/* The other end of every connection. It takes the place of base/socket.c, so that these programs
 * have no sockets at all. What is written to it is dropped. */
#pragma once

#include "base/stream.h"

/* Divides a script into turns. */
#define PEER_BREAK 0xf7

enum peer_manner {
    PEER_ONE_TURN,            /* the script has no breaks */
    PEER_TURN_PER_CONNECTION, /* as an adb server: it hangs up at a break */
    PEER_TURN_PER_OPEN,       /* as adbd: at a break it waits a moment for the next OPEN */
};

/* Borrows `script`, which it will say in reads of at most `piece_size`. */
void peer_play(struct bytes script, enum peer_manner manner, size_t piece_size);
struct stream *peer_connect(void);
