/* The RSA keys that adbd knows a computer by, in adb's own files, so that a device that trusts adb
 * trusts us, and the other way round. */
#pragma once

#include "adb/route.h"
#include "base/buf.h"
#include "base/vec.h"

#include <openssl/evp.h>

enum { KEY_TOKEN_SIZE = 20, KEY_SIGNATURE_SIZE = 256 };

/* The user's key comes first. */
typedef VEC(EVP_PKEY *) key_vec;

/* Loads ~/.android/adbkey, and those of ADB_VENDOR_KEYS. If the first is missing and `create` is
 * set, it is made; an existing file is never replaced. Destroy `keys` after a failure too. */
bool keys_load(key_vec *keys, bool create, const struct route *route, struct error *err);
void keys_destroy(key_vec *keys);

bool key_sign(EVP_PKEY *key, const uint8_t token[KEY_TOKEN_SIZE],
              uint8_t signature[KEY_SIGNATURE_SIZE], struct error *err);
/* Appends the public half as adbkey.pub has it: base64, a space, and user@host. */
bool key_add_public(struct buf *out, EVP_PKEY *key, struct error *err);

/* Sets `err` from OpenSSL's last failure on this thread, after `what`. Returns false. */
bool openssl_fail(struct error *err, enum error_kind kind, const char *what);
