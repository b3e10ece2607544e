/* adbd on a TCP port: the handshake, and streams to the phone's services. */
#pragma once

#include "loop.h"

extern const struct service adbd_service;

/* The user accepts every dialog that is showing. */
void adbd_accept_dialogs(void);
