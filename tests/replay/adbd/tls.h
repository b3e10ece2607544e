/* The phone's side of wireless debugging: TLS 1.3, for clients whose key it trusts. */
#pragma once

#include "loop.h"

#include <openssl/ssl.h>

struct tls {
    SSL *session;
    struct buf in, out; /* in the clear */
};

void tls_start(struct tls *tls);
/* Moves bytes both ways between the peer and the clear buffers. False once the session fails. */
bool tls_pump(struct tls *tls, struct peer *peer);
bool tls_is_established(const struct tls *tls);
/* A zeroed one is allowed. */
void tls_destroy(struct tls *tls);
