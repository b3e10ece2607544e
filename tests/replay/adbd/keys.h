/* The hosts that the phone trusts. */
#pragma once

#include "support.h"

#include <openssl/bn.h>

enum { TOKEN_SIZE = 20 };

/* Whether this is a public key as adb writes it: base64, a space, and a name. */
bool key_is_sound(struct bytes text);
bool keys_trust(struct bytes text);
bool keys_verify(const uint8_t token[TOKEN_SIZE], struct bytes signature);
bool keys_know(const BIGNUM *modulus);
